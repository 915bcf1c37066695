//! `aictx hook AGENT EVENT`, which an agent runs at each event of a conversation.
//!
//! This folder only translates between each agent's JSON and our own `Event`. What is then done is
//! in `tracking`. Start with `serve.rs`.
//!
//! - `serve.rs`: reads the event, enforces the time limit, and prints the reply.
//! - `dialect.rs`: each agent's names for events and fields.
//! - `tools.rs`: tells whether a tool call was a command, an edit or a read.
//! - `shell.rs`: finds a command's output and exit status in each agent's report of it.
//! - `payload.rs`: reads a field that agents spell in several ways.
//! - `reply.rs`: the JSON that each agent expects as a reply.
//! - `encoding.rs`: keeps text whole on its way through PowerShell.

pub mod dialect;
mod encoding;
mod payload;
mod reply;
mod serve;
mod shell;
mod tools;

pub use self::serve::serve;
