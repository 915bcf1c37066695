//! Passing a command's output to another thread as it comes, without ever making the command wait.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::capture::Capture;
use super::{Time, locked};

/// A reader that is further behind than this loses output.
const BACKLOG_BYTES: usize = 16 << 20;
/// Output with a shorter pause than this before it joins the chunk before.
const SAME_CHUNK: Duration = Duration::from_millis(5);

/// The output of one command, between the thread that gets it and the one that reads it.
#[derive(Default)]
pub struct Feed {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    whole: Capture,
    chunks: VecDeque<Chunk>,
    backlog: usize,
    last_write: Option<Instant>,
    has_ended: bool,
}

/// Output that came without a pause.
pub struct Chunk {
    pub bytes: Vec<u8>,
    /// When it began, by the system's clock.
    pub time: Time,
    /// How long nothing had come before it.
    pub pause: Duration,
    /// Whether output before it was dropped.
    pub follows_loss: bool,
}

pub enum Next {
    Output(Chunk),
    /// Nothing has come for as long as was asked.
    Pause,
    End,
}

impl Feed {
    pub fn push(&self, bytes: &[u8]) {
        let mut state = locked(&self.state);
        state.whole.push(bytes);
        let pause =
            state.last_write.replace(Instant::now()).map_or(Duration::ZERO, |it| it.elapsed());
        let follows_loss = state.backlog > BACKLOG_BYTES;
        if follows_loss {
            (state.chunks, state.backlog) = (VecDeque::new(), 0);
        }
        state.backlog += bytes.len();
        match state.chunks.back_mut().filter(|_| pause < SAME_CHUNK) {
            Some(chunk) => chunk.bytes.extend(bytes),
            None => state.chunks.push_back(Chunk {
                bytes: bytes.to_vec(),
                time: Time::real(),
                pause,
                follows_loss,
            }),
        }
        self.changed.notify_one();
    }

    pub fn end(&self) {
        locked(&self.state).has_ended = true;
        self.changed.notify_one();
    }

    /// Waits for more output, until `pause` has passed since the last if one is given.
    pub fn next(&self, pause: Option<Duration>) -> Next {
        let state = locked(&self.state);
        let passed = state.last_write.map_or(Duration::ZERO, |it| it.elapsed());
        let timeout = pause.map_or(Duration::MAX, |pause| pause.saturating_sub(passed));
        let is_idle = |state: &mut State| state.chunks.is_empty() && !state.has_ended;
        let waited = self.changed.wait_timeout_while(state, timeout, is_idle);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        match state.chunks.pop_front() {
            Some(chunk) => {
                state.backlog -= chunk.bytes.len();
                Next::Output(chunk)
            }
            None if state.has_ended => Next::End,
            None => Next::Pause,
        }
    }

    /// All the output, without the middle of a huge one.
    pub fn take_text(&self) -> String {
        std::mem::take(&mut locked(&self.state).whole).into_text()
    }
}
