//! Chooses the notes that a hook gives to an agent. `render::agent_note` words them.

use itertools::Itertools;

use super::focus::Focus;
use crate::base::{RepoPath, Result};
use crate::commands::invocation::{self, Purpose};
use crate::commands::{Run, test_command};
use crate::recall;
use crate::recall::{Recalled, Undone};
use crate::render::agent_note;
use crate::resume::capsule::Capsule;
use crate::resume::rules::Rules;
use crate::store::task::Task;
use crate::store::{Anchor, Kind, Record, Status, UNKNOWN_CAUSE, attempt_note_id};
use crate::work::known_commands::{self, KnownCommands};
use crate::work::shown::Shown;
use crate::work::tasks;
use crate::workspace::Context;

/// A page of notes is no longer than the reply of `resume --brief`.
const MOST_BYTES: usize = 2000;
/// Anything that was left open longer ago is not mentioned at the start of a conversation.
const START_DAYS: i64 = 14;
const MOST_INCIDENTS_AT_START: usize = 3;
const FAILURES_READ_AT_START: usize = 60;
const MOST_OF_A_FILE: usize = 12;
const MOST_MATCHING_FILES: usize = 3;
const MOST_COMMANDS: usize = 4;
const MOST_MISTAKES: usize = 2;

/// One line for an agent, about a record, a task or the code.
pub struct Note {
    /// The same for the same item, so that a conversation is shown it only once.
    pub key: String,
    pub line: String,
    /// Whether it is worth showing only together with a note that is not an aside.
    pub is_aside: bool,
}

impl Note {
    fn new(key: String, line: String) -> Self {
        Self { key, line, is_aside: false }
    }
}

/// The lines of the notes that an agent has not been shown and that fit on a page. Those
/// are marked as shown, and the others may be shown later.
pub fn choose(shown: &mut Shown, mut notes: Vec<Note>) -> Vec<String> {
    notes.retain(|note| !shown.has(&note.key));
    if notes.iter().all(|note| note.is_aside) {
        return Vec::new();
    }
    let size = |line: &String| agent_note::BULLET.len() + line.len();
    let waiting: usize = shown.waiting.iter().map(size).sum();
    let mut room = MOST_BYTES - agent_note::HEADING.len() - waiting.min(MOST_BYTES / 2);
    let mut lines = Vec::new();
    for note in notes {
        let Some(left) = room.checked_sub(size(&note.line)) else { continue };
        if shown.mark(&note.key) {
            room = left;
            lines.push(note.line);
        }
    }
    lines
}

/// What every context is told once: the pinned rules, and how to test, lint and build here.
pub fn briefing(context: &Context) -> Result<Vec<Note>> {
    let mut notes = of_rules(&Rules::load(context)?);
    notes.extend(of_known_commands(context));
    Ok(notes)
}

fn of_rules(rules: &Rules) -> Vec<Note> {
    let of_rule = |rule: &Recalled| Note::new(rule.record.id.clone(), agent_note::rule(rule));
    let more = rules.more().map(|line| Note::new("more rules".into(), line));
    rules.fitting.iter().map(of_rule).chain(more).collect()
}

pub fn of_known_commands(context: &Context) -> Vec<Note> {
    let known = KnownCommands::load(context);
    let mut usual = known.usual(context);
    // The manifest's own command is no news until it has passed.
    usual.retain(|command| {
        let by_manifest =
            || test_command::from_manifest(context, Some(&command.form.project.child("README")));
        command.last_pass().is_some()
            || by_manifest().is_none_or(|it| it.command != command.form.line)
    });
    // Each project's tests come before any project's linter.
    let usual = usual.iter().sorted_by_key(|it| it.form.purpose != Purpose::Test);
    let commands = usual.take(MOST_COMMANDS).map(|command| {
        Note::new(command_key(&command.form.line_at_root()), agent_note::known_command(command))
    });
    let mistakes = known.remedied(context).take(MOST_MISTAKES).map(|mistake| {
        Note::new(format!("mistake {}", mistake.form.key), agent_note::mistake(&mistake))
    });
    commands.chain(mistakes).collect()
}

fn command_key(line: &str) -> String {
    format!("command {line}")
}

/// Warnings on a line that is about to run in a form that has failed here. They come even if the
/// start told of the same.
pub fn before_command(context: &Context, line: &str) -> Vec<Note> {
    let known = KnownCommands::load(context);
    let mut mistakes = known.remedied(context).collect_vec();
    if !mistakes.is_empty() {
        let locate = |from: &RepoPath, to: &str| context.folder_after_cd(from, to);
        let run = Run::new(line, context.folder(), locate);
        let mut checks = invocation::of_run(&run, locate);
        // An earlier part of the line may supply what was missing.
        checks.retain(|check| {
            !check.follows_other_work || run.steps.iter().all(|it| it.checks() || it.is_viewer())
        });
        mistakes
            .retain(|it| checks.iter().any(|check| known_commands::is_same(&check.form, &it.form)));
    }
    let lines = mistakes.iter().map(agent_note::mistake);
    lines.map(|line| Note::new(format!("again {line}"), line)).collect()
}

/// What was left open: the active task, open failures, and a handoff with work still to do.
pub fn at_start(context: &Context) -> Result<Vec<Note>> {
    let is_recent = |record: &Record| record.last_seen.days_until(context.now) < START_DAYS;
    let open = context.read(|store| {
        store.records(store.newest(
            Some(Kind::Failure),
            Some(Status::Open),
            FAILURES_READ_AT_START,
        )?)
    })?;
    let open = open.into_iter().filter(is_recent).map(|record| Recalled::new(context, record));
    let mut records = recall::one_per_incident(context, open.filter(Recalled::is_open).collect())?;
    records.truncate(MOST_INCIDENTS_AT_START);
    let handoff = recall::last_handoff(context)?.filter(is_recent);
    let handoff = handoff.filter(|it| !it.latest.finished || !it.latest.next_steps.is_empty());
    records.extend(handoff.map(|record| Recalled::new(context, record)));
    let task = tasks::active(context, None)
        .filter(|task| task.updated.days_until(context.now) < START_DAYS);
    Ok(task.iter().map(of_task).chain(records.iter().map(of_record)).collect())
}

/// What `resume` would say about a task. The matching files and the test command are asides.
pub fn of_capsule(capsule: &Capsule) -> Vec<Note> {
    let mut notes = of_rules(&capsule.rules);
    if capsule.continues_work {
        notes.extend(capsule.work.iter().map(of_task));
    }
    let records = capsule.records.iter().map(|found| &found.recalled);
    for recalled in records.clone() {
        if !capsule.rules.has(&recalled.record.id)
            && !is_redundant_handoff(&recalled.record, records.clone().map(|other| &other.record))
        {
            notes.push(of_record(recalled));
        }
    }
    let aside = |line: String| Note { key: line.clone(), line, is_aside: true };
    if !capsule.hits.is_empty() {
        let paths = capsule.hits.iter().take(MOST_MATCHING_FILES).map(|hit| &hit.path);
        notes.push(aside(agent_note::matching_files(paths)));
    }
    if let Some(test) = &capsule.contract.test {
        notes
            .push(Note { key: command_key(&test.line()), ..aside(agent_note::test_command(test)) });
    }
    notes
}

/// A handoff with no next steps only repeats the strategy, the failure or the attempt that has the
/// same goal.
fn is_redundant_handoff<'a>(record: &Record, mut all: impl Iterator<Item = &'a Record>) -> bool {
    let latest = &record.latest;
    latest.kind == Kind::Handoff
        && latest.next_steps.is_empty()
        && all.any(|other| {
            (other.latest.kind != Kind::Handoff && other.latest.goal == latest.goal)
                || other.id == attempt_note_id(&latest.goal)
        })
}

/// The open problems in the part of a file that an agent reads or edits, then its decisions and attempts.
pub fn of_code(
    context: &Context,
    shown: &Shown,
    path: &RepoPath,
    focus: &Focus,
) -> Result<Vec<Note>> {
    let mut near = recall::problems_and_decisions_near(context, path)?;
    near.retain(|record| !shown.has(&record.incident_or_id()));
    let Some(source) = (!near.is_empty()).then(|| context.code.saved_source(path)).flatten() else {
        return Ok(Vec::new());
    };
    let lines = focus.lines(&source.text);
    let is_in = |anchor: &Anchor, anywhere: bool| {
        let place = context.place(anchor);
        let mut symbols = source.outline.symbols.iter();
        let symbol = symbols.find(|it| place.symbol.is_some() && it.name_range == place.name_range);
        let is_in_focus = anywhere || symbol.is_none_or(|it| focus.covers(&lines, it));
        place.path == *path && !place.is_lost() && is_in_focus
    };
    let is_tried_here = |record: &Record| {
        let patches = record.attempts.iter().flat_map(|attempt| &attempt.patches).collect_vec();
        let was_tried = |anchor: &&Anchor| {
            patches.iter().any(|it| (&it.path, &it.symbol) == (&anchor.path, &anchor.symbol))
        };
        record.latest.anchors.iter().filter(was_tried).any(|anchor| is_in(anchor, false))
    };
    let is_here = |record: &Record| {
        let anywhere = record.status == Some(Status::Open) && matches!(focus, Focus::Edited(_));
        let is_in = |anchor| is_in(anchor, anywhere);
        match record.latest.failure.is_some() {
            true => record.suspect_anchor().into_iter().chain(record.test_anchor()).any(is_in),
            false => record.latest.anchors.iter().any(is_in),
        }
    };
    let here = near.into_iter().filter(|record| is_here(record) || is_tried_here(record));
    let here = here.unique_by(Record::incident_or_id).take(MOST_OF_A_FILE);
    let mut records = here.map(|record| Recalled::new(context, record)).collect_vec();
    records.retain(|it| it.status.is_none() || it.is_open() || is_tried_here(&it.record));
    records.sort_by_key(|recalled| !recalled.is_open());
    Ok(recall::one_per_incident(context, records)?.iter().map(of_record).collect())
}

/// Warnings on a file that has just been edited: it undoes a fix, or repeats an attempt.
pub fn of_edit(context: &Context, path: &RepoPath) -> Result<Vec<Note>> {
    let mut notes = recall::undone_on_disk(context, path)?.iter().map(of_undone).collect_vec();
    for (record, attempt) in recall::repeated_attempts(context, path)? {
        let line = agent_note::repeated_attempt(&record, &attempt);
        notes.push(Note::new(format!("again {}", attempt.excerpt), line));
    }
    Ok(notes)
}

pub fn of_undone(undone: &Undone) -> Note {
    let key = format!("undone {} {} {}", undone.path, undone.symbol, undone.words);
    Note::new(key, agent_note::undone(undone))
}

/// A note on a failure that has come back, if it is flaky or its fix is known. It is shown again
/// each time that the failure comes back after a fix.
pub fn of_known_failure(known: &Recalled) -> Option<Note> {
    let record = &known.record;
    let has_known_fix = record.fix.as_ref().is_some_and(|fix| !fix.summary.contains(UNKNOWN_CAUSE));
    if known.status != Some(Status::Flaky) && !has_known_fix {
        return None;
    }
    let key = format!("{} after {:?}", record.incident_or_id(), record.resolved_at);
    Some(Note::new(key, agent_note::known_failure(known)))
}

fn of_task(task: &Task) -> Note {
    Note::new(format!("task {}", task.id), agent_note::active_task(task))
}

pub fn of_record(recalled: &Recalled) -> Note {
    Note::new(recalled.record.incident_or_id(), agent_note::record(recalled))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn note(key: &str, bytes: usize, is_aside: bool) -> Note {
        Note { key: key.into(), line: key.repeat(bytes), is_aside }
    }

    #[test]
    fn a_note_that_does_not_fit_is_shown_later_and_none_twice() {
        let mut shown = Shown::default();
        let notes = || vec![note("a", 1500, false), note("b", 500, false), note("c", 1, false)];
        assert_eq!(choose(&mut shown, notes()), ["a".repeat(1500), "c".into()]);
        assert_eq!(choose(&mut shown, notes()), ["b".repeat(500)]);
        assert!(choose(&mut shown, notes()).is_empty());
    }

    #[test]
    fn an_aside_is_never_shown_alone() {
        let mut shown = Shown::default();
        assert!(choose(&mut shown, vec![note("a", 1, true)]).is_empty());
        let notes = vec![note("b", 1, false), note("a", 1, true)];
        assert_eq!(choose(&mut shown, notes), ["b", "a"]);
    }
}
