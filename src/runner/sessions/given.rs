//! Saves what a launch is given, for a person to read. aictx never reads these files back.

use serde::Serialize;

use super::brief::{Brief, FittedSection};
use super::context_event::{ContextEvent, Source};
use super::launch::Launch;
use super::session::Session;
use crate::base::{Result, hash, redact};
use crate::workspace::Context;

/// The content of `context.json`.
#[derive(Serialize)]
struct LaunchContext<'a> {
    session_id: &'a str,
    parent_id: Option<&'a str>,
    run_id: &'a str,
    provider: &'a str,
    started_at: &'a str,
    commit: Option<&'a str>,
    task: &'a str,
    brief_bytes: usize,
    sections: &'a [FittedSection],
}

/// Replaces `bootstrap.md`, `context.json` and `memory-context.md`, and adds to the context events.
pub fn save(context: &Context, session: &Session, launch: &Launch, brief: &Brief) -> Result<()> {
    let launch_context = LaunchContext {
        session_id: &session.session_id,
        parent_id: session.parent_id.as_deref(),
        run_id: &launch.run_id,
        provider: &launch.provider,
        started_at: &launch.started_at,
        commit: context.head().commit.as_deref(),
        task: &brief.task,
        brief_bytes: brief.text.len(),
        sections: &brief.sections,
    };
    let text = redact::text(&brief.text);
    let files = session.files(context);
    files.write_given(&text, &launch_context, &memory_page(brief))?;

    let whole = Source::Brief { bytes: text.len(), hash: hash::git_blob_id(text.as_bytes()) };
    let lines = brief.sections.iter().flat_map(|section| &section.lines);
    let sources = [whole].into_iter().chain(lines.filter_map(|line| line.source.clone()));
    let event = |source| ContextEvent::now(Some(&launch.run_id), source);
    files.append_context_events(sources.map(event).collect())
}

fn memory_page(brief: &Brief) -> String {
    let recalled = brief.sections.iter().filter(|section| section.topic.is_memory());
    let body: String = recalled.map(FittedSection::markdown).collect();
    let body = if body.is_empty() { "\nNothing was recalled.\n" } else { &body };
    format!("# Recalled for the last run\n{body}")
}
