//! An event of an agent's hooks, and what it changes in the state of its conversation.

use std::ops::RangeInclusive;

use crate::base::{Time, hash, limits, redact, text};
use crate::commands::named_files::{self, Use};
use crate::commands::shell;
use crate::transcript::Ending;
use crate::work::conversation::{BackgroundCommand, Conversation, Delivery};
use crate::work::edit_log::Edit;
use crate::work::shown::Shown;
use crate::workspace::Context;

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
    SubagentStart,
    /// What the user typed.
    Prompt(String),
    /// The agent is about to shorten its context.
    Compact,
    BeforeCommand(String),
    /// An MCP tool of aictx is about to run. This has the first word of its name, such as `finalize`.
    BeforeOurTool(String),
    AfterOurTool(String),
    Command {
        command: String,
        ending: Ending,
    },
    /// A tool call has ended, and its command goes on under this id.
    BackgroundStart {
        id: String,
        command: String,
    },
    /// The commands with these ids have ended.
    BackgroundEnd(Vec<(String, Ending)>),
    BeforeEdit(Vec<FileEdit>),
    Edit(Vec<FileEdit>),
    Read {
        path: String,
        /// They count from one.
        lines: RangeInclusive<u32>,
    },
    /// A tool has searched a file or a folder, and shown some lines.
    Search {
        path: String,
        output: String,
    },
    /// A message from the model to its user.
    Message(String),
    /// With the model's last message, if the agent gives that here.
    TurnEnd(String),
}

/// What one call of a tool changes in one file.
#[derive(Debug, Hash)]
pub struct FileEdit {
    pub path: String,
    /// Each text that is replaced, with its replacement.
    pub replacements: Vec<(String, String)>,
}

impl Event {
    /// The edits that it reports of files in the repository. This reads those files.
    pub fn edits(&self, context: &Context) -> Vec<Edit> {
        let Self::Edit(files) = self else { return Vec::new() };
        let edit = |FileEdit { path, replacements }: &FileEdit| {
            Some(Edit::new(context, context.locate(path).ok()?, replacements))
        };
        files.iter().filter_map(edit).collect()
    }

    /// Makes every change to the conversation that needs no look at the records.
    pub fn apply_to(
        &self,
        context: &Context,
        conversation: &mut Conversation,
        delivery: &Delivery,
        edits: &[Edit],
    ) {
        match self {
            Self::Start { has_lost_context: true, .. } | Self::Compact => {
                *conversation.shown_to(delivery) = Shown::default()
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
            Self::Command { command, ending } => {
                let ended = Vec::from_iter(shell::aictx_words(command).iter().map(hash::digest));
                conversation.calls.retain(|call| !ended.contains(call));
                if shell::only_checks(command) {
                    conversation.task.ran(command, ending.exit_code == Some(0));
                }
                let began = conversation.edit_log.end_command();
                track_named_files(context, conversation, command, began);
            }
            Self::BackgroundStart { id, command } => {
                let command = BackgroundCommand {
                    id: id.clone(),
                    line: text::cut(command, limits::TEXT),
                    folder: conversation.folder_of(command).unwrap_or_else(|| context.folder()),
                    started: Some(conversation.edit_log.last_event())
                        .filter(|it| it.is_known())
                        .unwrap_or_else(Time::real),
                };
                conversation.add_background_command(command);
            }
            Self::BackgroundEnd(ended) => {
                conversation.in_background.retain(|it| ended.iter().all(|(id, _)| *id != it.id));
                // The news may wake an agent whose turn had ended.
                if !std::mem::replace(&mut conversation.is_in_turn, true) {
                    conversation.edit_log.begin_turn();
                }
            }
            Self::SubagentStart | Self::BeforeEdit(_) | Self::Search { .. } => {}
            Self::Edit(_) => edits.iter().for_each(|edit| conversation.add_edit(edit.clone())),
            Self::Read { path, .. } => {
                let paths = context.locate_all(std::slice::from_ref(path));
                paths.into_iter().for_each(|path| conversation.task.read(path))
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
    let folder = conversation.folder_of(line).unwrap_or_else(|| context.folder());
    for file in named_files::of_line(context, line, folder) {
        match file.used {
            Use::Shown | Use::ShownWhole => conversation.task.read(file.path),
            Use::Written(_) if file.stamp.changed() >= began => {
                conversation.add_edit(Edit::new(context, file.path, &[]))
            }
            Use::Written(_) | Use::Searched => {}
        }
    }
}
