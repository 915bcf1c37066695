//! A commit, and whether its subject calls it a fix or a revert.

use serde::{Deserialize, Serialize};

use crate::base::{Time, limits, redact, text, words};

pub(super) const FIX_WORDS: &[&str] = &[
    "fix",
    "fixed",
    "fixes",
    "fixing",
    "bug",
    "bugfix",
    "hotfix",
    "regression",
    "crash",
    "corrected",
];

/// A "fix" of these is no fix of behaviour.
const COSMETIC_WORDS: &[&str] = &[
    "typo",
    "typos",
    "lint",
    "lints",
    "linter",
    "linting",
    "clippy",
    "rustfmt",
    "gofmt",
    "eslint",
    "prettier",
    "flake8",
    "pylint",
    "mypy",
    "ruff",
    "formatting",
    "whitespace",
    "spelling",
    "style",
    "docstring",
    "comment",
    "comments",
];

/// One commit. Its summary is its subject, redacted and shortened.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    pub time: Time,
    pub summary: String,
    pub kind: CommitKind,
}

impl Commit {
    /// The placeholders of `git log --format` that `parse` reads.
    pub const FORMAT: &str = "%H %ct %s";

    pub fn parse(line: &str) -> Option<Self> {
        let mut fields = line.splitn(3, ' ');
        let id = fields.next()?;
        let seconds = fields.next()?.parse::<i64>().ok()?;
        let subject = fields.next().unwrap_or("");
        Some(Self {
            id: id.into(),
            time: Time(seconds.saturating_mul(1000)),
            kind: classify(subject),
            summary: Self::summarise(subject),
        })
    }

    pub fn summarise(subject: &str) -> String {
        text::line(&redact::text(subject), limits::ECHO)
    }
}

/// What a commit did, going by its subject.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CommitKind {
    Fix,
    Revert,
    Change,
}

impl CommitKind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

fn classify(subject: &str) -> CommitKind {
    let subject = subject.to_lowercase();
    let words: Vec<&str> = words::names(&subject).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    // A revert says so first, or straight after a prefix such as `api:` or `[4.2.x]`.
    let reverts = |text: &str| {
        words::names(text)
            .next()
            .is_some_and(|word| ["revert", "reverted", "reverts"].contains(&word))
    };
    if subject.split([':', ']']).take(2).chain(subject.split(" -- ").skip(1)).any(reverts) {
        CommitKind::Revert
    } else if has(FIX_WORDS) && !has(COSMETIC_WORDS) {
        CommitKind::Fix
    } else {
        CommitKind::Change
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subjects_have_kinds() {
        for (subject, kind) in [
            ("Revert \"Fix the sign\"", CommitKind::Revert),
            ("[4.2.x] Reverted the cache", CommitKind::Revert),
            ("fix(money): keep the sign", CommitKind::Fix),
            ("Fix a typo", CommitKind::Change),
            ("Add a prefix, a fixture and a revert button", CommitKind::Change),
        ] {
            assert_eq!(classify(subject), kind, "{subject}");
        }
    }
}
