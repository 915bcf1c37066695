//! Ranked search over paths, names and bodies. A query is one name or a whole bug report.
//!
//! - `rank` combines the scores and returns the hits. Start there.
//! - `query` reads the query's words, and the paths and symbols that it names.
//! - `signals` scores each file with BM25, field by field.
//! - `history` scores each file by the subjects of its commits.

mod history;
mod query;
mod rank;
mod signals;

pub use self::rank::Hit;
pub(super) use self::rank::search;
