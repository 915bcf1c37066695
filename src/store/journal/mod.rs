//! The journal: a second copy of the records, tasks, sessions and recipes, in git's common folder.
//! No checkout, pull, clean or removed work tree reaches it.
//!
//! It is laid out like any `.aictx/`. Writes go to it first, and reads take the union of it and the
//! work tree's store, so no answer waits for the two to be brought in step. Start with `mode.rs`.
//!
//! - `mode.rs`: what git does with a work tree's store, which decides where its rows go.
//! - `sync.rs`: takes in what others wrote to a store, and fills a store that git has emptied.
//! - `copy.rs`: copies one file from one store to another.
//! - `share.rs`: adds to the logs that git tracks what they should have and lack.
//! - `commits.rs`: finds the rows that a commit holds.
//! - `erase.rs`: deletes the stores with the journal, for `aictx clean`.

mod commits;
mod copy;
mod erase;
mod mode;
mod share;
mod sync;

pub(super) use self::copy::copy_file;
pub(super) use self::mode::Mode;
pub(super) use self::sync::{forget_sync, note_appends};
