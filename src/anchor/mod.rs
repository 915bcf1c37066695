//! Where a record's code is now.
//!
//! An anchor names a symbol or a file, with hashes of its code. Following it gives a `Place`. A
//! wrong place is worse than none, so in doubt an anchor is lost. Start at `Follower::place` in
//! `follow`.
//!
//! Twins are symbols of one file with the same qualified name, such as overloads.
//!
//! These files decide, from plain data:
//!
//! - `capture` makes an anchor.
//! - `place` finds an anchor that still has its name and its file.
//! - `profile` says how similar two pieces of code must be to count as the same.
//! - `rivals` lists the similar code that existed when the anchor was made.
//! - `successor` chooses the code that a renamed or moved anchor has become.
//!
//! These files get the data:
//!
//! - `follow` gathers the candidates from the map and from git.
//! - `displaced` goes the other way, from a file to the anchors that have moved into it.
//! - `git_facts` asks git for old versions of files, and for renames.
//! - `cache` keeps those answers between requests.

mod cache;
mod capture;
mod displaced;
mod follow;
mod git_facts;
mod place;
mod profile;
mod rivals;
mod successor;
#[cfg(test)]
mod tests;

pub use self::capture::capture;
pub use self::displaced::Within;
pub use self::follow::{Follower, Tracker};
pub use self::place::{Place, State};
