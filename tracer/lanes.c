/* SPDX-License-Identifier: GPL-2.0-or-later
 *
 * Gives threads their lanes, as a kernel gives them cores. A thread keeps its lane until another
 * needs it while it sleeps, and a new lane opens only if all are busy at that time. A thread that
 * starts, or that a timer or the outside world wakes, is first a guest in another's lane, so a
 * helper that soon sleeps again never has one. */

#include "tracer.h"

/* Instructions as a guest. The kernel's own work to start or wake a thread, which is not recorded,
 * is longer. */
#define LONGEST_VISIT 4000
/* Its visits add up, unless it sleeps so many times as long. */
#define IDLE_RATIO 20
/* Instructions in a lane that another thread needs too, beyond which the user is told. */
#define NOTABLE_CROWDING (5 * SLACK)

typedef struct {
    ULong clock;
    /* The last thread in it, and the last that was no guest. */
    ThreadId occupant, holder;
} Lane;

UInt lane, lanes_used;

static Lane lanes[MOST_LANES];
static ULong crowding;

Bool lanes_has_own(void)
{
    return threads[running].lane != NO_LANE && lanes[threads[running].lane].holder == running;
}

void lanes_charge(ULong instructions)
{
    Thread *self = &threads[running];
    self->visited += self->is_guest ? instructions : 0;
    if (!instructions || self->lane == NO_LANE || lanes[self->lane].occupant != running)
        return;
    lanes[self->lane].clock = self->clock + instructions;
    if (self->is_crowded && crowding < NOTABLE_CROWDING &&
        (crowding += instructions) >= NOTABLE_CROWDING)
        REPORT("crowded");
}

void lanes_begin_visit(const Thread *host, ULong slept)
{
    Thread *self = &threads[running];
    if (lanes_has_own())
        return;
    self->host = host->lane;
    self->visited -= slept / IDLE_RATIO < self->visited ? slept / IDLE_RATIO : self->visited;
    self->is_guest = self->visited < LONGEST_VISIT;
}

/* Says whether the running thread has just outstayed its welcome. */
Bool lanes_end_visit(void)
{
    Thread *self = &threads[running];
    turns_clock();
    if (!self->is_guest || self->visited < LONGEST_VISIT)
        return False;
    self->is_guest = False;
    self->clock += WAKE_UP;
    return True;
}

static UInt choose(Thread *self)
{
    UInt users[MOST_LANES] = {0}, best = self->lane == NO_LANE ? 0 : self->lane;
    FOR_EACH_THREAD(other)
        if (other != self && other->is_ready && other->is_settled)
            users[other->lane]++;
    if (lanes_has_own() && !self->is_crowded)
        return self->lane;
    for (UInt other = 0; other < lanes_used; other++) {
        Bool is_sooner = lanes[best].clock > later(self->clock, lanes[other].clock);
        if (users[other] < users[best] || (users[other] == 0 && is_sooner))
            best = other;
    }
    Bool is_free = users[best] == 0 && lanes[best].clock <= self->clock + WAKE_UP;
    if (!is_free && lanes_used < options.lanes)
        best = lanes_used;
    self->is_crowded = users[best] > 0;
    return best;
}

/* Makes `lane` that of the running thread. */
void lanes_enter(void)
{
    Thread *self = &threads[running];
    UInt left = self->lane;
    turns_clock();
    lane = !self->is_guest ? choose(self) : self->host != NO_LANE ? self->host : lane;
    if (left != NO_LANE && left != lane && lanes[left].occupant == running) {
        order_leave_lane(running, left);
        lanes[left].occupant = VG_INVALID_THREADID;
    }
    Lane *entered = &lanes[lane];
    if (entered->occupant != running && entered->occupant != VG_INVALID_THREADID)
        order_leave_lane(entered->occupant, lane);
    entered->occupant = running;
    if (!self->is_guest)
        entered->holder = running;
    entered->clock = self->clock = later(self->clock, entered->clock);
    self->lane = lane;
    self->is_settled = !self->is_guest;
    if (lane >= lanes_used)
        REPORT("lanes %u", lanes_used = lane + 1);
    stream_switch(lane);
}

/* The thread has ended, and another may get its number. */
void lanes_forget(ThreadId thread)
{
    for (Lane *it = lanes; it < lanes + lanes_used; it++) {
        it->occupant = it->occupant == thread ? VG_INVALID_THREADID : it->occupant;
        it->holder = it->holder == thread ? VG_INVALID_THREADID : it->holder;
    }
}
