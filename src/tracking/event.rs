//! An event of an agent's hooks, and what it changes in the state of its conversation.

use crate::base::platform::Stamp;
use crate::base::{RepoPath, Time, hash, redact, text};
use crate::commands::{pipeline, shell};
use crate::work::conversation::Conversation;
use crate::work::edit_log::Edit;
use crate::workspace::Context;

/// Programs through which an agent reads a file.
const PAGERS: [&str; 7] = ["cat", "head", "tail", "sed", "nl", "less", "bat"];
/// How many of the files that one event names are looked at.
pub const MOST_FILES: usize = 20;

/// An event, in the same form for every agent.
#[derive(Debug, Hash)]
pub enum Event {
    /// The agent has started. `has_lost_context` is set if that follows a compaction or a clear.
    Start {
        has_lost_context: bool,
        prompt: String,
    },
    Prompt(String),
    /// The agent is about to shorten its context.
    Compact,
    BeforeCommand(String),
    /// An MCP tool of aictx is about to run. This has the first word of its name, such as `finalize`.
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
    /// A message from the model to its user.
    Message(String),
    /// With the model's last message, if the agent gives that here.
    TurnEnd(String),
}

impl Event {
    /// The edits that it reports of files in the repository. This reads those files.
    pub fn edits(&self, context: &Context) -> Vec<Edit> {
        let Self::Edit(files) = self else { return Vec::new() };
        let edit = |(path, replacements): &(String, Vec<_>)| {
            Some(Edit::new(context, context.locate(path).ok()?, replacements))
        };
        files.iter().filter_map(edit).collect()
    }

    /// Makes every change to the conversation that needs no look at the records.
    pub fn apply_to(&self, context: &Context, conversation: &mut Conversation, edits: &[Edit]) {
        match self {
            Self::Start { has_lost_context: true, .. } | Self::Compact => {
                conversation.lose_context()
            }
            Self::Start { .. } => conversation.edit_log.begin_turn(),
            Self::Prompt(_) => {
                conversation.edit_log.begin_turn();
                conversation.is_in_turn = true;
                conversation.calls.clear();
                conversation.last_message.clear();
            }
            Self::BeforeOurTool(word) => conversation.calls.push(hash::digest(word)),
            Self::BeforeCommand(command) => {
                conversation.calls.extend(shell::aictx_words(command).iter().map(hash::digest));
                conversation.command_folder = Some((hash::digest(command), context.folder()));
            }
            Self::AfterOurTool(word) => {
                conversation.calls.retain(|call| *call != hash::digest(word))
            }
            Self::Command { command, .. } => {
                let ended = Vec::from_iter(shell::aictx_words(command).iter().map(hash::digest));
                conversation.calls.retain(|call| !ended.contains(call));
                let began = conversation.edit_log.end_command();
                track_named_files(context, conversation, command, began);
            }
            Self::Edit(_) => edits.iter().for_each(|edit| conversation.add_edit(edit.clone())),
            Self::Read(paths) => {
                context.locate_all(paths).into_iter().for_each(|path| conversation.task.read(path))
            }
            Self::Message(message) => {
                conversation.last_message = text::cut(&redact::text(message), 1000)
            }
            Self::TurnEnd(_) => {
                conversation.is_in_turn = false;
                conversation.calls.clear();
            }
        }
        conversation.has_hooks = true;
        conversation.edit_log.note_event();
    }
}

/// A file that a command names was read if the command only shows it, and written if it changed meanwhile.
fn track_named_files(context: &Context, conversation: &mut Conversation, line: &str, began: Time) {
    for part in pipeline::parts(line).iter().filter(|part| !part.step.is_test()).take(MOST_FILES) {
        let step = &part.step;
        let edits = part.redirections.iter().any(|word| word.starts_with('>'))
            || step.arguments.iter().any(|word| word.starts_with("-i"));
        let shows = PAGERS.contains(&step.program.as_str()) && !edits;
        let writes =
            edits || ["tee", "mv", "cp", "touch", "patch"].contains(&step.program.as_str());
        let named = step
            .arguments
            .iter()
            .chain(part.redirections.iter().filter(|word| *word != "<<"))
            .take(MOST_FILES)
            .filter(|_| shows || writes);
        let file = |word: &String| -> Option<(RepoPath, Stamp)> {
            let path = context
                .locate(word.trim_start_matches(['>', '<']).trim_matches(['"', '\'']))
                .ok()?;
            Stamp::read(&context.root.path.join(&*path)).map(|stamp| (path, stamp))
        };
        for (path, stamp) in named.filter_map(file) {
            if shows {
                conversation.task.read(path);
            } else if stamp.changed() >= began {
                conversation.add_edit(Edit::new(context, path, &[]));
            }
        }
    }
}
