//! Lenient reading of JSON that another program, or a person, may have written. A field that is
//! missing or has the wrong type counts as empty, and never makes its row unreadable.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::python::json_text;
use crate::base::{limits, text};

const CONFLICT_MARKERS: [&str; 4] = ["<<<<<<<", "=======", ">>>>>>>", "|||||||"];
/// How many positions in a torn line are tried as the start of a whole row.
const MOST_RESTARTS: usize = 200;

/// What one line of a log holds.
pub struct ParsedLine {
    pub objects: Vec<Value>,
    /// What is wrong with the line. A torn line can have both a problem and objects.
    pub problem: Option<String>,
}

pub fn parse_line(line: &[u8]) -> ParsedLine {
    let invalid =
        |problem: &str| ParsedLine { objects: Vec::new(), problem: Some(problem.to_owned()) };
    if let Err(error) = limits::check("the row", line.len(), limits::ROW) {
        return invalid(&error.message);
    }
    let Some(line) = text::decode(line).filter(|_| !line.contains(&0)) else {
        return invalid("it holds NUL bytes; if the file is UTF-16, save it as UTF-8");
    };
    let line = line.trim();
    if CONFLICT_MARKERS.iter().any(|marker| line.starts_with(marker)) {
        return invalid("it is a conflict marker from git");
    }
    let repaired = || json_text::null_for_nan_and_infinity(text::mend_json_escapes(line));
    match parse_values(line).or_else(|_| parse_values(&repaired())) {
        Ok(objects) if objects.iter().all(Value::is_object) => {
            ParsedLine { objects, problem: None }
        }
        Ok(_) => invalid("it is not a JSON object"),
        Err(cause) => ParsedLine {
            objects: rows_after_torn_row(line),
            problem: Some(format!("it is not valid JSON (column {})", cause.column())),
        },
    }
}

fn parse_values(text: &str) -> serde_json::Result<Vec<Value>> {
    serde_json::Deserializer::from_str(text).into_iter().collect()
}

/// Another writer may append straight after a torn row, so a whole row can end the line.
fn rows_after_torn_row(line: &str) -> Vec<Value> {
    let starts = line.match_indices("{\"").map(|(at, _)| at).filter(|at| *at > 0);
    starts.take(MOST_RESTARTS).find_map(|at| parse_values(&line[at..]).ok()).unwrap_or_default()
}

/// The value of each `row_id` in some lines of JSON, which are not parsed.
pub fn row_ids(bytes: &[u8]) -> impl Iterator<Item = &str> {
    const KEY: &[u8] = b"\"row_id\":";
    memchr::memmem::find_iter(bytes, KEY).filter_map(|at| {
        let value = bytes[at + KEY.len()..].trim_ascii_start().strip_prefix(b"\"")?;
        let id = &value[..memchr::memchr(b'"', value)?];
        std::str::from_utf8(id).ok().filter(|id| id.bytes().all(|b| b.is_ascii_alphanumeric()))
    })
}

/// A lenient view of a JSON object.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a Value);

impl<'a> Fields<'a> {
    /// The object under a key.
    pub fn inner(self, key: &str) -> Self {
        Self(&self.0[key])
    }

    /// A string or a number as text. A blank string counts as empty.
    pub fn text(self, key: &str) -> String {
        scalar(&self.0[key]).unwrap_or_default()
    }

    /// The first text in any of several fields.
    pub fn first_text(self, keys: &[&str]) -> String {
        keys.iter().find_map(|key| self.texts(key).into_iter().next()).unwrap_or_default()
    }

    /// A list of texts. A single text counts as a list of one.
    pub fn texts(self, key: &str) -> Vec<String> {
        self.items(key).iter().filter_map(scalar).collect()
    }

    /// A list. A single value counts as a list of one.
    pub fn items(self, key: &str) -> &'a [Value] {
        match &self.0[key] {
            Value::Array(items) => items,
            Value::Null => &[],
            one => std::slice::from_ref(one),
        }
    }

    /// A boolean, which may also be written as `1`, `0` or a string.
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_damaged_line_gives_its_problem_and_any_whole_row() {
        for (line, objects, problem) in [
            (r#"{"a": NaN}"#, vec![json!({"a": null})], None),
            (r#"{"a":1}{"b":2}"#, vec![json!({"a": 1}), json!({"b": 2})], None),
            (r#"{"a":"x{"b":2}"#, vec![json!({"b": 2})], Some("it is not valid JSON (column 10)")),
            ("<<<<<<< HEAD", vec![], Some("it is a conflict marker from git")),
            ("[1]", vec![], Some("it is not a JSON object")),
        ] {
            let parsed = parse_line(line.as_bytes());
            assert_eq!((parsed.objects, parsed.problem.as_deref()), (objects, problem), "{line}");
        }
    }
}
