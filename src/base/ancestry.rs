//! The newest commits of `HEAD`, so that asking whether it has a commit starts no process.

use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::fs::ChecksummedFile;
use super::git::Git;
use super::hash;

const CACHE_FILE: &str = "cache/ancestry";
pub const MOST_COMMITS: usize = 5000;
/// How far below `HEAD` the earlier one is looked for.
const MOST_ADDED: usize = 50;

/// The commits that one `HEAD` descends from, as far as `MOST_COMMITS` go.
#[derive(Default, Serialize, Deserialize)]
pub struct Ancestry {
    head: ListedHead,
    /// The hash of each id with the commit's time in seconds, the newest first.
    commits: Vec<(u64, i64)>,
    sorted_hashes: Vec<u64>,
}

impl ChecksummedFile for Ancestry {
    const LAYOUT: u64 = 2;
}

impl Ancestry {
    /// Runs git, unless the cache is current.
    pub fn load(root: &Path, git: &Git, head: &str) -> Self {
        let known = Self::from_cache(root, CACHE_FILE).unwrap_or_default();
        if known.head.is(head) {
            return known;
        }
        let listing = Listing::read(git, head, &known.head, &[]);
        let earlier = if listing.is_addition { known.commits } else { Vec::new() };
        let listed = listing.commits.iter().map(|(id, seconds)| (hash::digest(id), *seconds));
        let commits = Vec::from_iter(listed.chain(earlier).take(MOST_COMMITS));
        let sorted_hashes = commits.iter().map(|(hash, _)| *hash).sorted_unstable().collect();
        let ancestry = Self { head: listing.head, commits, sorted_hashes };
        ancestry.to_cache(root, CACHE_FILE);
        ancestry
    }

    pub fn has(&self, commit: &str) -> bool {
        self.sorted_hashes.binary_search(&hash::digest(commit)).is_ok()
    }

    /// The time of the oldest commit in seconds, if there are older ones.
    pub fn cut_off(&self) -> Option<i64> {
        self.commits.get(MOST_COMMITS - 1).map(|(_, seconds)| *seconds)
    }
}

/// The commit from which a cached list of commits was read.
#[derive(Default, Serialize, Deserialize)]
pub struct ListedHead {
    commit: String,
    /// False if git failed, or if the clone is shallow and may gain older commits.
    can_be_extended: bool,
}

impl ListedHead {
    pub fn is(&self, commit: &str) -> bool {
        self.commit == commit
    }
}

/// The latest commits of a `HEAD`, or only those that it adds to an earlier one. Walking thousands
/// of commits again after each new one takes tens of milliseconds until git packs them.
pub struct Listing {
    pub head: ListedHead,
    /// The id and the time in seconds, the newest first.
    pub commits: Vec<(String, i64)>,
    /// Whether the commits of the earlier `HEAD` follow these.
    pub is_addition: bool,
}

impl Listing {
    /// `options` are those of `git rev-list`.
    pub fn read(git: &Git, head: &str, earlier: &ListedHead, options: &[&str]) -> Self {
        let list = |most: usize| {
            let limit = format!("--max-count={most}");
            let command = ["rev-list", "--timestamp", "--parents", &limit];
            git.text(&[&command, options, &[head, "--"]].concat()).ok()
        };
        let latest = earlier.can_be_extended.then(|| list(MOST_ADDED)).flatten();
        let added = latest.and_then(|lines| added_to(&earlier.commit, head, &lines));
        let is_addition = added.is_some();
        let all = |lines: String| {
            lines.lines().filter_map(parse).map(|(id, seconds, _)| (id.into(), seconds)).collect()
        };
        let commits = added.or_else(|| list(MOST_COMMITS).map(all));
        let can_be_extended = commits.is_some() && !git.common.join("shallow").exists();
        let head = ListedHead { commit: head.into(), can_be_extended };
        Self { head, commits: commits.unwrap_or_default(), is_addition }
    }
}

/// The commits from `head` down to `earlier`, if they lead there and none is a merge.
fn added_to(earlier: &str, head: &str, lines: &str) -> Option<Vec<(String, i64)>> {
    let (mut added, mut next, mut lines) = (Vec::new(), head, lines.lines());
    while next != earlier {
        let (id, seconds, parents) = parse(lines.next()?).filter(|(id, ..)| *id == next)?;
        added.push((id.into(), seconds));
        next = parents;
    }
    Some(added)
}

/// Reads a line such as `1700000000 abc def` into the id, the time and the parents' ids.
fn parse(line: &str) -> Option<(&str, i64, &str)> {
    let mut fields = line.splitn(3, ' ');
    let seconds = fields.next()?.parse().ok()?;
    Some((fields.next()?, seconds, fields.next().unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    fn run(folder: &Path, script: &str) {
        for line in script.split("; ") {
            let status = Command::new("git")
                .args(["-c", "user.name=a", "-c", "user.email=a@example.org"])
                .args(line.split(' '))
                .env_clear()
                .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
                .current_dir(folder)
                .status();
            assert!(status.unwrap().success(), "{line}");
        }
    }

    /// Runs each script, and compares the list that was kept up to date with a new one.
    fn check(folder: &Path, options: &[&str], steps: &[(&str, bool)]) {
        let git = Git::at(folder, folder).unwrap();
        let (mut earlier, mut kept) = (ListedHead::default(), Vec::new());
        for (script, is_addition) in steps {
            run(folder, script);
            let head = git.head().commit.unwrap();
            let listing = Listing::read(&git, &head, &earlier, options);
            assert_eq!(listing.is_addition, *is_addition, "{script}");
            if !listing.is_addition {
                kept.clear();
            }
            kept.splice(..0, listing.commits);
            let new = Listing::read(&git, &head, &ListedHead::default(), options);
            assert!(!kept.is_empty() && kept == new.commits, "{script}");
            earlier = listing.head;
        }
    }

    #[test]
    fn only_commits_in_a_line_are_added_to_a_list() {
        for options in [&[][..], &["--no-merges"]] {
            let folder = tempfile::tempdir().unwrap();
            run(folder.path(), "init -q -b main");
            let steps = [
                ("commit -q --allow-empty -m a; branch side", false),
                ("commit -q --allow-empty -m b; commit -q --allow-empty -m c", true),
                ("commit -q --allow-empty --amend -m d", false),
                ("reset -q HEAD~1", false),
                ("switch -q side; commit -q --allow-empty -m e", false),
                ("merge -q -m f main", false),
                ("commit -q --allow-empty -m g", true),
            ];
            check(folder.path(), options, &steps);
        }
    }

    #[test]
    fn the_list_of_a_clone_that_was_shallow_is_read_again() {
        let folder = tempfile::tempdir().unwrap();
        run(folder.path(), "init -q; commit -q --allow-empty -m a; commit -q --allow-empty -m b");
        run(folder.path(), "clone -q --no-local --depth 1 . clone");
        let steps = [
            ("commit -q --allow-empty -m c", false),
            ("fetch -q --unshallow; commit -q --allow-empty -m d", false),
            ("commit -q --allow-empty -m e", true),
        ];
        check(&folder.path().join("clone"), &[], &steps);
    }
}
