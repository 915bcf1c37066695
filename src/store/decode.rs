//! JSON as rows, whether we wrote it or the Python tool did.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::fields::Fields;
use super::log::Log;
use super::{Anchor, Body, Kind, MOST_ANCHORS, Occurrence, Row, Scope, Verdict};
use crate::base::{RepoPath, Time, distinct, hash, redact};

/// The `source` of a row that has none of our fields.
const FOREIGN_SOURCE: &str = "python";

/// What a reader knows besides the row.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub log: Log,
    pub root: &'a Path,
    pub is_users: bool,
}

/// `Ok(None)` is a valid row that is no record. An error says what the row lacks.
pub fn row(mut value: Value, reading: Reading) -> Result<Option<Row>, String> {
    redact::json(&mut value);
    hide_slugged_secrets(&mut value);
    if let Some(Value::String(event)) = value.get_mut("event") {
        *event = event.trim().to_lowercase();
    }
    let fields = Fields(&value);
    let ours = fields.inner("aictx");
    // A pulled row cannot claim to be the user's own.
    let scope = match ours.parsed("scope") {
        _ if reading.is_users => Scope::User,
        Some(Scope::Session) => Scope::Session,
        _ => Scope::Repo,
    };
    let stamp = fields.first_text(&["timestamp", "updated_at", "created_at"]);
    let time = ours.parsed("time_ms").or_else(|| Time::parse(&stamp)).unwrap_or_default();
    let (mut id, mut record) = (ours.text("row_id"), ours.text("record_id"));

    if let Some(ruling) = fields.parsed("event").filter(|_| reading.log == Log::Events) {
        let (covers, fix) = (fields.texts("covers"), ours.parsed("fix"));
        let verdict = Verdict {
            kind: ruling,
            covers,
            scope,
            fix,
            anchors: anchors(ours),
            goal: ours.text("goal"),
        };
        return Ok(Some(Row { id, record, time, body: Body::Verdict(verdict.into()) }));
    }
    let Some(mut entry) = shared_fields(fields, reading) else { return Ok(None) };
    if entry.summary.is_empty() {
        return Err(format!("it has no text to make a {} of", entry.kind.name()));
    }
    entry.scope = scope;
    if id.is_empty() || record.is_empty() {
        // Not the status or the counts: the Python tool rewrites those.
        let own_id = fields.first_text(&["failure_id", "signature"]);
        let files = entry.files.iter().map(|file| file.name()).collect::<Vec<_>>().join("\n");
        id = hash::id_of(&[
            entry.kind.name(),
            &own_id,
            &entry.execution,
            &stamp,
            &entry.summary,
            &files,
        ]);
        record = match entry.kind {
            Kind::Failure if !own_id.is_empty() => own_id,
            Kind::Strategy if !entry.execution.is_empty() => entry.execution.clone(),
            kind => kind.id(&id),
        };
        entry.source = FOREIGN_SOURCE.into();
        let files = if entry.edited.is_empty() { &entry.files } else { &entry.edited };
        let whole = |path: &RepoPath| Anchor { path: path.clone(), ..Anchor::default() };
        let anchored = if entry.kind == Kind::Handoff { 0 } else { MOST_ANCHORS };
        entry.anchors = files.iter().take(anchored).map(whole).collect();
    } else {
        read_own_fields(&mut entry, ours);
    }
    Ok(Some(Row { id, record, time, body: Body::Occurrence(entry.into()) }))
}

/// The Python tool makes ids and fingerprints from slugs of an error, so they repeat any secret in
/// it. In a redacted row whose error held one, they become a hash. Says whether that changed the row.
pub fn hide_slugged_secrets(row: &mut Value) -> bool {
    let error_keys = ["error_text", "symptoms", "error_events", "attempted_fix_summary"];
    let had_secret = error_keys
        .iter()
        .filter_map(|key| row.get(key))
        .any(|error| error.to_string().contains(redact::MARKER));
    if !had_secret || row.get("aictx").is_some() {
        return false;
    }
    let before = row.clone();
    let slug = hash::id_of(&[&Fields(row).first_text(&error_keys)]);
    let events = row.get_mut("error_events").and_then(Value::as_array_mut).into_iter().flatten();
    events
        .filter_map(|event| event.get_mut("fingerprint"))
        .for_each(|print| *print = slug.clone().into());
    let id = Kind::Failure.id(&slug);
    for (key, value) in [
        ("failure_id", id.into()),
        ("signature", slug.clone().into()),
        ("failure_signature", slug.clone().into()),
        ("error_fingerprints", [slug].into()),
    ] {
        if let Some(field) = row.get_mut(key) {
            *field = value;
        }
    }
    *row != before
}

fn shared_fields(fields: Fields, reading: Reading) -> Option<Occurrence> {
    let command_keys =
        ["commands_executed", "tests_executed", "tests_observed", "ineffective_commands"];
    let commands: Vec<String> = command_keys.iter().flat_map(|key| fields.texts(key)).collect();
    let paths = |keys: &[&str]| paths(fields, keys, &commands, reading.root);
    let base = Occurrence { task_type: fields.text("task_type"), ..Occurrence::default() };
    Some(match reading.log {
        // Every failed run of the Python tool also leaves a row in the log of failures.
        Log::Strategies if fields.flag("is_failure") == Some(true) => return None,
        Log::Strategies if fields.flag("success") == Some(false) => return None,
        Log::Strategies => Occurrence {
            kind: Kind::Strategy,
            summary: fields.first_text(&["task_text", "task_id"]),
            goal: fields.text("task_text"),
            detail: fields.text("why_it_worked"),
            execution: fields.text("task_id"),
            files: paths(&["files_edited", "entry_points", "files_used"]),
            edited: paths(&["files_edited"]),
            commands: fields.texts("commands_executed"),
            tests: fields.texts("tests_executed"),
            errors: fields.texts("notable_errors"),
            ..base
        },
        Log::Failures => Occurrence {
            kind: Kind::Failure,
            summary: fields.first_text(&["error_text", "symptoms", "signature", "failure_id"]),
            detail: fields.text("attempted_fix_summary"),
            execution: fields.text("last_execution_id"),
            files: paths(&["files_involved", "related_paths"]),
            commands: distinct(
                [fields.texts("failed_command"), fields.texts("ineffective_commands")].concat(),
            ),
            errors: fields.texts("symptoms"),
            finished: fields.text("status") == "resolved",
            ..base
        },
        Log::Handoffs => Occurrence {
            kind: Kind::Handoff,
            summary: fields.first_text(&["summary", "completed", "reason", "next_steps"]),
            goal: fields.text("reason"),
            execution: fields.first_text(&["execution_id", "source_execution_id"]),
            files: paths(&["recommended_starting_points"]),
            tests: fields.texts("tests_observed"),
            errors: fields.texts("blocked"),
            next_steps: fields.texts("next_steps"),
            finished: fields.text("status") == "resolved",
            ..base
        },
        Log::Decisions => Occurrence {
            kind: Kind::Decision,
            summary: fields.first_text(&["decision", "title"]),
            detail: fields.text("rationale"),
            execution: fields.text("execution_id"),
            files: paths(&["related_paths"]),
            ..base
        },
        // An event that this version does not know is a later version's, and no fault.
        Log::Events => Occurrence {
            kind: fields
                .parsed("event")
                .filter(|kind| matches!(kind, Kind::Note | Kind::Finding))?,
            summary: fields.text("text"),
            detail: fields.text("detail"),
            files: paths(&["related_paths"]),
            ..base
        },
    })
}

fn read_own_fields(entry: &mut Occurrence, ours: Fields) {
    entry.source = ours.text("source");
    entry.owner = ours.text("owner");
    entry.origin = ours.parsed("origin").unwrap_or_default();
    entry.folder = ours.parsed("folder").unwrap_or_default();
    entry.task_id = ours.text("task");
    entry.verified = ours.flag("verified").unwrap_or(false);
    entry.anchors = anchors(ours);
    entry.failure = ours.parsed("check");
    match entry.kind {
        Kind::Failure => (entry.goal, entry.tests) = (ours.text("goal"), ours.texts("tests")),
        Kind::Handoff => entry.commands = ours.texts("commands"),
        _ => {}
    }
}

fn anchors(ours: Fields) -> Vec<Anchor> {
    let anchors =
        ours.items("anchors").iter().filter_map(|anchor| Anchor::deserialize(anchor).ok());
    anchors.filter(|anchor| !anchor.path.is_empty()).take(MOST_ANCHORS).collect()
}

/// The Python tool's lists of paths also hold test commands, and absolute paths.
fn paths(fields: Fields, keys: &[&str], commands: &[String], root: &Path) -> Vec<RepoPath> {
    let listed = keys.iter().flat_map(|key| fields.texts(key));
    let inside = |text: String| match Path::new(&text).strip_prefix(root) {
        Ok(relative) => RepoPath::new(relative.to_str()?),
        Err(_) if !text.starts_with('/') || Path::new(&text).exists() => RepoPath::new(&text),
        // The repository has moved since, so the path is known by its ending.
        Err(_) => {
            let mut endings = text
                .match_indices('/')
                .skip(1)
                .filter_map(|(at, _)| RepoPath::new(&text[at + 1..]));
            endings.find(|path| path.on_disk(root).is_some_and(|file| file.is_file()))
        }
    };
    let paths = listed.filter(|text| !commands.contains(text)).filter_map(inside);
    distinct(paths.filter(|path| !path.is_empty()))
}
