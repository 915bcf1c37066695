//! The store: everything that is kept under `.aictx/`, and its copy in git's own folder.
//!
//! Records live in append-only logs, whose format is in `docs/store.md`. Each line of a log is a
//! row, and all the rows with one record id fold into one record. A SQLite cache of the folded
//! records answers queries, and can be rebuilt from the logs at any time.
//!
//! Start with `record/` for the types, then `handle.rs` for reading and `write.rs` for writing.
//!
//! - `record/`: rows, records and their parts.
//! - `handle.rs`: [`Store`], the entry point. The other files add methods to it.
//! - `write.rs`: appends rows, and decides which logs they go to.
//! - `seen.rs`: writes the failures that repeat earlier rows as one event.
//! - `encode.rs` and `decode.rs`: a row as a line of JSON, and back.
//! - `fields.rs`: lenient reading of JSON that another program may have written.
//! - `fold.rs`: folds the rows of one id into a record.
//! - `cache/`: the record cache, and the [`Reader`] that queries it.
//! - `task/`: tasks, which have logs of their own.
//! - `files/`: the files that hold neither records nor tasks.
//! - `compact/`: rewrites logs without duplicates, secrets and forgotten rows.
//! - `journal/`: the copy in git's own folder, which git's commands cannot destroy.
//! - `sharing.rs`: portable mode, in which git tracks the logs.
//! - `layout.rs`: the paths under `.aictx/` that several of these files need.
//! - `location.rs`: the `.aictx/` folders that one work tree uses, and their lock.
//! - `log.rs`: appends to one log file, and reads what is new in it.
//! - `python/`: the file formats that are shared with the Python tool.

mod cache;
mod compact;
pub mod decode;
pub mod encode;
pub mod fields;
mod files;
pub mod fold;
mod handle;
mod journal;
mod layout;
mod location;
mod log;
pub mod python;
mod record;
mod seen;
pub mod sharing;
pub mod task;
mod write;

pub use self::cache::{ALL, Problem, Reader};
pub use self::compact::Compaction;
pub use self::files::{COMPLIANCE_LOG, EXECUTION_LOG, Limit, USAGE_LOG};
pub use self::fold::Occurrences;
pub use self::handle::Store;
pub use self::layout::{JOBS, Log, RECIPES, SESSIONS};
pub use self::record::*;
