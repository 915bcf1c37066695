//! The sort of work that a task is, in the Python tool's terms. That tool hides a strategy from
//! every request of another type, so ours carry the type that it would guess.

/// The first row with a clue in the text wins.
const TYPES: [(&str, &[&str]); 6] = [
    ("architecture", &["architecture", "migration", "redesign", "protocol", "boundary"]),
    (
        "performance",
        &["performance", "latency", "slow", "optimiz", "optimis", "benchmark", "speed"],
    ),
    ("testing", &["test", "coverage", "assert"]),
    ("refactoring", &["refactor", "rename", "cleanup", "simplify", "extract"]),
    ("bug_fixing", &["bug", "fix", "error", "fail", "crash", "regression"]),
    ("feature_work", &["feature", "add", "implement", "introduce", "support"]),
];

pub fn guess(text: &str) -> &'static str {
    let text = text.to_lowercase();
    let found = TYPES.iter().find(|(_, clues)| clues.iter().any(|clue| text.contains(clue)));
    found.map_or("unknown", |(name, _)| name)
}

/// The type, with where it comes from. A keyword is weak evidence.
pub fn resolution(declared: Option<&str>, goal: &str) -> serde_json::Value {
    let kind = declared.unwrap_or_else(|| guess(goal));
    let (source, confidence) = match (declared, kind) {
        (Some(_), _) => ("explicit", 1.0),
        (None, "unknown") => ("unknown_fallback", 0.0),
        (None, _) => ("heuristic", 0.5),
    };
    serde_json::json!({
        "task_type": kind, "source": source, "confidence": confidence, "fallback": source == "unknown_fallback",
        "ambiguous": source == "unknown_fallback", "signals": [], "evidence": [],
    })
}

pub fn names() -> Vec<&'static str> {
    TYPES.iter().map(|(name, _)| *name).collect()
}
