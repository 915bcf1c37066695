//! Finding the repository that a folder belongs to.

use std::path::{Path, PathBuf};

use super::git::Git;
use super::store_dir::STORE_FOLDER;
use super::{Error, RepoPath, Result, path};

/// The file that `init` leaves, here and in the Python tool.
pub const INIT_MARKER: &str = "continuity/portability.json";

/// The top folder of the repository that a request is about.
#[derive(Debug, Clone)]
pub struct Root {
    /// Canonical, so that two spellings of one repository compare equal.
    pub path: PathBuf,
    pub git: Option<Git>,
    /// The user's home folder.
    pub home: Option<PathBuf>,
}

impl Root {
    pub fn find(start: &Path) -> Result<Self> {
        let start = path::canonical(start).map_err(|cause| {
            Error::not_found(
                format!("cannot open the repository {}: {cause}", start.display()),
                "give --repo a folder that exists",
            )
        })?;
        if !start.is_dir() {
            return Err(Error::invalid(
                format!("{} is a file, not a repository", start.display()),
                "give --repo a folder",
            ));
        }
        let home = std::env::home_dir().and_then(|home| path::canonical(home).ok());
        let candidates =
            || start.ancestors().filter(|folder| !is_or_contains_home(folder, home.as_deref()));
        let nearest = candidates().find_map(|top| Git::at(top, top));
        // `git clean` removes the marker, and leaves the journal.
        let is_root_for = |git: &Git, folder: &Path| {
            git.top == folder || git.journal_root(&git.common, folder).join(STORE_FOLDER).is_dir()
        };
        let marked = |folder: &&Path| {
            nearest.as_ref().is_some_and(|git| is_root_for(git, folder))
                || folder.join(STORE_FOLDER).join(INIT_MARKER).is_file()
        };
        let path = candidates()
            .find(marked)
            .or_else(|| candidates().find(|folder| folder.join(STORE_FOLDER).is_dir()))
            .unwrap_or(&start)
            .to_owned();
        let git = nearest.and_then(|git| Git::at(&git.top, &path));
        Ok(Self { path, git, home })
    }

    /// Whether this is the home folder or holds it. Such a folder is never scanned, and has no
    /// records of its own: `~/.aictx/` is the user's store.
    pub fn is_home(&self) -> bool {
        is_or_contains_home(&self.path, self.home.as_deref())
    }

    pub fn require_repository(&self) -> Result<()> {
        if self.is_home() {
            return Err(Error::invalid(
                format!(
                    "{} is your home folder or is above it, so it is not used as a repository",
                    self.path.display()
                ),
                "change to a project's folder, or pass --repo",
            ));
        }
        Ok(())
    }

    /// A path as shown to a person: from the root, if it lies below it.
    pub fn shown(&self, path: &Path) -> String {
        path::shown_from(&self.path, path)
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Reads a path as a caller gives it: absolute, or relative to `from`, else to the root, else to the
    /// current folder.
    pub fn locate(&self, from: &Path, given: &str) -> Option<RepoPath> {
        let from = if from.starts_with(&self.path) { from } else { &self.path };
        let near = path::typed_in(from, given);
        if path::is_on_network(&near) && !path::is_on_network(&self.path) {
            return None;
        }
        let rooted = path::typed_in(&self.path, given);
        let inside = |path: &Path| RepoPath::within(&self.path, path);
        match [&near, &rooted].into_iter().find(|path| path.exists()) {
            Some(path) => inside(path),
            None => Some(Path::new(given))
                .filter(|path| path.exists())
                .and_then(inside)
                .or_else(|| inside(&near)),
        }
    }
}

fn is_or_contains_home(folder: &Path, home: Option<&Path>) -> bool {
    folder.parent().is_none() || home.is_some_and(|home| home.starts_with(folder))
}
