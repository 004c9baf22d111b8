/* Accesses that are easily lost. The argument names a function, which ends the program, so that
 * from its start there are no accesses but those written here. */
#include <immintrin.h>
#include <string.h>

#define LINES 4096
#define FUNCTION __attribute__((noinline, noreturn)) void
#define EACH_LINE for (char *line = area; line < area + sizeof area; line += 64)
#define DO(code) __asm__ volatile(code : : "r"(line) : "rcx", "xmm0", "cc", "memory")

static char area[LINES * 64] __attribute__((aligned(4096)));

static inline __attribute__((always_inline, noreturn)) void end(void)
{
    __asm__ volatile("syscall" : : "a"(231), "D"(0));
    __builtin_unreachable();
}

/* Three loads of each line, whose results nothing uses. */
FUNCTION unused(void)
{
    EACH_LINE DO("mov (%0), %%rcx; xor %%ecx, %%ecx; cmpq $0, 8(%0); test %0, %0;"
                 "movaps 16(%0), %%xmm0; pxor %%xmm0, %%xmm0");
    end();
}

/* Each line is written whole, in pieces of three kinds. */
FUNCTION whole(void)
{
    EACH_LINE DO("movntdq %%xmm0, (%0); movntps %%xmm0, 16(%0); movntpd %%xmm0, 32(%0);"
                 "movnti %0, 48(%0); movnti %0, 56(%0)");
    end();
}

/* A part of each line is written, and a fence sends the last few on their way. */
FUNCTION partial(void)
{
    EACH_LINE DO("movnti %0, (%0)");
    _mm_sfence();
    end();
}

/* Each line is fetched, written back by each of the three flushes, and at last flushed clean. */
FUNCTION flushed(void)
{
    EACH_LINE DO("mov %0, (%0); clflush 63(%0); mov %0, (%0); mov $4, %%ecx;"
                 "clflushopt -32(%0,%%rcx,8); mov %0, (%0); clwb (%0); mov (%0), %%rcx; clflush (%0)");
    end();
}

int main(int count, char **words)
{
    if (!strcmp(words[1], "unused"))
        unused();
    if (!strcmp(words[1], "whole"))
        whole();
    if (!strcmp(words[1], "partial"))
        partial();
    flushed();
}
