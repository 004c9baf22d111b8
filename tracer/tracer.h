/* SPDX-License-Identifier: GPL-2.0-or-later
 *
 * Cipherline's tracer, a Valgrind tool. It writes the stream of docs/native-format.md to a pipe.
 * What that page calls a thread is a lane here: the program's threads may have to share lanes. */

#ifndef TRACER_H
#define TRACER_H

#include "pub_tool_basics.h"
#include "pub_tool_aspacemgr.h"
#include "pub_tool_libcassert.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_machine.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_threadstate.h"
#include "pub_tool_tooliface.h"
#include "pub_tool_vki.h"

#define MOST_LANES 64
#define LINE_BYTES 64
#define INLINE static inline __attribute__((always_inline))

/* Tells the front end a fact, through Valgrind's log. */
#define REPORT(format, ...) VG_(printf)("cipherline: " format "\n", ##__VA_ARGS__)

/* The number of a load in its lane, from 1. A value's shadow is the youngest load behind it that
 * missed the L1, or 0. The youngest load of any kind would often be a hit that hides a miss. */
typedef UInt Shadow;

typedef enum { LOAD, STORE } Kind;
typedef enum { FIRST, FURTHER, REST } Part;

typedef struct {
    Addr address;
    UInt pc, gap, size, dependence;
    Kind kind;
    Part part;
} Access;

/* main.c */
typedef struct {
    Long fd, lanes, skip, length, windows, every, l1_filter;
    const HChar *start_at, *output;
    Bool parent_only, check_loads;
} Options;

extern Options options;

/* windows.c: which instructions are recorded, and in which lane. Positions count from 1. */
extern ULong executed;   /* up to the last exit from a block */
extern ULong accounted;  /* the last position that is in the stream */
extern ULong open_until; /* the last position for which the running thread's lane is ready */
extern UInt lane;
void windows_start(void);
Bool windows_enter(ULong position);
Bool windows_settle(void);
Bool windows_are_near(void);
void windows_reach_symbol(void);
Bool windows_await_symbol(void);
void windows_run_thread(ThreadId thread);
void windows_finish(void);
void windows_stop(void);
void windows_abandon(void);

/* children.c: other processes, whose work cannot be recorded. */
void children_before_fork(ThreadId thread);
void children_refuse_running(void);

/* instrument.c */
extern Bool is_recording;
IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                 const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                 IRType host_word);

/* accesses.c: a site is an instruction's PC, its position after `executed`, and a size. */
#define SITE(pc, offset, size) ((ULong)(UInt)(pc) << 32 | (ULong)(offset) << 16 | (size))
#define POSITION_OF(site) (executed + ((site) >> 16 & 0xffff))
ULong on_load(Addr address, ULong site, ULong source);
void on_store(Addr address, ULong site, ULong source, ULong value);
void accesses_run_thread(ThreadId thread);
void accesses_create_thread(ThreadId thread);
void accesses_end_window(void);

/* contents.c: which lines the reader already has. */
extern UInt contents_era; /* changes whenever a line may have been forgotten */
void contents_send_once(Addr address);
void contents_forget(Addr start, SizeT length);

/* order.c: edges between lanes. */
void on_atomic(Addr address, ULong site, ULong source, ULong value);
void order_create_thread(ThreadId parent, ThreadId child);
void order_exit_thread(ThreadId thread);
void order_futex(Addr address, Bool wakes);
void order_enter_lane(ThreadId thread);
void order_end_window(UInt lanes);

/* stream.c */
void stream_start(void);
void stream_switch(UInt to);
void stream_loaded(Addr address, UInt size);
void stream_compute(ULong instructions);
void stream_line(Addr start);
void stream_signal(void);
void stream_wait(UInt other, ULong signals);
void stream_finish(void);

#endif
