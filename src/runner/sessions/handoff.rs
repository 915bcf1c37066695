//! A session's handoff: what was done and what is left, for whoever takes the session over.

use itertools::Itertools;
use serde::Serialize;

use super::checklist::ChecklistItem;
use super::launch;
use super::launch::{Launch, LaunchStatus};
use super::session::Session;
use crate::base::{RepoPath, Result, limits, text};
use crate::commands::shell::only_tests;
use crate::recall;
use crate::recall::{Filter, Recalled};
use crate::render;
use crate::runner::recorder::{Edits, RunRecorder};
use crate::work::known_commands::KnownCommands;
use crate::workspace::Context;

/// How many of the latest sessions are checked for overlap.
const MOST_OTHERS: usize = 20;
const MOST_FAILURES: usize = 10;

/// A handoff in both its forms.
pub struct Handoff {
    pub bundle: HandoffBundle,
    pub markdown: String,
}

/// The content of `handoff.json`.
#[derive(Serialize)]
pub struct HandoffBundle {
    session_id: String,
    name: String,
    parent_id: Option<String>,
    /// That of the last launch.
    task: Option<String>,
    /// `HEAD` when the session was created.
    base_commit: Option<String>,
    commit: Option<String>,
    changed_files: Vec<RepoPath>,
    changed_symbols: Vec<String>,
    tests: Vec<String>,
    open_failures: Vec<Recalled>,
    overlap: Vec<Overlap>,
    next_actions: Vec<String>,
    markdown_path: String,
    json_path: String,
}

/// Another session that changed some of the same files.
#[derive(Serialize)]
struct Overlap {
    session_id: String,
    name: String,
    files: Vec<RepoPath>,
}

/// Writes `handoff.json` and `handoff.md` in the session's folder, and returns both.
pub fn write(context: &Context, session: &Session) -> Result<Handoff> {
    let launches = session.launches(context);
    let edits = all_edits(context, session, &launches)?;
    let tests = tests_to_run(context, &launches, &edits.files);
    let open_failures = open_failures(context, &edits.files)?;
    let overlap = overlaps(context, &launches, &edits.files);
    let next_actions = next_actions(
        launches.last(),
        session.checklist(context),
        open_failures.first().map(|failure| failure.record.latest.summary.as_str()),
        tests.first().map(String::as_str),
    );
    let files = session.files(context);
    let bundle = HandoffBundle {
        session_id: session.session_id.clone(),
        name: session.name.clone(),
        parent_id: session.parent_id.clone(),
        task: launches.last().map(|last| last.task.clone()),
        base_commit: session.commit.clone(),
        commit: context.head().commit.clone(),
        changed_files: edits.files,
        changed_symbols: edits.symbols,
        tests,
        open_failures,
        overlap,
        next_actions,
        markdown_path: files.handoff_markdown_path(),
        json_path: files.handoff_json_path(),
    };
    let markdown = to_markdown(&bundle, &launches);
    files.write_handoff(&markdown, &bundle)?;
    Ok(Handoff { bundle, markdown })
}

/// The edits of every launch. If those of the last one were never looked for, that is done now.
fn all_edits(context: &Context, session: &Session, launches: &[Launch]) -> Result<Edits> {
    let mut unrecorded = Edits::default();
    if launches.last().is_some_and(|last| !last.refreshed) {
        let recorder = RunRecorder::new(context.root.clone(), &session.session_id);
        unrecorded = recorder.unfinished_edits()?;
    }
    let files = launches.iter().flat_map(|launch| &launch.files).chain(&unrecorded.files);
    let symbols = launches.iter().flat_map(|launch| &launch.symbols).chain(&unrecorded.symbols);
    Ok(Edits {
        files: files.unique().cloned().collect(),
        symbols: symbols.unique().cloned().collect(),
    })
}

/// The latest test commands that the agents ran, and then the usual ones for the changed files.
fn tests_to_run(context: &Context, launches: &[Launch], changed: &[RepoPath]) -> Vec<String> {
    let commands = launches.iter().rev().flat_map(|launch| &launch.commands);
    let ran = commands.filter(|command| only_tests(command)).take(3).cloned();
    let known = KnownCommands::load(context);
    let usual = changed.iter().take(10).filter_map(|file| known.test_command(context, Some(file)));
    ran.chain(usual.map(|test| test.line())).unique().collect()
}

/// Those in the changed files come first.
fn open_failures(context: &Context, changed: &[RepoPath]) -> Result<Vec<Recalled>> {
    let keys = recall::filtered(context, &Filter::open_failures())?;
    let mut failures = recall::load(context, keys.iter().take(10 * MOST_FAILURES))?;
    failures
        .sort_by_key(|failure| !failure.living_places().any(|place| changed.contains(&place.path)));
    failures.truncate(MOST_FAILURES);
    Ok(failures)
}

fn overlaps(context: &Context, ours: &[Launch], changed: &[RepoPath]) -> Vec<Overlap> {
    let mut overlaps = Vec::new();
    for other in Session::all(context).into_iter().take(MOST_OTHERS) {
        // A fork shares launches with its parent, and those are no overlap.
        let mut theirs = other.launches(context);
        theirs.retain(|launch| ours.iter().all(|our| our.run_id != launch.run_id));
        let edited = theirs.into_iter().flat_map(|launch| launch.files);
        let files = edited.filter(|file| changed.contains(file)).unique().collect_vec();
        if !files.is_empty() {
            overlaps.push(Overlap { session_id: other.session_id, name: other.name, files });
        }
    }
    overlaps
}

fn next_actions(
    last: Option<&Launch>,
    checklist: Vec<ChecklistItem>,
    first_failure: Option<&str>,
    first_test: Option<&str>,
) -> Vec<String> {
    let mut actions = Vec::new();
    if let Some(last) = last.filter(|last| last.status != LaunchStatus::Completed) {
        actions.push(format!("Go on with: {}", last.task));
    }
    actions.extend(checklist.into_iter().filter(|item| !item.done).map(|item| item.text));
    actions.extend(first_failure.map(|summary| format!("Look into: {summary}")));
    actions.extend(first_test.map(|test| format!("Run: {test}")));
    actions
}

fn to_markdown(bundle: &HandoffBundle, launches: &[Launch]) -> String {
    let runs = launches.iter().rev().take(10).map(|launch| {
        let status = launch.status.words();
        let task = launch.asked().trim_end_matches('.');
        let stop = if task.ends_with(['?', '!']) { "" } else { "." };
        format!("{}, {status}: {task}{stop} {}", launch.provider, launch.summary)
    });
    let changed = launch::changes(&bundle.changed_files, &bundle.changed_symbols);
    let failures = bundle.open_failures.iter().map(|failure| {
        format!("{} ({})", failure.record.latest.summary, render::record::caption(failure))
    });
    let overlaps = bundle.overlap.iter().map(|other| {
        let files = other.files.iter().map(|file| &**file).join(", ");
        format!("{} ({}): {files}", other.name, other.session_id)
    });
    [
        format!("# Handoff: {}\n", text::markdown(&bundle.name, limits::ECHO)),
        section("Runs", runs),
        section("Changed", changed),
        section("Tests to run", &bundle.tests),
        section("Open failures", failures),
        section("Overlap with other sessions", overlaps),
        section("Next actions", &bundle.next_actions),
    ]
    .concat()
}

fn section(title: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let item = |line: &str| format!("- {}\n", text::markdown(line, 600));
    let list: String = lines.into_iter().map(|line| item(line.as_ref())).collect();
    format!("\n## {title}\n\n{}", if list.is_empty() { "None.\n" } else { &list })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unfinished_work_comes_before_failures_and_tests() {
        let last =
            Launch { task: "Add zero".into(), status: LaunchStatus::TimedOut, ..Launch::default() };
        let item = |text: &str, done| ChecklistItem { text: text.into(), done };
        let checklist = vec![item("Test", true), item("Ship", false)];
        assert_eq!(
            next_actions(Some(&last), checklist, Some("1 != 2"), Some("pytest")),
            ["Go on with: Add zero", "Ship", "Look into: 1 != 2", "Run: pytest"]
        );
    }
}
