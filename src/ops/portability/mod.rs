//! The two operations on how records are shared through git.
//!
//! - `status` is `portability status`.
//! - `compact` is `portability compact`, whose reply is also a part of that of `status`.

mod compact;
mod status;

pub use self::compact::Compact;
pub use self::status::Portability;
