//! Replaces this program with another release. It is the only code that downloads anything.
//!
//! Start at [`Candidate`] in `candidate`.
//!
//! - `candidate` tests that a new program runs, compares its version, and installs it.
//! - `release` finds the right file in a source, and unpacks the program from it.
//! - `checksums` reads lists of checksums, and verifies a file against one.
//! - `fetch` reads a file from a path or a URL.

mod candidate;
mod checksums;
mod fetch;
mod release;

pub use self::candidate::Candidate;
