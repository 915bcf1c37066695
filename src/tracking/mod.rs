//! What a hook does with one event of an agent. It is not in the table: no person calls it.

pub mod callers;
pub mod consent;
pub mod error_log;
pub mod event;
pub mod notes;
pub mod prompt;
pub mod turn;

use self::callers::Callers;
pub use self::event::Event;
use self::event::{MOST_FILES, claims_of, track};
use self::notes::Note;

use crate::base::{Result, hash, limits, text};
use crate::commands::shell;
use crate::failures::record::{CommandRun, record_run};
use crate::resume::capsule;
use crate::work::conversation::Conversation;
pub use crate::work::conversation::Delivery;
use crate::workspace::Context;

/// Why the user should be asked before a command runs, if that is so.
pub fn consent_reason(context: &Context, event: &Event) -> Option<String> {
    let Event::BeforeCommand(line) = event else { return None };
    let program = consent::needs_consent(context, line, false)?;
    Some(format!("aictx is in safe mode, and `{}` here cannot be undone", text::line(&program, 40)))
}

/// Gives the text for the model, if there is any and `can_tell`. Else that waits for a later event.
pub fn handle_event(
    context: &Context,
    event: Event,
    delivery: &Delivery,
    can_tell: bool,
) -> Result<Option<String>> {
    let owner = context.owner();
    let claims = claims_of(context, &event);
    // Most events end with this one write.
    let admitted = Conversation::update(context, &owner, |conversation| {
        conversation.admit(delivery).then(|| {
            let before = conversation.clone();
            track(context, conversation, &event, &claims);
            (before, conversation.clone())
        })
    })?;
    let Some((before, conversation)) = admitted else { return Ok(None) };
    if conversation.calls != before.calls {
        Callers::announce(context, &conversation.calls)?;
    }

    let (mut failures, mut new_task) = (Vec::new(), None);
    let mut prompted = |prompt: &str| -> Result<Vec<Note>> {
        let opened = turn::open(context, &before, &text::cut(prompt, limits::TEXT))?;
        new_task = opened.task;
        Ok(opened.capsule.iter().flat_map(notes::of_capsule).collect())
    };
    let notes: Vec<Note> = match event {
        Event::Start { has_lost_context, prompt } => {
            Conversation::drop_old(context);
            let mut notes = notes::at_start(context)?;
            if has_lost_context && !conversation.task.goal.is_empty() {
                notes
                    .extend(notes::of_capsule(&capsule::gather(context, &conversation.task.goal)?));
            } else if !prompt.is_empty() {
                notes.extend(prompted(&prompt)?);
            }
            notes
        }
        Event::Prompt(prompt) => prompted(&prompt)?,
        Event::Command { command, .. } if shell::only_looks(&command) => Vec::new(),
        Event::Command { command, output, exit_code } => {
            let folder = conversation
                .command_folder
                .clone()
                .filter(|(of, _)| *of == hash::of(&command))
                .map(|(_, folder)| folder);
            let command = text::cut(&command, limits::TEXT);
            let run = CommandRun {
                command: &command,
                output: &output,
                exit_code,
                folder,
                ..CommandRun::default()
            };
            let observed = record_run(context, run)?;
            failures.extend(observed.recorded.iter().map(|recalled| recalled.record.id.clone()));
            observed.seen_before.iter().filter_map(notes::of_known_failure).collect()
        }
        Event::Edit(_) => {
            let of_files = claims
                .iter()
                .take(MOST_FILES)
                .map(|claim| notes::of_file(context, &conversation, &claim.path));
            of_files.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()
        }
        Event::TurnEnd(message) => {
            turn::close(
                context,
                &conversation,
                if message.is_empty() { &conversation.said } else { &message },
            )?;
            Vec::new()
        }
        _ => Vec::new(),
    };
    if notes.is_empty()
        && failures.is_empty()
        && new_task.is_none()
        && (conversation.waiting.is_empty() || !can_tell)
    {
        return Ok(None);
    }
    Conversation::update(context, &owner, |conversation| {
        conversation.task = new_task.unwrap_or_else(|| std::mem::take(&mut conversation.task));
        let lines = notes::choose(conversation, notes);
        conversation.waiting.extend(lines);
        for id in failures {
            // The agent has just seen it.
            conversation.mark_shown(&id);
            conversation.task.failed(id);
        }
        (can_tell && !conversation.waiting.is_empty())
            .then(|| notes::page(&std::mem::take(&mut conversation.waiting)))
    })
}
