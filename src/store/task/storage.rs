//! Reading and changing tasks on disk, and which task is active.

use std::fs::DirEntry;

use itertools::Itertools;

use super::patch::Patch;
use super::state::{Event, EventKind, Task};
use crate::base::platform::Stamp;
use crate::base::{Error, Result, Time, hash, limits};
use crate::store::fields::Fields;
use crate::store::handle::Store;
use crate::store::layout::{PRIVATE_TASKS, TASKS, task_log};
use crate::store::location::StoreLocation;
use crate::store::python::git_context::GitContext;
use crate::store::python::task_files::{ActiveTask, EventRow};
use crate::store::python::thread;
use crate::store::write::{Line, Sharing};
use crate::store::{encode, log};

/// A change to one task.
pub struct Change {
    pub event: EventKind,
    pub patch: Patch,
    pub git_context: GitContext,
    pub time: Time,
}

/// A task before and after a change.
pub struct Revision {
    /// `None` if the change created the task.
    pub before: Option<Task>,
    pub after: Task,
}

/// All the events of one task.
#[derive(Default)]
struct History {
    events: Vec<Event>,
    /// How many of them are in the logs. The rest were imported from exports that another program
    /// has edited, and are logged with the next change.
    logged: usize,
}

/// Whether a text can be a task's id, and so the name of a file.
pub fn is_id(text: &str) -> bool {
    (1..=120).contains(&text.len())
        && !text.starts_with('.')
        && text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

impl Store {
    pub fn task(&self, id: &str) -> Option<Task> {
        Task::fold(id, &self.task_history(id).events)
    }

    /// Every task, the most recently changed first.
    pub fn tasks(&self) -> Vec<Task> {
        let id_of = |file: DirEntry| {
            let name = file.file_name().into_string().ok()?;
            Some(name.strip_suffix(".events.jsonl").or(name.strip_suffix(".json"))?.to_owned())
        };
        let ids = self.task_files().filter_map(id_of).unique();
        let mut tasks: Vec<Task> = ids.filter_map(|id| self.task(&id)).collect();
        tasks.sort_by(|a, b| (b.updated, &b.id).cmp(&(a.updated, &a.id)));
        tasks
    }

    /// A number that changes whenever a task, or the choice of the active one, may have changed.
    pub fn tasks_generation(&self) -> u64 {
        let stamps = self.task_files().filter_map(|file| Stamp::read(&file.path()));
        let active = hash::digest(self.active_task_id().unwrap_or_default());
        stamps.fold(active, |sum, stamp| sum.wrapping_add(stamp.identity_and_size()))
    }

    /// The id of this work tree's active task. It is empty after a close, and `None` if no task has
    /// ever been made active here.
    pub fn active_task_id(&self) -> Option<String> {
        match self.json(ActiveTask::FILE) {
            Some(content) => Some(ActiveTask::id_in(&content)),
            // A linked work tree does not take over the task of the main one.
            None if self.locations.main.is_some() => Some(String::new()),
            None => None,
        }
    }

    pub fn set_active_task(&self, id: &str, time: Time) -> Result<()> {
        self.save_json(ActiveTask::FILE, ActiveTask::new(id, time))
    }

    /// Appends a change to a task's log, and creates the task if it is new.
    pub fn write_task_change(&self, id: &str, change: Change) -> Result<Revision> {
        let mut writer = self.writer()?;
        let History { mut events, logged } = self.task_history(id);
        let before = Task::fold(id, &events);
        let event = Event {
            row_id: hash::random_id(),
            clock: events.iter().map(|event| event.clock).max().unwrap_or(0).saturating_add(1),
            time_ms: change.time,
            values: change.patch.redacted(),
            git_context: change.git_context,
        };
        let mut lines = imported_lines(id, &events[logged..])?;
        lines.push(event_line(id, change.event, &event)?);
        events.push(event);
        let after =
            Task::fold(id, &events).ok_or_else(|| Error::internal("a task with no event"))?;
        if writer.append(&lines, Sharing::Now)? {
            thread::export(writer.location, &after)?;
        }
        writer.finish();
        Ok(Revision { before, after })
    }

    /// Adds to the journal what another program has changed in a task's export. The caller holds
    /// the journal's lock.
    pub(in crate::store) fn log_edited_export(
        &self,
        journal: &StoreLocation,
        id: &str,
    ) -> Result<()> {
        let History { events, logged } = self.task_history(id);
        for Line { path, text, .. } in imported_lines(id, &events[logged..])? {
            log::append(&journal.create_parents(&path)?, &text)?;
        }
        Ok(())
    }

    fn task_history(&self, id: &str) -> History {
        if !is_id(id) {
            return History::default();
        }
        let mut events = Vec::new();
        for location in self.locations.of_repository() {
            for folder in [TASKS, PRIVATE_TASKS] {
                let rows = location.read_rows(&task_log(folder, id));
                events.extend(rows.iter().filter_map(|row| Fields(row).parsed::<Event>("aictx")));
            }
        }
        let logged = events.len();
        for location in self.locations.main_and_own() {
            events.extend(thread::import(location, id, &events));
        }
        History { events, logged }
    }

    /// The logs and exports of all tasks.
    fn task_files(&self) -> impl Iterator<Item = DirEntry> {
        let folders = self
            .locations
            .of_repository()
            .flat_map(|location| [TASKS, PRIVATE_TASKS].map(|folder| location.existing(folder)));
        folders.flatten().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten())
    }
}

fn imported_lines(id: &str, events: &[Event]) -> Result<Vec<Line>> {
    events.iter().map(|event| event_line(id, EventKind::Imported, event)).collect()
}

fn event_line(id: &str, kind: EventKind, event: &Event) -> Result<Line> {
    let text = encode::json_line(EventRow::new(id, kind, event));
    limits::check("the change", text.len(), limits::ROW)?;
    let (path, private_path) = (task_log(TASKS, id), task_log(PRIVATE_TASKS, id));
    Ok(Line { row_id: event.row_id.clone(), text, path, private_path })
}
