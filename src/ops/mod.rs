//! The operations, in the one table that every front door reads.
//!
//! An operation is a request type, a reply type and a function. The request's doc comment is its
//! help, and its fields are the flags of the command and the parameters of the other front doors.

pub mod block;
mod clean;
pub mod compat;
mod config;
mod doctor;
mod finalize;
mod init;
mod install;
mod job;
mod map;
mod memory;
mod observe;
mod overview;
mod paging;
pub mod parameters;
mod portability;
mod recipe;
mod reply;
mod resume;
mod session;
mod session_run;
mod target;
mod task;
mod think;
mod upgrade;
mod usage;
mod why;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::Access::{Exec, Read, Write};
use self::parameters::Signature;
use self::reply::Plain;
pub use self::reply::{Json, Reply};
pub use self::think::old_form as old_think_form;
use crate::base::{Error, Result};
use crate::tracking::callers::Callers;
use crate::workspace::{Caller, Context, Workspace};

pub static OPERATIONS: &[Operation] = &[
    Operation::new::<compat::WithExtraKeys<resume::Resume>>("resume", Read),
    Operation::new::<compat::WithExtraKeys<finalize::Finalize>>("finalize", Write),
    Operation::new::<why::Why>("why", Read),
    Operation::new::<observe::Observe>("observe", Write),
    Operation::new::<memory::Add>("memory add", Write),
    Operation::new::<memory::List>("memory list", Read),
    Operation::new::<memory::Search>("memory search", Read),
    Operation::new::<memory::Show>("memory show", Read),
    Operation::new::<memory::Resolve>("memory resolve", Write),
    Operation::new::<memory::Forget>("memory forget", Write),
    Operation::new::<map::Query>("map query", Read),
    Operation::new::<map::Status>("map status", Read),
    Operation::new::<map::Refresh>("map refresh", Read),
    Operation::new::<task::Start>("task start", Write),
    Operation::new::<task::Status>("task status", Read),
    Operation::new::<task::List>("task list", Read),
    Operation::new::<task::Show>("task show", Read),
    Operation::new::<task::Update>("task update", Write),
    Operation::new::<task::Resume>("task resume", Write),
    Operation::new::<task::Close>("task close", Write),
    Operation::new::<session_run::Run>("session run", Exec),
    Operation::new::<session_run::Resume>("session resume", Exec),
    Operation::new::<session_run::Fork>("session fork", Exec),
    Operation::new::<session::List>("session list", Read),
    Operation::new::<session::Show>("session show", Read),
    Operation::new::<session::Handoff>("session handoff", Read),
    Operation::new::<session::Checklist>("session checklist", Write),
    Operation::new::<session::Kill>("session kill", Write),
    Operation::new::<session::Gc>("session gc", Write),
    Operation::new::<job::Run>("job run", Exec),
    Operation::new::<job::List>("job list", Read),
    Operation::new::<job::Show>("job show", Read),
    Operation::new::<job::Events>("job events", Read),
    Operation::new::<job::Cancel>("job cancel", Write),
    Operation::new::<job::Apply>("job apply", Write),
    Operation::new::<job::Gc>("job gc", Write),
    Operation::new::<job::Health>("job health", Read),
    Operation::new::<recipe::Add>("recipe add", Exec),
    Operation::new::<recipe::List>("recipe list", Read),
    Operation::new::<recipe::Show>("recipe show", Read),
    Operation::new::<recipe::Delete>("recipe delete", Write),
    Operation::new::<recipe::Run>("recipe run", Exec),
    Operation::new::<think::Start>("think start", Write),
    Operation::new::<think::Step>("think step", Write),
    Operation::new::<think::Finalize>("think finalize", Write),
    Operation::new::<think::Moves>("think moves", Read),
    Operation::new::<init::Init>("init", Write),
    Operation::new::<install::Install>("install", Write),
    Operation::new::<doctor::Doctor>("doctor", Read),
    Operation::new::<config::Show>("config show", Read),
    Operation::new::<config::Schema>("config schema", Read),
    Operation::new::<overview::Overview>("overview", Read).advanced(),
    Operation::new::<upgrade::Check>("upgrade check", Exec).advanced(),
    Operation::new::<upgrade::Apply>("upgrade apply", Exec).advanced(),
    Operation::new::<compat::suggest::Suggest>("suggest", Read).advanced(),
    Operation::new::<compat::suggest::Reuse>("reuse", Read).advanced(),
    Operation::new::<compat::next::Next>("next", Read).advanced(),
    Operation::new::<compat::next::Prepare>("prepare", Read).advanced(),
    Operation::new::<compat::guard::Guard>("guard", Read).advanced(),
    Operation::new::<compat::view::View>("view", Write).advanced(),
    Operation::new::<compat::report::Reflect>("reflect", Read).advanced(),
    Operation::new::<compat::report::RealUsage>("report real-usage", Read).advanced(),
    Operation::new::<usage::ReportUsage>("report usage", Read).advanced(),
    Operation::new::<compat::report::ReportLifecycle>("report lifecycle", Read).advanced(),
    Operation::new::<compat::next::Quality>("report quality", Read).advanced(),
    Operation::new::<compat::messages::Mute>("messages mute", Write).advanced(),
    Operation::new::<compat::messages::Unmute>("messages unmute", Write).advanced(),
    Operation::new::<compat::messages::Status>("messages status", Read).advanced(),
    Operation::new::<portability::Portability>("portability status", Read).advanced(),
    Operation::new::<portability::Compact>("portability compact", Write).advanced(),
    Operation::new::<clean::Clean>("clean", Write).advanced(),
    Operation::new::<install::Uninstall>("uninstall", Write).advanced(),
    Operation::new::<install::McpInstall>("mcp install", Write).advanced(),
    Operation::new::<install::McpStatus>("mcp status", Read).advanced(),
    Operation::new::<job::Supervise>("internal supervise", Exec).advanced(),
    Operation::new::<compat::execution::Boot>("internal boot", Read).advanced(),
    Operation::new::<compat::execution::Prepare>("internal execution prepare", Read).advanced(),
    Operation::new::<compat::execution::Finalize>("internal execution finalize", Write).advanced(),
];

/// The help of the first words that several operations share.
pub const GROUPS: &[(&str, &str)] = &[
    ("memory", "Add, find, resolve and forget records"),
    ("map", "Search the map of the code"),
    ("task", "Keep the state of work that spans sittings"),
    ("session", "Begin work with one agent, and go on with any"),
    ("job", "Have an agent work unattended, in a worktree of its own"),
    ("recipe", "Save jobs with arguments, and run them"),
    ("think", "Reason in steps, with the evidence checked"),
    ("config", "Show the settings"),
    ("upgrade", "Replace this program with a newer release"),
    ("report", "Give figures"),
    ("messages", "Mute or unmute the banner and the final summary"),
    ("portability", "Check and compact what git shares"),
    ("mcp", "Add or find the MCP server in agents' settings"),
    ("internal", "Commands for scripts that wrap an agent"),
    ("internal execution", "Begin and end one execution"),
];

pub fn named(name: &str) -> Option<&'static Operation> {
    OPERATIONS.iter().find(|operation| operation.name == name)
}

/// Calls an operation whose name is written in this program, and gives its JSON.
pub fn call(name: &str, context: &Context, parameters: Value) -> Result<Value> {
    let (Some(operation), Value::Object(parameters)) = (named(name), parameters) else {
        return Err(Error::internal(format!("{name} cannot be called so")));
    };
    Ok(operation.call(context, parameters)?.json())
}

/// For a front door that an agent may come through. Its hooks have then said which conversation calls.
/// `name` is that of the command or tool, with no `aictx` before it.
pub fn context<'a>(workspace: &'a Workspace, caller: Caller, name: &str) -> Result<Context<'a>> {
    let word = name.split([' ', '_']).next().unwrap_or(name);
    Ok(workspace.context(caller)?.or_owned_by(|context| Callers::current(context, word)))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Changes no record. It may write the cache, and this work tree's own state.
    Read,
    Write,
    /// Runs a program.
    Exec,
}

/// What a person could pick where an id is left out: each id, and a line about it.
pub type Choices = fn(&Context) -> Vec<(String, String)>;

pub struct Operation {
    /// The words of its command.
    pub name: &'static str,
    pub access: Access,
    /// Left out of the first page of help.
    pub is_advanced: bool,
    /// A parameter that holds JSON, and the pointer to where that names the repository.
    pub repo_in: Option<(&'static str, &'static str)>,
    pub choices: Option<Choices>,
    describe: fn() -> Signature,
    call: fn(&Context, Value) -> Result<Box<dyn Reply>>,
}

trait Request: DeserializeOwned + JsonSchema {
    /// The field that a command takes without a flag.
    const POSITIONAL: Option<&'static str> = None;
    /// The field that takes all the words after that.
    const TRAILING: Option<&'static str> = None;
    const CHOICES: Option<Choices> = None;
    /// Flags of the Python tool that are accepted and have no effect here.
    const IGNORED_SWITCHES: &'static [&'static str] = &[];
    const IGNORED_TEXTS: &'static [&'static str] = &[];
    const REPO_IN: Option<(&'static str, &'static str)> = None;

    fn run(self, context: &Context) -> Result<impl Reply + 'static>;
}

impl Operation {
    const fn new<R: Request>(name: &'static str, access: Access) -> Self {
        let describe = || {
            Signature::of::<R>(R::POSITIONAL, R::TRAILING)
                .ignoring(R::IGNORED_SWITCHES, R::IGNORED_TEXTS)
        };
        Self {
            name,
            access,
            is_advanced: false,
            repo_in: R::REPO_IN,
            choices: R::CHOICES,
            describe,
            call: run::<R>,
        }
    }

    const fn advanced(self) -> Self {
        Self { is_advanced: true, ..self }
    }

    pub fn signature(&self) -> Signature {
        (self.describe)()
    }

    /// `map_query` for `map query`.
    pub fn snake_name(&self) -> String {
        self.name.replace([' ', '-'], "_")
    }

    /// `mapQuery` for `map query`.
    pub fn camel_name(&self) -> String {
        let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
        let mut words = self.name.split([' ', '-']);
        words.next().map(str::to_owned).into_iter().chain(words.map(capital)).collect()
    }

    pub fn call(
        &self,
        context: &Context,
        parameters: serde_json::Map<String, Value>,
    ) -> Result<Box<dyn Reply>> {
        if self.name.starts_with("think") && parameters.contains_key("thought") {
            return Err(old_think_form());
        }
        (self.call)(context, self.signature().check(self.name, parameters)?.into())
    }
}

fn run<R: Request>(context: &Context, parameters: Value) -> Result<Box<dyn Reply>> {
    let request = R::deserialize(parameters)
        .map_err(|cause| Error::usage(cause.to_string(), "see `aictx --help`"))?;
    Ok(Box::new(request.run(context)?))
}
