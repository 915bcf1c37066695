//! Reads the files that compaction covers, and rewrites those that change.

use std::path::Path;

use itertools::Itertools;

use super::plan::{Compaction, File, Plan, Planner};
use crate::base::{IoContext, Result, fs};
use crate::store::handle::Store;
use crate::store::layout::{Log, TASK_JOURNAL, TASKS};
use crate::store::location::StoreLocation;
use crate::store::python::secrets::TaskRenames;

/// Folders whose JSON and JSON Lines files hold no records, but may hold secrets.
const OTHER_FOLDERS: &[&str] = &[
    TASKS,
    "tasks",
    TASK_JOURNAL,
    "metrics",
    "continuity",
    "continuity/semantic_repo",
    "area_memory",
    "area_memory/areas",
    "failure_memory",
];

impl Store {
    /// Reports on every log, and on each other file that compaction would change. With `apply` it
    /// also rewrites them, except a file that has an unreadable line.
    pub fn compact(&self, apply: bool) -> Result<Vec<Compaction>> {
        let of_repository = self.locations.of_repository().filter(|location| location.is_enabled());
        let of_user = self.locations.user.iter().filter(|user| user.worktree_id().is_some());
        let locations: Vec<&StoreLocation> = of_repository.chain(of_user).collect();
        let mut locks = Vec::new();
        if apply {
            for location in &locations {
                locks.push(location.open_for_writing()?);
            }
        }
        let files: Vec<File> = locations
            .iter()
            .map(|location| self.read_files(location))
            .flatten_ok()
            .try_collect()?;

        let mut planner = Planner::new(&self.root.path, &files, TaskRenames::new(&self.tasks()));
        let mut reports = Vec::new();
        for file in &files {
            let mut plan = planner.plan(file);
            if apply && plan.report.would_change && plan.report.invalid_rows == 0 {
                rewrite(&file.path, &plan)?;
                plan.report.changed = true;
            }
            let is_log = file.log.is_some() || file.name.ends_with(".events.jsonl");
            if is_log || plan.report.would_change {
                reports.push(plan.report);
            }
        }
        if reports.iter().any(|report| report.changed) {
            // This rebuilds the cache now, so that it keeps no forgotten text either.
            self.generation()?;
            self.remove_pages();
        }
        Ok(reports)
    }

    /// The logs of records come first, as `Planner::plan` needs.
    fn read_files(&self, location: &StoreLocation) -> Result<Vec<File>> {
        let logs = Log::ALL
            .into_iter()
            .flat_map(|log| [(log.path().to_owned(), Some(log)), (log.journal_path(), Some(log))]);
        let others = OTHER_FOLDERS
            .iter()
            .flat_map(|folder| location.list(folder))
            .filter(|relative| relative.ends_with(".json") || relative.ends_with(".jsonl"))
            .map(|relative| (relative, None));
        let mut files = Vec::new();
        for (relative, log) in logs.chain(others).unique_by(|(relative, _)| relative.clone()) {
            let Some(path) = location.existing(&relative).filter(|path| path.is_file()) else {
                continue;
            };
            let bytes = fs::read_whole(&path).cannot("read", &path)?;
            files.push(File { name: self.root.shown(&path), path, log, bytes });
        }
        Ok(files)
    }
}

/// A JSON file with nothing left in it is removed.
fn rewrite(old_path: &Path, plan: &Plan) -> Result<()> {
    let path = &plan.path;
    if plan.content.is_empty() && plan.report.path.ends_with(".json") {
        std::fs::remove_file(path).cannot("remove", path)?;
    } else {
        fs::replace(path, &plan.content)?;
        fs::sync_folder(fs::folder_of(path))?;
    }
    if old_path != path {
        std::fs::remove_file(old_path).cannot("remove", old_path)?;
    }
    Ok(())
}
