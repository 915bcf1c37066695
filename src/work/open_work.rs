//! What one caller is working on, and the work tree as it was when that began.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::contract::Contract;
use crate::base::fs::ChecksummedFile;
use crate::base::{Result, Time, redact};
use crate::changes::Baseline;
use crate::store::{Limit, goal_key};
use crate::workspace::Context;

const FOLDER: &str = "baselines";
/// Each conversation of an agent is a caller.
const MOST_CALLERS: usize = 200;
/// How many callers' copies of dirty files are the last to be removed.
const MOST_PROTECTED: usize = 8;

const ACTIVITY: &str = "activity";
/// Work that is left for this long has lapsed.
pub const LAPSE_MS: i64 = 12 * 3_600_000;
/// How exactly a caller's last activity is kept.
const ACTIVITY_STEP_MS: i64 = 10 * 60_000;

/// When each caller last did anything, the latest first.
#[derive(Default, Serialize, Deserialize)]
struct Activity(Vec<(String, Time)>);

impl ChecksummedFile for Activity {
    const LAYOUT: u64 = 1;
    const SURVIVES_COPYING: bool = true;
}

impl Activity {
    fn last(context: &Context, owner: &str) -> Time {
        let all = context.store.load_local::<Self>(ACTIVITY).unwrap_or_default().0;
        all.into_iter().find(|(known, _)| known == owner).map(|(_, time)| time).unwrap_or_default()
    }
}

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
    /// The goal that it had and when that began, if it has just been found to have lapsed.
    #[serde(skip)]
    pub lapsed_goal: Option<(String, Time)>,
}

impl ChecksummedFile for OpenWork {
    const LAYOUT: u64 = 4;
    const SURVIVES_COPYING: bool = true;
}

impl OpenWork {
    pub fn load(context: &Context) -> Option<Self> {
        Self::load_for(context, &context.owner())
    }

    /// Work that has been left for too long comes back with no goal, and with `HEAD` as its baseline.
    pub fn load_for(context: &Context, owner: &str) -> Option<Self> {
        let work: Self = context.store.load_local(&format!("{FOLDER}/{owner}"))?;
        let last = Activity::last(context, owner).max(work.baseline.time);
        let has_lapsed = context.now.0 - last.0 >= LAPSE_MS;
        Some(if has_lapsed { work.lapsed(Baseline::at_head(context)) } else { work })
    }

    /// The work with its goal and its baseline gone. With no other baseline, it keeps its own.
    pub fn lapsed(self, baseline: Option<Baseline>) -> Self {
        Self {
            number: self.number,
            finished: true,
            lapsed_goal: Some((self.goal, self.baseline.time)),
            ..Self::next(None, "", baseline.unwrap_or(self.baseline))
        }
    }

    /// Notes that the caller is at work, and returns whether its work had lapsed before that.
    pub fn touch(context: &Context) -> Result<bool> {
        let owner = context.owner();
        if (context.now.0 - Activity::last(context, &owner).0).abs() < ACTIVITY_STEP_MS {
            return Ok(false);
        }
        let lapsed = Self::load(context).filter(|work| work.lapsed_goal.is_some());
        lapsed.as_ref().map(|work| work.save(context)).transpose()?;
        context.store.update_local(ACTIVITY, |Activity(all): &mut Activity| {
            all.retain(|(known, _)| *known != owner);
            all.insert(0, (owner.clone(), context.now));
            all.truncate(MOST_CALLERS);
        })?;
        Ok(lapsed.is_some())
    }

    /// A baseline as it should be saved. The files that open work needs stay, whatever else goes.
    pub fn share_files(context: &Context, baseline: &Baseline) -> Result<Baseline> {
        baseline.with_shared_files(context, || {
            let open = Self::all(context).into_iter().filter(|work| !work.finished);
            let latest =
                open.sorted_by_key(|work| Reverse(work.baseline.time)).take(MOST_PROTECTED);
            latest.flat_map(|work| work.start.into_iter().chain([work.baseline])).collect()
        })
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
            lapsed_goal: None,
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
        let share = |baseline| Self::share_files(context, baseline);
        let start = self.start.as_ref().map(share).transpose()?;
        let saved = Self { baseline: share(&self.baseline)?, start, ..self.clone() };
        let name = format!("{FOLDER}/{owner}");
        let is_new = !context.store.touch_local(&name);
        context.store.save_local(&name, &saved)?;
        if is_new {
            context.store.trim_local(FOLDER, Limit::files(MOST_CALLERS));
        }
        Ok(())
    }
}
