//! What one caller is working on, and the work tree as it was when that began.

use serde::{Deserialize, Serialize};

use super::contract::Contract;
use super::conversation::{Conversation, Progress};
use crate::base::fs::Sealed;
use crate::base::{Result, redact};
use crate::changes::Baseline;
use crate::store::goal_key;
use crate::workspace::Snapshot;

const FOLDER: &str = "baselines";
/// Each conversation of an agent is a caller.
const MOST_CALLERS: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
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
    /// Whether a prompt began it, and no `resume`, so that no `finalize` is owed.
    pub is_implied: bool,
}

impl Sealed for Sitting {
    const LAYOUT: u64 = 4;
    const SURVIVES_COPYING: bool = true;
}

impl Sitting {
    pub fn load(snapshot: &Snapshot) -> Option<Self> {
        Self::of(snapshot, &snapshot.owner())
    }

    pub fn of(snapshot: &Snapshot, owner: &str) -> Option<Self> {
        snapshot.store.load_local(&format!("{FOLDER}/{owner}"))
    }

    pub fn drop_old(snapshot: &Snapshot) {
        snapshot.store.trim_local(FOLDER, MOST_CALLERS);
    }

    /// Every caller's latest.
    pub fn all(snapshot: &Snapshot) -> Vec<Self> {
        snapshot.store.all_local(FOLDER)
    }

    /// The caller's sitting if it has this goal, else a new one, which `under` then saves.
    pub fn open(snapshot: &Snapshot, goal: &str) -> Result<Self> {
        let talk = Conversation::load(snapshot);
        let is_done = talk.iter().flat_map(|talk| &talk.task.draft).any(|draft| draft.is_verified);
        let (sitting, is_new) = match Self::load(snapshot) {
            Some(current) if current.is_for(goal) && !current.finished => return Ok(current),
            Some(current) if current.is_for(goal) => {
                return Ok(Self { finished: false, contract: None, ..current });
            }
            // A `resume` during a prompt's task only words its goal better.
            Some(current) if current.is_implied && !current.finished && !is_done => {
                (Self::next(Some(&current), goal, current.baseline.clone()), false)
            }
            earlier => (Self::next(earlier.as_ref(), goal, Baseline::take(snapshot)?), true),
        };
        if let Some(talk) = talk {
            Conversation::update(snapshot, &talk.owner, |talk| {
                let kept =
                    if is_new { Progress::default() } else { std::mem::take(&mut talk.task) };
                talk.task = Progress { goal: sitting.goal.clone(), ..kept };
            })?;
        }
        Ok(sitting)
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

    pub fn save(&self, snapshot: &Snapshot) -> Result<()> {
        self.save_for(snapshot, &snapshot.owner())
    }

    pub fn save_for(&self, snapshot: &Snapshot, owner: &str) -> Result<()> {
        snapshot.store.save_local(&format!("{FOLDER}/{owner}"), self)
    }
}
