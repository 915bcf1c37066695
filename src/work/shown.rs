//! What one model's context holds from us. A conversation has one, and so has each of its subagents.

use serde::{Deserialize, Serialize};

use super::recent::push_new;
use crate::base::hash;

const MOST_SHOWN: usize = 2000;

/// It is emptied when the context is compacted or cleared.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Shown {
    /// The hashes of the keys of the notes.
    keys: Vec<u64>,
    /// Notes that wait for an event whose reply reaches the model.
    pub waiting: Vec<String>,
    /// Whether it has had the pinned rules and the known commands.
    pub has_had_briefing: bool,
}

impl Shown {
    /// Notes that the model is shown an item, and returns whether this is the first time.
    pub fn mark(&mut self, key: &str) -> bool {
        push_new(&mut self.keys, hash::digest(key), MOST_SHOWN)
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys.contains(&hash::digest(key))
    }
}
