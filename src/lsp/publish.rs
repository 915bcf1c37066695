//! Sends the editor what it does not ask for: diagnostics, a project's status, and notice of changes.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::annotations::{AnnotatedFile, Purpose};
use super::convert;
use super::editor::Message;
use super::extensions::{Activity, Changed, Status};
use super::project::{Document, Project};
use crate::base::{Result, limits, locked, text};
use crate::map::Buffers;
use crate::recall::OpenFailures;
use crate::work::tasks;

/// Refreshes all that depends on the records: lenses, diagnostics and the count of open failures.
pub fn records(project: &Arc<Project>) {
    project.editor.send(Message::RefreshLenses);
    diagnostics(project);
    locked(&project.published.open_failures).take();
    let count = count_open_failures(project).inspect_err(|error| tracing::warn!("{error}"));
    status(project, |status| status.open_failures = count.unwrap_or(0));
    change_notice(project);
}

/// An edit changes no record, but may make an open failure unconfirmed, or confirm it again.
pub fn edits(project: &Arc<Project>) {
    diagnostics(project);
    let Ok(count) = count_open_failures(project) else { return };
    let mut has_changed = false;
    status(project, |status| {
        has_changed = std::mem::replace(&mut status.open_failures, count) != count
    });
    if has_changed {
        project.editor.send(Message::RefreshLenses);
        change_notice(project);
    }
}

fn count_open_failures(project: &Project) -> Result<usize> {
    if !project.workspace.store.is_enabled() {
        return Ok(0);
    }
    let mut known = locked(&project.published.open_failures);
    let context = project.cached_context(project.buffers())?;
    project.follow_commits(&context);
    let failures = match known.take().filter(|known| known.has_same_documents(&context)) {
        Some(failures) => failures,
        None => OpenFailures::load(&context)?,
    };
    Ok(known.insert(failures).count(&context))
}

pub fn change_notice(project: &Project) {
    project.editor.send(Message::Changed(Changed { repo: project.repo() }));
}

/// Updates the active task in the status. Tasks are not records, so no lens depends on them.
pub fn active_task(project: &Project) {
    let context = project.cached_context(Buffers::default()).ok();
    let task = context.and_then(|context| tasks::active(&context, None));
    let goal = task.map(|task| text::line(&task.goal, limits::ECHO));
    status(project, |status| status.active_task = goal);
}

/// Sends the diagnostics of every open document. Once they are turned off, one last round clears them.
pub fn diagnostics(project: &Arc<Project>) {
    let are_wanted = project.editor.wants_diagnostics();
    let were_wanted = project.published.has_diagnostics.swap(are_wanted, Ordering::SeqCst);
    if !are_wanted && !were_wanted {
        return;
    }
    let documents: Vec<Document> = project.documents.iter().map(|open| open.clone()).collect();
    for Document { uri, version, buffer } in documents {
        let found = AnnotatedFile::load(
            project,
            project.buffers(),
            &buffer.path,
            Purpose::Diagnostics,
            |file| file.diagnostics(),
        );
        // A document that was closed or edited meanwhile gets its own, later round.
        if let Some(open) = project.documents.get(&convert::document_key(&uri))
            && open.version == version
        {
            project.editor.send(Message::Diagnostics {
                uri: open.uri.clone(),
                diagnostics: found.filter(|_| are_wanted).unwrap_or_default(),
                version: Some(version),
            });
        }
    }
}

/// Applies a change to the project's status, and sends the result if it differs from the last one.
pub fn status(project: &Project, change: impl FnOnce(&mut Status)) {
    let mut last = locked(&project.published.status);
    let mut status = last.clone().unwrap_or_else(|| Status {
        repo: project.repo(),
        state: Activity::Idle,
        enabled: false,
        open_failures: 0,
        active_task: None,
    });
    status.enabled = project.published.is_enabled.load(Ordering::SeqCst);
    change(&mut status);
    if last.as_ref() != Some(&status) {
        *last = Some(status.clone());
        project.editor.send(Message::Status(status));
    }
}
