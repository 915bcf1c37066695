//! Reading what test runners, compilers and linters print. Start at `read` in `readers`.
//!
//! - `readers` has the table of readers. A new tool gets a row there and a file here.
//! - `reading` has the types of the result.
//! - `clean` removes colours, timestamps and the prefixes of wrappers before any reader runs.
//! - `gap` finds the places where lines were left out.
//! - `scan` has the small parsers that readers share.
//! - `crash` reads a program that died outside any test.
//! - `unknown` guesses from the output of a tool that has no reader.
//! - `java`, `javascript` and `python` read those languages' stack traces, for several readers.
//! - `nextest_bounds` is shared by the two readers of Rust tests.
//! - `node_summary` is shared by the two readers of node's test runner.
//! - Every other file is the reader of the tool that it is named after.

mod clean;
mod crash;
#[cfg(test)]
mod cut_tests;
mod eslint;
mod gap;
mod gcc;
mod go_build;
mod go_test;
mod gradle;
mod java;
mod javac;
mod javascript;
mod jest;
mod junit;
mod libtest;
mod maven;
mod mypy;
mod nextest;
mod nextest_bounds;
mod node_spec;
mod node_summary;
mod node_tap;
mod pytest;
mod python;
mod readers;
mod reading;
mod ruff;
mod rustc;
mod sarif;
mod scan;
#[cfg(test)]
mod tests;
mod tsc;
mod unittest;
mod unknown;
mod vitest;

pub use self::readers::read;
pub use self::reading::{Class, Frame, Problem, Reading, Test};
pub use self::unknown::{UNKNOWN_TOOL, guess};
