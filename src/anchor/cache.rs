//! What has been found out while following anchors. A server keeps it in memory, and commands keep
//! it in `cache/`.
//!
//! No final place is kept, only the data that places are chosen from, and each part says which
//! files it came from. So an edit costs one look at the edited file, and leaves nothing stale.

use std::path::Path;
use std::sync::{Arc, Weak};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::git_facts::GitFacts;
use super::profile::AnchorQuery;
use crate::base::fs::ChecksummedFile;
use crate::base::platform::Stamp;
use crate::base::root::Root;
use crate::base::{RepoPath, hash};
use crate::map::syntax::language;
use crate::map::{FileEntry, Map, Outline};

const CACHE_FILE: &str = "cache/anchors";
/// Anchors of forgotten records stay in the cache until there are this many. Then all are dropped.
const MOST_ANCHORS: usize = 4000;

/// The cached data of one repository.
#[derive(Default, Serialize, Deserialize)]
pub struct ResolutionCache {
    pub git_facts: GitFacts,
    /// Changes when git fetches or prunes objects, and so may answer differently.
    objects: u64,
    /// The version of each file of the map that `candidate_files` holds for.
    versions: FxHashSet<u64>,
    /// By the identity of an anchor, the saved files that hold a candidate for it.
    candidate_files: FxHashMap<u64, CandidateFiles>,
    /// For each stored path, the anchors that are not in their place in the saved file.
    pub displaced: FxHashMap<RepoPath, DisplacedAnchors>,
    #[serde(skip)]
    pub is_unsaved: bool,
    #[serde(skip)]
    pub in_memory: InMemory,
}

/// The anchors of one path that are not in their place in the saved file.
#[derive(Serialize, Deserialize)]
pub struct DisplacedAnchors {
    /// The store's digest of the path's anchors when these were found.
    pub digest: i64,
    /// The file's stamp at that time, or `None` if it was gone.
    pub stamp: Option<Stamp>,
    pub anchors: Vec<Arc<AnchorQuery>>,
}

#[derive(Serialize, Deserialize)]
struct CandidateFiles {
    query: AnchorQuery,
    paths: Vec<RepoPath>,
}

/// The part that is never saved.
#[derive(Default)]
pub struct InMemory {
    /// The map that `candidate_files` was last updated for.
    map: Weak<Map>,
    /// The generation of the store and the map for which `displaced` was last checked.
    pub checked: Option<(u64, Weak<Map>)>,
    /// The stamp of git's index when `HEAD` was last read.
    pub index: Option<Option<Stamp>>,
    /// All the anchors of each open file, with the store's digest of them.
    pub open: FxHashMap<RepoPath, (i64, Vec<Arc<AnchorQuery>>)>,
}

impl ChecksummedFile for ResolutionCache {
    const LAYOUT: u64 = language::cache_layout(1);
}

/// Files with their outlines.
pub type Outlines = Vec<(RepoPath, Outline)>;

/// Decodes the outlines of the wanted files.
pub fn outlines(map: &Map, wanted: impl Fn(&FileEntry) -> bool + Sync) -> Outlines {
    let files = map.files.par_iter().with_min_len(64).filter(|file| wanted(file));
    files.filter_map(|file| Some((file.path.clone(), map.outline(file)?))).collect()
}

fn version(file: &FileEntry) -> u64 {
    hash::chain(file.content.unwrap_or_default(), &*file.path)
}

fn with_candidates(query: &AnchorQuery, files: &Outlines) -> impl Iterator<Item = RepoPath> {
    let holds =
        |(path, outline): &&(RepoPath, Outline)| !query.candidates(path, outline).is_empty();
    files.iter().filter(holds).map(|(path, _)| path.clone())
}

impl ResolutionCache {
    pub fn load_or_default(root: &Root) -> Self {
        Self::from_cache(&root.path, CACHE_FILE).unwrap_or_default()
    }

    pub fn save_if_changed(&mut self, root: &Root) {
        if std::mem::take(&mut self.is_unsaved) | std::mem::take(&mut self.git_facts.is_unsaved) {
            self.to_cache(&root.path, CACHE_FILE);
        }
    }

    /// Forgets what git said if it has fetched or pruned objects since.
    pub fn check_objects(&mut self, git_folder: &Path) {
        let written =
            |name| git_folder.join(name).metadata().and_then(|found| found.modified()).ok();
        let objects = hash::digest(format!("{:?}", ["objects/pack", "shallow"].map(written)));
        if std::mem::replace(&mut self.objects, objects) != objects {
            self.git_facts = GitFacts::default();
        }
    }

    /// The saved files that hold a candidate. Only a new anchor needs the outlines of `all` files.
    pub fn candidate_files<'a>(
        &mut self,
        query: &AnchorQuery,
        map: &Arc<Map>,
        all: impl FnOnce() -> &'a Outlines,
    ) -> Vec<RepoPath> {
        self.catch_up(map);
        let entry = self.candidate_files.entry(query.anchor.identity()).or_insert_with(|| {
            self.is_unsaved = true;
            CandidateFiles { query: query.clone(), paths: with_candidates(query, all()).collect() }
        });
        entry.paths.clone()
    }

    /// Updates `candidate_files` for the files that differ from the last map.
    fn catch_up(&mut self, map: &Arc<Map>) {
        if std::mem::replace(&mut self.in_memory.map, Arc::downgrade(map))
            .ptr_eq(&self.in_memory.map)
        {
            return;
        }
        let versions: FxHashSet<u64> = map.files.iter().map(version).collect();
        if versions == self.versions {
            return;
        }
        if self.candidate_files.len() > MOST_ANCHORS {
            self.candidate_files.clear();
        }
        let old = std::mem::replace(&mut self.versions, versions);
        let is_new = |file: &FileEntry| !old.contains(&version(file));
        let new = if self.candidate_files.is_empty() { Vec::new() } else { outlines(map, is_new) };
        for CandidateFiles { query, paths } in self.candidate_files.values_mut() {
            paths.retain(|path| map.file(path).is_some_and(|file| !is_new(file)));
            paths.extend(with_candidates(query, &new));
        }
        self.is_unsaved = true;
    }
}
