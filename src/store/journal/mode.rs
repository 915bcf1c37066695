//! What git does with a work tree's store, and opening the journal for writing.

use std::time::Duration;

use crate::base::fs::Lock;
use crate::base::git::Git;
use crate::base::root::INIT_MARKER;
use crate::base::store_dir::STORE_FOLDER;
use crate::base::{Error, ErrorKind, RepoPath, Result, fs, hash, platform};
use crate::store::handle::Store;
use crate::store::layout::{LOCK, WORKTREE_FILE, from_root};
use crate::store::location::StoreLocation;

/// An `index.lock` that is older than this was left by a git that has been killed.
const LONGEST_CHECKOUT: Duration = Duration::from_secs(60);
/// A stash that is older than this may never be applied, so the store is filled again.
const LONGEST_STASH: Duration = Duration::from_secs(3600);

/// What git does with the logs of one work tree.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mode {
    /// It ignores them, so they can hold every row.
    Local,
    /// It tracks them, so they get a row only when that is shared.
    Portable,
    /// It tracks them, and a sparse checkout leaves them out. A log that was written now would
    /// replace the team's, so rows stay in the journal.
    OutsideCheckout,
}

impl StoreLocation {
    /// This runs git only in a sparse checkout that has no state file.
    pub fn mode(&self) -> Mode {
        let is_sparse = |git: &Git| git.folder.join("info/sparse-checkout").exists();
        match self.portability() {
            Some(true) => Mode::Portable,
            None if self.git().as_ref().is_some_and(is_sparse)
                && self.tracked_files().is_ok_and(|files| tracks(&files, INIT_MARKER)) =>
            {
                Mode::OutsideCheckout
            }
            _ => Mode::Local,
        }
    }

    pub(super) fn tracked_files(&self) -> Result<Vec<RepoPath>> {
        self.git().map_or(Ok(Vec::new()), |git| git.paths(&["ls-files", "-z", "--", STORE_FOLDER]))
    }

    /// Half way through a checkout, the files do not say whether git tracks them.
    pub(super) fn is_git_at_work(&self) -> bool {
        let lock = self.git().and_then(|git| fs::age(&git.folder.join("index.lock")));
        lock.is_some_and(|age| age < LONGEST_CHECKOUT)
    }

    /// Whether the last stash, a recent one, has taken away untracked files of the store. If they
    /// were written again, git would refuse to apply it.
    pub fn is_stashed(&self) -> bool {
        let Some(git) = self.git() else { return false };
        let arguments = ["ls-tree", "-r", "-z", "--name-only", "refs/stash^3", "--", STORE_FOLDER];
        let is_missing = |path: &RepoPath| !self.folder().join(&**path).exists();
        fs::age(&git.common.join("refs/stash")).is_some_and(|age| age < LONGEST_STASH)
            && git
                .paths(&arguments)
                .is_ok_and(|paths| !paths.is_empty() && paths.iter().all(is_missing))
    }
}

/// Whether a path under `.aictx/` is among the files that git tracks.
pub(super) fn tracks(tracked: &[RepoPath], relative: &str) -> bool {
    let path = from_root(relative);
    tracked.binary_search_by(|file| (**file).cmp(&path)).is_ok()
}

impl Store {
    /// Fails if the team's store is outside this sparse checkout.
    pub fn require_checked_out(&self) -> Result<()> {
        if self.locations.own.mode() != Mode::OutsideCheckout {
            return Ok(());
        }
        Err(Error::invalid(
            "git shares this repository's records, and the sparse checkout leaves them out",
            format!("run `git sparse-checkout add {STORE_FOLDER}`"),
        ))
    }

    /// Fails if there is a journal that this process may not write. It changes no file.
    pub fn check_journal(&self) -> Result<()> {
        let lock = self.locations.journal.as_ref().and_then(|journal| journal.existing(LOCK));
        let Some(lock) = lock else { return Ok(()) };
        let Err(cause) = platform::open_regular(std::fs::File::options().append(true), &lock)
        else {
            return Ok(());
        };
        Err(Error::new(
            ErrorKind::Io,
            format!(
                "the backup in git's folder cannot be written ({cause}), so `git clean` would delete new records"
            ),
            format!(
                "run aictx outside the sandbox, or make {} writable",
                self.root.shown(fs::folder_of(fs::folder_of(&lock)))
            ),
        ))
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
        let Some(kept) = self.locations.own_in_git.as_ref() else { return Ok(()) };
        if kept.worktree_id().is_some() {
            return Ok(());
        }
        let id = self.locations.own.worktree_id().unwrap_or_else(hash::random_id);
        fs::replace(&kept.create_parents(WORKTREE_FILE)?, (id + "\n").as_bytes())
    }
}
