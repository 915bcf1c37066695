//! The map of the files on disk, and its cache. Start at `file_map`, then `refresh`.
//!
//! - `file_map` is the list of files, with each one's outline.
//! - `refresh` brings that up to date, by parsing what changed.
//! - `mapper` keeps the map between requests, and decides when to refresh it.
//! - `scan` lists the files and their stamps.
//! - `ignores` applies git's ignore rules.
//! - `excludes_setting` remembers which file of those rules the user has chosen.
//! - `document` turns a file into search terms.
//! - `segment` is an inverted index of some documents.
//! - `symbol_header` lets symbols be compared without decoding an outline.
//! - `persist` saves the map in `cache/map/`.

pub mod document;
mod excludes_setting;
pub mod file_map;
mod ignores;
pub mod mapper;
mod persist;
pub mod refresh;
mod scan;
pub mod segment;
pub mod symbol_header;
