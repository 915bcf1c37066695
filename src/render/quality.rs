//! The reports on how far records can be trusted. They have the keys that the Python tool gave them.

use serde::Serialize;
use strum::VariantArray;

use crate::base::{RepoPath, Time, limits, text, time};
use crate::recall::quality::{FRESH_DAYS, Grade, OLD_DAYS, Quality, RECENT_DAYS};
use crate::store::{Kind, Record};

/// The score, and how many records have each grade.
#[derive(Serialize)]
pub struct BriefReport {
    score: usize,
    status: Level,
    advisory_only: bool,
    summary: Counts,
}

/// The reply of `report quality`: the brief report, then every record under its grade.
#[derive(Serialize)]
pub struct FullReport {
    #[serde(flatten)]
    brief: BriefReport,
    #[serde(flatten)]
    by_grade: ByGrade<Vec<Item>>,
    schema_version: &'static str,
    #[serde(serialize_with = "time::as_text")]
    generated_at: Time,
    /// The same as `obsolete`.
    missing: Vec<Item>,
    issues: Vec<Issue>,
    loaded_items: Vec<Item>,
    scoring_breakdown: Breakdown,
    thresholds: Thresholds,
}

/// A warning about a record that is old, or whose code is gone.
#[derive(Serialize)]
pub struct Issue {
    code: IssueCode,
    severity: Level,
    source_id: String,
    summary: String,
    related_paths: Vec<RepoPath>,
    recommendation: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum IssueCode {
    CodeGone,
    OldRecord,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Level {
    Ok,
    Warning,
}

#[derive(Serialize)]
struct ByGrade<T> {
    fresh: T,
    possibly_stale: T,
    unverified: T,
    demoted: T,
    stale: T,
    obsolete: T,
}

#[derive(Serialize)]
struct Counts {
    #[serde(flatten)]
    by_grade: ByGrade<usize>,
    /// The same as `obsolete`.
    missing: usize,
}

#[derive(Serialize)]
struct Item {
    source_id: String,
    kind: Kind,
    summary: String,
    #[serde(serialize_with = "time::as_text")]
    last_seen: Time,
    linked_files: Vec<RepoPath>,
    staleness_status: Grade,
}

#[derive(Serialize)]
struct Breakdown {
    base_score: usize,
    final_score: usize,
    total_penalty: usize,
}

#[derive(Serialize)]
struct Thresholds {
    fresh_max_days: i64,
    possibly_stale_max_days: i64,
    demoted_max_days: i64,
}

impl BriefReport {
    pub fn new(quality: &Quality) -> Self {
        let by_grade = ByGrade::new(|grade| quality.with_grade(grade).count());
        Self {
            score: quality.score(),
            status: if quality.is_poor() { Level::Warning } else { Level::Ok },
            advisory_only: true,
            summary: Counts { missing: by_grade.obsolete, by_grade },
        }
    }
}

impl FullReport {
    pub fn new(quality: &Quality) -> Self {
        let items = |grade: Grade| -> Vec<Item> {
            quality.with_grade(grade).map(|record| Item::new(record, grade)).collect()
        };
        let score = quality.score();
        Self {
            brief: BriefReport::new(quality),
            by_grade: ByGrade::new(items),
            schema_version: "1.0",
            generated_at: quality.now,
            missing: items(Grade::Obsolete),
            issues: issues(quality),
            loaded_items: Grade::VARIANTS.iter().copied().flat_map(items).collect(),
            scoring_breakdown: Breakdown {
                base_score: 100,
                final_score: score,
                total_penalty: 100 - score,
            },
            thresholds: Thresholds {
                fresh_max_days: FRESH_DAYS,
                possibly_stale_max_days: RECENT_DAYS,
                demoted_max_days: OLD_DAYS,
            },
        }
    }
}

/// The records whose code is gone, then the stale ones.
pub fn issues(quality: &Quality) -> Vec<Issue> {
    let issue = |record: &Record, code| Issue {
        code,
        severity: Level::Warning,
        source_id: record.id.clone(),
        summary: text::line(&record.latest.summary, limits::ECHO),
        related_paths: record.latest.files.clone(),
        recommendation: format!("if it no longer holds, run `aictx memory forget {}`", record.id),
    };
    let gone = quality.with_grade(Grade::Obsolete).map(|record| issue(record, IssueCode::CodeGone));
    let old = quality.with_grade(Grade::Stale).map(|record| issue(record, IssueCode::OldRecord));
    gone.chain(old).collect()
}

impl<T> ByGrade<T> {
    fn new(value: impl Fn(Grade) -> T) -> Self {
        Self {
            fresh: value(Grade::Fresh),
            possibly_stale: value(Grade::PossiblyStale),
            unverified: value(Grade::Unverified),
            demoted: value(Grade::Demoted),
            stale: value(Grade::Stale),
            obsolete: value(Grade::Obsolete),
        }
    }
}

impl Item {
    fn new(record: &Record, grade: Grade) -> Self {
        Self {
            source_id: record.id.clone(),
            kind: record.latest.kind,
            summary: text::line(&record.latest.summary, limits::ECHO),
            last_seen: record.last_seen,
            linked_files: record.latest.files.clone(),
            staleness_status: grade,
        }
    }
}
