//! Parsing one file into its symbols.
//!
//! Start at `source`, a file's text with its outline. `language` is the table of languages, and
//! `queries/` holds the tree-sitter query of each. `buffer` reparses an editor's text as it changes.

pub mod buffer;
mod declarator;
mod describe;
mod extract;
pub mod highlight;
pub mod language;
pub mod outline;
pub mod sketch;
mod skim;
pub mod source;
pub mod tokens;
