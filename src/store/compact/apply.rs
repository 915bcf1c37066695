//! Reads the files that compaction covers, and rewrites those that change.

use itertools::Itertools;

use super::plan::{Compaction, File, Plan, Planner};
use crate::base::{IoContext, Result, fs};
use crate::store::cache::CacheFiles;
use crate::store::handle::Store;
use crate::store::journal::Mode;
use crate::store::layout::{Log, PRIVATE_TASKS, TASKS};
use crate::store::location::StoreLocation;
use crate::store::python::secrets::TaskRenames;

/// Folders whose JSON and JSON Lines files hold no records, but may hold secrets.
const OTHER_FOLDERS: &[&str] = &[
    TASKS,
    "tasks",
    PRIVATE_TASKS,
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
        let mut others = self.locations.of_other_worktrees();
        others.retain(|other| other.mode() != Mode::Portable);
        let of_repository = self.locations.of_repository().filter(|location| location.is_enabled());
        let of_user = self.locations.user.iter().filter(|user| user.worktree_id().is_some());
        let locations = of_repository.chain(&others).chain(of_user).unique_by(|it| it.folder());
        let locations = locations.collect_vec();
        let mut locks = Vec::new();
        if apply {
            for location in &locations {
                locks.push(location.open_for_writing()?);
            }
        }
        let files = locations.iter().flat_map(|location| self.list_files(location)).collect_vec();

        let mut planner = Planner::new(&self.root.path, TaskRenames::new(&self.tasks()));
        for file in files.iter().filter(|file| file.log == Some(Log::Events)) {
            with_lines(file, |lines| lines.for_each(|line| planner.note_tombstones(&line)))?;
        }
        let mut reports = Vec::new();
        for file in &files {
            let mut content = Vec::new();
            let keep = |line: &[u8]| content.extend(if apply { line } else { &[] });
            let mut plan = with_lines(file, |lines| planner.plan(file, lines, keep))?;
            if apply && plan.report.would_change && plan.report.invalid_rows == 0 {
                rewrite(file, &plan, &content)?;
                plan.report.changed = true;
            }
            let is_log = file.log.is_some() || file.name.ends_with(".events.jsonl");
            let is_listed = is_log && (!file.is_in_journal || plan.report.invalid_rows > 0);
            if is_listed || plan.report.would_change {
                reports.push(plan.report);
            }
        }
        if reports.iter().any(|report| report.changed) {
            // This rebuilds the cache now, so that it keeps no forgotten text either.
            self.generation()?;
            self.remove_pages();
            for other in self.locations.of_other_worktrees() {
                let _ = CacheFiles::lock(other.folder()).map(|cache| cache.remove());
            }
        }
        Ok(reports)
    }

    /// The logs of records come first, as `Planner::plan` needs.
    fn list_files(&self, location: &StoreLocation) -> Vec<File> {
        let logs = Log::ALL
            .into_iter()
            .flat_map(|log| [(log.path().to_owned(), Some(log)), (log.private_path(), Some(log))]);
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
            let is_in_journal = Some(location) == self.locations.journal.as_ref();
            files.push(File { name: self.root.shown(&path), path, log, is_in_journal });
        }
        files
    }
}

/// A log is read a line at a time, so its size does not matter.
fn with_lines<T>(
    file: &File,
    read: impl FnOnce(&mut dyn Iterator<Item = Vec<u8>>) -> T,
) -> Result<T> {
    let path = &file.path;
    let result = match file.is_one_value() {
        true => fs::read_whole(path).map(|bytes| read(&mut [bytes].into_iter())),
        false => fs::read_lines(path).and_then(|all| all.process_results(|mut it| read(&mut it))),
    };
    result.cannot("read", path)
}

/// A JSON file with nothing left in it is removed.
fn rewrite(old: &File, plan: &Plan, content: &[u8]) -> Result<()> {
    let path = &plan.path;
    if content.is_empty() && old.is_one_value() {
        fs::remove(path).cannot("remove", path)?;
    } else {
        fs::replace(path, content)?;
        fs::sync_folder(fs::folder_of(path))?;
    }
    if old.path != *path {
        fs::remove(&old.path).cannot("remove", &old.path)?;
    }
    Ok(())
}
