//! Records that a person or an agent adds, resolves or forgets with a `memory` command.
//!
//! - `add.rs`: anchors a new record and stores it. Start here.
//! - `close.rs`: resolves, supersedes or forgets a record, by storing a verdict on it.
//! - `earlier.rs`: finds the records that a new one repeats or may contradict.
//! - `note_files.rs`: keeps a note on record for each entry of the Markdown files under `memory/source/`.
//! - `note_text.rs`: splits such a file into its entries.

mod add;
mod close;
mod earlier;
pub mod note_files;
mod note_text;

pub use add::{add, anchor_to};
pub use close::{forget, resolve, supersede};
pub use earlier::{rival_decisions, same_rule};
