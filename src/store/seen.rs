//! Writing the failures of a run that repeat earlier rows as one `seen` event.
//!
//! The event loses nothing: a failure goes into it only if its row can be made again exactly from
//! an earlier one. That earlier row must be open, so that a program which skips the event still
//! sees the failure as open.

use std::cell::LazyCell;

use super::decode::LogContext;
use super::fields::parse_line;
use super::fold::Occurrences;
use super::handle::Store;
use super::layout::Log;
use super::record::{Occurrence, Repeat, Row, Scope};
use super::write::{Line, Sharing};
use super::{decode, encode};
use crate::base::{Result, hash};

/// How many of a failure's latest whole rows are tried.
const MOST_TRIED: usize = 8;

/// A failure, and the earlier row that it repeats.
struct Match {
    /// Its place among the run's rows.
    index: usize,
    earlier: Row,
    now: Occurrence,
}

impl Store {
    /// Like `append_unshared`, for the rows of one run.
    pub fn append_run(&self, rows: &[Row]) -> Result<()> {
        let mut repeat: Option<Repeat> = None;
        let mut matches = Vec::new();
        let reaches_team = LazyCell::new(|| self.reaches_team());
        for (index, row) in rows.iter().enumerate() {
            let Some(now) = self.as_it_would_be_read(row)? else { continue };
            let (execution, origin) = (now.execution.clone(), now.origin.clone());
            let repeat = repeat.get_or_insert(Repeat { execution, origin, ..Repeat::default() });
            let covers =
                |row: &Row| row.occurrence().is_some_and(|it| repeat.try_to_cover(it, &now));
            let candidates = self.open_whole_rows(&row.record, &now)?.into_iter();
            let earlier = candidates.filter(|row| reaches_team(&row.id)).find(covers);
            matches.extend(earlier.map(|earlier| Match { index, earlier, now }));
        }
        let repeat = repeat.unwrap_or_default();
        // The changes of a later failure may have spoilt an earlier match.
        matches.retain(|it| {
            it.earlier.occurrence().is_some_and(|old| repeat.applied_to(old) == it.now)
        });
        let Some(first) = matches.first() else { return self.append_unshared(rows) };

        let id = hash::random_id();
        let earlier = matches.iter().map(|it| &it.earlier);
        let event = encode::seen_line(&id, rows[first.index].time, &repeat, earlier)?;
        let is_whole = |(index, _): &(usize, &Row)| matches.iter().all(|it| it.index != *index);
        let whole = Vec::from_iter(rows.iter().enumerate().filter(is_whole).map(|it| it.1.clone()));
        self.write(&whole, vec![Line::in_log(Log::Events, id, event)], Sharing::AtNextFinalize)
    }

    /// An observed failure, after the redaction and the defaults of a trip through the log.
    fn as_it_would_be_read(&self, row: &Row) -> Result<Option<Occurrence>> {
        if !row.occurrence().is_some_and(|it| it.failure.is_some() && it.scope == Scope::Repo) {
            return Ok(None);
        }
        let context = LogContext { log: Log::of_row(row), root: &self.root.path, is_users: false };
        let object = parse_line(encode::line(row)?.as_bytes()).objects.pop();
        let read = object.and_then(|object| decode::rows(object, context).ok()?.pop());
        Ok(read.and_then(|row| row.occurrence().cloned()))
    }

    /// Those of one branch and work tree, which are shared together. The latest is first.
    fn open_whole_rows(&self, record: &str, now: &Occurrence) -> Result<Vec<Row>> {
        let rows = self.read("", |reader| reader.stored_rows(record))?;
        let occurrences = Occurrences::new(&rows, &now.origin.worktree);
        let is_near = |it: &Occurrence| {
            (&it.origin.branch, &it.origin.worktree) == (&now.origin.branch, &now.origin.worktree)
        };
        let open = occurrences.open().filter(|(_, occurrence)| is_near(occurrence));
        Ok(open.take(MOST_TRIED).map(|(row, _)| row.clone()).collect())
    }
}
