//! One fix often settles many failures. Only the first of its rows holds the whole diff, and the
//! others name that row: `same as RECORD ROW`. A real diff starts with `@@`.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::row::{Body, Row, Verdict};

const SAME_AS: &str = "same as ";

fn diff_of(verdict: &Verdict) -> &str {
    verdict.attempt.as_ref().map_or(&verdict.fix_details.diff, |attempt| &attempt.diff)
}

impl Row {
    pub(in crate::store) fn diff_mut(&mut self) -> Option<&mut String> {
        let Body::Verdict(verdict) = &mut self.body else { return None };
        let Verdict { attempt, fix_details, .. } = &mut **verdict;
        Some(attempt.as_mut().map_or(&mut fix_details.diff, |attempt| &mut attempt.diff))
    }
}

/// The rows of one write, as they are stored.
pub fn name_repeated_diffs(rows: &[Row]) -> Vec<Cow<'_, Row>> {
    let mut holders: FxHashMap<&str, &Row> = FxHashMap::default();
    let mut stored = Vec::new();
    for row in rows {
        let diff = row.verdict().map(diff_of).filter(|diff| diff.starts_with("@@"));
        let holder = diff.map(|diff| *holders.entry(diff).or_insert(row));
        let mut row = Cow::Borrowed(row);
        if let Some(holder) = holder.filter(|holder| holder.id != row.id)
            && let Some(diff) = row.to_mut().diff_mut()
        {
            *diff = format!("{SAME_AS}{} {}", holder.record, holder.id);
        }
        stored.push(row);
    }
    stored
}

/// Puts a named diff in place. One whose row is gone becomes empty, which leaves its excerpt.
pub fn look_up_diff<E>(
    diff: &mut String,
    rows_of: impl Fn(&str) -> Result<Vec<Row>, E>,
) -> Result<(), E> {
    if let Some((holder, id)) = diff.strip_prefix(SAME_AS).and_then(|name| name.rsplit_once(' ')) {
        let rows = rows_of(holder)?;
        let verdict = rows.iter().find(|row| row.id == id).and_then(Row::verdict);
        *diff = verdict.map(diff_of).unwrap_or_default().to_owned();
    }
    Ok(())
}
