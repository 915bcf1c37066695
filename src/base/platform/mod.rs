//! Everything that differs between operating systems. The files here are shared. `unix/` and
//! `windows/` hold the system calls, and offer the same names.
//!
//! - `stamp` tells whether a file has changed. Start there: every cache depends on it.
//! - `interrupts` lets Ctrl-C stop a piece of work and not the process.
//! - `programs` finds and starts a program, and opens the browser.
//! - `random` makes access tokens.
//! - `shim` reads the batch files that stand for npm's programs on Windows.
//! - `tee` runs a program on our terminal while keeping a copy of its output.

mod interrupts;
mod programs;
mod random;
mod shim;
mod stamp;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
pub mod tee;

pub use self::interrupts::Interrupts;
pub use self::programs::{
    Priority, command, command_without_shim, find_program, open_browser, own_command, own_program,
};
pub use self::random::secret;
pub use self::stamp::{Node, Stamp};
pub use self::system::files::{
    SQLITE_WITHOUT_LOCKS, link_folder, open_regular, retry_while_in_use, sync_folder,
};
pub use self::system::keys::{Keys, SavedModes};
pub use self::system::process::{
    adopt_passed_lock, become_program, exit_code, posix_shell, process_exists, set_on_interrupt,
    start_detached,
};
pub use self::system::stat::OpenFolder;
pub use self::system::{process_tree, threads};

/// The environment variable that marks the processes of one run.
pub const RUN_MARK: &str = "AICTX_RUN";
/// Whether the usual file system takes two spellings for one name, if they differ only in case or
/// in Unicode form.
pub const MAY_IGNORE_CASE: bool = cfg!(any(windows, target_os = "macos"));
/// Whether some names, such as `con`, stand for devices in every folder.
pub const HAS_RESERVED_NAMES: bool = cfg!(windows);
/// Whether a file that one process has open can be deleted by another.
pub const CAN_DELETE_OPEN_FILES: bool = cfg!(unix);
/// Whether the system watches a whole tree at once. Its events then come late, and some never.
pub const WATCHES_TREES: bool = cfg!(any(windows, target_os = "macos"));
