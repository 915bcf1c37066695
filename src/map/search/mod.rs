//! Ranked search over paths, names and bodies. A query is one name or a whole bug report.
//!
//! - `rank` combines the scores and returns the hits. Start there.
//! - `query` reads the query's words, and the paths and symbols that it names.
//! - `signals` scores each file with BM25, field by field.
//! - `history` scores each file by the subjects of its commits.
//! - `together` finds the files that the same commits changed.

mod history;
mod query;
mod rank;
mod signals;
mod together;

pub use self::rank::Hit;
pub(super) use self::rank::search;
pub use self::together::Together;
pub(super) use self::together::changed_with;
