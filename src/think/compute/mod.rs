//! The calculations that some moves do on their inputs.
//!
//! Start at [`Computation`] in `computation`.
//!
//! - `computation` lists the calculations and their results.
//! - `items` reads the lists of named things in a caller's inputs.
//! - `order` sorts sub-problems by their dependencies, and finds the critical path.
//! - `coupling` measures how components of the code depend on each other.
//! - `scores` ranks options, and works out an expected value.
//! - `arguments` counts sources, and finds phrases that assume their conclusion.

mod arguments;
mod computation;
mod coupling;
mod items;
mod order;
mod scores;

pub use self::computation::{Computation, Computed};
