//! Writing a row as a line of JSON.
//!
//! A line has the top-level fields of its kind, then `timestamp`, then our own fields under the key
//! `aictx`. The top-level fields of strategies, failures, handoffs and decisions are defined in
//! `python/encode.rs`.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::python::encode::{DecisionRow, FailureRow, HandoffRow, StrategyRow};
use super::python::json_text;
use super::record::{
    Anchor, Attempt, Body, FailureDetails, Fix, FixDetails, Kind, Occurrence, OccurrenceSource,
    Origin, Patch, Repeat, Row, SEEN, Scope, Verdict, VerdictKind, Watched,
};
use crate::base::time::as_text;
use crate::base::{Error, RepoPath, Result, Time, json, limits, redact};

/// A row as one redacted line of a log, with its line ending.
pub fn line(row: &Row) -> Result<String> {
    let line = match &row.body {
        Body::Occurrence(occurrence) => occurrence_line(row, occurrence),
        Body::Verdict(verdict) => verdict_line(row, verdict),
        Body::Repeat(_) => return Err(Error::internal("a repeat has no line of its own")),
    };
    limits::check("the record", line.len(), limits::ROW)?;
    Ok(line)
}

/// The `seen` event that repeats some earlier rows, as one line.
pub fn seen_line<'a>(
    row_id: &str,
    time: Time,
    repeat: &Repeat,
    earlier: impl Iterator<Item = &'a Row>,
) -> Result<String> {
    let Repeat { execution, origin, anchors, watched, .. } = repeat;
    let own = SeenFields { execution, origin, anchors, watched };
    let mut aictx = json::value(OwnFields { row_id, record_id: "", time_ms: time, own });
    json::prune(&mut aictx);
    let repeats = earlier.map(|row| (row.record.as_str(), row.id.as_str())).collect();
    let line =
        json_line(Line { top_level: SeenRow { event: SEEN, repeats }, timestamp: time, aictx });
    limits::check("the record", line.len(), limits::ROW)?;
    Ok(line)
}

/// Any value as one redacted line of JSON, with its line ending.
pub(super) fn json_line(value: impl Serialize) -> String {
    let mut value = json::value(value);
    redact::json(&mut value);
    json_text::escape_line_separators(&value.to_string()) + "\n"
}

fn occurrence_line(row: &Row, occurrence: &Occurrence) -> String {
    let own = OccurrenceFields::new(occurrence);
    match occurrence.kind {
        Kind::Strategy => assemble(row, StrategyRow::new(occurrence), own),
        Kind::Failure => assemble(row, FailureRow::new(&row.record, occurrence), own),
        Kind::Handoff => assemble(row, HandoffRow::new(occurrence), own),
        Kind::Decision => assemble(row, DecisionRow::new(occurrence), own),
        Kind::Note | Kind::Finding => {
            let Occurrence { kind, summary, detail, files, .. } = occurrence;
            let note = NoteRow { event: *kind, text: summary, detail, related_paths: files };
            assemble(row, note, own)
        }
    }
}

fn verdict_line(row: &Row, verdict: &Verdict) -> String {
    let Verdict { kind, covers, scope, fix, fix_details, attempt, anchors, goal, by } = verdict;
    let own = VerdictFields {
        scope: *scope,
        fix: fix.as_ref(),
        fix_details: Some(fix_details).filter(|details| **details != FixDetails::default()),
        attempt: attempt.as_ref(),
        anchors,
        goal,
        by,
    };
    assemble(row, VerdictRow { event: *kind, covers }, own)
}

/// Our own fields are written without nulls and empty values, at any depth.
fn assemble(row: &Row, top_level: impl Serialize, own: impl Serialize) -> String {
    let mut aictx =
        json::value(OwnFields { row_id: &row.id, record_id: &row.record, time_ms: row.time, own });
    json::prune(&mut aictx);
    json_line(Line { top_level, timestamp: row.time, aictx })
}

#[derive(Serialize)]
struct Line<T> {
    #[serde(flatten)]
    top_level: T,
    #[serde(serialize_with = "as_text")]
    timestamp: Time,
    aictx: Value,
}

/// The top-level fields of a note or a finding.
#[derive(Serialize)]
struct NoteRow<'a> {
    event: Kind,
    text: &'a str,
    detail: &'a str,
    related_paths: &'a [RepoPath],
}

/// The top-level fields of a verdict.
#[derive(Serialize)]
struct VerdictRow<'a> {
    event: VerdictKind,
    covers: &'a [String],
}

/// The top-level fields of a `seen` event.
#[derive(Serialize)]
struct SeenRow<'a> {
    event: &'static str,
    /// For the id of each failure, that of the row which it repeats.
    repeats: BTreeMap<&'a str, &'a str>,
}

#[derive(Serialize)]
struct SeenFields<'a> {
    execution: &'a str,
    origin: &'a Origin,
    anchors: &'a [Anchor],
    watched: &'a [Watched],
}

/// The object under `aictx`. No key in it may look like the name of a secret, because every tool
/// that shares the log would redact its value.
#[derive(Serialize)]
struct OwnFields<'a, T> {
    row_id: &'a str,
    record_id: &'a str,
    time_ms: Time,
    #[serde(flatten)]
    own: T,
}

/// The parts of an occurrence that the top-level fields of its kind have no place for.
#[derive(Serialize)]
struct OccurrenceFields<'a> {
    source: &'a OccurrenceSource,
    scope: Scope,
    owner: &'a str,
    origin: &'a Origin,
    folder: &'a RepoPath,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    verified: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pinned: bool,
    anchors: &'a [Anchor],
    check: Option<&'a FailureDetails>,
    patch: Option<&'a Patch>,
    task: &'a str,
    goal: Option<&'a str>,
    tests: Option<&'a [String]>,
    commands: Option<&'a [String]>,
}

impl<'a> OccurrenceFields<'a> {
    fn new(occurrence: &'a Occurrence) -> Self {
        let is_failure = occurrence.kind == Kind::Failure;
        let is_handoff = occurrence.kind == Kind::Handoff;
        Self {
            source: &occurrence.source,
            scope: occurrence.scope,
            owner: &occurrence.owner,
            origin: &occurrence.origin,
            folder: &occurrence.folder,
            verified: occurrence.verified,
            pinned: occurrence.pinned,
            anchors: &occurrence.anchors,
            check: occurrence.failure.as_ref(),
            patch: occurrence.patch.as_ref(),
            task: &occurrence.task_id,
            goal: is_failure.then_some(occurrence.goal.as_str()),
            tests: is_failure.then_some(occurrence.tests.as_slice()),
            commands: is_handoff.then_some(occurrence.commands.as_slice()),
        }
    }
}

#[derive(Serialize)]
struct VerdictFields<'a> {
    scope: Scope,
    fix: Option<&'a Fix>,
    fix_details: Option<&'a FixDetails>,
    attempt: Option<&'a Attempt>,
    anchors: &'a [Anchor],
    goal: &'a str,
    by: &'a str,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(body: Body) -> Row {
        Row { id: "r1".into(), record: "note::a".into(), time: Time(1500), body }
    }

    #[test]
    fn a_note_is_one_line_without_empty_fields_of_our_own() {
        let note = Occurrence {
            summary: "one\u{2028}two".into(),
            source: OccurrenceSource::Manual,
            ..Occurrence::default()
        };
        let expected = concat!(
            r#"{"event":"note","text":"one\u2028two","detail":"","related_paths":[],"#,
            r#""timestamp":"1970-01-01T00:00:01Z","aictx":{"row_id":"r1","record_id":"note::a","#,
            r#""time_ms":1500,"source":"manual","scope":"repo"}}"#,
            "\n"
        );
        assert_eq!(line(&row(Body::Occurrence(note.into()))).unwrap(), expected);
    }

    #[test]
    fn a_row_over_the_limit_is_refused() {
        let note = Occurrence { summary: "a ".repeat(limits::ROW / 2), ..Occurrence::default() };
        let error = line(&row(Body::Occurrence(note.into()))).unwrap_err();
        assert_eq!(error.kind, crate::base::ErrorKind::Limit);
    }
}
