//! Appending rows, and deciding which logs they go to.
//!
//! A row goes to the journal first, and then to the logs under `.aictx/`. Where git tracks those, a
//! row that was recorded automatically is only listed in an outbox, for the next `finalize` to share.

use std::collections::BTreeMap;

use super::handle::Store;
use super::journal::{self, Mode};
use super::layout::{Log, OUTBOX, SHARED_IDS};
use super::location::StoreLocation;
use super::log::Appended;
use super::record::{Row, Scope};
use super::{encode, log, python};
use crate::base::fs::Lock;
use crate::base::{Error, ErrorKind, Result};

/// When rows reach the logs that git tracks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sharing {
    Now,
    AtNextFinalize,
    /// For rows of session scope, and copies of files that git does not track.
    Never,
}

/// A line on its way to a log of records or of a task.
pub(super) struct Line {
    pub row_id: String,
    /// With its line ending.
    pub text: String,
    /// The log's path.
    pub path: String,
    /// Where the line goes in a store whose `path` must not have it.
    pub private_path: String,
}

impl Line {
    pub fn in_log(log: Log, row_id: String, text: String) -> Self {
        Self { row_id, text, path: log.path().into(), private_path: log.private_path() }
    }

    pub fn of_row(row: &Row) -> Result<Self> {
        Ok(Self::in_log(Log::of_row(row), row.id.clone(), encode::line(row)?))
    }
}

/// The repository's stores, locked for one write.
pub(super) struct Writer<'a> {
    store: &'a Store,
    journal: Option<(&'a StoreLocation, Lock)>,
    mode: Mode,
    /// The work tree's store that gets the rows.
    pub location: &'a StoreLocation,
    lock: Lock,
    appended: Vec<Appended>,
}

impl Store {
    /// Writes rows that all have one scope. When this returns they are on the disk.
    pub fn append(&self, rows: &[Row]) -> Result<()> {
        self.write(rows, Vec::new(), Sharing::Now)
    }

    /// Writes rows that were recorded automatically, without changing a file that git tracks.
    pub fn append_unshared(&self, rows: &[Row]) -> Result<()> {
        self.write(rows, Vec::new(), Sharing::AtNextFinalize)
    }

    /// Writes rows that stay in this clone, even where git shares the records.
    pub fn append_private(&self, rows: &[Row]) -> Result<()> {
        self.write(rows, Vec::new(), Sharing::Never)
    }

    /// `events` are written with the rows, and have the repository's scope.
    pub(super) fn write(&self, rows: &[Row], events: Vec<Line>, sharing: Sharing) -> Result<()> {
        let stored = super::record::name_repeated_diffs(rows);
        let lines: Vec<Line> = stored.iter().map(|row| Line::of_row(row)).collect::<Result<_>>()?;
        let lines = Vec::from_iter(events.into_iter().chain(lines));
        if lines.is_empty() {
            return Ok(());
        }
        let scope = rows.first().map_or(Scope::Repo, Row::scope);
        let mut writer = if scope == Scope::User { self.user_writer()? } else { self.writer()? };
        let sharing = if scope == Scope::Session { Sharing::Never } else { sharing };
        let handoff = rows.iter().rfind(|row| Log::of_row(row) == Log::Handoffs);
        if writer.append(&lines, sharing)?
            && let Some(row) = handoff
        {
            python::handoff::export(writer.location, row)?;
        }
        let appended = writer.finish();
        self.refresh_cache(&appended);
        Ok(())
    }

    fn user_writer(&self) -> Result<Writer<'_>> {
        let missing =
            || Error::invalid("there is no home folder for records of user scope", "set HOME");
        let location = self.locations.user.as_ref().ok_or_else(missing)?;
        let lock = location.open_for_writing()?;
        let mode = Mode::Local;
        Ok(Writer { store: self, journal: None, mode, location, lock, appended: Vec::new() })
    }

    /// A store that git ignores is that of the main work tree, where the Python tool finds all the
    /// rows, unless that one is read-only.
    pub(super) fn writer(&self) -> Result<Writer<'_>> {
        let journal = self.open_journal()?;
        let own = &self.locations.own;
        let mode = own.mode();
        let is_local = |main: &&StoreLocation| mode == Mode::Local && main.mode() == mode;
        let main = self.locations.main.as_ref().filter(is_local);
        let (location, lock) = match main.map(|main| Ok((main, main.open_for_writing()?))) {
            None | Some(Err(Error { kind: ErrorKind::Io, .. })) => (own, own.open_for_writing()?),
            Some(opened) => opened?,
        };
        Ok(Writer { store: self, journal, mode, location, lock, appended: Vec::new() })
    }

    /// An error here loses no row. The next read would update the cache too, only more slowly.
    pub(super) fn refresh_cache(&self, appended: &[Appended]) {
        if let Err(error) = self.with_cache(appended, |_| Ok(())) {
            tracing::debug!("the record cache is behind: {error}");
        }
    }
}

impl Writer<'_> {
    /// Returns whether the lines went to the logs of `location` too, and not only to a journal.
    pub fn append(&mut self, lines: &[Line], sharing: Sharing) -> Result<bool> {
        let is_logged = match self.mode {
            Mode::Local => sharing != Sharing::Never,
            Mode::Portable => sharing == Sharing::Now,
            Mode::OutsideCheckout => false,
        };
        let location = self.location;
        let is_users = self.store.locations.user.as_ref() == Some(location);
        if is_logged && self.mode == Mode::Local && !is_users {
            for (path, _) in by_log(lines, |line| &line.path) {
                self.store.refill_file(location, path)?;
            }
        }
        let journal = self.journal.as_ref().map(|(journal, _)| *journal);
        match journal {
            Some(journal) if sharing != Sharing::Never => {
                self.add(journal, lines, |it| &it.path)?
            }
            _ if is_logged && self.mode == Mode::Local => {}
            _ => self.add(journal.unwrap_or(location), lines, |line| &line.private_path)?,
        }
        let ids = lines.iter().map(|line| line.row_id.as_str());
        match (self.mode, sharing) {
            (Mode::Local, _) | (_, Sharing::Never) => {}
            (_, Sharing::Now) => journal.unwrap_or(location).add_ids(SHARED_IDS, ids)?,
            (_, Sharing::AtNextFinalize) => {
                let kept = journal.and(self.store.locations.own_in_git.as_ref());
                kept.unwrap_or(location).add_ids(OUTBOX, ids)?;
            }
        }
        if is_logged {
            self.add(location, lines, |line| &line.path)?;
            location.write_format_file(&self.lock)?;
        }
        Ok(is_logged)
    }

    /// A copy of what the journal has needs no sync of its own.
    fn add(
        &mut self,
        to: &StoreLocation,
        lines: &[Line],
        path: fn(&Line) -> &String,
    ) -> Result<()> {
        let is_copy = self.journal.as_ref().is_some_and(|(journal, _)| *journal != to);
        let append = if is_copy { log::append_unsynced } else { log::append };
        for (path, text) in by_log(lines, path) {
            self.appended.push(append(&to.create_parents(path)?, &text)?);
        }
        Ok(())
    }

    /// Releases the locks, and returns the appends that were made.
    pub fn finish(self) -> Vec<Appended> {
        if self.journal.is_some() {
            journal::note_appends(self.location, &self.appended);
        }
        self.appended
    }
}

/// The text for each log, in the order of their paths.
fn by_log(lines: &[Line], path: fn(&Line) -> &String) -> BTreeMap<&str, String> {
    let mut logs = BTreeMap::<&str, String>::new();
    for line in lines {
        *logs.entry(path(line)).or_default() += &line.text;
    }
    logs
}
