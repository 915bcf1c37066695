//! Replaces this program with another release. It is the only code that downloads anything.
//!
//! Start at [`Candidate`] in `candidate`.
//!
//! - `candidate` tests that a new program runs, compares its version, and installs it.
//! - `installer` recognises a program that pip, npm or the like must upgrade instead.
//! - `release` finds the right file in a source, and verifies it.
//! - `archive` takes the program out of that file.
//! - `checksums` reads lists of checksums, and verifies a file against one.
//! - `fetch` reads a file from a path or a URL.

mod archive;
mod candidate;
mod checksums;
mod fetch;
mod installer;
mod release;

pub use self::candidate::Candidate;
pub use self::installer::Installer;
