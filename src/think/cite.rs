//! Checking what a step cites against the code and the store. Nothing is taken on the caller's word.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::lines::Lines;
use crate::base::{RepoPath, redact, words};
use crate::map::Source;
use crate::map::syntax::language::Language;
use crate::recall::listing;
use crate::runner::jobs::Job;
use crate::store::{Anchor, Kind, Record};
use crate::work::test_runs::TestRuns;
use crate::workspace::Context;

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
    pub fn check(context: &Context, reference: &str) -> Self {
        let reference = reference.trim();
        let (status, reason, anchor) = match run(context, reference)
            .or_else(|| record(context, reference))
            .or_else(|| code(context, reference))
        {
            Some(Ok(anchor)) => (Standing::Verified, String::new(), anchor),
            Some(Err(reason)) => (Standing::Refuted, reason, None),
            None => (Standing::Unverified, "a URL or free text cannot be checked".into(), None),
        };
        Self { reference: reference.into(), status, reason, anchor }
    }

    /// As it stands today.
    pub fn again(&self, context: &Context) -> Self {
        let fault = match (self.status, &self.anchor) {
            (Standing::Verified, Some(anchor)) => Some(context.place(anchor))
                .filter(|place| place.edited || place.is_lost())
                .map(|_| "its code has changed since".into()),
            (Standing::Verified, None) => Some(Self::check(context, &self.reference))
                .filter(|now| now.status != Standing::Verified)
                .map(|now| now.reason),
            _ => None,
        };
        fault.map_or_else(
            || self.clone(),
            |reason| Self { status: Standing::Stale, reason, ..self.clone() },
        )
    }

    /// The places in the code that a text names, such as `src/a.py` or `a.py:4` in a sentence.
    /// A name alone, such as `Node.js`, may be prose.
    pub fn within(context: &Context, text: &str) -> Vec<Self> {
        let words = text
            .split(|c| !words::is_name_char(c) && !"./:#-@+~".contains(c))
            .map(|word| word.trim_end_matches(['.', ':', '-']));
        let is_place = |word: &&str| {
            split(word).is_some_and(|(path, rest)| {
                (path.contains('/') || !rest.is_empty()) && reads_as_file(path)
            })
        };
        words.filter(is_place).take(20).map(|word| Self::check(context, word)).collect()
    }

    /// The record that it names, if it holds.
    pub fn record(&self, context: &Context) -> Option<Record> {
        let id = record_id(&self.reference).filter(|_| self.status == Standing::Verified)?;
        Some(listing::find(context, id).ok()?.record)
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
fn run(context: &Context, reference: &str) -> Option<Checked> {
    let (what, claimed) = claim(reference);
    if what.starts_with("job_") && what[4..].chars().all(|c| c.is_ascii_hexdigit()) {
        return Some(
            Job::find(context, what)
                .map_err(|error| error.message)
                .and_then(|job| agrees(claimed, job.status.name())),
        );
    }
    let command = redact::text(what.strip_prefix("run:")?.trim());
    let latest = TestRuns::everyones(context).into_iter().find(|run| run.command == command);
    let latest = latest.ok_or("no such test run is on record; run it with `aictx run`".to_owned());
    Some(latest.and_then(|run| agrees(claimed, if run.passed { "passed" } else { "failed" })))
}

fn record_id(reference: &str) -> Option<&str> {
    let what = claim(reference).0;
    what.strip_prefix("record:")
        .or(Kind::ALL.iter().any(|kind| what.starts_with(&kind.id(""))).then_some(what))
}

fn record(context: &Context, reference: &str) -> Option<Checked> {
    let (id, claimed) = (record_id(reference)?, claim(reference).1);
    let found = listing::find(context, id).map_err(|error| error.message);
    Some(found.and_then(|found| {
        agrees(
            claimed,
            found.status.map_or(found.record.latest.kind.name(), |status| status.name()),
        )
    }))
}

/// A path, and what follows it: `:LINE`, `#SYMBOL` or nothing.
fn split(reference: &str) -> Option<(&str, &str)> {
    let is_line = |at: &usize| reference[at + 1..].starts_with(|c: char| c.is_ascii_digit());
    let end =
        reference.find('#').or(reference.find(':').filter(is_line)).unwrap_or(reference.len());
    (!reference.contains("://") && end > 0).then(|| reference.split_at(end))
}

/// Unlike `and/or`, `1.5`, `example.com:80` and `example.com/a.html`.
fn reads_as_file(path: &str) -> bool {
    let Some((first, _)) = path.split_once('/') else {
        return RepoPath::new(path).is_some_and(|path| Language::of(&path).is_some());
    };
    let is_host = first.trim_start_matches('.').contains('.');
    let name = path.rsplit('/').next().unwrap_or(path);
    !is_host
        && !path.contains(char::is_whitespace)
        && (path.starts_with("../")
            || name.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic)))
}

/// The file at a path, else the only one whose path ends so.
fn source(context: &Context, path: &str) -> Option<Arc<Source>> {
    let exact = context.locate(path).ok().and_then(|path| context.code.saved_source(&path));
    exact.or_else(|| {
        let (map, end) =
            (context.code.map().ok().filter(|_| reads_as_file(path))?, format!("/{path}"));
        let mut files = map.files.iter().filter(|file| file.path.ends_with(&end));
        context.code.saved_source(&files.next().filter(|_| files.next().is_none())?.path)
    })
}

/// A remark may follow the line or the symbol.
fn code(context: &Context, reference: &str) -> Option<Checked> {
    let (path, rest) = split(reference)?;
    let Some(source) = source(context, path) else {
        let is_meant = reads_as_file(path)
            || (!rest.is_empty() && path.contains('/') && !path.contains(['.', ' ']));
        return is_meant.then(|| Err(format!("{path} is not a file in this repository")));
    };
    let first_word = |text: &'_ str| text.split_whitespace().next().unwrap_or_default().to_owned();
    let symbols = &source.outline.symbols;
    let named = |name: &str| {
        symbols
            .iter()
            .find(|symbol| symbol.qualified == name)
            .or(symbols.iter().find(|symbol| symbol.name() == name))
    };
    let at = |lines: &str| {
        let (lines, count) = (first_word(lines), Lines::of(&source.text).count());
        let line = |text: &str| {
            text.trim_start_matches('L')
                .parse::<u32>()
                .ok()
                .filter(|line| (1..=count).contains(&(*line as usize)))
        };
        let range = lines.split([':', ',']).next()?;
        let (start, end) = range.split_once('-').unwrap_or((range, range));
        line(end).and(line(start)).map(|line| source.outline.at_line(line))
    };
    let symbol = match rest.split_at_checked(1) {
        Some(("#", name)) => named(name)
            .or(named(&first_word(name)))
            .map(Some)
            .or_else(|| at(name))
            .ok_or(format!("{path} has no symbol {name}")),
        Some((_, lines)) => at(lines).ok_or(format!("{path} has no such line")),
        None => Ok(None),
    };
    Some(symbol.map(|symbol| Some(context.anchor(&source, symbol))))
}
