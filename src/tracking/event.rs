//! An agent's event, and what it tells of its conversation.

use crate::base::platform::Stamp;
use crate::base::{RepoPath, Time, hash, redact, text};
use crate::commands::shell;
use crate::work::authorship::Claim;
use crate::work::conversation::Conversation;
use crate::workspace::Context;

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

pub fn claims_of(context: &Context, event: &Event) -> Vec<Claim> {
    let Event::Edit(files) = event else { return Vec::new() };
    let claim = |(path, written): &(String, Vec<_>)| {
        Some(Claim::new(context, context.locate(path).ok()?, written))
    };
    files.iter().filter_map(claim).collect()
}

/// Brings the conversation up to date with all that needs no look at the records.
pub fn track(context: &Context, conversation: &mut Conversation, event: &Event, claims: &[Claim]) {
    match event {
        Event::Start { has_lost_context: true, .. } | Event::Compact => conversation.lose_context(),
        Event::Start { .. } => conversation.traces.begin_turn(),
        Event::Prompt(_) => {
            conversation.traces.begin_turn();
            (conversation.is_in_turn, conversation.calls, conversation.said) =
                (true, Vec::new(), String::new());
        }
        Event::BeforeOurTool(word) => conversation.calls.push(hash::of(word)),
        Event::BeforeCommand(command) => {
            conversation.calls.extend(shell::aictx_words(command).iter().map(hash::of));
            conversation.command_folder = Some((hash::of(command), context.folder()));
        }
        Event::AfterOurTool(word) => conversation.calls.retain(|call| *call != hash::of(word)),
        Event::Command { command, .. } => {
            let ended = Vec::from_iter(shell::aictx_words(command).iter().map(hash::of));
            conversation.calls.retain(|call| !ended.contains(call));
            let began = conversation.traces.end_command();
            track_named_files(context, conversation, command, began);
        }
        Event::Edit(_) => claims.iter().for_each(|claim| conversation.wrote(claim.clone())),
        Event::Read(paths) => {
            context.locate_all(paths).into_iter().for_each(|path| conversation.task.read(path))
        }
        Event::Said(message) => conversation.said = text::cut(&redact::text(message), 1000),
        Event::TurnEnd(_) => (conversation.is_in_turn, conversation.calls) = (false, Vec::new()),
    }
    conversation.has_hooks = true;
    conversation.traces.note_event();
}

/// A file that a command names was read if the command only shows it, and written if it changed meanwhile.
fn track_named_files(context: &Context, conversation: &mut Conversation, line: &str, began: Time) {
    for step in shell::steps(line).iter().filter(|step| !step.is_test()).take(MOST_FILES) {
        let edits =
            step.arguments.iter().any(|word| word.starts_with("-i") || word.starts_with('>'));
        let shows = PAGERS.contains(&step.program.as_str()) && !edits;
        let writes =
            edits || ["tee", "mv", "cp", "touch", "patch"].contains(&step.program.as_str());
        let named = step.arguments.iter().take(MOST_FILES).filter(|_| shows || writes);
        let file = |word: &String| -> Option<(RepoPath, Stamp)> {
            let path = context.locate(word.trim_start_matches('>')).ok()?;
            Stamp::read(&context.root.path.join(&*path)).map(|stamp| (path, stamp))
        };
        for (path, stamp) in named.filter_map(file) {
            if shows {
                conversation.task.read(path);
            } else if stamp.changed() >= began {
                conversation.wrote(Claim::new(context, path, &[]));
            }
        }
    }
}
