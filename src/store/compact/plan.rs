//! Decides what compaction keeps of each file. Nothing here writes.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::Value;

use crate::base::redact;
use crate::store::decode::LogContext;
use crate::store::fields::{ParsedLine, parse_line};
use crate::store::layout::Log;
use crate::store::python::handoff;
use crate::store::python::secrets::{TaskRenames, hide_slugged_secrets};
use crate::store::record::{Body, Row, VerdictKind};
use crate::store::{decode, encode};

/// What compacting one file does, or would do.
#[derive(Debug, Default, Serialize)]
pub struct Compaction {
    pub path: String,
    pub rows_before: usize,
    pub rows_after: usize,
    pub duplicates_removed: usize,
    pub forgotten_removed: usize,
    pub invalid_rows: usize,
    pub secret_findings: Vec<Finding>,
    pub would_change: bool,
    pub changed: bool,
    #[serde(skip)]
    pub is_in_journal: bool,
}

/// Where a secret is. It never holds the secret itself.
#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub path: String,
    pub line: usize,
    pub field: String,
    /// The name of the rule that found it.
    pub kind: String,
    action: Action,
}

/// What compaction does with a secret.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Redact,
}

impl Compaction {
    /// Sums a count over files. The journal repeats the rows of the others, so only the greater of
    /// the two sums counts.
    pub fn total<'a>(
        files: impl IntoIterator<Item = &'a Self>,
        count: fn(&Self) -> usize,
    ) -> usize {
        let mut sums = [0; 2];
        for file in files {
            sums[usize::from(file.is_in_journal)] += count(file);
        }
        sums[0].max(sums[1])
    }

    fn note_secret(&mut self, line: usize, field: String, kind: String) {
        let path = self.path.clone();
        self.secret_findings.push(Finding { path, line, field, kind, action: Action::Redact });
    }
}

/// A JSON or JSON Lines file of the store.
pub struct File {
    pub path: PathBuf,
    /// The path as it is shown to a person.
    pub name: String,
    /// `None` unless it is a log of records.
    pub log: Option<Log>,
    pub is_in_journal: bool,
}

impl File {
    pub fn is_one_value(&self) -> bool {
        self.name.ends_with(".json")
    }
}

/// The compacted form of one file.
pub struct Plan {
    /// Where to write it. That differs from the old path if the file is named after a renamed task.
    pub path: PathBuf,
    pub report: Compaction,
}

/// What compaction needs to know across files.
pub struct Planner<'a> {
    root: &'a Path,
    renames: TaskRenames,
    forgotten_ids: FxHashSet<String>,
    /// The summaries of the occurrences that have been removed so far.
    removed_summaries: FxHashSet<String>,
}

impl<'a> Planner<'a> {
    pub fn new(root: &'a Path, renames: TaskRenames) -> Self {
        let (forgotten_ids, removed_summaries) = Default::default();
        Self { root, renames, forgotten_ids, removed_summaries }
    }

    /// Pass every line of the logs of events here before any file is planned.
    pub fn note_tombstones(&mut self, line: &[u8]) {
        let objects = parse_line(line).objects.into_iter().filter(|it| it.get("covers").is_some());
        for row in objects.flat_map(|object| decode_rows(object, Log::Events, self.root)) {
            if let Body::Verdict(verdict) = row.body
                && verdict.kind == VerdictKind::Forgotten
            {
                self.forgotten_ids.extend(verdict.covers);
            }
        }
    }

    /// Passes each line that stays to `keep`, with its ending. A JSON file counts as one line. Pass
    /// the logs of records first, so that the export of a forgotten handoff is removed too.
    pub fn plan(
        &mut self,
        file: &File,
        lines: impl Iterator<Item = Vec<u8>>,
        mut keep: impl FnMut(&[u8]),
    ) -> Plan {
        let is_in_journal = file.is_in_journal;
        let name = self.renames.apply(&file.name);
        let mut report = Compaction { path: name, is_in_journal, ..Compaction::default() };
        let mut seen = FxHashSet::default();
        let mut has_old_id = false;
        // Two equal rows of metrics are two measurements.
        let keeps_duplicates = file.name.contains("/metrics/");
        for (mut line, number) in lines.zip(1..) {
            if let Ok(renamed) = std::str::from_utf8(&line).map(|text| self.renames.apply(text)) {
                has_old_id |= renamed.as_bytes() != line;
                line = renamed.into_bytes();
            }
            let ParsedLine { objects, problem } = parse_line(&line);
            report.invalid_rows += usize::from(problem.is_some());
            let is_alone = objects.len() == 1;
            for mut object in objects {
                report.rows_before += 1;
                let log = file.log.filter(|_| !self.forgotten_ids.is_empty());
                let rows =
                    log.map_or(Vec::new(), |log| decode_rows(object.clone(), log, self.root));
                let had_secret = redact_row(&mut object, number, &mut report);
                report.would_change |= had_secret;

                if handoff::is_export_of(&file.name, &object, &self.removed_summaries)
                    || (!rows.is_empty() && rows.iter().all(|row| self.is_forgotten(row)))
                {
                    let occurrences = rows.iter().filter_map(Row::occurrence);
                    self.removed_summaries.extend(occurrences.map(|gone| gone.summary.clone()));
                    report.forgotten_removed += 1;
                    continue;
                }
                if !keeps_duplicates && !seen.insert(content_hash(&object)) {
                    report.duplicates_removed += 1;
                    continue;
                }
                report.rows_after += 1;
                match (is_alone && !had_secret, file.is_one_value()) {
                    (true, true) => keep(&line),
                    (true, false) => keep(&[&line[..], b"\n"].concat()),
                    (false, true) => keep(format!("{object:#}\n").as_bytes()),
                    (false, false) => keep(encode::json_line(object).as_bytes()),
                }
            }
        }
        if has_old_id {
            report.note_secret(1, "task_id".into(), "slug".into());
        } else {
            report.path = file.name.clone();
        }
        report.would_change |= has_old_id || report.rows_after != report.rows_before;
        let path = file.path.with_file_name(report.path.rsplit('/').next().unwrap_or_default());
        Plan { path, report }
    }

    /// A verdict is removed once all that it covers is forgotten. The `Forgotten` verdict itself
    /// stays, so that a copy of the row that a merge brings back is still forgotten.
    fn is_forgotten(&self, row: &Row) -> bool {
        match &row.body {
            Body::Occurrence(_) => self.forgotten_ids.contains(&row.id),
            Body::Repeat(repeat) => {
                [&row.id, &repeat.of].into_iter().any(|id| self.forgotten_ids.contains(id))
            }
            Body::Verdict(verdict) => {
                verdict.kind != VerdictKind::Forgotten
                    && !verdict.covers.is_empty()
                    && verdict.covers.iter().all(|id| self.forgotten_ids.contains(id))
            }
        }
    }
}

fn decode_rows(object: Value, log: Log, root: &Path) -> Vec<Row> {
    decode::rows(object, LogContext { log, root, is_users: false }).unwrap_or_default()
}

/// Redacts an object, notes its secrets in the report, and returns whether it changed.
fn redact_row(object: &mut Value, line: usize, report: &mut Compaction) -> bool {
    let secrets = redact::findings(object);
    let had_slugs = hide_slugged_secrets(object);
    let changed = had_slugs || !secrets.is_empty();
    for (field, kind) in secrets {
        report.note_secret(line, field, kind);
    }
    changed
}

/// Long enough that no two rows share one.
fn content_hash(object: &Value) -> u128 {
    let mut sorted = object.clone();
    sorted.sort_all_objects();
    xxhash_rust::xxh3::xxh3_128(sorted.to_string().as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    type Given<'a> = (File, &'a [&'a str]);

    fn file<'a>(relative: &str, log: Option<Log>, lines: &'a [&'a str]) -> Given<'a> {
        let name = format!(".aictx/{relative}");
        (File { path: name.clone().into(), name, log, is_in_journal: false }, lines)
    }

    fn log<'a>(log: Log, lines: &'a [&'a str]) -> Given<'a> {
        file(log.path(), Some(log), lines)
    }

    fn text(lines: &[&str]) -> String {
        lines.iter().map(|line| format!("{line}\n")).collect()
    }

    fn plan<const N: usize>(files: [Given; N]) -> [(String, Compaction); N] {
        let mut planner = Planner::new(Path::new("/repo"), TaskRenames::new(&[]));
        for line in files.iter().flat_map(|(_, lines)| *lines) {
            planner.note_tombstones(line.as_bytes());
        }
        files.map(|(file, lines)| {
            let mut content = Vec::new();
            let lines = lines.iter().map(|line| line.as_bytes().to_vec());
            let plan = planner.plan(&file, lines, |kept| content.extend(kept));
            (String::from_utf8(content).unwrap(), plan.report)
        })
    }

    #[test]
    fn a_duplicate_is_removed_whatever_its_key_order_except_from_metrics() {
        let lines = [r#"{"decision": "a",  "x": 1}"#, r#"{"x":1,"decision":"a"}"#];
        let [(decisions, report), (metrics, of_metrics)] =
            plan([log(Log::Decisions, &lines), file("metrics/usage.jsonl", None, &lines)]);
        assert_eq!(decisions, text(&lines[..1]));
        assert_eq!((report.rows_after, report.duplicates_removed), (1, 1));
        assert!(report.would_change);
        assert_eq!(metrics, text(&lines));
        assert!(!of_metrics.would_change);
    }

    #[test]
    fn a_forgotten_row_goes_with_its_verdicts_and_its_export() {
        let forgotten = r#"{"summary": "gone", "aictx": {"row_id": "r1", "record_id": "a"}}"#;
        let kept = r#"{"summary": "kept", "aictx": {"row_id": "r2", "record_id": "b"}}"#;
        let verdicts = [
            r#"{"event": "resolved", "covers": ["r1"]}"#,
            r#"{"event": "resolved", "covers": ["r1", "r2"]}"#,
            r#"{"event": "forgotten", "covers": ["r1"]}"#,
        ];
        let [(handoffs, report), (events, _), (export, _)] = plan([
            log(Log::Handoffs, &[forgotten, kept]),
            log(Log::Events, &verdicts),
            file("continuity/handoff.json", None, &[r#"{"summary": "gone"}"#]),
        ]);
        assert_eq!((handoffs, report.forgotten_removed), (text(&[kept]), 1));
        assert_eq!(events, text(&verdicts[1..]));
        assert_eq!(export, "");
    }

    #[test]
    fn a_secret_is_redacted_and_an_invalid_line_is_counted() {
        let lines = ["=======", r#"{"decision": "a", "password": "k8Zq2vLm9x"}"#];
        let [(content, report)] = plan([log(Log::Decisions, &lines)]);
        assert_eq!(content, text(&[r#"{"decision":"a","password":"[redacted:secret]"}"#]));
        let [finding] = &report.secret_findings[..] else { panic!("{report:?}") };
        assert_eq!((finding.line, &*finding.field, &*finding.kind), (2, "password", "secret"));
        assert_eq!((report.invalid_rows, report.would_change), (1, true));
    }
}
