//! Gathering what someone who starts a task should know.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::area::Area;
use super::proposal::{choose_test_command, propose};
use crate::base::text::counted;
use crate::base::{Result, Time, redact};
use crate::map::search::Hit;
use crate::recall;
use crate::recall::listing::last_handoff;
use crate::recall::{Asked, Match};
use crate::store::task::Task;
use crate::store::{COMPLIANCE_LOG, Kind, Record, Status};
use crate::work::contract::Contract;
use crate::work::open_work::OpenWork;
use crate::work::{preferences, tasks};
use crate::workspace::Context;

/// How long a first `resume` spends parsing. What follows it must fit in the rest of five seconds.
const INDEXING_TIME: Duration = Duration::from_millis(3800);
const MOST_ENTRY_POINTS: usize = 5;
/// An entry point must score at least this share of the best one.
const ENTRY_POINT_SHARE: f32 = 0.45;
const MOST_OF_A_KIND: usize = 3;

pub struct Capsule {
    pub task: String,
    pub repository: String,
    pub agent: String,
    pub open_work: u64,
    pub muted: bool,
    pub now: Time,
    /// The active task, and whether this one is the same work.
    pub work: Option<Task>,
    pub continues_work: bool,
    /// The most useful first.
    pub records: Vec<Match>,
    pub hits: Vec<Hit>,
    /// The latest handoff on this branch, whatever it was about.
    pub last: Option<Record>,
    pub area: Option<Area>,
    pub contract: Contract,
    /// The last contract that was judged.
    pub previous: Option<Value>,
    pub files_indexed: usize,
    pub symbols_indexed: usize,
    pub is_map_whole: bool,
    pub warnings: Vec<String>,
}

/// Gathers the capsule, and opens the caller's work with its contract.
pub fn begin(context: &Context, task: &str, agent: &str) -> Result<Capsule> {
    context.code.map_by(Some(Instant::now() + INDEXING_TIME))?;
    let (capsule, opened) = rayon::join(|| gather(context, task), || OpenWork::open(context, task));
    let mut capsule = Capsule { agent: agent.into(), ..capsule? };
    let is_hinted = capsule.of_kind(Kind::Strategy).next().is_some();
    match opened.and_then(|opened| opened.save_with_contract(context, &capsule.contract, is_hinted))
    {
        Ok(number) => capsule.open_work = number,
        Err(error) => capsule.warnings.push(format!("no baseline was taken: {}", error.message)),
    }
    Ok(capsule)
}

/// The same for a task that a provider is handed, and that no `finalize` need end.
pub fn begin_implied(context: &Context, task: &str) -> Result<Capsule> {
    let capsule = gather(context, task)?;
    let earlier = OpenWork::load(context);
    if !earlier.as_ref().is_some_and(|earlier| earlier.is_for(task)) {
        OpenWork {
            is_implied: true,
            ..OpenWork::next(earlier.as_ref(), task, crate::changes::Baseline::take(context)?)
        }
        .save(context)?;
    }
    Ok(capsule)
}

/// Changes nothing.
pub fn gather(context: &Context, task: &str) -> Result<Capsule> {
    let map = context.code.map_by(Some(Instant::now() + INDEXING_TIME))?;
    let (hits, (work, last, problems)) = rayon::join(
        || context.code.search(task, MOST_ENTRY_POINTS),
        || (tasks::active(context, Some(task)), last_handoff(context), context.store.problems()),
    );
    let (mut hits, problems) = (hits?, problems?);
    let floor = hits.first().map_or(0.0, |best| best.score * ENTRY_POINT_SHARE);
    hits.retain(|hit| hit.score >= floor);
    let continued = work.as_ref().filter(|work| tasks::are_alike(&work.goal, task));
    let mut files = continued.map(Task::files).unwrap_or_default();
    files.retain(|file| context.exists(file));
    let records = choose(recall::related(
        context,
        &Asked { text: task, files: &files, hits: &hits, kinds: &Kind::ALL },
    )?);

    let mut warnings = Vec::new();
    if map.pending() > 0 {
        warnings.push(format!(
            "the map is partial: {} to go, and later calls carry on",
            counted(map.pending(), "file")
        ));
    }
    warnings.extend(problems.iter().take(2).map(ToString::to_string));
    if problems.len() > 2 {
        warnings.push(format!("so are {} more; `aictx doctor` names them", problems.len() - 2));
    }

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
        open_work: 0,
        muted: preferences::is_muted(context),
        now: context.now,
        continues_work: continued.is_some(),
        last: last?,
        area: area.transpose()?.flatten(),
        previous: context.store.last_metric(COMPLIANCE_LOG),
        files_indexed: map.files.len() - map.pending(),
        symbols_indexed: map.symbol_count(),
        is_map_whole: map.pending() == 0,
        work,
        contract,
        records,
        hits,
        warnings,
    })
}

/// Open problems first, then by score, with a few of each kind and one handoff.
fn choose(mut matches: Vec<Match>) -> Vec<Match> {
    let told: Vec<String> = (matches.iter().map(|found| &found.recalled.record.latest))
        .filter(|entry| entry.kind != Kind::Handoff)
        .map(|entry| entry.execution.clone())
        .collect();
    let newest_handoff = (matches.iter().map(|found| &found.recalled.record))
        .filter(|record| record.latest.kind == Kind::Handoff)
        .max_by_key(|record| record.last_seen)
        .map(|record| record.id.clone());
    matches.sort_by_key(|found| {
        let entry = &found.recalled.record.latest;
        (
            found.recalled.status != Some(Status::Open),
            entry.kind == Kind::Handoff && told.contains(&entry.execution),
        )
    });
    let mut counts = [0; Kind::ALL.len()];
    matches.retain(|found| {
        let record = &found.recalled.record;
        let count = &mut counts[record.latest.kind as usize];
        *count += 1;
        if record.latest.kind == Kind::Handoff {
            Some(&record.id) == newest_handoff.as_ref()
        } else {
            *count <= MOST_OF_A_KIND
        }
    });
    matches
}
