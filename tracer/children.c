/* SPDX-License-Identifier: GPL-2.0-or-later
 *
 * Only one process is traced. A child that runs during a window would leave a hole in it, so the
 * recording ends there, and the front end refuses it. */

#include "tracer.h"

#include "pub_tool_vkiscnums.h"

/* For waitid: any child, without waiting for it or reaping it. */
enum { ANY_CHILD = 0, NO_HANG = 1, EXITED = 4, NO_REAP = 1 << 24, ALL_KINDS = 1 << 30 };

static Bool has_forked_unseen;

static void refuse(void)
{
    REPORT("child-in-window");
    windows_stop();
}

void children_before_fork(ThreadId thread)
{
    turns_run(thread);
    if (!options.parent_only && windows_settle())
        refuse();
    has_forked_unseen = !options.parent_only;
    REPORT("forked");
}

/* A child from before the window does no harm if it has been waited for. */
void children_refuse_running(void)
{
    vki_siginfo_t found;
    if (!has_forked_unseen)
        return;
    has_forked_unseen = False;
    UWord how = NO_HANG | EXITED | NO_REAP | ALL_KINDS;
    if (!sr_isError(SYSCALL(__NR_waitid, ANY_CHILD, 0, &found, how, 0, 0)))
        refuse();
}
