//! Checks a reference that a step cites against the code and the store.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::overlap::{Passage, Statement};
use super::passage;
use crate::base::lines::Lines;
use crate::base::{RepoPath, redact, words};
use crate::map::syntax::language::Language;
use crate::map::{Source, Symbol};
use crate::recall;
use crate::runner::jobs::Job;
use crate::store::{Anchor, Kind, Record};
use crate::work::test_runs::TestRuns;
use crate::workspace::Context;

/// How many of the places that one text names are checked.
const MOST_PLACES_IN_TEXT: usize = 20;
/// How many shared words a citation keeps.
const MOST_SHARED_WORDS: usize = 8;
/// What a reference may claim after `=`, of a run, a record or a job.
const OUTCOMES: [&str; 9] =
    ["passed", "failed", "open", "resolved", "flaky", "stale", "completed", "cancelled", "crashed"];

/// The result of checking a reference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CitationStatus {
    /// It exists, is as it is claimed to be, and shares words with its step.
    Verified,
    /// It exists, and shares too few words with its step.
    Unrelated,
    /// It is a URL or free text, which cannot be checked.
    Unverified,
    /// It was verified when it was cited, and no longer holds.
    Stale,
    /// What it names does not exist, or has another outcome than it claims.
    Refuted,
}

/// A reference that was cited as evidence, with the result of checking it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Citation {
    #[serde(rename = "ref")]
    pub reference: String,
    pub status: CitationStatus,
    /// Why it is not verified; empty if it is.
    pub reason: String,
    /// For a reference to code, that code as it was when it was cited.
    pub anchor: Option<Anchor>,
    /// The words that it shares with its step.
    #[serde(default)]
    pub shared_words: Vec<String>,
}

/// What a reference names.
struct Found {
    anchor: Option<Anchor>,
    passages: Vec<Passage>,
}

/// `Ok` if what a reference names exists and is as claimed. `Err` has why it is refuted.
/// Each `check_*` function returns `None` for a reference that is not of its kind.
type Checked = Result<Found, String>;

impl Citation {
    /// Checks a reference that is cited for a statement.
    pub(super) fn check(context: &Context, reference: &str, statement: &Statement) -> Self {
        let (mut citation, passages) = Self::look_up(context, reference);
        let shared = passages.iter().flat_map(|passage| statement.shared_with(passage));
        citation.shared_words = shared.unique().take(MOST_SHARED_WORDS).collect();
        if citation.status == CitationStatus::Verified && citation.shared_words.is_empty() {
            citation.status = CitationStatus::Unrelated;
            citation.reason = "it exists, but shares too few words with what the step says".into();
        }
        citation
    }

    /// Checks only that what a reference names exists and is as claimed, and returns its text too.
    fn look_up(context: &Context, reference: &str) -> (Self, Vec<Passage>) {
        let reference = reference.trim();
        let checked = check_job(context, reference)
            .or_else(|| check_run(context, reference))
            .or_else(|| check_record(context, reference))
            .or_else(|| check_code(context, reference))
            .or_else(|| check_commit(context, reference));
        let new = |status, reason, anchor| Self {
            reference: reference.into(),
            status,
            reason,
            anchor,
            shared_words: Vec::new(),
        };
        match checked {
            Some(Ok(Found { anchor, passages })) => {
                (new(CitationStatus::Verified, String::new(), anchor), passages)
            }
            Some(Err(reason)) => (new(CitationStatus::Refuted, reason, None), Vec::new()),
            None => {
                let reason = "a URL or free text cannot be checked".into();
                (new(CitationStatus::Unverified, reason, None), Vec::new())
            }
        }
    }

    /// The text of what it names, as that is now.
    pub(super) fn passages(&self, context: &Context) -> Vec<Passage> {
        // A cited line number means other code once its symbol has moved.
        let moved = self.anchor.as_ref().and_then(|anchor| {
            let place = context.place(anchor);
            let has_moved = place.path != anchor.path || place.line != anchor.line;
            let source = context.code.saved_source(&place.path).filter(|_| has_moved)?;
            Some(match place.symbol.and_then(|_| source.outline.at_line(place.line)) {
                Some(symbol) => passage::of_symbol(&source, symbol),
                None => passage::of_file(&source),
            })
        });
        moved.map_or_else(|| Self::look_up(context, &self.reference).1, |passage| vec![passage])
    }

    /// This citation as it is now: one that was verified becomes stale if it no longer holds.
    pub fn recheck(&self, context: &Context) -> Self {
        match self.reason_it_is_stale(context) {
            Some(reason) => Self { status: CitationStatus::Stale, reason, ..self.clone() },
            None => self.clone(),
        }
    }

    fn reason_it_is_stale(&self, context: &Context) -> Option<String> {
        if self.status != CitationStatus::Verified {
            return None;
        }
        if let Some(anchor) = &self.anchor {
            let place = context.place(anchor);
            return (place.edited || place.is_lost()).then(|| "its code has changed since".into());
        }
        let (now, _) = Self::look_up(context, &self.reference);
        (now.status != CitationStatus::Verified).then_some(now.reason)
    }

    /// Checks the places in the code that a text names.
    pub fn check_places_in(context: &Context, text: &str) -> Vec<Self> {
        places_in(text)
            .take(MOST_PLACES_IN_TEXT)
            .map(|place| Self::look_up(context, place).0)
            .collect()
    }

    /// The record that it names, if that is as claimed.
    pub fn record(&self, context: &Context) -> Option<Record> {
        if !matches!(self.status, CitationStatus::Verified | CitationStatus::Unrelated) {
            return None;
        }
        let id = Claim::parse(&self.reference).record_id()?;
        Some(recall::find(context, id).ok()?.record)
    }
}

/// A reference of the form `SUBJECT` or `SUBJECT=OUTCOME`.
#[derive(Debug, PartialEq)]
struct Claim<'a> {
    subject: &'a str,
    outcome: Option<&'a str>,
}

impl<'a> Claim<'a> {
    fn parse(reference: &'a str) -> Self {
        match reference.rsplit_once('=') {
            Some((subject, outcome)) if OUTCOMES.contains(&outcome) => {
                Self { subject: subject.trim(), outcome: Some(outcome) }
            }
            _ => Self { subject: reference, outcome: None },
        }
    }

    /// The subject is `record:ID`, or an id that starts as those of records do.
    fn record_id(&self) -> Option<&'a str> {
        let is_bare_id = Kind::ALL.iter().any(|kind| self.subject.starts_with(&kind.id("")));
        self.subject.strip_prefix("record:").or(is_bare_id.then_some(self.subject))
    }

    fn compare_with(&self, actual: &str, passages: Vec<Passage>) -> Checked {
        match self.outcome {
            Some(claimed) if claimed != actual => Err(format!("it is on record as {actual}")),
            _ => Ok(Found { anchor: None, passages }),
        }
    }
}

/// Checks `JOB_ID[=STATUS]`.
fn check_job(context: &Context, reference: &str) -> Option<Checked> {
    let claim = Claim::parse(reference);
    if !claim.subject.strip_prefix("job_")?.chars().all(|c| c.is_ascii_hexdigit()) {
        return None;
    }
    Some(match Job::find(context, claim.subject) {
        Ok(job) => claim.compare_with(job.status.name(), vec![passage::of_job(&job)]),
        Err(error) => Err(error.message),
    })
}

/// Checks `run:COMMAND[=passed|failed]` against that command's latest run.
fn check_run(context: &Context, reference: &str) -> Option<Checked> {
    let claim = Claim::parse(reference);
    let command = redact::text(claim.subject.strip_prefix("run:")?.trim());
    Some(match TestRuns::by_all_callers(context).into_iter().find(|run| run.command == command) {
        Some(run) => {
            let passages = passage::of_run(context, &run.command, run.passed);
            claim.compare_with(if run.passed { "passed" } else { "failed" }, passages)
        }
        None => Err("no such test run is on record; run it with `aictx run`".to_owned()),
    })
}

/// Checks `RECORD_ID[=STATUS]`.
fn check_record(context: &Context, reference: &str) -> Option<Checked> {
    let claim = Claim::parse(reference);
    Some(match recall::find(context, claim.record_id()?) {
        Ok(found) => {
            let kind = found.record.latest.kind.name();
            let status = found.status.map_or(kind, |status| status.name());
            claim.compare_with(status, vec![passage::of_record(&found.record)])
        }
        Err(error) => Err(error.message),
    })
}

/// Checks `commit:ID`, or the id alone. That may be any other number, so it is never refuted.
fn check_commit(context: &Context, reference: &str) -> Option<Checked> {
    let named = reference.strip_prefix("commit:").or(reference.strip_prefix("commit "));
    let id = first_word(named.unwrap_or(reference));
    if id.len() < 7 || !id.chars().all(|c| c.is_ascii_hexdigit()) {
        return None;
    }
    match context.root.git.as_ref().and_then(|git| Some((git, git.commit(id)?))) {
        Some((git, id)) => Some(Ok(Found { anchor: None, passages: passage::of_commit(git, &id) })),
        None => named.map(|_| Err(format!("this repository has no commit {id}"))),
    }
}

/// A reference to code.
#[derive(Debug, PartialEq)]
struct CodeReference<'a> {
    path: &'a str,
    target: Target<'a>,
}

/// What follows the path. A remark may follow the line or the symbol.
#[derive(Debug, PartialEq)]
enum Target<'a> {
    File,
    /// The text after `:`, which starts with a line or a range of lines.
    Lines(&'a str),
    /// The text after `#`, which starts with a symbol's name, or with lines as in `L3-L5`.
    Symbol(&'a str),
}

impl<'a> CodeReference<'a> {
    fn parse(reference: &'a str) -> Option<Self> {
        let starts_with_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
        let parsed = match (reference.split_once('#'), reference.split_once(':')) {
            (Some((path, name)), _) => Self { path, target: Target::Symbol(name) },
            (None, Some((path, lines))) if starts_with_digit(lines) => {
                Self { path, target: Target::Lines(lines) }
            }
            (None, _) => Self { path: reference, target: Target::File },
        };
        (!reference.contains("://") && !parsed.path.is_empty()).then_some(parsed)
    }
}

/// Checks `PATH`, `PATH:LINE` or `PATH#SYMBOL`.
fn check_code(context: &Context, reference: &str) -> Option<Checked> {
    let CodeReference { path, target } = CodeReference::parse(reference)?;
    let Some(source) = find_source(context, path) else {
        let is_path_without_extension =
            target != Target::File && path.contains('/') && !path.contains(['.', ' ']);
        let is_meant_as_path = looks_like_file(path) || is_path_without_extension;
        return is_meant_as_path.then(|| Err(format!("{path} is not a file in this repository")));
    };
    let found = |symbol, passage| Found {
        anchor: Some(context.anchor(&source, symbol)),
        passages: vec![passage],
    };
    let at_lines = |text: &str| {
        let (first, last) = line_range(text, Lines::new(&source.text).count())?;
        Some(found(source.outline.at_line(first), passage::of_lines(&source, first, last)))
    };
    Some(match target {
        Target::File => Ok(found(None, passage::of_file(&source))),
        Target::Lines(lines) => at_lines(lines).ok_or(format!("{path} has no such line")),
        Target::Symbol(name) => {
            match find_symbol(&source, name).or_else(|| find_symbol(&source, first_word(name))) {
                Some(symbol) => Ok(found(Some(symbol), passage::of_symbol(&source, symbol))),
                None => at_lines(name).ok_or(format!("{path} has no symbol {name}")),
            }
        }
    })
}

/// The file at a path, else the only file whose path ends with it.
fn find_source(context: &Context, path: &str) -> Option<Arc<Source>> {
    let exact = context.locate(path).ok().and_then(|path| context.code.saved_source(&path));
    if exact.is_some() {
        return exact;
    }
    let map = context.code.map().ok()?;
    if !looks_like_file(path) {
        return None;
    }
    let ending = format!("/{path}");
    let file = map.files.iter().filter(|file| file.path.ends_with(&ending)).exactly_one().ok()?;
    context.code.saved_source(&file.path)
}

fn find_symbol<'a>(source: &'a Source, name: &str) -> Option<&'a Symbol> {
    let symbols = &source.outline.symbols;
    let qualified = symbols.iter().find(|symbol| symbol.qualified == name);
    qualified.or_else(|| symbols.iter().find(|symbol| symbol.name() == name))
}

/// The first and last line of `3`, `3-5`, `L3-L5`, `3:14` or `3,8`, if both ends of the range are in the file.
fn line_range(text: &str, line_count: usize) -> Option<(u32, u32)> {
    let parse = |number: &str| {
        let line: u32 = number.trim_start_matches('L').parse().ok()?;
        (1..=line_count).contains(&(line as usize)).then_some(line)
    };
    let range = first_word(text).split([':', ',']).next()?;
    let (start, end) = range.split_once('-').unwrap_or((range, range));
    parse(start).zip(parse(end))
}

fn first_word(text: &str) -> &str {
    text.split_whitespace().next().unwrap_or_default()
}

/// The words of a text that name a place in the code, such as `src/a.py` or `a.py:4`. A file's name
/// alone is left out, since a word such as `Node.js` may be prose.
fn places_in(text: &str) -> impl Iterator<Item = &str> {
    let is_place = |word: &&str| {
        CodeReference::parse(word).is_some_and(|CodeReference { path, target }| {
            (path.contains('/') || target != Target::File) && looks_like_file(path)
        })
    };
    text.split(|c| !words::is_name_char(c) && !"./:#-@+~".contains(c))
        .map(|word| word.trim_end_matches(['.', ':', '-']))
        .filter(is_place)
}

/// Tells a file's path from words such as `and/or`, `1.5`, `example.com:80` and `example.com/a.html`.
fn looks_like_file(path: &str) -> bool {
    let Some((first, _)) = path.split_once('/') else {
        return RepoPath::new(path).is_some_and(|path| Language::from_path(&path).is_some());
    };
    let starts_with_host = first.trim_start_matches('.').contains('.');
    let name = path.rsplit('/').next().unwrap_or(path);
    let has_extension = name
        .rsplit_once('.')
        .is_some_and(|(_, extension)| extension.starts_with(char::is_alphabetic));
    !starts_with_host
        && !path.contains(char::is_whitespace)
        && (path.starts_with("../") || has_extension)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_known_outcome_is_a_claim() {
        assert_eq!(
            Claim::parse("run:make A=1 =passed"),
            Claim { subject: "run:make A=1", outcome: Some("passed") }
        );
        assert_eq!(Claim::parse("run:make A=1"), Claim { subject: "run:make A=1", outcome: None });
    }

    #[test]
    fn a_range_must_be_inside_the_file() {
        assert_eq!(line_range("L3-L5 the loop", 5), Some((3, 5)));
        assert_eq!(line_range("3:14", 5), Some((3, 3)));
        assert_eq!(line_range("3-6", 5), None);
        assert_eq!(line_range("0", 5), None);
    }

    #[test]
    fn prose_is_not_taken_for_a_place() {
        let text = "Node.js and/or example.com/a.html needs src/a.py, b.py:4 and (c.py#run).";
        assert_eq!(places_in(text).collect_vec(), ["src/a.py", "b.py:4", "c.py#run"]);
    }
}
