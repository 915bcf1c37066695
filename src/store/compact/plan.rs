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
    pub bytes: Vec<u8>,
}

impl File {
    fn is_one_value(&self) -> bool {
        self.name.ends_with(".json")
    }

    /// The lines with their endings. A JSON file counts as one line.
    fn lines(&self) -> Vec<&[u8]> {
        if self.is_one_value() {
            return vec![&self.bytes];
        }
        self.bytes.split_inclusive(|byte| *byte == b'\n').collect()
    }

    /// The file with new task ids in its name and content. `None` if its content holds no old one.
    fn renamed(&self, renames: &TaskRenames) -> Option<Self> {
        let text = std::str::from_utf8(&self.bytes).ok()?;
        let renamed = renames.apply(text);
        if renamed == text {
            return None;
        }
        let name = renames.apply(&self.name);
        let path = self.path.with_file_name(name.rsplit('/').next().unwrap_or_default());
        Some(Self { path, name, log: self.log, bytes: renamed.into_bytes() })
    }
}

/// The compacted form of one file.
pub struct Plan {
    /// Where to write it. That differs from the old path if the file is named after a renamed task.
    pub path: PathBuf,
    pub content: Vec<u8>,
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
    pub fn new(root: &'a Path, files: &[File], renames: TaskRenames) -> Self {
        let event_logs = files.iter().filter(|file| file.log == Some(Log::Events));
        let lines = event_logs.flat_map(|file| file.bytes.split(|byte| *byte == b'\n'));
        let mut forgotten_ids = FxHashSet::default();
        for object in lines.flat_map(|line| parse_line(line).objects) {
            if let Some(Row { body: Body::Verdict(verdict), .. }) =
                decode_row(object, Log::Events, root)
                && verdict.kind == VerdictKind::Forgotten
            {
                forgotten_ids.extend(verdict.covers);
            }
        }
        Self { root, renames, forgotten_ids, removed_summaries: FxHashSet::default() }
    }

    /// Pass the logs of records first, so that the export of a forgotten handoff is removed too.
    pub fn plan(&mut self, file: &File) -> Plan {
        let Some(renamed) = file.renamed(&self.renames) else { return self.plan_rows(file) };
        let mut plan = self.plan_rows(&renamed);
        plan.report.note_secret(1, "task_id".into(), "slug".into());
        plan.report.would_change = true;
        plan
    }

    fn plan_rows(&mut self, file: &File) -> Plan {
        let mut report = Compaction { path: file.name.clone(), ..Compaction::default() };
        let mut content = Vec::new();
        let mut seen = FxHashSet::default();
        // Two equal rows of metrics are two measurements.
        let keeps_duplicates = file.name.contains("/metrics/");
        for (line, number) in file.lines().into_iter().zip(1..) {
            let ParsedLine { objects, problem } = parse_line(line);
            report.invalid_rows += usize::from(problem.is_some());
            let is_alone = objects.len() == 1;
            for mut object in objects {
                report.rows_before += 1;
                let row = file.log.and_then(|log| decode_row(object.clone(), log, self.root));
                let had_secret = redact_row(&mut object, number, &mut report);
                report.would_change |= had_secret;

                if self.is_forgotten(file, &object, row.as_ref()) {
                    let occurrence = row.as_ref().and_then(Row::occurrence);
                    self.removed_summaries.extend(occurrence.map(|gone| gone.summary.clone()));
                    report.forgotten_removed += 1;
                    continue;
                }
                if !keeps_duplicates && !seen.insert(with_sorted_keys(&object)) {
                    report.duplicates_removed += 1;
                    continue;
                }
                report.rows_after += 1;
                if is_alone && !had_secret {
                    content.extend(line);
                } else if file.is_one_value() {
                    content.extend(format!("{object:#}\n").bytes());
                } else {
                    content.extend(encode::json_line(object).bytes());
                }
            }
        }
        report.would_change |= report.rows_after != report.rows_before;
        Plan { path: file.path.clone(), content, report }
    }

    /// A verdict is removed once all that it covers is forgotten. The `Forgotten` verdict itself
    /// stays, so that a copy of the row that a merge brings back is still forgotten.
    fn is_forgotten(&self, file: &File, object: &Value, row: Option<&Row>) -> bool {
        if handoff::is_export_of(&file.name, object, &self.removed_summaries) {
            return true;
        }
        let Some(row) = row else { return false };
        match &row.body {
            Body::Occurrence(_) => self.forgotten_ids.contains(&row.id),
            Body::Verdict(verdict) => {
                verdict.kind != VerdictKind::Forgotten
                    && !verdict.covers.is_empty()
                    && verdict.covers.iter().all(|id| self.forgotten_ids.contains(id))
            }
        }
    }
}

fn decode_row(object: Value, log: Log, root: &Path) -> Option<Row> {
    decode::row(object, LogContext { log, root, is_users: false }).ok()?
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

fn with_sorted_keys(object: &Value) -> String {
    let mut sorted = object.clone();
    sorted.sort_all_objects();
    sorted.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(relative: &str, log: Option<Log>, lines: &[&str]) -> File {
        let name = format!(".aictx/{relative}");
        File { path: name.clone().into(), name, log, bytes: text(lines).into_bytes() }
    }

    fn log(log: Log, lines: &[&str]) -> File {
        file(log.path(), Some(log), lines)
    }

    fn text(lines: &[&str]) -> String {
        lines.iter().map(|line| format!("{line}\n")).collect()
    }

    fn plan<const N: usize>(files: [File; N]) -> [(String, Compaction); N] {
        let mut planner = Planner::new(Path::new("/repo"), &files, TaskRenames::new(&[]));
        files.each_ref().map(|file| {
            let plan = planner.plan(file);
            (String::from_utf8(plan.content).unwrap(), plan.report)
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
