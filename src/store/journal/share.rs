//! Adding rows from the journal to the logs that git tracks.
//!
//! Two lists of row ids say which. A work tree's outbox has the rows that were recorded
//! automatically, and wait for its next `finalize`. The repository's list has every row that was
//! ever shared, so that one which git has discarded is shared again.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::commits;
use crate::base::fs::Lock;
use crate::base::{Result, fs};
use crate::store::decode::LogContext;
use crate::store::fields::{parse_line, row_ids};
use crate::store::handle::Store;
use crate::store::layout::{Log, OUTBOX, PRIVATE_TASKS, SHARED_IDS, TASKS, task_id_in, task_log};
use crate::store::location::StoreLocation;
use crate::store::python::{handoff, thread};
use crate::store::record::{Body, Row, Scope, VerdictKind};
use crate::store::{Reader, decode, encode, fold, log};

type Ids = FxHashSet<String>;

/// A line of the journal that this work tree's logs lack.
struct Line {
    id: String,
    /// The log that it belongs in.
    path: String,
    text: String,
    /// There are none for an event of a task.
    rows: Vec<Row>,
}

impl Store {
    /// Shares the rows in the outbox, and those that git has discarded.
    pub fn share(&self) -> Result<()> {
        let own = &self.locations.own;
        if !own.is_portable() {
            return Ok(());
        }
        // Git may take long to search its commits, so other writers are not kept waiting for that.
        let _one_at_a_time = self.lock_local("share", Lock::TIMEOUT)?;
        let shared = self.listed_ids(SHARED_IDS);
        let queued = self.listed_ids(OUTBOX);
        let mut wanted = &shared | &queued;
        remove_ids_in(own, &mut wanted);
        for other in self.locations.of_other_worktrees().iter().filter(|it| it.is_portable()) {
            remove_ids_in(other, &mut wanted);
        }
        let mut lines = self.lines_with_ids(&wanted);
        let is_live = self.read("", |reader| {
            lines.iter().map(|line| is_live(reader, line, &shared)).collect::<Result<Vec<_>>>()
        })?;
        lines =
            lines.into_iter().zip(is_live).filter_map(|(it, keep)| keep.then_some(it)).collect();
        let discarded = lines.iter().map(|line| &line.id).filter(|id| shared.contains(*id));
        if let Some(git) = &self.root.git {
            let committed = commits::find(git, &self.root.path, discarded.cloned().collect())?;
            lines.retain(|line| !committed.contains(&line.id));
        }
        if lines.is_empty() && queued.is_empty() {
            return Ok(());
        }
        self.append_shared(&lines, &queued)
    }

    fn append_shared(&self, lines: &[Line], queued: &Ids) -> Result<()> {
        let own = &self.locations.own;
        let journal = self.open_journal()?;
        let lock = own.open_for_writing()?;
        let list = journal.as_ref().map_or(own, |(journal, _)| journal);
        let new = lines.iter().map(|line| line.id.as_str()).filter(|id| queued.contains(*id));
        list.add_ids(SHARED_IDS, new)?;

        let mut by_log: BTreeMap<&str, String> = BTreeMap::new();
        for line in lines {
            *by_log.entry(&line.path).or_default() += &line.text;
        }
        let mut appended = Vec::new();
        for (path, text) in by_log {
            appended.push(log::append(&own.create_parents(path)?, &text)?);
            own.write_format_file(&lock)?;
            if let Some(task) = task_id_in(path).and_then(|id| self.task(id)) {
                thread::export(own, &task)?;
            }
        }
        let mut new_rows =
            lines.iter().filter(|it| queued.contains(&it.id)).flat_map(|it| &it.rows);
        if let Some(row) = new_rows.rfind(|row| Log::of_row(row) == Log::Handoffs) {
            handoff::export(own, row)?;
        }
        // Another process may have added to the outbox meanwhile.
        if self.listed_ids(OUTBOX) == *queued {
            for location in self.locations.own_in_git.iter().chain([own]) {
                let _ = location.existing(OUTBOX).map(std::fs::remove_file);
            }
        }
        super::note_appends(own, &appended);
        drop((lock, journal));
        self.refresh_cache(&appended);
        Ok(())
    }

    /// The first word of each line of a list, wherever this work tree may have written it.
    fn listed_ids(&self, list: &str) -> Ids {
        let locations = &self.locations;
        let places = match list {
            OUTBOX => locations.own_in_git.iter().chain([&locations.own]).collect_vec(),
            _ => locations.of_repository().collect(),
        };
        let lists = places.iter().map(|location| read(location, list)).collect_vec().join(&b'\n');
        let lists = String::from_utf8_lossy(&lists);
        lists.lines().filter_map(|line| line.split_whitespace().next()).map(Into::into).collect()
    }

    /// The lines of the journal with these ids, in the order in which they were written.
    fn lines_with_ids(&self, ids: &Ids) -> Vec<Line> {
        let mut lines = Vec::new();
        let mut found = Ids::default();
        for location in self.locations.of_repository().filter(|_| !ids.is_empty()) {
            let is_journal = Some(location) == self.locations.journal.as_ref();
            for (source, path, log) in untracked_logs(location, is_journal) {
                let bytes = read(location, &source);
                for text in bytes.split(|byte| *byte == b'\n') {
                    let id = row_ids(text).next().filter(|id| ids.contains(*id));
                    let Some((id, object)) =
                        id.zip(id.and_then(|_| parse_line(text).objects.pop()))
                    else {
                        continue;
                    };
                    let context = |log| LogContext { log, root: &self.root.path, is_users: false };
                    let rows = log.and_then(|log| decode::rows(object.clone(), context(log)).ok());
                    let (path, rows) = (path.clone(), rows.unwrap_or_default());
                    if found.insert(id.into()) {
                        lines.push(Line {
                            id: id.into(),
                            path,
                            text: encode::json_line(object),
                            rows,
                        });
                    }
                }
            }
        }
        lines
    }

    /// Returns a test of whether teammates have a row, or will get it from this work tree.
    pub(in crate::store) fn reaches_team(&self) -> impl Fn(&str) -> bool {
        let lists = self.is_portable().then(|| [SHARED_IDS, OUTBOX].map(|it| self.listed_ids(it)));
        move |id| lists.as_ref().is_none_or(|lists| lists.iter().any(|ids| ids.contains(id)))
    }
}

impl StoreLocation {
    /// Starts the list of shared rows, in `list`, with all that the logs here hold.
    pub(in crate::store) fn list_logs_as_shared(&self, list: &StoreLocation) -> Result<()> {
        let logs = Vec::from_iter(tracked_logs(self).map(|path| read(self, &path)));
        let ids = logs.iter().flat_map(|log| row_ids(log));
        let lines: String = ids.flat_map(|id| [id, "\n"]).collect();
        log::append(&list.create_parents(SHARED_IDS)?, &lines).map(drop)
    }

    /// Adds row ids to a list. The caller holds the lock.
    pub(in crate::store) fn add_ids<'a>(
        &self,
        list: &str,
        ids: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let lines: String = ids.flat_map(|id| [id, "\n"]).collect();
        if !lines.is_empty() {
            log::append(&self.create_parents(list)?, &lines)?;
        }
        Ok(())
    }
}

/// Whether a line is still worth sharing. Nothing of a forgotten row is, apart from the tombstone of
/// one that others may have.
fn is_live(reader: &Reader, line: &Line, shared: &Ids) -> Result<bool> {
    for row in line.rows.iter().filter(|row| row.scope() == Scope::Repo) {
        let is_live = match &row.body {
            Body::Verdict(verdict) if verdict.kind == VerdictKind::Forgotten => {
                shared.contains(&line.id) || verdict.covers.iter().any(|id| shared.contains(id))
            }
            _ => {
                reader.by_id(&row.record)?.is_some()
                    && !fold::is_forgotten(&reader.stored_rows(&row.record)?, &row.id)
            }
        };
        if is_live {
            return Ok(true);
        }
    }
    Ok(task_id_in(&line.path).is_some())
}

fn remove_ids_in(location: &StoreLocation, ids: &mut Ids) {
    for path in tracked_logs(location) {
        if ids.is_empty() {
            return;
        }
        for id in row_ids(&read(location, &path)) {
            ids.remove(id);
        }
    }
}

fn read(location: &StoreLocation, relative: &str) -> Vec<u8> {
    location.existing(relative).and_then(|path| fs::read_whole(&path).ok()).unwrap_or_default()
}

/// The logs of records and tasks that git tracks in portable mode.
fn tracked_logs(location: &StoreLocation) -> impl Iterator<Item = String> {
    let tasks = location.list(TASKS).into_iter().filter(|path| path.ends_with(".jsonl"));
    Log::ALL.into_iter().map(|log| log.path().to_owned()).chain(tasks)
}

/// The logs of a location that git cannot touch, each with the tracked log that its rows belong in.
fn untracked_logs(
    location: &StoreLocation,
    is_journal: bool,
) -> Vec<(String, String, Option<Log>)> {
    let mut logs = Vec::new();
    for log in Log::ALL {
        let sources = [log.private_path()].into_iter().chain(is_journal.then(|| log.path().into()));
        logs.extend(sources.map(|source| (source, log.path().to_owned(), Some(log))));
    }
    for folder in [PRIVATE_TASKS].into_iter().chain(is_journal.then_some(TASKS)) {
        for source in location.list(folder) {
            let path = task_id_in(&source).map(|id| task_log(TASKS, id));
            logs.extend(path.map(|path| (source, path, None)));
        }
    }
    logs
}
