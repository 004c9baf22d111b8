/* Loads memory that changed without a store of its own. With an argument, another process changes
 * it too, which no tracer of one process can see. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIZE 65536

static volatile long sum;

static void load_then_store(volatile char *bytes)
{
    for (int at = 0; at < SIZE - 8; at += 7)
        sum += *(volatile long *)(bytes + at);
    memset((char *)bytes, sum | 1, SIZE);
}

static char *map(void *at, int flags)
{
    return mmap(at, SIZE, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0);
}

static void handle(int number)
{
    sum += number;
}

int main(int count, char **words)
{
    char *bytes = map(0, MAP_PRIVATE), *other = map(0, MAP_PRIVATE), *shared = map(0, MAP_SHARED);
    load_then_store(bytes);
    if (read(open(words[0], O_RDONLY), bytes + 3, 5000) != 5000)
        return 1;
    load_then_store(bytes);
    madvise(bytes, SIZE, MADV_DONTNEED);
    load_then_store(bytes);
    load_then_store(map(bytes, MAP_PRIVATE | MAP_FIXED));
    memset(other, 2, SIZE);
    load_then_store(mremap(other, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, bytes));
    for (int round = 0; round < 2; round++) {
        load_then_store(sbrk(SIZE));
        sbrk(-SIZE);
    }
    signal(SIGUSR1, handle);
    raise(SIGUSR1);
    __sync_val_compare_and_swap((long *)shared + 64, 0, 5);
    load_then_store(shared);
    if (count > 1 && fork() == 0)
        _exit(shared[0] = 0);
    wait(0);
    load_then_store(shared);
    return 0;
}
