//! Creating and finding sessions, and reading what each one holds.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::checklist::{ChecklistEdit, ChecklistItem};
use super::context_event::{ContextEvent, Source};
use super::event::SessionEvent;
use super::facts::Facts;
use super::files::SessionFiles;
use super::launch::{Launch, LaunchStatus};
use super::{checklist, files, launch};
use crate::base::platform::process_tree;
use crate::base::{Error, RepoPath, Result, Time, hash, redact, store_dir, text};
use crate::runner::event_log::LoggedEvent;
use crate::workspace::Context;

/// How many of the files in a lookup's reply are logged.
const MOST_FETCHED_PATHS: usize = 20;

/// A session's manifest, which never changes. All else is read from its logs.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub session_id: String,
    pub name: String,
    /// The provider that it was created with.
    pub provider: String,
    /// The session that it was forked from.
    pub parent_id: Option<String>,
    pub created_at: String,
    /// `HEAD` when it was created.
    pub commit: Option<String>,
}

/// A session with its present state, as replies show it.
#[derive(Serialize)]
pub struct SessionSummary {
    #[serde(flatten)]
    pub session: Session,
    pub busy: bool,
    /// The number of launches.
    pub runs: usize,
    pub latest_provider: String,
    pub latest_status: Option<LaunchStatus>,
    #[serde(serialize_with = "crate::base::time::as_text")]
    pub updated_at: Time,
}

fn check_id(id: &str) -> Result<&str> {
    store_dir::check_name("a session's id", id)
}

impl Session {
    /// Writes a new session. A fork starts with its parent's checklist, launches and facts.
    pub(super) fn create(
        context: &Context,
        name: &str,
        provider: &str,
        parent: Option<&Self>,
    ) -> Result<Self> {
        let session = Self {
            session_id: format!("sess_{:.12}", hash::random_id()),
            name: text::line(&redact::text(name), 80),
            provider: provider.into(),
            parent_id: parent.map(|parent| parent.session_id.clone()),
            created_at: context.now.to_string(),
            commit: context.head().commit.clone(),
        };
        let files = session.files(context);
        files.create_logs(parent.map(|parent| parent.files(context)).as_ref())?;
        if let Some(facts) = parent.and_then(|parent| parent.files(context).read_facts()) {
            files.write_facts(&Facts { session_id: session.session_id.clone(), ..facts })?;
        }
        files.write_manifest(&session)?;
        Ok(session)
    }

    fn load(context: &Context, id: &str) -> Option<Self> {
        let manifest = SessionFiles::new(context, check_id(id).ok()?).read_manifest()?;
        Some(Self { session_id: id.into(), ..manifest })
    }

    /// The most recently used first.
    pub fn all(context: &Context) -> Vec<Self> {
        let ids = files::list_ids(context);
        let mut all = Vec::from_iter(ids.iter().filter_map(|id| Self::load(context, id)));
        all.sort_by_cached_key(|session| Reverse(session.last_used(context)));
        all
    }

    /// By its id, or else by its name.
    pub fn find(context: &Context, id: &str) -> Result<Self> {
        let by_name = || Self::all(context).into_iter().find(|session| session.name == id);
        if let Some(session) = Self::load(context, id).or_else(by_name) {
            return Ok(session);
        }
        // Most texts could be a name, so only one that looks like a path is called a bad id.
        if id.contains('/') {
            check_id(id)?;
        }
        Err(Error::not_found(
            format!("there is no session `{id}`"),
            "`aictx session list` lists the sessions",
        ))
    }

    pub(super) fn files<'a>(&'a self, context: &'a Context) -> SessionFiles<'a> {
        SessionFiles::new(context, &self.session_id)
    }

    /// Whether a launch is running.
    pub fn is_busy(&self, context: &Context) -> bool {
        self.files(context).is_locked()
    }

    /// The oldest first.
    pub fn launches(&self, context: &Context) -> Vec<Launch> {
        launch::from_rows(self.files(context).read_launch_rows(), self.is_busy(context))
    }

    /// When its last launch started, or else when it was created.
    pub fn last_used(&self, context: &Context) -> Time {
        self.last_used_given(self.launches(context).last())
    }

    fn last_used_given(&self, last: Option<&Launch>) -> Time {
        let created = Time::parse(&self.created_at).unwrap_or_default();
        last.map_or(created, |last| last.started_ms.max(created))
    }

    pub fn summary(&self, context: &Context) -> SessionSummary {
        let launches = self.launches(context);
        let last = launches.last();
        SessionSummary {
            session: self.clone(),
            busy: self.is_busy(context),
            runs: launches.len(),
            latest_provider: last.map_or(&self.provider, |last| &last.provider).clone(),
            latest_status: last.map(|last| last.status.clone()),
            updated_at: self.last_used_given(last),
        }
    }

    pub fn checklist(&self, context: &Context) -> Vec<ChecklistItem> {
        checklist::items(&self.files(context).read_checklist())
    }

    /// Writes nothing if the edit names an item that does not exist.
    pub fn update_checklist(&self, context: &Context, edit: &ChecklistEdit) -> Result<()> {
        let files = self.files(context);
        files.append_checklist(checklist::changes_for(edit, &files.read_checklist())?)
    }

    /// The oldest first.
    pub fn events(&self, context: &Context) -> Vec<LoggedEvent> {
        self.files(context).read_events()
    }

    /// The files that say what its launches were given, from the repository's root.
    pub fn context_paths(&self, context: &Context) -> Vec<String> {
        self.files(context).context_paths()
    }

    /// Sums up the launches that have ended, and saves that for later briefs. It deletes nothing.
    pub fn compact(&self, context: &Context) -> Result<Facts> {
        let mut launches = self.launches(context);
        // The next launch completes the row of a killed one, with its edits.
        launches.pop_if(|last| {
            matches!(last.status, LaunchStatus::Running | LaunchStatus::Interrupted)
                && !last.refreshed
        });
        if launches.is_empty() {
            return Err(Error::invalid(
                format!("the session {} has no finished run to sum up", self.session_id),
                "compact it after a run has ended",
            ));
        }
        let facts = Facts::from_launches(&self.session_id, &launches, context.now);
        self.files(context).write_facts(&facts)?;
        Ok(facts)
    }

    /// If the caller is an agent in a session, logs what it has looked up, and the files that the
    /// reply is about. An error is ignored.
    pub fn log_lookup<'a>(
        context: &Context,
        command: &str,
        query: &str,
        paths: impl IntoIterator<Item = &'a RepoPath>,
    ) {
        let Some(id) = &context.session else { return };
        let Some(session) = Self::load(context, id) else { return };
        let query = text::cut(&redact::text(query), 500);
        let files = session.files(context);
        let _ = files.append_event(None, SessionEvent::Lookup { command, text: query.clone() });

        let running = session.launches(context).pop_if(|last| last.status == LaunchStatus::Running);
        let paths = paths.into_iter().unique().take(MOST_FETCHED_PATHS).cloned().collect();
        let source = Source::Lookup { command: command.into(), query, paths };
        let run_id = running.as_ref().map(|launch| launch.run_id.as_str());
        let _ = files.append_context_events(vec![ContextEvent::now(run_id, source)]);
    }

    /// Marks the processes of a launch, so that they can be found after aictx itself was killed.
    pub(super) fn process_mark(&self, launch: &Launch) -> String {
        format!("{}-{}", self.session_id, launch.run_id)
    }

    /// Ends the running launch and every process that it started. Returns whether one was running.
    pub fn kill(&self, context: &Context) -> Result<bool> {
        let was_busy = self.is_busy(context);
        if was_busy {
            self.files(context).cancel_and_wait()?;
        }
        // The provider of an interrupted launch may still be running.
        for launch in self.launches(context) {
            if launch.status == LaunchStatus::Interrupted {
                process_tree::end_marked(&self.process_mark(&launch));
            }
        }
        Ok(was_busy)
    }
}
