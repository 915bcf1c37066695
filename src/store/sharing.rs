//! Portable mode, in which git tracks the logs: switching it on or off, and the blocks that it needs
//! in `.gitignore` and `.gitattributes`.

use std::path::PathBuf;

use itertools::Itertools;

use super::handle::Store;
use super::layout::{Log, PRIVATE_TASKS, TASKS, task_log};
use super::python::PortabilityState;
use super::{journal, layout};
use crate::base::managed_block::{Edit, Markers};
use crate::base::root::INIT_MARKER;
use crate::base::store_dir::STORE_FOLDER;
use crate::base::{Result, json};

/// The lines around our block in `.gitignore`.
pub const IGNORE: Markers =
    Markers { start: "# AICTX:START gitignore", end: "# AICTX:END gitignore" };
/// The lines around our block in `.gitattributes`.
pub const ATTRIBUTES: Markers =
    Markers { start: "# AICTX:START gitattributes", end: "# AICTX:END gitattributes" };

impl Store {
    pub fn is_portable(&self) -> bool {
        self.locations.own.is_portable()
    }

    /// The edits that `.gitignore` and `.gitattributes` need for a mode, in that order. A store
    /// that is not portable has an ignore file of its own, so it only replaces an existing block.
    pub fn block_edits(&self, portable: bool) -> Result<[(PathBuf, Edit); 2]> {
        let gitignore = self.root.path.join(".gitignore");
        let gitattributes = self.root.path.join(".gitattributes");
        let ignore_block = if portable {
            Some(portable_ignore_block())
        } else {
            IGNORE.is_in(&gitignore).then(|| format!("# mode: local-only\n{STORE_FOLDER}/"))
        };
        let attributes_block = portable.then(portable_attributes_block);
        Ok([
            plan_block(&IGNORE, gitignore, ignore_block)?,
            plan_block(&ATTRIBUTES, gitattributes, attributes_block)?,
        ])
    }

    /// The files that [`Store::init`] would change.
    pub fn init_would_change(&self, portable: bool, edit_blocks: bool) -> Result<Vec<PathBuf>> {
        self.root.require_repository()?;
        let edits = self.needed_edits(portable, edit_blocks)?;
        let mut changed: Vec<PathBuf> = edits.into_iter().map(|(path, _)| path).collect();
        if !self.has_state_file(portable) {
            changed.push(self.locations.own.path(INIT_MARKER));
        }
        Ok(changed)
    }

    /// Creates the store if it is new, and sets its mode. Returns the files that changed.
    pub fn init(&self, portable: bool, edit_blocks: bool) -> Result<Vec<PathBuf>> {
        self.root.require_repository()?;
        let edits = self.needed_edits(portable, edit_blocks)?;
        let own = &self.locations.own;
        self.sync();
        let journal = self.open_journal()?;
        let lock = own.open_for_writing()?;
        own.write_format_file(&lock)?;
        if portable && !own.is_portable() {
            if journal.is_none() {
                self.copy_logs_to_private_paths()?;
            }
            own.list_logs_as_shared(journal.as_ref().map_or(own, |(journal, _)| journal))?;
        }
        let mut changed = Vec::new();
        for (path, edit) in edits {
            edit.apply(&path)?;
            changed.push(path);
        }
        if !self.has_state_file(portable) {
            own.write_json(INIT_MARKER, PortabilityState::new(portable))?;
            changed.push(own.path(INIT_MARKER));
        }
        if portable {
            own.show_to_git()?;
        } else {
            own.hide_from_git()?;
        }
        drop((lock, journal));
        self.sync();
        Ok(changed)
    }

    fn needed_edits(&self, portable: bool, edit_blocks: bool) -> Result<Vec<(PathBuf, Edit)>> {
        self.require_checked_out()?;
        if !edit_blocks {
            return Ok(Vec::new());
        }
        Ok(self.block_edits(portable)?.into_iter().filter(|(_, edit)| edit.changes()).collect())
    }

    /// Whether the state file is exactly what `init` writes for this mode.
    fn has_state_file(&self, portable: bool) -> bool {
        let expected = json::value(PortabilityState::new(portable));
        self.locations.own.read_json(INIT_MARKER) == Some(expected)
    }

    /// From now on git may rewrite the logs, so with no journal their rows need another copy.
    fn copy_logs_to_private_paths(&self) -> Result<()> {
        let own = &self.locations.own;
        let of_records = Log::ALL.map(|log| (log.path().to_owned(), log.private_path()));
        let tasks = self.tasks();
        let of_tasks =
            tasks.iter().map(|it| (task_log(TASKS, &it.id), task_log(PRIVATE_TASKS, &it.id)));
        for (from, to) in of_records.into_iter().chain(of_tasks) {
            journal::copy_file((own, &from), (own, &to), None)?;
        }
        Ok(())
    }
}

/// A `body` of `None` removes the block, if there is one.
fn plan_block(markers: &Markers, path: PathBuf, body: Option<String>) -> Result<(PathBuf, Edit)> {
    if body.is_none() && !markers.is_in(&path) {
        return Ok((path, Edit { old: None, new: None }));
    }
    let edit = markers.plan(&path, body.as_deref())?;
    Ok((path, edit))
}

/// Git does not look inside an ignored folder. So each folder above a tracked file is included
/// again, and then its content is ignored.
fn portable_ignore_block() -> String {
    let mut rules = Vec::new();
    for pattern in layout::portable_patterns() {
        for (end, _) in pattern.match_indices('/') {
            let folder = &pattern[..end];
            rules.extend([format!("!{folder}/"), format!("{folder}/*")]);
        }
        rules.push(format!("!{pattern}"));
    }
    format!("# mode: portable-continuity\n{}", rules.iter().unique().join("\n"))
}

fn portable_attributes_block() -> String {
    let rules: String =
        layout::portable_logs().iter().map(|log| format!("{log} merge=union\n")).collect();
    format!("# profile: team-safe\n{rules}")
}
