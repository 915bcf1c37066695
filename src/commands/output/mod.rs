//! Reading what test runners, compilers and linters print. Start at `read` in `readers`.
//!
//! - `readers` has the table of readers. A new tool gets a row there and a file here.
//! - `reading` has the types of the result.
//! - `clean` removes colours, timestamps and the prefixes of wrappers before any reader runs.
//! - `windows` undoes what Windows and PowerShell change in a tool's output.
//! - `gap` finds the places where lines were left out.
//! - `spans` keeps what tests printed from the readers of other tools.
//! - `service` reads the lines that a CI service adds to a log.
//! - `go_json` turns the events of `go test -json` into text, and `xml` finds the reports in a text.
//! - `scan` has the small parsers that readers share.
//! - `crash` reads a program that died outside any test.
//! - `misuse` recognises a command that was called wrongly.
//! - `unknown` guesses from the output of a tool that has no reader.
//! - `csharp`, `java`, `javascript`, `python` and `ruby` read those languages' stack traces, for several readers.
//! - `nextest_bounds` is shared by the two readers of Rust tests.
//! - `node_summary` is shared by the two readers of node's test runner.
//! - Every other file is the reader of the tool that it is named after.

mod bun;
mod catch2;
mod clean;
mod crash;
mod csharp;
mod ctest;
#[cfg(test)]
mod cut_tests;
mod doctest;
mod dotnet_build;
mod dotnet_test;
mod eslint;
mod flake8;
mod gap;
mod gcc;
mod go_build;
mod go_json;
mod go_test;
mod golangci_lint;
mod googletest;
mod gradle;
mod java;
mod javac;
mod javascript;
mod jest;
mod junit;
mod kotlinc;
mod libtest;
mod maven;
mod minitest;
mod misuse;
mod mocha;
mod mypy;
mod nextest;
mod nextest_bounds;
mod node_spec;
mod node_summary;
mod node_tap;
mod nunit;
mod phpunit;
mod playwright;
mod pyright;
mod pytest;
mod python;
mod readers;
mod reading;
mod rspec;
mod ruby;
mod ruff;
mod rustc;
mod sarif;
mod scan;
mod service;
mod spans;
mod swift_testing;
mod swiftc;
#[cfg(test)]
mod tests;
mod trx;
mod tsc;
mod unittest;
mod unknown;
mod vitest;
mod windows;
mod xctest;
mod xml;
mod xunit;

pub use self::misuse::{is_misuse, start_error};
pub use self::readers::{merge, read, read_report, reads_reports};
pub use self::reading::{Class, Frame, Problem, Reading, Test};
pub use self::service::{Job, jobs};
pub use self::unknown::{UNKNOWN_TOOL, guess, guess_error};
pub use self::windows::has_error_record;
