/* Four threads each store to their own word of the same 4,096 lines, and compute. */
#include <pthread.h>

#define THREADS 4
#define LINES 4096

static volatile long lines[LINES][8] __attribute__((aligned(64)));
static pthread_barrier_t barrier;

static void *work(void *word)
{
    pthread_barrier_wait(&barrier);
    for (int line = 0; line < LINES; line++) {
        lines[line][(long)word] = line;
        for (int round = 0; round < 400; round++)
            __asm__ volatile("");
    }
    return 0;
}

__attribute__((noinline)) void run_threads(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, 0, THREADS);
    for (long word = 0; word < THREADS; word++)
        pthread_create(&threads[word], 0, work, (void *)word);
    for (int word = 0; word < THREADS; word++)
        pthread_join(threads[word], 0);
}

int main(void)
{
    /* Reading this much pushes every dirty line out of a small cache. */
    static volatile char sweep[4 << 20];
    run_threads();
    for (unsigned at = 0; at < sizeof sweep; at += 64)
        (void)sweep[at];
    return 0;
}
