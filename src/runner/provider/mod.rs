//! Providers: the programs of coding agents, behind one interface. Start at `run`.
//!
//! - `catalog` lists the providers, says what each can enforce, and chooses one.
//! - `need` is what a job asks of a provider, and `version` asks a program for its version.
//! - `request` holds what a provider is asked, and `schema` the shape that its answer must have.
//! - `command_line` turns a request into each provider's flags.
//! - `run` starts the program and waits for it.
//! - `stream` reads the JSON events of the built-in providers, and `plain` the text of any other.
//! - `watched` serves a person who follows a call: `activity` reads the events for that person, and
//!   `permissions` answers Claude Code's questions.
//! - `answer` holds what comes back: events, token use, a fault and the last message.

mod activity;
mod answer;
mod catalog;
mod command_line;
mod need;
mod permissions;
mod plain;
mod request;
mod run;
mod schema;
mod stream;
mod version;
mod watched;

pub use self::activity::{Activity, ToolCall, Watcher};
pub use self::answer::{Answer, ProviderEvent, Usage};
pub use self::catalog::Provider;
pub use self::need::Need;
pub use self::request::{ProviderRequest, Sandbox};
pub use self::schema::Schema;
pub use crate::base::settings::Ability;
