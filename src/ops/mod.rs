//! The operations, in the one table that every front door reads.
//!
//! An operation is a request type, a reply type and a function. The request's doc comment is its
//! help, and its fields are the flags of the command and the parameters of the other front doors.
//! Start with [`OPERATIONS`] below, then read a small operation such as `task.rs`.
//!
//! Most files here hold the operations of one command, and are named after it. The others are:
//!
//! - `operation.rs`: the `Request` trait, and the properties that a line of the table declares.
//! - `parameters/`: a request's parameters, their JSON Schema, and the checks that they all get.
//! - `reply.rs`: the `Reply` trait, and `Output`, the usual reply.
//! - `block.rs`: the parts of a reply that a terminal lays out, such as tables.
//! - `paging.rs` and `target.rs`: parameters that several operations share.
//! - `compat/`: the operations and reply keys that exist only for callers of the Python tool.

pub mod block;
mod clean;
pub mod compat;
mod config;
mod doctor;
mod finalize;
mod import;
mod init;
mod install;
mod job;
mod map;
mod memory;
mod observe;
mod operation;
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

use serde_json::Value;

use self::Access::{Exec, Read, Write};
pub use self::operation::{Access, Group, Operation};
use self::operation::{Choices, Request, RetiredParameter};
pub use self::reply::{Json, Output, Reply};
pub use self::think::old_form as old_think_form;
pub use self::usage::usage_table;
use crate::base::{Error, Result};
use crate::tracking::callers::Callers;
use crate::workspace::{Caller, Context, Workspace};

const THOUGHT: RetiredParameter = RetiredParameter { name: "thought", error: old_think_form };

/// Every operation, in the order in which the help lists them.
pub static OPERATIONS: &[Operation] = &[
    Operation::new::<compat::WithExtraKeys<resume::Resume>>("resume", Read),
    Operation::new::<compat::WithExtraKeys<finalize::Finalize>>("finalize", Write),
    Operation::new::<why::Why>("why", Read),
    Operation::new::<observe::Observe>("observe", Write).with_run_command(),
    Operation::new::<memory::Add>("memory add", Write),
    Operation::new::<memory::List>("memory list", Read),
    Operation::new::<memory::Search>("memory search", Read),
    Operation::new::<memory::Show>("memory show", Read),
    Operation::new::<memory::Resolve>("memory resolve", Write),
    Operation::new::<memory::Forget>("memory forget", Write).destructive(),
    Operation::new::<map::Query>("map query", Read).without_records(),
    Operation::new::<map::CodeContext>("map context", Read),
    Operation::new::<map::Refs>("map refs", Read).without_records(),
    Operation::new::<map::Outline>("map outline", Read).without_records(),
    Operation::new::<map::Affected>("map affected", Read).without_records(),
    Operation::new::<map::Status>("map status", Read).without_records(),
    Operation::new::<map::Refresh>("map refresh", Read).without_records(),
    Operation::new::<task::Start>("task start", Write),
    Operation::new::<task::Status>("task status", Read),
    Operation::new::<task::List>("task list", Read),
    Operation::new::<task::Show>("task show", Read),
    Operation::new::<task::Update>("task update", Write),
    Operation::new::<task::Resume>("task resume", Write),
    Operation::new::<task::Close>("task close", Write),
    Operation::new::<session_run::Run>("session run", Exec).agent_work().no_progress(),
    Operation::new::<session_run::Resume>("session resume", Exec).agent_work().no_progress(),
    Operation::new::<session_run::Fork>("session fork", Exec).agent_work().no_progress(),
    Operation::new::<session::List>("session list", Read).agent_work().no_progress(),
    Operation::new::<session::Show>("session show", Read).agent_work().no_progress(),
    Operation::new::<session::Handoff>("session handoff", Read).agent_work().no_progress(),
    Operation::new::<session::Compact>("session compact", Write).agent_work().no_progress(),
    Operation::new::<session::Checklist>("session checklist", Write).agent_work().no_progress(),
    Operation::new::<session::Kill>("session kill", Write).agent_work().no_progress(),
    Operation::new::<session::Gc>("session gc", Write).agent_work().no_progress().destructive(),
    Operation::new::<job::Run>("job run", Exec).agent_work(),
    Operation::new::<job::List>("job list", Read).agent_work(),
    Operation::new::<job::Show>("job show", Read).agent_work(),
    Operation::new::<job::Events>("job events", Read).agent_work(),
    Operation::new::<job::Progress>("job progress", Read).agent_work(),
    Operation::new::<job::Cancel>("job cancel", Write).agent_work(),
    Operation::new::<job::Apply>("job apply", Write).agent_work(),
    Operation::new::<job::Gc>("job gc", Write).agent_work().destructive(),
    Operation::new::<job::Health>("job health", Read).agent_work(),
    Operation::new::<recipe::Add>("recipe add", Exec).agent_work(),
    Operation::new::<recipe::List>("recipe list", Read).agent_work(),
    Operation::new::<recipe::Show>("recipe show", Read).agent_work(),
    Operation::new::<recipe::Delete>("recipe delete", Write).agent_work().destructive(),
    Operation::new::<recipe::Run>("recipe run", Exec).agent_work(),
    Operation::new::<think::Start>("think start", Write).rejecting(THOUGHT),
    Operation::new::<think::Step>("think step", Write).rejecting(THOUGHT),
    Operation::new::<think::Finalize>("think finalize", Write).rejecting(THOUGHT),
    Operation::new::<think::Moves>("think moves", Read).rejecting(THOUGHT),
    Operation::new::<init::Init>("init", Write).without_records(),
    Operation::new::<install::Install>("install", Write).without_records(),
    Operation::new::<import::Import>("import", Exec),
    Operation::new::<doctor::Doctor>("doctor", Read).without_records(),
    Operation::new::<config::Show>("config show", Read).without_records(),
    Operation::new::<config::Get>("config get", Read).without_records(),
    Operation::new::<config::Set>("config set", Exec).without_records(),
    Operation::new::<config::Unset>("config unset", Exec).without_records(),
    Operation::new::<config::Schema>("config schema", Read).without_records(),
    Operation::new::<overview::Overview>("overview", Read).advanced().warning_of_settings(),
    Operation::new::<upgrade::Check>("upgrade check", Exec).without_records().advanced(),
    Operation::new::<upgrade::Apply>("upgrade apply", Exec).without_records().advanced(),
    Operation::new::<compat::suggest::Suggest>("suggest", Read).advanced().printing_json(),
    Operation::new::<compat::suggest::Reuse>("reuse", Read).advanced().printing_json(),
    Operation::new::<compat::next::Next>("next", Read).advanced(),
    Operation::new::<compat::next::Prepare>("prepare", Read).advanced(),
    Operation::new::<compat::guard::Guard>("guard", Read).advanced(),
    Operation::new::<compat::steer::Steer>("steer", Read).without_records().advanced(),
    Operation::new::<compat::view::View>("view", Write).advanced().with_viewer(),
    Operation::new::<compat::report::Reflect>("reflect", Read).advanced().printing_json(),
    Operation::new::<compat::report::RealUsage>("report real-usage", Read).advanced(),
    Operation::new::<usage::ReportUsage>("report usage", Read).advanced().agent_work(),
    Operation::new::<compat::report::ReportLifecycle>("report lifecycle", Read)
        .advanced()
        .printing_json(),
    Operation::new::<compat::next::Quality>("report quality", Read).advanced().printing_json(),
    Operation::new::<compat::messages::Mute>("messages mute", Write).advanced(),
    Operation::new::<compat::messages::Unmute>("messages unmute", Write).advanced(),
    Operation::new::<compat::messages::Status>("messages status", Read).advanced(),
    Operation::new::<portability::Portability>("portability status", Read)
        .without_records()
        .advanced(),
    Operation::new::<portability::Compact>("portability compact", Write)
        .without_records()
        .advanced()
        .destructive(),
    Operation::new::<clean::Clean>("clean", Write).without_records().advanced(),
    Operation::new::<install::Uninstall>("uninstall", Write)
        .without_records()
        .advanced()
        .printing_json(),
    Operation::new::<install::McpInstall>("mcp install", Write).without_records().advanced(),
    Operation::new::<install::McpStatus>("mcp status", Read).without_records().advanced(),
    Operation::new::<job::Supervise>("internal supervise", Exec).advanced(),
    Operation::new::<observe::Pass>("internal pass", Exec).advanced().without_records(),
    Operation::new::<compat::execution::Boot>("internal boot", Read).advanced().printing_json(),
    Operation::new::<compat::execution::Prepare>("internal execution prepare", Read).advanced(),
    Operation::new::<compat::execution::Finalize>("internal execution finalize", Write)
        .advanced()
        .printing_json(),
];

/// The first words that several operations share.
pub const GROUPS: &[Group] = &[
    Group::new("memory", "Add, find, resolve and forget records"),
    Group::new("map", "Find code, its callers and its tests"),
    Group::new("task", "Keep the state of work that spans sittings"),
    Group::new("session", "Begin work with one agent, and go on with any").aliased("sess"),
    Group::new("job", "Have an agent work unattended, in a worktree of its own"),
    Group::new("recipe", "Save jobs with arguments, and run them"),
    Group::new("think", "Reason in steps, with the evidence checked"),
    Group::new("config", "Show and change the settings"),
    Group::new("upgrade", "Replace this program with a newer release"),
    Group::new("report", "Report on usage, unfinished work and the age of records"),
    Group::new("messages", "Mute or unmute the banner and the final summary"),
    Group::new("portability", "Check and compact what git shares"),
    Group::new("mcp", "Add or find the MCP server in agents' settings"),
    Group::new("internal", "Commands for scripts that wrap an agent").internal(),
    Group::new("internal execution", "Begin and end one execution"),
];

/// The operation that `aictx` runs when it is given no command.
pub const DEFAULT_OPERATION: &str = "overview";

pub fn named(name: &str) -> Option<&'static Operation> {
    OPERATIONS.iter().find(|operation| operation.name == name)
}

/// Calls an operation whose name is written in this program, and returns its reply as JSON.
pub fn call(name: &str, context: &Context, parameters: Value) -> Result<Value> {
    Ok(reply(name, context, parameters)?.json())
}

/// The same for the reply itself. `parameters` must be an object. Models often send a number or a list
/// as a string, and here that is read for what it means.
pub fn reply(name: &str, context: &Context, parameters: Value) -> Result<Box<dyn Reply>> {
    let (Some(operation), Value::Object(mut parameters)) = (named(name), parameters) else {
        return Err(Error::internal(format!("{name} cannot be called so")));
    };
    operation.signature().read_strings(&mut parameters);
    operation.call(context, parameters)
}

/// The context for a request that may come from an agent. If the caller names no session, it gets
/// the conversation whose hook has just announced this call. `name` is that of the command or tool,
/// with no `aictx` before it.
pub fn context<'a>(workspace: &'a Workspace, caller: Caller, name: &str) -> Result<Context<'a>> {
    let word = name.split([' ', '_']).next().unwrap_or(name);
    Ok(workspace.context(caller)?.or_owned_by(|context| Callers::current(context, word)))
}
