//! Ranked search over paths, names and bodies. A query is one name or a whole bug report.
//!
//! - `rank` runs the stages and returns the hits. Start there.
//! - `query` reads the query's words, `parts` tells its title and prose from the rest, and
//!   `spellings` finds the paths and symbols that it names.
//! - `signals` scores each file and symbol with BM25, field by field.
//! - `shortlist` picks the files that the model sees, and `candidates` gathers more about them.
//! - `history` scores a file by the subjects of its commits.
//! - `file_features` and `symbol_features` are the inputs of the two models.
//! - `model` turns features into a logit, with the fitted `weights`.
//! - `trace` logs the features for fitting.
//! - `together` finds the files that the same commits changed.

mod candidates;
mod file_features;
mod history;
mod model;
mod parts;
mod query;
mod rank;
mod shortlist;
mod signals;
mod spellings;
mod symbol_features;
mod together;
mod trace;
mod weights;

pub use self::rank::Hit;
pub(super) use self::rank::search;
pub use self::together::Together;
pub(super) use self::together::changed_with;
