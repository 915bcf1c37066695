//! Counting the open failures again after each edit in an editor, without reading the store and
//! without judging the failures that no open document can affect.

use rustc_hash::FxHashSet;

use super::standing::Today;
use crate::anchor::State;
use crate::base::{RepoPath, Result};
use crate::store::{ALL, Anchor, Kind, Record, Status};
use crate::workspace::Context;

/// The failures that the store calls open. This is valid until the store, the saved files or `HEAD`
/// change, and while the same documents are open.
pub struct OpenFailures {
    documents: FxHashSet<RepoPath>,
    /// Those that an edit of one of the documents may confirm, or make unconfirmed.
    editable: Vec<Record>,
    /// How many of the others are confirmed.
    others: usize,
}

impl OpenFailures {
    pub fn load(context: &Context) -> Result<Self> {
        let records = context.read(|store| {
            store.records(store.newest(Some(Kind::Failure), Some(Status::Open), ALL)?)
        })?;
        let (editable, others): (Vec<_>, Vec<_>) =
            records.into_iter().partition(|record| is_editable(context, record));
        let documents = context.code.buffers.keys().cloned().collect();
        Ok(Self { documents, editable, others: count_confirmed(context, &others) })
    }

    pub fn has_same_documents(&self, context: &Context) -> bool {
        let open = &context.code.buffers;
        open.len() == self.documents.len() && open.keys().all(|path| self.documents.contains(path))
    }

    /// How many the code confirms as it is now.
    pub fn count(&self, context: &Context) -> usize {
        self.others + count_confirmed(context, &self.editable)
    }
}

fn count_confirmed(context: &Context, records: &[Record]) -> usize {
    records.iter().filter(|record| Today::of(context, record).is_open()).count()
}

/// Code that has left its stored place may turn up in any document.
fn is_editable(context: &Context, record: &Record) -> bool {
    let is_open = |path: &RepoPath| context.code.buffers.contains_key(path);
    let has_left =
        |anchor: &Anchor| matches!(context.place(anchor).state, State::Moved | State::Lost);
    let mut watched = record.latest.failure.iter().flat_map(|details| &details.watched);
    watched.any(|known| is_open(&known.path))
        || record.latest.anchors.iter().any(|anchor| is_open(&anchor.path) || has_left(anchor))
}
