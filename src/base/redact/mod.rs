//! The one place where secrets are removed.
//!
//! A secret becomes `[redacted:<kind>]`. Redacting twice changes nothing more, and the number of
//! lines stays the same, so a redacted copy of a file still lines up with the file.
//!
//! - `rules` has the patterns. Start there to add one.
//! - `text` applies them to a text.
//! - `json` applies them to a JSON value.

mod json;
mod rules;
mod text;

pub use self::json::{findings, json};
pub use self::rules::MARKER;
pub use self::text::text;
