//! `session list`, `show`, `handoff`, `checklist`, `kill` and `gc`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::block::{Block, Table};
use super::paging::Paging;
use super::{Choices, Plain, Reply, Request};
use crate::base::json::merged;
use crate::base::text::counted;
use crate::base::{Error, ErrorKind, Result, limits, text};
use crate::runner::sessions::{Session, handoff};
use crate::workspace::Context;

pub(super) const CHOICES: Choices = |context| {
    let choice = |session: Session| {
        (
            session.session_id.clone(),
            format!("{} ({})", session.name, session.last_used(context).ago(context.now)),
        )
    };
    Session::all(context).into_iter().map(choice).collect()
};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Which {
    /// The session's id or name
    pub id: Option<String>,
    /// The same, as a flag
    pub session: Option<String>,
}

impl Which {
    pub fn find(&self, context: &Context) -> Result<Session> {
        let missing = || {
            Error::new(
                ErrorKind::Usage,
                "no session is named",
                "give its id; `aictx session list` has them",
            )
        };
        Session::find(context, self.session.as_ref().or(self.id.as_ref()).ok_or_else(missing)?)
    }
}

/// List the sessions, the last used first
#[derive(Deserialize, JsonSchema)]
pub struct List {
    #[serde(flatten)]
    paging: Paging,
}

impl Request for List {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let all = Session::all(context);
        let row = |session: &Session| {
            let used = if session.is_busy(context) {
                "running".into()
            } else {
                session.last_used(context).ago(context.now)
            };
            [
                session.session_id.clone(),
                session.name.clone(),
                session.launches(context).len().to_string(),
                used,
            ]
        };
        let table =
            Table::new(["id", "name", "runs", "used"], self.paging.cut(all.iter()).map(row));
        let sessions: Value =
            self.paging.cut(all.iter()).map(|session| session.to_json(context)).collect();
        Ok(Plain::table(json!({"sessions": sessions, "total": all.len()}), table, "No sessions."))
    }
}

fn heading(context: &Context, session: &Session) -> String {
    let (runs, busy) = (
        counted(session.launches(context).len(), "run"),
        if session.is_busy(context) { ", running" } else { "" },
    );
    format!(
        "{}  {} ({runs}, {}{busy})\n",
        session.session_id,
        text::line(&session.name, 80),
        session.last_used(context).ago(context.now)
    )
}

fn checklist_text(context: &Context, session: &Session) -> String {
    let items = session.checklist(context).into_iter().zip(1..);
    items
        .map(|(item, number)| {
            format!(
                "  {number}. [{}] {}\n",
                if item.done { 'x' } else { ' ' },
                text::line(&item.text, limits::ECHO)
            )
        })
        .collect()
}

/// Show a session, with its checklist and its latest runs and turns
#[derive(Deserialize, JsonSchema)]
pub struct Show {
    #[serde(flatten)]
    which: Which,
    #[serde(flatten)]
    paging: Paging,
}

impl Request for Show {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let session = self.which.find(context)?;
        let launches = Vec::from_iter(self.paging.cut(session.launches(context).into_iter().rev()));
        let turns: Value = self.paging.cut(session.turns(context).into_iter().rev()).collect();
        let mut text = heading(context, &session) + &checklist_text(context, &session);
        for run in &launches {
            text += &format!(
                "{}, {}, {}: {}\n",
                run.started_ms.ago(context.now),
                run.provider,
                run.status,
                text::line(&run.task, limits::ECHO)
            );
            text.extend(
                [&run.summary]
                    .into_iter()
                    .chain(&run.error)
                    .filter(|said| !said.is_empty())
                    .map(|said| format!("  {}\n", text::line(said, limits::ECHO))),
            );
        }
        Ok(Plain::new(
            merged(
                session.to_json(context),
                json!({"checklist": session.checklist(context), "launches": launches, "turns": turns}),
            ),
            text,
        ))
    }
}

/// Write all that whoever takes a session over needs, as Markdown and JSON
#[derive(Deserialize, JsonSchema)]
pub struct Handoff {
    #[serde(flatten)]
    which: Which,
}

impl Request for Handoff {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        handoff::write(context, &self.which.find(context)?).map(|(bundle, page)| Plain {
            blocks: vec![Block::Markdown(page.clone())],
            ..Plain::new(bundle, page)
        })
    }
}

/// Show or change a session's checklist
#[derive(Deserialize, JsonSchema)]
pub struct Checklist {
    #[serde(flatten)]
    which: Which,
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

impl Request for Checklist {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let session = self.which.find(context)?;
        let texts = Vec::from_iter(
            session.checklist(context).into_iter().map(|item| item.text).chain(self.add.clone()),
        );
        let mut changes = Vec::from_iter(self.add.into_iter().map(|text| (text, "open")));
        for (given, state) in [(self.done, "done"), (self.undo, "open"), (self.remove, "removed")] {
            for name in given {
                let by_number = || texts.get(name.parse::<usize>().ok()?.checked_sub(1)?);
                let missing = || {
                    Error::not_found(
                        format!("the checklist has no item `{name}`"),
                        format!("give its text, or a number up to {}", texts.len()),
                    )
                };
                changes.push((
                    by_number()
                        .or(texts.iter().find(|text| **text == name))
                        .ok_or_else(missing)?
                        .clone(),
                    state,
                ));
            }
        }
        session.check(context, &changes)?;
        let text = Some(checklist_text(context, &session))
            .filter(|text| !text.is_empty())
            .unwrap_or("The checklist is empty; --add adds to it.\n".into());
        Ok(Plain::new(
            json!({"session_id": session.session_id, "checklist": session.checklist(context)}),
            text,
        ))
    }
}

/// End a session's run, and all that it started; the session stays
#[derive(Deserialize, JsonSchema)]
pub struct Kill {
    #[serde(flatten)]
    which: Which,
}

impl Request for Kill {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let session = self.which.find(context)?;
        let killed = session.kill(context)?;
        Ok(Plain::new(
            json!({"session_id": session.session_id, "killed": killed}),
            if killed { "Its run has ended.\n" } else { "Nothing of it runs.\n" }.into(),
        ))
    }
}

/// Delete the sessions that have long been idle and have nothing left to tick off; their records stay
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
        let is_done = |session: &Session| {
            let is_idle = session.last_used(context).days_until(context.now)
                >= self.days.unwrap_or(30).into();
            is_idle
                && !session.is_busy(context)
                && session.checklist(context).iter().all(|item| item.done)
        };
        let (gone, kept): (Vec<_>, Vec<_>) = Session::all(context).into_iter().partition(is_done);
        gone.iter().filter(|_| !self.dry_run).try_for_each(|session| session.remove(context))?;
        let text = format!(
            "{} {}, and kept {}.\n",
            if self.dry_run { "Would delete" } else { "Deleted" },
            counted(gone.len(), "session"),
            kept.len()
        );
        let ids =
            |all: &[Session]| Vec::from_iter(all.iter().map(|session| session.session_id.clone()));
        Ok(Plain::new(
            json!({"removed": ids(&gone), "kept": ids(&kept), "dry_run": self.dry_run}),
            text,
        ))
    }
}
