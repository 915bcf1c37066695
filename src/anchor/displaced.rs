//! The way back: from a place in today's code to the anchors that were stored under another.
//!
//! Only an anchor that is not in its place can have come from elsewhere. Those are listed for each
//! stored path, and listed again when that file or its anchors change.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cache::Strays;
use super::profile::Sought;
use super::{Follower, in_place};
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
        let (mut gone, mut left) = self.strays(code, store)?;
        if let Within::Files(paths) = within {
            // Most strays are long lost, and a glance at these few files rules them out.
            let files: Vec<_> = paths.iter().filter_map(|p| Some((p, code.outline(p)?))).collect();
            let may_be_here = |sought: &Sought| {
                let mut others = files.iter().filter(|(path, _)| **path != sought.anchor.path);
                others.any(|(path, outline)| !sought.candidates(path, outline).is_empty())
            };
            left.retain(|sought| may_be_here(sought));
            let mut traced = self.trace(code, gone.clone()).into_iter();
            gone.retain(|_| {
                traced
                    .next()
                    .is_some_and(|(sought, last)| paths.contains(&last) || may_be_here(&sought))
            });
        } else {
            // One question to git for all of them.
            self.trace(code, gone.clone());
        }
        let arrived = |sought: Arc<Sought>| {
            let place = self.place(code, &sought.anchor);
            let is_within = match within {
                Within::Files(paths) => paths.contains(&place.path),
                Within::Tree(path) => place.path == *path || place.path.is_in(path),
            };
            (is_within && place.path != sought.anchor.path).then(|| sought.anchor.clone())
        };
        let mut found: Vec<_> = gone.into_iter().chain(left).filter_map(arrived).collect();
        found.sort_by_cached_key(Anchor::identity);
        Ok(found)
    }

    /// The anchors that are not in their place: those whose file is gone, and the others.
    fn strays(&self, code: &Code, store: &Store) -> Result<(Soughts, Soughts)> {
        self.list_saved_strays(code, store)?;
        let (mut gone, mut left, mut open) = (Vec::new(), Vec::new(), Vec::new());
        self.with_trails(|trails| {
            trails.live.open.retain(|path, _| code.buffers.contains_key(path));
            for (path, strays) in trails.strays.iter().filter(|(_, s)| !s.anchors.is_empty()) {
                let list = if strays.stamp.is_none() { &mut gone } else { &mut left };
                if !code.buffers.contains_key(path) {
                    list.extend(strays.anchors.iter().cloned());
                }
            }
            for path in code.buffers.keys() {
                let Some(Strays { digest, .. }) = trails.strays.get(path) else { continue };
                let known = trails.live.open.get(path).filter(|(known, _)| known == digest);
                open.push((path, *digest, known.map(|(_, all)| all.clone())));
            }
        });
        for (path, digest, known) in open {
            let all = match known {
                Some(all) => all,
                None => {
                    let anchors = store.read("", |store| store.anchors_at(path))?;
                    let all: Soughts = anchors.iter().map(|a| Arc::new(Sought::new(a))).collect();
                    self.with_trails(|t| t.live.open.insert(path.clone(), (digest, all.clone())));
                    all
                }
            };
            let outline = code.outline(path);
            left.extend(all.into_iter().filter(|sought| is_stray(&sought.anchor, &outline)));
        }
        Ok((gone, left))
    }

    fn list_saved_strays(&self, code: &Code, store: &Store) -> Result<()> {
        let map = code.map_at_hand();
        let checked = map
            .map(|map| self.generation(code, store).map(|at| (at, Arc::downgrade(map))))
            .transpose()?;
        let is_current = self.with_trails(|trails| {
            let both = trails.live.checked.as_ref().zip(checked.as_ref());
            both.is_some_and(|(then, now)| then.0 == now.0 && then.1.ptr_eq(&now.1))
        });
        // A server that has no map yet draws again when it has.
        if is_current || (code.is_instant() && map.is_some_and(|map| map.files.is_empty())) {
            return Ok(());
        }
        let stamp = |path: &RepoPath| match map.and_then(|map| map.file(path)) {
            Some(file) => Some(file.stamp),
            None => Stamp::read(&self.root().path.join(&**path)).map(Stamp::settled),
        };
        let digests = store.read("", |store| store.anchored_paths())?;
        let mut stale: FxHashMap<_, _> = digests
            .into_iter()
            .map(|(path, digest)| (path.clone(), (digest, stamp(&path))))
            .collect();
        self.with_trails(|trails| {
            trails.strays.retain(|path, _| stale.contains_key(path));
            stale.retain(|path, now| {
                let then = trails.strays.get(path).map(|strays| (strays.digest, strays.stamp));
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
            let strays = anchors.iter().filter(|anchor| is_stray(anchor, &outline));
            let anchors = strays.map(|anchor| Arc::new(Sought::new(anchor))).collect();
            (path.clone(), Strays { digest, stamp, anchors })
        };
        let listed: Vec<_> = paths.into_iter().zip(anchors).map(list).collect();
        self.with_trails(|trails| {
            trails.changed |= !listed.is_empty();
            trails.strays.extend(listed);
            trails.live.checked = checked;
        });
        Ok(())
    }
}

type Soughts = Vec<Arc<Sought>>;

fn is_stray(anchor: &Anchor, outline: &Option<Arc<Outline>>) -> bool {
    outline.as_ref().is_none_or(|outline| in_place(anchor, outline).is_none())
}
