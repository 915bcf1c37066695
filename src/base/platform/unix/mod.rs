//! The system calls of Linux and macOS.
//!
//! - `files` opens a file without following a link.
//! - `keyboard` gives a full-screen program under `tee` its keys.
//! - `keys` notices a key without waiting for one.
//! - `process` has signals and exit codes, and starts a process that outlives us.
//! - `process_tree` ends a program and everything that it started.
//! - `stat` reads a file's stamp.
//! - `tee` passes a program's output through a pseudo-terminal or a pipe.
//! - `threads` measures processor time, and stops a thread that is stuck.

pub mod files;
mod keyboard;
pub mod keys;
pub mod process;
pub mod process_tree;
pub mod stat;
pub mod tee;
pub mod threads;
