/* SPDX-License-Identifier: GPL-2.0-or-later
 *
 * Which instructions are recorded. A window holds the positions after `start` up to
 * `end`, counted over all threads. */

#include "tracer.h"

#define NEVER (1ull << 62)
/* More instructions than a thread runs between two visits to Valgrind's scheduler, where
 * instrumentation can change. */
#define LONGEST_SLICE 12000000

ULong executed, accounted, open_until;

static ULong start = NEVER, end = NEVER;
static Long windows_ended;
static Bool is_over, awaits_symbol, has_opened;

static void place_window(ULong after)
{
    accounted = start = after;
    end = options.length ? start + options.length : NEVER;
    has_opened = False;
    open_until = 0;
}

void windows_start(void)
{
    awaits_symbol = options.start_at != NULL;
    if (!awaits_symbol)
        place_window(options.skip);
}

Bool windows_await_symbol(void)
{
    return awaits_symbol;
}

void windows_reach_symbol(void)
{
    if (awaits_symbol)
        place_window(executed + options.skip);
    awaits_symbol = False;
}

Bool windows_are_near(void)
{
    return executed + LONGEST_SLICE >= start;
}

Bool windows_are_open(void)
{
    return executed >= start;
}

static void open_lane(void)
{
    children_refuse_running();
    if (!has_opened)
        turns_begin_window();
    has_opened = True;
    lanes_enter();
    order_enter_lane();
    open_until = end;
}

static void account_up_to(ULong position)
{
    if (position > accounted) {
        stream_compute(position - accounted);
        accounted = position;
    }
}

static void end_stream(void)
{
    REPORT("executed %llu", executed);
    if (options.length && windows_ended < options.windows)
        REPORT("cut-short");
    if (awaits_symbol)
        REPORT("symbol-missed");
    stream_finish();
}

/* Ends the program, whose own status then stays unknown. */
void windows_stop(void)
{
    REPORT("stopped");
    if (!is_over)
        end_stream();
    VG_(exit)(0);
}

static void end_window(void)
{
    open_lane();
    account_up_to(end);
    if (++windows_ended == options.windows)
        windows_stop();
    order_end_window();
    accesses_end_window();
    place_window(start + options.every);
    turns_call_up_all();
}

/* Readies the running thread's lane. False if the position is in no window. */
Bool windows_enter(ULong position)
{
    while (position > end)
        end_window();
    if (position <= start)
        return False;
    open_lane();
    return True;
}

/* Records the instructions since the last access. False if the present is in no window. */
Bool windows_settle(void)
{
    if (!windows_enter(executed))
        return False;
    account_up_to(executed);
    return True;
}

void windows_finish(void)
{
    if (executed > accounted)
        windows_settle();
    if (!is_over)
        end_stream();
}

/* For a forked child, which must not write into its parent's stream. */
void windows_abandon(void)
{
    if (!is_over)
        VG_(close)(options.fd);
    start = end = NEVER;
    open_until = 0;
    is_over = True;
    awaits_symbol = False;
}
