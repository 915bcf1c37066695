//! The operations on the map.
//!
//! - `search` has `map query`, `map status` and `map refresh`.
//! - `outline`, `refs`, `context` and `affected` each have the operation of that name.

mod affected;
mod context;
mod outline;
mod refs;
mod search;

pub use self::affected::Affected;
pub use self::context::CodeContext;
pub use self::outline::Outline;
pub use self::refs::Refs;
pub use self::search::{MapStatus, Query, Refresh, Status};
