//! The capsule: all that someone who starts a task should know, as plain data.

use std::time::{Duration, Instant};

use super::area::Area;
use super::proposal::{choose_test_command, propose};
use super::rules::Rules;
use super::start_work;
use crate::affected::Summary;
use crate::base::text::counted;
use crate::base::{Result, Time, redact};
use crate::changes::Baseline;
use crate::map::search::Hit;
use crate::recall;
use crate::recall::{Asked, Match, last_handoff};
use crate::store::python::compliance_log::{self, LoggedResult};
use crate::store::python::preferences::MessageMode;
use crate::store::task::Task;
use crate::store::{Kind, Occurrence, Problem, Record};
use crate::work::contract::Contract;
use crate::work::open_work::OpenWork;
use crate::work::tasks;
use crate::workspace::Context;

/// How long a first `resume` spends parsing. What follows it must fit in the rest of five seconds.
const INDEXING_TIME: Duration = Duration::from_millis(3800);
const MOST_ENTRY_POINTS: usize = 5;
/// An entry point must score at least this share of the best one.
const ENTRY_POINT_SHARE: f32 = 0.45;
const MOST_OF_A_KIND: usize = 3;

/// What is on record about a goal, where its code is, and what is proposed for it.
pub struct Capsule {
    /// The goal, redacted.
    pub task: String,
    pub repository: String,
    pub agent: String,
    /// How many tasks the caller has begun here, or 0 if this began none.
    pub work_number: u64,
    pub messages: MessageMode,
    pub now: Time,
    /// The active task, and whether this one is the same work.
    pub work: Option<Task>,
    pub continues_work: bool,
    pub rules: Rules,
    /// The most useful first.
    pub records: Vec<Match>,
    /// The files of the map that match the goal, the best first.
    pub hits: Vec<Hit>,
    /// The latest handoff on this branch, whatever it was about.
    pub last: Option<Record>,
    /// Whether the store has any record at all.
    pub has_records: bool,
    pub area: Option<Area>,
    pub contract: Contract,
    /// The tests of the uncommitted change.
    pub affected: Option<Summary>,
    /// The last contract that was judged.
    pub previous: Option<LoggedResult>,
    pub files_indexed: usize,
    pub symbols_indexed: usize,
    pub is_map_whole: bool,
    pub warnings: Vec<String>,
}

impl Capsule {
    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Match> {
        self.records.iter().filter(move |found| found.recalled.record.latest.kind == kind)
    }

    /// The latest occurrence of each of its records of one kind.
    pub fn occurrences(&self, kind: Kind) -> impl Iterator<Item = &Occurrence> {
        self.of_kind(kind).map(|found| &found.recalled.record.latest)
    }

    pub fn has_strategy(&self) -> bool {
        self.of_kind(Kind::Strategy).next().is_some()
    }

    /// The active task, if the goal is the same work.
    pub fn continued_task(&self) -> Option<&Task> {
        self.work.as_ref().filter(|_| self.continues_work)
    }
}

/// Gathers the capsule, and opens the caller's work with its contract.
pub fn begin(context: &Context, task: &str, agent: &str) -> Result<Capsule> {
    context.code.map_by(Some(Instant::now() + INDEXING_TIME))?;
    let start = || (start_work::continue_or_begin(context, task), Summary::of_uncommitted(context));
    let (capsule, (work, affected)) = rayon::join(|| gather(context, task), start);
    let affected = affected.inspect_err(|error| tracing::debug!("{error}")).ok().flatten();
    let mut capsule = Capsule { agent: agent.into(), affected, ..capsule? };
    let save = |work: OpenWork| {
        work.save_with_contract(context, &capsule.contract, capsule.has_strategy())
    };
    match work.and_then(save) {
        Ok(number) => capsule.work_number = number,
        Err(error) => capsule.warnings.push(format!(
            "the state of the files was not saved, so `finalize` may miss some edits: {}",
            error.message
        )),
    }
    Ok(capsule)
}

/// The same for a task that a session or a job gives to an agent, and that no `finalize` need end.
pub fn begin_implied(context: &Context, task: &str) -> Result<Capsule> {
    let capsule = gather(context, task)?;
    let earlier = OpenWork::load(context);
    if !earlier.as_ref().is_some_and(|earlier| earlier.is_for(task)) {
        OpenWork::next_implied(earlier.as_ref(), task, Baseline::take(context)?).save(context)?;
    }
    Ok(capsule)
}

/// Gathers the capsule, and changes nothing.
pub fn gather(context: &Context, task: &str) -> Result<Capsule> {
    let map = context.code.map_by(Some(Instant::now() + INDEXING_TIME))?;
    let (hits, (work, last, problems)) = rayon::join(
        || context.code.search(task, MOST_ENTRY_POINTS),
        || (tasks::active(context, Some(task)), last_handoff(context), context.store.problems()),
    );
    let mut hits = hits?;
    let warnings = warnings(map.pending(), &problems?);
    let floor = hits.first().map_or(0.0, |best| best.score * ENTRY_POINT_SHARE);
    hits.retain(|hit| hit.score >= floor);
    let continued = work.as_ref().filter(|work| tasks::are_alike(&work.goal, task));
    let mut files = continued.map(Task::files).unwrap_or_default();
    files.retain(|file| context.exists(file));
    let records = choose(recall::related(
        context,
        &Asked { text: task, files: &files, hits: &hits, kinds: &Kind::ALL },
    )?);

    let mut contract = propose(context, &files, &records, &hits);
    let subject = contract.first_file.clone().or(hits.first().map(|hit| hit.path.clone()));
    let (test, area) = rayon::join(
        || choose_test_command(context, continued, &records, subject.as_ref()),
        || contract.first_file.as_ref().map(|file| Area::around(context, file)),
    );
    contract.test = test?;
    Ok(Capsule {
        task: redact::text(task).into_owned(),
        repository: context.root.name(),
        agent: "aictx".into(),
        work_number: 0,
        messages: MessageMode::load(context.store),
        now: context.now,
        continues_work: continued.is_some(),
        last: last?,
        has_records: context.read(|store| store.count())? > 0,
        area: area.transpose()?.flatten(),
        affected: None,
        previous: compliance_log::last(context.store),
        files_indexed: map.files.len() - map.pending(),
        symbols_indexed: map.symbol_count(),
        is_map_whole: map.pending() == 0,
        rules: Rules::load(context)?,
        work,
        contract,
        records,
        hits,
        warnings,
    })
}

/// `pending` counts the files that the map has yet to parse, and `problems` are the store's bad lines.
fn warnings(pending: usize, problems: &[Problem]) -> Vec<String> {
    let mut warnings = Vec::new();
    if pending > 0 {
        let files = counted(pending, "file");
        warnings.push(format!(
            "the map is partial, with {files} left to read; later calls will finish it"
        ));
    }
    warnings.extend(problems.iter().take(2).map(ToString::to_string));
    if problems.len() > 2 {
        warnings.push(format!(
            "and {} more; `aictx doctor` lists all that is skipped",
            problems.len() - 2
        ));
    }
    warnings
}

/// Keeps a few records of each kind, and the newest handoff. Open problems and attempts come first
/// and the rest stay in order of score, but a handoff goes last if its strategy or failure is there too.
fn choose(mut matches: Vec<Match>) -> Vec<Match> {
    let records = matches.iter().map(|found| &found.recalled.record);
    let (handoffs, others): (Vec<_>, Vec<_>) =
        records.partition(|record| record.latest.kind == Kind::Handoff);
    let executions = Vec::from_iter(others.iter().map(|record| record.latest.execution.clone()));
    let newest = handoffs.iter().max_by_key(|record| record.last_seen);
    let newest = newest.map(|record| record.id.clone());
    matches.sort_by_key(|found| {
        let latest = &found.recalled.record.latest;
        let is_repeat = latest.kind == Kind::Handoff && executions.contains(&latest.execution);
        (!found.recalled.is_open(), !found.recalled.record.is_attempt(), is_repeat)
    });
    let mut kept = Vec::new();
    matches.retain(|found| {
        let record = &found.recalled.record;
        let kind = record.latest.kind;
        if kind == Kind::Handoff {
            return Some(&record.id) == newest.as_ref();
        }
        kept.push(kind);
        kept.iter().filter(|known| **known == kind).count() <= MOST_OF_A_KIND
    });
    matches
}
