//! From the cycles that a trace counts to the clock of its records.

use super::accesses::{LAST_CLOCK, LAST_PICOSECOND};
use crate::trace::{Fault, Fields, Reading, TraceClock};
use crate::{Description, Pacing};

const PICOSECONDS_PER_SECOND: u64 = 1_000_000_000_000;

#[derive(Clone, Copy)]
pub struct Clock {
    /// Cycles below this give a record's clock when multiplied by `scale`.
    plain: u64,
    scale: u64,
    hertz: Option<u64>,
}

impl Default for Clock {
    /// The simulated DRAM's.
    fn default() -> Self {
        Self { plain: LAST_CLOCK + 1, scale: 1, hertz: None }
    }
}

impl Clock {
    /// For a format that counts the DRAM's cycles, unless the user says otherwise.
    pub fn of_dram(reading: &Reading, description: &mut Description) -> Self {
        Self::given(reading, description).unwrap_or_default()
    }

    /// For a format that does not say whose cycles it counts. Only cycle 0 needs no answer.
    pub fn of_user(reading: &Reading, description: &mut Description) -> Self {
        Self::given(reading, description).unwrap_or(Self { plain: 1, ..Self::default() })
    }

    /// Whether it gives picoseconds.
    pub fn has_frequency(self) -> bool {
        self.hertz.is_some()
    }

    /// The clock of a record at `cycle`, which was read last.
    #[inline(always)]
    pub fn at(&self, cycle: u64, fields: &Fields) -> Result<u64, Fault> {
        if cycle < self.plain {
            return Ok(cycle * self.scale);
        }
        match self.hertz {
            Some(hertz) => picoseconds(cycle, hertz).ok_or(fields.fault("a time within 20 hours")),
            None if self.plain > 1 => Err(fields.fault("a clock up to 2^48")),
            None => Err(fields.fault(UNKNOWN).unsettled()),
        }
    }

    fn given(reading: &Reading, description: &mut Description) -> Option<Self> {
        match reading.ask("trace.clock").clock {
            TraceClock::Auto => reading.is_timeless.then(Self::default),
            TraceClock::Dram => Some(Self::default()),
            TraceClock::Own(frequency) => {
                description.pacing = Pacing::Time;
                let scale = PICOSECONDS_PER_SECOND / frequency.0;
                let is_exact = scale * frequency.0 == PICOSECONDS_PER_SECOND;
                let plain = if is_exact { LAST_PICOSECOND / scale } else { 0 };
                Some(Self { plain, scale, hertz: Some(frequency.0) })
            }
        }
    }
}

#[cold]
fn picoseconds(cycles: u64, hertz: u64) -> Option<u64> {
    let time = u128::from(cycles) * u128::from(PICOSECONDS_PER_SECOND) / u128::from(hertz);
    u64::try_from(time).ok().filter(|&time| time <= LAST_PICOSECOND)
}

const UNKNOWN: &str = "counts cycles of a clock that the file does not name; give it, as in \
    --set trace.clock=200MHz, or trace.clock=dram for the simulated DRAM's";
