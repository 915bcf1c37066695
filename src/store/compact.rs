//! The only rewrite of a log: repeats, secrets and forgotten text go, and nothing else.

use std::path::PathBuf;

use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::Value;

use super::decode::Reading;
use super::location::StoreLocation;
use super::log::Log;
use super::task::{JOURNAL, THREADS, slug};
use super::write::LATEST_HANDOFF;
use super::{Body, Row, Store, VerdictKind, decode, encode, fields};
use crate::base::{IoContext, Result, fs, redact, store_dir};

/// Folders whose JSON and JSON Lines files hold no records, but may hold secrets.
const OTHER_FOLDERS: &[&str] = &[
    THREADS,
    "tasks",
    JOURNAL,
    "metrics",
    "continuity",
    "continuity/semantic_repo",
    "area_memory",
    "area_memory/areas",
    "failure_memory",
];

/// What compacting one file does, or would do.
#[derive(Debug, Default, Serialize)]
pub struct Compaction {
    pub path: String,
    pub rows_before: usize,
    pub rows_after: usize,
    pub duplicates_removed: usize,
    pub forgotten_removed: usize,
    pub invalid_rows: usize,
    pub secret_findings: Vec<Finding>,
    pub would_change: bool,
    pub changed: bool,
}

/// Where a secret is, and never what it is.
#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub path: String,
    pub line: usize,
    pub field: String,
    pub kind: String,
    pub action: &'static str,
}

struct File {
    path: PathBuf,
    name: String,
    log: Option<Log>,
    bytes: Vec<u8>,
}

impl File {
    /// With each old id of a task replaced, in its name and content. `None` if it holds none.
    fn with_ids(&self, renames: &[(String, String)]) -> Option<Self> {
        // Only a whole string or a whole name in a path is an id; its words may stand in any text.
        let rename = |text: &str| {
            let bounds = [("\"", "\""), ("/", ".json"), ("/", ".events.jsonl")];
            let pairs = renames.iter().flat_map(|(old, new)| {
                bounds.map(|(start, end)| [old, new].map(|id| format!("{start}{id}{end}")))
            });
            pairs.fold(text.to_owned(), |text, [old, new]| text.replace(&old, &new))
        };
        let text = std::str::from_utf8(&self.bytes).ok()?;
        let (name, renamed) = (rename(&self.name), rename(text));
        (renamed != text).then(|| Self {
            path: self.path.with_file_name(name.rsplit('/').next().unwrap_or_default()),
            name,
            log: self.log,
            bytes: renamed.into_bytes(),
        })
    }
}

impl Store {
    /// A file with a line that cannot be read is left as it is.
    pub fn compact(&self, apply: bool) -> Result<Vec<Compaction>> {
        let locations: Vec<&StoreLocation> = self
            .locations
            .of_repository()
            .filter(|home| home.is_enabled())
            .chain(self.locations.user.iter().filter(|user| user.worktree_id().is_some()))
            .collect();
        let _held: Vec<_> = locations
            .iter()
            .filter(|_| apply)
            .map(|home| home.open_for_writing())
            .collect::<Result<_>>()?;
        let files: Vec<File> = locations
            .iter()
            .map(|home| self.files_of(home))
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect();
        let events = files.iter().filter(|file| file.log == Some(Log::Events));
        let objects = events
            .flat_map(|file| file.bytes.split(|byte| *byte == b'\n'))
            .flat_map(|line| fields::objects(line).0);
        let verdicts =
            objects.filter_map(|object| self.decode(object, Log::Events)?.verdict().cloned());
        let forgotten: FxHashSet<String> =
            verdicts.filter(|v| v.kind == VerdictKind::Forgotten).flat_map(|v| v.covers).collect();

        let renames = self.secret_task_ids();
        let mut gone = FxHashSet::default();
        let mut done = Vec::new();
        for file in &files {
            let renamed = file.with_ids(&renames);
            let (old_path, file) = (&file.path, renamed.as_ref().unwrap_or(file));
            let (mut compaction, content) = self.compacted(file, &forgotten, &mut gone);
            if renamed.is_some() {
                let (path, field, kind) = (file.name.clone(), "task_id".into(), "slug".into());
                compaction.secret_findings.push(Finding {
                    path,
                    line: 1,
                    field,
                    kind,
                    action: "redact",
                });
                compaction.would_change = true;
            }
            if apply && compaction.would_change && compaction.invalid_rows == 0 {
                match content.is_empty() && file.name.ends_with(".json") {
                    true => std::fs::remove_file(&file.path).cannot("remove", &file.path)?,
                    false => fs::replace(&file.path, &content)
                        .and_then(|()| fs::sync_folder(fs::folder_of(&file.path)))?,
                }
                if *old_path != file.path {
                    std::fs::remove_file(old_path).cannot("remove", old_path)?;
                }
                compaction.changed = true;
            }
            done.extend(
                (file.log.is_some()
                    || file.name.ends_with(".events.jsonl")
                    || compaction.would_change)
                    .then_some(compaction),
            );
        }
        if done.iter().any(|compaction| compaction.changed) {
            // The cache is built again now, so that it keeps no forgotten text either.
            self.generation()?;
            self.drop_pages();
        }
        Ok(done)
    }

    /// The Python tool's id of a task is a slug of its goal, secret and all. Each comes with a new id.
    fn secret_task_ids(&self) -> Vec<(String, String)> {
        let rename = |task: super::task::Task| {
            let (before, _) = &task.goal.split_once(redact::MARKER)?;
            let words = Some(slug(before) + "-").filter(|words| words != "-").unwrap_or_default();
            let (start, rest) = task.id.split_at(task.id.find(&words)? + words.len());
            // An id that a person chose holds nothing of the goal, and one word of letters is no secret.
            let is_slug = !words.is_empty()
                || (rest.len() >= 16 && rest.contains(|c: char| c.is_ascii_digit()));
            (is_slug && !rest.contains("redacted") && rest.len() >= 6).then(|| {
                (
                    task.id.clone(),
                    format!(
                        "{start}redacted-{:.8}",
                        crate::base::hash::id_of(&[start, &task.goal])
                    ),
                )
            })
        };
        self.tasks().into_iter().filter_map(rename).collect()
    }

    /// The logs of records come first.
    fn files_of(&self, home: &StoreLocation) -> Result<Vec<File>> {
        let logs = Log::ALL
            .into_iter()
            .flat_map(|log| [(log.path().to_owned(), Some(log)), (log.journal_path(), Some(log))]);
        let mut names: Vec<(String, Option<Log>)> = logs.collect();
        for folder in OTHER_FOLDERS {
            let mut found = home.names_in(folder);
            found.retain(|name| {
                (name.ends_with(".json") || name.ends_with(".jsonl"))
                    && names.iter().all(|(known, _)| known != name)
            });
            names.extend(found.into_iter().map(|name| (name, None)));
        }
        let read = |(relative, log): (String, Option<Log>)| {
            let path = store_dir::existing(&home.0, &relative).filter(|path| path.is_file())?;
            let name = self.root.shown(&path);
            Some(fs::read_whole(&path).cannot("read", &path).map(|bytes| File {
                path,
                name,
                log,
                bytes,
            }))
        };
        names.into_iter().filter_map(read).collect()
    }

    fn decode(&self, object: Value, log: Log) -> Option<Row> {
        decode::row(object, Reading { log, root: &self.root.path, is_users: false }).ok()?
    }

    /// `gone` gathers the summaries that have been erased, so that `handoff.json` follows its log.
    fn compacted(
        &self,
        file: &File,
        forgotten: &FxHashSet<String>,
        gone: &mut FxHashSet<String>,
    ) -> (Compaction, Vec<u8>) {
        let mut compaction = Compaction { path: file.name.clone(), ..Compaction::default() };
        let is_whole = file.name.ends_with(".json");
        let lines: Vec<&[u8]> = if is_whole {
            vec![&file.bytes]
        } else {
            file.bytes.split_inclusive(|byte| *byte == b'\n').collect()
        };
        let (mut content, mut seen) = (Vec::new(), FxHashSet::default());
        for (index, line) in lines.into_iter().enumerate() {
            let (objects, fault) = fields::objects(line);
            compaction.invalid_rows += usize::from(fault.is_some());
            let alone = objects.len() == 1;
            for mut object in objects {
                compaction.rows_before += 1;
                let row = file.log.and_then(|log| self.decode(object.clone(), log));
                let found = redact::findings(&mut object);
                let is_rewritten = decode::hide_slugged_secrets(&mut object) | !found.is_empty();
                let finding = |(field, kind)| Finding {
                    path: file.name.clone(),
                    line: index + 1,
                    field,
                    kind,
                    action: "redact",
                };
                compaction.secret_findings.extend(found.into_iter().map(finding));
                let is_stale_copy = file.name.ends_with(LATEST_HANDOFF)
                    && object["summary"].as_str().is_some_and(|s| gone.contains(s));
                let mut sorted = object.clone();
                sorted.sort_all_objects();
                if is_stale_copy || row.as_ref().is_some_and(|row| is_forgotten(row, forgotten)) {
                    gone.extend(
                        row.as_ref().and_then(Row::occurrence).map(|entry| entry.summary.clone()),
                    );
                    compaction.forgotten_removed += 1;
                } else if !seen.insert(sorted.to_string()) && !file.name.contains("/metrics/") {
                    compaction.duplicates_removed += 1;
                } else if alone && !is_rewritten {
                    content.extend(line);
                    compaction.rows_after += 1;
                } else {
                    content.extend(
                        if is_whole {
                            format!("{object:#}\n")
                        } else {
                            encode::text(object) + "\n"
                        }
                        .bytes(),
                    );
                    compaction.rows_after += 1;
                }
                compaction.would_change |= is_rewritten;
            }
        }
        compaction.would_change |= compaction.rows_after != compaction.rows_before;
        (compaction, content)
    }
}

/// A tombstone stays, so that a copy of the row that a merge brings back is still forgotten.
fn is_forgotten(row: &Row, forgotten: &FxHashSet<String>) -> bool {
    match &row.body {
        Body::Occurrence(_) => forgotten.contains(&row.id),
        Body::Verdict(verdict) => {
            verdict.kind != VerdictKind::Forgotten
                && !verdict.covers.is_empty()
                && verdict.covers.iter().all(|id| forgotten.contains(id))
        }
    }
}
