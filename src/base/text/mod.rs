//! Functions on text. The files are independent jobs, and callers use the names exported here.
//!
//! - `charset` decodes a file's bytes.
//! - `truncate` cuts text to a length, or to one line.
//! - `printable` removes terminal control characters.
//! - `markdown` escapes text for Markdown.
//! - `json_escapes` repairs lone surrogates in JSON.
//! - `plural` words a count.
//! - `spelling` finds the nearest known name.

mod charset;
mod json_escapes;
mod markdown;
mod plural;
mod printable;
mod spelling;
mod truncate;

pub use self::charset::{decode, decode_any, is_wide};
pub use self::json_escapes::mend_json_escapes;
pub use self::markdown::markdown;
pub use self::plural::counted;
pub use self::printable::printable;
pub use self::spelling::nearest;
pub use self::truncate::{cut, line};
