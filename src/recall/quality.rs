//! How far some records can still be trusted, by their age and by whether their code is there.

use serde_json::{Value, json};

use crate::base::json::merged;
use crate::base::{Time, limits, text};
use crate::store::Record;

/// The last day of each age.
const FRESH: i64 = 7;
const RECENT: i64 = 30;
const OLD: i64 = 90;
/// Each grade, with the share of a record's worth that it has lost.
const GRADES: [(&str, usize); 6] = [
    ("fresh", 0),
    ("possibly_stale", 10),
    ("unverified", 20),
    ("demoted", 30),
    ("stale", 60),
    ("obsolete", 100),
];
const WARNS_BELOW: usize = 60;

pub fn staleness(then: Time, now: Time) -> &'static str {
    match then.days_until(now) {
        _ if !then.is_known() => "unknown",
        days if days <= FRESH => "fresh",
        days if days <= RECENT => "recent",
        days if days <= OLD => "old",
        _ => "stale",
    }
}

pub struct Quality<'a> {
    graded: Vec<(&'a Record, (&'static str, usize))>,
    now: Time,
}

impl<'a> Quality<'a> {
    /// Each record comes with whether its code is known to be gone.
    pub fn of(records: impl Iterator<Item = (&'a Record, bool)>, now: Time) -> Self {
        let grade = |(record, is_gone): (&'a Record, bool)| {
            let ages = ["fresh", "recent", "unknown", "old", "stale"];
            let age = ages.iter().position(|age| *age == staleness(record.last_seen, now));
            (record, GRADES[age.filter(|_| !is_gone).unwrap_or(ages.len())])
        };
        Self { graded: records.map(grade).collect(), now }
    }

    /// From 0 to 100: the mean worth of the records.
    pub fn score(&self) -> usize {
        100 - self.graded.iter().map(|(_, (_, lost))| lost).sum::<usize>()
            / self.graded.len().max(1)
    }

    pub fn is_poor(&self) -> bool {
        self.score() < WARNS_BELOW
    }

    fn graded_as(&self, wanted: &str) -> impl Iterator<Item = &Record> {
        self.graded
            .iter()
            .filter(move |(_, (grade, _))| *grade == wanted)
            .map(|(record, _)| *record)
    }

    pub fn issues(&self) -> Value {
        let issue = |grade, code: &'static str| {
            self.graded_as(grade).map(move |Record { id, latest: entry, .. }| json!({
                "code": code, "severity": "warning", "source_id": id, "summary": text::line(&entry.summary, limits::ECHO),
                "related_paths": entry.files, "recommendation": format!("if it no longer holds, run `aictx memory forget {id}`"),
            }))
        };
        issue("obsolete", "code_gone").chain(issue("stale", "old_record")).collect()
    }

    pub fn to_brief_json(&self) -> Value {
        let counts = GRADES.iter().map(|(grade, _)| (*grade, self.graded_as(grade).count()));
        let summary: Value =
            counts.chain([("missing", self.graded_as("obsolete").count())]).collect();
        json!({"score": self.score(), "status": if self.is_poor() { "warning" } else { "ok" }, "advisory_only": true, "summary": summary})
    }

    pub fn to_json(&self) -> Value {
        let items = |grade: &str| -> Vec<Value> {
            let item = |Record { id, latest: entry, last_seen, .. }: &Record| {
                json!({
                    "source_id": id, "kind": entry.kind, "summary": text::line(&entry.summary, limits::ECHO), "last_seen": last_seen.to_string(),
                    "linked_files": entry.files, "staleness_status": grade,
                })
            };
            self.graded_as(grade).map(item).collect()
        };
        let by_grade: Value = GRADES.iter().map(|(grade, _)| (*grade, items(grade))).collect();
        merged(
            merged(self.to_brief_json(), by_grade),
            json!({
                "schema_version": "1.0", "generated_at": self.now.to_string(), "missing": items("obsolete"), "issues": self.issues(),
                "loaded_items": GRADES.iter().flat_map(|(grade, _)| items(grade)).collect::<Value>(),
                "scoring_breakdown": {"base_score": 100, "final_score": self.score(), "total_penalty": 100 - self.score()},
                "thresholds": {"fresh_max_days": FRESH, "possibly_stale_max_days": RECENT, "demoted_max_days": OLD},
            }),
        )
    }
}
