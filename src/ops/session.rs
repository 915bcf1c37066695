//! `session list`, `show`, `handoff`, `compact`, `checklist`, `kill` and `gc`.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::block::{Block, Table};
use super::paging::Paging;
use super::reply::{Output, Reply};
use super::{Choices, Request};
use crate::base::text::counted;
use crate::base::{Error, Result, Time, limits, text};
use crate::runner::event_log::LoggedEvent;
use crate::runner::sessions::checklist::{ChecklistEdit, ChecklistItem};
use crate::runner::sessions::{Facts, Launch, Session, SessionSummary, gc, handoff};
use crate::workspace::Context;

pub(super) const CHOICES: Choices = |context| {
    let choice = |session: Session| {
        let label = format!("{} ({})", session.name, session.last_used(context).ago(context.now));
        (session.session_id, label)
    };
    Session::all(context).into_iter().map(choice).collect()
};

/// The parameters that name a session.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SessionParameters {
    /// The session's id or name
    pub id: Option<String>,
    /// The same, as a flag
    pub session: Option<String>,
}

impl SessionParameters {
    pub fn find(&self, context: &Context) -> Result<Session> {
        let Some(id) = self.session.as_ref().or(self.id.as_ref()) else {
            let hint = "give its id; `aictx session list` has them";
            return Err(Error::usage("no session is named", hint));
        };
        Session::find(context, id)
    }
}

/// List the sessions, the last used first
#[derive(Deserialize, JsonSchema)]
pub struct List {
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize)]
struct SessionList {
    sessions: Vec<SessionSummary>,
    total: usize,
}

impl Request for List {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let all = Session::all(context);
        let sessions = self.paging.cut(all.iter()).map(|it| it.summary(context)).collect_vec();
        let row = |summary: &SessionSummary| {
            let session = &summary.session;
            let used =
                if summary.busy { "running".into() } else { summary.updated_at.ago(context.now) };
            [
                session.session_id.clone(),
                session.name.clone(),
                summary.latest_provider.clone(),
                summary.runs.to_string(),
                Time::parse(&session.created_at).unwrap_or_default().ago(context.now),
                used,
            ]
        };
        let head = ["id", "name", "provider", "runs", "created", "used"];
        let table = Table::new(head, sessions.iter().map(row));
        let total = all.len();
        Ok(self.paging.table(SessionList { sessions, total }, table, total, "No sessions."))
    }
}

/// Show a session, with its checklist and its latest runs and turns
#[derive(Deserialize, JsonSchema)]
pub struct Show {
    #[serde(flatten)]
    which: SessionParameters,
    #[serde(flatten)]
    paging: Paging,
}

/// The launches and the events are each one page, the latest first.
#[derive(Serialize)]
struct SessionDetails {
    #[serde(flatten)]
    summary: SessionSummary,
    checklist: Vec<ChecklistItem>,
    launches: Vec<Launch>,
    turns: Vec<LoggedEvent>,
    /// The files that say what its launches were given.
    context_files: Vec<String>,
}

impl Request for Show {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let session = self.which.find(context)?;
        let details = SessionDetails {
            summary: session.summary(context),
            checklist: session.checklist(context),
            launches: self.paging.cut(session.launches(context).into_iter().rev()).collect(),
            turns: self.paging.cut(session.events(context).into_iter().rev()).collect(),
            context_files: session.context_paths(context),
        };
        let mut text = heading(&details.summary, context.now) + &checklist_text(&details.checklist);
        text.extend(details.launches.iter().map(|launch| launch_text(launch, context.now)));
        if !details.context_files.is_empty() {
            text += "\nWhat its agents were given:\n";
            text.extend(details.context_files.iter().map(|path| format!("  {path}\n")));
        }
        Ok(Output::new(details, text))
    }
}

fn heading(summary: &SessionSummary, now: Time) -> String {
    format!(
        "{}  {} ({}, {}{})\n",
        summary.session.session_id,
        text::line(&summary.session.name, 80),
        counted(summary.runs, "run"),
        summary.updated_at.ago(now),
        if summary.busy { ", running" } else { "" }
    )
}

fn checklist_text(items: &[ChecklistItem]) -> String {
    let line = |(item, number): (&ChecklistItem, usize)| {
        let mark = if item.done { 'x' } else { ' ' };
        format!("  {number}. [{mark}] {}\n", text::line(&item.text, limits::ECHO))
    };
    items.iter().zip(1..).map(line).collect()
}

fn launch_text(launch: &Launch, now: Time) -> String {
    let mut lines = format!(
        "{}, {}, {}: {}\n",
        launch.started_ms.ago(now),
        launch.provider,
        launch.status.words(),
        text::line(launch.asked(), limits::ECHO)
    );
    for detail in [&launch.summary, launch.failure().unwrap_or("")] {
        if !detail.is_empty() {
            lines += &format!("  {}\n", text::line(detail, limits::ECHO));
        }
    }
    lines
}

/// Write a summary for whoever takes a session over, as Markdown and JSON
#[derive(Deserialize, JsonSchema)]
pub struct Handoff {
    #[serde(flatten)]
    which: SessionParameters,
}

impl Request for Handoff {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let handoff = handoff::write(context, &self.which.find(context)?)?;
        let blocks = vec![Block::Markdown(handoff.markdown.clone())];
        Ok(Output { blocks, ..Output::new(handoff.bundle, handoff.markdown) })
    }
}

/// Sum up a session's runs as facts, which later briefs give in their place; nothing is deleted
#[derive(Deserialize, JsonSchema)]
pub struct Compact {
    #[serde(flatten)]
    which: SessionParameters,
}

#[derive(Serialize)]
struct Compacted {
    #[serde(flatten)]
    facts: Facts,
    context_files: Vec<String>,
}

impl Request for Compact {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let session = self.which.find(context)?;
        let facts = session.compact(context)?;
        let mut text = "Later briefs will give these facts. Nothing was deleted.\n".to_owned();
        text.extend(facts.lines().iter().map(|line| format!("- {line}\n")));
        Ok(Output::new(Compacted { facts, context_files: session.context_paths(context) }, text))
    }
}

/// Show or change a session's checklist
#[derive(Deserialize, JsonSchema)]
pub struct Checklist {
    #[serde(flatten)]
    which: SessionParameters,
    /// Items to add
    #[serde(default)]
    add: Vec<String>,
    /// Items to tick off, by number or text
    #[serde(default)]
    done: Vec<String>,
    /// Items to open again
    #[serde(default)]
    undo: Vec<String>,
    /// Items to take out
    #[serde(default)]
    remove: Vec<String>,
}

#[derive(Serialize)]
struct SessionChecklist {
    session_id: String,
    checklist: Vec<ChecklistItem>,
}

impl Request for Checklist {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let Self { which, add, done, undo, remove } = self;
        let session = which.find(context)?;
        session.update_checklist(context, &ChecklistEdit { add, done, undo, remove })?;
        let checklist = session.checklist(context);
        let text = if checklist.is_empty() {
            "The checklist is empty. Add an item with --add.\n".into()
        } else {
            checklist_text(&checklist)
        };
        Ok(Output::new(SessionChecklist { session_id: session.session_id, checklist }, text))
    }
}

/// End a session's run, and all that it started; the session stays
#[derive(Deserialize, JsonSchema)]
pub struct Kill {
    #[serde(flatten)]
    which: SessionParameters,
}

#[derive(Serialize)]
struct KillOutcome {
    session_id: String,
    /// Whether a launch was running.
    killed: bool,
}

impl Request for Kill {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let session = self.which.find(context)?;
        let killed = session.kill(context)?;
        let text =
            if killed { "Stopped the session's run.\n" } else { "The session was not running.\n" };
        Ok(Output::new(KillOutcome { session_id: session.session_id, killed }, text.into()))
    }
}

/// Delete idle sessions that have no open item on their checklist; their records stay
#[derive(Deserialize, JsonSchema)]
pub struct Gc {
    /// How many days a session must have been idle [default: 30]
    days: Option<u32>,
    /// Say what would go, and delete nothing
    #[serde(default)]
    dry_run: bool,
}

impl Request for Gc {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let report = gc::delete_idle(context, self.days, self.dry_run)?;
        let text = format!(
            "{} {}, and kept {}.\n",
            if self.dry_run { "Would delete" } else { "Deleted" },
            counted(report.removed.len(), "session"),
            report.kept.len()
        );
        Ok(Output::new(report, text))
    }
}
