/* Four workers do 256 tasks, each of 4,000 instructions that touch no memory. The argument says
 * how they share them, and so whether they can overlap. */
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#define WORKERS 4
#define TASKS 256
#define SHARE (TASKS / WORKERS)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_spinlock_t spin;
static pthread_barrier_t barrier;
static sem_t batons[WORKERS];
static int pipes[WORKERS][2], next;

static void work(int tasks)
{
    long rounds = 2000L * tasks;
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
}

static void alone(long self)
{
    work(SHARE);
}

static void counter(long self)
{
    while (__atomic_fetch_add(&next, 1, __ATOMIC_SEQ_CST) < TASKS)
        work(1);
}

static void queue(long self)
{
    for (;;) {
        pthread_mutex_lock(&mutex);
        int task = next++;
        pthread_mutex_unlock(&mutex);
        if (task >= TASKS)
            return;
        work(1);
    }
}

static void phases(long self)
{
    for (int phase = 0; phase < 8; phase++) {
        work(SHARE / 8);
        pthread_barrier_wait(&barrier);
    }
}

static void lopsided(long self)
{
    for (int phase = 0; phase < TASKS / 8; phase++) {
        if (phase % WORKERS == self)
            work(8);
        pthread_barrier_wait(&barrier);
    }
}

static void locked(long self)
{
    for (int task = 0; task < SHARE; task++) {
        pthread_mutex_lock(&mutex);
        work(1);
        pthread_mutex_unlock(&mutex);
    }
}

static void spinning(long self)
{
    for (int task = 0; task < SHARE; task++) {
        pthread_spin_lock(&spin);
        work(1);
        pthread_spin_unlock(&spin);
    }
}

static void relay(long self)
{
    for (int task = 0; task < SHARE; task++) {
        sem_wait(&batons[self]);
        work(1);
        sem_post(&batons[(self + 1) % WORKERS]);
    }
}

static void piped(long self)
{
    char baton;
    for (int task = 0; task < SHARE && read(pipes[self][0], &baton, 1) == 1; task++) {
        work(1);
        if (write(pipes[(self + 1) % WORKERS][1], &baton, 1) != 1)
            return;
    }
}

static void brief(long self)
{
    work(SHARE / 2);
}

static void (*way)(long);

static void *worker(void *self)
{
    way((long)self);
    return 0;
}

static void *helper(void *unused)
{
    for (;;)
        usleep(1000);
}

__attribute__((noinline)) void share(void)
{
    pthread_t threads[WORKERS];
    for (int idle = 0; idle < 3; idle++)
        pthread_create(threads, 0, helper, 0);
    if (!way)
        work(16 * TASKS);
    for (int team = 0; way && team < (way == brief ? 2 : 1); team++) {
        for (long self = 0; self < WORKERS; self++)
            pthread_create(&threads[self], 0, worker, (void *)self);
        for (int self = 0; self < WORKERS; self++)
            pthread_join(threads[self], 0);
    }
}

int main(int count, char **words)
{
#define CHOICE(name) way = strcmp(words[1], #name) ? way : name
    CHOICE(alone), CHOICE(counter), CHOICE(queue), CHOICE(phases), CHOICE(brief);
    CHOICE(lopsided), CHOICE(locked), CHOICE(spinning), CHOICE(relay), CHOICE(piped);
    pthread_spin_init(&spin, 0);
    pthread_barrier_init(&barrier, 0, WORKERS);
    for (int self = 0; self < WORKERS; self++)
        if (sem_init(&batons[self], 0, self == 0) || pipe(pipes[self]))
            return 1;
    if (write(pipes[0][1], "", 1) != 1)
        return 1;
    share();
    return 0;
}
