//! Checking what a step cites against the code and the store. Nothing is taken on the caller's word.

use serde::{Deserialize, Serialize};

use crate::agents::jobs::Job;
use crate::base::lines::Lines;
use crate::base::{RepoPath, redact};
use crate::continuity::runs::TestRuns;
use crate::recall::listing;
use crate::store::{Anchor, Kind};
use crate::workspace::Snapshot;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Verified,
    /// A URL or free text.
    Unverified,
    /// It held when it was cited, and no longer does.
    Stale,
    /// There is no such thing, or it says otherwise.
    Refuted,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Citation {
    #[serde(rename = "ref")]
    pub reference: String,
    pub status: Standing,
    pub reason: String,
    /// For code, the code as it was.
    pub anchor: Option<Anchor>,
}

type Checked = Result<Option<Anchor>, String>;

impl Citation {
    pub fn check(snapshot: &Snapshot, reference: &str) -> Self {
        let reference = reference.trim();
        let (status, reason, anchor) = match run(snapshot, reference)
            .or_else(|| record(snapshot, reference))
            .or_else(|| code(snapshot, reference))
        {
            Some(Ok(anchor)) => (Standing::Verified, String::new(), anchor),
            Some(Err(reason)) => (Standing::Refuted, reason, None),
            None => (Standing::Unverified, "a URL or free text cannot be checked".into(), None),
        };
        Self { reference: reference.into(), status, reason, anchor }
    }

    /// As it stands today.
    pub fn again(&self, snapshot: &Snapshot) -> Self {
        let fault = match (self.status, &self.anchor) {
            (Standing::Verified, Some(anchor)) => Some(snapshot.place(anchor))
                .filter(|place| place.edited || place.is_lost())
                .map(|_| "its code has changed since".into()),
            (Standing::Verified, None) => Some(Self::check(snapshot, &self.reference))
                .filter(|now| now.status != Standing::Verified)
                .map(|now| now.reason),
            _ => None,
        };
        fault.map_or_else(
            || self.clone(),
            |reason| Self { status: Standing::Stale, reason, ..self.clone() },
        )
    }

    /// The places in the code that a text names, such as `src/a.py:4` in a sentence.
    pub fn within(snapshot: &Snapshot, text: &str) -> Vec<Self> {
        let words = text
            .split(|c: char| c.is_whitespace() || "`'\"(),;".contains(c))
            .map(|word| word.trim_end_matches(['.', ':']));
        let is_place = |word: &&str| {
            split(word).is_some_and(|(path, rest)| {
                !rest.is_empty()
                    && path.contains('/')
                    && RepoPath::new(path).is_some_and(|path| !path.extension().is_empty())
            })
        };
        words.filter(is_place).take(20).map(|word| Self::check(snapshot, word)).collect()
    }
}

/// A reference, and the outcome that it claims after `=`.
fn claim(reference: &str) -> (&str, Option<&str>) {
    let outcomes = [
        "passed",
        "failed",
        "open",
        "resolved",
        "flaky",
        "stale",
        "completed",
        "cancelled",
        "crashed",
    ];
    reference
        .rsplit_once('=')
        .filter(|(_, outcome)| outcomes.contains(outcome))
        .map_or((reference, None), |(what, outcome)| (what.trim(), Some(outcome)))
}

fn agrees(claimed: Option<&str>, actual: &str) -> Checked {
    if claimed.is_none_or(|claimed| claimed == actual) {
        Ok(None)
    } else {
        Err(format!("it is on record as {actual}"))
    }
}

/// `run:COMMAND=passed`, which is about that command's latest run, or a job's id.
fn run(snapshot: &Snapshot, reference: &str) -> Option<Checked> {
    let (what, claimed) = claim(reference);
    if what.starts_with("job_") && what[4..].chars().all(|c| c.is_ascii_hexdigit()) {
        return Some(
            Job::find(snapshot, what)
                .map_err(|error| error.message)
                .and_then(|job| agrees(claimed, job.status.name())),
        );
    }
    let command = redact::text(what.strip_prefix("run:")?.trim());
    let latest = TestRuns::everyones(snapshot).into_iter().find(|run| run.command == command);
    let latest = latest.ok_or("no such test run is on record; run it with `aictx run`".to_owned());
    Some(latest.and_then(|run| agrees(claimed, if run.passed { "passed" } else { "failed" })))
}

fn record(snapshot: &Snapshot, reference: &str) -> Option<Checked> {
    let (what, claimed) = claim(reference);
    let id = what
        .strip_prefix("record:")
        .or(Kind::ALL.iter().any(|kind| what.starts_with(&kind.id(""))).then_some(what))?;
    let found = listing::find(snapshot, id).map_err(|error| error.message);
    Some(found.and_then(|found| {
        agrees(claimed, found.status.map_or(found.record.entry.kind.name(), |status| status.name()))
    }))
}

/// A path, and what follows it: `:LINE`, `#SYMBOL` or nothing.
fn split(reference: &str) -> Option<(&str, &str)> {
    let is_line = |at: &usize| reference[at + 1..].starts_with(|c: char| c.is_ascii_digit());
    let end =
        reference.find('#').or(reference.find(':').filter(is_line)).unwrap_or(reference.len());
    (!reference.contains("://") && end > 0).then(|| reference.split_at(end))
}

fn code(snapshot: &Snapshot, reference: &str) -> Option<Checked> {
    let (path, rest) = split(reference)?;
    let Some(source) =
        snapshot.locate(path).ok().and_then(|path| snapshot.code.saved_source(&path))
    else {
        let is_path = !path.contains(char::is_whitespace)
            && (path.contains('/') || (path.contains('.') && !rest.is_empty()));
        return is_path.then(|| Err(format!("{path} is not a file in this repository")));
    };
    let symbol = match (
        rest.strip_prefix('#'),
        rest.get(1..).and_then(|lines| lines.split([':', '-']).next()),
    ) {
        (Some(name), _) => {
            let mut symbols = source.outline.symbols.iter();
            let found = symbols
                .clone()
                .find(|symbol| symbol.qualified == name)
                .or(symbols.find(|symbol| symbol.name() == name));
            found.map(Some).ok_or(format!("{path} has no symbol {name}"))
        }
        (_, Some(line)) => {
            let line = line
                .parse::<u32>()
                .ok()
                .filter(|line| (1..=Lines::of(&source.text).count()).contains(&(*line as usize)));
            line.map(|line| source.outline.at_line(line)).ok_or(format!("{path} has no such line"))
        }
        _ => Ok(None),
    };
    Some(symbol.map(|symbol| Some(snapshot.anchor(&source, symbol))))
}
