//! What the repository holds: its files, their symbols, and a search over both.

mod buffer;
mod code;
mod declarator;
mod describe;
mod document;
mod extract;
mod glance;
pub mod highlight;
mod ignores;
mod index;
pub mod language;
mod mapper;
mod outline;
mod persist;
mod role;
mod scan;
pub mod search;
mod segment;
mod sketch;
mod skim;
mod source;
pub mod tokens;

pub use buffer::Buffer;
pub use code::{Buffers, Code, Freshness};
pub use glance::Glance;
pub use index::{FileEntry, Map, Refresh, RefreshReport, Version};
pub use mapper::Mapper;
pub use outline::{Fingerprint, Outline, Symbol, SymbolKind};
pub use role::Role;
pub use sketch::{Likeness, Sketch};
pub use source::Source;
