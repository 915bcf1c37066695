//! What one caller is working on, and the work tree as it was when that began.

use serde::{Deserialize, Serialize};

use super::contract::Contract;
use crate::base::fs::ChecksummedFile;
use crate::base::{Result, redact};
use crate::changes::Baseline;
use crate::store::goal_key;
use crate::workspace::Context;

const FOLDER: &str = "baselines";
/// Each conversation of an agent is a caller.
const MOST_CALLERS: usize = 200;

/// A caller's current goal. `resume` or a prompt begins it, and `finalize` ends it.
#[derive(Clone, Serialize, Deserialize)]
pub struct OpenWork {
    pub goal: String,
    /// How many tasks this caller has begun here.
    pub number: u64,
    /// Whether the goal has ended in success, so that later work is not filed under it.
    pub finished: bool,
    /// The work tree that its changes are measured from.
    pub baseline: Baseline,
    /// Where the task began, if failed attempts have advanced the baseline since.
    pub start: Option<Baseline>,
    pub contract: Option<Contract>,
    /// Whether its capsule held a strategy.
    pub was_hinted: bool,
    /// Whether a prompt began it, and no `resume`, so that no `finalize` is owed.
    pub is_implied: bool,
}

impl ChecksummedFile for OpenWork {
    const LAYOUT: u64 = 4;
    const SURVIVES_COPYING: bool = true;
}

impl OpenWork {
    pub fn load(context: &Context) -> Option<Self> {
        Self::load_for(context, &context.owner())
    }

    pub fn load_for(context: &Context, owner: &str) -> Option<Self> {
        context.store.load_local(&format!("{FOLDER}/{owner}"))
    }

    pub fn drop_old(context: &Context) {
        context.store.trim_local(FOLDER, MOST_CALLERS);
    }

    /// Every caller's latest.
    pub fn all(context: &Context) -> Vec<Self> {
        context.store.all_local(FOLDER)
    }

    /// Saves the work with the contract that it was last given, and returns its number.
    pub fn save_with_contract(
        mut self,
        context: &Context,
        contract: &Contract,
        was_hinted: bool,
    ) -> Result<u64> {
        if self.contract.as_ref() != Some(contract) {
            (self.contract, self.was_hinted) = (Some(contract.clone()), was_hinted);
            self.save(context)?;
        }
        Ok(self.number)
    }

    /// New work that follows `earlier`. It is not saved yet.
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
            is_implied: false,
        }
    }

    /// The same for work that a prompt or a session begins.
    pub fn next_implied(earlier: Option<&Self>, goal: &str, baseline: Baseline) -> Self {
        Self { is_implied: true, ..Self::next(earlier, goal, baseline) }
    }

    /// Whether no `finalize` has followed its `resume`.
    pub fn is_open(&self) -> bool {
        !self.finished && !self.is_implied && self.start.is_none() && self.contract.is_some()
    }

    pub fn is_for(&self, goal: &str) -> bool {
        goal_key(&self.goal) == goal_key(goal)
    }

    pub fn save(&self, context: &Context) -> Result<()> {
        self.save_for(context, &context.owner())
    }

    pub fn save_for(&self, context: &Context, owner: &str) -> Result<()> {
        context.store.save_local(&format!("{FOLDER}/{owner}"), self)
    }
}
