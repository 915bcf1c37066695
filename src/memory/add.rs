//! Anchors a new record and stores it.

use itertools::Itertools;

use crate::base::{RepoPath, Result, hash};
use crate::failures::signature;
use crate::map::{Source, Symbol};
use crate::store::python::task_type;
use crate::store::{
    Anchor, Body, Kind, MOST_ANCHORS, Occurrence, OccurrenceSource, Row, Scope, goal_key,
};
use crate::workspace::Context;

/// Sets the anchors and files of a new occurrence. The first anchor is on a symbol of
/// `source`, or on that whole file. Each of the `files` that exists gets one more.
pub fn anchor_to(
    context: &Context,
    occurrence: &mut Occurrence,
    source: Option<&Source>,
    symbol: Option<&Symbol>,
    files: Vec<RepoPath>,
) {
    let first = source.map(|source| context.anchor(source, symbol));
    let sources = files.iter().filter_map(|path| context.code.source(path));
    let whole_files = sources.map(|source| context.anchor(&source, None));
    occurrence.anchors = first.into_iter().chain(whole_files).take(MOST_ANCHORS).collect();
    let anchored = occurrence.anchors.iter().map(|anchor| anchor.path.clone());
    occurrence.files = anchored.chain(files).unique().collect();
}

/// Stores a record with the kind, scope, texts and places of `occurrence`, and returns its id.
pub fn add(context: &Context, occurrence: Occurrence) -> Result<String> {
    let execution = hash::random_id();
    let id = record_id(&occurrence, &execution);
    let scope = occurrence.scope;
    let occurrence = Occurrence {
        owner: if scope == Scope::Session { context.owner() } else { String::new() },
        source: OccurrenceSource::Manual,
        origin: if scope == Scope::User { Default::default() } else { context.origin()? },
        task_type: task_type::guess(&occurrence.summary).into(),
        finished: occurrence.kind == Kind::Handoff,
        execution,
        ..occurrence
    };
    let row = Row::new(id.clone(), context.now, Body::Occurrence(occurrence.into()));
    context.store.append(&[row])?;
    Ok(id)
}

/// The id of a repository's failure or strategy comes from its content, so a repeat joins the same
/// record. Any other id is new: if one id spanned two scopes, a session could resolve another's record.
fn record_id(occurrence: &Occurrence, execution: &str) -> String {
    match (occurrence.kind, occurrence.scope) {
        (Kind::Failure, Scope::Repo) => {
            let place = occurrence.anchors.first().map(Anchor::address).unwrap_or_default();
            signature::failure_id_of(&[&place], &occurrence.summary)
        }
        (Kind::Strategy, Scope::Repo) => Kind::Strategy.id(&goal_key(&occurrence.summary)),
        (kind, _) => kind.id(execution),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_repositorys_failure_or_strategy_joins_an_earlier_record() {
        let id = |kind, scope, execution| {
            let summary = "the sign is lost".into();
            record_id(&Occurrence { kind, scope, summary, ..Occurrence::default() }, execution)
        };
        for kind in [Kind::Failure, Kind::Strategy] {
            assert_eq!(id(kind, Scope::Repo, "1"), id(kind, Scope::Repo, "2"));
        }
        assert_eq!(id(Kind::Failure, Scope::Session, "1"), "failure::1");
        assert_eq!(id(Kind::Note, Scope::Repo, "1"), "note::1");
    }
}
