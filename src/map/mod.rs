//! What the repository holds: its files, their symbols, and a search over both. Start at `code`,
//! which is all that most callers use.
//!
//! - `code` is one request's view: open buffers in place of their files on disk.
//! - `buffer` is a document that is open in an editor, parsed again as it changes.
//! - `syntax` parses one file into symbols. Languages are added there.
//! - `index` keeps the symbols and search terms of all files, and refreshes them.
//! - `corpus` is the index with open buffers in place of their files.
//! - `graph` resolves the names that the code uses, and says who calls what.
//! - `search` ranks files and symbols for a query.
//! - `symbols` finds symbols by a part of their name.
//! - `role` says from its path whether a file is code, a test or something else.

mod buffer;
mod code;
mod corpus;
pub mod graph;
mod index;
mod role;
pub mod search;
pub mod symbols;
pub mod syntax;

pub use self::buffer::{Buffer, Buffers};
pub use self::code::{Code, EarlierCode, Freshness};
pub use self::index::file_map::{FileEntry, Map, Version};
pub use self::index::mapper::Mapper;
pub use self::index::refresh::Refresh;
pub use self::index::symbol_header::SymbolHeader;
pub use self::role::Role;
pub use self::syntax::definition::SymbolKind;
pub use self::syntax::outline::{Fingerprint, Outline, Symbol};
pub use self::syntax::sketch::{Similarity, Sketch};
pub use self::syntax::source::Source;
