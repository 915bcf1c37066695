//! The files that past commits changed together with some given files.

use rustc_hash::FxHashMap;

use super::history::History;
use crate::base::root::Root;
use crate::base::{RepoPath, hash};
use crate::map::Map;

/// Two commits in common are often chance.
const LEAST_COMMITS: u32 = 3;
/// Added to a file's commits before a share is taken, so that 1 of 1 ranks below 8 of 10.
const SMOOTHING: f32 = 3.0;

/// A file that has changed in the same commits as another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Together {
    pub path: RepoPath,
    /// The given file that it is most tied to.
    pub with: RepoPath,
    /// How many commits changed both.
    pub commits: u32,
    /// How many commits changed `with`.
    pub of: u32,
}

impl Together {
    /// Whether it is fair to say that `path` usually changes when `with` does.
    pub fn is_usual(&self) -> bool {
        self.commits >= LEAST_COMMITS && self.commits * 2 >= self.of
    }

    /// From 0 to 1: the estimated chance that a commit of `with` also changes `path`.
    pub fn strength(&self) -> f32 {
        self.commits as f32 / (self.of as f32 + SMOOTHING)
    }
}

/// Every other file of the map that shares a commit with one of `paths`, the strongest first.
pub(in crate::map) fn changed_with(root: &Root, map: &Map, paths: &[RepoPath]) -> Vec<Together> {
    let history = History::current(root).unwrap_or_default();
    count(history.changed_files(), paths, map.files.iter().map(|file| &file.path))
}

fn count<'a>(
    commits: impl Iterator<Item = &'a [u32]>,
    paths: &[RepoPath],
    existing: impl Iterator<Item = &'a RepoPath>,
) -> Vec<Together> {
    let given: FxHashMap<u32, usize> =
        paths.iter().enumerate().map(|(index, path)| (hash::short(path), index)).collect();
    let mut totals = vec![0; paths.len()];
    let mut shared: FxHashMap<u32, FxHashMap<usize, u32>> = FxHashMap::default();
    for files in commits {
        for &with in files.iter().filter_map(|file| given.get(file)) {
            totals[with] += 1;
            for other in files.iter().filter(|file| !given.contains_key(file)) {
                *shared.entry(*other).or_default().entry(with).or_default() += 1;
            }
        }
    }
    let order = |a: &Together, b: &Together| {
        let by_name = || (&a.path, &a.with).cmp(&(&b.path, &b.with));
        b.strength().total_cmp(&a.strength()).then_with(by_name)
    };
    let strongest = |path: &RepoPath| {
        let ties = shared.get(&hash::short(path))?.iter().map(|(&with, &commits)| Together {
            path: path.clone(),
            with: paths[with].clone(),
            commits,
            of: totals[with],
        });
        ties.min_by(order)
    };
    let mut together: Vec<Together> = existing.filter_map(strongest).collect();
    together.sort_by(order);
    together
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_existing_file_is_tied_to_its_strongest_partner() {
        let paths = |names: &str| Vec::from_iter(names.split(' ').filter_map(RepoPath::new));
        let commits = ["a x", "a x gone", "a b x y", "a", "b y", "z"]
            .map(|files| Vec::from_iter(files.split(' ').map(hash::short)));
        let existing = paths("a b x y z");
        let found = count(commits.iter().map(Vec::as_slice), &paths("a b"), existing.iter());
        let found = found.iter().map(|t| (&*t.path, &*t.with, t.commits, t.of, t.is_usual()));
        assert_eq!(Vec::from_iter(found), [("x", "a", 3, 4, true), ("y", "b", 2, 2, false)]);
    }
}
