/* Two threads write the two halves of each line, again and again. In the end the first half of the
 * table compresses and the second does not. */
#include <pthread.h>
#include <stdint.h>

#define LINES 8192

static volatile uint64_t table[LINES][8] __attribute__((aligned(64)));

static void *fill(void *argument)
{
    uint64_t first = (uintptr_t)argument, noise = first + 1;
    for (int round = 0; round < 3; round++)
        for (int line = 0; line < LINES; line++)
            for (int word = first; word < first + 4; word++) {
                noise = noise * 6364136223846793005u + 1442695040888963407u;
                table[line][word] = (line < LINES / 2) == round % 2 ? noise : word;
            }
    return 0;
}

int main(void)
{
    pthread_t other;
    pthread_create(&other, 0, fill, (void *)4);
    fill(0);
    return pthread_join(other, 0);
}
