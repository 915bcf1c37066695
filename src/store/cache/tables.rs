//! The tables of the record cache, and updating them when rows arrive.

use rayon::prelude::*;
use rusqlite::{Connection, OptionalExtension, Result, params};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::link;
use crate::base::hash;
use crate::base::words::{Splitter, Term};
use crate::store::fold::{expand_repeats, fold};
use crate::store::record::{Key, Record, Row, Scope, key_of};

/// Each column `record` holds a [`Key`]. Every list is ordered by time and then by that key, so no
/// answer depends on the order in which rows were read.
pub const SCHEMA: &str = "
    CREATE TABLE rows (record INT, content INT, body BLOB);
    CREATE UNIQUE INDEX rows_of_record ON rows (record, content);
    CREATE TABLE records (record INTEGER PRIMARY KEY, id TEXT, kind INT, status INT, owner TEXT,
        time INT, body BLOB);
    CREATE INDEX by_kind ON records (kind, time);
    CREATE INDEX by_status ON records (status, time) WHERE status IS NOT NULL;
    CREATE TABLE terms (term INT, kind INT, time INT, record INT,
        PRIMARY KEY (term, kind, time, record)) WITHOUT ROWID;
    CREATE TABLE vocabulary (term INTEGER PRIMARY KEY, records INT);
    CREATE TABLE links (name TEXT, time INT, record INT, PRIMARY KEY (name, time, record)) WITHOUT ROWID;
    CREATE TABLE anchored (path TEXT PRIMARY KEY, digest INT) WITHOUT ROWID;
    CREATE TABLE uncommitted (record INTEGER PRIMARY KEY);
";

/// A term that every record has, so that its count is the number of records.
pub const EVERY_RECORD: Term = 0;

/// Reads the `body` in the first column of a result.
pub fn decode<T: DeserializeOwned>(row: &rusqlite::Row) -> Result<T> {
    let failed = |cause| rusqlite::Error::ToSqlConversionFailure(Box::new(cause));
    postcard::from_bytes(row.get_ref(0)?.as_blob()?).map_err(failed)
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).unwrap_or_default()
}

pub fn rows_of(db: &Connection, key: Key) -> Result<Vec<Row>> {
    db.prepare_cached("SELECT body FROM rows WHERE record = ?")?.query_map([key], decode)?.collect()
}

/// A record, whichever session it belongs to.
pub fn record(db: &Connection, key: Key) -> Result<Option<Record>> {
    db.prepare_cached("SELECT body FROM records WHERE record = ?")?
        .query_row([key], decode)
        .optional()
}

/// Adds rows, and folds each record that they belong to again. Known rows change nothing.
pub fn ingest(db: &Connection, rows: Vec<Row>, worktree: &str) -> Result<()> {
    replace_records(db, insert_rows(db, rows)?, worktree)
}

/// Folds again, for another work tree, the failures of uncommitted code. No other record depends
/// on the work tree.
pub fn refold_uncommitted(db: &Connection, worktree: &str) -> Result<()> {
    let mut affected = Affected::default();
    for key in db.prepare("SELECT record FROM uncommitted")?.query_map([], |row| row.get(0))? {
        let key = key?;
        affected.old_records.extend(record(db, key)?);
        affected.row_groups.push(rows_of(db, key)?);
    }
    replace_records(db, affected, worktree)
}

fn replace_records(db: &Connection, affected: Affected, worktree: &str) -> Result<()> {
    let Affected { old_records, row_groups } = affected;
    let index = |splitter: &mut Splitter, record| Indexed::new(record, splitter);
    let old: Vec<Indexed> =
        old_records.into_par_iter().map_init(Splitter::default, index).collect();
    let new_records =
        row_groups.into_par_iter().filter_map(|rows| fold(&expand_repeats(rows), worktree));
    let new: Vec<Indexed> = new_records.map_init(Splitter::default, index).collect();
    delete_records(db, &old)?;
    insert_records(db, &new)?;
    update_anchor_digests(db, &old, &new)?;
    update_vocabulary(db, &old, &new)
}

/// The records that have gained a row.
#[derive(Default)]
struct Affected {
    /// Those that existed, as they were before.
    old_records: Vec<Record>,
    /// All the rows of each, old and new.
    row_groups: Vec<Vec<Row>>,
}

fn insert_rows(db: &Connection, mut rows: Vec<Row>) -> Result<Affected> {
    rows.par_sort_by_cached_key(|row| key_of(&row.record));
    let mut insert = db.prepare_cached("INSERT OR IGNORE INTO rows VALUES (?, ?, ?)")?;
    let mut affected = Affected::default();
    let mut rows = rows.into_iter().peekable();
    while let Some(first) = rows.peek() {
        let key = key_of(&first.record);
        let mut group = rows_of(db, key)?;
        let known = group.len();
        while let Some(row) = rows.next_if(|row| key_of(&row.record) == key) {
            let body = encode(&row);
            if insert.execute(params![key, hash::digest(&body) as i64, body])? > 0 {
                group.push(row);
            }
        }
        if group.len() == known {
            continue;
        }
        if known > 0 {
            affected.old_records.extend(record(db, key)?);
        }
        let mut failures = group.iter().filter_map(|row| row.occurrence()?.failure.as_ref());
        if failures.any(|details| details.uncommitted) {
            db.prepare_cached("INSERT OR IGNORE INTO uncommitted VALUES (?)")?.execute([key])?;
        }
        affected.row_groups.push(group);
    }
    Ok(affected)
}

/// A record with its key and its search terms.
struct Indexed {
    key: Key,
    record: Record,
    terms: Vec<Term>,
}

impl Indexed {
    fn new(record: Record, splitter: &mut Splitter) -> Self {
        let mut terms = vec![EVERY_RECORD];
        for text in record.texts() {
            splitter.each_term(text, |term| terms.push(term));
        }
        terms.sort_unstable();
        terms.dedup();
        Self { key: record.key(), record, terms }
    }

    /// Its rows in the table `terms`.
    fn postings(&self) -> impl Iterator<Item = [i64; 4]> {
        let kind = self.record.latest.kind as i64;
        let time = self.record.last_seen.0;
        self.terms.iter().map(move |term| [*term as i64, kind, time, self.key])
    }

    /// Its rows in the table `links`.
    fn links(&self) -> impl Iterator<Item = (String, i64, Key)> {
        let names = link::names_of(&self.record).into_iter();
        names.map(|name| (name, self.record.last_seen.0, self.key))
    }
}

fn delete_records(db: &Connection, records: &[Indexed]) -> Result<()> {
    for indexed in records {
        db.prepare_cached("DELETE FROM records WHERE record = ?")?.execute([indexed.key])?;
        let mut delete =
            db.prepare_cached("DELETE FROM terms WHERE (term, kind, time, record) = (?, ?, ?, ?)")?;
        for posting in indexed.postings() {
            delete.execute(posting)?;
        }
        let mut delete =
            db.prepare_cached("DELETE FROM links WHERE (name, time, record) = (?, ?, ?)")?;
        for link in indexed.links() {
            delete.execute(link)?;
        }
    }
    Ok(())
}

/// Inserts in the order of each table's key, which for a large store is several times faster.
fn insert_records(db: &Connection, records: &[Indexed]) -> Result<()> {
    let mut insert = db.prepare_cached("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)")?;
    for Indexed { key, record, .. } in records {
        let Record { id, latest, status, last_seen, .. } = record;
        let kind = latest.kind as i64;
        let status = status.map(|status| status as i64);
        let owner = (latest.scope == Scope::Session).then_some(&latest.owner);
        insert.execute(params![key, id, kind, status, owner, last_seen.0, encode(record)])?;
    }

    let mut postings: Vec<[i64; 4]> = records.iter().flat_map(Indexed::postings).collect();
    postings.par_sort_unstable();
    let mut insert = db.prepare_cached("INSERT INTO terms VALUES (?, ?, ?, ?)")?;
    for posting in postings {
        insert.execute(posting)?;
    }

    let mut links: Vec<_> = records.iter().flat_map(Indexed::links).collect();
    links.par_sort_unstable();
    let mut insert = db.prepare_cached("INSERT INTO links VALUES (?, ?, ?)")?;
    for link in links {
        insert.execute(link)?;
    }
    Ok(())
}

/// Keeps for each path a sum over its anchors, which changes when they do and is zero without any.
fn update_anchor_digests(db: &Connection, old: &[Indexed], new: &[Indexed]) -> Result<()> {
    let mut changes: FxHashMap<&str, i64> = FxHashMap::default();
    for (records, sign) in [(old, -1), (new, 1)] {
        for anchor in records.iter().flat_map(|indexed| &indexed.record.latest.anchors) {
            // Only 32 bits are used, so that no sum overflows.
            let share = (hash::chain(anchor.identity(), &anchor.commit) >> 32) as i64 + 1;
            *changes.entry(&anchor.path).or_default() += sign * share;
        }
    }
    let mut add = db.prepare_cached(
        "INSERT INTO anchored VALUES (?1, ?2) ON CONFLICT DO UPDATE SET digest = digest + ?2",
    )?;
    for (path, change) in changes {
        add.execute(params![path, change])?;
    }
    Ok(())
}

/// Keeps for each term the number of records that have it.
fn update_vocabulary(db: &Connection, old: &[Indexed], new: &[Indexed]) -> Result<()> {
    let mut changes: FxHashMap<Term, i64> = FxHashMap::default();
    for (records, sign) in [(old, -1), (new, 1)] {
        for term in records.iter().flat_map(|indexed| &indexed.terms) {
            *changes.entry(*term).or_default() += sign;
        }
    }
    let mut add = db.prepare_cached(
        "INSERT INTO vocabulary VALUES (?1, ?2) ON CONFLICT DO UPDATE SET records = records + ?2",
    )?;
    for (term, change) in changes.into_iter().filter(|(_, change)| *change != 0) {
        add.execute([term as i64, change])?;
    }
    Ok(())
}
