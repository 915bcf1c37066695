//! Snapshots of what the program prints and writes, so that no output changes by accident.
//!
//! Start at `scenario.rs`, which runs a list of commands and records them. `normalize.rs` masks
//! what differs from run to run. Each other file holds the scenarios of one feature.
//!
//! After a change that is meant, run `INSTA_UPDATE=always cargo test --test it released`, and read
//! the diff of `snapshots/`.

mod normalize;
mod scenario;

mod hooks;
mod interface;
mod jobs;
mod lsp;
mod mcp;
mod memory;
mod python;
mod resume;
mod sessions;
mod setup;
mod store_format;
mod tasks;
mod terminal;
mod think;
mod viewer;
