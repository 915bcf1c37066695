//! Taking the store, and its blocks in git's files, out of a repository.

use std::path::PathBuf;

use crate::base::managed_block::Edit;
use crate::base::root::STORE_FOLDER;
use crate::base::{IoContext, RepoPath, Result};
use crate::store::sharing;
use crate::workspace::Context;

pub struct Plan {
    store: Option<PathBuf>,
    edits: Vec<(PathBuf, Edit)>,
}

impl Plan {
    pub fn of(context: &Context) -> Result<Self> {
        context.root.require_repository()?;
        let mut edits = Vec::new();
        for (name, markers) in
            [(".gitignore", &sharing::IGNORE), (".gitattributes", &sharing::ATTRIBUTES)]
        {
            let file = RepoPath::new(name).and_then(|path| path.on_disk(&context.root.path));
            if let Some(file) = file.filter(|file| markers.is_in(file)) {
                edits.push((file.clone(), markers.plan(&file, None)?));
            }
        }
        let store = Some(context.root.path.join(STORE_FOLDER))
            .filter(|store| store.symlink_metadata().is_ok());
        Ok(Self { store, edits })
    }

    pub fn removed(&self) -> Vec<&PathBuf> {
        self.store
            .iter()
            .chain(self.edits.iter().filter(|(_, edit)| edit.new.is_none()).map(|(path, _)| path))
            .collect()
    }

    pub fn updated(&self) -> Vec<&PathBuf> {
        self.edits.iter().filter(|(_, edit)| edit.new.is_some()).map(|(path, _)| path).collect()
    }

    pub fn apply(&self) -> Result<()> {
        self.edits.iter().try_for_each(|(path, edit)| edit.apply(path))?;
        // Neither call follows a symbolic link.
        let remove = |store: &PathBuf| {
            std::fs::remove_file(store)
                .or_else(|_| std::fs::remove_dir_all(store))
                .cannot("remove", store)
        };
        self.store.iter().try_for_each(remove)
    }
}
