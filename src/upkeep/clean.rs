//! Taking aictx out of a repository.

use std::path::PathBuf;

use crate::base::block::{Edit, Markers};
use crate::base::root::STORE_FOLDER;
use crate::base::{IoContext, RepoPath, Result};
use crate::store::sharing;
use crate::workspace::Snapshot;

const INSTRUCTIONS: Markers = Markers { start: "<!-- AICTX:START -->", end: "<!-- AICTX:END -->" };
/// The files in which either tool keeps a block.
const BLOCKS: &[(&str, &Markers)] = &[
    (".gitignore", &sharing::IGNORE),
    (".gitattributes", &sharing::ATTRIBUTES),
    ("AGENTS.md", &INSTRUCTIONS),
    ("CLAUDE.md", &INSTRUCTIONS),
    (".github/copilot-instructions.md", &INSTRUCTIONS),
    (".github/instructions/aictx.instructions.md", &INSTRUCTIONS),
    (".github/prompts/aictx-resume.prompt.md", &INSTRUCTIONS),
    (".github/prompts/aictx-finalize.prompt.md", &INSTRUCTIONS),
];

pub struct Plan {
    store: Option<PathBuf>,
    edits: Vec<(PathBuf, Edit)>,
}

impl Plan {
    pub fn of(snapshot: &Snapshot) -> Result<Self> {
        snapshot.root.require_repository()?;
        let mut edits = Vec::new();
        for (name, markers) in BLOCKS {
            let file = RepoPath::new(name).and_then(|path| path.on_disk(&snapshot.root.path));
            if let Some(file) = file.filter(|file| markers.is_in(file)) {
                edits.push((file.clone(), markers.plan(&file, None)?));
            }
        }
        let store = Some(snapshot.root.path.join(STORE_FOLDER))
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
