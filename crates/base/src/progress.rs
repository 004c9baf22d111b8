//! The link between a running simulation and the thread that watches it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Error, Result};

/// A shared progress report and stop flag. Clones refer to the same run.
#[derive(Debug, Clone, Default)]
pub struct Progress(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    stopped: AtomicBool,
    latest: Mutex<(&'static str, Option<f64>)>,
    overall: Mutex<f64>,
}

impl Progress {
    /// Reports the current phase and how much of it is done, if that is known.
    /// Long loops call this at least ten times a second, and stop when it fails.
    pub fn report(&self, phase: &'static str, fraction: Option<f64>) -> Result<()> {
        *self.0.latest.lock().unwrap_or_else(PoisonError::into_inner) = (phase, fraction);
        if self.0.stopped.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Reports how much of all its phases is done, by an estimate of their lengths.
    pub fn report_overall(&self, fraction: f64) {
        *self.0.overall.lock().unwrap_or_else(PoisonError::into_inner) = fraction;
    }

    /// The last such estimate.
    pub fn overall(&self) -> f64 {
        *self.0.overall.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The last report.
    pub fn latest(&self) -> (&'static str, Option<f64>) {
        *self.0.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes every later report fail with [`Error::Interrupted`].
    pub fn stop(&self) {
        self.0.stopped.store(true, Relaxed);
    }
}
