//! The names that one file uses, and what each is looked up in. Start at `table`, which is the
//! result, and then at `extract` below.
//!
//! This reads tokens and not the syntax tree, so one reader serves every language, and the bodies
//! that `skim` hides from the parser are read too. Nothing here depends on another file. After a
//! change to what is stored, raise the layout in `index/persist.rs`.
//!
//! - `table` is the stored form.
//! - `dialect` says how each language writes declarations and members.
//! - `lexer` splits the text into tokens, and `stream` pairs their brackets.
//! - `expression` finds where a type or a chain of calls ends.
//! - `bindings` collects what the next three find.
//! - `imports` reads import statements.
//! - `signatures` reads parameters, result types and base types.
//! - `variables` reads local variables and fields.
//! - `names` turns each remaining name into a reference.
//! - `definitions` describes each symbol.
//! - `keys` are the terms by which the index finds a table.
//! - `module_key` gives files and imports the keys by which they find each other.

mod bindings;
mod definitions;
mod dialect;
mod expression;
mod imports;
pub mod keys;
mod lexer;
pub mod module_key;
mod names;
mod signatures;
mod stream;
pub mod table;
mod variables;

use self::bindings::Bindings;
use self::dialect::Dialect;
pub use self::dialect::Family;
pub use self::imports::DEFAULT;
use self::stream::Stream;
use self::table::TableBuilder;
use super::language::Language;
use super::outline::Outline;
use crate::base::RepoPath;

/// The encoded table of a file, which is empty for a file that is neither code nor a manifest.
pub fn extract(path: &RepoPath, text: &str, outline: &Outline) -> Vec<u8> {
    if let Some((family, name)) = module_key::package_of_manifest(path, text) {
        return TableBuilder::for_manifest(family, name).encode();
    }
    let language = Language::detect(path, text);
    let Some((language, dialect)) = language.and_then(|it| Some((it, Dialect::of(it)?))) else {
        return Vec::new();
    };
    let code = language.code_in(text);
    let stream = Stream::new(&code, outline, &language.lexis, dialect);
    let mut bindings = Bindings::new(path, &stream, outline);
    bindings.read_imports();
    bindings.read_signatures();
    bindings.read_variables();
    names::read(bindings, &code).encode()
}
