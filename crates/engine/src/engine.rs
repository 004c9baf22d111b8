//! A scheme in one of the four modes, between the last-level cache and memory.

use cipherline_base::{Picos, StepId, Warning};

use crate::cx::{CipherUse, Occupant, Payloads, Schedule};
use crate::settings::{CipherSettings, EngineSettings, ReleasePolicy};
use crate::{
    Blueprint, Cx, Fault, LINE_BYTES, Line, MemoryRequest, Request, Response, Scheme, Stats,
    TrafficCounts, UntrustedMemory,
};

/// A line of plaintext.
pub type Plaintext = [u8; LINE_BYTES];

/// One of the four modes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mode {
    /// Whether steps take time and memory requests go to the host.
    pub timed: bool,
    /// Whether real bytes are encrypted and checked.
    pub exact: bool,
}

/// Runs a scheme. It makes no calls to its host.
///
/// A timed host repeats: [`advance`](Self::advance) the clock, submit what there is room for, pass
/// each [`MemoryRequest`] to its memory and [`complete`](Self::complete) it, take the
/// [`Response`]s, and sleep until the [`next_event`](Self::next_event).
pub struct Engine {
    pub(crate) cx: Cx,
    scheme: Box<dyn Scheme>,
    lines: u64,
    cipher: CipherSettings,
    limits: EngineSettings,
    locked: Option<Fault>,
}

impl Engine {
    /// Builds the scheme of a blueprint and the hardware around it.
    pub fn new(blueprint: &Blueprint, mode: Mode) -> cipherline_base::Result<Self> {
        let (scheme, lines) = (blueprint.scheme()?, blueprint.lines);
        let (cipher, limits): (CipherSettings, _) = (blueprint.section(), blueprint.section());
        let schedule = mode.timed.then(|| Schedule::new(&cipher, &limits));
        let payloads = mode.exact.then(|| Payloads::new(UntrustedMemory::new(scheme.boot_image())));
        let cx = Cx::new(cipher.clone(), schedule, payloads);
        Ok(Self { cx, scheme, lines, cipher, limits, locked: None })
    }

    /// Ends an untimed warm-up: statistics start again, and so does the clock, from zero.
    pub fn begin_measuring(&mut self, timed: bool) {
        assert!(self.cx.schedule.is_none(), "warm-up is untimed");
        self.cx.schedule = timed.then(|| Box::new(Schedule::new(&self.cipher, &self.limits)));
        self.cx.epoch += self.cx.now;
        self.cx.now = Picos::ZERO;
        self.cx.traffic = TrafficCounts::default();
        self.cx.aes_blocks = 0;
        self.scheme.reset_stats();
    }

    /// Moves the clock to `now` and runs the steps that fall due.
    #[inline]
    pub fn advance(&mut self, now: Picos) {
        self.cx.now = now;
        if let Some(schedule) = &mut self.cx.schedule {
            schedule.advance(now);
        }
    }

    /// Whether a request may be submitted. Only a timed engine ever says no.
    #[inline]
    pub fn has_room(&self, is_write: bool) -> bool {
        let occupant = if is_write { Occupant::Write } else { Occupant::Read };
        self.cx.schedule.as_ref().is_none_or(|schedule| schedule.has_room_for(occupant))
    }

    /// Submits a read. An exact engine returns the plaintext; a timed one later responds with `tag`.
    #[inline]
    pub fn read(&mut self, request: Request, tag: u64) -> Result<Option<&Plaintext>, Fault> {
        let release = self.guarded(request.line, |scheme, cx| scheme.read(cx, request))?;
        if let Some(schedule) = &mut self.cx.schedule {
            let strict = self.limits.release == ReleasePolicy::Strict;
            schedule.respond(tag, release.plain.ready, release.checked.0, strict);
        }
        Ok(self.cx.output(release.plain).map(|bytes| bytes.line()))
    }

    /// Submits a write-back. Only an exact engine looks at `plain`.
    #[inline]
    pub fn write(&mut self, request: Request, plain: &Plaintext) -> Result<(), Fault> {
        self.guarded(request.line, |scheme, cx| {
            let plain = cx.input(plain);
            scheme.write(cx, request, plain)
        })
    }

    /// Writes back and empties every on-chip cache.
    pub fn flush(&mut self) -> Result<(), Fault> {
        self.guarded(Line(0), |scheme, cx| scheme.flush(cx))
    }

    /// When the engine next has work of its own, or [`Picos::NEVER`].
    #[inline]
    pub fn next_event(&self) -> Picos {
        self.cx.schedule.as_ref().map_or(Picos::NEVER, |schedule| schedule.next_event())
    }

    /// The next access for memory.
    #[inline]
    pub fn take_memory_request(&mut self) -> Option<MemoryRequest> {
        self.cx.schedule.as_mut()?.memory_requests.pop_front()
    }

    /// Reports when a read's last byte arrives, which may be told in advance, or that a write
    /// was accepted.
    #[inline]
    pub fn complete(&mut self, id: StepId, time: Picos) {
        if let Some(schedule) = &mut self.cx.schedule {
            schedule.complete(id, time);
        }
    }

    /// The next read released to the core.
    #[inline]
    pub fn take_response(&mut self) -> Option<Response> {
        self.cx.schedule.as_mut()?.responses.pop_front()
    }

    /// Whether every step that was begun has ended.
    pub fn is_idle(&self) -> bool {
        self.cx.schedule.as_ref().is_none_or(|schedule| schedule.is_idle())
    }

    /// The scheme, for its profile and statistics.
    pub fn scheme(&self) -> &dyn Scheme {
        self.scheme.as_ref()
    }

    /// The scheme's figures for the measured window, with those that only timing gives.
    pub fn stats(&self) -> Stats {
        let mut stats = self.scheme.stats();
        stats.extend(self.cx.schedule.iter().flat_map(|schedule| schedule.stats()));
        stats
    }

    /// What to be careful of in the results so far.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.scheme.warnings();
        let cache =
            self.scheme.profile().on_chip.into_iter().find(|part| part.0 == "metadata_cache");
        if let (Some((_, size)), Some(schedule)) = (cache, &self.cx.schedule)
            && schedule.most_metadata_in_flight * 4 * LINE_BYTES as u64 > size.0
        {
            let message = format!(
                "up to {} metadata lines were in flight, over a quarter of the {size} cache; lines \
                 take their place in it when requested, not when they arrive, so hit rates may be off",
                schedule.most_metadata_in_flight
            );
            warnings.push(Warning { code: "small-metadata-cache", message });
        }
        warnings
    }

    /// Lines moved in the measured window.
    pub fn traffic(&self) -> &TrafficCounts {
        &self.cx.traffic
    }

    /// AES blocks computed in the measured window.
    pub fn aes_blocks(&self) -> u64 {
        self.cx.aes_blocks
    }

    /// Faulty lines that were repaired, in an exact run.
    pub fn repairs(&self) -> u64 {
        self.cx.repairs
    }

    /// Queueing at the AES units, in a timed run.
    pub fn aes_use(&self) -> Option<CipherUse> {
        self.cx.schedule.as_ref().map(|schedule| schedule.aes_use())
    }

    /// The adversary's side of an exact run.
    pub fn untrusted(&mut self) -> Option<&mut UntrustedMemory> {
        self.cx.payloads.as_mut().map(|payloads| &mut payloads.memory)
    }

    /// From now on a failed check is only noted, so that the plaintext behind it can be seen.
    pub(crate) fn ignore_faults(&mut self) {
        self.cx.payloads.iter_mut().for_each(|payloads| payloads.ignored_faults = Some(Vec::new()));
    }

    pub(crate) fn has_ignored_faults(&self) -> bool {
        self.cx
            .payloads
            .iter()
            .any(|payloads| payloads.ignored_faults.iter().flatten().next().is_some())
    }

    /// Runs one operation. As in hardware, its fault locks the engine for good.
    #[inline]
    fn guarded<T>(
        &mut self,
        line: Line,
        operation: impl FnOnce(&mut dyn Scheme, &mut Cx) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        if let Some(fault) = self.locked {
            return Err(fault);
        }
        if line.0 >= self.lines {
            return Err(Fault::OutOfRange(line));
        }
        if let Some(payloads) = &mut self.cx.payloads {
            payloads.begin_request();
        }
        operation(self.scheme.as_mut(), &mut self.cx)
            .inspect_err(|&fault| self.locked = Some(fault))
    }
}
