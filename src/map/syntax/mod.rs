//! Parsing one file into its symbols. Start at `source`, whose `parse` takes a text through
//! `parse`, `extract` and `outline`.
//!
//! - `source` is a file's text with its outline.
//! - `language` is the table of languages, with their queries. It says how to add one.
//! - `readable` tells written code from minified code.
//! - `parse` runs tree-sitter, after `hazards` has found the text that would crash it.
//! - `watchdog` gives up on a parse that hangs, and `stalled` remembers its text.
//! - `component` finds the scripts in the markup of Vue and Svelte.
//! - `skim` makes Python faster to parse.
//! - `extract` runs a language's query, and gives a list of `definition`s.
//! - `describe` reads a definition's name, signature and documentation from its nodes.
//! - `declarator` finds the name inside a C declarator, and `elixir` reads heads and attributes.
//! - `outline` nests the definitions into symbols, and hashes their code.
//! - `tokens` splits code into the tokens that are hashed.
//! - `references` finds the names that the code uses.
//! - `sketch` estimates how similar two bodies are.
//! - `shell` reads a command line.
//! - `highlight` colours code for the terminal and the viewer.

pub(super) mod component;
mod declarator;
pub(super) mod definition;
mod describe;
mod elixir;
pub(super) mod extract;
mod hazards;
pub mod highlight;
pub mod language;
pub mod outline;
pub(super) mod parse;
pub(super) mod readable;
pub(super) mod references;
pub mod shell;
pub mod sketch;
mod skim;
pub mod source;
pub mod stalled;
#[cfg(test)]
mod tests;
pub mod tokens;
mod watchdog;
