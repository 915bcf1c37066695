//! Plans the edits that add aictx to agents' files or remove it, and writes them.

use std::path::{Path, PathBuf};

use serde::Serialize;
use strum::Display;

use super::part::Part;
use super::profile::Profile;
use super::receipt::Receipts;
use super::scope::{Scope, Target};
use super::wanted::Wanted;
use crate::base::agent::Agent;
use crate::base::managed_block::Edit;
use crate::base::{IoContext, Result, fs, limits, path};

/// The edits to the files of one scope. Nothing is written before [`Plan::apply`].
pub struct Plan<'a> {
    scope: Scope<'a>,
    /// One for each file that was read, even if it stays the same.
    files: Vec<Change>,
    refusals: Vec<Refusal>,
    receipts: Receipts,
}

/// The edit to one file.
pub struct Change {
    /// With symbolic links resolved.
    pub path: PathBuf,
    /// The parts that the edit adds, updates or removes.
    pub parts: Vec<Part>,
    edit: Edit,
}

/// What an edit does to its file as a whole.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    Create,
    Update,
    Remove,
}

/// A file that cannot be edited safely, and so is left as it is.
#[derive(PartialEq)]
pub struct Refusal {
    pub path: PathBuf,
    /// What is wrong, in words that can follow the file's name.
    pub reason: String,
}

impl<'a> Plan<'a> {
    /// Plans to add those parts that `include` accepts. With no profile, an existing server entry
    /// keeps its own.
    pub fn for_install(
        scope: Scope<'a>,
        agents: &[Agent],
        include: impl Fn(Part) -> bool,
        profile: Option<Profile>,
    ) -> Self {
        let mut plan = Self::empty(scope);
        for &agent in agents {
            let mut targets = scope.targets(agent);
            targets.retain(|target| include(target.part));
            let refusals_before = plan.refusals.len();
            for target in &targets {
                plan.add(target, Wanted::Present { profile });
            }
            if let Some(hiding) = scope.hiding_instructions(agent).filter(|it| include(it.part)) {
                plan.add(&hiding, Wanted::Absent);
            }
            // The Python tool's scripts can be deleted only once the settings no longer run them.
            let has_hooks = targets.iter().any(|target| target.part.is_hooks());
            if has_hooks && plan.refusals.len() == refusals_before {
                for leftover in scope.python_leftovers(agent) {
                    plan.add(&leftover, Wanted::Absent);
                }
            }
        }
        plan.add_receipts();
        plan
    }

    /// Plans to remove every part of every agent, and what the Python tool left.
    pub fn for_removal(scope: Scope<'a>) -> Self {
        let mut plan = Self::empty(scope);
        for agent in Agent::ALL {
            for target in scope.all_targets(agent).into_iter().chain(scope.python_leftovers(agent))
            {
                // A file that never mentions aictx is skipped, and not refused if it is broken.
                if mentions_aictx(&target.path) {
                    plan.add(&target, Wanted::Absent);
                }
            }
        }
        plan.use_receipts();
        plan
    }

    /// The files whose content changes.
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.files.iter().filter(|change| change.edit.changes())
    }

    pub fn refusals(&self) -> &[Refusal] {
        &self.refusals
    }

    /// Writes the receipts, and then the files.
    pub fn apply(&self) -> Result<()> {
        if self.changes().next().is_some() {
            self.receipts.write(self.scope.base())?;
        }
        for Change { path, edit, .. } in self.changes() {
            let folder = fs::folder_of(path);
            std::fs::create_dir_all(folder).cannot("create", folder)?;
            edit.apply(path)?;
            if edit.new.is_none() {
                self.remove_empty_folders(folder);
            }
        }
        Ok(())
    }

    fn empty(scope: Scope<'a>) -> Self {
        let receipts = Receipts::read(scope.base());
        Self { scope, files: Vec::new(), refusals: Vec::new(), receipts }
    }

    /// Adds the edit of one part. If that fails, the file is refused and its earlier edits are dropped.
    fn add(&mut self, target: &Target, wanted: Wanted) {
        let path = path::resolve(&target.path);
        let Err(reason) = self.try_add(&path, target.part, wanted) else { return };
        let refusal = Refusal { path: target.path.clone(), reason };
        if !self.refusals.contains(&refusal) {
            self.refusals.push(refusal);
        }
        self.files.retain(|change| change.path != path);
    }

    fn try_add(&mut self, path: &Path, part: Part, wanted: Wanted) -> Result<(), String> {
        // A user's files may be links into their dot-files, but a repository's links are untrusted.
        if let Scope::Repository(root) = self.scope
            && !is_in_work_tree(root, path)
        {
            return Err("is a link that leads out of the work tree".into());
        }
        let change = self.change_for(path)?;
        let before = change.edit.new.as_deref().unwrap_or_default();
        let after = part.edited(before, wanted)?;
        if after != before {
            change.parts.push(part);
            change.edit.new = (!after.is_empty()).then_some(after);
        }
        Ok(())
    }

    /// The edit to a file so far. The file is read the first time.
    fn change_for(&mut self, path: &Path) -> Result<&mut Change, String> {
        let index = match self.files.iter().position(|change| change.path == path) {
            Some(index) => index,
            None => {
                let old = fs::read_if_present(path, limits::MESSAGE)
                    .map_err(|cause| format!("cannot be read: {cause}"))?;
                let edit = Edit { new: old.clone(), old };
                self.files.push(Change { path: path.into(), parts: Vec::new(), edit });
                self.files.len() - 1
            }
        };
        Ok(&mut self.files[index])
    }

    /// Notes what a later removal needs in order to restore the files and folders as they are now.
    fn add_receipts(&mut self) {
        for change in self.files.iter().filter(|change| change.edit.changes()) {
            let Some(old) = &change.edit.old else {
                let existing = change.path.ancestors().find(|folder| folder.exists());
                if let Some(folder) = existing.filter(|folder| is_empty_folder(folder)) {
                    self.receipts.add_folder(relative(self.scope, folder));
                }
                continue;
            };
            // A file that already held some of these parts is not an original to go back to.
            let is_original = change.without_parts(old).as_ref() == Some(old);
            let stripped = change.edit.new.as_deref().and_then(|new| change.without_parts(new));
            if is_original && let Some(stripped) = stripped {
                self.receipts.add_file(relative(self.scope, &change.path), old, &stripped);
            }
        }
    }

    /// Plans each file's original content, where a receipt can restore it.
    fn use_receipts(&mut self) {
        for change in self.files.iter_mut().filter(|change| change.edit.changes()) {
            let stripped = change.edit.new.as_deref().unwrap_or_default();
            let path = relative(self.scope, &change.path);
            if let Some(original) = self.receipts.take_original(path, stripped) {
                change.edit.new = Some(original);
            }
        }
    }

    /// Removes a folder and its parents inside the scope, unless they were there before the set-up.
    fn remove_empty_folders(&self, innermost: &Path) {
        let base = self.scope.base();
        for folder in innermost.ancestors() {
            if folder == base || !folder.starts_with(base) || self.receipts.has_folder(base, folder)
            {
                break;
            }
            // This fails for a folder that is not empty, which is then meant to stay.
            let _ = std::fs::remove_dir(folder);
        }
    }
}

impl Change {
    pub fn action(&self) -> Action {
        match (&self.edit.old, &self.edit.new) {
            (None, _) => Action::Create,
            (_, None) => Action::Remove,
            _ => Action::Update,
        }
    }

    /// `content` with the parts of this change removed, or `None` if it does not parse.
    fn without_parts(&self, content: &[u8]) -> Option<Vec<u8>> {
        let mut content = content.to_vec();
        for part in &self.parts {
            content = part.edited(&content, Wanted::Absent).ok()?;
        }
        Some(content)
    }
}

fn relative<'p>(scope: Scope, path: &'p Path) -> &'p Path {
    path.strip_prefix(scope.base()).unwrap_or(path)
}

fn is_in_work_tree(root: &Path, path: &Path) -> bool {
    path.strip_prefix(root).is_ok_and(|inner| inner.iter().all(|name| name != ".git"))
}

fn is_empty_folder(folder: &Path) -> bool {
    folder.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

fn mentions_aictx(file: &Path) -> bool {
    let content = fs::read(&path::resolve(file), limits::MESSAGE).unwrap_or_default();
    memchr::memmem::find(&content.to_ascii_lowercase(), b"aictx").is_some()
}
