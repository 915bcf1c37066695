//! Whether git tracks a work tree's store, and opening the journal for writing.

use crate::base::fs::Lock;
use crate::base::root::INIT_MARKER;
use crate::base::{Error, ErrorKind, Result, fs, hash};
use crate::store::handle::Store;
use crate::store::layout::{SHARED_IDS, WORKTREE_FILE, from_root};
use crate::store::location::StoreLocation;

/// What git does with the logs of one work tree.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mode {
    /// It ignores them, so they can hold every row.
    Local,
    /// It tracks them, so they get a row only when that is shared.
    Portable,
    /// It tracks them on other commits than this one. A log that was written now would stand in the
    /// way of the next checkout, so rows stay in the journal.
    BeforeSharing,
}

impl Store {
    pub(in crate::store) fn mode_of(&self, location: &StoreLocation) -> Mode {
        let has_shared = |other: &StoreLocation| {
            other.path(SHARED_IDS).exists() || (other != location && other.is_portable())
        };
        match location.portability() {
            Some(true) => Mode::Portable,
            None if self.locations.of_repository().any(has_shared) => Mode::BeforeSharing,
            _ => Mode::Local,
        }
    }

    /// Locks the journal, and creates it if it is new. Gives `None` if there is no git, or its folder
    /// cannot be written, as in an agent's sandbox. This lock is taken before any other of the store.
    pub(in crate::store) fn open_journal(&self) -> Result<Option<(&StoreLocation, Lock)>> {
        self.root.require_repository()?;
        let Some(journal) = &self.locations.journal else { return Ok(None) };
        let open = || {
            let lock = journal.open_for_writing()?;
            journal.write_format_file(&lock)?;
            self.keep_worktree_id()?;
            Ok(lock)
        };
        match open() {
            Err(Error { kind: ErrorKind::Io, .. }) => Ok(None),
            opened => Ok(Some((journal, opened?))),
        }
    }

    /// A failure of uncommitted code is shown only in its own work tree, so that tree's id must
    /// outlive its `.aictx/`.
    fn keep_worktree_id(&self) -> Result<()> {
        let Some(kept) = self.locations.of_worktree.as_ref() else { return Ok(()) };
        if kept.worktree_id().is_some() {
            return Ok(());
        }
        let id = self.locations.own.worktree_id().unwrap_or_else(hash::random_id);
        fs::replace(&kept.create_parents(WORKTREE_FILE)?, (id + "\n").as_bytes())
    }

    /// Whether sharing was turned on here, and git discarded that before any commit held it.
    pub(super) fn was_sharing_discarded(&self) -> bool {
        let Some(git) = &self.root.git else { return false };
        let marker = from_root(INIT_MARKER);
        self.mode_of(&self.locations.own) == Mode::BeforeSharing
            && !self.locations.of_other_worktrees().iter().any(StoreLocation::is_portable)
            && git
                .text(&["rev-list", "-1", "--all", "--full-history", "--", &marker])
                .is_ok_and(|commit| commit.is_empty())
    }
}
