//! The queues from the last-level cache to the engine, and from the engine to DRAM.
//!
//! A request enters the engine only when its own channel's controller could take it. Without
//! protection the cache therefore talks to the controller as if the engine were not there.

use std::collections::VecDeque;

use cipherline_base::{Address, Picos, Result, StepId};
use cipherline_dram::{Access, Memory};
use cipherline_engine::{Engine, Line, MemoryRequest, Request};

use super::{Miss, Misses};
use crate::caches::Errand;
use crate::machine::refusal;

/// A miss or write-back, and who waits for it.
#[derive(Clone, Copy)]
pub(super) struct Transaction {
    pub request: Request,
    pub errand: Errand,
    pub core: u8,
    /// The core's step. A memory trace has none, and waits for admission only.
    pub step: Option<StepId>,
    /// When it is offered. A memory trace hands it over a clock ahead, which saves an event.
    pub issued: Picos,
    /// What [`Misses::draw_probe`] said when it was admitted.
    pub probe: Option<u8>,
}

pub(super) enum Notice {
    /// The engine took a write-back, or any request of a memory trace.
    Admitted(Transaction),
    /// A read's line is at the core.
    Released(Transaction),
    /// Metadata wants a place in the last-level cache.
    Lodger(Line),
}

pub(super) struct MemorySystem<'a> {
    pub engine: &'a mut Engine,
    pub misses: Misses,
    dram: &'a mut Memory,
    now: Picos,
    clock: Picos,
    line_shift: u32,
    /// When a request that was handed over ahead of its time, and has room, falls due.
    next_offer: Picos,
    /// When anything is next due, and how long that can be put off.
    next_event: Picos,
    deadline: Picos,
    lookahead: Picos,
    /// For each channel, in order of arrival, what the engine has not admitted.
    waiting: Queues<Transaction>,
    /// For each channel and direction, what the controller has refused.
    refused: Queues<MemoryRequest>,
    /// Reads in the engine, by tag, and the tags that are free.
    reads: Vec<Transaction>,
    free_tags: Vec<usize>,
    admitted: VecDeque<Transaction>,
}

/// Queues with a bit mask of those that hold anything.
struct Queues<T> {
    queues: Vec<VecDeque<T>>,
    occupied: u32,
}

impl<'a> MemorySystem<'a> {
    pub fn new(
        engine: &'a mut Engine,
        dram: &'a mut Memory,
        line_shift: u32,
        misses: Misses,
        now: Picos,
    ) -> Self {
        let (waiting, refused) = (Queues::new(dram.channels()), Queues::new(2 * dram.channels()));
        let (reads, free_tags, admitted) = Default::default();
        let (next_offer, next_event) = (Picos::NEVER, Picos::NEVER);
        Self {
            now,
            clock: dram.clock(),
            misses,
            line_shift,
            next_offer,
            next_event,
            deadline: Picos::NEVER,
            lookahead: dram.lookahead(),
            waiting,
            refused,
            reads,
            free_tags,
            admitted,
            engine,
            dram,
        }
    }

    #[inline]
    pub fn clock(&self) -> Picos {
        self.clock
    }

    #[inline]
    pub fn deadline(&self) -> Picos {
        self.deadline
    }

    #[inline]
    pub fn advance(&mut self, now: Picos) -> Result<()> {
        self.now = now;
        if now < self.next_event {
            return Ok(());
        }
        self.dram.advance(now);
        self.pass_completions();
        // An engine with nothing due learns the time when it next admits a request.
        if self.engine.next_event() <= now {
            self.engine.advance(now);
        }
        for lane in self.refused.occupied() {
            while self.refused.queues[lane]
                .front()
                .copied()
                .is_some_and(|request| self.offer(request))
            {
                self.refused.pop(lane);
            }
        }
        self.exchange();
        self.next_offer = Picos::NEVER;
        while let Some((issued, channel)) = self.oldest_admissible() {
            if issued > now {
                self.next_offer = issued;
                break;
            }
            let transaction = self.waiting.pop(channel);
            self.admit(transaction)?;
        }
        self.foresee();
        Ok(())
    }

    #[inline(always)]
    pub fn submit(&mut self, transaction: Transaction) -> Result<()> {
        let channel = self.dram.channel_of(Address(transaction.request.line.0 << self.line_shift));
        if self.waiting.is_empty(channel) && self.has_room(channel, transaction.errand) {
            if transaction.issued <= self.now {
                self.admit(transaction)?;
                self.foresee();
                return Ok(());
            }
            self.next_offer = self.next_offer.min(transaction.issued);
        }
        self.waiting.push(channel, transaction);
        self.foresee();
        Ok(())
    }

    /// Starts the scheme's final checks at `now`, and says whether there are any.
    pub fn finish(&mut self, now: Picos) -> Result<bool> {
        self.now = now;
        self.engine.advance(now);
        self.engine.finish().map_err(refusal)?;
        self.foresee();
        Ok(!self.engine.is_idle())
    }

    #[inline(always)]
    pub fn take_notice(&mut self) -> Option<Notice> {
        if let Some(transaction) = self.admitted.pop_front() {
            return Some(Notice::Admitted(transaction));
        }
        let Some(response) = self.engine.take_response() else {
            return self.engine.take_lodger().map(Notice::Lodger);
        };
        let tag = response.tag as usize;
        self.free_tags.push(tag);
        let read = self.reads[tag];
        if !read.request.is_prefetch {
            self.misses.record(self.now - read.issued);
        }
        if let Some(halvings) = read.probe {
            self.record_path(read, halvings);
        }
        Some(Notice::Released(read))
    }

    #[cold]
    fn record_path(&mut self, read: Transaction, halvings: u8) {
        let Transaction { request, core, issued, .. } = read;
        let path = self.engine.take_path().expect("a probed read leaves its path");
        let (number, latency) = (self.misses.count(), self.now - issued);
        self.misses.record_path(
            Miss { number, core, line: request.line, issued, latency, path },
            halvings,
        );
    }

    #[inline(always)]
    fn foresee(&mut self) {
        let (own, dram) = (self.engine.next_event().min(self.next_offer), self.dram.next_event());
        // While nothing waits for room, DRAM catches up at other events and needs few of its own.
        let is_clear = self.waiting.occupied | self.refused.occupied == 0;
        let slack = self.lookahead.0 * u64::from(is_clear);
        (self.next_event, self.deadline) =
            (own.min(dram), own.min(Picos(dram.0.saturating_add(slack))));
    }

    #[inline]
    fn oldest_admissible(&self) -> Option<(Picos, usize)> {
        let admissible = |channel: usize| {
            let head = &self.waiting.queues[channel][0];
            self.has_room(channel, head.errand).then_some((head.issued, channel))
        };
        self.waiting.occupied().filter_map(admissible).min()
    }

    #[inline]
    fn has_room(&self, channel: usize, errand: Errand) -> bool {
        let is_write = matches!(errand, Errand::Write | Errand::Evict);
        self.dram.has_room(channel, is_write)
            && self.refused.is_empty(lane(channel, is_write))
            && self.engine.has_room(is_write)
    }

    #[inline(always)]
    fn admit(&mut self, mut transaction: Transaction) -> Result<()> {
        self.engine.advance(self.now);
        let mut tag = 0;
        if transaction.errand == Errand::Read {
            if !transaction.request.is_prefetch {
                transaction.probe = self.misses.draw_probe();
                transaction.probe.inspect(|_| self.engine.probe_next_read());
            }
            tag = self.free_tags.pop().unwrap_or_else(|| {
                self.reads.push(transaction);
                self.reads.len() - 1
            });
            self.reads[tag] = transaction;
        }
        transaction.errand.submit(self.engine, transaction.request, tag as u64)?;
        if transaction.errand != Errand::Read || transaction.step.is_none() {
            self.admitted.push_back(transaction);
        }
        self.engine.advance(self.now);
        self.exchange();
        Ok(())
    }

    /// Passes the engine's requests to DRAM, and DRAM's answers back.
    #[inline(always)]
    fn exchange(&mut self) {
        while let Some(request) = self.engine.take_memory_request() {
            let lane = lane(self.dram.channel_of(request.span.address), request.is_write);
            if !(self.refused.is_empty(lane) && self.offer(request)) {
                self.refused.push(lane, request);
            }
        }
        self.pass_completions();
    }

    #[inline(always)]
    fn pass_completions(&mut self) {
        while let Some(completion) = self.dram.take_completion() {
            self.engine.complete(StepId(completion.tag), completion.time);
        }
    }

    #[inline(always)]
    fn offer(&mut self, request: MemoryRequest) -> bool {
        let MemoryRequest { id, span, is_write, .. } = request;
        let access =
            Access { address: span.address, bytes: span.bytes as u32, is_write, tag: id.0 };
        let is_taken = self.dram.offer(self.now, access);
        if is_taken && is_write {
            self.engine.complete(id, self.now);
        }
        is_taken
    }
}

#[inline]
fn lane(channel: usize, is_write: bool) -> usize {
    2 * channel + usize::from(is_write)
}

impl<T> Queues<T> {
    fn new(count: usize) -> Self {
        Self { queues: (0..count).map(|_| VecDeque::new()).collect(), occupied: 0 }
    }

    #[inline]
    fn is_empty(&self, queue: usize) -> bool {
        self.occupied >> queue & 1 == 0
    }

    #[inline]
    fn occupied(&self) -> impl Iterator<Item = usize> + use<T> {
        let mut left = self.occupied;
        std::iter::from_fn(move || {
            let queue = (left != 0).then(|| left.trailing_zeros() as usize);
            left &= left.wrapping_sub(1);
            queue
        })
    }

    #[inline]
    fn push(&mut self, queue: usize, item: T) {
        self.queues[queue].push_back(item);
        self.occupied |= 1 << queue;
    }

    #[inline]
    fn pop(&mut self, queue: usize) -> T {
        let item = self.queues[queue].pop_front().expect("only occupied queues are popped");
        self.occupied &= !(u32::from(self.queues[queue].is_empty()) << queue);
        item
    }
}
