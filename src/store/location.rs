//! Which `.aictx/` folders a work tree reads and writes, and how one is prepared for writing.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::fields::{Fields, parse_line};
use super::layout::{self, FORMAT_FILE, LOCK, Log, WORKTREE_FILE};
use crate::base::fs::Lock;
use crate::base::git::Git;
use crate::base::platform::Stamp;
use crate::base::root::{INIT_MARKER, Root};
use crate::base::store_dir::STORE_FOLDER;
use crate::base::{Error, ErrorKind, IoContext, Result, fs, hash, json, redact, store_dir};

const FORMAT_VERSION: u64 = 1;

/// The folders whose stores one work tree uses.
pub struct StoreLocations {
    /// This work tree.
    pub own: StoreLocation,
    /// The main work tree, if this is a linked one.
    pub main: Option<StoreLocation>,
    /// The home folder, which holds the records of user scope.
    pub user: Option<StoreLocation>,
    /// The journal, in the git folder that all work trees share.
    pub journal: Option<StoreLocation>,
    /// What this work tree alone keeps in git's folder. For the main one that is the journal.
    pub own_in_git: Option<StoreLocation>,
    git: Option<Git>,
    has_repository: bool,
}

/// A log of records that exists on disk.
#[derive(Debug, Clone)]
pub struct LogFile {
    pub path: PathBuf,
    pub log: Log,
    pub is_in_journal: bool,
    /// Whether it is in the home folder.
    pub is_in_user_store: bool,
    pub stamp: Stamp,
}

impl StoreLocations {
    pub fn new(root: &Root) -> Self {
        let at = StoreLocation::in_worktree;
        let in_git = |folder| StoreLocation { folder, is_in_git_folder: true };
        let git = root.git.as_ref();
        Self {
            own: at(root.path.clone()),
            main: git.and_then(Git::main_root).map(at),
            user: root.home.clone().map(at),
            journal: git.map(|git| in_git(git.journal_root(&git.common, &root.path))),
            own_in_git: git.map(|git| in_git(git.journal_root(&git.folder, &root.path))),
            git: git.cloned(),
            has_repository: !root.is_home(),
        }
    }

    /// The locations of this repository's records, in the order in which their locks are taken.
    pub fn of_repository(&self) -> impl Iterator<Item = &StoreLocation> {
        self.journal.iter().chain(self.main_and_own())
    }

    /// The main work tree, and then this one.
    pub fn main_and_own(&self) -> impl Iterator<Item = &StoreLocation> {
        self.main.iter().chain([&self.own]).filter(|_| self.has_repository)
    }

    /// What another work tree keeps in git's folder.
    pub fn in_git_of(other: &StoreLocation) -> Option<StoreLocation> {
        let git = other.git()?;
        let folder = git.journal_root(&git.folder, &other.folder);
        Some(StoreLocation { folder, is_in_git_folder: true })
    }

    /// The stores of all the other work trees, the main one first.
    pub fn of_other_worktrees(&self) -> Vec<StoreLocation> {
        let linked = self.git.iter().flat_map(Git::linked_roots).map(StoreLocation::in_worktree);
        let all = self.main.iter().cloned().chain(linked);
        all.filter(|location| *location != self.own && location.is_enabled()).collect()
    }

    pub fn all(&self) -> impl Iterator<Item = &StoreLocation> {
        self.of_repository().chain(&self.user)
    }

    /// The folders of records and tasks that are there and cannot be listed, each with the cause.
    pub fn unreadable_folders(&self) -> Vec<(PathBuf, io::Error)> {
        let mut found: Vec<(PathBuf, io::Error)> = Vec::new();
        for location in self.all() {
            for path in layout::folders()
                .map(|folder| location.path(folder).components().collect::<PathBuf>())
            {
                let is_inside_one = found.iter().any(|(outer, _)| path.starts_with(outer));
                match path.read_dir() {
                    Err(cause) if cause.kind() != io::ErrorKind::NotFound && !is_inside_one => {
                        found.push((path, cause));
                    }
                    _ => {}
                }
            }
        }
        found
    }

    /// Every log of records that exists, including those in journals.
    pub fn logs(&self) -> Vec<LogFile> {
        let mut found = Vec::new();
        for location in self.all().filter(|location| location.path("").is_dir()) {
            let is_in_user_store = Some(location) == self.user.as_ref();
            for log in Log::ALL {
                for relative in [log.path().to_owned(), log.private_path()] {
                    let Some(stamp) = Stamp::read(&location.path(&relative)) else { continue };
                    let Some(path) = location.existing(&relative) else { continue };
                    let is_in_journal = location.is_in_git_folder;
                    found.push(LogFile { path, log, is_in_journal, is_in_user_store, stamp });
                }
            }
        }
        found
    }
}

/// A folder that holds, or can hold, an `.aictx/`. Its methods take paths under that `.aictx/`.
#[derive(Debug, Clone, PartialEq)]
pub struct StoreLocation {
    folder: PathBuf,
    is_in_git_folder: bool,
}

impl StoreLocation {
    fn in_worktree(folder: PathBuf) -> Self {
        Self { folder, is_in_git_folder: false }
    }

    /// The folder that holds the `.aictx/`.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The repository whose work tree holds it.
    pub fn git(&self) -> Option<Git> {
        self.folder.ancestors().find_map(|top| Git::at(top, &self.folder))
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        store_dir::path(&self.folder, relative)
    }

    /// The path of something that exists, with no symbolic link on the way to it.
    pub fn existing(&self, relative: &str) -> Option<PathBuf> {
        store_dir::existing(&self.folder, relative)
    }

    /// Creates the folders above a file, and returns the file's path.
    pub fn create_parents(&self, relative: &str) -> Result<PathBuf> {
        if self.is_in_git_folder && !self.folder.is_dir() {
            std::fs::create_dir_all(&self.folder).cannot("create", &self.folder)?;
        }
        store_dir::make_room_for(&self.folder, relative)
    }

    /// The content of a JSON file, not redacted.
    pub fn read_json(&self, relative: &str) -> Option<Value> {
        serde_json::from_str(&fs::read_text(&self.existing(relative)?)?).ok()
    }

    /// The objects of a small log, redacted. Lines that hold none are skipped.
    pub fn read_rows(&self, relative: &str) -> Vec<Value> {
        let bytes =
            self.existing(relative).and_then(|path| fs::read_whole(&path).ok()).unwrap_or_default();
        let lines = bytes.split(|byte| *byte == b'\n');
        let mut rows: Vec<Value> = lines.flat_map(|line| parse_line(line).objects).collect();
        for row in &mut rows {
            redact::json(row);
        }
        rows
    }

    /// The entries of a folder, sorted, each as a path under `.aictx/`.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.existing(folder).and_then(|folder| folder.read_dir().ok());
        let path =
            |entry: std::fs::DirEntry| Some(format!("{folder}/{}", entry.file_name().to_str()?));
        let mut paths: Vec<String> =
            entries.into_iter().flatten().flatten().filter_map(path).collect();
        paths.sort();
        paths
    }

    /// Replaces a JSON file with a redacted value.
    pub fn write_json(&self, relative: &str, value: impl Serialize) -> Result<()> {
        let mut value = json::value(value);
        redact::json(&mut value);
        fs::replace(&self.create_parents(relative)?, format!("{value:#}\n").as_bytes())
    }

    /// Whether `.aictx/` holds more than the cache.
    pub fn is_enabled(&self) -> bool {
        let mut entries = self.path("").read_dir().into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name() != "cache")
    }

    pub fn is_portable(&self) -> bool {
        self.portability() == Some(true)
    }

    /// Whether it is portable, if it says.
    pub fn portability(&self) -> Option<bool> {
        Some(Fields(&self.read_json(INIT_MARKER)?).flag("enabled") == Some(true))
    }

    pub fn check_format(&self) -> Result<()> {
        let format = self.read_json(FORMAT_FILE).unwrap_or_default();
        match Fields(&format).text("version").parse::<u64>() {
            Ok(version) if version > FORMAT_VERSION => Err(Error::new(
                ErrorKind::NewerFormat,
                format!(
                    "{} is in store format {version}, and this aictx reads up to {FORMAT_VERSION}",
                    self.folder.join(STORE_FOLDER).display()
                ),
                "upgrade aictx; the store has not been touched",
            )),
            _ => Ok(()),
        }
    }

    /// Takes the lock that every writer holds, and creates what a new store needs.
    pub fn open_for_writing(&self) -> Result<Lock> {
        self.check_format()?;
        let lock = Lock::take(&self.create_parents(LOCK)?, Lock::TIMEOUT)?;
        if self.is_in_git_folder {
            return Ok(lock);
        }
        if !self.is_portable() {
            self.hide_from_git()?;
        }
        if self.worktree_id().is_none() {
            fs::replace(&self.path(WORKTREE_FILE), (hash::random_id() + "\n").as_bytes())?;
        }
        Ok(lock)
    }

    /// Writes the format file if it is missing. This waits for the first row, so that `resume`
    /// alone leaves nothing to commit.
    pub fn write_format_file(&self, _held: &Lock) -> Result<()> {
        if Stamp::read(&self.path(FORMAT_FILE)).is_some() {
            return Ok(());
        }
        let content = format!("{{\"version\": {FORMAT_VERSION}}}\n");
        fs::replace(&self.create_parents(FORMAT_FILE)?, content.as_bytes())
    }

    /// Writes `.aictx/.gitignore`. A checkout can end portable mode, so every write checks this.
    pub fn hide_from_git(&self) -> Result<()> {
        store_dir::keep_out_of_git(&self.path(""))
    }

    pub fn is_hidden_from_git(&self) -> bool {
        fs::read_text(&self.path(".gitignore")).is_some_and(|it| it == store_dir::IGNORE_EVERYTHING)
    }

    pub fn show_to_git(&self) -> Result<()> {
        let gitignore = self.path(".gitignore");
        if self.is_hidden_from_git() {
            fs::remove(&gitignore).cannot("remove", &gitignore)?;
        }
        Ok(())
    }

    /// A random id that stays with the work tree when it is moved.
    pub fn worktree_id(&self) -> Option<String> {
        let text = fs::read_text(&self.existing(WORKTREE_FILE)?)?;
        Some(text.trim().to_owned()).filter(|id| !id.is_empty())
    }
}
