//! The lines of code that differ from a commit, on disk or in some buffers. Nothing is parsed, so
//! this is much quicker than `Changes`.

use std::sync::Arc;

use imara_diff::{Algorithm, Diff, InternedInput};
use itertools::Itertools;
use rayon::prelude::*;

use super::dirty;
use super::lines::{CodeLine, code_lines};
use crate::base::git::Git;
use crate::base::store_dir::STORE_FOLDER;
use crate::base::{RepoPath, Result, limits, text};
use crate::map::{Buffers, Role};
use crate::workspace::Context;

/// The two versions of a file, and the one-based lines in which they differ by more than comments
/// and layout.
pub struct EditedFile {
    pub path: RepoPath,
    pub old: Arc<str>,
    /// Empty if the file has been deleted.
    pub new: Arc<str>,
    /// Lines of `new`.
    pub added: Vec<u32>,
    /// Lines of `old`.
    pub removed: Vec<u32>,
    /// The lines of `new` after which some were removed and none added.
    pub gaps: Vec<u32>,
}

/// The files that differ from a commit, or from `HEAD`, the product's code first.
pub fn paths(context: &Context, unsaved: &Buffers, commit: Option<&str>) -> Result<Vec<RepoPath>> {
    let mut paths = dirty::paths(context, context.code.map()?)?;
    paths.extend(unsaved.keys().cloned());
    if let (Some(git), Some(commit), Some(head)) =
        (&context.root.git, commit, &context.head().commit)
    {
        paths.extend(git.changed_between(Some(commit), head)?);
    }
    paths.retain(|path| !path.is_in(STORE_FOLDER));
    paths.sort_by_cached_key(|path| (Role::from_path(path), path.clone()));
    paths.dedup();
    Ok(paths)
}

/// Compares files with their versions in a commit. With no commit, every line is new.
pub fn compare(
    context: &Context,
    unsaved: &Buffers,
    commit: Option<&str>,
    paths: &[RepoPath],
) -> Result<Vec<EditedFile>> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let blobs = match context.root.git.as_ref().zip(commit) {
        Some((git, commit)) => {
            git.blobs(&paths.iter().map(|it| Git::file_at(commit, it)).collect_vec())?
        }
        None => vec![None; paths.len()],
    };
    let compare = |(path, blob): (&RepoPath, Option<Vec<u8>>)| {
        let blob = blob.filter(|blob| blob.len() <= limits::SOURCE_FILE).unwrap_or_default();
        let old = text::decode(&blob).unwrap_or_default().into();
        let new = unsaved.get(path).map(|buffer| buffer.text.clone());
        let new = new.or_else(|| context.code.saved_text(path).map(Arc::from));
        EditedFile::new(path.clone(), old, new.unwrap_or_default())
    };
    Ok(paths.par_iter().zip(blobs).map(compare).collect())
}

impl EditedFile {
    fn new(path: RepoPath, old: Arc<str>, new: Arc<str>) -> Self {
        let (before, after) = rayon::join(|| code_lines(&path, &old), || code_lines(&path, &new));
        let mut input = InternedInput::default();
        input.update_before(before.iter().map(|line| line.hash));
        input.update_after(after.iter().map(|line| line.hash));
        let mut diff = Diff::compute(Algorithm::Histogram, &input);
        diff.postprocess_no_heuristic(&input);
        let number = |line: &CodeLine| line.number + 1;
        let mut file =
            Self { path, old, new, added: Vec::new(), removed: Vec::new(), gaps: Vec::new() };
        for hunk in diff.hunks() {
            let [removed, added] =
                [hunk.before, hunk.after].map(|it| it.start as usize..it.end as usize);
            file.gaps.extend(after[..added.start].last().filter(|_| added.is_empty()).map(number));
            file.removed.extend(before[removed].iter().map(number));
            file.added.extend(after[added].iter().map(number));
        }
        file
    }
}
