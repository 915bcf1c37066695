//! Following an anchor for one request: gathering the files that may hold its code, and what git
//! knows of them.

use std::sync::{Arc, Mutex, OnceLock};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::cache::{Outlines, ResolutionCache};
use super::place::{Place, in_file};
use super::profile::AnchorQuery;
use super::successor::Candidates;
use super::{cache, rivals, successor};
use crate::base::git::{Git, object_id};
use crate::base::platform::Stamp;
use crate::base::root::Root;
use crate::base::{RepoPath, Result, hash, locked};
use crate::map::{Code, Map};
use crate::store::{Anchor, Store};

/// Keeps the cache of one repository between requests. It is read on first need.
pub struct Tracker {
    root: Root,
    /// A server never saves the cache, since drawing a lens has no time to write a file.
    long_lived: bool,
    cache: Mutex<Option<ResolutionCache>>,
}

impl Tracker {
    pub fn new(root: Root, long_lived: bool) -> Self {
        Self { root, long_lived, cache: Mutex::default() }
    }
}

/// Follows anchors for one request, and remembers the places that it found. Dropping it saves a
/// command's cache.
pub struct Follower<'a> {
    tracker: &'a Tracker,
    outlines: OnceLock<Outlines>,
    head_checked: OnceLock<()>,
    generation: OnceLock<u64>,
    places: Mutex<FxHashMap<Anchor, Place>>,
    /// The marks found for each new anchor. Many pending changes may end in the same function.
    rivals: Mutex<FxHashMap<Anchor, String>>,
}

/// An anchor with the path that its file has now, or had last.
pub(super) struct Renamed {
    pub query: Arc<AnchorQuery>,
    pub path: RepoPath,
}

impl Drop for Follower<'_> {
    fn drop(&mut self) {
        if !self.tracker.long_lived
            && let Some(cache) = locked(&self.tracker.cache).as_mut()
        {
            cache.save_if_changed(&self.tracker.root);
        }
    }
}

impl<'a> Follower<'a> {
    pub fn new(tracker: &'a Tracker) -> Self {
        let (outlines, head_checked, generation, places, rivals) = Default::default();
        Self { tracker, outlines, head_checked, generation, places, rivals }
    }

    /// The store's generation. An instant view writes nothing, so it asks only once.
    pub fn generation(&self, code: &Code, store: &Store) -> Result<u64> {
        match self.generation.get().filter(|_| code.is_instant()) {
            Some(known) => Ok(*known),
            None => store.generation().inspect(|now| _ = self.generation.set(*now)),
        }
    }

    /// Where the anchor's code is now.
    pub fn place(&self, code: &Code, anchor: &Anchor) -> Place {
        if let Some(outline) = code.outline(&anchor.path)
            && let Some(place) = in_file(anchor, &anchor.path, &outline)
        {
            return place;
        }
        if let Some(known) = locked(&self.places).get(anchor) {
            return known.clone();
        }
        let place = self.follow(code, anchor).unwrap_or_else(|| Place::lost(anchor));
        locked(&self.places).insert(anchor.clone(), place.clone());
        place
    }

    /// Adds to a new anchor the marks of similar code in other files.
    pub fn mark_rivals(&self, code: &Code, anchor: &mut Anchor) {
        let known = locked(&self.rivals).get(anchor).cloned();
        let marks = known.unwrap_or_else(|| Self::find_rivals(code, anchor));
        locked(&self.rivals).insert(anchor.clone(), marks.clone());
        anchor.rivals += &marks;
    }

    fn find_rivals(code: &Code, anchor: &Anchor) -> String {
        let open: Vec<_> =
            code.buffers.keys().filter_map(|path| Some((path, code.outline(path)?))).collect();
        let query = AnchorQuery::new(anchor);
        let near = |map: &Arc<Map>| {
            cache::outlines(map, |file| query.may_be_in(&file.path, map.symbol_headers(file)))
        };
        let near = code.map().map(near).unwrap_or_default();
        let saved = near.iter().filter(|(path, _)| !code.buffers.contains_key(path));
        let files = saved.map(|(path, outline)| (path, outline));
        let files = files.chain(open.iter().map(|(path, outline)| (*path, &**outline)));
        rivals::in_other_files(anchor, files)
    }

    fn outlines(&self, code: &Code) -> &Outlines {
        let all = || code.map().map(|map| cache::outlines(map, |_| true)).unwrap_or_default();
        self.outlines.get_or_init(all)
    }

    pub(super) fn root(&self) -> &Root {
        &self.tracker.root
    }

    pub(super) fn with_cache<T>(&self, work: impl FnOnce(&mut ResolutionCache) -> T) -> T {
        work(
            locked(&self.tracker.cache)
                .get_or_insert_with(|| ResolutionCache::load_or_default(self.root())),
        )
    }

    /// Git, after the cache has been brought up to date with its `HEAD`.
    fn git(&self, code: &Code, cache: &mut ResolutionCache) -> Option<&Git> {
        let git = self.root().git.as_ref()?;
        self.head_checked.get_or_init(|| {
            // Reading a packed `HEAD` takes a process, and whatever moves it writes the index.
            let index = Some(Stamp::read(&git.folder.join("index")));
            if std::mem::replace(&mut cache.in_memory.index, index) != index || !code.is_instant() {
                cache.check_objects(&git.common);
                cache.git_facts.move_to(git, git.head().commit);
            }
        });
        Some(git)
    }

    /// For anchors whose file is gone, asks git what that file was renamed to.
    pub(super) fn follow_renames(&self, code: &Code, gone: Vec<Arc<AnchorQuery>>) -> Vec<Renamed> {
        let exists = |path: &RepoPath| code.has(path);
        let paths = gone.iter().map(|query| query.anchor.path.clone()).unique().collect_vec();
        self.with_cache(|cache| {
            let git = if gone.is_empty() { None } else { self.git(code, cache) };
            let git_facts = &mut cache.git_facts;
            git.inspect(|git| git_facts.read_renames(git, &paths, &exists));
            let name = |query: Arc<AnchorQuery>| {
                let last = git_facts.latest_path(&query.anchor.path, &exists);
                Renamed { query, path: last }
            };
            let mut renamed: Vec<_> = gone.into_iter().map(name).collect();
            let Some((git, head)) = git.zip(git_facts.head.clone()) else { return renamed };

            // An anchor with only a path has no hashes to compare. If its file has moved since
            // `HEAD`, it takes those of the file that `HEAD` has.
            let mut bare: Vec<_> = renamed.iter_mut().collect();
            bare.retain(|Renamed { query, path: last }| {
                let is_bare = query.profile.body.is_none() && query.anchor.symbol.is_none();
                is_bare && !git_facts.was_deleted(last) && !exists(last)
            });
            git_facts.read_files(
                git,
                bare.iter()
                    .map(|Renamed { path, .. }| (Git::file_at(&head, path), path.clone()))
                    .collect(),
            );
            for Renamed { query, path: last } in bare {
                let Some(profile) = git_facts.file(&Git::file_at(&head, last)).first().cloned()
                else {
                    continue;
                };
                let path = last.clone();
                let commit = head.clone();
                let body = hash::hex(profile.body.unwrap_or_default());
                let anchor = Anchor { path, commit, body, ..Anchor::default() };
                *query = Arc::new(AnchorQuery { anchor, profile });
            }
            renamed
        })
    }

    /// Searches for an anchor that is not in its stored place.
    fn follow(&self, code: &Code, anchor: &Anchor) -> Option<Place> {
        let query = Arc::new(AnchorQuery::new(anchor));
        let Renamed { query, path: own_path } = match code.outline(&anchor.path) {
            Some(_) => Renamed { query, path: anchor.path.clone() },
            None => self.follow_renames(code, vec![query]).pop()?,
        };
        if let Some(outline) = code.outline(&own_path)
            && let Some(place) = in_file(anchor, &own_path, &outline)
        {
            return Some(place);
        }
        if anchor.symbol.is_none() && query.profile.body.is_none() {
            return None;
        }
        let map = code.map().ok()?;
        let mut paths =
            self.with_cache(|cache| cache.candidate_files(&query, map, || self.outlines(code)));
        paths.extend(code.buffers.keys().cloned().chain([own_path.clone()]));
        paths.sort();
        paths.dedup();
        let files: Vec<_> =
            paths.into_iter().filter_map(|path| Some((code.outline(&path)?, path))).collect();
        let candidates = Candidates::new(&query, &own_path, &files);
        if candidates.is_empty() {
            return None;
        }
        let found = self.with_cache(|cache| {
            let Anchor { path, blob, commit, .. } = &query.anchor;
            let blob = object_id(blob);
            let commit = object_id(commit);
            let at_commit =
                |path: &RepoPath| commit.as_ref().map(|commit| Git::file_at(commit, path));
            if let Some(git) = self.git(code, cache) {
                let named = candidates.paths().chain([path]).map(|path| (at_commit(path), path));
                let named = named.chain([(blob.clone(), path)]);
                let wanted = named.filter_map(|(name, path)| Some((name?, path.clone())));
                cache.git_facts.read_files(git, wanted.unique().collect());
            }
            let file =
                |name: Option<String>| name.map_or(&[][..], |name| cache.git_facts.file(&name));
            // Git has no blob of a file that was dirty, but the commit has most of its neighbours.
            let own =
                Some(file(blob)).filter(|own| !own.is_empty()).unwrap_or(file(at_commit(path)));
            successor::choose(&candidates, own, &|path| file(at_commit(path)))
        })?;
        Some(Place::new(anchor, found.path, found.outline, found.symbol))
    }
}
