//! The one place where secrets are removed.
//!
//! A secret becomes `[redacted:<kind>]`. Redacting twice changes nothing more, and the number of
//! lines stays the same, so a redacted copy of a file still lines up with the file.
//!
//! - `text` runs the three kinds of search over a text. Start there.
//! - `rules` finds secrets by their own shape, `flags` by a program's flag, and `named` by a name.
//! - `names` says which names are those of secrets, and `value` reads the value after a flag or a name.
//! - `json` redacts a JSON value, and `serialize` any value on its way to a binary file.

mod flags;
mod json;
mod named;
mod names;
mod rules;
mod serialize;
mod text;
mod value;

pub use self::json::{findings, json};
pub use self::serialize::Redacted;
pub use self::text::text;
pub use self::value::MARKER;
