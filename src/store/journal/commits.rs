//! Finding the rows that some commit holds, where a branch or the stash still reaches that commit.

use std::path::Path;

use itertools::Itertools;
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::base::Result;
use crate::base::fs::ChecksummedFile;
use crate::base::git::{Git, object_id};
use crate::base::store_dir::STORE_FOLDER;
use crate::store::fields::row_ids;

const CACHE_FILE: &str = "cache/committed-rows";

/// For each row that the last search found, a commit that holds it.
#[derive(Default, Serialize, Deserialize)]
struct Holders(FxHashMap<String, String>);

impl ChecksummedFile for Holders {
    const LAYOUT: u64 = 1;
}

/// Those of these row ids that such a commit holds.
pub fn find(git: &Git, root: &Path, mut ids: FxHashSet<String>) -> Result<FxHashSet<String>> {
    if ids.is_empty() || git.head().commit.is_none() {
        return Ok(FxHashSet::default());
    }
    let stash = git.text(&["rev-list", "--walk-reflogs", "refs/stash", "--"]).unwrap_or_default();
    let tips = ["--branches", "--remotes", "HEAD"].into_iter().chain(stash.lines()).collect_vec();

    let Holders(mut holders) = Holders::from_cache(root, CACHE_FILE).unwrap_or_default();
    holders.retain(|id, _| ids.contains(id));
    if !holders.is_empty() {
        let commits = holders.values().unique().join("\n") + "\n";
        let arguments = [&["rev-list", "--stdin", "--not"], &tips[..], &["--"]].concat();
        // This fails if a commit has been pruned.
        match git.run(&arguments, commits.as_bytes()) {
            Ok(lost) => holders.retain(|_, it| memmem::find(&lost, it.as_bytes()).is_none()),
            Err(_) => holders.clear(),
        }
    }
    ids.retain(|id| !holders.contains_key(id));
    // Most are in the few commits that have not been pushed. A stash is a merge, and shows
    // its changes only with `-m`.
    let unpushed = [&["-m"], &tips[..], &["--not", "--remotes"]].concat();
    let other_branches = ["--remotes", "--not", "HEAD"];
    for revisions in [&unpushed[..], &other_branches, &["HEAD"]] {
        if ids.is_empty() {
            break;
        }
        match search(git, revisions, &mut ids) {
            // A partial clone lacks old versions of the logs. To share a row twice does no harm.
            Err(_) if git.is_partial() => {}
            found => holders.extend(found?),
        }
    }
    let found = holders.keys().cloned().collect();
    Holders(holders).to_cache(root, CACHE_FILE);
    Ok(found)
}

/// Each row that one of these commits added, with that commit. Its id is taken out of `ids`.
fn search(
    git: &Git,
    revisions: &[&str],
    ids: &mut FxHashSet<String>,
) -> Result<Vec<(String, String)>> {
    let log = "log --full-history --format=%H -p -U0 --text --no-color --no-ext-diff --no-textconv --no-renames";
    let arguments = log.split(' ').chain(revisions.iter().copied()).chain(["--", STORE_FOLDER]);
    let mut found = Vec::new();
    let mut commit = String::new();
    for line in git.text(&arguments.collect_vec())?.lines() {
        match line.strip_prefix('+') {
            Some(added) => {
                let wanted = row_ids(added.as_bytes()).filter_map(|id| ids.take(id));
                found.extend(wanted.map(|id| (id, commit.clone())));
            }
            None => commit = object_id(line).unwrap_or(commit),
        }
    }
    Ok(found)
}
