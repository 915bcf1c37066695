//! All wording of a record or a task. The functions here take plain data and return text, or a
//! struct of texts. They do not read the store, and `recall` has already decided what to show.
//!
//! Start with `record.rs`, which most of the others build on.
//!
//! - `record.rs`: a record's caption and facts, and its text in a terminal.
//! - `task.rs`: the same for a task.
//! - `commit.rs`: a commit in the history of a symbol.
//! - `lens.rs`: the title of a code lens, which is also the message of a diagnostic.
//! - `difference.rs`: the part of a failure's message that a title has room for.
//! - `hover.rs`: records in full, for an editor's hover or window.
//! - `references.rs`: a symbol's callers and tests, for a hover.
//! - `code_action.rs`: the titles of an editor's code actions.
//! - `agent_note.rs`: the notes that hooks, sessions and jobs give to an agent.
//! - `run_hint.rs`: what `run` and `observe` print about the failures of a command.
//! - `reason.rs`: why a record was chosen for a task.
//! - `hit.rs`: a file that the map found, as text and as JSON.
//! - `link.rs`: a caller, a callee or a test.
//! - `quality.rs`: the reports on how far records can be trusted.
//! - `overview.rs`: the sections that `aictx` alone prints.
//! - `report.rs`: the Markdown page and the Mermaid diagram of `view`.

pub mod agent_note;
pub mod code_action;
pub mod commit;
mod difference;
pub mod hit;
pub mod hover;
pub mod lens;
pub mod link;
pub mod overview;
pub mod quality;
pub mod reason;
pub mod record;
pub mod references;
pub mod report;
pub mod run_hint;
pub mod task;
