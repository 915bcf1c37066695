//! Sessions: named lines of work in the user's own work tree, which any provider can go on with. Each
//! is a folder of append-only files, so that two clones merge. Start at `start`.
//!
//! - `start` decides which session, provider and task a request means.
//! - `run` launches the provider once, and records what it said and changed.
//! - `chat` makes a launch of each message of a conversation.
//! - `brief` builds the prompt that the provider starts with.
//! - `session` creates and finds sessions, and reads their logs.
//! - `launch`, `checklist` and `event` hold the rows of a session's three logs.
//! - `files` has every path, lock and delete of a session under `.aictx/`.
//! - `handoff` writes a summary for whoever takes a session over.
//! - `gc` deletes idle sessions.

mod brief;
mod chat;
pub mod checklist;
mod event;
mod files;
pub mod gc;
pub mod handoff;
mod launch;
mod run;
mod session;
pub mod start;

pub use self::brief::BriefStyle;
pub use self::chat::{Message, UserCommand};
pub use self::launch::{Launch, LaunchStatus};
pub use self::run::LaunchOutcome;
pub use self::session::{Session, SessionSummary};
