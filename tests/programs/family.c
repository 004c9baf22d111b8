/* Calls `work` with a child process that, by the first argument, has "ended", is "running", or is
 * the "worker" itself. "signal" raises one instead. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long sum;

__attribute__((noipa)) void work(void)
{
    for (int step = 0; step < 1000; step++)
        sum += step;
}

int main(int count, char **words)
{
    int ends[2];
    char how = words[1][0], byte;
    if (how == 's')
        raise(SIGUSR1);
    if (pipe(ends) != 0)
        return 1;
    if (fork() == 0) {
        close(ends[1]);
        if (how == 'w')
            work();
        _exit(how == 'r' ? read(ends[0], &byte, 1) : 0);
    }
    if (how != 'r')
        wait(0);
    if (how != 'w')
        work();
    return 0;
}
