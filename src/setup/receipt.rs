//! What is needed to restore a settings file byte for byte.
//!
//! Removing our entries is not always enough: it cannot tell an object that was empty before from
//! one that we created, nor undo a change of layout. A receipt stores the remaining difference.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use imara_diff::{Algorithm, Diff, InternedInput};
use serde::{Deserialize, Serialize};

use crate::base::fs::ChecksummedFile;
use crate::base::{Result, hash, redact, store_dir};

const FILE: &str = "local/wiring";

/// The receipts of one scope. Paths are relative to the repository or the home folder.
#[derive(Default, Serialize, Deserialize, PartialEq)]
pub struct Receipts {
    files: BTreeMap<PathBuf, Receipt>,
    /// Folders that existed before the set-up, and so stay even if they are empty.
    folders: Vec<PathBuf>,
}

/// How to get from a file with our entries removed (the stripped file) to the original.
/// It holds no copy of the file, since settings may hold secrets.
#[derive(Serialize, Deserialize, PartialEq)]
struct Receipt {
    stripped_hash: u64,
    patches: Vec<Patch>,
}

/// A byte range of the stripped file, and what the original had in its place.
#[derive(Serialize, Deserialize, PartialEq)]
struct Patch {
    start: u32,
    end: u32,
    original: Vec<u8>,
}

impl ChecksummedFile for Receipts {
    const LAYOUT: u64 = 1;
}

impl Receipts {
    pub fn read(base: &Path) -> Self {
        store_dir::existing(base, FILE).and_then(|path| Self::load(&path)).unwrap_or_default()
    }

    /// Saves the receipts, or deletes their file if there are none.
    pub fn write(&self, base: &Path) -> Result<()> {
        if *self != Self::default() {
            return self.save(&store_dir::make_room_for(base, FILE)?);
        }
        if let Some(file) = store_dir::existing(base, FILE) {
            let _ = std::fs::remove_file(file);
        }
        Ok(())
    }

    pub fn add_folder(&mut self, path: &Path) {
        self.folders.push(path.to_owned());
    }

    pub fn has_folder(&self, base: &Path, folder: &Path) -> bool {
        self.folders.iter().any(|known| base.join(known) == folder)
    }

    /// Adds a receipt if the file needs one, unless it would hold a secret.
    pub fn add_file(&mut self, path: &Path, original: &[u8], stripped: &[u8]) {
        let patches = diff(stripped, original);
        // An empty file needs a receipt too, or the removal would delete it.
        let is_needed = !patches.is_empty() || stripped.is_empty();
        if is_needed && !holds_secret(&patches) {
            self.files.insert(
                path.to_owned(),
                Receipt { stripped_hash: hash::digest(stripped), patches },
            );
        }
    }

    /// Removes a file's receipt. Returns the original content if only our entries have changed since.
    pub fn take_original(&mut self, path: &Path, stripped: &[u8]) -> Option<Vec<u8>> {
        let receipt = self.files.remove(path)?;
        if receipt.stripped_hash != hash::digest(stripped) {
            return None;
        }
        let mut content = stripped.to_vec();
        for Patch { start, end, original } in receipt.patches.into_iter().rev() {
            content.splice(start as usize..end as usize, original);
        }
        Some(content)
    }
}

fn diff(stripped: &[u8], original: &[u8]) -> Vec<Patch> {
    let mut input = InternedInput::default();
    input.update_before(stripped.iter().copied());
    input.update_after(original.iter().copied());
    let patch = |hunk: imara_diff::Hunk| Patch {
        start: hunk.before.start,
        end: hunk.before.end,
        original: original[hunk.after.start as usize..hunk.after.end as usize].to_vec(),
    };
    Diff::compute(Algorithm::Myers, &input).hunks().map(patch).collect()
}

fn holds_secret(patches: &[Patch]) -> bool {
    let bytes = Vec::from_iter(patches.iter().flat_map(|patch| &patch.original).copied());
    let text = String::from_utf8_lossy(&bytes);
    redact::text(&text) != text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receipt_restores_a_file_only_if_nothing_else_changed() {
        let path = Path::new("settings.json");
        let original = br#"{"a": 1, "hooks": {}}"#;
        let mut receipts = Receipts::default();
        receipts.add_file(path, original, br#"{"a": 1}"#);
        assert_eq!(receipts.take_original(path, br#"{"a": 1}"#).unwrap(), original);
        receipts.add_file(path, original, br#"{"a": 1}"#);
        assert_eq!(receipts.take_original(path, br#"{"a": 2}"#), None);
    }

    #[test]
    fn a_patch_is_stored_as_the_release_stored_it() {
        let patch = Patch { start: 3, end: 300, original: b"ab".to_vec() };
        let released = (3u32, 300u32, b"ab".to_vec());
        assert_eq!(postcard::to_stdvec(&patch).unwrap(), postcard::to_stdvec(&released).unwrap());
    }
}
