//! Reading JSON that others wrote. A field that is missing or of the wrong type counts as empty,
//! and never costs its row.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::{limits, text};

/// The objects on one line of a log, and what is wrong with the line, if anything.
pub fn objects(line: &[u8]) -> (Vec<Value>, Option<String>) {
    if let Err(error) = limits::check("the row", line.len(), limits::ROW) {
        return (Vec::new(), Some(error.message));
    }
    let Some(line) = text::decode(line).filter(|_| !line.contains(&0)) else {
        return (
            Vec::new(),
            Some("it holds NUL bytes; if the file is UTF-16, save it as UTF-8".into()),
        );
    };
    let line = line.trim();
    if ["<<<<<<<", "=======", ">>>>>>>", "|||||||"].iter().any(|marker| line.starts_with(marker)) {
        return (Vec::new(), Some("it is a conflict marker from git".into()));
    }
    let values = |text: &str| -> Result<Vec<Value>, _> {
        serde_json::Deserializer::from_str(text).into_iter().collect()
    };
    match values(line).or_else(|_| values(&mend(line))) {
        Ok(values) if values.iter().all(Value::is_object) => (values, None),
        Ok(_) => (Vec::new(), Some("it is not a JSON object".into())),
        Err(cause) => {
            // The Python tool appends straight after a torn row, so a good one may end the line.
            let starts = line.match_indices("{\"").filter(|(at, _)| *at > 0).take(200);
            let saved = starts.filter_map(|(at, _)| values(&line[at..]).ok()).next();
            let problem = format!("it is not valid JSON (column {})", cause.column());
            (saved.unwrap_or_default(), Some(problem))
        }
    }
}

/// Python writes numbers that JSON does not have.
fn mend(line: &str) -> String {
    let numbers = ["NaN", "Infinity", "-Infinity"].into_iter();
    numbers.fold(text::mend_json_escapes(line), |line, number| {
        line.replace(&format!("\": {number}"), "\": null")
            .replace(&format!("\":{number}"), "\":null")
    })
}

#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a Value);

impl<'a> Fields<'a> {
    pub fn inner(self, key: &str) -> Self {
        Self(&self.0[key])
    }

    pub fn text(self, key: &str) -> String {
        scalar(&self.0[key]).unwrap_or_default()
    }

    /// The first of several fields that has any text.
    pub fn first_text(self, keys: &[&str]) -> String {
        keys.iter().find_map(|key| self.texts(key).into_iter().next()).unwrap_or_default()
    }

    /// A list of texts. One text alone counts as a list of one.
    pub fn texts(self, key: &str) -> Vec<String> {
        self.items(key).iter().filter_map(scalar).collect()
    }

    pub fn items(self, key: &str) -> &'a [Value] {
        match &self.0[key] {
            Value::Array(items) => items,
            Value::Null => &[],
            one => std::slice::from_ref(one),
        }
    }

    pub fn flag(self, key: &str) -> Option<bool> {
        match self.text(key).to_ascii_lowercase().as_str() {
            "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => self.0[key].as_bool(),
        }
    }

    pub fn parsed<T: DeserializeOwned>(self, key: &str) -> Option<T> {
        T::deserialize(self.0.get(key)?).ok()
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
