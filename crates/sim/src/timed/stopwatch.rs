//! The steady part of a core's window in a sampled run.

use cipherline_base::Picos;

use crate::stream::Stream;

/// Instructions, and the time that they took to dispatch.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lap {
    pub instructions: u64,
    pub time: Picos,
}

impl Lap {
    /// The pace of a window, which lasts until its slowest core is done.
    pub fn instruction_ps(laps: &[Self]) -> Option<f64> {
        let time = laps.iter().map(|lap| lap.time).max()?;
        let length = laps.iter().map(|lap| lap.instructions).max()?;
        (length > 0).then(|| time.0 as f64 / length as f64)
    }
}

/// It ends the lead-in by means of the stream's limit, so that no record pays for a check.
#[derive(Default)]
pub(super) struct Stopwatch {
    /// The real limit, during the lead-in.
    limit: Option<u64>,
    /// Instructions taken and the time, at the end of the lead-in and at the latest stop.
    start: (u64, Picos),
    stop: (u64, Picos),
}

impl Stopwatch {
    pub fn new(stream: &mut Stream, lead_in: u64, now: Picos) -> Self {
        let mark = (stream.taken + lead_in).min(stream.limit);
        let limit = (lead_in > 0).then(|| std::mem::replace(&mut stream.limit, mark));
        Self { limit, start: (stream.taken, now), stop: (stream.taken, now) }
    }

    /// Hears that the stream has no record to give. Says whether only its lead-in has ended.
    #[cold]
    pub fn goes_on(&mut self, stream: &mut Stream, now: Picos) -> bool {
        self.note(stream, now);
        let Some(limit) = self.limit.take() else { return false };
        (stream.limit, self.start) = (limit, self.stop);
        true
    }

    /// Notes how far the core has got. Draining takes no instructions, and so does not count.
    pub fn note(&mut self, stream: &Stream, now: Picos) {
        if stream.taken > self.stop.0 {
            self.stop = (stream.taken, now);
        }
    }

    pub fn lap(&self) -> Lap {
        Lap { instructions: self.stop.0 - self.start.0, time: self.stop.1 - self.start.1 }
    }
}
