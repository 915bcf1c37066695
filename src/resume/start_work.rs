//! Which open work a `resume` continues or begins.

use crate::base::Result;
use crate::changes::Baseline;
use crate::store::goal_key;
use crate::work::conversation::{Conversation, TaskActivity};
use crate::work::open_work::OpenWork;
use crate::workspace::Context;

/// The caller's open work if it has this goal, else new work. The caller's conversation is given the
/// goal too. The work itself is not saved until it has its contract.
pub fn continue_or_begin(context: &Context, goal: &str) -> Result<OpenWork> {
    let conversation = Conversation::load(context);
    let has_passed = conversation.as_ref().is_some_and(|known| known.task.has_passed());
    let current = OpenWork::load(context);
    OpenWork::touch(context)?;
    let (work, is_new) = match current {
        // What was left uncommitted is part of the same task.
        Some(OpenWork { lapsed_goal: Some((old, began)), mut baseline, number, .. })
            if goal_key(&old) == goal_key(goal) =>
        {
            baseline.time = began;
            (OpenWork { number, ..OpenWork::next(None, goal, baseline) }, true)
        }
        Some(current) if current.is_for(goal) && !current.finished => return Ok(current),
        Some(current) if current.is_for(goal) => {
            return Ok(OpenWork { finished: false, contract: None, ..current });
        }
        // A `resume` during a prompt's task only words its goal better.
        Some(current) if current.is_implied && !current.finished && !has_passed => {
            (OpenWork::next(Some(&current), goal, current.baseline.clone()), false)
        }
        earlier => (OpenWork::next(earlier.as_ref(), goal, Baseline::take(context)?), true),
    };
    if let Some(conversation) = conversation {
        Conversation::update(context, &conversation.owner, |conversation| {
            if is_new {
                conversation.task = TaskActivity::default();
            }
            conversation.task.goal = work.goal.clone();
        })?;
    }
    Ok(work)
}
