//! The JSON of a `resume` reply. A field named `more` holds the keys that the brief form leaves out.

use itertools::Itertools;
use serde::Serialize;

use super::area::Area;
use super::banner::Banner;
use super::capsule::Capsule;
use super::loaded_context::{self, Item};
use super::size::{Fit, Size};
use crate::affected;
use crate::base::RepoPath;
use crate::map::search::Hit;
use crate::recall::Match;
use crate::render::hit::{HitJson, HitKind};
use crate::render::record;
use crate::store::Kind;
use crate::store::python::compliance_log::LoggedResult;
use crate::store::task::{Task, TaskStatus};
use crate::work::contract::{Confidence, Contract, Strength};

/// A handoff that matches this well is taken to be about the same task.
const SAME_TASK: f32 = 0.8;
/// How many of the map's hits are entry points. The others are fallbacks.
const PRIMARY_HITS: usize = 2;
const BYTES_PER_TOKEN: usize = 4;

/// The whole reply.
#[derive(Serialize)]
pub struct Body<'a> {
    schema_version: &'static str,
    request: String,
    pub startup_banner_text: String,
    pub startup_banner_render_payload: BannerPayload,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pinned: Vec<Rule<'a>>,
    pub capsule: Summary<'a>,
    pub loaded_context: Vec<Item<'a>>,
    structural_entry_points: Vec<EntryPoint>,
    pub structural_context: MapState,
    pub execution_contract: ContractBody<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    affected_tests: Option<&'a affected::Summary>,
    previous_contract_result: PreviousResult,
    task_state: TaskState,
    pub warnings: Vec<String>,
    budget: Budget,
}

impl<'a> Body<'a> {
    /// `bytes` is the size that the reply reports of itself.
    pub(super) fn new(capsule: &'a Capsule, fit: &Fit, bytes: usize) -> Self {
        let banner = Banner::new(capsule, fit);
        let mut warnings = fit.cut_all(&capsule.warnings);
        warnings.extend(fit.dropped_warning());
        warnings.extend(capsule.rules.more());
        let target = if fit.size == Size::Full { bytes } else { fit.size.bytes() };
        Self {
            schema_version: "1.0",
            request: fit.cut(&capsule.task),
            startup_banner_text: banner.canonical_text.clone(),
            startup_banner_render_payload: if fit.is_brief() {
                BannerPayload::Brief { header: SessionCount { session_count: capsule.work_number } }
            } else {
                BannerPayload::Whole(banner)
            },
            pinned: Vec::from_iter(
                capsule
                    .rules
                    .fitting
                    .iter()
                    .map(|rule| Rule { id: &rule.record.id, summary: &rule.record.latest.summary }),
            ),
            capsule: Summary::new(capsule, fit),
            loaded_context: loaded_context::items(capsule, fit),
            structural_entry_points: capsule
                .hits
                .iter()
                .map(|hit| EntryPoint::new(hit, fit))
                .collect(),
            structural_context: MapState::new(capsule, fit),
            execution_contract: ContractBody::new(capsule, fit),
            affected_tests: capsule.affected.as_ref(),
            previous_contract_result: PreviousResult::new(capsule.previous.as_ref(), fit),
            task_state: TaskState::new(capsule, fit),
            warnings,
            budget: Budget {
                target_tokens: target / BYTES_PER_TOKEN,
                estimated_tokens: bytes / BYTES_PER_TOKEN,
                chars: bytes,
                dropped: fit.dropped,
            },
        }
    }
}

/// A pinned record.
#[derive(Serialize)]
struct Rule<'a> {
    id: &'a str,
    summary: &'a str,
}

/// The parts of the banner.
#[derive(Serialize)]
#[serde(untagged)]
pub enum BannerPayload {
    Brief { header: SessionCount },
    Whole(Banner),
}

/// All that the brief form keeps of the banner's header.
#[derive(Serialize)]
pub struct SessionCount {
    session_count: u64,
}

#[derive(Serialize)]
struct Budget {
    target_tokens: usize,
    estimated_tokens: usize,
    chars: usize,
    dropped: usize,
}

/// The capsule in short texts.
#[derive(Serialize)]
pub struct Summary<'a> {
    last_progress: String,
    next_action: String,
    #[serde(flatten)]
    more: Option<MoreSummary<'a>>,
}

#[derive(Serialize)]
struct MoreSummary<'a> {
    current_request: String,
    resuming: String,
    strategy: String,
    first_action: FirstAction<'a>,
    entry_points: Vec<Point<'a>>,
    fallback_entry_points: Vec<Point<'a>>,
    repo_map: Points<'a>,
    validated: Vec<String>,
    failures: Vec<String>,
    decisions: Vec<String>,
    avoid: Vec<String>,
    area_memory: Option<Area>,
}

#[derive(Serialize)]
struct Point<'a> {
    path: &'a RepoPath,
    reason: String,
}

#[derive(Serialize)]
struct Points<'a> {
    primary: Vec<Point<'a>>,
    secondary: Vec<Point<'a>>,
    avoid: [(); 0],
}

impl<'a> Summary<'a> {
    fn new(capsule: &'a Capsule, fit: &Fit) -> Self {
        let no_task = Task::default();
        let task = capsule.work.as_ref().unwrap_or(&no_task);
        let handoff = capsule.occurrences(Kind::Handoff).next();
        let of_task_or_handoff = |of_task: &str, of_handoff: Option<&String>| match of_task {
            "" => fit.cut(of_handoff.map_or("", String::as_str)),
            _ => fit.cut(of_task),
        };
        let summaries = |is_wanted: fn(&Match) -> bool| -> Vec<String> {
            let wanted = capsule.records.iter().filter(|found| is_wanted(found));
            wanted.map(|found| fit.cut(&found.recalled.record.latest.summary)).collect()
        };
        let of_kind = |kind| capsule.occurrences(kind).map(|latest| fit.cut(&latest.summary));
        let points = |hits: &'a [Hit]| -> Vec<Point> {
            let reason = |hit: &Hit| fit.cut(hit.reasons.first().map_or("", String::as_str));
            hits.iter().map(|hit| Point { path: &hit.path, reason: reason(hit) }).collect()
        };
        let (primary, secondary) = capsule.hits.split_at(capsule.hits.len().min(PRIMARY_HITS));
        let attempts =
            capsule.records.iter().flat_map(|found| found.recalled.record.attempts.first());
        let more = || MoreSummary {
            current_request: fit.cut(&capsule.task),
            resuming: of_task_or_handoff(&task.goal, handoff.map(|handoff| &handoff.goal)),
            strategy: of_kind(Kind::Strategy).next().unwrap_or_default(),
            first_action: FirstAction::new(&capsule.contract, fit),
            entry_points: points(primary),
            fallback_entry_points: points(secondary),
            repo_map: Points { primary: points(primary), secondary: points(secondary), avoid: [] },
            validated: [
                fit.latest(&task.verified),
                summaries(|found| found.recalled.record.latest.verified),
            ]
            .concat(),
            failures: summaries(|found| found.recalled.is_open()),
            decisions: of_kind(Kind::Decision).collect(),
            avoid: [
                fit.latest(&task.discarded_paths),
                fit.latest(&task.discarded_hypotheses),
                attempts.map(|attempt| fit.cut(&record::attempt(attempt))).unique().collect(),
            ]
            .concat(),
            area_memory: capsule.area.as_ref().map(|area| Area {
                related_tests: fit.cut_all(&area.related_tests),
                fragile_areas: fit.cut_all(&area.fragile_areas),
                ..area.clone()
            }),
        };
        let next_step = handoff.and_then(|handoff| handoff.next_steps.first());
        let last = capsule.last.as_ref();
        Self {
            last_progress: last.map(|last| fit.cut(&last.latest.summary)).unwrap_or_default(),
            next_action: of_task_or_handoff(&task.next_action, next_step),
            more: fit.unless_brief(more),
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum EntryPoint {
    Brief {
        path: RepoPath,
        title: String,
        metadata: Line,
    },
    Whole {
        #[serde(flatten)]
        hit: Box<HitJson>,
        source: &'static str,
    },
}

#[derive(Serialize)]
struct Line {
    line: u32,
}

impl EntryPoint {
    fn new(hit: &Hit, fit: &Fit) -> Self {
        let hit = HitJson::new(hit, HitKind::StructuralEntryPoint);
        if fit.is_brief() {
            let metadata = Line { line: hit.metadata.line };
            return Self::Brief { path: hit.path, title: hit.title, metadata };
        }
        Self::Whole { hit: hit.into(), source: "repo_map" }
    }
}

/// How much of the repository the map holds.
#[derive(Serialize)]
pub struct MapState {
    files_indexed: usize,
    #[serde(flatten)]
    more: Option<MoreMapState>,
}

#[derive(Serialize)]
struct MoreMapState {
    enabled: bool,
    available: bool,
    provider_available: bool,
    index_available: bool,
    query_available: bool,
    refresh_available: bool,
    used: bool,
    source: &'static str,
    last_refresh_status: RefreshStatus,
    symbols_indexed: usize,
    entry_point_count: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum RefreshStatus {
    Ok,
    Partial,
}

impl MapState {
    fn new(capsule: &Capsule, fit: &Fit) -> Self {
        let status = if capsule.is_map_whole { RefreshStatus::Ok } else { RefreshStatus::Partial };
        let more = || MoreMapState {
            enabled: true,
            available: true,
            provider_available: true,
            index_available: true,
            query_available: true,
            refresh_available: true,
            used: !capsule.hits.is_empty(),
            source: "repo_map",
            last_refresh_status: status,
            symbols_indexed: capsule.symbols_indexed,
            entry_point_count: capsule.hits.len(),
        };
        Self { files_indexed: capsule.files_indexed, more: fit.unless_brief(more) }
    }
}

/// The contract as the reply gives it.
#[derive(Serialize)]
pub struct ContractBody<'a> {
    contract_strength: Strength,
    first_action: FirstAction<'a>,
    pub test_command: TestCommand<'a>,
    #[serde(flatten)]
    more: Option<MoreContract<'a>>,
}

#[derive(Serialize)]
struct MoreContract<'a> {
    mode: &'static str,
    task_goal: String,
    edit_scope: EditScope<'a>,
    expected_first_files: &'a [RepoPath],
}

#[derive(Serialize)]
struct EditScope<'a> {
    primary: &'a [RepoPath],
    secondary_if_needed: &'a [RepoPath],
    avoid: [(); 0],
}

/// The proposed test command. With none, its `source` is `none`.
#[derive(Serialize)]
pub struct TestCommand<'a> {
    command: &'a str,
    folder: &'a str,
    source: &'a str,
}

impl<'a> ContractBody<'a> {
    fn new(capsule: &'a Capsule, fit: &Fit) -> Self {
        let contract = &capsule.contract;
        // Half a command is worse than none, so a long one is left out and not cut.
        let room = fit.text_bytes.saturating_mul(2);
        let test_command = match &contract.test {
            Some(test) if test.command.len() + test.folder.len() <= room => TestCommand {
                command: &test.command,
                folder: &test.folder,
                source: test.source.into(),
            },
            _ => TestCommand { command: "", folder: "", source: "none" },
        };
        let more = || MoreContract {
            mode: "closed_loop",
            task_goal: fit.cut(&capsule.task),
            edit_scope: EditScope {
                primary: &contract.primary,
                secondary_if_needed: &contract.secondary,
                avoid: [],
            },
            expected_first_files: &contract.expected,
        };
        Self {
            contract_strength: contract.strength(),
            first_action: FirstAction::new(contract, fit),
            test_command,
            more: fit.unless_brief(more),
        }
    }
}

#[derive(Serialize)]
struct FirstAction<'a> {
    r#type: &'static str,
    path: &'a str,
    #[serde(flatten)]
    more: Option<MoreFirstAction>,
}

#[derive(Serialize)]
struct MoreFirstAction {
    binding: &'static str,
    reason: String,
}

impl<'a> FirstAction<'a> {
    fn new(contract: &'a Contract, fit: &Fit) -> Self {
        let (r#type, binding) = match contract.first_file {
            Some(_) => ("open_file", "must_open_first"),
            None => ("inspect_entry_points", "must_inspect_listed_entry_points_only"),
        };
        let more =
            fit.unless_brief(|| MoreFirstAction { binding, reason: fit.cut(&contract.reason) });
        Self { r#type, path: contract.first_file.as_deref().unwrap_or(""), more }
    }
}

/// How the last work in this work tree kept its contract.
#[derive(Serialize)]
struct PreviousResult {
    status: String,
    #[serde(flatten)]
    more: Option<MorePreviousResult>,
}

#[derive(Serialize)]
struct MorePreviousResult {
    score: Option<f64>,
    main_issue: String,
    compact_summary: String,
}

impl PreviousResult {
    fn new(logged: Option<&LoggedResult>, fit: &Fit) -> Self {
        let none = LoggedResult::default();
        let logged = logged.unwrap_or(&none);
        let status = if logged.status.is_empty() { "not_evaluated" } else { &logged.status };
        let more = || MorePreviousResult {
            score: logged.score,
            main_issue: fit.cut(&logged.main_issue),
            compact_summary: fit.cut(&logged.summary),
        };
        Self { status: fit.cut(status), more: fit.unless_brief(more) }
    }
}

/// Whether the requested task is already under way or done.
#[derive(Serialize)]
struct TaskState {
    status: Progress,
    #[serde(flatten)]
    more: Option<MoreTaskState>,
}

#[derive(Serialize)]
struct MoreTaskState {
    confidence: Confidence,
    reason: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Progress {
    Active,
    Blocked,
    Completed,
    Unknown,
}

impl TaskState {
    fn new(capsule: &Capsule, fit: &Fit) -> Self {
        use Confidence::{High, Low, Medium};
        let handoff = capsule.of_kind(Kind::Handoff).find(|found| found.score >= SAME_TASK);
        let (status, confidence, reason) = match (&capsule.work, handoff) {
            (Some(task), _) if task.status == TaskStatus::Blocked => {
                (Progress::Blocked, High, "the active task is blocked")
            }
            (Some(_), _) if capsule.continues_work => {
                (Progress::Active, High, "this is the active task")
            }
            (Some(_), _) => (Progress::Active, Medium, "another task is active"),
            (_, Some(found)) if found.recalled.record.latest.finished => {
                (Progress::Completed, Medium, "its last handoff was a success")
            }
            (_, Some(_)) => (Progress::Blocked, Medium, "its last handoff was a failure"),
            (None, None) => (Progress::Unknown, Low, "no task or handoff is about this"),
        };
        Self { status, more: fit.unless_brief(|| MoreTaskState { confidence, reason }) }
    }
}
