//! What a chat keeps from one line to the next, and how it reaches the repository.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use console::style;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::tool_calls::ToolCalls;
use crate::base::control::Control;
use crate::base::root::Root;
use crate::base::settings::Mode;
use crate::base::{Result, text};
use crate::cli::output::{print, print_reply};
use crate::cli::terminal::progress::Progress;
use crate::ops;
use crate::runner::provider::Provider;
use crate::runner::sessions::{Session, UserCommand};
use crate::workspace::{Caller, Context, Workspace};

/// One chat.
pub struct Chat {
    pub root: Root,
    /// The folder in which shell lines run.
    pub folder: PathBuf,
    /// `None` until there is something to keep.
    pub session: Option<Session>,
    /// The name for that session, if the person gave one.
    pub name: Option<String>,
    pub provider: Provider,
    pub model: Option<String>,
    pub mode: Mode,
    /// The tools that the person has allowed until the chat ends.
    pub allowed_tools: Arc<Mutex<FxHashSet<String>>>,
    pub tool_calls: ToolCalls,
    /// The person's shell lines that the provider has not been told of.
    pub commands: Vec<UserCommand>,
    /// What was typed during the last turn, which the next prompt starts with.
    pub typed_ahead: String,
    /// Set by Ctrl-C.
    pub is_cancelled: Arc<AtomicBool>,
}

impl Chat {
    /// Runs `work` in a new context, which sees the repository as it is now.
    pub fn with_context<T>(&self, work: impl FnOnce(&Context) -> Result<T>) -> Result<T> {
        let workspace = Workspace::for_command(self.root.clone());
        let caller = Caller {
            folder: Some(self.folder.clone()),
            session: self.session.as_ref().map(|session| session.session_id.clone()),
            control: Control::cancelled_by(self.is_cancelled.clone()),
            ..Caller::default()
        };
        work(&workspace.context(caller)?)
    }

    /// The session. If there is none yet, it is created and named after `subject`.
    pub fn session_for(&mut self, subject: &str) -> Result<Session> {
        if let Some(session) = &self.session {
            return Ok(session.clone());
        }
        let name = self.name.take().unwrap_or_else(|| subject.into());
        let session =
            self.with_context(|context| Session::begin_chat(context, &name, &self.provider))?;
        Ok(self.session.insert(session).clone())
    }

    /// Calls an operation, and prints its reply as its own command would.
    pub fn call(&self, name: &str, parameters: Value) -> Result<()> {
        self.with_context(|context| {
            let reply = Progress::new(true).during(|| ops::reply(name, context, parameters))?;
            print_reply(context, &*reply, false)
        })
    }
}

/// Prints a line of the chat's own, which is set apart from what an agent says.
pub fn note(line: &str) -> Result<()> {
    print(&format!("{}\n", style(text::printable(line)).dim()))
}
