//! Which `.aictx/` folders a work tree reads and writes, and how one is made ready for writing.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::fields;
use super::fields::Fields;
use super::log::Log;
use crate::base::fs::Lock;
use crate::base::platform::Stamp;
use crate::base::root::{INIT_MARKER, Root, STORE_FOLDER};
use crate::base::{Error, ErrorKind, Result, fs, hash, redact, store_dir};

const FORMAT_VERSION: u64 = 1;
pub const FORMAT_FILE: &str = "records/format.json";
const WORKTREE_FILE: &str = "local/worktree-id";

/// A folder that holds, or can hold, an `.aictx/`.
#[derive(Debug, Clone, PartialEq)]
pub struct StoreLocation(pub PathBuf);

pub struct StoreLocations {
    pub own: StoreLocation,
    /// The main work tree, if this is a linked one.
    pub main: Option<StoreLocation>,
    pub user: Option<StoreLocation>,
    has_repository: bool,
}

#[derive(Debug, Clone)]
pub struct LogFile {
    pub path: PathBuf,
    /// The path as shown to a person.
    pub name: String,
    pub log: Log,
    pub is_users: bool,
}

impl StoreLocations {
    pub fn of(root: &Root) -> Self {
        Self {
            own: StoreLocation(root.path.clone()),
            main: root.git.as_ref().and_then(|git| git.main_root()).map(StoreLocation),
            user: root.home.clone().map(StoreLocation),
            has_repository: !root.is_home(),
        }
    }

    /// The homes of this repository's records, the main work tree first.
    pub fn of_repository(&self) -> impl Iterator<Item = &StoreLocation> {
        self.main.iter().chain([&self.own]).filter(|_| self.has_repository)
    }

    pub fn all(&self) -> impl Iterator<Item = &StoreLocation> {
        self.of_repository().chain(&self.user)
    }

    /// Every log that exists, with its stamp.
    pub fn logs(&self) -> Vec<(LogFile, Stamp)> {
        let mut found = Vec::new();
        for home in self.all().filter(|home| home.path("").is_dir()) {
            let is_users = Some(home) == self.user.as_ref();
            for log in Log::ALL {
                for relative in [log.path().to_owned(), log.journal_path()] {
                    let Some(stamp) = Stamp::read(&home.path(&relative)) else { continue };
                    let Some(path) = store_dir::existing(&home.0, &relative) else { continue };
                    let name =
                        path.strip_prefix(&self.own.0).unwrap_or(&path).display().to_string();
                    found.push((LogFile { path, name, log, is_users }, stamp));
                }
            }
        }
        found
    }
}

impl StoreLocation {
    pub fn path(&self, relative: &str) -> PathBuf {
        store_dir::path(&self.0, relative)
    }

    pub fn read_json(&self, relative: &str) -> Option<Value> {
        serde_json::from_str(&fs::read_text(&store_dir::existing(&self.0, relative)?)?).ok()
    }

    /// The objects of a small log, redacted. Lines that hold none are passed over.
    pub fn rows(&self, relative: &str) -> Vec<Value> {
        let bytes = store_dir::existing(&self.0, relative)
            .and_then(|path| fs::read_whole(&path).ok())
            .unwrap_or_default();
        let mut rows: Vec<Value> =
            bytes.split(|byte| *byte == b'\n').flat_map(|line| fields::objects(line).0).collect();
        rows.iter_mut().for_each(|row| _ = redact::json(row));
        rows
    }

    /// What a folder holds, in order, each as a path from the store.
    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let entries =
            store_dir::existing(&self.0, folder).and_then(|folder| folder.read_dir().ok());
        let name =
            |entry: std::fs::DirEntry| Some(format!("{folder}/{}", entry.file_name().to_str()?));
        let mut names: Vec<String> =
            entries.into_iter().flatten().flatten().filter_map(name).collect();
        names.sort();
        names
    }

    pub fn write_json(&self, relative: &str, value: &Value) -> Result<()> {
        let mut value = value.clone();
        redact::json(&mut value);
        fs::replace(
            &store_dir::make_room_for(&self.0, relative)?,
            format!("{value:#}\n").as_bytes(),
        )
    }

    /// Whether `.aictx/` holds more than the cache.
    pub fn is_enabled(&self) -> bool {
        let mut entries = self.path("").read_dir().into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name() != "cache")
    }

    pub fn is_portable(&self) -> bool {
        self.read_json(INIT_MARKER)
            .is_some_and(|state| Fields(&state).flag("enabled") == Some(true))
    }

    pub fn check_format(&self) -> Result<()> {
        let format = self.read_json(FORMAT_FILE).unwrap_or_default();
        match Fields(&format).text("version").parse::<u64>() {
            Ok(version) if version > FORMAT_VERSION => Err(Error::new(
                ErrorKind::NewerFormat,
                format!(
                    "{} is in store format {version}, and this aictx reads up to {FORMAT_VERSION}",
                    self.0.join(STORE_FOLDER).display()
                ),
                "upgrade aictx; the store has not been touched",
            )),
            _ => Ok(()),
        }
    }

    /// Takes the lock that every writer holds, and makes what a store needs the first time.
    pub fn open_for_writing(&self) -> Result<Lock> {
        self.check_format()?;
        let lock = Lock::take(&store_dir::make_room_for(&self.0, "local/lock")?, Lock::PATIENCE)?;
        self.keep_in_step_with_git(&self.path(".gitignore"))?;
        if self.worktree_id().is_none() {
            fs::replace(&self.path(WORKTREE_FILE), (hash::random_id() + "\n").as_bytes())?;
        }
        Ok(lock)
    }

    /// Marks the format. It is done with the first row, so that `resume` alone leaves nothing to commit.
    pub fn mark_format(&self, _held: &Lock) -> Result<()> {
        if Stamp::read(&self.path(FORMAT_FILE)).is_some() {
            return Ok(());
        }
        let content = format!("{{\"version\": {FORMAT_VERSION}}}\n");
        fs::replace(&store_dir::make_room_for(&self.0, FORMAT_FILE)?, content.as_bytes())
    }

    /// The store hides itself from git until it is portable, which a pull can also bring about.
    fn keep_in_step_with_git(&self, rules: &Path) -> Result<()> {
        if !self.is_portable() {
            return store_dir::keep_out_of_git(fs::folder_of(rules));
        }
        if fs::read_text(rules).is_some_and(|text| text == store_dir::IGNORE_EVERYTHING) {
            std::fs::remove_file(rules).map_err(|cause| Error::io("remove", rules, &cause))?;
        }
        Ok(())
    }

    /// A random id that stays with the work tree when it is moved.
    pub fn worktree_id(&self) -> Option<String> {
        let text = fs::read_text(&store_dir::existing(&self.0, WORKTREE_FILE)?)?;
        Some(text.trim().to_owned()).filter(|id| !id.is_empty())
    }
}
