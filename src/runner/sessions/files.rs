//! Every path, lock and delete of a session under `.aictx/`.
//!
//! | Path | What it is |
//! |---|---|
//! | `sessions/ID/manifest.json` | its name and where it came from |
//! | `sessions/ID/launches.jsonl` | its launches |
//! | `sessions/ID/checklist.jsonl` | the changes to its checklist |
//! | `sessions/ID/turns.jsonl` | its events |
//! | `sessions/ID/context-events.jsonl` | what each launch was given or fetched |
//! | `sessions/ID/bootstrap.md`, `context.json`, `memory-context.md` | the last launch's brief: whole, in parts, and the part that was recalled |
//! | `sessions/ID/context-facts.json`, `context-facts.md` | its launches, summed up |
//! | `sessions/ID/transcript.md` | all that its agents said and did |
//! | `sessions/ID/handoff.md`, `handoff.json` | its last handoff |
//! | `local/sessions/ID.lock` | held during a launch |
//! | `local/sessions/ID.chat.json` | the provider's own conversation, with which a chat goes on |
//! | `local/sessions/ID.cancel` | asks the launch to stop |
//!
//! In portable mode git shares the manifest and the logs. The other files are replaced whole, so they
//! would conflict in a merge, and they may quote the transcript and private notes.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::checklist::Change;
use super::context_event::ContextEvent;
use super::event::{SessionEvent, SessionEventRow};
use super::facts::Facts;
use super::launch::Launch;
use crate::base::fs::Lock;
use crate::base::store_dir::STORE_FOLDER;
use crate::base::{Error, ErrorKind, Result, fs, redact};
use crate::runner::event_log::{LoggedEvent, Timestamped};
use crate::store::{SESSIONS, Store};
use crate::workspace::Context;

const FOLDER: &str = SESSIONS;
const MANIFEST: &str = "manifest.json";
const LAUNCHES: &str = "launches.jsonl";
const CHECKLIST: &str = "checklist.jsonl";
const EVENTS: &str = "turns.jsonl";
const CONTEXT_EVENTS: &str = "context-events.jsonl";
const BOOTSTRAP: &str = "bootstrap.md";
const CONTEXT: &str = "context.json";
const MEMORY_CONTEXT: &str = "memory-context.md";
const FACTS_JSON: &str = "context-facts.json";
const FACTS_MARKDOWN: &str = "context-facts.md";
const TRANSCRIPT: &str = "transcript.md";
const HANDOFF_MARKDOWN: &str = "handoff.md";
const HANDOFF_JSON: &str = "handoff.json";
/// The extensions of the files under `local/`.
const CHAT: &str = "chat.json";
const LOCK: &str = "lock";
const CANCEL: &str = "cancel";
/// Long enough to outlast a process that only checks whether the session is busy.
const LOCK_WAIT: Duration = Duration::from_millis(100);

pub fn list_ids(context: &Context) -> Vec<String> {
    context.store.names_in(FOLDER)
}

/// The files of one session.
pub struct SessionFiles<'a> {
    store: &'a Store,
    id: &'a str,
}

impl<'a> SessionFiles<'a> {
    pub fn new(context: &'a Context, id: &'a str) -> Self {
        Self { store: context.store, id }
    }

    fn shared(&self, name: &str) -> String {
        format!("{FOLDER}/{}/{name}", self.id)
    }

    fn local(&self, extension: &str) -> String {
        format!("local/{FOLDER}/{}.{extension}", self.id)
    }

    fn local_path(&self, extension: &str) -> PathBuf {
        self.store.path_of(&self.local(extension))
    }

    /// Creates the logs of the checklist, the launches and the turns.
    /// A fork's checklist and launches start as copies of its parent's rows.
    pub fn create_logs(&self, parent: Option<&SessionFiles>) -> Result<()> {
        for log in [CHECKLIST, LAUNCHES, EVENTS] {
            let rows = match parent {
                Some(parent) if log != EVENTS => self.store.rows(&parent.shared(log)),
                _ => Vec::new(),
            };
            self.store.add_rows(&self.shared(log), rows)?;
        }
        Ok(())
    }

    pub fn read_manifest<T: DeserializeOwned>(&self) -> Option<T> {
        self.read_json(MANIFEST)
    }

    /// Redacted, since it may have come from another clone or an editor.
    fn read_json<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let mut content = self.store.json(&self.shared(name))?;
        redact::json(&mut content);
        serde_json::from_value(content).ok()
    }

    pub fn write_manifest(&self, manifest: &impl Serialize) -> Result<()> {
        self.replace_json(MANIFEST, manifest)
    }

    fn replace_json(&self, name: &str, content: &impl Serialize) -> Result<()> {
        self.store.save_json(&self.shared(name), content)
    }

    /// A row that does not parse is passed over.
    pub fn read_launch_rows(&self) -> Vec<Launch> {
        let rows = self.store.rows(&self.shared(LAUNCHES));
        rows.into_iter().filter_map(|row| serde_json::from_value(row).ok()).collect()
    }

    pub fn append_launch(&self, launch: &Launch) -> Result<()> {
        self.store.add_rows(&self.shared(LAUNCHES), vec![launch])
    }

    pub fn read_checklist(&self) -> Vec<Change> {
        Change::from_rows(self.store.rows(&self.shared(CHECKLIST)))
    }

    pub fn append_checklist(&self, changes: Vec<Change>) -> Result<()> {
        self.store.add_rows(&self.shared(CHECKLIST), changes)
    }

    pub fn read_events(&self) -> Vec<LoggedEvent> {
        LoggedEvent::from_rows(self.store.rows(&self.shared(EVENTS)))
    }

    pub fn append_event(&self, run_id: Option<&str>, event: SessionEvent) -> Result<()> {
        let row = Timestamped::now(SessionEventRow { run_id, event });
        self.store.add_rows(&self.shared(EVENTS), vec![row])
    }

    pub fn append_context_events(&self, events: Vec<ContextEvent>) -> Result<()> {
        self.store.add_rows(&self.shared(CONTEXT_EVENTS), events)
    }

    pub fn write_given(&self, brief: &str, parts: &impl Serialize, recalled: &str) -> Result<()> {
        self.store.export(&self.shared(BOOTSTRAP), brief)?;
        self.store.export(&self.shared(MEMORY_CONTEXT), recalled)?;
        self.replace_json(CONTEXT, parts)
    }

    /// A damaged file counts as missing, since the launches that it sums up are all still there.
    pub fn read_facts(&self) -> Option<Facts> {
        self.read_json(FACTS_JSON).filter(|facts: &Facts| !facts.run_ids.is_empty())
    }

    pub fn write_facts(&self, facts: &Facts) -> Result<()> {
        self.store.export(&self.shared(FACTS_MARKDOWN), &facts.markdown())?;
        self.replace_json(FACTS_JSON, facts)
    }

    /// The files about context that this work tree has, from the repository's root.
    pub fn context_paths(&self) -> Vec<String> {
        let all = [BOOTSTRAP, CONTEXT, MEMORY_CONTEXT, CONTEXT_EVENTS, FACTS_JSON, FACTS_MARKDOWN];
        let present =
            all.into_iter().filter(|name| self.store.path_of(&self.shared(name)).is_file());
        present.map(|name| format!("{STORE_FOLDER}/{}", self.shared(name))).collect()
    }

    /// The last bytes of the transcript, or none if it cannot be read.
    pub fn read_transcript_end(&self, most_bytes: u64) -> Vec<u8> {
        let path = self.store.existing(&self.shared(TRANSCRIPT));
        path.and_then(|path| fs::read_end(&path, most_bytes)).unwrap_or_default()
    }

    pub fn append_transcript(&self, paragraph: &str) -> Result<()> {
        self.store.add_text(&self.shared(TRANSCRIPT), &format!("{}\n\n", paragraph.trim_end()))
    }

    /// From the repository's root.
    pub fn handoff_markdown_path(&self) -> String {
        format!("{STORE_FOLDER}/{}", self.shared(HANDOFF_MARKDOWN))
    }

    /// From the repository's root.
    pub fn handoff_json_path(&self) -> String {
        format!("{STORE_FOLDER}/{}", self.shared(HANDOFF_JSON))
    }

    pub fn write_handoff(&self, markdown: &str, bundle: &impl Serialize) -> Result<()> {
        self.store.export(&self.shared(HANDOFF_MARKDOWN), markdown)?;
        self.replace_json(HANDOFF_JSON, bundle)
    }

    pub fn read_conversation<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_value(self.store.json(&self.local(CHAT))?).ok()
    }

    pub fn write_conversation(&self, conversation: &impl Serialize) -> Result<()> {
        self.store.save_json(&self.local(CHAT), conversation)
    }

    /// Fails if a launch is running.
    pub fn lock(&self) -> Result<Lock> {
        let id = self.id;
        match Lock::take(&self.store.create_parents(&self.local(LOCK))?, LOCK_WAIT) {
            Err(error) if error.kind == ErrorKind::Locked => Err(Error::new(
                ErrorKind::Locked,
                format!("the session {id} is busy with another run"),
                format!("wait for it, fork the session, or run `aictx session kill {id}`"),
            )),
            taken => taken,
        }
    }

    pub fn is_locked(&self) -> bool {
        Lock::is_held(&self.local_path(LOCK))
    }

    /// Asks the running launch to stop, and waits until it has released the lock.
    pub fn cancel_and_wait(&self) -> Result<()> {
        self.store.export(&self.local(CANCEL), "")?;
        Lock::take(&self.local_path(LOCK), Lock::TIMEOUT).map(drop)
    }

    pub fn is_cancel_requested(&self) -> bool {
        self.local_path(CANCEL).exists()
    }

    pub fn delete_cancel_request(&self) {
        let _ = std::fs::remove_file(self.local_path(CANCEL));
    }

    /// Deletes the session's folder, unless a launch is running.
    pub fn delete(&self) -> Result<()> {
        let _lock = self.lock()?;
        let _ = fs::remove(&self.local_path(CHAT));
        self.store.remove(&format!("{FOLDER}/{}", self.id))
    }

    /// Puts back the files that git has removed, or that another work tree has added to.
    pub fn restore(&self) -> Result<()> {
        self.store.restore(&format!("{FOLDER}/{}", self.id))
    }
}
