//! What a simulation needs of an engine to reach and to sample the long run.

use cipherline_base::Result;

use super::Engine;
use crate::Ageing;

impl Engine {
    /// Whether it does anything different when the same requests come faster.
    pub fn follows_clock(&self) -> bool {
        self.follows_clock
    }

    /// Starts to note how the scheme's counters are used.
    pub fn begin_noting(&mut self) {
        self.followers.iter_mut().for_each(Self::begin_noting);
        self.scheme.begin_noting();
    }

    /// Brings them to where ever more of such use would take them. It must be idle and not exact.
    pub fn age(&mut self, ageing: &Ageing) -> Result<()> {
        self.followers.iter_mut().try_for_each(|follower| follower.age(ageing))?;
        self.scheme.age(&mut self.cx, ageing)
    }

    /// Leaves the traffic from here to [`Engine::resume_counting`] out of the measurement.
    pub fn pause_counting(&mut self) {
        self.followers.iter_mut().for_each(Self::pause_counting);
        self.cx.counted = Some((self.cx.traffic, self.cx.aes_blocks));
    }

    /// Ends such a pause.
    pub fn resume_counting(&mut self) {
        self.followers.iter_mut().for_each(Self::resume_counting);
        if let Some(counted) = self.cx.counted.take() {
            (self.cx.traffic, self.cx.aes_blocks) = counted;
        }
    }
}
