//! What only a terminal gets: colours, wrapping, excerpts, progress and questions. A pipe gets plain
//! text, and with `NO_COLOR` a terminal gets the same layout without colours.
//!
//! Start with `blocks.rs`.
//!
//! - `blocks.rs`: lays out the blocks of a reply.
//! - `theme.rs`: the colours of text, tables, diffs and code.
//! - `markdown.rs`: lays out Markdown.
//! - `wrap.rs`: wraps one line.
//! - `progress.rs`: the progress bar.
//! - `prompt.rs`: asks the person to pick an id or to confirm.

mod blocks;
pub mod markdown;
pub mod progress;
pub mod prompt;
mod theme;
mod wrap;

pub use self::blocks::{prose_width, render, width};
