//! Finding the anchors that have moved into a file or a folder, although they were stored under
//! another path.
//!
//! Only a displaced anchor, one that is no longer in its stored place, can have moved. Those are
//! listed for each stored path, and listed again when that file or its anchors change.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cache::DisplacedAnchors;
use super::follow::{Follower, Renamed};
use super::place::is_in_file;
use super::profile::AnchorQuery;
use crate::base::platform::Stamp;
use crate::base::{RepoPath, Result};
use crate::map::{Code, Outline};
use crate::store::{Anchor, Store};

/// With more files than this to look at, the map's parallel parse is quicker than one by one.
const MOST_PARSED: usize = 32;

/// Which anchors to look for.
#[derive(Clone, Copy)]
pub enum Within<'a> {
    Files(&'a [RepoPath]),
    /// A file or a folder.
    Tree(&'a RepoPath),
}

impl Follower<'_> {
    /// The anchors that now lie within some place and were stored under another path.
    pub fn moved_into(&self, code: &Code, store: &Store, within: Within) -> Result<Vec<Anchor>> {
        let Displaced { mut gone, mut left } = self.displaced(code, store)?;
        if let Within::Files(paths) = within {
            // Most displaced anchors were lost long ago, and these few files quickly rule them out.
            let files: Vec<_> = paths.iter().filter_map(|p| Some((p, code.outline(p)?))).collect();
            let may_be_here = |query: &AnchorQuery| {
                let mut others = files.iter().filter(|(path, _)| **path != query.anchor.path);
                others.any(|(path, outline)| !query.candidates(path, outline).is_empty())
            };
            left.retain(|query| may_be_here(query));
            let mut renamed = self.follow_renames(code, gone.clone()).into_iter();
            gone.retain(|_| {
                renamed.next().is_some_and(|Renamed { query, path }| {
                    paths.contains(&path) || may_be_here(&query)
                })
            });
        } else {
            // Fills the cache with one git process for all of them.
            self.follow_renames(code, gone.clone());
        }
        let arrived = |query: Arc<AnchorQuery>| {
            let place = self.place(code, &query.anchor);
            let is_within = match within {
                Within::Files(paths) => paths.contains(&place.path),
                Within::Tree(path) => place.path == *path || place.path.is_in(path),
            };
            (is_within && place.path != query.anchor.path).then(|| query.anchor.clone())
        };
        let mut found: Vec<_> = gone.into_iter().chain(left).filter_map(arrived).collect();
        found.sort_by_cached_key(Anchor::identity);
        Ok(found)
    }

    /// The anchors that are not in their stored place.
    fn displaced(&self, code: &Code, store: &Store) -> Result<Displaced> {
        self.update_displaced(code, store)?;
        let mut gone = Vec::new();
        let mut left = Vec::new();
        let mut open = Vec::new();
        self.with_cache(|cache| {
            cache.in_memory.open.retain(|path, _| code.buffers.contains_key(path));
            for (path, displaced) in cache.displaced.iter().filter(|(_, s)| !s.anchors.is_empty()) {
                let list = if displaced.stamp.is_none() { &mut gone } else { &mut left };
                if !code.buffers.contains_key(path) {
                    list.extend(displaced.anchors.iter().cloned());
                }
            }
            for path in code.buffers.keys() {
                let Some(DisplacedAnchors { digest, .. }) = cache.displaced.get(path) else {
                    continue;
                };
                let known = cache.in_memory.open.get(path).filter(|(known, _)| known == digest);
                open.push((path, *digest, known.map(|(_, all)| all.clone())));
            }
        });
        for (path, digest, known) in open {
            let all = match known {
                Some(all) => all,
                None => {
                    let anchors = store.read("", |store| store.anchors_at(path))?;
                    let all: Queries =
                        anchors.iter().map(|a| Arc::new(AnchorQuery::new(a))).collect();
                    self.with_cache(|cache| {
                        cache.in_memory.open.insert(path.clone(), (digest, all.clone()))
                    });
                    all
                }
            };
            let outline = code.outline(path);
            left.extend(all.into_iter().filter(|query| is_displaced(&query.anchor, &outline)));
        }
        Ok(Displaced { gone, left })
    }

    /// Lists the displaced anchors again for each saved file that changed, or whose anchors did.
    fn update_displaced(&self, code: &Code, store: &Store) -> Result<()> {
        let map = code.map_without_scan();
        let checked = map
            .map(|map| self.generation(code, store).map(|at| (at, Arc::downgrade(map))))
            .transpose()?;
        let is_current = self.with_cache(|cache| {
            let both = cache.in_memory.checked.as_ref().zip(checked.as_ref());
            both.is_some_and(|(then, now)| then.0 == now.0 && then.1.ptr_eq(&now.1))
        });
        // A server that has no map yet draws again when it has.
        if is_current || (code.is_instant() && map.is_some_and(|map| map.files.is_empty())) {
            return Ok(());
        }
        let stamp = |path: &RepoPath| match map.and_then(|map| map.file(path)) {
            Some(file) => Some(file.stamp),
            None => path.stamp(&self.root().path).map(Stamp::settled),
        };
        let digests = store.read("", |store| store.anchored_paths())?;
        let mut stale: FxHashMap<_, _> = digests
            .into_iter()
            .map(|(path, digest)| (path.clone(), (digest, stamp(&path))))
            .collect();
        self.with_cache(|cache| {
            cache.displaced.retain(|path, _| stale.contains_key(path));
            stale.retain(|path, now| {
                let then =
                    cache.displaced.get(path).map(|displaced| (displaced.digest, displaced.stamp));
                then != Some(*now) || now.1 == Some(Stamp::default())
            });
        });
        if stale.len() > MOST_PARSED {
            code.map()?;
        }
        let paths: Vec<&RepoPath> = stale.keys().collect();
        let anchors: Vec<Vec<Anchor>> = match paths.is_empty() {
            true => Vec::new(),
            false => {
                store.read("", |store| paths.iter().map(|path| store.anchors_at(path)).collect())?
            }
        };
        let list = |(path, anchors): (&RepoPath, Vec<Anchor>)| {
            let (digest, stamp) = stale[path];
            // A whole file is in its place as long as it exists, which needs no parse.
            let has_symbols = anchors.iter().any(|anchor| anchor.symbol.is_some());
            let outline =
                if has_symbols { code.saved_outline(path) } else { stamp.map(|_| Arc::default()) };
            let displaced = anchors.iter().filter(|anchor| is_displaced(anchor, &outline));
            let anchors = displaced.map(|anchor| Arc::new(AnchorQuery::new(anchor))).collect();
            (path.clone(), DisplacedAnchors { digest, stamp, anchors })
        };
        let listed: Vec<_> = paths.into_iter().zip(anchors).map(list).collect();
        self.with_cache(|cache| {
            cache.is_unsaved |= !listed.is_empty();
            cache.displaced.extend(listed);
            cache.in_memory.checked = checked;
        });
        Ok(())
    }
}

type Queries = Vec<Arc<AnchorQuery>>;

struct Displaced {
    /// The anchors whose file is gone.
    gone: Queries,
    /// The anchors that have left a file which still exists.
    left: Queries,
}

fn is_displaced(anchor: &Anchor, outline: &Option<Arc<Outline>>) -> bool {
    outline.as_ref().is_none_or(|outline| !is_in_file(anchor, outline))
}
