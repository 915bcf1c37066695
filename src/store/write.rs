//! Appending rows, and deciding which logs they go to.
//!
//! In portable mode git may rewrite the logs, so every row first goes to the journal, a private
//! copy under `local/`. It goes to the work tree's own logs only when it is shared. Rows that were
//! recorded automatically are listed in an outbox, and are shared by the next `finalize`.

use itertools::Itertools;

use super::handle::Store;
use super::layout::{Log, WAS_PORTABLE};
use super::location::StoreLocation;
use super::log::Appended;
use super::record::{Row, Scope};
use super::{encode, log, python};
use crate::base::fs::Lock;
use crate::base::{Error, ErrorKind, Result, fs};

/// Each line holds a row's id, a space and its record's id.
const OUTBOX: &str = "local/outbox";

/// When rows reach the logs that git tracks.
#[derive(Clone, Copy, PartialEq)]
enum Sharing {
    Now,
    AtNextFinalize,
}

/// Which copy of the logs to append to.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Logs,
    Journal,
}

/// A row with its line of JSON.
struct Encoded<'a> {
    row: &'a Row,
    line: String,
}

impl Store {
    /// Writes rows that all have one scope. When this returns they are on the disk.
    pub fn append(&self, rows: &[Row]) -> Result<()> {
        self.write(rows, Sharing::Now)
    }

    /// Writes rows that were recorded automatically, without changing a file that git tracks.
    pub fn append_unshared(&self, rows: &[Row]) -> Result<()> {
        self.write(rows, Sharing::AtNextFinalize)
    }

    pub(super) fn keeps_journal(&self) -> bool {
        self.locations
            .of_repository()
            .any(|location| location.is_portable() || location.path(WAS_PORTABLE).exists())
    }

    fn write(&self, rows: &[Row], sharing: Sharing) -> Result<()> {
        let Some(scope) = rows.first().map(Row::scope) else { return Ok(()) };
        let encoded = encode_all(rows)?;
        let appended = match scope {
            Scope::User => self.write_for_user(&encoded)?,
            Scope::Session => self.write_for_repository(&encoded, Target::Journal)?,
            Scope::Repo if self.keeps_journal() => {
                let mut appended = self.write_for_repository(&encoded, Target::Journal)?;
                appended.extend(self.share_or_queue(&encoded, sharing)?);
                appended
            }
            Scope::Repo => self.write_for_repository(&encoded, Target::Logs)?,
        };
        self.refresh_cache(&appended);
        Ok(())
    }

    fn write_for_user(&self, rows: &[Encoded]) -> Result<Vec<Appended>> {
        let missing =
            || Error::invalid("there is no home folder for records of user scope", "set HOME");
        let user = self.locations.user.as_ref().ok_or_else(missing)?;
        append_to(user, &user.open_for_writing()?, rows, Target::Logs)
    }

    fn write_for_repository(&self, rows: &[Encoded], target: Target) -> Result<Vec<Appended>> {
        let (location, lock) = self.open_records()?;
        append_to(location, &lock, rows, target)
    }

    /// Appends rows that are already in the journal to this work tree's logs, or lists them in the
    /// outbox.
    fn share_or_queue(&self, rows: &[Encoded], sharing: Sharing) -> Result<Vec<Appended>> {
        let own = &self.locations.own;
        let lock = own.open_for_writing()?;
        if sharing == Sharing::Now || (!own.is_portable() && self.locations.main.is_none()) {
            return append_to(own, &lock, rows, Target::Logs);
        }
        let lines: String =
            rows.iter().map(|Encoded { row, .. }| format!("{} {}\n", row.id, row.record)).collect();
        log::append(&own.path(OUTBOX), &lines)?;
        Ok(Vec::new())
    }

    /// Copies the rows in the outbox to the logs that git tracks, except those of forgotten records.
    pub fn share(&self) -> Result<()> {
        let own = &self.locations.own;
        let outbox = own.path(OUTBOX);
        if !outbox.exists() || !own.is_portable() {
            return Ok(());
        }
        let lock = own.open_for_writing()?;
        let listed = fs::read_whole(&outbox).unwrap_or_default();
        let rows = self.rows_listed_in(&String::from_utf8_lossy(&listed))?;
        let appended = append_to(own, &lock, &encode_all(&rows)?, Target::Logs)?;
        let _ = std::fs::remove_file(outbox);
        drop(lock);
        self.refresh_cache(&appended);
        Ok(())
    }

    /// The rows that the outbox lists and whose records still exist, the oldest first.
    fn rows_listed_in(&self, outbox: &str) -> Result<Vec<Row>> {
        let (row_ids, record_ids): (Vec<&str>, Vec<&str>) =
            outbox.lines().filter_map(|line| line.split_once(' ')).unzip();
        let mut rows = self.read("", |reader| {
            let mut rows = Vec::new();
            for id in record_ids.iter().unique() {
                if reader.by_id(id)?.is_some() {
                    rows.extend(reader.rows(id)?);
                }
            }
            Ok(rows)
        })?;
        rows.retain(|row| row_ids.contains(&row.id.as_str()));
        rows.sort_by_key(|row| row.time);
        Ok(rows)
    }

    /// An error here loses no row. The next read would update the cache too, only more slowly.
    fn refresh_cache(&self, appended: &[Appended]) {
        if let Err(error) = self.with_cache(appended, |_| Ok(())) {
            tracing::debug!("the record cache is behind: {error}");
        }
    }

    /// Locks the location for new records and tasks. That is the main work tree, so that they
    /// outlive a linked one, unless the main one is read-only.
    pub(super) fn open_records(&self) -> Result<(&StoreLocation, Lock)> {
        self.root.require_repository()?;
        if let Some(main) = &self.locations.main {
            match main.open_for_writing() {
                Err(Error { kind: ErrorKind::Io, .. }) => {}
                opened => return Ok((main, opened?)),
            }
        }
        Ok((&self.locations.own, self.locations.own.open_for_writing()?))
    }
}

fn encode_all(rows: &[Row]) -> Result<Vec<Encoded<'_>>> {
    rows.iter().map(|row| Ok(Encoded { row, line: encode::line(row)? })).collect()
}

/// Appends each row to the log of its kind.
fn append_to(
    location: &StoreLocation,
    lock: &Lock,
    rows: &[Encoded],
    target: Target,
) -> Result<Vec<Appended>> {
    let rows_of = |log: Log| rows.iter().filter(move |encoded| Log::of_row(encoded.row) == log);
    let mut appended = Vec::new();
    for log in Log::ALL {
        let lines: String = rows_of(log).map(|encoded| encoded.line.as_str()).collect();
        if lines.is_empty() {
            continue;
        }
        let relative = match target {
            Target::Logs => log.path().to_owned(),
            Target::Journal => log.journal_path(),
        };
        appended.push(log::append(&location.create_parents(&relative)?, &lines)?);
    }
    if target == Target::Logs {
        location.write_format_file(lock)?;
        if let Some(Encoded { row, .. }) = rows_of(Log::Handoffs).next_back() {
            python::handoff::export(location, row)?;
        }
    }
    Ok(appended)
}
