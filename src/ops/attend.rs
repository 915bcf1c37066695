//! What a hook does with one event of an agent. It is not in the table: no person calls it.

use super::Observe;
use crate::agents::notes::{self, Note};
use crate::base::unix::Stamp;
use crate::base::{RepoPath, Result, Time, hash, limits, redact, text};
use crate::continuity::authorship::Claim;
pub use crate::continuity::conversation::Delivery;
use crate::continuity::conversation::{Callers, Conversation};
use crate::continuity::{capsule, guard, turn};
use crate::evidence::command;
use crate::workspace::Snapshot;

/// Programs through which an agent reads a file.
const PAGERS: [&str; 7] = ["cat", "head", "tail", "sed", "nl", "less", "bat"];
const MOST_FILES: usize = 20;

/// An event, in no agent's dialect.
#[derive(Debug, Hash)]
pub enum Event {
    Start {
        has_lost_context: bool,
        prompt: String,
    },
    Prompt(String),
    Compact,
    BeforeCommand(String),
    /// With the first word of its name, such as `finalize`.
    BeforeOurTool(String),
    AfterOurTool(String),
    Command {
        command: String,
        output: String,
        exit_code: Option<i32>,
    },
    /// Each file, with each text that was replaced in it and its replacement.
    Edit(Vec<(String, Vec<(String, String)>)>),
    Read(Vec<String>),
    Said(String),
    TurnEnd(String),
}

/// Why the user should be asked before a command runs, if that is so.
pub fn objection(snapshot: &Snapshot, event: &Event) -> Option<String> {
    let Event::BeforeCommand(line) = event else { return None };
    let program = guard::needs_consent(snapshot, line, false)?;
    Some(format!("aictx is in safe mode, and `{}` here cannot be undone", text::line(&program, 40)))
}

/// Gives the text for the model, if there is any and `can_tell`. Else that waits for a later event.
pub fn attend(
    snapshot: &Snapshot,
    event: Event,
    delivery: &Delivery,
    can_tell: bool,
) -> Result<Option<String>> {
    let owner = snapshot.owner();
    let claims = claims_of(snapshot, &event);
    // Most events end with this one write.
    let admitted = Conversation::update(snapshot, &owner, |talk| {
        talk.admit(delivery).then(|| {
            let before = talk.clone();
            track(snapshot, talk, &event, &claims);
            (before, talk.clone())
        })
    })?;
    let Some((before, talk)) = admitted else { return Ok(None) };
    if talk.calls != before.calls {
        Callers::announce(snapshot, &talk.calls)?;
    }

    let (mut failures, mut new_task) = (Vec::new(), None);
    let mut prompted = |prompt: &str| -> Result<Vec<Note>> {
        let opened = turn::open(snapshot, &before, &text::cut(prompt, limits::TEXT))?;
        new_task = opened.task;
        Ok(opened.capsule.iter().flat_map(notes::of_capsule).collect())
    };
    let notes: Vec<Note> = match event {
        Event::Start { has_lost_context, prompt } => {
            Conversation::drop_old(snapshot);
            let mut notes = notes::at_start(snapshot)?;
            if has_lost_context && !talk.task.goal.is_empty() {
                notes.extend(notes::of_capsule(&capsule::gather(snapshot, &talk.task.goal)?));
            } else if !prompt.is_empty() {
                notes.extend(prompted(&prompt)?);
            }
            notes
        }
        Event::Prompt(prompt) => prompted(&prompt)?,
        Event::Command { command, .. } if command::only_looks(&command) => Vec::new(),
        Event::Command { command, output, exit_code } => {
            let folder = talk
                .command_folder
                .clone()
                .filter(|(of, _)| *of == hash::of(&command))
                .map(|(_, folder)| folder);
            let command = text::cut(&command, limits::TEXT);
            let observed =
                Observe { command, exit_code, output, folder, commit: None, started: None }
                    .learn(snapshot)?;
            failures.extend(observed.recorded.iter().map(|recalled| recalled.record.id.clone()));
            observed.seen_before.iter().filter_map(notes::of_known_failure).collect()
        }
        Event::Edit(_) => {
            let of_files = claims
                .iter()
                .take(MOST_FILES)
                .map(|claim| notes::of_file(snapshot, &talk, &claim.path));
            of_files.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()
        }
        Event::TurnEnd(message) => {
            turn::close(snapshot, &talk, if message.is_empty() { &talk.said } else { &message })?;
            Vec::new()
        }
        _ => Vec::new(),
    };
    if notes.is_empty()
        && failures.is_empty()
        && new_task.is_none()
        && (talk.waiting.is_empty() || !can_tell)
    {
        return Ok(None);
    }
    Conversation::update(snapshot, &owner, |talk| {
        talk.task = new_task.unwrap_or_else(|| std::mem::take(&mut talk.task));
        let lines = notes::choose(talk, notes);
        talk.waiting.extend(lines);
        for id in failures {
            // The agent has just seen it.
            talk.tell(&id);
            talk.task.failed(id);
        }
        (can_tell && !talk.waiting.is_empty())
            .then(|| notes::page(&std::mem::take(&mut talk.waiting)))
    })
}

fn claims_of(snapshot: &Snapshot, event: &Event) -> Vec<Claim> {
    let Event::Edit(files) = event else { return Vec::new() };
    let claim = |(path, written): &(String, Vec<_>)| {
        Some(Claim::new(snapshot, snapshot.locate(path).ok()?, written))
    };
    files.iter().filter_map(claim).collect()
}

/// Brings the conversation up to date with all that needs no look at the records.
fn track(snapshot: &Snapshot, talk: &mut Conversation, event: &Event, claims: &[Claim]) {
    match event {
        Event::Start { has_lost_context: true, .. } | Event::Compact => talk.lose_context(),
        Event::Start { .. } => talk.traces.begin_turn(),
        Event::Prompt(_) => {
            talk.traces.begin_turn();
            (talk.is_in_turn, talk.calls, talk.said) = (true, Vec::new(), String::new());
        }
        Event::BeforeOurTool(word) => talk.calls.push(hash::of(word)),
        Event::BeforeCommand(command) => {
            talk.calls.extend(command::aictx_words(command).iter().map(hash::of));
            talk.command_folder = Some((hash::of(command), snapshot.folder()));
        }
        Event::AfterOurTool(word) => talk.calls.retain(|call| *call != hash::of(word)),
        Event::Command { command, .. } => {
            let ended = Vec::from_iter(command::aictx_words(command).iter().map(hash::of));
            talk.calls.retain(|call| !ended.contains(call));
            let began = talk.traces.end_command();
            track_named_files(snapshot, talk, command, began);
        }
        Event::Edit(_) => claims.iter().for_each(|claim| talk.wrote(claim.clone())),
        Event::Read(paths) => {
            snapshot.locate_all(paths).into_iter().for_each(|path| talk.task.read(path))
        }
        Event::Said(message) => talk.said = text::cut(&redact::text(message), 1000),
        Event::TurnEnd(_) => (talk.is_in_turn, talk.calls) = (false, Vec::new()),
    }
    talk.has_hooks = true;
    talk.traces.note_event();
}

/// A file that a command names was read if the command only shows it, and written if it changed meanwhile.
fn track_named_files(snapshot: &Snapshot, talk: &mut Conversation, line: &str, began: Time) {
    for step in command::steps(line).iter().filter(|step| !step.is_test()).take(MOST_FILES) {
        let edits =
            step.arguments.iter().any(|word| word.starts_with("-i") || word.starts_with('>'));
        let shows = PAGERS.contains(&step.program.as_str()) && !edits;
        let writes =
            edits || ["tee", "mv", "cp", "touch", "patch"].contains(&step.program.as_str());
        let named = step.arguments.iter().take(MOST_FILES).filter(|_| shows || writes);
        let file = |word: &String| -> Option<(RepoPath, Stamp)> {
            let path = snapshot.locate(word.trim_start_matches('>')).ok()?;
            Stamp::of(&snapshot.root.path.join(&*path)).map(|stamp| (path, stamp))
        };
        for (path, stamp) in named.filter_map(file) {
            if shows {
                talk.task.read(path);
            } else if stamp.changed() >= began {
                talk.wrote(Claim::new(snapshot, path, &[]));
            }
        }
    }
}
