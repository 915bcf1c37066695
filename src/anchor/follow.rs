//! Following an anchor that is not in its place, for one request.

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::cache::{Outlines, Trails};
use super::profile::Sought;
use super::successor::Scene;
use super::{Place, cache, in_place, rivals, successor};
use crate::base::git::{Git, object_id};
use crate::base::platform::Stamp;
use crate::base::root::Root;
use crate::base::{RepoPath, Result, distinct, hash, locked};
use crate::map::{Code, Map};
use crate::store::{Anchor, Store};

/// Keeps the trails of one root between requests. They are read on first need.
pub struct Tracker {
    root: Root,
    /// A server keeps what it learns to itself, since a lens has no time to write a file.
    long_lived: bool,
    trails: Mutex<Option<Trails>>,
}

impl Tracker {
    pub fn new(root: Root, long_lived: bool) -> Self {
        Self { root, long_lived, trails: Mutex::default() }
    }
}

pub struct Follower<'a> {
    tracker: &'a Tracker,
    outlines: OnceLock<Outlines>,
    knows_head: OnceLock<()>,
    generation: OnceLock<u64>,
    places: Mutex<FxHashMap<Anchor, Place>>,
}

impl Drop for Follower<'_> {
    fn drop(&mut self) {
        if !self.tracker.long_lived
            && let Some(trails) = locked(&self.tracker.trails).as_mut()
        {
            trails.keep(&self.tracker.root);
        }
    }
}

impl<'a> Follower<'a> {
    pub fn new(tracker: &'a Tracker) -> Self {
        let (outlines, knows_head, generation, places) = Default::default();
        Self { tracker, outlines, knows_head, generation, places }
    }

    /// The store's. An instant view writes nothing, so it asks once.
    pub fn generation(&self, code: &Code, store: &Store) -> Result<u64> {
        match self.generation.get().filter(|_| code.is_instant()) {
            Some(known) => Ok(*known),
            None => store.generation().inspect(|now| _ = self.generation.set(*now)),
        }
    }

    pub fn place(&self, code: &Code, anchor: &Anchor) -> Place {
        if let Some(outline) = code.outline(&anchor.path)
            && let Some(symbol) = in_place(anchor, &outline)
        {
            return Place::new(anchor, &anchor.path, &outline, symbol);
        }
        if let Some(known) = locked(&self.places).get(anchor) {
            return known.clone();
        }
        let place = self.follow(code, anchor).unwrap_or_else(|| Place::lost(anchor));
        locked(&self.places).insert(anchor.clone(), place.clone());
        place
    }

    /// Adds to a new anchor the marks of its look-alikes in other files.
    pub fn mark_rivals(&self, code: &Code, anchor: &mut Anchor) {
        let open: Vec<_> =
            code.buffers.keys().filter_map(|path| Some((path, code.outline(path)?))).collect();
        let sought = Sought::new(anchor);
        let near = |map: &Arc<Map>| {
            cache::outlines(map, |file| sought.may_be_in(&file.path, map.glances(file)))
        };
        let near = code.map().map(near).unwrap_or_default();
        let saved = near.iter().filter(|(path, _)| !code.buffers.contains_key(path));
        let files = saved.map(|(path, outline)| (path, outline));
        let files = files.chain(open.iter().map(|(path, outline)| (*path, &**outline)));
        let marks = rivals::elsewhere(anchor, files);
        anchor.rivals += &marks;
    }

    fn outlines(&self, code: &Code) -> &Outlines {
        let all = || code.map().map(|map| cache::outlines(map, |_| true)).unwrap_or_default();
        self.outlines.get_or_init(all)
    }

    pub(super) fn root(&self) -> &Root {
        &self.tracker.root
    }

    pub(super) fn with_trails<T>(&self, work: impl FnOnce(&mut Trails) -> T) -> T {
        work(locked(&self.tracker.trails).get_or_insert_with(|| Trails::open(self.root())))
    }

    /// Git, once the trails agree with its `HEAD`.
    fn git(&self, code: &Code, trails: &mut Trails) -> Option<&Git> {
        let git = self.root().git.as_ref()?;
        self.knows_head.get_or_init(|| {
            // Reading a packed `HEAD` takes a process, and whatever moves it writes the index.
            let index = Some(Stamp::read(&git.folder.join("index")));
            if std::mem::replace(&mut trails.live.index, index) != index || !code.is_instant() {
                trails.check_objects(&git.common);
                trails.past.move_to(git, git.head().commit);
            }
        });
        Some(git)
    }

    /// For anchors whose file is gone: each as it is to be sought, and its file's last name.
    pub(super) fn trace(
        &self,
        code: &Code,
        gone: Vec<Arc<Sought>>,
    ) -> Vec<(Arc<Sought>, RepoPath)> {
        let exists = |path: &RepoPath| code.has(path);
        let paths = distinct(gone.iter().map(|sought| sought.anchor.path.clone()));
        self.with_trails(|trails| {
            let git = if gone.is_empty() { None } else { self.git(code, trails) };
            let past = &mut trails.past;
            git.inspect(|git| past.trace(git, &paths, &exists));
            let name = |sought: Arc<Sought>| {
                let last = past.last_name(&sought.anchor.path, &exists);
                (sought, last)
            };
            let mut traced: Vec<_> = gone.into_iter().map(name).collect();
            let Some((git, head)) = git.zip(past.head.clone()) else { return traced };

            // An anchor with only a path, whose file has moved since `HEAD`, is sought as the
            // file that `HEAD` has.
            let mut bare: Vec<_> = traced.iter_mut().collect();
            bare.retain(|(sought, last)| {
                let is_bare = sought.profile.body.is_none() && sought.anchor.symbol.is_none();
                is_bare && !past.was_deleted(last) && !exists(last)
            });
            past.read(
                git,
                bare.iter().map(|(_, at)| (Git::file_at(&head, at), at.clone())).collect(),
            );
            for (sought, last) in bare {
                let Some(profile) = past.file(&Git::file_at(&head, last)).first().cloned() else {
                    continue;
                };
                let (path, commit) = (last.clone(), head.clone());
                let body = hash::hex(profile.body.unwrap_or_default());
                let anchor = Anchor { path, commit, body, ..Anchor::default() };
                *sought = Arc::new(Sought { anchor, profile });
            }
            traced
        })
    }

    fn follow(&self, code: &Code, anchor: &Anchor) -> Option<Place> {
        let sought = Arc::new(Sought::new(anchor));
        let (sought, home) = match code.outline(&anchor.path) {
            Some(_) => (sought, anchor.path.clone()),
            None => self.trace(code, vec![sought]).pop()?,
        };
        if let Some(outline) = code.outline(&home)
            && let Some(symbol) = in_place(anchor, &outline)
        {
            return Some(Place::new(anchor, &home, &outline, symbol));
        }
        if anchor.symbol.is_none() && sought.profile.body.is_none() {
            return None;
        }
        let map = code.map().ok()?;
        let mut paths =
            self.with_trails(|trails| trails.leads(&sought, map, || self.outlines(code)));
        paths.extend(code.buffers.keys().cloned().chain([home.clone()]));
        paths.sort();
        paths.dedup();
        let files: Vec<_> =
            paths.into_iter().filter_map(|path| Some((code.outline(&path)?, path))).collect();
        let scene = Scene::new(&sought, &home, &files);
        if scene.is_empty() {
            return None;
        }
        let found = self.with_trails(|trails| {
            let Anchor { path, blob, commit, .. } = &sought.anchor;
            let (blob, commit) = (object_id(blob), object_id(commit));
            let then = |path: &RepoPath| commit.as_ref().map(|commit| Git::file_at(commit, path));
            if let Some(git) = self.git(code, trails) {
                let named = scene.paths().chain([path]).map(|path| (then(path), path));
                let named = named.chain([(blob.clone(), path)]);
                let wanted = named.filter_map(|(name, path)| Some((name?, path.clone())));
                trails.past.read(git, distinct(wanted));
            }
            let file = |name: Option<String>| name.map_or(&[][..], |name| trails.past.file(&name));
            // Git has no blob of a file that was dirty, but the commit has most of its neighbours.
            let own = Some(file(blob)).filter(|own| !own.is_empty()).unwrap_or(file(then(path)));
            successor::choose(&scene, own, &|path| file(then(path)))
        })?;
        Some(Place::new(anchor, found.path, found.outline, found.symbol))
    }
}
