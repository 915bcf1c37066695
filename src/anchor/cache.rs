//! What following has found out so far: in memory for a server, and in `cache/` between commands.
//!
//! No verdict is kept, only what leads to one, and each part says which files it came from. So an
//! edit costs a look at the edited file, and nothing stale outlives it.

use std::path::Path;
use std::sync::{Arc, Weak};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::past::Past;
use super::profile::Sought;
use crate::base::fs::ChecksummedFile;
use crate::base::platform::Stamp;
use crate::base::root::Root;
use crate::base::{RepoPath, hash};
use crate::map::{FileEntry, Map, Outline};

const CACHE_FILE: &str = "cache/anchors";
/// Anchors of forgotten records stay here until there are this many, and then all start afresh.
const MOST_LEADS: usize = 4000;

#[derive(Default, Serialize, Deserialize)]
pub struct Trails {
    pub past: Past,
    /// Changes when git fetches or prunes objects, and so may answer differently.
    objects: u64,
    /// The version of each file of the map that `leads` holds for.
    versions: FxHashSet<u64>,
    /// By the identity of an anchor, the saved files that hold a candidate for it.
    leads: FxHashMap<u64, (Sought, Vec<RepoPath>)>,
    /// For each stored path, the anchors that are not in their place in the saved file.
    pub strays: FxHashMap<RepoPath, Strays>,
    #[serde(skip)]
    pub changed: bool,
    #[serde(skip)]
    pub live: Live,
}

#[derive(Serialize, Deserialize)]
pub struct Strays {
    /// What the store said of the path's anchors, and the file's stamp, when these were found.
    pub digest: i64,
    pub stamp: Option<Stamp>,
    pub anchors: Vec<Arc<Sought>>,
}

/// The part that is never saved.
#[derive(Default)]
pub struct Live {
    led: Weak<Map>,
    /// The generation of the store and the map for which `strays` was last checked.
    pub checked: Option<(u64, Weak<Map>)>,
    /// The stamp of git's index when `HEAD` was last read.
    pub index: Option<Option<Stamp>>,
    /// All the anchors of each open file, with the store's digest of them.
    pub open: FxHashMap<RepoPath, (i64, Vec<Arc<Sought>>)>,
}

impl ChecksummedFile for Trails {
    const LAYOUT: u64 = 1;
}

pub type Outlines = Vec<(RepoPath, Outline)>;

pub fn outlines(map: &Map, wanted: impl Fn(&FileEntry) -> bool + Sync) -> Outlines {
    let files = map.files.par_iter().with_min_len(64).filter(|file| wanted(file));
    files.filter_map(|file| Some((file.path.clone(), map.outline(file)?))).collect()
}

fn version(file: &FileEntry) -> u64 {
    hash::chain(file.content.unwrap_or_default(), &*file.path)
}

fn holding(sought: &Sought, files: &Outlines) -> impl Iterator<Item = RepoPath> {
    let holds =
        |(path, outline): &&(RepoPath, Outline)| !sought.candidates(path, outline).is_empty();
    files.iter().filter(holds).map(|(path, _)| path.clone())
}

impl Trails {
    pub fn open(root: &Root) -> Self {
        Self::from_cache(&root.path, CACHE_FILE).unwrap_or_default()
    }

    pub fn keep(&mut self, root: &Root) {
        if std::mem::take(&mut self.changed) | std::mem::take(&mut self.past.learned) {
            self.to_cache(&root.path, CACHE_FILE);
        }
    }

    /// Forgets what git said if its objects are not those that it had then.
    pub fn check_objects(&mut self, git_folder: &Path) {
        let written =
            |name| git_folder.join(name).metadata().and_then(|found| found.modified()).ok();
        let objects = hash::of(format!("{:?}", ["objects/pack", "shallow"].map(written)));
        if std::mem::replace(&mut self.objects, objects) != objects {
            self.past = Past::default();
        }
    }

    /// The saved files that hold a candidate. Only a new anchor needs the outlines of `all` files.
    pub fn leads<'a>(
        &mut self,
        sought: &Sought,
        map: &Arc<Map>,
        all: impl FnOnce() -> &'a Outlines,
    ) -> Vec<RepoPath> {
        self.catch_up(map);
        let entry = self.leads.entry(sought.anchor.identity()).or_insert_with(|| {
            self.changed = true;
            (sought.clone(), holding(sought, all()).collect())
        });
        entry.1.clone()
    }

    fn catch_up(&mut self, map: &Arc<Map>) {
        if std::mem::replace(&mut self.live.led, Arc::downgrade(map)).ptr_eq(&self.live.led) {
            return;
        }
        let versions: FxHashSet<u64> = map.files.iter().map(version).collect();
        if versions == self.versions {
            return;
        }
        if self.leads.len() > MOST_LEADS {
            self.leads.clear();
        }
        let old = std::mem::replace(&mut self.versions, versions);
        let is_new = |file: &FileEntry| !old.contains(&version(file));
        let new = if self.leads.is_empty() { Vec::new() } else { outlines(map, is_new) };
        for (sought, paths) in self.leads.values_mut() {
            paths.retain(|path| map.file(path).is_some_and(|file| !is_new(file)));
            paths.extend(holding(sought, &new));
        }
        self.changed = true;
    }
}
