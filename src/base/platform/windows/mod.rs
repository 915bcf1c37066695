//! The system calls of Windows.
//!
//! - `files` opens a file without following a link, and waits for one that is in use.
//! - `keys` notices a key without waiting for one.
//! - `process` has Ctrl-C and exit codes, and starts a process that outlives us.
//! - `process_tree` ends a program and everything that it started.
//! - `stat` reads a file's stamp.
//! - `tee` passes a program's output through pipes.
//! - `threads` measures processor time, and stops a thread that is stuck.

pub mod files;
pub mod keys;
pub mod process;
pub mod process_tree;
pub mod stat;
pub mod tee;
pub mod threads;

/// The result of a call that returns zero when it fails.
fn checked(result: windows_sys::core::BOOL) -> std::io::Result<()> {
    if result == 0 { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}
