//! Where rows are written.
//!
//! Once git may rewrite the logs, every row goes to the journal first, and to the work tree's own
//! logs only when it is shared. Automatic evidence waits in an outbox until a `finalize`.

use super::location::StoreLocation;
use super::log::{Appended, Log};
use super::{Row, Scope, Store, encode, log};
use crate::base::fs::Lock;
use crate::base::{Error, ErrorKind, Result, distinct, fs, store_dir};

/// Left once a store has been portable. A checkout can take the setting away and bring it back,
/// overwriting logs that git ignored meanwhile, so the journal is kept from then on.
pub(super) const WAS_PORTABLE: &str = "local/journal/kept";
/// Lines of a row's id, a space and its record's id.
const OUTBOX: &str = "local/outbox";

impl Store {
    /// Writes rows of one scope. When this returns they are on the disk.
    pub fn append(&self, rows: &[Row]) -> Result<()> {
        self.write(rows, true)
    }

    /// Writes automatic evidence, which must not dirty the tree.
    pub fn append_unshared(&self, rows: &[Row]) -> Result<()> {
        self.write(rows, false)
    }

    pub(super) fn keeps_journal(&self) -> bool {
        self.locations
            .of_repository()
            .any(|home| home.is_portable() || home.path(WAS_PORTABLE).exists())
    }

    fn write(&self, rows: &[Row], share: bool) -> Result<()> {
        let Some(scope) = rows.first().map(Row::scope) else { return Ok(()) };
        let lines: Vec<(&Row, String)> =
            rows.iter().map(|row| Ok((row, encode::line(row)?))).collect::<Result<_>>()?;
        let (own, mut appended) = (&self.locations.own, Vec::new());
        if scope == Scope::User {
            let missing =
                || Error::invalid("there is no home folder for records of user scope", "set HOME");
            let user = self.locations.user.as_ref().ok_or_else(missing)?;
            appended = put(user, &user.open_for_writing()?, &lines, false)?;
        } else {
            let to_journal = scope == Scope::Session || self.keeps_journal();
            let (home, lock) = self.open_records()?;
            appended.extend(put(home, &lock, &lines, to_journal)?);
            drop(lock);
            if to_journal && scope == Scope::Repo {
                let lock = own.open_for_writing()?;
                match share || !own.is_portable() && self.locations.main.is_none() {
                    true => appended.extend(put(own, &lock, &lines, false)?),
                    false => self.post(rows)?,
                }
            }
        }
        self.follow(&appended);
        Ok(())
    }

    /// The rows are safe whatever happens here; the next read would catch up too, more slowly.
    fn follow(&self, appended: &[Appended]) {
        if let Err(error) = self.with_cache(appended, |_| Ok(())) {
            tracing::debug!("the record cache is behind: {error}");
        }
    }

    fn post(&self, rows: &[Row]) -> Result<()> {
        let path = self.locations.own.path(OUTBOX);
        let lines: String = rows.iter().map(|row| format!("{} {}\n", row.id, row.record)).collect();
        log::append(&path, &lines).map(drop)
    }

    /// Copies the evidence in the outbox to the logs that git tracks, less what has been forgotten.
    pub fn share(&self) -> Result<()> {
        let own = &self.locations.own;
        if !own.path(OUTBOX).exists() || !own.is_portable() {
            return Ok(());
        }
        let lock = own.open_for_writing()?;
        let outbox =
            String::from_utf8_lossy(&fs::read_whole(&own.path(OUTBOX)).unwrap_or_default())
                .into_owned();
        let waiting: Vec<(&str, &str)> =
            outbox.lines().filter_map(|line| line.split_once(' ')).collect();
        let mut rows = self.read("", |store| {
            let living = distinct(waiting.iter().map(|(_, record)| *record)).into_iter();
            let rows = living.map(|id| {
                Ok(if store.by_id(id)?.is_some() { store.rows(id)? } else { Vec::new() })
            });
            Ok(rows.collect::<Result<Vec<_>>>()?.concat())
        })?;
        rows.retain(|row| waiting.iter().any(|(id, _)| *id == row.id));
        rows.sort_by_key(|row| row.time);
        let lines: Vec<(&Row, String)> =
            rows.iter().map(|row| Ok((row, encode::line(row)?))).collect::<Result<_>>()?;
        let appended = put(own, &lock, &lines, false)?;
        let _ = std::fs::remove_file(own.path(OUTBOX));
        drop(lock);
        self.follow(&appended);
        Ok(())
    }

    /// The main work tree's store, so that records outlive a linked one, unless it is read-only.
    pub(super) fn open_records(&self) -> Result<(&StoreLocation, Lock)> {
        self.root.require_repository()?;
        match self.locations.main.as_ref().map(|main| Ok((main, main.open_for_writing()?))) {
            None | Some(Err(Error { kind: ErrorKind::Io, .. })) => {
                Ok((&self.locations.own, self.locations.own.open_for_writing()?))
            }
            Some(opened) => opened,
        }
    }
}

fn put(
    home: &StoreLocation,
    lock: &Lock,
    lines: &[(&Row, String)],
    to_journal: bool,
) -> Result<Vec<Appended>> {
    let mut appended = Vec::new();
    for log in Log::ALL {
        let text: String = lines
            .iter()
            .filter(|(row, _)| Log::of(row) == log)
            .map(|(_, line)| line.as_str())
            .collect();
        let relative = if to_journal { log.journal_path() } else { log.path().into() };
        if !text.is_empty() {
            appended.push(log::append(&store_dir::make_room_for(&home.0, &relative)?, &text)?);
        }
    }
    if to_journal {
        return Ok(appended);
    }
    home.mark_format(lock)?;
    let handoff = lines.iter().map(|(row, _)| *row).rfind(|row| Log::of(row) == Log::Handoffs);
    if let Some((row, entry)) = handoff.and_then(|row| Some((row, row.occurrence()?))) {
        fs::replace_derived(
            &home.path(LATEST_HANDOFF),
            (encode::text(encode::latest_handoff(entry, row.time)) + "\n").as_bytes(),
        )?;
    }
    Ok(appended)
}

pub(super) const LATEST_HANDOFF: &str = "continuity/handoff.json";
