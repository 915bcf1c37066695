//! Reading, replacing and locking files.
//!
//! - `read` reads a regular file, up to a limit.
//! - `replace` replaces a file atomically. Start there.
//! - `checksummed` stores a value in a binary file, as caches and local state do.
//! - `lock` is a lock between processes.

mod checksummed;
mod lock;
mod read;
mod replace;

pub use self::checksummed::ChecksummedFile;
pub use self::lock::Lock;
pub use self::read::{age, read, read_end, read_if_present, read_lines, read_text, read_whole};
pub use self::replace::{
    TEMPORARY_PREFIX, folder_of, remove, replace, replace_derived, sync_folder,
};
