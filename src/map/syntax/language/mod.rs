//! The languages that the map can parse.
//!
//! - `table` has one row for each language. Start there.
//! - `queries/` has the tree-sitter queries that the rows name.
//! - `row` explains the fields of a row.
//! - `lookup` finds a file's language, and derives the version of the caches from the table.
//!
//! To add a language, add its grammar to `Cargo.toml`, a row to `table`, a query to `queries/`, and
//! `tests/fixtures/languages/sample.<its first extension>`. Then run `INSTA_UPDATE=always cargo
//! test --bin aictx language`, and read the outline that it writes beside the sample. Caches are
//! rebuilt by themselves.
//!
//! A query captures a definition under the name of its kind (`@function`, `@class`, …) and its name
//! as `@name`. `@owner` qualifies a name that is declared outside its type, and `@scope` qualifies
//! the names inside it without being a symbol. Where two patterns capture one name, the earlier
//! wins. `@declarator` stands for `@name` where the name is nested in other syntax, as in
//! `*A::b(int)`. `@signature` is the last node of the signature, where that is not the one before
//! the body, and `@body` is a body that the grammar leaves outside the definition.

mod lookup;
mod row;
mod table;
#[cfg(test)]
mod tests;

pub use self::lookup::cache_layout;
pub use self::row::Language;
