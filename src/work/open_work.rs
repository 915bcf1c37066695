//! What one caller is working on, and the work tree as it was when that began.

use serde::{Deserialize, Serialize};

use super::contract::Contract;
use super::conversation::{Conversation, TaskActivity};
use crate::base::fs::ChecksummedFile;
use crate::base::{Result, redact};
use crate::changes::Baseline;
use crate::store::goal_key;
use crate::workspace::Context;

const FOLDER: &str = "baselines";
/// Each conversation of an agent is a caller.
const MOST_CALLERS: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
pub struct OpenWork {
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

    /// The caller's open work if it has this goal, else new work, which `save_with_contract` saves.
    pub fn open(context: &Context, goal: &str) -> Result<Self> {
        let conversation = Conversation::load(context);
        let is_done = conversation
            .iter()
            .flat_map(|conversation| &conversation.task.draft)
            .any(|draft| draft.is_verified);
        let (open_work, is_new) = match Self::load(context) {
            Some(current) if current.is_for(goal) && !current.finished => return Ok(current),
            Some(current) if current.is_for(goal) => {
                return Ok(Self { finished: false, contract: None, ..current });
            }
            // A `resume` during a prompt's task only words its goal better.
            Some(current) if current.is_implied && !current.finished && !is_done => {
                (Self::next(Some(&current), goal, current.baseline.clone()), false)
            }
            earlier => (Self::next(earlier.as_ref(), goal, Baseline::take(context)?), true),
        };
        if let Some(conversation) = conversation {
            Conversation::update(context, &conversation.owner, |conversation| {
                let kept = if is_new {
                    TaskActivity::default()
                } else {
                    std::mem::take(&mut conversation.task)
                };
                conversation.task = TaskActivity { goal: open_work.goal.clone(), ..kept };
            })?;
        }
        Ok(open_work)
    }

    /// Saves the work with the contract that it was last given, and gives its number.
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
