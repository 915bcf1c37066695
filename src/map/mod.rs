//! What the repository holds: its files, their symbols, and a search over both.

mod code;
mod index;
mod role;
pub mod search;
pub mod syntax;

pub use self::code::{Buffers, Code, Freshness};
pub use self::index::mapper::Mapper;
pub use self::index::symbol_header::Glance;
pub use self::index::{FileEntry, Map, Refresh, RefreshReport, Version};
pub use self::role::Role;
pub use self::syntax::buffer::Buffer;
pub use self::syntax::outline::{Fingerprint, Outline, Symbol, SymbolKind};
pub use self::syntax::sketch::{Likeness, Sketch};
pub use self::syntax::source::Source;
