//! Keeps Claude Code's local settings out of git, by a block in the clone's own `info/exclude`.

use std::path::PathBuf;

use super::scope::CLAUDE_LOCAL_SETTINGS;
use crate::base::managed_block::Markers;
use crate::base::root::Root;
use crate::base::{IoContext, Result, fs};

pub(super) const EXCLUDE: Markers =
    Markers { start: "# AICTX:START exclude", end: "# AICTX:END exclude" };

pub(super) fn file(root: &Root) -> Option<PathBuf> {
    Some(root.git.as_ref()?.common.join("info/exclude"))
}

/// Does nothing where there is no such file to exclude.
pub fn exclude_local_settings(root: &Root) -> Result<()> {
    let Some(path) = file(root).filter(|_| root.path.join(CLAUDE_LOCAL_SETTINGS).exists()) else {
        return Ok(());
    };
    let folder = fs::folder_of(&path);
    std::fs::create_dir_all(folder).cannot("create", folder)?;
    EXCLUDE.plan(&path, Some(&format!("**/{CLAUDE_LOCAL_SETTINGS}\n")))?.apply(&path)
}
