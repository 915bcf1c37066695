//! Everything that differs between operating systems. Only Unix is implemented, and a port to
//! another system should change only this folder.
//!
//! - `stamp` tells whether a file has changed. Start there: every cache depends on it.
//! - `files` opens a file without following a link.
//! - `keyboard` gives a full-screen program under `tee` its keys.
//! - `process` has signals, exit codes and process ids.
//! - `process_tree` ends a program and everything that it started.
//! - `programs` finds a program on `PATH`, and opens the browser.
//! - `random` makes access tokens.
//! - `tee` runs a program on our terminal while keeping a copy of its output.
//! - `threads` measures processor time, and stops a thread that is stuck.

mod files;
mod keyboard;
mod process;
pub mod process_tree;
mod programs;
mod random;
mod stamp;
pub mod tee;
pub mod threads;

pub use self::files::{
    SQLITE_WITHOUT_LOCKS, default_permissions, is_standard_input, link_folder, open_regular,
};
pub use self::process::{
    become_program, exit_code, isolate, kill_isolated, process_exists, set_on_interrupt,
};
pub use self::programs::{find_program, open_browser, own_program, start_own_program};
pub use self::random::secret;
pub use self::stamp::{Node, Stamp, node_in};
