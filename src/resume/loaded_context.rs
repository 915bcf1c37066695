//! The items of `loaded_context`: the active task, and each record with why it was chosen.

use itertools::Itertools;
use serde::Serialize;

use super::capsule::Capsule;
use super::size::Fit;
use crate::base::{RepoPath, Time};
use crate::recall::quality::{Staleness, staleness};
use crate::recall::{CodeState, Match};
use crate::render::{self, reason};
use crate::store::task::Task;
use crate::store::{Kind, Log, Status};
use crate::work::contract::Confidence;

/// One item. Most of its keys are left out where they are empty.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Item<'a> {
    Task(TaskItem<'a>),
    Record(RecordItem<'a>),
}

/// The active task as an item.
#[derive(Serialize)]
pub struct TaskItem<'a> {
    kind: &'static str,
    id: &'a str,
    #[serde(skip_serializing_if = "String::is_empty")]
    summary: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    goal: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    hypothesis: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    verified: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unverified: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    discarded_paths: Vec<String>,
    age: String,
    selection_reason: &'static str,
    related_paths: Vec<String>,
    #[serde(flatten)]
    provenance: Option<Provenance>,
}

/// A record as an item.
#[derive(Serialize)]
pub struct RecordItem<'a> {
    kind: Kind,
    id: &'a str,
    #[serde(skip_serializing_if = "String::is_empty")]
    summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    /// Given only where it is false.
    #[serde(skip_serializing_if = "Option::is_none")]
    confirmed: Option<bool>,
    /// Given where the item stands for several tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    incident: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tests: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attempts: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    fix: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    symbols: Vec<&'a String>,
    age: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<CodeState>,
    #[serde(skip_serializing_if = "String::is_empty")]
    selection_reason: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    detail: String,
    related_paths: Vec<&'a RepoPath>,
    #[serde(flatten)]
    provenance: Option<Provenance>,
}

/// Where an item is stored, and how it was ranked.
#[derive(Serialize)]
struct Provenance {
    source: String,
    source_id: String,
    role: Role,
    rank: usize,
    confidence: Confidence,
    staleness: Staleness,
    match_reasons: Vec<&'static str>,
}

/// What the agent should make of an item.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    /// A failure that may still happen, or a change that was taken back.
    Caution,
    /// Work that is not finished.
    Carryover,
    /// A strategy that worked.
    Primary,
    Background,
}

pub(super) fn items<'a>(capsule: &'a Capsule, fit: &Fit) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    if let Some(task) = &capsule.work {
        items.push(Item::Task(task_item(task, capsule.continues_work, capsule.now, fit)));
    }
    for found in &capsule.records {
        items.push(Item::Record(record_item(found, items.len() + 1, fit)));
    }
    items
}

fn task_item<'a>(task: &'a Task, is_continued: bool, now: Time, fit: &Fit) -> TaskItem<'a> {
    let (selection_reason, confidence) = if is_continued {
        ("the active task, which this one continues", Confidence::High)
    } else {
        ("the active task", Confidence::Low)
    };
    TaskItem {
        kind: "work_state",
        id: &task.id,
        summary: fit.cut(if task.next_action.is_empty() { &task.goal } else { &task.next_action }),
        goal: fit.cut(&task.goal),
        hypothesis: fit.cut(&task.current_hypothesis),
        verified: fit.latest(&task.verified),
        unverified: fit.unless_brief(|| fit.latest(&task.unverified)).unwrap_or_default(),
        discarded_paths: fit.latest(&task.discarded_paths),
        age: task.updated.ago(now),
        selection_reason,
        related_paths: task.files().iter().take(fit.list_items).map(|path| fit.cut(path)).collect(),
        provenance: fit.unless_brief(|| Provenance {
            source: ".aictx/tasks/active.json".into(),
            source_id: format!("work_state::{}", task.id),
            role: Role::Carryover,
            rank: 1,
            confidence,
            staleness: staleness(task.updated, now),
            match_reasons: vec!["active_work_state"],
        }),
    }
}

fn record_item<'a>(found: &'a Match, rank: usize, fit: &Fit) -> RecordItem<'a> {
    let recalled = &found.recalled;
    let record = &recalled.record;
    let latest = &record.latest;
    let unanchored = latest.files.iter().filter(|_| recalled.places.is_empty());
    let paths = recalled.living_places().map(|place| &place.path).chain(unanchored);
    let symbols = recalled.living_places().filter_map(|place| place.symbol.as_ref());
    let tests = Some(recalled.incident_tests.tests).filter(|tests| *tests > 1);
    RecordItem {
        kind: latest.kind,
        id: &record.id,
        summary: fit.cut(&latest.summary),
        status: recalled.status,
        confirmed: recalled.today().is_unconfirmed().then_some(false),
        incident: tests.and(record.incident()),
        tests,
        attempts: record
            .attempts
            .iter()
            .take(fit.list_items.max(1))
            .map(|it| fit.cut(&render::record::attempt(it)))
            .collect(),
        fix: record.fix.as_ref().map(|fix| fit.cut(&fix.summary)).unwrap_or_default(),
        symbols: symbols.unique().take(fit.list_items.max(2)).collect(),
        age: record.last_seen.ago(recalled.now),
        code: recalled.code_state(),
        selection_reason: fit.cut(&reason::joined(&found.why)),
        detail: fit.unless_brief(|| fit.cut(&latest.detail)).unwrap_or_default(),
        related_paths: paths.unique().take(fit.list_items).collect(),
        provenance: fit.unless_brief(|| provenance(found, rank)),
    }
}

fn provenance(found: &Match, rank: usize) -> Provenance {
    let record = &found.recalled.record;
    let latest = &record.latest;
    let role = match (latest.kind, found.recalled.status) {
        (_, Some(Status::Open | Status::Flaky)) => Role::Caution,
        _ if record.is_attempt() => Role::Caution,
        (Kind::Handoff, _) if !latest.finished => Role::Carryover,
        (Kind::Strategy, _) => Role::Primary,
        _ => Role::Background,
    };
    let source_id = match latest.kind {
        Kind::Handoff | Kind::Decision if !latest.execution.is_empty() => {
            latest.kind.id(&latest.execution)
        }
        Kind::Strategy => latest.execution.clone(),
        _ => record.id.clone(),
    };
    Provenance {
        source: format!(".aictx/{}", Log::of_kind(latest.kind).path()),
        source_id,
        role,
        rank,
        confidence: Confidence::from_score(found.score),
        staleness: staleness(record.last_seen, found.recalled.now)
            .with_code(found.recalled.code_state_at_worst()),
        match_reasons: found.signals.positive().map(|(signal, _)| signal.into()).collect(),
    }
}
