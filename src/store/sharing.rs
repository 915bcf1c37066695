//! Portable mode: which files of the store git tracks, and the blocks that tell git so.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::log::Log;
use super::task::{JOURNAL, THREADS};
use super::{Store, log};
use crate::base::managed_block::{Edit, Markers};
use crate::base::root::{INIT_MARKER, STORE_FOLDER};
use crate::base::{Result, distinct, fs, store_dir};

pub const IGNORE: Markers =
    Markers { start: "# AICTX:START gitignore", end: "# AICTX:END gitignore" };
pub const ATTRIBUTES: Markers =
    Markers { start: "# AICTX:START gitattributes", end: "# AICTX:END gitattributes" };
/// Whole files that travel with the logs. They rarely change, so they merge as any file does.
const SETTINGS: [&str; 6] = [
    INIT_MARKER,
    super::location::FORMAT_FILE,
    "repo_map/config.json",
    "config.json",
    "recipes/*.json",
    "sessions/*/manifest.json",
];
/// What the Python tool commits and we only export: two clones would conflict over them.
pub const SNAPSHOTS: [&str; 3] =
    ["tasks/threads/*.json", "area_memory/areas/*.json", "continuity/semantic_repo/*.json"];

fn merged_logs() -> Vec<String> {
    let logs = Log::ALL
        .iter()
        .map(|log| log.path().to_owned())
        .chain([format!("{THREADS}/*.events.jsonl"), "sessions/*/*.jsonl".into()]);
    logs.map(|log| format!("{STORE_FOLDER}/{log}")).collect()
}

fn portable_patterns() -> Vec<String> {
    merged_logs().into_iter().chain(SETTINGS.map(|file| format!("{STORE_FOLDER}/{file}"))).collect()
}

/// Git looks inside a folder only if that is not ignored, so each level is opened and closed again.
fn ignore_rules() -> String {
    let rules = portable_patterns().into_iter().flat_map(|pattern| {
        let folders = pattern.match_indices('/').flat_map(|(end, _)| {
            [format!("!{}/", &pattern[..end]), format!("{}/*", &pattern[..end])]
        });
        folders.chain([format!("!{pattern}")]).collect::<Vec<_>>()
    });
    format!("# mode: portable-continuity\n{}", distinct(rules).join("\n"))
}

/// The content of `portability.json`.
pub fn state(portable: bool) -> Value {
    if !portable {
        return json!({"version": 1, "enabled": false, "mode": "local-only", "policy_version": 2});
    }
    let local =
        ["cache/**", "local/**", "metrics/**", "tasks/active.json", "continuity/handoff.json"]
            .into_iter()
            .chain(SNAPSHOTS);
    json!({
        "version": 1, "enabled": true, "mode": "portable-continuity", "policy_version": 2, "profile": "team-safe",
        "portable_patterns": portable_patterns(),
        "local_only_patterns": Vec::from_iter(local.map(|pattern| format!("{STORE_FOLDER}/{pattern}"))),
        "merge_policy": {
            "transport": "git", "external_tool_required": false, "jsonl_merge_driver": "union",
            "portable_jsonl_patterns": merged_logs(), "managed_gitattributes": ".gitattributes",
        },
    })
}

impl Store {
    pub fn is_portable(&self) -> bool {
        self.locations.own.is_portable()
    }

    /// What `.gitignore` and `.gitattributes` need for a mode. A local store hides itself, so it
    /// needs a block only in place of one that is there.
    pub fn block_edits(&self, portable: bool) -> Result<[(PathBuf, Edit); 2]> {
        let (ignore, attributes) =
            (self.root.path.join(".gitignore"), self.root.path.join(".gitattributes"));
        let local = IGNORE.is_in(&ignore).then(|| format!("# mode: local-only\n{STORE_FOLDER}/"));
        let rules = if portable { Some(ignore_rules()) } else { local };
        let unions: String =
            merged_logs().iter().map(|log| format!("{log} merge=union\n")).collect();
        let unions = portable.then(|| format!("# profile: team-safe\n{unions}"));
        let plan = |markers: &Markers, path: PathBuf, body: Option<String>| match body.is_none()
            && !markers.is_in(&path)
        {
            true => Ok((path, Edit { old: None, new: None })),
            false => markers.plan(&path, body.as_deref()).map(|edit| (path, edit)),
        };
        Ok([plan(&IGNORE, ignore, rules)?, plan(&ATTRIBUTES, attributes, unions)?])
    }

    pub fn init_would_change(&self, portable: bool, edit_blocks: bool) -> Result<Vec<PathBuf>> {
        self.root.require_repository()?;
        let edits = if edit_blocks { Vec::from(self.block_edits(portable)?) } else { Vec::new() };
        let home = &self.locations.own;
        let marker =
            (home.read_json(INIT_MARKER) != Some(state(portable))).then(|| home.path(INIT_MARKER));
        Ok(edits
            .into_iter()
            .filter(|(_, edit)| edit.changes())
            .map(|(path, _)| path)
            .chain(marker)
            .collect())
    }

    /// Marks the root and sets the mode. Gives the files that changed.
    pub fn init(&self, portable: bool, edit_blocks: bool) -> Result<Vec<PathBuf>> {
        self.root.require_repository()?;
        let edits = if edit_blocks { Vec::from(self.block_edits(portable)?) } else { Vec::new() };
        let home = &self.locations.own;
        let lock = home.open_for_writing()?;
        home.mark_format(&lock)?;
        if portable && !home.is_portable() {
            self.journal_what_is_there()?;
        }
        let mut changed = Vec::new();
        for (path, edit) in edits.into_iter().filter(|(_, edit)| edit.changes()) {
            edit.apply(&path)?;
            changed.push(path);
        }
        if home.read_json(INIT_MARKER) != Some(state(portable)) {
            home.write_json(INIT_MARKER, &state(portable))?;
            changed.push(home.path(INIT_MARKER));
        }
        drop(lock);
        // Opening it again brings the store's own ignore file in step with the mode.
        home.open_for_writing().map(|_| changed)
    }

    /// From here on git may rewrite the logs, so the rows from before go to the journal too.
    fn journal_what_is_there(&self) -> Result<()> {
        let root = &self.root.path;
        let tasks = self.tasks().into_iter().map(|task| format!("{}.events.jsonl", task.id));
        let tasks = tasks.map(|name| (format!("{THREADS}/{name}"), format!("{JOURNAL}/{name}")));
        for (log, journal) in
            Log::ALL.iter().map(|log| (log.path().to_owned(), log.journal_path())).chain(tasks)
        {
            let rows = self.locations.own.rows(&log).into_iter().map(|mut row| {
                super::decode::hide_slugged_secrets(&mut row);
                super::encode::text(row) + "\n"
            });
            let rows: String = rows.collect();
            if !rows.is_empty() {
                log::append(&store_dir::make_room_for(root, &journal)?, &rows)?;
            }
        }
        fs::replace(&store_dir::make_room_for(root, super::write::WAS_PORTABLE)?, b"")
    }

    /// The snapshots that git tracks, which the Python tool committed.
    pub fn tracked_snapshots(&self) -> Vec<String> {
        let folders = SNAPSHOTS
            .map(|pattern| format!("{STORE_FOLDER}/{}", pattern.trim_end_matches("*.json")));
        let tracked = self.root.git.as_ref().and_then(|git| {
            git.paths(&["ls-files", "-z", "--", &folders[0], &folders[1], &folders[2]]).ok()
        });
        tracked
            .into_iter()
            .flatten()
            .filter(|path| path.ends_with(".json"))
            .map(|path| path.to_string())
            .collect()
    }
}

/// The command that stops git from tracking them, and leaves the files.
pub fn untrack_command() -> String {
    let patterns = SNAPSHOTS.map(|pattern| format!("'{STORE_FOLDER}/{pattern}'"));
    format!("git rm --cached --ignore-unmatch {}", patterns.join(" "))
}
