//! What a test can reach: the files that it imports, and the symbols that it comes to call. This
//! goes by imports and names alone, so it finds too much sooner than too little.
//!
//! Callers use only `Graph::reach`.
//!
//! - `graph`: follows names from symbol to symbol.
//! - `imports`: the files that one file imports.

mod graph;
mod imports;

pub use self::graph::{Graph, Reach};
