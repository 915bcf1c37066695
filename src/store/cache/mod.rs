//! The record cache: a SQLite database of the folded records, which is derived from the logs.
//!
//! Start with `reader.rs` to see what can be asked.
//!
//! - `reader.rs`: [`Reader`], with one method for each query.
//! - `database.rs`: opens the cache, checks that it is intact, and reads new rows into it.
//! - `manifest.rs`: how far each log has been read, and decoding what follows.
//! - `tables.rs`: the schema, and updating the tables when rows arrive.
//! - `link.rs` and `tag.rs`: the names under which a record is indexed, besides its words.

mod database;
mod link;
mod manifest;
mod reader;
mod tables;
mod tag;

pub use self::database::{Cache, CacheFiles, Storage};
pub use self::manifest::{Problem, Sources};
pub use self::reader::{ALL, Reader};
