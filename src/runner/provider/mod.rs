//! Providers: the programs of coding agents, behind one interface. Start at `run`.
//!
//! - `catalog` lists the providers, says what each can enforce, and chooses one.
//! - `request` holds what a provider is asked, and `schema` the shape that its answer must have.
//! - `command_line` turns a request into each provider's flags.
//! - `run` starts the program and waits for it.
//! - `stream` reads the JSON events of the built-in providers, and `plain` the text of any other.
//! - `answer` holds what comes back: events, token use, a fault and the last message.

mod answer;
mod catalog;
mod command_line;
mod plain;
mod request;
mod run;
mod schema;
mod stream;

pub use self::answer::{Answer, ProviderEvent, Usage};
pub use self::catalog::{Ability, Provider};
pub use self::request::{ProviderRequest, Sandbox};
pub use self::schema::Schema;
