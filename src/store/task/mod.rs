//! Tasks. Each has a log of events, which is the truth, and a snapshot for the Python tool.

mod patch;
mod state;

use serde_json::{Value, json};

pub use self::patch::{Field, Patch};
pub use self::state::{Event, EventKind, GitContext, Task, TaskStatus};
use super::fields::Fields;
use super::location::StoreLocation;
use super::python::Thread;
use super::{Store, encode, log};
use crate::base::json::merged;
use crate::base::platform::Stamp;
use crate::base::{Result, Time, distinct, hash, json, limits, redact, store_dir};

pub const THREADS: &str = "tasks/threads";
pub(super) const JOURNAL: &str = "local/journal/tasks";
pub const SLUG_BYTES: usize = 80;
const ACTIVE: &str = "tasks/active.json";
/// The key under which a snapshot of ours holds its own hash. The Python tool drops it on saving.
const EXPORT_MARK: &str = "aictx_export";

/// A change to one task.
pub struct Change {
    pub event: EventKind,
    pub patch: Patch,
    pub git_context: GitContext,
    pub time: Time,
}

/// Whether a text can be an id, and so the name of a file.
pub fn is_id(text: &str) -> bool {
    (1..=120).contains(&text.len())
        && !text.starts_with('.')
        && text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

impl Store {
    pub fn task(&self, id: &str) -> Option<Task> {
        Task::fold(id, &self.events(id).0)
    }

    /// A number that changes whenever a task may have, or which one is active.
    pub fn tasks_generation(&self) -> u64 {
        let stamps = self.task_files().filter_map(|entry| Stamp::read(&entry.path()));
        let active = hash::of(self.active_task_id().unwrap_or_default());
        stamps.fold(active, |sum, stamp| sum.wrapping_add(hash::mix(stamp.inode, stamp.size)))
    }

    fn task_files(&self) -> impl Iterator<Item = std::fs::DirEntry> {
        let folders = self
            .locations
            .of_repository()
            .flat_map(|home| [THREADS, JOURNAL].map(|folder| store_dir::existing(&home.0, folder)));
        folders.flatten().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten())
    }

    /// The latest first.
    pub fn tasks(&self) -> Vec<Task> {
        let names = self.task_files();
        let id = |name: String| {
            Some(name.strip_suffix(".events.jsonl").or(name.strip_suffix(".json"))?.to_owned())
        };
        let ids = distinct(names.filter_map(|entry| id(entry.file_name().into_string().ok()?)));
        let mut tasks: Vec<Task> = ids.iter().filter_map(|id| self.task(id)).collect();
        tasks.sort_by(|a, b| (b.updated, &b.id).cmp(&(a.updated, &a.id)));
        tasks
    }

    /// All of a task's events, and how many at the end stand for snapshots that are not yet imported.
    fn events(&self, id: &str) -> (Vec<Event>, usize) {
        let locations = || self.locations.of_repository().filter(|_| is_id(id));
        let logs = locations().flat_map(|home| {
            [THREADS, JOURNAL].map(|folder| home.rows(&format!("{folder}/{id}.events.jsonl")))
        });
        let mut events: Vec<Event> =
            logs.flatten().filter_map(|row| Fields(&row).parsed("aictx")).collect();
        let logged = events.len();
        for snapshot in
            locations().filter_map(|home| home.read_json(&format!("{THREADS}/{id}.json")))
        {
            events.extend(import(id, snapshot, &events));
        }
        let pending = events.len() - logged;
        (events, pending)
    }

    /// Applies a change, and gives the task before and after it.
    pub fn change_task(&self, id: &str, change: Change) -> Result<(Option<Task>, Task)> {
        let (home, lock) = self.open_records()?;
        let (mut events, pending) = self.events(id);
        let before = Task::fold(id, &events);
        let mut values = json::value(change.patch);
        redact::json(&mut values);
        let clock = events.iter().map(|event| event.clock).max().unwrap_or(0).saturating_add(1);
        let values = Patch::salvage(&values);
        events.push(Event {
            row_id: hash::random_id(),
            clock,
            time_ms: change.time,
            values,
            git_context: change.git_context,
        });
        let names = std::iter::repeat_n(EventKind::Imported, pending).chain([change.event]);
        let lines: Vec<String> = events[events.len() - pending - 1..]
            .iter()
            .zip(names)
            .map(|(event, name)| line(id, name, event))
            .collect();
        lines.iter().try_for_each(|line| limits::check("the change", line.len(), limits::ROW))?;
        let after = Task::fold(id, &events)
            .ok_or_else(|| crate::base::Error::internal("a task with no event"))?;

        let append = |home: &StoreLocation, folder: &str| {
            log::append(
                &store_dir::make_room_for(&home.0, &format!("{folder}/{id}.events.jsonl"))?,
                &lines.concat(),
            )
        };
        let journals = self.keeps_journal();
        append(home, if journals { JOURNAL } else { THREADS })?;
        let shared = if journals { &self.locations.own } else { home };
        let _other_lock = (shared != home).then(|| shared.open_for_writing()).transpose()?;
        if journals {
            append(shared, THREADS)?;
        }
        shared.mark_format(&lock)?;
        let mut snapshot = json::value(Thread::from(&after));
        snapshot[EXPORT_MARK] = json!(hash::id_of(&[&snapshot.to_string()]));
        shared.write_json(&format!("{THREADS}/{id}.json"), &snapshot)?;
        Ok((before, after))
    }

    /// The id of this work tree's active task: empty after a close, and `None` where none was ever set.
    pub fn active_task_id(&self) -> Option<String> {
        let stated = self
            .locations
            .own
            .read_json(ACTIVE)
            .map(|active| Fields(&active).text("active_task_id"));
        // A linked work tree does not take over what the main one is doing.
        stated.or_else(|| self.locations.main.as_ref().map(|_| String::new()))
    }

    pub fn set_active_task(&self, id: &str, time: Time) -> Result<()> {
        self.update_json(ACTIVE, |active| {
            *active = json!({"version": 1, "active_task_id": id, "updated_at": time.to_string()})
        })
    }
}

fn line(id: &str, name: EventKind, event: &Event) -> String {
    let keys: Vec<&str> = event.values.0.iter().map(Field::name).collect();
    let row = json!({"event": name, "task_id": id, "source": "cli", "fields": keys, "timestamp": event.time_ms.to_string()});
    let status = event.values.status().map(|status| json!({"status": status})).unwrap_or_default();
    encode::text(merged(merged(row, status), json!({"aictx": event}))) + "\n"
}

/// A snapshot as an event, unless we wrote it or have imported it before.
fn import(id: &str, mut snapshot: Value, events: &[Event]) -> Option<Event> {
    let mark = snapshot.as_object_mut()?.shift_remove(EXPORT_MARK);
    let is_ours = mark.is_some_and(|mark| mark == hash::id_of(&[&snapshot.to_string()]));
    redact::json(&mut snapshot);
    let row_id = hash::id_of(&[&snapshot.to_string()]);
    // One of ours is all that is left of a task if its log has been lost.
    if (is_ours && !events.is_empty()) || events.iter().any(|event| event.row_id == row_id) {
        return None;
    }
    let known = Task::fold(id, events);
    let time_ms = Time::parse(&Fields(&snapshot).first_text(&["updated_at", "created_at"]))
        .unwrap_or_default();
    let mut values = Patch::salvage(&snapshot);
    // The Python tool cuts long texts when it saves, which is no edit of them.
    values.0.retain(|field| {
        let (text, whole) = match (field, &known) {
            (Field::Goal(text), Some(known)) => (text, &known.goal),
            (Field::CurrentHypothesis(text), Some(known)) => (text, &known.current_hypothesis),
            (Field::NextAction(text), Some(known)) => (text, &known.next_action),
            _ => return true,
        };
        text.len() <= 200 || !whole.starts_with(text.trim_end_matches(['.', '…']))
    });
    let is_newer = known.is_none_or(|known| time_ms.seconds() >= known.updated.seconds());
    let clock = events
        .iter()
        .map(|event| event.clock.saturating_add(1))
        .max()
        .filter(|_| is_newer)
        .unwrap_or(0);
    Some(Event {
        row_id,
        clock,
        time_ms,
        values,
        git_context: GitContext(snapshot["git_context"].take()),
    })
}

/// The Python tool's id for a goal.
pub fn slug(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").chars().take(SLUG_BYTES).collect::<String>().trim_end_matches('-').to_owned()
}
