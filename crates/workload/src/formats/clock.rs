//! From the cycles that a trace counts to the clock of its records.

use super::accesses::{LAST_CLOCK, LAST_PICOSECOND};
use crate::trace::{Fault, Fields, Reading, TraceClock};
use crate::{Description, Pacing};

const PICOSECONDS_PER_SECOND: u128 = 1_000_000_000_000;

#[derive(Clone, Copy)]
pub struct Clock {
    /// Cycles below this are a record's clock as they are.
    plain: u64,
    hertz: Option<u64>,
}

impl Default for Clock {
    /// The simulated DRAM's.
    fn default() -> Self {
        Self { plain: LAST_CLOCK + 1, hertz: None }
    }
}

impl Clock {
    /// For a format that counts the DRAM's cycles, unless the user says otherwise.
    pub fn of_dram(reading: &Reading, description: &mut Description) -> Self {
        Self::given(reading, description).unwrap_or_default()
    }

    /// For a format that does not say whose cycles it counts. Only cycle 0 needs no answer.
    pub fn of_user(reading: &Reading, description: &mut Description) -> Self {
        Self::given(reading, description).unwrap_or(Self { plain: 1, hertz: None })
    }

    /// Whether it gives picoseconds.
    pub fn has_frequency(self) -> bool {
        self.hertz.is_some()
    }

    /// The clock of a record at `cycle`, which was read last.
    #[inline(always)]
    pub fn at(self, cycle: u64, fields: &Fields) -> Result<u64, Fault> {
        if cycle < self.plain { Ok(cycle) } else { self.converted(cycle, fields) }
    }

    #[inline]
    fn converted(self, cycle: u64, fields: &Fields) -> Result<u64, Fault> {
        match self.hertz {
            Some(hertz) => {
                u64::try_from(u128::from(cycle) * PICOSECONDS_PER_SECOND / u128::from(hertz))
                    .ok()
                    .filter(|&time| time <= LAST_PICOSECOND)
                    .ok_or(fields.fault("a time within 20 hours"))
            }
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
                Some(Self { plain: 0, hertz: Some(frequency.0) })
            }
        }
    }
}

const UNKNOWN: &str = "counts cycles of a clock that the file does not name; give it, as in \
    --set trace.clock=200MHz, or trace.clock=dram for the simulated DRAM's";
