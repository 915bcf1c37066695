//! What it takes to give a file back byte for byte. Taking our entries out cannot tell an object that
//! was empty before from one that we made, nor undo a change of layout; a receipt can.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use imara_diff::{Algorithm, Diff, InternedInput};
use serde::{Deserialize, Serialize};

use crate::base::fs::ChecksummedFile;
use crate::base::{Result, hash, redact, store_dir};

const FILE: &str = "local/wiring";

/// Keyed by the path from the repository or the home folder.
#[derive(Default, Serialize, Deserialize, PartialEq)]
pub struct Receipts {
    files: BTreeMap<PathBuf, Receipt>,
    /// Folders that were there before, and so stay even if empty.
    pub folders: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize, PartialEq)]
struct Receipt {
    /// The hash of the file with our entries taken out.
    stripped: u64,
    /// Each span of that, and what stood there. No copy is kept, since settings hold secrets.
    patches: Vec<(u32, u32, Vec<u8>)>,
}

impl ChecksummedFile for Receipts {
    const LAYOUT: u64 = 1;
}

impl Receipts {
    pub fn of(base: &Path) -> Self {
        store_dir::existing(base, FILE).and_then(|path| Self::load(&path)).unwrap_or_default()
    }

    pub fn keep(&self, base: &Path) -> Result<()> {
        if *self != Self::default() {
            return self.save(&store_dir::make_room_for(base, FILE)?);
        }
        let _ = store_dir::existing(base, FILE).map(std::fs::remove_file);
        Ok(())
    }

    pub fn note(&mut self, path: PathBuf, original: &[u8], stripped: &[u8]) {
        let mut input = InternedInput::default();
        input.update_before(stripped.iter().copied());
        input.update_after(original.iter().copied());
        let patch = |hunk: imara_diff::Hunk| {
            (
                hunk.before.start,
                hunk.before.end,
                original[hunk.after.start as usize..hunk.after.end as usize].to_vec(),
            )
        };
        let patches = Vec::from_iter(Diff::compute(Algorithm::Myers, &input).hunks().map(patch));
        let kept = String::from_utf8_lossy(&Vec::from_iter(
            patches.iter().flat_map(|(.., bytes)| bytes).copied(),
        ))
        .into_owned();
        // An empty file needs one too, or it would be deleted.
        if (!patches.is_empty() || stripped.is_empty()) && redact::text(&kept) == kept {
            self.files.insert(path, Receipt { stripped: hash::of(stripped), patches });
        }
    }

    /// The file as it was, if nothing but our entries has changed in it since.
    pub fn redeem(&mut self, path: &Path, stripped: &[u8]) -> Option<Vec<u8>> {
        let receipt =
            self.files.remove(path).filter(|receipt| receipt.stripped == hash::of(stripped))?;
        let mut original = stripped.to_vec();
        for (start, end, bytes) in receipt.patches.into_iter().rev() {
            original.splice(start as usize..end as usize, bytes);
        }
        Some(original)
    }
}
