//! Sessions: named lines of work in the user's own work tree, which any provider can go on with. Each
//! is a folder of append-only files, so that two clones merge. Start at `start`.
//!
//! - `start` decides which session, provider and task a request means.
//! - `run` launches the provider once, and records what it said and changed.
//! - `chat` makes a launch of each message of a conversation.
//! - `brief` builds the prompt that the provider starts with.
//! - `given` saves that prompt and its parts, for a person to read.
//! - `facts` sums up the launches, for later briefs.
//! - `session` creates and finds sessions, and reads their logs.
//! - `launch`, `checklist`, `event` and `context_event` hold the rows of a session's logs.
//! - `files` has every path, lock and delete of a session under `.aictx/`.
//! - `handoff` writes a summary for whoever takes a session over.
//! - `gc` deletes idle sessions.

mod brief;
mod chat;
pub mod checklist;
mod context_event;
mod event;
mod facts;
mod files;
pub mod gc;
mod given;
pub mod handoff;
mod launch;
mod run;
mod session;
pub mod start;

pub use self::brief::BriefStyle;
pub use self::chat::{Message, UserCommand};
pub use self::facts::Facts;
pub use self::launch::{Launch, LaunchStatus};
pub use self::run::LaunchOutcome;
pub use self::session::{Session, SessionSummary};
