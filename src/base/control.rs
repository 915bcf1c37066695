//! Cancellation and progress for a long operation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::{Error, ErrorKind, Result};

/// Receives the number of files indexed and the number to index, from any thread.
pub type ProgressSink = Arc<dyn Fn(usize, usize) + Send + Sync>;

/// Passed to an operation by its caller. Clones share one cancellation flag.
#[derive(Clone, Default)]
pub struct Control {
    cancelled: Arc<AtomicBool>,
    progress: Option<ProgressSink>,
    /// Receives an agent's output as it arrives.
    pub listener: Option<fn(&str)>,
    /// When to stop indexing, and go on with the part of the map that is ready.
    pub indexing_ends: Option<Instant>,
}

impl Control {
    pub fn reporting_to(progress: ProgressSink) -> Self {
        Self { progress: Some(progress), ..Self::default() }
    }

    pub fn cancelled_by(flag: Arc<AtomicBool>) -> Self {
        Self { cancelled: flag, ..Self::default() }
    }

    pub fn indexing_until(end: Instant) -> Self {
        Self { indexing_ends: Some(end), ..Self::default() }
    }

    /// From now on Ctrl-C and similar signals cancel the operation, so that it can end the programs
    /// that it started.
    pub fn cancel_on_signals(&self) {
        super::platform::set_on_interrupt(&self.cancelled);
    }

    /// Passes text to the listener, if there is one.
    pub fn say(&self, text: &str) {
        self.listener.inspect(|listener| listener(text));
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// Fails if the operation has been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() {
            return Err(Error::new(ErrorKind::Cancelled, "cancelled", "send the request again"));
        }
        Ok(())
    }

    pub fn report(&self, done: usize, total: usize) {
        if let Some(progress) = &self.progress {
            progress(done, total);
        }
    }
}
