//! A progress bar on standard error. It appears only if the work takes longer than `DELAY`.

use std::io;
use std::io::IsTerminal;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::base::control::ProgressSink;

const DELAY: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

/// A progress bar, or nothing if none is wanted or standard error is not a terminal.
pub struct Progress(Option<ProgressBar>);

fn bar_style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template)
        .unwrap_or(ProgressStyle::default_spinner())
        .progress_chars("━╸ ")
}

impl Progress {
    pub fn new(is_wanted: bool) -> Self {
        Self(
            (is_wanted && io::stderr().is_terminal())
                .then(|| ProgressBar::with_draw_target(None, ProgressDrawTarget::hidden())),
        )
    }

    /// The callback through which an operation reports how many files it has indexed.
    pub fn sink(&self) -> Option<ProgressSink> {
        let bar = self.0.clone()?;
        Some(Arc::new(move |done, total| {
            bar.update(|state| {
                state.set_len(total as u64);
                state.set_pos(done as u64);
            });
        }))
    }

    /// Runs `work` while another thread draws the bar. The bar is gone when this returns.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        let Some(bar) = &self.0 else { return work() };
        let (working, ended) = mpsc::channel::<()>();
        let draw = move || {
            let mut pause = DELAY;
            while ended.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Timeout) {
                let is_indexing = bar.length().is_some_and(|total| bar.position() < total);
                bar.set_style(bar_style(if is_indexing {
                    "indexing {wide_bar:.cyan} {pos}/{len} files"
                } else {
                    "{spinner:.cyan} working, {elapsed}"
                }));
                if pause == DELAY {
                    pause = TICK;
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                }
                bar.tick();
            }
            bar.finish_and_clear();
        };
        std::thread::scope(|scope| {
            scope.spawn(draw);
            // Dropping the sender after the work, even in a panic, stops the drawing thread.
            let _working = working;
            work()
        })
    }
}
