//! What really happened, as git, the files and the output of tools show it.

mod baseline;
mod calls;
mod changes;
pub mod command;
mod compare;
pub mod coverage;
mod dirty;
mod excerpt;
pub mod fix;
mod gather;
pub mod history;
mod locate;
mod moves;
pub mod output;
pub mod project;
mod run;
mod selection;
pub mod sighting;
pub mod signature;
mod tree;

pub use baseline::Baseline;
pub use changes::Changes;
pub use run::{Outcome, Run, entered};
pub use tree::Tree;
