//! Follows a conversation that moves to another work tree. Each tree keeps its own state, so the goal
//! and what the agent was told have to be brought along.

use serde::{Deserialize, Serialize};

use super::event::Event;
use super::turn;
use crate::base::Result;
use crate::base::fs::ChecksummedFile;
use crate::base::root::Root;
use crate::changes::Baseline;
use crate::work::conversation::{Conversation, Delivery, TaskActivity};
use crate::work::open_work::OpenWork;
use crate::workspace::{Caller, Context, Workspace};

const FILE: &str = "conversation-worktrees";
const MOST_CONVERSATIONS: usize = 100;

/// The owner of each conversation with the root of its work tree, the latest to move first.
#[derive(Default, Serialize, Deserialize)]
struct Worktrees(Vec<(String, String)>);

impl ChecksummedFile for Worktrees {
    const LAYOUT: u64 = 1;
}

/// If the conversation's last event came from another work tree, this takes its task over from there.
pub fn follow(context: &Context, event: &Event, delivery: &Delivery) -> Result<()> {
    if context.root.git.is_none() {
        return Ok(());
    }
    let (owner, here) = (context.owner(), context.root.path.to_string_lossy().into_owned());
    let Worktrees(all) = context.store.load_common(FILE).unwrap_or_default();
    let last = all.into_iter().find(|(known, _)| *known == owner).map(|(_, root)| root);
    if last.as_ref() == Some(&here) {
        return Ok(());
    }
    // A subagent may have a work tree of its own, while its parent stays where it is.
    let is_subagent = delivery.subagent.is_some();
    if !is_subagent {
        context.store.update_common(FILE, |Worktrees(all): &mut Worktrees| {
            all.retain(|(known, _)| *known != owner);
            all.insert(0, (owner.clone(), here));
            all.truncate(MOST_CONVERSATIONS);
        })?;
    } else if Conversation::load(context).is_some() {
        return Ok(());
    }
    let root = last.and_then(|root| Root::find(root.as_ref()).ok());
    let Some(root) = root.filter(|root| root.path != context.root.path) else { return Ok(()) };
    let workspace = Workspace::for_command(root);
    let caller = Caller {
        session: context.session.clone(),
        control: context.control.clone(),
        is_automatic: true,
        ..Caller::default()
    };
    let there = workspace.context(caller)?;
    let Some(left) = Conversation::load(&there) else { return Ok(()) };
    if !is_subagent && left.is_in_turn && !left.task.edited.is_empty() {
        turn::close(&there, &left, "")?;
    }
    take_over(context, event, left)
}

fn take_over(context: &Context, event: &Event, left: Conversation) -> Result<()> {
    let goal = left.task.goal;
    let work = OpenWork::load(context);
    // After an edit or a command it is too late for a baseline, and changes are measured from `HEAD`.
    let is_unchanged = !matches!(event, Event::Edit(_) | Event::Command { .. } | Event::TurnEnd(_));
    if is_unchanged && !work.as_ref().is_some_and(|work| work.is_for(&goal)) {
        OpenWork::next_implied(work.as_ref(), &goal, Baseline::take(context)?).save(context)?;
    }
    Conversation::update(context, &context.owner(), |conversation| {
        if conversation.task.goal != goal {
            conversation.task = TaskActivity { goal, ..TaskActivity::default() };
            conversation.edit_log.begin_turn();
        }
        conversation.shown = left.shown;
        conversation.is_in_turn = left.is_in_turn;
    })
}
