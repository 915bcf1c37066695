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

/// The type of work that has no clue of any other.
pub const UNKNOWN: &str = "unknown";

/// Guesses the type from the words of a goal.
pub fn guess(text: &str) -> &'static str {
    let text = text.to_lowercase();
    let found = TYPES.iter().find(|(_, clues)| clues.iter().any(|clue| text.contains(clue)));
    found.map_or(UNKNOWN, |(name, _)| name)
}

/// The types that can be guessed. A caller may declare any other.
pub fn names() -> Vec<&'static str> {
    TYPES.iter().map(|(name, _)| *name).collect()
}
