//! The store's files that are not logs of records: this work tree's own state, small JSON files
//! that the Python tool shares, and metrics.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::log::Appended;
use super::{Store, encode, fields, log};
use crate::base::fs::ChecksummedFile;
use crate::base::{Result, fs, hash, redact, store_dir};

/// The logs under `metrics/`.
pub const COMPLIANCE_LOG: &str = "contract_compliance";
pub const EXECUTION_LOG: &str = "execution_logs";
pub const USAGE_LOG: &str = "usage";
const PAGES: &str = "cache/pages";
/// How far from its end a log of metrics is searched for its last row.
const LAST_ROW_BYTES: u64 = 64 << 10;

impl Store {
    /// Reads a file under `local/`.
    pub fn load_local<T: ChecksummedFile>(&self, name: &str) -> Option<T> {
        T::load(&store_dir::existing(&self.root.path, &format!("local/{name}"))?)
    }

    pub fn save_local<T: ChecksummedFile>(&self, name: &str, value: &T) -> Result<()> {
        self.worktree_id()?;
        value.save(&store_dir::make_room_for(&self.root.path, &format!("local/{name}"))?)
    }

    /// Changes a file of local state under the lock, so that parallel callers lose nothing.
    pub fn update_local<T: ChecksummedFile + Default, R>(
        &self,
        name: &str,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        self.root.require_repository()?;
        let _held = self.locations.own.open_for_writing()?;
        let mut value = self.load_local(name).unwrap_or_default();
        let result = change(&mut value);
        self.save_local(name, &value).map(|()| result)
    }

    /// Removes all but the newest files of a folder under `local/`.
    pub fn trim_local(&self, folder: &str, keep: usize) {
        let own = &self.locations.own;
        let mut files = Vec::from_iter(
            own.names_in(&format!("local/{folder}")).iter().map(|name| own.path(name)),
        );
        files.sort_by_cached_key(|file| fs::age(file));
        files.iter().skip(keep).for_each(|file| drop(std::fs::remove_file(file)));
    }

    /// Every value of one sort in a folder under `local/`.
    pub fn all_local<T: ChecksummedFile>(&self, folder: &str) -> Vec<T> {
        let names = self.locations.own.names_in(&format!("local/{folder}"));
        names.iter().filter_map(|name| self.load_local(name.strip_prefix("local/")?)).collect()
    }

    pub fn json(&self, relative: &str) -> Option<Value> {
        self.locations.own.read_json(relative)
    }

    /// The name and redacted content of each JSON file in a folder, in order of their names.
    pub fn json_files(&self, folder: &str) -> Vec<(String, Value)> {
        let names = self.locations.own.names_in(folder);
        let read = |name: String| {
            self.json(&name).map(|mut value| (redact::json(&mut value), (name, value)).1)
        };
        names.into_iter().filter_map(read).collect()
    }

    /// Changes a JSON object under the lock. Keys that `change` leaves alone survive.
    pub fn update_json(&self, relative: &str, change: impl FnOnce(&mut Value)) -> Result<()> {
        self.root.require_repository()?;
        let _held = self.locations.own.open_for_writing()?;
        let mut value =
            self.json(relative).filter(Value::is_object).unwrap_or_else(|| serde_json::json!({}));
        change(&mut value);
        self.locations.own.write_json(relative, &value)
    }

    /// Writes a file that is derived from the records, such as a report.
    pub fn export(&self, relative: &str, text: &str) -> Result<PathBuf> {
        self.worktree_id()?;
        let path = store_dir::make_room_for(&self.root.path, relative)?;
        fs::replace(&path, redact::text(text).as_bytes()).map(|()| path)
    }

    /// Writes a page for an editor to open, in place of the one before. Its name follows its text,
    /// because an editor would show a file that it has open as it was.
    pub fn put_page(&self, text: &str) -> Result<PathBuf> {
        self.drop_pages();
        let name = format!("{PAGES}/aictx-{:.6}.md", hash::id_of(&[text]));
        let path = store_dir::make_room_for(&self.root.path, &name)?;
        fs::replace_derived(&path, text.as_bytes()).map(|()| path)
    }

    pub(super) fn drop_pages(&self) {
        store_dir::existing(&self.root.path, PAGES)
            .inspect(|pages| drop(std::fs::remove_dir_all(pages)));
    }

    /// Metrics are no records, so they are not synced.
    pub fn add_metric(&self, name: &str, row: impl Serialize) -> Result<()> {
        self.add(
            &format!("metrics/{name}.jsonl"),
            &(encode::text(row) + "\n"),
            log::append_unsynced,
        )
    }

    /// Adds rows to a log that is not one of records, and syncs them.
    pub fn add_rows(&self, relative: &str, rows: Vec<impl Serialize>) -> Result<()> {
        let lines: String = rows.into_iter().map(|row| encode::text(row) + "\n").collect();
        self.add(relative, &lines, log::append)
    }

    pub fn add_text(&self, relative: &str, text: &str) -> Result<()> {
        self.add(relative, &redact::text(text), log::append_unsynced)
    }

    fn add(
        &self,
        relative: &str,
        lines: &str,
        append: fn(&Path, &str) -> Result<Appended>,
    ) -> Result<()> {
        let _held = self.locations.own.open_for_writing()?;
        append(&store_dir::make_room_for(&self.root.path, relative)?, lines).map(drop)
    }

    pub fn rows(&self, relative: &str) -> Vec<Value> {
        self.locations.own.rows(relative)
    }

    /// What a folder holds, in order.
    pub fn names_in(&self, folder: &str) -> Vec<String> {
        self.locations
            .own
            .names_in(folder)
            .iter()
            .map(|path| path[folder.len() + 1..].to_owned())
            .collect()
    }

    pub fn metrics(&self, name: &str) -> Vec<Value> {
        self.locations.own.rows(&format!("metrics/{name}.jsonl"))
    }

    pub fn last_metric(&self, name: &str) -> Option<Value> {
        let path = store_dir::existing(&self.root.path, &format!("metrics/{name}.jsonl"))?;
        let bytes = fs::read_end(&path, LAST_ROW_BYTES)?;
        let mut row =
            bytes.rsplit(|byte| *byte == b'\n').find_map(|line| fields::objects(line).0.pop())?;
        redact::json(&mut row);
        Some(row)
    }
}
