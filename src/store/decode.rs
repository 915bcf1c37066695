//! Reading a JSON object from a log as a row. This reverses `encode.rs`, and also accepts rows that
//! have none of our own fields.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::fields::Fields;
use super::layout::Log;
use super::python::decode::TopLevel;
use super::python::secrets::hide_slugged_secrets;
use super::record::{
    Anchor, Body, Kind, MOST_ANCHORS, Occurrence, Repeat, Row, SEEN, Scope, Verdict, VerdictKind,
};
use crate::base::{Time, hash, redact};

/// Each repeat gets a copy of its event's anchors, so a damaged event must not list without limit.
const MOST_REPEATS: usize = 100;

/// The log that an object was read from.
#[derive(Clone, Copy)]
pub struct LogContext<'a> {
    pub log: Log,
    /// The repository's root, for making absolute paths relative.
    pub root: &'a Path,
    /// Whether the log is the user's own, in the home folder.
    pub is_users: bool,
}

/// A `seen` event gives a row for each of its failures, and a valid object that is not part of a
/// record gives none. An error says what the object lacks.
pub fn rows(mut object: Value, context: LogContext) -> Result<Vec<Row>, String> {
    redact::json(&mut object);
    hide_slugged_secrets(&mut object);
    if let Some(Value::String(event)) = object.get_mut("event") {
        *event = event.trim().to_lowercase();
    }
    if context.log == Log::Events && object["event"] == SEEN {
        return Ok(repeats(Fields(&object)));
    }
    row(Fields(&object), context).map(Vec::from_iter)
}

fn repeats(fields: Fields) -> Vec<Row> {
    let own = fields.inner("aictx");
    let common = Repeat {
        of: String::new(),
        execution: own.text("execution"),
        origin: own.parsed("origin").unwrap_or_default(),
        anchors: own.parsed("anchors").unwrap_or_default(),
        watched: own.parsed("watched").unwrap_or_default(),
    };
    let time = own.parsed("time_ms").unwrap_or_default();
    let repeat = |(record, of): (String, String)| {
        let id = hash::id_of(&[&own.text("row_id"), &of]);
        Row { id, record, time, body: Body::Repeat(Repeat { of, ..common.clone() }.into()) }
    };
    let repeats: BTreeMap<String, String> = fields.parsed("repeats").unwrap_or_default();
    repeats.into_iter().take(MOST_REPEATS).map(repeat).collect()
}

fn row(fields: Fields, context: LogContext) -> Result<Option<Row>, String> {
    let own = fields.inner("aictx");
    // Only the location makes a row the user's own, so that a pulled row cannot claim to be.
    let scope = match own.parsed("scope") {
        _ if context.is_users => Scope::User,
        Some(Scope::Session) => Scope::Session,
        _ => Scope::Repo,
    };
    let timestamp = fields.first_text(&["timestamp", "updated_at", "created_at"]);
    let time = own.parsed("time_ms").or_else(|| Time::parse(&timestamp)).unwrap_or_default();
    let id = own.text("row_id");
    let record = own.text("record_id");

    if context.log == Log::Events
        && let Some(kind) = fields.parsed("event")
    {
        let body = Body::Verdict(verdict(kind, fields, scope).into());
        return Ok(Some(Row { id, record, time, body }));
    }
    let top_level = TopLevel::new(fields, context.root);
    let Some(mut occurrence) = occurrence(context.log, fields, &top_level) else { return Ok(None) };
    if occurrence.summary.is_empty() {
        return Err(format!("it has no text for a {}", occurrence.kind.name()));
    }
    occurrence.scope = scope;
    if id.is_empty() || record.is_empty() {
        return Ok(Some(top_level.row_with_derived_ids(occurrence, &timestamp, time)));
    }
    read_own_fields(&mut occurrence, own);
    Ok(Some(Row { id, record, time, body: Body::Occurrence(occurrence.into()) }))
}

fn verdict(kind: VerdictKind, fields: Fields, scope: Scope) -> Verdict {
    let own = fields.inner("aictx");
    Verdict {
        kind,
        covers: fields.texts("covers"),
        scope,
        fix: own.parsed("fix"),
        fix_details: own.parsed("fix_details").unwrap_or_default(),
        attempt: own.parsed("attempt"),
        anchors: anchors(own),
        goal: own.text("goal"),
        by: own.text("by"),
    }
}

/// The part of an occurrence that is in the top-level fields.
fn occurrence(log: Log, fields: Fields, top_level: &TopLevel) -> Option<Occurrence> {
    match log {
        Log::Strategies => top_level.strategy(),
        Log::Failures => Some(top_level.failure()),
        Log::Handoffs => Some(top_level.handoff()),
        Log::Decisions => Some(top_level.decision()),
        // An unknown event may come from a later version, so it is skipped without a complaint.
        Log::Events => Some(Occurrence {
            kind: fields
                .parsed("event")
                .filter(|kind| matches!(kind, Kind::Note | Kind::Finding))?,
            summary: fields.text("text"),
            detail: fields.text("detail"),
            files: top_level.paths(&["related_paths"]),
            ..top_level.common()
        }),
    }
}

fn read_own_fields(occurrence: &mut Occurrence, own: Fields) {
    occurrence.source = own.text("source").as_str().into();
    occurrence.owner = own.text("owner");
    occurrence.origin = own.parsed("origin").unwrap_or_default();
    occurrence.folder = own.parsed("folder").unwrap_or_default();
    occurrence.task_id = own.text("task");
    occurrence.verified = own.flag("verified").unwrap_or(false);
    occurrence.pinned = own.flag("pinned").unwrap_or(false);
    occurrence.anchors = anchors(own);
    occurrence.failure = own.parsed("check");
    occurrence.patch = own.parsed("patch");
    match occurrence.kind {
        Kind::Failure => {
            occurrence.goal = own.text("goal");
            occurrence.tests = own.texts("tests");
        }
        Kind::Handoff => occurrence.commands = own.texts("commands"),
        _ => {}
    }
}

fn anchors(own: Fields) -> Vec<Anchor> {
    let anchors = own.items("anchors").iter().filter_map(|anchor| Anchor::deserialize(anchor).ok());
    anchors.filter(|anchor| !anchor.path.is_empty()).take(MOST_ANCHORS).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::RepoPath;
    use crate::store::encode;
    use crate::store::record::{FailureDetails, Fix, OccurrenceSource};

    fn decode(log: Log, object: Value) -> Result<Option<Row>, String> {
        let context = LogContext { log, root: Path::new("/repo"), is_users: false };
        rows(object, context).map(|mut rows| rows.pop())
    }

    fn path(text: &str) -> RepoPath {
        RepoPath::new(text).unwrap()
    }

    #[test]
    fn a_failure_and_its_verdict_read_back_as_they_were_written() {
        let anchor = Anchor { path: path("a.py"), symbol: Some("f".into()), ..Anchor::default() };
        let failure = Occurrence {
            kind: Kind::Failure,
            summary: "-150 != 150".into(),
            source: OccurrenceSource::Other("importer".into()),
            goal: "keep the sign".into(),
            task_type: "bug_fixing".into(),
            files: vec![path("a.py")],
            commands: vec!["pytest".into()],
            tests: vec!["pytest".into()],
            verified: true,
            anchors: vec![anchor.clone()],
            failure: Some(FailureDetails { ran: 3, ..FailureDetails::default() }),
            ..Occurrence::default()
        };
        let fix = Fix { summary: "Kept the sign".into(), ..Fix::default() };
        let verdict = Verdict { covers: vec!["r1".into()], ..Verdict::resolved(fix, vec![anchor]) };
        for body in [Body::Occurrence(failure.into()), Body::Verdict(verdict.into())] {
            let row = Row { id: "r1".into(), record: "failure::a".into(), time: Time(1500), body };
            let object = serde_json::from_str(&encode::line(&row).unwrap()).unwrap();
            assert_eq!(decode(Log::of_row(&row), object), Ok(Some(row)));
        }
    }

    #[test]
    fn a_row_without_our_fields_keeps_its_ids_when_its_status_is_rewritten() {
        let [open, resolved] = ["open", "resolved"].map(|status| {
            let object = json!({
                "failure_id": "failure::sign", "error_text": "boom", "status": status,
                "timestamp": "1970-01-01T00:00:02Z", "ineffective_commands": "pytest",
                "files_involved": ["/repo/src/a.py", "pytest", "src/a.py", "../b.py"],
            });
            decode(Log::Failures, object).unwrap().unwrap()
        });
        assert_eq!(open.id, resolved.id);
        assert_eq!((open.record.as_str(), open.time), ("failure::sign", Time(2000)));
        let occurrence = resolved.occurrence().unwrap();
        assert_eq!(occurrence.source, OccurrenceSource::Python);
        assert_eq!(occurrence.files, [path("src/a.py")]);
        assert_eq!(occurrence.anchors[0].address(), "src/a.py#");
        assert!(occurrence.finished);
    }

    #[test]
    fn an_unknown_event_is_skipped_and_a_row_without_text_is_an_error() {
        assert_eq!(decode(Log::Events, json!({"event": "pinned", "text": "a"})), Ok(None));
        assert_eq!(decode(Log::Strategies, json!({"task_text": "a", "success": false})), Ok(None));
        assert_eq!(
            decode(Log::Decisions, json!({"rationale": "a"})),
            Err("it has no text for a decision".into())
        );
    }

    #[test]
    fn a_row_in_the_repository_cannot_claim_user_scope() {
        let object = json!({"event": " Note ", "text": "a", "aictx": {"scope": "user"}});
        assert_eq!(decode(Log::Events, object).unwrap().unwrap().scope(), Scope::Repo);
    }
}
