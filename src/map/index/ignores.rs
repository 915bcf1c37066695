//! Git's ignore rules for one folder. They are compiled only if the folder has to be listed.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::excludes_setting::ExcludesSetting;
use crate::base::root::Root;
use crate::base::{fs, path};

pub const RULES_FILE: &str = ".gitignore";

/// A file of rules, and the folder that its patterns are relative to.
pub struct RulesFile {
    pub path: PathBuf,
    pub folder: PathBuf,
}

/// A folder's own rules, and those of the folders above it.
pub struct Rules<'a> {
    outer: Option<&'a Rules<'a>>,
    /// The strongest first.
    files: Vec<RulesFile>,
    ignores_case: bool,
    compiled: OnceLock<Vec<Gitignore>>,
}

impl<'a> Rules<'a> {
    pub fn outermost(files: Vec<RulesFile>, ignores_case: bool) -> Self {
        Self { outer: None, files, ignores_case, compiled: OnceLock::new() }
    }

    /// These rules, and those of a folder below them.
    pub fn with(&'a self, file: RulesFile) -> Self {
        Self { outer: Some(self), ..Self::outermost(vec![file], self.ignores_case) }
    }

    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let compile = |file| compile(file, self.ignores_case);
        let compiled = self.compiled.get_or_init(|| self.files.iter().map(compile).collect());
        match compiled.iter().map(|rules| rules.matched(path, is_folder)).find(|m| !m.is_none()) {
            Some(verdict) => verdict.is_ignore(),
            None => self.outer.is_some_and(|outer| outer.ignore(path, is_folder)),
        }
    }
}

/// The rule files that apply from outside the root: those of the folders above it, the clone's
/// own, and the user's.
pub fn outer_files(root: &Root, setting: &ExcludesSetting) -> Vec<RulesFile> {
    let Some(git) = &root.git else { return Vec::new() };
    let above = root.path.ancestors().skip(1).take_while(|folder| folder.starts_with(&git.top));
    let above =
        above.map(|folder| RulesFile { path: folder.join(RULES_FILE), folder: folder.into() });
    let general = [Some(git.common.join("info/exclude")), setting.users_file(root)];
    // The user's file is often a link into a folder of settings.
    let general = general.into_iter().flatten().filter_map(|path| path::canonical(path).ok());
    above.chain(general.map(|path| RulesFile { path, folder: git.top.clone() })).collect()
}

fn compile(file: &RulesFile, ignores_case: bool) -> Gitignore {
    let mut builder = GitignoreBuilder::new(&file.folder);
    let _ = builder.case_insensitive(ignores_case);
    for line in fs::read_text(&file.path).unwrap_or_default().lines() {
        // Git also passes over a pattern that it cannot read.
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
