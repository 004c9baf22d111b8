//! Work on a thread of its own, so that Python stays free to draw progress and to hear Ctrl-C,
//! even while the work is blocked on a pipe.

use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use cipherline_base::settings::Json;
use cipherline_base::{Error, Progress, Result, room};
use pyo3::prelude::*;

use crate::allocator;
use crate::errors::exception;

const WATCH_PERIOD: Duration = Duration::from_millis(100);

#[pyclass(frozen, module = "cipherline._native")]
pub(crate) struct Job {
    progress: Progress,
    outcome: Mutex<Receiver<Result<String>>>,
    /// Those that came before it began.
    shortages: usize,
    watched_at: Mutex<Instant>,
}

impl Job {
    pub fn start(work: impl FnOnce(&Progress) -> Result<Json> + Send + 'static) -> PyResult<Self> {
        let (progress, (sender, receiver)) = (Progress::default(), channel());
        let (shared, shortages) = (progress.clone(), allocator::shortages());
        // Sending fails only if nobody wants the outcome any more.
        std::thread::Builder::new()
            .spawn(move || sender.send(work(&shared).map(|json| json.to_string())).ok())?;
        let watched_at = Mutex::new(Instant::now());
        Ok(Self { progress, outcome: Mutex::new(receiver), shortages, watched_at })
    }

    /// What a trace will touch cannot be known beforehand, so a run is watched as it grows.
    fn require_memory(&self) -> Result<()> {
        let mut watched_at = self.watched_at.lock().unwrap_or_else(PoisonError::into_inner);
        if watched_at.elapsed() < WATCH_PERIOD {
            return Ok(());
        }
        *watched_at = Instant::now();
        if allocator::shortages() > self.shortages {
            return Err(room::exhausted());
        }
        room::require_margin()
    }
}

#[pymethods]
impl Job {
    /// The outcome, if it comes within `milliseconds`. It is given once.
    fn wait(&self, py: Python<'_>, milliseconds: u64) -> PyResult<Option<String>> {
        let outcome = py.detach(|| {
            let receiver = self.outcome.lock().unwrap_or_else(PoisonError::into_inner);
            receiver.recv_timeout(Duration::from_millis(milliseconds))
        });
        match outcome {
            Ok(outcome) => outcome.map(Some).map_err(exception),
            Err(RecvTimeoutError::Timeout) => {
                self.require_memory().map(|()| None).map_err(exception)
            }
            Err(RecvTimeoutError::Disconnected) => Err(exception(Error::Failed(
                "internal error; please report it with the command".to_owned(),
            ))),
        }
    }

    fn progress(&self) -> (&'static str, Option<f64>) {
        self.progress.latest()
    }

    fn overall(&self) -> f64 {
        self.progress.overall()
    }

    fn stop(&self) {
        self.progress.stop();
    }
}
