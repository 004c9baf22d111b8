/* SPDX-License-Identifier: GPL-2.0-or-later
 *
 * Valgrind runs one thread at a time. These edges keep what matters of that order when the
 * simulator runs them side by side: atomics and futex calls on one word, creation and exit. */

#include "tracer.h"

#define WORDS 65536

/* A lane's signal. The first is number 1, so a zeroed point is long past. */
typedef struct {
    UInt lane;
    ULong signals;
} Point;

typedef struct {
    ThreadId parent;
    /* For each lane, the signal that the thread must wait for when it next runs. */
    ULong owed[MOST_LANES];
} Thread;

static ULong signals[MOST_LANES], awaited[MOST_LANES][MOST_LANES], window_ends[MOST_LANES];
/* Words that share a place get needless edges, but lose none. */
static Point last_use[WORDS];
/* Null while the program has one thread, or all share one lane. */
static Thread *threads;

static Point signal_in(UInt of_lane)
{
    stream_signal();
    return (Point){of_lane, ++signals[of_lane]};
}

static void wait_for(Point point)
{
    if (point.lane != lane && point.signals > awaited[lane][point.lane]) {
        awaited[lane][point.lane] = point.signals;
        stream_wait(point.lane, point.signals);
    }
}

static Point *use_of(Addr address)
{
    return &last_use[address / 4 * 0x9e3779b97f4a7c15ul >> 48];
}

void on_atomic(Addr address, ULong site, ULong source, ULong value)
{
    ULong position = POSITION_OF(site);
    Bool orders = threads && (position <= open_until || windows_enter(position));
    if (orders)
        wait_for(*use_of(address));
    on_store(address, site, source, value);
    if (orders)
        *use_of(address) = signal_in(lane);
}

void order_futex(Addr address, Bool wakes)
{
    if (!threads || !windows_settle())
        return;
    wait_for(*use_of(address));
    if (wakes)
        *use_of(address) = signal_in(lane);
}

static void precede(ThreadId thread)
{
    if (windows_settle())
        threads[thread].owed[lane] = signal_in(lane).signals;
}

void order_create_thread(ThreadId parent, ThreadId child)
{
    if (parent == VG_INVALID_THREADID || options.lanes == 1)
        return;
    if (!threads)
        threads = VG_(calloc)("cipherline.order", VG_N_THREADS, sizeof *threads);
    threads[child].parent = parent;
    precede(child);
}

/* Joining a thread that has ended takes no system call, so its parent is assumed to join it. */
void order_exit_thread(ThreadId thread)
{
    if (threads)
        precede(threads[thread].parent);
}

void order_enter_lane(ThreadId thread)
{
    for (UInt other = 0; threads && other < options.lanes; other++) {
        wait_for((Point){other, threads[thread].owed[other]});
        wait_for((Point){other, window_ends[other]});
    }
}

/* No lane starts a window before all have ended the last. */
void order_end_window(UInt lanes)
{
    for (UInt other = 0; options.lanes > 1 && other < lanes; other++) {
        stream_switch(other);
        window_ends[other] = signal_in(other).signals;
    }
}
