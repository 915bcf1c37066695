//! Records that a person or an agent adds, resolves or forgets with a `memory` command.
//!
//! - `add.rs`: anchors a new record and stores it. Start here.
//! - `close.rs`: resolves or forgets a record, by storing a verdict on it.

mod add;
mod close;

pub use add::{add, anchor_to};
pub use close::{forget, resolve};
