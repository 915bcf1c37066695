//! An agent's event, and what it tells of its conversation.

use crate::base::platform::Stamp;
use crate::base::{RepoPath, Time, hash, redact, text};
use crate::commands::shell;
use crate::work::authorship::Claim;
use crate::work::conversation::Conversation;
use crate::workspace::Snapshot;

/// Programs through which an agent reads a file.
const PAGERS: [&str; 7] = ["cat", "head", "tail", "sed", "nl", "less", "bat"];
pub const MOST_FILES: usize = 20;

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

pub fn claims_of(snapshot: &Snapshot, event: &Event) -> Vec<Claim> {
    let Event::Edit(files) = event else { return Vec::new() };
    let claim = |(path, written): &(String, Vec<_>)| {
        Some(Claim::new(snapshot, snapshot.locate(path).ok()?, written))
    };
    files.iter().filter_map(claim).collect()
}

/// Brings the conversation up to date with all that needs no look at the records.
pub fn track(snapshot: &Snapshot, talk: &mut Conversation, event: &Event, claims: &[Claim]) {
    match event {
        Event::Start { has_lost_context: true, .. } | Event::Compact => talk.lose_context(),
        Event::Start { .. } => talk.traces.begin_turn(),
        Event::Prompt(_) => {
            talk.traces.begin_turn();
            (talk.is_in_turn, talk.calls, talk.said) = (true, Vec::new(), String::new());
        }
        Event::BeforeOurTool(word) => talk.calls.push(hash::of(word)),
        Event::BeforeCommand(command) => {
            talk.calls.extend(shell::aictx_words(command).iter().map(hash::of));
            talk.command_folder = Some((hash::of(command), snapshot.folder()));
        }
        Event::AfterOurTool(word) => talk.calls.retain(|call| *call != hash::of(word)),
        Event::Command { command, .. } => {
            let ended = Vec::from_iter(shell::aictx_words(command).iter().map(hash::of));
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
    for step in shell::steps(line).iter().filter(|step| !step.is_test()).take(MOST_FILES) {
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
