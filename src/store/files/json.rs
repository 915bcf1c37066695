//! Small JSON files that are replaced whole. They are redacted when they are written.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::base::{Result, redact};
use crate::store::handle::Store;

impl Store {
    /// The content of a JSON file, or `None` if it is missing or invalid. It is not redacted again.
    pub fn json(&self, relative: &str) -> Option<Value> {
        self.locations.own.read_json(relative)
    }

    /// The path and redacted content of each JSON file in a folder, sorted by path.
    pub fn json_files(&self, folder: &str) -> Vec<(String, Value)> {
        let read = |path: String| {
            let mut content = self.json(&path)?;
            redact::json(&mut content);
            Some((path, content))
        };
        self.locations.own.list(folder).into_iter().filter_map(read).collect()
    }

    /// The names of a folder's entries, sorted.
    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let paths = self.locations.own.list(folder);
        paths.iter().map(|path| path[folder.len() + 1..].to_owned()).collect()
    }

    /// Replaces a JSON file while holding the lock.
    pub fn save_json(&self, relative: &str, value: impl Serialize) -> Result<()> {
        self.root.require_repository()?;
        let _lock = self.locations.own.open_for_writing()?;
        self.locations.own.write_json(relative, value)
    }

    /// Changes a JSON object while holding the lock. Keys that `change` leaves alone are kept. A
    /// file that holds no object counts as an empty one.
    pub fn update_json(&self, relative: &str, change: impl FnOnce(&mut Value)) -> Result<()> {
        self.root.require_repository()?;
        let _lock = self.locations.own.open_for_writing()?;
        let mut object =
            self.json(relative).filter(Value::is_object).unwrap_or_else(|| Map::new().into());
        change(&mut object);
        self.locations.own.write_json(relative, object)
    }
}
