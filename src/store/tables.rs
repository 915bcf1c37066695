//! The tables of the record cache, and keeping them in step with the rows that arrive.

use rayon::prelude::*;
use rusqlite::{Connection, OptionalExtension, Result, params};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fold::fold;
use super::{Record, Row, Scope};
use crate::base::words::{Splitter, Term};
use crate::base::{distinct, hash};

/// `record` is the hash of a record's id. Every list is ordered by time and then by that hash, so
/// no answer depends on the order in which rows were read.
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
";

/// The term that every record has, so that its count is the number of records.
pub const EVERY_RECORD: Term = 0;

/// The ways to look a record up, other than by its words.
#[derive(Debug, Clone, Copy)]
pub enum Link<'a> {
    /// The stored path of one of its anchors.
    Anchor(&'a str),
    /// A file that it names.
    File(&'a str),
    /// The key of a goal.
    Goal(&'a str),
    /// One of `Record::tags`.
    Tag(&'a str),
}

impl Link<'_> {
    pub fn name(self) -> String {
        match self {
            Self::Anchor(path) => format!("a:{path}"),
            Self::File(path) => format!("f:{path}"),
            Self::Goal(key) => format!("g:{key}"),
            Self::Tag(tag) => format!("t:{tag}"),
        }
    }
}

pub fn key(id: &str) -> i64 {
    hash::of(id) as i64
}

pub fn decode<T: DeserializeOwned>(row: &rusqlite::Row) -> Result<T> {
    let failed = |cause| rusqlite::Error::ToSqlConversionFailure(Box::new(cause));
    postcard::from_bytes(row.get_ref(0)?.as_blob()?).map_err(failed)
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).unwrap_or_default()
}

pub fn rows_of(db: &Connection, record: i64) -> Result<Vec<Row>> {
    db.prepare_cached("SELECT body FROM rows WHERE record = ?")?
        .query_map([record], decode)?
        .collect()
}

pub fn record(db: &Connection, record: i64) -> Result<Option<Record>> {
    db.prepare_cached("SELECT body FROM records WHERE record = ?")?
        .query_row([record], decode)
        .optional()
}

/// A record with all that the tables hold about it.
struct Indexed {
    key: i64,
    record: Record,
    terms: Vec<Term>,
}

impl Indexed {
    fn new(record: Record, splitter: &mut Splitter) -> Self {
        let mut terms = vec![EVERY_RECORD];
        record.texts().for_each(|text| splitter.each_term(text, |term| terms.push(term)));
        terms.sort_unstable();
        terms.dedup();
        Self { key: key(&record.id), record, terms }
    }

    fn postings(&self) -> impl Iterator<Item = [i64; 4]> {
        let (kind, time) = (self.record.latest.kind as i64, self.record.last_seen.0);
        self.terms.iter().map(move |term| [*term as i64, kind, time, self.key])
    }

    fn links(&self) -> impl Iterator<Item = (String, i64, i64)> {
        let entry = &self.record.latest;
        let tags = self.record.tags();
        let links = (entry.anchors.iter().map(|anchor| Link::Anchor(&anchor.path)))
            .chain(entry.files.iter().map(|file| Link::File(file)))
            .chain(self.record.goals.iter().map(|goal| Link::Goal(goal)))
            .chain(tags.iter().map(|tag| Link::Tag(tag)));
        distinct(links.map(Link::name))
            .into_iter()
            .map(|name| (name, self.record.last_seen.0, self.key))
    }
}

/// Adds rows, and folds again each record that they belong to. Rows that are known change nothing.
pub fn ingest(db: &Connection, mut rows: Vec<Row>, worktree: &str) -> Result<()> {
    rows.par_sort_by_cached_key(|row| key(&row.record));
    let mut insert = db.prepare_cached("INSERT OR IGNORE INTO rows VALUES (?, ?, ?)")?;
    let (mut old, mut groups) = (Vec::new(), Vec::new());
    let mut rows = rows.into_iter().peekable();
    while let Some(first) = rows.peek() {
        let group = key(&first.record);
        let mut all = rows_of(db, group)?;
        let known = all.len();
        while let Some(row) = rows.next_if(|row| key(&row.record) == group) {
            let body = encode(&row);
            if insert.execute(params![group, hash::of(&body) as i64, body])? > 0 {
                all.push(row);
            }
        }
        if all.len() > known {
            old.extend(if known > 0 { record(db, group)? } else { None });
            groups.push(all);
        }
    }
    let index = |splitter: &mut Splitter, record| Indexed::new(record, splitter);
    let old: Vec<Indexed> = old.into_par_iter().map_init(Splitter::default, index).collect();
    let new = groups.into_par_iter().filter_map(|rows| fold(&rows, worktree));
    let new: Vec<Indexed> = new.map_init(Splitter::default, index).collect();
    remove(db, &old)?;
    add(db, &new)?;
    digest_anchors(db, &old, &new)?;

    let mut counts: FxHashMap<Term, i64> = FxHashMap::default();
    for (records, change) in [(&old, -1), (&new, 1)] {
        records
            .iter()
            .flat_map(|r| &r.terms)
            .for_each(|term| *counts.entry(*term).or_default() += change);
    }
    let mut count = db.prepare_cached(
        "INSERT INTO vocabulary VALUES (?1, ?2) ON CONFLICT DO UPDATE SET records = records + ?2",
    )?;
    let mut changed = counts.into_iter().filter(|(_, change)| *change != 0);
    changed.try_for_each(|(term, change)| count.execute([term as i64, change]).map(drop))
}

/// Keeps for each path a sum over its anchors, which changes when they do and is zero without any.
fn digest_anchors(db: &Connection, old: &[Indexed], new: &[Indexed]) -> Result<()> {
    let mut changes: FxHashMap<&str, i64> = FxHashMap::default();
    for (records, sign) in [(old, -1), (new, 1)] {
        for anchor in records.iter().flat_map(|indexed| &indexed.record.latest.anchors) {
            // Few enough bits that no sum overflows.
            let share = (hash::chain(anchor.identity(), &anchor.commit) >> 32) as i64 + 1;
            *changes.entry(&anchor.path).or_default() += sign * share;
        }
    }
    let mut add = db.prepare_cached(
        "INSERT INTO anchored VALUES (?1, ?2) ON CONFLICT DO UPDATE SET digest = digest + ?2",
    )?;
    changes.into_iter().try_for_each(|(path, change)| add.execute(params![path, change]).map(drop))
}

fn remove(db: &Connection, records: &[Indexed]) -> Result<()> {
    for indexed in records {
        db.prepare_cached("DELETE FROM records WHERE record = ?")?.execute([indexed.key])?;
        let mut delete =
            db.prepare_cached("DELETE FROM terms WHERE (term, kind, time, record) = (?, ?, ?, ?)")?;
        indexed.postings().try_for_each(|posting| delete.execute(posting).map(drop))?;
        let mut delete =
            db.prepare_cached("DELETE FROM links WHERE (name, time, record) = (?, ?, ?)")?;
        indexed.links().try_for_each(|link| delete.execute(link).map(drop))?;
    }
    Ok(())
}

/// Inserts in the order of each table's key, which for a large store is several times faster.
fn add(db: &Connection, records: &[Indexed]) -> Result<()> {
    let mut insert = db.prepare_cached("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)")?;
    for Indexed { key, record, .. } in records {
        let Record { id, latest: entry, status, last_seen, .. } = record;
        let owner = (entry.scope == Scope::Session).then_some(&entry.owner);
        let status = status.map(|status| status as i64);
        insert.execute(params![
            key,
            id,
            entry.kind as i64,
            status,
            owner,
            last_seen.0,
            encode(record)
        ])?;
    }
    let mut postings: Vec<[i64; 4]> = records.iter().flat_map(Indexed::postings).collect();
    postings.par_sort_unstable();
    let mut insert = db.prepare_cached("INSERT INTO terms VALUES (?, ?, ?, ?)")?;
    postings.into_iter().try_for_each(|posting| insert.execute(posting).map(drop))?;
    let mut links: Vec<_> = records.iter().flat_map(Indexed::links).collect();
    links.par_sort_unstable();
    let mut insert = db.prepare_cached("INSERT INTO links VALUES (?, ?, ?)")?;
    links.into_iter().try_for_each(|link| insert.execute(link).map(drop))
}
