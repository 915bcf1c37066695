//! What one caller is working on, and the work tree as it was when that began.

use serde::{Deserialize, Serialize};

use super::contract::Contract;
use crate::base::fs::Sealed;
use crate::base::{Result, redact};
use crate::evidence::Baseline;
use crate::store::goal_key;
use crate::workspace::Snapshot;

const FOLDER: &str = "baselines";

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
    pub contract: Option<Contract>,
    /// Whether its capsule held a strategy.
    pub was_hinted: bool,
}

impl Sealed for Sitting {
    const LAYOUT: u64 = 2;
    const SURVIVES_COPYING: bool = true;
}

impl Sitting {
    pub fn load(snapshot: &Snapshot) -> Option<Self> {
        snapshot.store.load_local(&file_name(snapshot))
    }

    /// Every caller's latest.
    pub fn all(snapshot: &Snapshot) -> Vec<Self> {
        snapshot.store.all_local(FOLDER)
    }

    /// The caller's sitting if it has this goal, else a new one, which `under` then saves.
    pub fn open(snapshot: &Snapshot, goal: &str) -> Result<Self> {
        Ok(match Self::load(snapshot) {
            Some(current) if current.is_for(goal) && !current.finished => current,
            Some(current) if current.is_for(goal) => {
                Self { finished: false, contract: None, ..current }
            }
            earlier => Self::next(earlier.as_ref(), goal, Baseline::take(snapshot)?),
        })
    }

    /// Saves the sitting with the contract that it was last given, and gives its number.
    pub fn under(
        mut self,
        snapshot: &Snapshot,
        contract: &Contract,
        was_hinted: bool,
    ) -> Result<u64> {
        if self.contract.as_ref() != Some(contract) {
            (self.contract, self.was_hinted) = (Some(contract.clone()), was_hinted);
            self.save(snapshot)?;
        }
        Ok(self.number)
    }

    pub fn next(earlier: Option<&Self>, goal: &str, baseline: Baseline) -> Self {
        let number = earlier.map_or(1, |earlier| earlier.number + u64::from(!earlier.is_for(goal)));
        Self {
            goal: redact::text(goal).into_owned(),
            number,
            finished: false,
            baseline,
            start: None,
            contract: None,
            was_hinted: false,
        }
    }

    /// Whether no `finalize` has followed its `resume`.
    pub fn is_open(&self) -> bool {
        !self.finished && self.start.is_none() && self.contract.is_some()
    }

    pub fn is_for(&self, goal: &str) -> bool {
        goal_key(&self.goal) == goal_key(goal)
    }

    pub fn save(&self, snapshot: &Snapshot) -> Result<()> {
        snapshot.store.save_local(&file_name(snapshot), self)
    }
}

fn file_name(snapshot: &Snapshot) -> String {
    format!("{FOLDER}/{}", snapshot.owner())
}
