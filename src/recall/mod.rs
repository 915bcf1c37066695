//! Chooses which records to show. A weak match is left out, because it is worse than no match.
//!
//! The functions here return plain data, and `render` puts it into words. Start with `recalled.rs`,
//! then read `rank.rs` for how a task finds its records, or `lens.rs` for what an editor shows.
//!
//! - `recalled.rs`: a record with its status and its places today, and its JSON form.
//! - `standing.rs`: whether an open failure is confirmed by today's code.
//! - `incident.rs`: the failures of one incident as one item.
//! - `test_count.rs`: how many tests they stand for.
//! - `lookup.rs`: records by id or key, and the last handoff.
//! - `filter.rs`: records by kind, status and path.
//! - `open_failures.rs`: the count of open failures, as someone types.
//! - `search.rs`: records by their words, for `memory search`.
//! - `file.rs`: the records of one file, grouped by symbol.
//! - `by_place.rs`: the records at a line, and those that a hook mentions after an edit.
//! - `claim.rs`: what a lens may say of one record.
//! - `undo.rs`: edits that undo a fix, or repeat an attempt.
//! - `lens.rs`: which code lenses a file gets.
//! - `references.rs`: the callers, tests and files that a hover shows.
//! - `relevance.rs`: how well a record's words fit those of a request.
//! - `rank.rs`: the records that are related to a task, for `resume`.
//! - `hint.rs`: the files that a task is likely to need, for `suggest` and `reuse`.
//! - `likeness.rs`: how similar a past task is to a new one, for `hint.rs`.
//! - `signal.rs`: the parts of a score, and the reasons that are given for a choice.
//! - `quality.rs`: how far records can be trusted, given their age and their code.
//! - `samples.rs`: records for unit tests.

mod by_place;
mod claim;
mod file;
mod filter;
mod hint;
mod incident;
mod lens;
mod likeness;
mod lookup;
mod open_failures;
pub mod quality;
mod rank;
mod recalled;
mod references;
mod relevance;
#[cfg(test)]
pub mod samples;
mod search;
mod signal;
mod standing;
mod test_count;
mod undo;

pub use by_place::{at_place, at_symbol, problems_and_decisions_near};
pub use claim::{Checker, Claim, main_anchor};
pub use file::{AtSpot, FileMemory, Spot};
pub use filter::{Filter, filtered};
pub use hint::{LEADERS, hint};
pub use incident::{of_incident, one_per_incident};
pub use lens::{
    FileFacts, Lens, LensSettings, LensSubject, OftenFixed, RecordGroup, Revert, lenses,
};
pub use likeness::NewTask;
pub use lookup::{find, find_all, last_handoff, load};
pub use open_failures::OpenFailures;
pub use rank::{Asked, Match, related};
pub use recalled::{CodeState, Recalled, has_newer_file};
pub use references::{References, Shortlist, usually_changed_with};
pub use relevance::TASK_WORDS;
pub use search::search;
pub use signal::{Reason, Scores, Signal};
pub use standing::{Standing, Today, has_callee_changed, standing};
pub use test_count::TestCount;
pub use undo::{Undone, repeated_attempts, undone, undone_on_disk};
