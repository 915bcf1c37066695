//! The file formats of the Python tool, which reads and writes the same `.aictx/` folder.

pub mod area;
pub mod compliance_log;
pub mod execution_log;
pub mod preferences;
pub mod task_type;
mod thread;

pub use self::thread::Thread;
