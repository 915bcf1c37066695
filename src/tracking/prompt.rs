//! What a prompt does: if it states a new goal, it begins a task as `resume` would.

use super::goal::{Goal, goal_of, is_correction};
use super::turn;
use crate::base::{Result, redact};
use crate::changes::Baseline;
use crate::failures::pending;
use crate::resume::capsule::{self, Capsule};
use crate::work::conversation::{Conversation, TaskActivity};
use crate::work::open_work::OpenWork;
use crate::work::tasks;
use crate::workspace::Context;

/// What a prompt has led to.
#[derive(Default)]
pub struct Prompted {
    /// The capsule of the prompt, if it states a goal.
    pub capsule: Option<Capsule>,
    /// The conversation's task from now on, if it is a new one.
    pub new_task: Option<TaskActivity>,
}

/// Gathers the capsule of a prompt that states a goal. If the goal is new, this also ends the turn
/// before, takes a baseline, and saves the open work. A correction continues the work that it
/// corrects, and is kept as the reason if that work is taken back.
pub fn handle(context: &Context, conversation: &Conversation, prompt: &str) -> Result<Prompted> {
    let work = OpenWork::load(context);
    let corrected = work.as_ref().filter(|_| is_correction(prompt));
    if let Some(work) = corrected {
        // After an interrupted turn, its edits are not on record yet.
        if conversation.is_in_turn {
            turn::close(context, conversation, "")?;
        }
        let earlier =
            conversation.task.earlier.as_ref().filter(|_| conversation.task.draft.is_none());
        let began = earlier.map_or(work, |earlier| &earlier.0).baseline.time;
        pending::note_correction(context, prompt, began)?;
    }
    pending::follow(context);
    let Some(goal) = goal_of(prompt) else {
        if work.is_none() {
            OpenWork::next_implied(None, "", Baseline::take(context)?).save(context)?;
        }
        return Ok(Prompted::default());
    };
    let corrects_work = corrected.is_some_and(|work| !work.goal.is_empty() && !work.finished);
    if corrects_work || work.as_ref().is_some_and(|work| continues(&goal, work, &conversation.task))
    {
        return Ok(Prompted { capsule: Some(capsule::gather(context, prompt)?), new_task: None });
    }

    let mut last = conversation.task.clone();
    // An interrupted turn has no event for its end.
    if conversation.is_in_turn {
        turn::close(context, conversation, "")?;
        last = Conversation::load(context).map_or(last, |closed| closed.task);
    }
    let earlier = match work.clone().filter(|_| last.draft.is_some()) {
        Some(work) => Some(Box::new((work, TaskActivity { earlier: None, ..last }))),
        None => last.earlier,
    };

    // Both halves need the map, and would each scan for it.
    context.code.map()?;
    let (capsule, baseline) =
        rayon::join(|| capsule::gather(context, prompt), || Baseline::take(context));
    let capsule = capsule?;
    let title = capsule.continued_task().map_or(&goal.title, |task| &task.goal);
    let next = OpenWork::next_implied(work.as_ref(), title, baseline?);
    next.save_with_contract(context, &capsule.contract, capsule.has_strategy())?;
    let goal = redact::text(title).into_owned();
    let task = TaskActivity { goal, earlier, ..TaskActivity::default() };
    Ok(Prompted { capsule: Some(capsule), new_task: Some(task) })
}

/// Whether a goal is that of the open work. One that is only alike, or is worded as an answer,
/// continues the work until its tests have passed.
fn continues(goal: &Goal, work: &OpenWork, task: &TaskActivity) -> bool {
    let is_under_way = !task.has_passed() && !work.finished && !work.goal.is_empty();
    work.is_for(&goal.title)
        || (is_under_way && (goal.follows_up || tasks::are_alike(&work.goal, &goal.title)))
}
