//! Who uses what. Start at `Graph` in `view`, and then at `edges`.
//!
//! The index holds each file's references unresolved (`syntax/references`), so an edit changes one
//! file's table and nothing else. A request resolves the few that it needs, and remembers them
//! until it ends.
//!
//! - `view` is the files and symbols of one request.
//! - `resolve` gives a reference its target, with the next three.
//! - `scopes` finds a name that has no receiver.
//! - `members` finds a member of a type or of its bases.
//! - `modules` finds the file that an import means.
//! - `edges` lists a symbol's callers and callees, each with a confidence.
//! - `dependents` follows callers to the tests that may run a symbol.
//! - `links` is those three lists as replies show them.
//! - `likeness` finds tests by their words.
//! - `reach` follows callees to all that a test may run.

mod dependents;
mod edges;
mod likeness;
mod links;
mod members;
mod modules;
mod reach;
mod resolve;
mod scopes;
#[cfg(test)]
mod tests;
mod view;

pub use self::dependents::{Effort, ReachedTest};
pub use self::edges::{Confidence, Edge, Relation};
pub use self::likeness::Likeness;
pub use self::links::Link;
pub use self::reach::Steps;
pub use self::view::{Graph, Node};
pub use super::syntax::references::table::Category;
