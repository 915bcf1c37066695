//! What git knows: what a file held at an anchor's commit, and where a file went when it left.
//!
//! Each question is asked once, and those of many anchors go to one process. A git that fails
//! knows nothing, which leaves the anchor's own marks to decide.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::profile::Profile;
use crate::base::git::{Git, object_id};
use crate::base::{RepoPath, distinct};
use crate::map::Source;

/// Every command that follows an anchor reads these, so past this many they start afresh.
const MOST_FILES: usize = 1000;
/// Names can go round in a circle; no real file is renamed this often.
const MOST_RENAMES: usize = 16;
/// Keeps a command line far below the system's limit.
const PATHS_AT_ONCE: usize = 500;
/// Git's default of 1,000 files gives up on the very commits that move a whole tree.
const RENAME_LIMIT: &str = "-l5000";

#[derive(Default, Serialize, Deserialize)]
pub struct Past {
    /// By the name of a blob: the file's profile and then its symbols', or nothing if git has none.
    files: FxHashMap<String, Vec<Profile>>,
    /// The commit that `departures` holds for.
    pub head: Option<String>,
    departures: FxHashMap<RepoPath, Departure>,
    #[serde(skip)]
    pub learned: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Departure {
    /// It is still committed, or never was.
    None,
    Deleted,
    Renamed(RepoPath),
}

impl Past {
    /// Reads the blobs with these names, each as a file of the path beside it.
    pub fn read(&mut self, git: &Git, mut wanted: Vec<(String, RepoPath)>) {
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
                let outline = Source::from_bytes(path.clone(), &bytes).outline;
                let all = std::iter::once(None).chain(outline.symbols.iter().map(Some));
                all.map(|symbol| Profile::of(&path, &outline, symbol)).collect()
            });
            self.files.insert(name, profiles.unwrap_or_default());
        }
        self.learned = true;
    }

    pub fn file(&self, name: &str) -> &[Profile] {
        self.files.get(name).map_or(&[], Vec::as_slice)
    }

    /// Forgets the departures that the commits between the last `HEAD` and this one bear on.
    pub fn move_to(&mut self, git: &Git, head: Option<String>) {
        if self.head == head {
            return;
        }
        let between = self.head.as_ref().zip(head.as_ref()).filter(|_| !self.departures.is_empty());
        match between.and_then(|(old, new)| comings_and_goings(git, &format!("{old}...{new}"), &[]))
        {
            Some(events) => events.iter().for_each(|(_, path)| drop(self.departures.remove(path))),
            None => self.departures.clear(),
        }
        (self.head, self.learned) = (head, true);
    }

    /// Asks where these files went, and then where those went that are gone in their turn.
    pub fn trace(&mut self, git: &Git, gone: &[RepoPath], exists: &dyn Fn(&RepoPath) -> bool) {
        let Some(head) = self.head.clone() else { return };
        for _ in 0..MOST_RENAMES {
            let ends = gone.iter().map(|path| self.last_name(path, exists));
            let open =
                distinct(ends.filter(|end| !self.departures.contains_key(end) && !exists(end)));
            if open.is_empty() {
                return;
            }
            open.chunks(PATHS_AT_ONCE).for_each(|paths| self.ask_departures(git, &head, paths));
            self.learned = true;
        }
    }

    /// The name that a file which is gone has now, or the last that it had.
    pub fn last_name(&self, path: &RepoPath, exists: &dyn Fn(&RepoPath) -> bool) -> RepoPath {
        let mut path = path;
        for _ in 0..MOST_RENAMES {
            let Some(Departure::Renamed(next)) = self.departures.get(path) else { break };
            path = next;
            if exists(path) {
                break;
            }
        }
        path.clone()
    }

    pub fn was_deleted(&self, path: &RepoPath) -> bool {
        self.departures.get(path) == Some(&Departure::Deleted)
    }

    fn ask_departures(&mut self, git: &Git, head: &str, paths: &[RepoPath]) {
        let mut seen = FxHashSet::default();
        let mut last = comings_and_goings(git, head, paths).unwrap_or_default();
        last.retain(|(_, path)| paths.contains(path) && seen.insert(path.clone()));
        let removals: FxHashMap<RepoPath, String> =
            last.into_iter().filter_map(|(removal, path)| Some((path, removal?))).collect();
        for path in paths {
            let known =
                if removals.contains_key(path) { Departure::Deleted } else { Departure::None };
            self.departures.insert(path.clone(), known);
        }
        if removals.is_empty() {
            return;
        }
        let commits: String =
            distinct(removals.values()).iter().map(|id| format!("{id}\n")).collect();
        let options =
            ["--stdin", "-r", "-z", "-M", RENAME_LIMIT, "--diff-filter=R", "--name-status"];
        let arguments = [&["diff-tree", "--relative"], &options[..]].concat();
        let output = git.run(&arguments, commits.as_bytes()).unwrap_or_default();
        let output = String::from_utf8_lossy(&output);
        let (mut fields, mut commit) = (output.split('\0'), None);
        while let Some(field) = fields.next() {
            if !field.starts_with('R') {
                commit = object_id(field);
            } else if let [Some(old), Some(new)] = [(); 2].map(|()| RepoPath::new(fields.next()?))
                && commit.is_some()
                && removals.get(&old) == commit.as_ref()
            {
                self.departures.insert(old, Departure::Renamed(new));
            }
        }
    }
}

/// Each time that a file was added or removed, the newest first, with the commit of a removal.
fn comings_and_goings(
    git: &Git,
    revisions: &str,
    paths: &[RepoPath],
) -> Option<Vec<(Option<String>, RepoPath)>> {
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
    let (mut fields, mut commit, mut events) = (output.split('\0'), None, Vec::new());
    while let Some(field) = fields.next() {
        match field.trim() {
            "A" => events.push((None, RepoPath::new(fields.next()?)?)),
            "D" => events.push((commit.clone(), RepoPath::new(fields.next()?)?)),
            other => commit = object_id(other),
        }
    }
    Some(events)
}
