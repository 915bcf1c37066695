//! Reading the top-level fields of a row, whether the Python tool wrote them or we did.

use std::path::Path;

use itertools::Itertools;

use crate::base::{RepoPath, Time, hash, path};
use crate::store::fields::Fields;
use crate::store::record::{Anchor, Body, Kind, MOST_ANCHORS, Occurrence, OccurrenceSource, Row};

const COMMAND_KEYS: [&str; 4] =
    ["commands_executed", "tests_executed", "tests_observed", "ineffective_commands"];

/// The top-level fields of one row.
pub struct TopLevel<'a> {
    fields: Fields<'a>,
    root: &'a Path,
    /// Every command that the row names.
    commands: Vec<String>,
}

impl<'a> TopLevel<'a> {
    pub fn new(fields: Fields<'a>, root: &'a Path) -> Self {
        let commands = COMMAND_KEYS.iter().flat_map(|key| fields.texts(key)).collect();
        Self { fields, root, commands }
    }

    /// An occurrence with only the fields that every kind has.
    pub fn common(&self) -> Occurrence {
        Occurrence { task_type: self.fields.text("task_type"), ..Occurrence::default() }
    }

    /// `None` for a failed execution, which the Python tool also writes to the log of failures.
    pub fn strategy(&self) -> Option<Occurrence> {
        let fields = self.fields;
        if fields.flag("is_failure") == Some(true) || fields.flag("success") == Some(false) {
            return None;
        }
        Some(Occurrence {
            kind: Kind::Strategy,
            summary: fields.first_text(&["task_text", "task_id"]),
            goal: fields.text("task_text"),
            detail: fields.text("why_it_worked"),
            execution: fields.text("task_id"),
            files: self.paths(&["files_edited", "entry_points", "files_used"]),
            edited: self.paths(&["files_edited"]),
            commands: fields.texts("commands_executed"),
            tests: fields.texts("tests_executed"),
            errors: fields.texts("notable_errors"),
            ..self.common()
        })
    }

    pub fn failure(&self) -> Occurrence {
        let fields = self.fields;
        let commands = ["failed_command", "ineffective_commands"].map(|key| fields.texts(key));
        Occurrence {
            kind: Kind::Failure,
            summary: fields.first_text(&["error_text", "symptoms", "signature", "failure_id"]),
            detail: fields.text("attempted_fix_summary"),
            execution: fields.text("last_execution_id"),
            files: self.paths(&["files_involved", "related_paths"]),
            commands: commands.into_iter().flatten().unique().collect(),
            errors: fields.texts("symptoms"),
            finished: fields.text("status") == "resolved",
            ..self.common()
        }
    }

    pub fn handoff(&self) -> Occurrence {
        let fields = self.fields;
        Occurrence {
            kind: Kind::Handoff,
            summary: fields.first_text(&["summary", "completed", "reason", "next_steps"]),
            goal: fields.text("reason"),
            execution: fields.first_text(&["execution_id", "source_execution_id"]),
            files: self.paths(&["recommended_starting_points"]),
            tests: fields.texts("tests_observed"),
            errors: fields.texts("blocked"),
            next_steps: fields.texts("next_steps"),
            finished: fields.text("status") == "resolved",
            ..self.common()
        }
    }

    pub fn decision(&self) -> Occurrence {
        let fields = self.fields;
        Occurrence {
            kind: Kind::Decision,
            summary: fields.first_text(&["decision", "title"]),
            detail: fields.text("rationale"),
            execution: fields.text("execution_id"),
            files: self.paths(&["related_paths"]),
            ..self.common()
        }
    }

    /// The repository's files in some lists. The Python tool's lists of paths also hold test
    /// commands and absolute paths.
    pub fn paths(&self, keys: &[&str]) -> Vec<RepoPath> {
        keys.iter()
            .flat_map(|key| self.fields.texts(key))
            .filter(|text| !self.commands.contains(text))
            .filter_map(|text| self.repo_path(&text))
            .filter(|path| !path.is_empty())
            .unique()
            .collect()
    }

    fn repo_path(&self, text: &str) -> Option<RepoPath> {
        if let Ok(relative) = Path::new(text).strip_prefix(self.root) {
            return RepoPath::new(relative.to_str()?);
        }
        let exists = || !path::is_on_network(text.as_ref()) && Path::new(text).exists();
        if !path::is_absolute_anywhere(text) || exists() {
            return RepoPath::new(text);
        }
        // The repository has moved since, so take the longest ending that names one of its files.
        let text = text.replace('\\', "/");
        let slashes = text.match_indices('/').skip(1);
        let mut endings = slashes.filter_map(|(at, _)| RepoPath::new(&text[at + 1..]));
        endings.find(|path| path.on_disk(self.root).is_some_and(|file| file.is_file()))
    }

    /// Completes a row that has none of our own fields. Its ids are derived from its content, and
    /// it is anchored to whole files.
    pub fn row_with_derived_ids(
        &self,
        mut occurrence: Occurrence,
        timestamp: &str,
        time: Time,
    ) -> Row {
        let Occurrence { kind, execution, summary, files, edited, .. } = &occurrence;
        let failure_id = self.fields.first_text(&["failure_id", "signature"]);
        let file_names = files.iter().map(|file| file.name()).join("\n");
        // The status and the counts are left out, because the Python tool rewrites those.
        let id =
            hash::id_of(&[kind.name(), &failure_id, execution, timestamp, summary, &file_names]);
        let record = match kind {
            Kind::Failure if !failure_id.is_empty() => failure_id,
            Kind::Strategy if !execution.is_empty() => execution.clone(),
            kind => kind.id(&id),
        };
        if *kind != Kind::Handoff {
            let anchored = if edited.is_empty() { files } else { edited };
            let whole_file = |path: &RepoPath| Anchor { path: path.clone(), ..Anchor::default() };
            occurrence.anchors = anchored.iter().take(MOST_ANCHORS).map(whole_file).collect();
        }
        occurrence.source = OccurrenceSource::Python;
        Row { id, record, time, body: Body::Occurrence(occurrence.into()) }
    }
}
