//! What really happened, as git and the files show it.

mod baseline;
mod changes;
pub mod command;
mod compare;
mod dirty;
mod moves;
pub mod output;
pub mod signature;

pub use baseline::Baseline;
pub use changes::Changes;
