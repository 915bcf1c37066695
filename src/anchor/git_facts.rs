//! What git knows: what a file held at an anchor's commit, and what a removed file was renamed to.
//!
//! Each question is asked once, and those of many anchors go to one process. If git fails, nothing
//! is known, and the anchor's own hashes decide.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::profile::Profile;
use crate::base::RepoPath;
use crate::base::git::{Git, object_id};
use crate::map::Source;

/// Every command that follows an anchor loads the cached files, so beyond this many all are
/// dropped.
const MOST_FILES: usize = 1000;
/// Renames can form a cycle. No real file is renamed this often.
const MOST_RENAMES: usize = 16;
/// Keeps a command line far below the system's limit.
const PATHS_AT_ONCE: usize = 500;
/// Git's default of 1,000 files gives up on the very commits that move a whole tree.
const RENAME_LIMIT: &str = "-l5000";

/// Git's answers so far.
#[derive(Default, Serialize, Deserialize)]
pub struct GitFacts {
    /// By the name of a blob: the file's profile and then its symbols', or nothing if git has none.
    files: FxHashMap<String, Vec<Profile>>,
    /// The commit that `removals` holds for.
    pub head: Option<String>,
    removals: FxHashMap<RepoPath, Removal>,
    #[serde(skip)]
    pub is_unsaved: bool,
}

/// What the history says about a file that is not on disk.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Removal {
    /// It is still committed, or never was.
    None,
    Deleted,
    Renamed(RepoPath),
}

impl GitFacts {
    /// Reads the blobs with these names, each as a file of the path beside it.
    pub fn read_files(&mut self, git: &Git, mut wanted: Vec<(String, RepoPath)>) {
        if wanted.iter().all(|(name, _)| self.files.contains_key(name)) {
            return;
        }
        if self.files.len() > MOST_FILES + wanted.len() {
            self.files.clear();
        }
        wanted.retain(|(name, _)| !self.files.contains_key(name));
        let names: Vec<String> = wanted.iter().map(|(name, _)| name.clone()).collect();
        let mut blobs = git.blobs(&names).unwrap_or_default().into_iter();
        for (name, path) in wanted {
            let profiles = blobs.next().flatten().map(|bytes| {
                Profile::all_in(&path, &Source::from_bytes(path.clone(), &bytes).outline)
            });
            self.files.insert(name, profiles.unwrap_or_default());
        }
        self.is_unsaved = true;
    }

    pub fn file(&self, name: &str) -> &[Profile] {
        self.files.get(name).map_or(&[], Vec::as_slice)
    }

    /// Forgets the removals that the commits between the last `HEAD` and this one affect.
    pub fn move_to(&mut self, git: &Git, head: Option<String>) {
        if self.head == head {
            return;
        }
        let between = self.head.as_ref().zip(head.as_ref()).filter(|_| !self.removals.is_empty());
        match between
            .and_then(|(old, new)| additions_and_removals(git, &format!("{old}...{new}"), &[]))
        {
            Some(events) => events.iter().for_each(|event| drop(self.removals.remove(&event.path))),
            None => self.removals.clear(),
        }
        self.head = head;
        self.is_unsaved = true;
    }

    /// Asks git what these files were renamed to, and repeats that for the new names that are gone
    /// too.
    pub fn read_renames(
        &mut self,
        git: &Git,
        gone: &[RepoPath],
        exists: &dyn Fn(&RepoPath) -> bool,
    ) {
        let Some(head) = self.head.clone() else { return };
        for _ in 0..MOST_RENAMES {
            let ends = gone.iter().map(|path| self.latest_path(path, exists));
            let open = ends
                .filter(|end| !self.removals.contains_key(end) && !exists(end))
                .unique()
                .collect_vec();
            if open.is_empty() {
                return;
            }
            open.chunks(PATHS_AT_ONCE).for_each(|paths| self.read_removals(git, &head, paths));
            self.is_unsaved = true;
        }
    }

    /// The path that a removed file has now, or the last that it had.
    pub fn latest_path(&self, path: &RepoPath, exists: &dyn Fn(&RepoPath) -> bool) -> RepoPath {
        let mut path = path;
        for _ in 0..MOST_RENAMES {
            let Some(Removal::Renamed(next)) = self.removals.get(path) else { break };
            path = next;
            if exists(path) {
                break;
            }
        }
        path.clone()
    }

    pub fn was_deleted(&self, path: &RepoPath) -> bool {
        self.removals.get(path) == Some(&Removal::Deleted)
    }

    fn read_removals(&mut self, git: &Git, head: &str, paths: &[RepoPath]) {
        let mut seen = FxHashSet::default();
        let mut last = additions_and_removals(git, head, paths).unwrap_or_default();
        last.retain(|FileEvent { path, .. }| paths.contains(path) && seen.insert(path.clone()));
        let removed_by: FxHashMap<RepoPath, String> =
            last.into_iter().filter_map(|event| Some((event.path, event.removed_by?))).collect();
        for path in paths {
            let known =
                if removed_by.contains_key(path) { Removal::Deleted } else { Removal::None };
            self.removals.insert(path.clone(), known);
        }
        if removed_by.is_empty() {
            return;
        }
        let commits: String = removed_by.values().unique().map(|id| format!("{id}\n")).collect();
        let options =
            ["--stdin", "-r", "-z", "-M", RENAME_LIMIT, "--diff-filter=R", "--name-status"];
        let arguments = [&["diff-tree", "--relative"], &options[..]].concat();
        let output = git.run(&arguments, commits.as_bytes()).unwrap_or_default();
        let output = String::from_utf8_lossy(&output);
        let mut fields = output.split('\0');
        let mut commit = None;
        while let Some(field) = fields.next() {
            if !field.starts_with('R') {
                commit = object_id(field);
            } else if let [Some(old), Some(new)] = [(); 2].map(|()| RepoPath::new(fields.next()?))
                && commit.is_some()
                && removed_by.get(&old) == commit.as_ref()
            {
                self.removals.insert(old, Removal::Renamed(new));
            }
        }
    }
}

/// A commit added or removed a file.
struct FileEvent {
    path: RepoPath,
    /// The commit, if it removed the file.
    removed_by: Option<String>,
}

/// The newest first.
fn additions_and_removals(
    git: &Git,
    revisions: &str,
    paths: &[RepoPath],
) -> Option<Vec<FileEvent>> {
    let mut arguments = vec!["log", "-z", "--format=%H", "--name-status", "--diff-filter=AD"];
    arguments.extend([
        "--no-renames",
        "--no-follow",
        "--full-history",
        "--date-order",
        "--relative",
    ]);
    arguments.extend([revisions, "--"].into_iter().chain(paths.iter().map(|path| &**path)));
    let output = git.text(&arguments).ok()?;
    let mut fields = output.split('\0');
    let mut commit = None;
    let mut events = Vec::new();
    while let Some(field) = fields.next() {
        match field.trim() {
            "A" => {
                events.push(FileEvent { path: RepoPath::new(fields.next()?)?, removed_by: None })
            }
            "D" => events.push(FileEvent {
                path: RepoPath::new(fields.next()?)?,
                removed_by: commit.clone(),
            }),
            other => commit = object_id(other),
        }
    }
    Some(events)
}
