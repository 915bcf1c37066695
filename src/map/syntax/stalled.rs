//! The texts on which a parser has hung. They are kept in the cache, so that only one command waits
//! for each.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::language;
use crate::base::fs::ChecksummedFile;
use crate::base::{RepoPath, fs, hash, locked};

const CACHE_FILE: &str = "cache/stalled";
/// Each keystroke in such a file makes a new text, so only the latest are kept.
const MOST_KEPT: usize = 200;

/// The hash of each text. The parser knows no repository, so this is for the whole process.
static TEXTS: Mutex<Vec<u64>> = Mutex::new(Vec::new());
/// The repositories that this process maps.
static ROOTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Each file of one repository, with the hash of its text.
#[derive(Default, Serialize, Deserialize)]
struct StalledFiles(Vec<(RepoPath, u64)>);

impl ChecksummedFile for StalledFiles {
    const LAYOUT: u64 = language::cache_layout(1);
}

impl StalledFiles {
    fn of(root: &Path) -> Vec<(RepoPath, u64)> {
        Self::from_cache(root, CACHE_FILE).unwrap_or_default().0
    }
}

/// Loads what earlier commands found in a repository, and has later finds saved there.
pub(in crate::map) fn track(root: &Path) {
    let mut roots = locked(&ROOTS);
    if !roots.iter().any(|known| known == root) {
        roots.push(root.to_owned());
        locked(&TEXTS).extend(StalledFiles::of(root).into_iter().map(|(_, text)| text));
    }
}

pub fn contains(text: &str) -> bool {
    let texts = locked(&TEXTS);
    !texts.is_empty() && texts.contains(&hash::digest(text))
}

pub(super) fn add(text: &str) {
    locked(&TEXTS).push(hash::digest(text));
}

/// Saves a file whose text has been added, in each repository that has such a file.
pub(super) fn save(path: &RepoPath, text: &str) {
    let entry = (path.clone(), hash::digest(text));
    for root in locked(&ROOTS).iter().filter(|root| path.on_disk(root).is_some()) {
        let mut files = StalledFiles::of(root);
        if !files.contains(&entry) {
            files.insert(0, entry.clone());
            files.truncate(MOST_KEPT);
            StalledFiles(files).to_cache(root, CACHE_FILE);
        }
    }
}

/// The files of a repository that still have a text on which their parser hung.
pub fn files(root: &Path) -> Vec<RepoPath> {
    let is_unchanged = |(path, text): &(RepoPath, u64)| {
        path.on_disk(root).and_then(|file| fs::read_text(&file)).map(hash::digest) == Some(*text)
    };
    StalledFiles::of(root).into_iter().filter(is_unchanged).map(|(path, _)| path).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::map::Source;
    use crate::map::syntax::language::Language;
    use crate::map::syntax::parse::parse;

    #[test]
    fn a_text_that_hangs_its_scanner_is_given_up_on_and_remembered() {
        let root = tempfile::tempdir().unwrap();
        let (path, text) = (RepoPath::new("Hang.kt").unwrap(), "val hang = 1\n@Test");
        std::fs::write(root.path().join("Hang.kt"), text).unwrap();
        track(root.path());
        // Without its row's guard, the real Kotlin scanner never returns from this.
        let unguarded = Language::called("kotlin").unwrap().without_hazards();
        assert!(parse(&unguarded, text, None).is_none());
        assert!(parse(&unguarded, "val other = 1\n", None).is_some());

        assert!(Source::parse(path.clone(), text.into()).outline.symbols.is_empty());
        assert_eq!(files(root.path()), [path]);
        std::fs::write(root.path().join("Hang.kt"), "val hang = 1\n").unwrap();
        assert_eq!(files(root.path()), []);
    }
}
