//! The transcripts that Claude Code and Codex keep of each conversation, read as one list of actions.
//!
//! Start at [`read`]. Hooks use the parts that an agent's events share with its transcripts.
//!
//! - `rows`: the JSON rows of a file of any size, in bounded memory.
//! - `claude`, `codex`: each agent's rows.
//! - `patch`: the format in which Codex writes an edit.

pub mod claude;
pub mod codex;
pub mod patch;
mod rows;

use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use self::rows::Rows;
use crate::base::{IoContext, Result, Time};

/// An agent names its folder within this many rows.
const ROWS_BEFORE_FOLDER: usize = 10_000;
/// How many tool calls may wait for their results. The rest were interrupted.
const MOST_WAITING: usize = 64;

/// One thing that happened in a conversation.
#[derive(Debug, PartialEq)]
pub struct Entry {
    pub time: Time,
    /// Where the agent was.
    pub folder: PathBuf,
    pub action: Action,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    /// As it was sent, with any preamble.
    Prompt(String),
    /// A message from the model to its user.
    Message(String),
    Command {
        line: String,
        shell: ShellTool,
        ending: Ending,
    },
    Edit {
        path: PathBuf,
        hunks: Vec<Hunk>,
    },
    /// Work whose edits this transcript does not show, such as a subagent's.
    HiddenWork,
}

/// The tool that ran a command, by the shell that its name promises.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ShellTool {
    Bash,
    PowerShell,
    /// The usual one of the agent's system.
    Usual,
}

/// How a command ended.
#[derive(Debug, Default, PartialEq, Hash)]
pub struct Ending {
    pub output: String,
    pub exit_code: Option<i32>,
}

/// Some text of a file before and after an edit. Both may have unchanged lines around the change.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Hunk {
    pub before: String,
    pub after: String,
}

impl Hunk {
    pub fn added(&self) -> impl Iterator<Item = &str> {
        only_in(&self.after, &self.before)
    }

    pub fn removed(&self) -> impl Iterator<Item = &str> {
        only_in(&self.before, &self.after)
    }

    /// Adds a line of a unified diff.
    fn push(&mut self, line: &str) {
        let (sign, text) = line.split_at_checked(1).unwrap_or((" ", ""));
        if sign == "-" || sign == " " {
            self.before.extend([text, "\n"]);
        }
        if sign == "+" || sign == " " {
            self.after.extend([text, "\n"]);
        }
    }
}

fn only_in<'a>(text: &'a str, other: &'a str) -> impl Iterator<Item = &'a str> {
    let known: FxHashSet<&str> = other.lines().collect();
    text.lines().filter(move |line| !known.contains(line))
}

/// The folder in which a conversation began. `None` if the file is no transcript.
pub fn first_folder(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut rows = Rows::open(path)?;
    for _ in 0..ROWS_BEFORE_FOLDER {
        let Some(row) = rows.next()? else { break };
        if let Some(folder) = row["cwd"].as_str().or(row["payload"]["cwd"].as_str()) {
            return Ok(Some(folder.into()));
        }
    }
    Ok(None)
}

/// Passes each entry to `visit`, and returns how many rows could not be read. A row of an unknown
/// kind is passed over.
pub fn read(path: &Path, mut visit: impl FnMut(Entry) -> Result<()>) -> Result<usize> {
    let mut rows = Rows::open(path).cannot("read", path)?;
    let (mut claude, mut codex) = (claude::Reader::default(), codex::Reader::default());
    let mut time = path.metadata().and_then(|it| it.modified()).map_or(Time(0), Time::from_system);
    while let Some(row) = rows.next().cannot("read", path)? {
        time = row["timestamp"].as_str().and_then(Time::parse).unwrap_or(time);
        let actions = if row["payload"].is_object() { codex.read(&row) } else { claude.read(&row) };
        for (folder, action) in actions {
            visit(Entry { time, folder, action })?;
        }
    }
    Ok(rows.unreadable)
}

/// The tool calls that wait for their results, by id.
struct Waiting<T>(Vec<(String, T)>);

impl<T> Default for Waiting<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Waiting<T> {
    fn add(&mut self, id: &str, call: T) {
        self.0.drain(..self.0.len().saturating_sub(MOST_WAITING - 1));
        self.0.push((id.into(), call));
    }

    fn take(&mut self, id: &str) -> Option<T> {
        let index = self.0.iter().rposition(|(known, _)| known == id)?;
        Some(self.0.remove(index).1)
    }
}

/// Whether a tool whose calls are not understood, such as one of an MCP server, may change files.
fn may_edit(tool: &str) -> bool {
    let verbs =
        ["edit", "replace", "insert", "patch", "rename", "refactor", "write_file", "create_file"];
    verbs.iter().any(|verb| tool.to_lowercase().contains(verb))
}

/// A message's text, which is a string or a list of blocks.
fn text_of(content: &serde_json::Value) -> String {
    match content.as_array() {
        Some(blocks) => {
            Vec::from_iter(blocks.iter().filter_map(|it| it["text"].as_str())).join("\n")
        }
        None => content.as_str().unwrap_or_default().to_owned(),
    }
}
