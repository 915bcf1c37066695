//! The commits that touched each symbol of a file. They are read from git when needed, and never
//! stored as records.
//!
//! - `symbols` assigns the commits to symbols. Start at its `History::for_file`.
//! - `fixes` reads the lines that each fix commit replaced.
//! - `repeated` finds the functions that have been fixed three or more times.
//! - `log` runs `git log` and reads the patches.
//! - `subject` tells the fix of a bug from other commits of kind `fix`.
//! - `commit` tells a fix or a revert by its subject.

mod commit;
mod fixes;
mod log;
mod repeated;
mod subject;
mod symbols;

pub use self::commit::{Commit, CommitKind};
pub use self::fixes::FixCommits;
pub use self::repeated::RepeatedFixes;
pub use self::symbols::History;
