//! Text files that are derived from the records, for people to read.

use std::path::PathBuf;

use crate::base::{Result, fs, hash, redact};
use crate::store::handle::Store;

const PAGES: &str = "cache/pages";

impl Store {
    /// Replaces a file, such as a report, with redacted text. Returns its path.
    pub fn export(&self, relative: &str, text: &str) -> Result<PathBuf> {
        // This creates the store if it is new.
        self.worktree_id()?;
        let text = redact::text(text);
        self.write_each(relative, |to| {
            fs::replace(&to.create_parents(relative)?, text.as_bytes())
        })?;
        Ok(self.path_of(relative))
    }

    /// Writes a page for an editor to open, and removes the one before. The name is a hash of the
    /// text, because an editor would not reload a file that it already has open.
    pub fn put_page(&self, text: &str) -> Result<PathBuf> {
        self.remove_pages();
        let name = format!("{PAGES}/aictx-{:.6}.md", hash::id_of(&[text]));
        let path = self.locations.own.create_parents(&name)?;
        fs::replace_derived(&path, text.as_bytes())?;
        Ok(path)
    }

    pub(in crate::store) fn remove_pages(&self) {
        if let Some(pages) = self.locations.own.existing(PAGES) {
            let _ = fs::remove(&pages);
        }
    }
}
