//! What a count of successes says of a promise that is kept only up to some chance.

use cipherline_base::choice;

/// No campaign could see a chance below this, so there the trials test the design alone.
const NEGLIGIBLE: f64 = 1.0 / (1u64 << 48) as f64;
/// With so many successes expected at the bound, seeing none puts the chance below it at 95%.
const ENOUGH_EXPECTED: f64 = 3.0;
/// How seldom luck alone may be taken for a broken promise.
const SIGNIFICANCE: f64 = 1e-6;

choice! {
    pub(super) enum Verdict {
        /// Promised, and no trial succeeded.
        Holds = "holds",
        /// Promised up to a chance, which enough trials bear out.
        Bounded = "bounded",
        /// Promised up to a chance that so few trials cannot test.
        Untested = "untested",
        Broken = "broken",
        Exposed = "exposed",
        Unshown = "unshown",
    }
}

/// What a scheme's claims say of one attack.
#[derive(Debug, Clone, Copy)]
pub(super) struct Expectation {
    pub is_promised: bool,
    /// The most that a trial's chance of success may be. A MAC too short to promise has one too.
    pub bound: Option<f64>,
}

impl Expectation {
    /// The fewest trials that test the bound, unless it is negligible.
    pub fn trials_needed(self) -> Option<u64> {
        let bound = self.bound.filter(|&bound| bound > NEGLIGIBLE)?;
        Some((ENOUGH_EXPECTED / bound).ceil() as u64)
    }

    pub fn judge(self, successes: u64, trials: u64) -> Verdict {
        if self.bound.is_some_and(|bound| is_beyond_luck(successes as f64, bound * trials as f64)) {
            return Verdict::Broken;
        }
        match (self.is_promised, self.trials_needed()) {
            (true, None) => Verdict::Holds,
            (true, Some(needed)) if trials < needed => Verdict::Untested,
            (true, Some(_)) => Verdict::Bounded,
            (false, _) if successes > 0 => Verdict::Exposed,
            (false, _) => Verdict::Unshown,
        }
    }
}

/// By Chernoff's bound on the upper tail.
fn is_beyond_luck(seen: f64, expected: f64) -> bool {
    seen > expected && seen - expected - seen * (seen / expected).ln() < SIGNIFICANCE.ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_is_tested_only_by_enough_trials_and_broken_only_beyond_luck() {
        let promise = |bits: i32| Expectation { is_promised: true, bound: Some(0.5f64.powi(bits)) };
        assert_eq!(promise(16).judge(0, 3 * 65_536 - 1), Verdict::Untested);
        assert_eq!(promise(16).judge(0, 3 * 65_536), Verdict::Bounded);
        // A hundred are expected, with a standard deviation of ten.
        assert_eq!(promise(16).judge(130, 100 * 65_536), Verdict::Bounded);
        assert_eq!(promise(16).judge(170, 100 * 65_536), Verdict::Broken);
        assert_eq!(promise(56).judge(0, 1), Verdict::Holds);
        assert_eq!(promise(56).judge(1, 1_000_000), Verdict::Broken);
    }
}
