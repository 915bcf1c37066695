//! Why a record was chosen for a task, in words.

use crate::recall::Reason;

/// Each text completes the sentence "This record ...".
pub fn texts(reasons: &[Reason]) -> Vec<String> {
    reasons.iter().map(text).collect()
}

/// The reasons on one line.
pub fn joined(reasons: &[Reason]) -> String {
    texts(reasons).join("; ")
}

fn text(reason: &Reason) -> String {
    match reason {
        Reason::SharedWords(words) => format!("shares the words {}", words.join(", ")),
        Reason::AtMatchingSymbol(name) => format!("is about {name}, which matches the task"),
        Reason::InMatchingFile(path) => format!("is in {path}, which matches the task"),
        Reason::InNamedFile(path) => format!("is about {path}, which you named"),
        Reason::AmongPastTasks { count, path } => format!("is among {count} past tasks in {path}"),
        Reason::UsedNamedFile => "used a file that you named".into(),
        Reason::SameArea => "is in the same area".into(),
        Reason::SameTaskType => "is the same sort of work".into(),
        Reason::SameCommand => "ran the same command".into(),
        Reason::SameTests => "ran the same tests".into(),
        Reason::SimilarError => "met a similar error".into(),
    }
}
