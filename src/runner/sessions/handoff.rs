//! One bundle with all that whoever takes a session over needs.

use std::fmt::Write;

use serde_json::{Value, json};

use super::Session;
use crate::base::{RepoPath, Result, distinct, limits, text};
use crate::commands::shell::only_tests;
use crate::commands::test_command;
use crate::recall::listing;
use crate::recall::listing::Filter;
use crate::runner::recorder::{Edits, RunRecorder};
use crate::tracking::turn;
use crate::workspace::Context;

const MOST_OTHERS: usize = 20;
const MOST_FAILURES: usize = 10;

/// Writes `handoff.json` and `handoff.md` in the session's folder, and gives both.
pub fn write(context: &Context, session: &Session) -> Result<(Value, String)> {
    let launches = session.launches(context);
    let mut edits = Edits::default();
    if launches.last().is_some_and(|last| !last.refreshed) {
        edits = Edits::of(&turn::changes(
            &RunRecorder::new(context.root.clone(), &session.session_id).context()?,
        )?);
    }
    let files = distinct(launches.iter().flat_map(|run| run.files.clone()).chain(edits.files));
    let symbols =
        distinct(launches.iter().flat_map(|run| run.symbols.clone()).chain(edits.symbols));

    let ran = launches
        .iter()
        .rev()
        .flat_map(|run| &run.commands)
        .filter(|line| only_tests(line))
        .cloned();
    let usual =
        files.iter().take(10).filter_map(|file| test_command::from_manifest(context, Some(file)));
    let tests = distinct(ran.take(3).chain(usual.map(|test| test.line())));

    let open = listing::filtered(context, &Filter::open_failures())?;
    let mut failures = listing::recalled(context, open.iter().take(10 * MOST_FAILURES))?;
    failures
        .sort_by_key(|failure| !failure.living_places().any(|place| files.contains(&place.path)));
    failures.truncate(MOST_FAILURES);

    let overlap = |other: &Session| {
        // What a fork has inherited is no overlap.
        let own = other
            .launches(context)
            .into_iter()
            .filter(|run| launches.iter().all(|ours| ours.run_id != run.run_id));
        let shared: Vec<RepoPath> =
            distinct(own.flat_map(|run| run.files).filter(|file| files.contains(file)));
        (!shared.is_empty()).then(|| (other.clone(), shared))
    };
    let overlaps =
        Vec::from_iter(Session::all(context).iter().take(MOST_OTHERS).filter_map(overlap));

    let unfinished = launches
        .last()
        .filter(|last| last.status != "completed")
        .map(|last| format!("Go on with: {}", last.task));
    let unticked =
        session.checklist(context).into_iter().filter(|item| !item.done).map(|item| item.text);
    let to_mend =
        failures.first().map(|failure| format!("Look into: {}", failure.record.latest.summary));
    let next = Vec::from_iter(
        unfinished
            .into_iter()
            .chain(unticked)
            .chain(to_mend)
            .chain(tests.first().map(|test| format!("Run: {test}"))),
    );

    let mut page = format!("# Handoff: {}\n", text::markdown(&session.name, limits::ECHO));
    let joined = |files: &[RepoPath]| Vec::from_iter(files.iter().map(|file| &**file)).join(", ");
    let bare = files
        .iter()
        .filter(|file| symbols.iter().all(|symbol| !symbol.starts_with(&format!("{file}#"))));
    for (title, lines) in [
        (
            "Runs",
            Vec::from_iter(launches.iter().rev().take(10).map(|run| {
                format!("{}, {}: {}. {}", run.provider, run.status, run.task, run.summary)
            })),
        ),
        ("Changed", symbols.iter().cloned().chain(bare.map(ToString::to_string)).collect()),
        ("Tests to run", tests.clone()),
        (
            "Open failures",
            failures
                .iter()
                .map(|failure| format!("{} ({})", failure.record.latest.summary, failure.caption()))
                .collect(),
        ),
        (
            "Overlap with other sessions",
            overlaps
                .iter()
                .map(|(other, shared)| {
                    format!("{} ({}): {}", other.name, other.session_id, joined(shared))
                })
                .collect(),
        ),
        ("Next actions", next.clone()),
    ] {
        let _ = writeln!(page, "\n## {title}\n");
        page.extend(lines.iter().map(|line| format!("- {}\n", text::markdown(line, 600))));
        page.extend(lines.is_empty().then_some("None.\n"));
    }
    let shown = |name: &str| format!("{}/{}", crate::base::root::STORE_FOLDER, session.file(name));
    let bundle = json!({
        "session_id": session.session_id, "name": session.name, "parent_id": session.parent_id, "task": launches.last().map(|last| &last.task),
        "base_commit": session.commit, "commit": context.head().commit, "changed_files": files, "changed_symbols": symbols, "tests": tests, "open_failures": failures,
        "overlap": overlaps.iter().map(|(other, shared)| json!({"session_id": other.session_id, "name": other.name, "files": shared})).collect::<Value>(),
        "next_actions": next, "markdown_path": shown("handoff.md"), "json_path": shown("handoff.json"),
    });
    context.store.export(&session.file("handoff.md"), &page)?;
    context.store.update_json(&session.file("handoff.json"), |file| *file = bundle.clone())?;
    Ok((bundle, page))
}
