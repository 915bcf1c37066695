//! Small JSON files that are replaced whole. They are redacted when they are written.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::base::{Result, redact};
use crate::store::handle::Store;

impl Store {
    /// The content of a JSON file, or `None` if it is missing or invalid. It is not redacted again.
    pub fn json(&self, relative: &str) -> Option<Value> {
        self.holders_of(relative).find_map(|location| location.read_json(relative))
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

    /// Replaces a JSON file while holding the lock.
    pub fn save_json(&self, relative: &str, value: impl Serialize) -> Result<()> {
        self.write_each(relative, |location| location.write_json(relative, &value))
    }

    /// Changes a JSON object while holding the lock. Keys that `change` leaves alone are kept. A
    /// file that holds no object counts as an empty one.
    pub fn update_json(&self, relative: &str, change: impl FnOnce(&mut Value)) -> Result<()> {
        let mut change = Some(change);
        let mut object = Value::Null;
        self.write_each(relative, |location| {
            if let Some(change) = change.take() {
                object = self.json(relative).filter(Value::is_object).unwrap_or(Map::new().into());
                change(&mut object);
            }
            location.write_json(relative, &object)
        })
    }
}
