//! Secrets in the Python tool's ids. It makes ids from slugs of free text, so an id repeats any
//! secret in that text, in a form that redaction does not always recognise.

use serde_json::Value;

use super::task_files::slug;
use crate::base::{hash, redact};
use crate::store::fields::Fields;
use crate::store::record::Kind;
use crate::store::task::Task;

const ERROR_KEYS: [&str; 4] = ["error_text", "symptoms", "error_events", "attempted_fix_summary"];

/// Takes a redacted row. If the Python tool wrote it and its error held a secret, replaces its ids
/// and fingerprints with a hash. Returns whether that changed the row.
pub fn hide_slugged_secrets(row: &mut Value) -> bool {
    let mut errors = ERROR_KEYS.iter().filter_map(|key| row.get(key));
    let had_secret = errors.any(|error| error.to_string().contains(redact::MARKER));
    if !had_secret || row.get("aictx").is_some() {
        return false;
    }
    let before = row.clone();
    let hash = hash::id_of(&[&Fields(row).first_text(&ERROR_KEYS)]);
    let events = row.get_mut("error_events").and_then(Value::as_array_mut).into_iter().flatten();
    for fingerprint in events.filter_map(|event| event.get_mut("fingerprint")) {
        *fingerprint = hash.clone().into();
    }
    for (key, value) in [
        ("failure_id", Kind::Failure.id(&hash).into()),
        ("signature", hash.clone().into()),
        ("failure_signature", hash.clone().into()),
        ("error_fingerprints", [hash].into()),
    ] {
        if let Some(field) = row.get_mut(key) {
            *field = value;
        }
    }
    *row != before
}

/// New ids for the tasks whose id is the slug of a goal that held a secret.
pub struct TaskRenames(Vec<Rename>);

struct Rename {
    old: String,
    new: String,
}

impl TaskRenames {
    pub fn new(tasks: &[Task]) -> Self {
        let rename = |task: &Task| Some(Rename { new: safe_id(task)?, old: task.id.clone() });
        Self(tasks.iter().filter_map(rename).collect())
    }

    /// Replaces the old ids in JSON text or in a path. Only a whole string or a whole file name
    /// counts as an id, because its words may occur in any text.
    pub fn apply(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for Rename { old, new } in &self.0 {
            for (start, end) in [("\"", "\""), ("/", ".json"), ("/", ".events.jsonl")] {
                text = text.replace(&format!("{start}{old}{end}"), &format!("{start}{new}{end}"));
            }
        }
        text
    }
}

/// The task's id with a hash in place of the secret and all after it. `None` if it holds no secret.
fn safe_id(task: &Task) -> Option<String> {
    let (before_secret, _) = task.goal.split_once(redact::MARKER)?;
    let mut words = slug(before_secret);
    if !words.is_empty() {
        words.push('-');
    }
    // An id that a person chose does not contain the goal's first words.
    let (start, rest) = task.id.split_at(task.id.find(&words)? + words.len());
    // If the goal starts with the secret, only the id's shape can tell. A short id, or one without
    // a digit, is not a secret.
    let is_slug =
        !words.is_empty() || (rest.len() >= 16 && rest.contains(|c: char| c.is_ascii_digit()));
    if !is_slug || rest.contains("redacted") || rest.len() < 6 {
        return None;
    }
    Some(format!("{start}redacted-{:.8}", hash::id_of(&[start, &task.goal])))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn task(id: &str) -> Task {
        Task { id: id.into(), goal: "Rotate [redacted:token] now".into(), ..Task::default() }
    }

    #[test]
    fn only_an_id_that_is_a_slug_of_the_goal_is_replaced() {
        assert_eq!(safe_id(&task("my-own-name")), None);
        let new = safe_id(&task("rotate-abc123-now")).unwrap();
        assert!(new.starts_with("rotate-redacted-"), "{new}");
        assert_eq!(safe_id(&task(&new)), None);

        let renames = TaskRenames::new(&[task("rotate-abc123-now")]);
        assert_eq!(
            renames.apply(r#"["rotate-abc123-now", "see rotate-abc123-now"]"#),
            format!(r#"["{new}", "see rotate-abc123-now"]"#)
        );
    }
}
