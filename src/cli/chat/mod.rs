//! `aictx chat`: a conversation with any provider in the terminal. It is a session, its saved tasks
//! are recipes, and its memory is the repository's records. Start at `main_loop.rs`.
//!
//! - `main_loop.rs`: the command's flags, and the loop that reads a line and acts on it.
//! - `input.rs`: what a typed line means.
//! - `editor.rs`: line editing, history and completion.
//! - `state.rs`: the session, provider and mode, and calls to operations.
//! - `turn.rs`: sends one message, and answers the provider's questions about permission.
//! - `screen.rs`: shows a turn as it happens, and takes the keys that are pressed meanwhile.
//! - `tool_calls.rs`: the text of a tool call, folded and unfolded.
//! - `shell.rs`: `\COMMAND`.
//! - `tasks.rs`, `memory.rs` and `insights.rs`: the commands of those names.

mod editor;
mod input;
mod insights;
mod main_loop;
mod memory;
mod screen;
mod shell;
mod state;
mod tasks;
mod tool_calls;
mod turn;

pub use self::main_loop::{grammar, run};
