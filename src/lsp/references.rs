//! A cache of what hovers show of the map.
//!
//! Resolving references needs each unsaved document indexed, which takes many times as long as the
//! rest of a hover. So an answer is kept while the map stays, and while the edits leave alone the
//! lines that name the symbol.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, Weak};

use lru::LruCache;

use crate::base::{RepoPath, Result, hash, locked};
use crate::map::search::Together;
use crate::map::{Code, Map, Source, Symbol};
use crate::recall::References;

const CACHED_SYMBOLS: NonZeroUsize = NonZeroUsize::new(32).unwrap();

/// The answers of one project, by the symbol's file and qualified name.
pub struct ReferenceCache(Mutex<LruCache<(RepoPath, String), Arc<Answer>>>);

/// What a hover shows of one symbol.
pub struct Answer {
    pub references: References,
    pub together: Vec<Together>,
    map: Weak<Map>,
    /// See `digest`.
    unsaved: u64,
}

impl Default for ReferenceCache {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(CACHED_SYMBOLS)))
    }
}

impl ReferenceCache {
    /// `together` is called for the files that change with the symbol's, if the answer is new.
    pub fn get(
        &self,
        code: &Code,
        path: &RepoPath,
        symbol: &Symbol,
        together: impl FnOnce() -> Vec<Together>,
    ) -> Result<Arc<Answer>> {
        let map = Arc::downgrade(code.map()?);
        let sources = code.unsaved()?.keys().filter_map(|path| code.source(path));
        let unsaved = sources.map(|source| digest(&source, symbol)).fold(0, u64::wrapping_add);
        let key = (path.clone(), symbol.qualified.clone());
        if let Some(known) = locked(&self.0).get(&key)
            && known.map.ptr_eq(&map)
            && known.unsaved == unsaved
        {
            return Ok(known.clone());
        }
        let references = References::find(code, path, symbol)?;
        let answer = Arc::new(Answer { references, together: together(), map, unsaved });
        locked(&self.0).put(key, answer.clone());
        Ok(answer)
    }

    pub fn clear(&self) {
        locked(&self.0).clear();
    }
}

/// Hashes a document's imports and other top-level code, the names and lines of its symbols, and
/// the lines that name this symbol or its owner.
fn digest(source: &Source, symbol: &Symbol) -> u64 {
    let text = source.text.as_bytes();
    let mut digest = hash::chain(source.outline.rest.code, &*source.path);
    for other in &source.outline.symbols {
        digest = hash::mix(hash::chain(digest, &other.qualified), other.line.into());
    }
    let owner = symbol.owner_name();
    for name in [symbol.name(), owner].into_iter().filter(|name| !name.is_empty()) {
        let (mut line, mut end) = (0, 0);
        for at in memchr::memmem::find_iter(text, name) {
            if at < end {
                continue;
            }
            line += memchr::memchr_iter(b'\n', &text[end..at]).count() as u64;
            let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
            end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
            digest = hash::chain(hash::mix(digest, line), &text[start..end]);
        }
    }
    digest
}
