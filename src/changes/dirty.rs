//! Which files differ from `HEAD`, without the cost of `git status`.
//!
//! Git alone knows whether a file is clean, since filters and line endings come into it. So git is
//! asked once about each version of a file, and its answer is kept against the map's entry.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::base::fs::ChecksummedFile;
use crate::base::git::Git;
use crate::base::platform::Stamp;
use crate::base::store_dir::STORE_FOLDER;
use crate::base::{RepoPath, Result, file_name, hash};
use crate::map::{Map, Version};
use crate::workspace::Context;

const CACHE_FILE: &str = "cache/committed";
const ANSWER_FILE: &str = "cache/dirty";
/// With more paths than this, asking about the whole tree is quicker.
const MOST_PATHSPECS: usize = 100;

/// The files of one commit, with git's answers about them.
#[derive(Default, Serialize, Deserialize)]
struct Committed {
    commit: String,
    /// Sorted by path.
    files: Vec<File>,
}

#[derive(Serialize, Deserialize)]
struct File {
    path: RepoPath,
    /// The hash of its blob id.
    blob: u64,
    /// A version on disk that git called clean.
    clean: Option<Version>,
    /// The last other answer: the version, `None` if the file was absent, and whether it is dirty.
    last_answer: Option<(Option<Version>, bool)>,
}

impl ChecksummedFile for Committed {
    const LAYOUT: u64 = 1;
}

/// The last result, which spares reading `Committed` while nothing changes.
#[derive(Serialize, Deserialize)]
struct Answer {
    commit: String,
    map: Stamp,
    dirty: Vec<RepoPath>,
}

impl ChecksummedFile for Answer {
    const LAYOUT: u64 = 1;
}

/// The files that are new, edited or deleted since `HEAD`, sorted. Without a commit, all files.
pub fn paths(context: &Context, map: &Map) -> Result<Vec<RepoPath>> {
    if let Some(earlier) = &context.code.earlier {
        return Ok(earlier.dirty.clone());
    }
    let (Some(git), Some(head)) = (&context.root.git, &context.head().commit) else {
        return Ok(map.files.iter().map(|file| file.path.clone()).collect());
    };
    let root = &context.root.path;
    let is_current = |last: &Answer| last.commit == *head && Some(last.map) == map.identity();
    if let Some(last) = Answer::from_cache(root, ANSWER_FILE).filter(is_current) {
        return Ok(last.dirty);
    }
    let mut committed = Committed::from_cache(root, CACHE_FILE).unwrap_or_default();
    let moved = committed.commit != *head;
    if moved {
        committed = committed.at(git, head)?;
    }

    let mut dirty = Vec::new();
    let mut unknown = Vec::new();
    let mut on_disk = map.files.iter().peekable();
    for file in &mut committed.files {
        let untracked = std::iter::from_fn(|| on_disk.next_if(|entry| entry.path < file.path));
        dirty.extend(untracked.map(|entry| entry.path.clone()));
        let entry = on_disk.next_if(|entry| entry.path == file.path);
        match file.is_dirty(entry.map(|entry| entry.version())) {
            Some(true) => dirty.push(file.path.clone()),
            Some(false) => {}
            None => unknown.push((file, entry)),
        }
    }
    dirty.extend(on_disk.map(|entry| entry.path.clone()));

    let asks_git = !unknown.is_empty();
    let mut is_of_this_map = true;
    if asks_git {
        let asked: Vec<&str> = unknown.iter().map(|(file, _)| &*file.path).collect();
        let pathspecs: &[&str] = if asked.len() > MOST_PATHSPECS { &["."] } else { &asked };
        let reported = git.status(&["-uno", "--ignore-submodules"], pathspecs)?;
        let reported = FxHashSet::from_iter(reported.into_iter().map(|file| file.path));
        for (file, entry) in unknown {
            let is_dirty = reported.contains(&file.path);
            dirty.extend(is_dirty.then(|| file.path.clone()));
            // Git may have seen a later version than the map did.
            let stamp = Stamp::read(&root.join(&*file.path));
            if stamp != entry.map(|entry| entry.stamp) {
                if entry.is_none() && !is_dirty {
                    // The disk has it in another case, under which it was taken for a new file.
                    let folded = file_name::folded(&file.path);
                    dirty.retain(|other| {
                        file_name::folded(other) != folded
                            || Stamp::read(&root.join(&**other)) != stamp
                    });
                }
                is_of_this_map = false;
                continue;
            }
            match entry.map(|entry| entry.version()) {
                Some(version) if !is_dirty => file.clean = Some(version),
                version => file.last_answer = Some((version, is_dirty)),
            }
        }
    }
    if moved || asks_git {
        committed.to_cache(root, CACHE_FILE);
    }
    dirty.sort();
    if let Some(map) = map.identity().filter(|_| is_of_this_map) {
        Answer { commit: head.clone(), map, dirty: dirty.clone() }.to_cache(root, ANSWER_FILE);
    }
    Ok(dirty)
}

impl File {
    /// `None` if git has to be asked.
    fn is_dirty(&self, now: Option<Version>) -> Option<bool> {
        let same = |then: Option<Version>| now.zip(then).and_then(|(now, then)| now.same_as(then));
        let again = |(then, _): &(Option<Version>, bool)| {
            same(*then).unwrap_or(now.is_none() && then.is_none())
        };
        same(self.clean)
            .map(|same| !same)
            .or(self.last_answer.filter(again).map(|(_, dirty)| dirty))
    }
}

impl Committed {
    /// The files of another commit. What is known of a blob carries over.
    fn at(self, git: &Git, commit: &str) -> Result<Self> {
        let known: FxHashMap<(&str, u64), Option<Version>> =
            self.files.iter().map(|file| ((&*file.path, file.blob), file.clean)).collect();
        let listing = git.run(&["ls-tree", "-r", "-z", commit], &[])?;
        let file = |entry: &[u8]| {
            let (about, path) = std::str::from_utf8(entry).ok()?.split_once('\t')?;
            let is_file =
                about.starts_with("100") && !path.split('/').any(|part| part == STORE_FOLDER);
            let blob = hash::digest(about.rsplit(' ').next().filter(|_| is_file)?);
            let clean = known.get(&(path, blob)).copied().flatten();
            Some(File { path: RepoPath::new(path)?, blob, clean, last_answer: None })
        };
        let mut files: Vec<File> = listing.split(|byte| *byte == 0).filter_map(file).collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self { commit: commit.to_owned(), files })
    }
}
