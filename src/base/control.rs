//! A caller's hold on long work: a way to cancel it and a way to hear how far it is.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::{Error, ErrorKind, Result};

/// Receives the number of files indexed and the number to index, from any thread.
pub type ProgressSink = Arc<dyn Fn(usize, usize) + Send + Sync>;

#[derive(Clone, Default)]
pub struct Control {
    cancelled: Arc<AtomicBool>,
    progress: Option<ProgressSink>,
    /// Receives what an agent says and does, as that comes.
    pub listener: Option<fn(&str)>,
    /// When to go on with as much of the map as there is.
    pub indexing_ends: Option<Instant>,
}

impl Control {
    pub fn reporting_to(progress: ProgressSink) -> Self {
        Self { progress: Some(progress), ..Self::default() }
    }

    pub fn indexing_until(end: Instant) -> Self {
        Self { indexing_ends: Some(end), ..Self::default() }
    }

    /// Has Ctrl-C and its like cancel the work, so that it can end what it has started.
    pub fn cancel_on_signals(&self) {
        super::platform::raise_on_signals(&self.cancelled);
    }

    pub fn say(&self, text: &str) {
        self.listener.inspect(|listener| listener(text));
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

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
