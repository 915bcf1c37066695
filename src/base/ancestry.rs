//! The newest commits of `HEAD`, so that asking whether it has a commit starts no process.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::fs::ChecksummedFile;
use super::git::Git;
use super::hash;

const CACHE_FILE: &str = "cache/ancestry";
const MOST_COMMITS: usize = 5000;

/// The commits that one `HEAD` descends from, as far as `MOST_COMMITS` go.
#[derive(Default, Serialize, Deserialize)]
pub struct Ancestry {
    head: String,
    /// The sorted hashes of their ids.
    commits: Vec<u64>,
    /// The time of the oldest in seconds, if there are older ones.
    pub cut_off: Option<i64>,
}

impl ChecksummedFile for Ancestry {
    const LAYOUT: u64 = 1;
}

impl Ancestry {
    /// Runs git, unless the cache is current.
    pub fn load(root: &Path, git: &Git, head: &str) -> Self {
        if let Some(known) = Self::from_cache(root, CACHE_FILE).filter(|known| known.head == head) {
            return known;
        }
        let limit = format!("--max-count={MOST_COMMITS}");
        let listing = git.text(&["rev-list", "--timestamp", &limit, head]).unwrap_or_default();
        let listed = Vec::from_iter(listing.lines().filter_map(|line| line.split_once(' ')));
        let mut commits = Vec::from_iter(listed.iter().map(|(_, id)| hash::digest(id)));
        commits.sort_unstable();
        let cut_off = listed.get(MOST_COMMITS - 1).and_then(|(seconds, _)| seconds.parse().ok());
        let ancestry = Self { head: head.into(), commits, cut_off };
        ancestry.to_cache(root, CACHE_FILE);
        ancestry
    }

    pub fn has(&self, commit: &str) -> bool {
        self.commits.binary_search(&hash::digest(commit)).is_ok()
    }
}
