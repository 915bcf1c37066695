//! Questions to the record cache. Each costs in proportion to its answer, not to the store.

use itertools::Itertools;
use rusqlite::{Connection, OptionalExtension, params};

use super::tables::{EVERY_RECORD, Link};
use super::{Anchor, Kind, Record, Row, Status, tables};
use crate::base::words::Term;
use crate::base::{RepoPath, Result};

/// The hash of a record's id.
pub type Key = i64;

/// No limit to a list.
pub const ALL: usize = usize::MAX;

pub struct Reader<'a> {
    pub(super) db: &'a Connection,
    /// Records of session scope are seen by their own session alone.
    pub(super) session: &'a str,
}

const VISIBLE: &str = "(owner IS NULL OR owner = ?1)";

fn bound(limit: usize) -> i64 {
    i64::try_from(limit).unwrap_or(-1)
}

impl Reader<'_> {
    pub fn record(&self, key: Key) -> Result<Option<Record>> {
        let sql = format!("SELECT body FROM records WHERE {VISIBLE} AND record = ?2");
        let mut select = self.db.prepare_cached(&sql)?;
        Ok(select.query_row(params![self.session, key], tables::decode).optional()?)
    }

    pub fn records(&self, keys: impl IntoIterator<Item = Key>) -> Result<Vec<Record>> {
        keys.into_iter().filter_map(|key| self.record(key).transpose()).collect()
    }

    pub fn by_id(&self, id: &str) -> Result<Option<Record>> {
        self.record(tables::key(id))
    }

    /// Some records whose id starts with this text, with or without its kind.
    pub fn by_id_start(&self, start: &str, limit: usize) -> Result<Vec<Record>> {
        let sql = format!(
            "SELECT body FROM records WHERE {VISIBLE} AND (instr(id, ?2) = 1 OR instr(id, '::' || ?2))
             ORDER BY id LIMIT ?3"
        );
        let mut select = self.db.prepare_cached(&sql)?;
        Ok(select
            .query_map(params![self.session, start, bound(limit)], tables::decode)?
            .try_collect()?)
    }

    pub fn rows(&self, id: &str) -> Result<Vec<Row>> {
        Ok(tables::rows_of(self.db, tables::key(id))?)
    }

    /// The newest records first.
    pub fn newest(
        &self,
        kind: Option<Kind>,
        status: Option<Status>,
        limit: usize,
    ) -> Result<Vec<Key>> {
        let equal = |column: &str, value: Option<i64>| value.map(|v| format!("AND {column} = {v}"));
        let kind = equal("kind", kind.map(|kind| kind as i64)).unwrap_or_default();
        let status = equal("status", status.map(|status| status as i64)).unwrap_or_default();
        let sql = format!(
            "SELECT record FROM records WHERE {VISIBLE} {kind} {status}
             ORDER BY time DESC, record DESC LIMIT ?2"
        );
        self.keys(&sql, params![self.session, bound(limit)])
    }

    /// The newest records with a link.
    pub fn linked(&self, link: Link, limit: usize) -> Result<Vec<Key>> {
        let sql = "SELECT record FROM links WHERE name = ? ORDER BY time DESC, record DESC LIMIT ?";
        self.keys(sql, params![link.name(), bound(limit)])
    }

    /// The newest records of a kind with a link. A task leaves a handoff and perhaps failures beside
    /// its strategy, so a few times `limit` are looked at, and no more.
    pub fn linked_of(&self, link: Link, kind: Kind, limit: usize) -> Result<Vec<Key>> {
        let sql = "SELECT record FROM (
                       SELECT record, time AS seen FROM links WHERE name = ?
                       ORDER BY time DESC, record DESC LIMIT ?
                   ) CROSS JOIN records USING (record)
                   WHERE kind = ? ORDER BY seen DESC, record DESC LIMIT ?";
        let depth = bound(limit.max(32).saturating_mul(4));
        self.keys(sql, params![link.name(), depth, kind as i64, bound(limit)])
    }

    /// The records with a link that starts like this one.
    pub fn linked_below(&self, link: Link) -> Result<Vec<Key>> {
        let sql = "SELECT record FROM links WHERE name >= ?1 AND name < ?1 || char(1114111)";
        self.keys(sql, [link.name()])
    }

    /// Each path that anchors are stored under, with a number that changes when they do.
    pub fn anchored_paths(&self) -> Result<Vec<(RepoPath, i64)>> {
        let mut select = self.db.prepare_cached("SELECT * FROM anchored WHERE digest != 0")?;
        let read = |row: &rusqlite::Row| {
            Ok((RepoPath::new(row.get_ref(0)?.as_str()?).unwrap_or_default(), row.get(1)?))
        };
        Ok(select.query_map([], read)?.try_collect()?)
    }

    /// The distinct anchors stored under a path, whichever session their records belong to.
    pub fn anchors_at(&self, path: &RepoPath) -> Result<Vec<Anchor>> {
        let (mut anchors, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        for key in self.linked(Link::Anchor(path), ALL)? {
            let all = tables::record(self.db, key)?.into_iter().flat_map(|r| r.latest.anchors);
            anchors.extend(
                all.filter(|anchor| anchor.path == *path && seen.insert(anchor.identity())),
            );
        }
        Ok(anchors)
    }

    /// The newest records of a kind that hold a term.
    pub fn holding(&self, term: Term, kind: Kind, limit: usize) -> Result<Vec<Key>> {
        let sql = "SELECT record FROM terms WHERE term = ? AND kind = ?
                   ORDER BY time DESC, record DESC LIMIT ?";
        self.keys(sql, [term as i64, kind as i64, bound(limit)])
    }

    /// How many records hold a term.
    pub fn frequency(&self, term: Term) -> Result<usize> {
        let mut select = self.db.prepare_cached("SELECT records FROM vocabulary WHERE term = ?")?;
        let count: Option<i64> = select.query_row([term as i64], |row| row.get(0)).optional()?;
        Ok(count.unwrap_or(0) as usize)
    }

    pub fn count(&self) -> Result<usize> {
        self.frequency(EVERY_RECORD)
    }

    fn keys(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<Vec<Key>> {
        Ok(self.db.prepare_cached(sql)?.query_map(parameters, |row| row.get(0))?.try_collect()?)
    }
}
