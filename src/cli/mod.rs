//! The command line: it reads the flags, calls an operation, and prints its reply.
//!
//! Start with `dispatch.rs`, which `main` calls, and then `call.rs`.
//!
//! - `dispatch.rs`: parses the arguments, and chooses between an operation, a server and a hook.
//! - `call.rs`: calls one operation, and asks the person where it needs an id or a yes.
//! - `context.rs`: opens the repository for one command.
//! - `output.rs`: prints replies, warnings and errors.
//! - `grammar.rs`: builds the commands from the table of operations.
//! - `other_names.rs`: other names that people type for a command.
//! - `arguments.rs`: a parameter as a flag, and what was typed as parameters.
//! - `content.rs`: reads the files, folders and archives that a parameter names.
//! - `manual.rs`: completions, the man page and `aictx advanced`.
//! - `run.rs`: `aictx run`, which runs a command and records how it ended.
//! - `chat/`: `aictx chat`, a conversation with an agent.
//! - `run_execution.rs`: `aictx internal run-execution`, for callers of the Python tool.
//! - `terminal/`: colours, wrapping, progress and questions.

mod arguments;
mod call;
mod chat;
mod content;
mod context;
mod dispatch;
mod grammar;
mod manual;
mod other_names;
mod output;
mod run;
mod run_execution;
mod terminal;

pub use self::dispatch::{Outcome, run};
pub use self::output::fail;
