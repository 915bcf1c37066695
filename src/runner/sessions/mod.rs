//! Sessions: named lines of work that any provider can pick up. Each is a folder of append-only
//! files, so that two clones merge.

mod brief;
pub mod handoff;
pub mod run;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::provider::Usage;
use crate::base::fs::Lock;
use crate::base::json::merged;
use crate::base::{Error, ErrorKind, IoContext, RepoPath, Result, Time, hash, store_dir};
use crate::store::fields::Fields;
use crate::workspace::Context;

const FOLDER: &str = "sessions";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub session_id: String,
    pub name: String,
    /// That of its first run; `latest_provider` has the last.
    pub provider: String,
    pub parent_id: Option<String>,
    pub created_at: String,
    pub commit: Option<String>,
}

/// One run. It is written as it starts and again as it ends, and the later row counts.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Launch {
    pub run_id: String,
    pub provider: String,
    pub task: String,
    pub started_at: String,
    pub started_ms: Time,
    /// `running`, `completed`, `failed`, `timed_out`, `cancelled`, or `interrupted` if it never ended.
    pub status: String,
    pub exit_code: Option<i32>,
    pub error: Option<String>,
    pub summary: String,
    pub files: Vec<RepoPath>,
    pub symbols: Vec<String>,
    pub commands: Vec<String>,
    /// Whether its edits were looked for.
    pub refreshed: bool,
    pub usage: Usage,
}

#[derive(Serialize)]
pub struct Item {
    pub text: String,
    pub done: bool,
}

impl Session {
    /// A fork carries its parent's checklist and history.
    pub fn create(
        context: &Context,
        name: &str,
        provider: &str,
        parent: Option<&Self>,
    ) -> Result<Self> {
        let session = Self {
            session_id: format!("sess_{:.12}", hash::random_id()),
            name: crate::base::text::line(&crate::base::redact::text(name), 80),
            provider: provider.into(),
            parent_id: parent.map(|parent| parent.session_id.clone()),
            created_at: context.now.to_string(),
            commit: context.head().commit.clone(),
        };
        for log in ["checklist.jsonl", "launches.jsonl", "turns.jsonl"] {
            let inherited = parent
                .filter(|_| log != "turns.jsonl")
                .map(|parent| context.store.rows(&parent.file(log)));
            context.store.add_rows(&session.file(log), inherited.unwrap_or_default())?;
        }
        context
            .store
            .update_json(&session.file("manifest.json"), |manifest| *manifest = json!(session))?;
        Ok(session)
    }

    fn load(context: &Context, id: &str) -> Option<Self> {
        let mut manifest = context.store.json(&format!(
            "{FOLDER}/{}/manifest.json",
            store_dir::check_name("a session's id", id).ok()?
        ))?;
        crate::base::redact::json(&mut manifest);
        Some(Self { session_id: id.into(), ..serde_json::from_value(manifest).ok()? })
    }

    /// The most recently used first.
    pub fn all(context: &Context) -> Vec<Self> {
        let mut all = Vec::from_iter(
            context.store.names_in(FOLDER).iter().filter_map(|id| Self::load(context, id)),
        );
        all.sort_by_cached_key(|session| std::cmp::Reverse(session.last_used(context)));
        all
    }

    /// By its id, or by its name.
    pub fn find(context: &Context, id: &str) -> Result<Self> {
        let by_name = || Self::all(context).into_iter().find(|session| session.name == id);
        Self::load(context, id).or_else(by_name).ok_or_else(|| {
            let missing = Error::not_found(
                format!("there is no session `{id}`"),
                "`aictx session list` names them",
            );
            store_dir::check_name("a session's id", id)
                .err()
                .filter(|_| id.contains('/'))
                .unwrap_or(missing)
        })
    }

    pub fn file(&self, name: &str) -> String {
        format!("{FOLDER}/{}/{name}", self.session_id)
    }

    pub fn last_used(&self, context: &Context) -> Time {
        let created = Time::parse(&self.created_at).unwrap_or_default();
        self.launches(context).last().map_or(created, |last| last.started_ms.max(created))
    }

    /// The oldest first.
    pub fn launches(&self, context: &Context) -> Vec<Launch> {
        let rows = context.store.rows(&self.file("launches.jsonl")).into_iter();
        let mut all: Vec<Launch> =
            rows.filter_map(|row| serde_json::from_value(row).ok()).collect();
        all.sort_by_cached_key(|launch| {
            (launch.started_ms, launch.run_id.clone(), launch.status == "running")
        });
        all.dedup_by(|a, b| a.run_id == b.run_id);
        let live = all.len().checked_sub(1).filter(|_| self.is_busy(context));
        for (_, launch) in all
            .iter_mut()
            .enumerate()
            .filter(|(index, launch)| launch.status == "running" && Some(*index) != live)
        {
            launch.status = "interrupted".into();
        }
        all
    }

    /// In the order of their first mention. The row with the highest clock says how an item stands.
    pub fn checklist(&self, context: &Context) -> Vec<Item> {
        let mut rows = context.store.rows(&self.file("checklist.jsonl"));
        rows.sort_by_cached_key(|row| (row["clock"].as_u64(), row.to_string()));
        let item = |text: String| {
            let state = &rows.iter().rfind(|row| Fields(row).text("text") == text)?["state"];
            (state != "removed" && !text.is_empty()).then(|| Item { text, done: state == "done" })
        };
        crate::base::distinct(rows.iter().map(|row| Fields(row).text("text")))
            .into_iter()
            .filter_map(item)
            .collect()
    }

    /// Each change is an item's text with `open`, `done` or `removed`.
    pub fn check(&self, context: &Context, changes: &[(String, &str)]) -> Result<()> {
        let file = self.file("checklist.jsonl");
        let clock = context
            .store
            .rows(&file)
            .iter()
            .filter_map(|row| row["clock"].as_u64())
            .max()
            .unwrap_or(0);
        let row = |((text, state), step): (&(String, &str), u64)| json!({"text": text, "state": state, "clock": clock.saturating_add(step)});
        context.store.add_rows(&file, changes.iter().zip(1..).map(row).collect())
    }

    pub fn turns(&self, context: &Context) -> Vec<Value> {
        context.store.rows(&self.file("turns.jsonl"))
    }

    pub fn add_turn(&self, context: &Context, turn: Value) -> Result<()> {
        context.store.add_rows(
            &self.file("turns.jsonl"),
            vec![merged(turn, json!({"timestamp": Time::now().to_string()}))],
        )
    }

    /// Logs what an agent looks up, if it runs in a session.
    pub fn note_lookup(context: &Context, command: &str, text: &str) {
        let session = context.session.as_ref().and_then(|id| Self::load(context, id));
        let _ = session.map(|session| session.add_turn(context, json!({"type": "lookup", "command": command, "text": crate::base::text::cut(&crate::base::redact::text(text), 500)})));
    }

    fn local(&self, ending: &str) -> String {
        format!("local/{FOLDER}/{}.{ending}", self.session_id)
    }

    fn hold(&self, context: &Context) -> Result<Lock> {
        // Long enough for somebody who only looks whether it is busy.
        let lock = Lock::take(
            &store_dir::make_room_for(&context.root.path, &self.local("lock"))?,
            std::time::Duration::from_millis(100),
        );
        let busy = || {
            Error::new(
                ErrorKind::Locked,
                format!("the session {} is busy with another run", self.session_id),
                format!(
                    "wait for it, fork the session, or run `aictx session kill {}`",
                    self.session_id
                ),
            )
        };
        lock.map_err(|error| if error.kind == ErrorKind::Locked { busy() } else { error })
    }

    pub fn is_busy(&self, context: &Context) -> bool {
        Lock::is_held(&store_dir::path(&context.root.path, &self.local("lock")))
    }

    /// Ends its run and all that the run started, and says whether there was one.
    pub fn kill(&self, context: &Context) -> Result<bool> {
        let was_busy = self.is_busy(context);
        if was_busy {
            context.store.export(&self.local("cancel"), "")?;
            Lock::take(&store_dir::path(&context.root.path, &self.local("lock")), Lock::PATIENCE)?;
        }
        // A run whose own process was killed may have left its provider behind.
        let left =
            self.launches(context).into_iter().filter(|launch| launch.status == "interrupted");
        left.for_each(|launch| {
            crate::base::platform::process_tree::end(
                None,
                &format!("{}-{}", self.session_id, launch.run_id),
            )
        });
        Ok(was_busy)
    }

    pub fn remove(&self, context: &Context) -> Result<()> {
        let _held = self.hold(context)?;
        let folder = store_dir::path(&context.root.path, &self.file(""));
        std::fs::remove_dir_all(&folder).cannot("remove", &folder)
    }

    pub fn to_json(&self, context: &Context) -> Value {
        let launches = self.launches(context);
        let last = launches.last();
        merged(
            json!(self),
            json!({
                "busy": self.is_busy(context), "runs": launches.len(), "latest_provider": last.map_or(&self.provider, |last| &last.provider),
                "latest_status": last.map(|last| &last.status), "updated_at": self.last_used(context).to_string(),
            }),
        )
    }
}
