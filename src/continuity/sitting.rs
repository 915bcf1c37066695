//! What one caller is working on, and the work tree as it was when that began.

use serde::{Deserialize, Serialize};

use crate::base::fs::Sealed;
use crate::base::{Result, redact};
use crate::evidence::Baseline;
use crate::store::goal_key;
use crate::workspace::Snapshot;

#[derive(Serialize, Deserialize)]
pub struct Sitting {
    pub goal: String,
    /// How many tasks this caller has begun here.
    pub number: u64,
    /// Whether the goal has ended in success, so that later work is not filed under it.
    pub finished: bool,
    pub baseline: Baseline,
    /// Where the task began, if failed attempts have advanced the baseline since.
    pub start: Option<Baseline>,
}

impl Sealed for Sitting {
    const LAYOUT: u64 = 1;
    const SURVIVES_COPYING: bool = true;
}

impl Sitting {
    pub fn load(snapshot: &Snapshot) -> Option<Self> {
        snapshot.store.load_local(&file_name(snapshot))
    }

    /// Goes on with the caller's sitting if it has this goal, else starts one. Gives its number.
    pub fn begin(snapshot: &Snapshot, goal: &str) -> Result<u64> {
        let sitting = match Self::load(snapshot) {
            Some(current) if current.is_for(goal) && !current.finished => return Ok(current.number),
            Some(current) if current.is_for(goal) => Self { finished: false, ..current },
            earlier => Self::next(earlier.as_ref(), goal, Baseline::take(snapshot)?),
        };
        sitting.save(snapshot).map(|()| sitting.number)
    }

    pub fn next(earlier: Option<&Self>, goal: &str, baseline: Baseline) -> Self {
        let number = earlier.map_or(1, |earlier| earlier.number + u64::from(!earlier.is_for(goal)));
        Self {
            goal: redact::text(goal).into_owned(),
            number,
            finished: false,
            baseline,
            start: None,
        }
    }

    pub fn is_for(&self, goal: &str) -> bool {
        goal_key(&self.goal) == goal_key(goal)
    }

    pub fn save(&self, snapshot: &Snapshot) -> Result<()> {
        snapshot.store.save_local(&file_name(snapshot), self)
    }
}

fn file_name(snapshot: &Snapshot) -> String {
    format!("baselines/{}", snapshot.owner())
}
