//! Queries of the record cache. Each costs in proportion to its answer, not to the store's size.

use itertools::Itertools;
use rusqlite::{Connection, OptionalExtension, params};
use rustc_hash::FxHashSet;

use super::link::Link;
use super::tables::EVERY_RECORD;
use super::{tables, tag};
use crate::base::words::Term;
use crate::base::{RepoPath, Result};
use crate::store::fold::expand_repeats;
use crate::store::record::{Anchor, Key, Kind, Record, Row, Status, key_of, look_up_diff};

/// As a `limit`, asks for every match.
pub const ALL: usize = usize::MAX;

/// The condition that hides other sessions' records. Its parameter is the reader's session.
const VISIBLE: &str = "(owner IS NULL OR owner = ?1)";

/// Read access to the records at one moment.
///
/// Most queries return keys, the newest record first, and [`Reader::records`] loads them. A list
/// of keys can include the records of other sessions; loading leaves those out.
pub struct Reader<'a> {
    db: &'a Connection,
    session: &'a str,
}

/// Loading records and rows.
impl<'a> Reader<'a> {
    pub(super) fn new(db: &'a Connection, session: &'a str) -> Self {
        Self { db, session }
    }

    pub fn record(&self, key: Key) -> Result<Option<Record>> {
        let sql = format!("SELECT body FROM records WHERE {VISIBLE} AND record = ?2");
        let mut select = self.db.prepare_cached(&sql)?;
        let record = select.query_row(params![self.session, key], tables::decode).optional()?;
        record.map(|record| self.completed(record)).transpose()
    }

    fn completed(&self, mut record: Record) -> Result<Record> {
        let attempts = record.attempts.iter_mut().map(|attempt| &mut attempt.diff);
        for diff in attempts.chain([&mut record.fix_details.diff]) {
            look_up_diff(diff, |id| self.stored_rows(id))?;
        }
        Ok(record)
    }

    pub fn records(&self, keys: impl IntoIterator<Item = Key>) -> Result<Vec<Record>> {
        keys.into_iter().filter_map(|key| self.record(key).transpose()).collect()
    }

    pub fn by_id(&self, id: &str) -> Result<Option<Record>> {
        self.record(key_of(id))
    }

    /// Records whose id starts with this text, with or without its kind, in the order of their ids.
    pub fn by_id_start(&self, start: &str, limit: usize) -> Result<Vec<Record>> {
        let sql = format!(
            "SELECT body FROM records WHERE {VISIBLE} AND (instr(id, ?2) = 1 OR instr(id, '::' || ?2))
             ORDER BY id LIMIT ?3"
        );
        let mut select = self.db.prepare_cached(&sql)?;
        let records =
            select.query_map(params![self.session, start, sql_limit(limit)], tables::decode)?;
        records.map(|record| self.completed(record?)).collect()
    }

    /// All the rows of the record with this id.
    pub fn rows(&self, id: &str) -> Result<Vec<Row>> {
        let mut rows = expand_repeats(self.stored_rows(id)?);
        for diff in rows.iter_mut().filter_map(Row::diff_mut) {
            look_up_diff(diff, |id| self.stored_rows(id))?;
        }
        Ok(rows)
    }

    /// The same, with each repeat as it is stored.
    pub(in crate::store) fn stored_rows(&self, id: &str) -> Result<Vec<Row>> {
        Ok(tables::rows_of(self.db, key_of(id))?)
    }
}

/// Finding records by kind, status and words.
impl Reader<'_> {
    /// The visible records, or only those of one kind or status.
    pub fn newest(
        &self,
        kind: Option<Kind>,
        status: Option<Status>,
        limit: usize,
    ) -> Result<Vec<Key>> {
        let kind = kind.map(|kind| format!("AND kind = {}", kind as i64)).unwrap_or_default();
        let status =
            status.map(|status| format!("AND status = {}", status as i64)).unwrap_or_default();
        let sql = format!(
            "SELECT record FROM records WHERE {VISIBLE} {kind} {status}
             ORDER BY time DESC, record DESC LIMIT ?2"
        );
        self.keys(&sql, params![self.session, sql_limit(limit)])
    }

    /// The records of a kind that have a search term.
    pub fn with_term(&self, term: Term, kind: Kind, limit: usize) -> Result<Vec<Key>> {
        let sql = "SELECT record FROM terms WHERE term = ? AND kind = ?
                   ORDER BY time DESC, record DESC LIMIT ?";
        self.keys(sql, [term as i64, kind as i64, sql_limit(limit)])
    }

    /// How many records have a search term.
    pub fn frequency(&self, term: Term) -> Result<usize> {
        let mut select = self.db.prepare_cached("SELECT records FROM vocabulary WHERE term = ?")?;
        let count: Option<i64> = select.query_row([term as i64], |row| row.get(0)).optional()?;
        Ok(count.unwrap_or(0) as usize)
    }

    /// How many records there are.
    pub fn count(&self) -> Result<usize> {
        self.frequency(EVERY_RECORD)
    }
}

/// Finding records by file, task and failure.
impl Reader<'_> {
    /// The records with an anchor that was stored under this path.
    pub fn anchored_at(&self, path: &RepoPath, limit: usize) -> Result<Vec<Key>> {
        self.linked(Link::Anchor(path), limit)
    }

    /// The records with an anchor whose stored path starts with `prefix`, in the order of paths.
    pub fn anchored_under(&self, prefix: &str) -> Result<Vec<Key>> {
        self.linked_below(Link::Anchor(prefix))
    }

    /// The records that name this file.
    pub fn naming_file(&self, path: &RepoPath, limit: usize) -> Result<Vec<Key>> {
        self.linked(Link::File(path), limit)
    }

    /// The records that name a file whose path starts with `prefix`, in the order of paths.
    pub fn naming_files_under(&self, prefix: &str) -> Result<Vec<Key>> {
        self.linked_below(Link::File(prefix))
    }

    /// The strategies that name this file. Only the file's newest records are searched.
    pub fn strategies_naming_file(&self, path: &RepoPath, limit: usize) -> Result<Vec<Key>> {
        self.linked_of(Link::File(path), Kind::Strategy, limit)
    }

    /// The records that occurred under a goal, given as its `goal_key`.
    pub fn of_goal(&self, goal_key: &str, limit: usize) -> Result<Vec<Key>> {
        self.linked(Link::Goal(goal_key), limit)
    }

    /// The records whose latest occurrence was written while this task was active.
    pub fn of_task(&self, task_id: &str, limit: usize) -> Result<Vec<Key>> {
        self.tagged(&tag::task(task_id), limit)
    }

    /// The records of session scope, of every session.
    pub fn of_session_scope(&self, limit: usize) -> Result<Vec<Key>> {
        self.tagged(tag::SESSION, limit)
    }

    pub fn pinned(&self) -> Result<Vec<Key>> {
        self.tagged(tag::PINNED, ALL)
    }

    pub fn handoffs_in_area(&self, area: &str, limit: usize) -> Result<Vec<Key>> {
        self.tagged(&tag::area(area), limit)
    }

    /// The handoffs that were made on a branch, or on none if its name is empty.
    pub fn handoffs_on_branch(&self, branch: &str, limit: usize) -> Result<Vec<Key>> {
        self.tagged(&tag::handoff(branch), limit)
    }

    /// The failures whose latest occurrence belongs to this incident.
    pub fn of_incident(&self, incident: &str, limit: usize) -> Result<Vec<Key>> {
        self.tagged(&tag::incident(incident), limit)
    }

    /// The failures and findings whose latest occurrence is from this execution.
    pub fn problems_of_execution(&self, execution: &str, limit: usize) -> Result<Vec<Key>> {
        self.tagged(&tag::execution(execution), limit)
    }

    /// The observed failures with this hash in `FailureDetails::message`.
    pub fn failures_with_message(&self, message: &str, limit: usize) -> Result<Vec<Key>> {
        self.tagged(&tag::message(message), limit)
    }

    /// The observed failures of a test, by the name that its runner gives it.
    pub fn failures_of_test(&self, name: &str, limit: usize) -> Result<Vec<Key>> {
        self.tagged(&tag::test(name), limit)
    }

    /// The observed failures that are open or flaky.
    pub fn unresolved_observed(&self, limit: usize) -> Result<Vec<Key>> {
        self.tagged(tag::OBSERVED, limit)
    }

    /// The open and flaky records of a redacted command line that ran in a folder.
    pub fn unresolved_of_command(
        &self,
        folder: &RepoPath,
        command: &str,
        limit: usize,
    ) -> Result<Vec<Key>> {
        self.tagged(&tag::command(folder, command), limit)
    }

    /// The open and flaky failures of an output reader or a program.
    pub fn unresolved_of_tool(&self, name: &str, limit: usize) -> Result<Vec<Key>> {
        self.tagged(&tag::tool(name), limit)
    }

    fn tagged(&self, tag: &str, limit: usize) -> Result<Vec<Key>> {
        self.linked(Link::Tag(tag), limit)
    }
}

/// The stored anchors.
impl Reader<'_> {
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
        let mut anchors = Vec::new();
        let mut seen = FxHashSet::default();
        for key in self.anchored_at(path, ALL)? {
            let Some(record) = tables::record(self.db, key)? else { continue };
            let is_new = |anchor: &Anchor| anchor.path == *path && seen.insert(anchor.identity());
            anchors.extend(record.latest.anchors.into_iter().filter(is_new));
        }
        Ok(anchors)
    }
}

impl Reader<'_> {
    fn linked(&self, link: Link, limit: usize) -> Result<Vec<Key>> {
        let sql = "SELECT record FROM links WHERE name = ? ORDER BY time DESC, record DESC LIMIT ?";
        self.keys(sql, params![link.name(), sql_limit(limit)])
    }

    /// The records of one kind with a link. A task leaves a handoff and perhaps failures beside its
    /// strategy, so the search looks at a few times `limit` records, and no more.
    fn linked_of(&self, link: Link, kind: Kind, limit: usize) -> Result<Vec<Key>> {
        let sql = "SELECT record FROM (
                       SELECT record, time AS seen FROM links WHERE name = ?
                       ORDER BY time DESC, record DESC LIMIT ?
                   ) CROSS JOIN records USING (record)
                   WHERE kind = ? ORDER BY seen DESC, record DESC LIMIT ?";
        let depth = sql_limit(limit.max(32).saturating_mul(4));
        self.keys(sql, params![link.name(), depth, kind as i64, sql_limit(limit)])
    }

    /// The records with a link whose name starts with this one's.
    fn linked_below(&self, link: Link) -> Result<Vec<Key>> {
        // 1114111 is the highest code point.
        let sql = "SELECT record FROM links WHERE name >= ?1 AND name < ?1 || char(1114111)";
        self.keys(sql, [link.name()])
    }

    fn keys(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<Vec<Key>> {
        Ok(self.db.prepare_cached(sql)?.query_map(parameters, |row| row.get(0))?.try_collect()?)
    }
}

/// SQLite takes a negative limit to mean none.
fn sql_limit(limit: usize) -> i64 {
    i64::try_from(limit).unwrap_or(-1)
}
