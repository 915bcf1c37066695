//! The work tree at one moment: a commit, and the files that differed from it.

use serde::{Deserialize, Serialize};

use super::compare::Shape;
use super::dirty;
use crate::base::git::Git;
use crate::base::{RepoPath, Result, Time};
use crate::map::syntax::language::Language;
use crate::map::{Map, Version};
use crate::workspace::Context;

/// Copies are only used to measure and quote a change; the shapes are enough to find it. A tree
/// with more dirty code than this, such as one without git, keeps only shapes.
pub(super) const COPY_BYTES: u64 = 1 << 20;

/// The state that later changes are measured from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Baseline {
    pub time: Time,
    pub commit: Option<String>,
    /// The size of `HEAD`'s reflog, whose own times are too coarse to say what came after.
    pub(super) reflog_size: Option<u64>,
    /// Sorted by path. A file that had been deleted has `None`.
    pub(super) dirty: Vec<(RepoPath, Option<DirtyFile>)>,
}

/// What is kept of a file that differed from the commit.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct DirtyFile {
    pub version: Version,
    pub shape: KeptShape,
    /// Its text, unless that is in a group or was not kept.
    pub copy: Option<String>,
}

/// Where a dirty file's shape is. The first two are stored as an `Option` is, which the first release had.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) enum KeptShape {
    /// The map had not reached the file.
    #[default]
    Unknown,
    Inline(Shape),
    /// With the file's text, in the group that has this hash. See `copies.rs`.
    InGroup(u64),
}

impl Baseline {
    /// The work tree as it is now.
    pub fn take(context: &Context) -> Result<Self> {
        let map = context.code.map()?;
        Ok(Self::with_dirty(context, map, dirty::paths(context, map)?, COPY_BYTES))
    }

    /// The same with no copies of files, for a caller that asks only which symbols changed.
    pub fn take_shapes(context: &Context) -> Result<Self> {
        let map = context.code.map()?;
        Ok(Self::with_dirty(context, map, dirty::paths(context, map)?, 0))
    }

    pub(super) fn with_dirty(
        context: &Context,
        map: &Map,
        dirty: Vec<RepoPath>,
        copy_bytes: u64,
    ) -> Self {
        let is_code = |path: &RepoPath| Language::from_path(path).is_some();
        let code = dirty.iter().filter(|path| is_code(path)).filter_map(|path| map.file(path));
        let with_copies = code.map(|file| file.stamp.size).sum::<u64>() <= copy_bytes;
        let keep = |path: RepoPath| {
            let kept = map.file(&path).map(|file| {
                let read = || context.code.saved_text(&path);
                let text = (with_copies && is_code(&path)).then(read).flatten();
                let shape = map.outline(file).map(|outline| Shape::from_outline(&outline));
                DirtyFile {
                    version: file.version(),
                    shape: shape.map_or(KeptShape::Unknown, KeptShape::Inline),
                    copy: text,
                }
            });
            (path, kept)
        };
        let dirty = dirty.into_iter().map(keep).collect();
        Self {
            time: context.now,
            commit: context.head().commit.clone(),
            reflog_size: context.root.git.as_ref().and_then(Git::reflog_size),
            dirty,
        }
    }

    /// A clean checkout of `HEAD`, if there is a commit.
    pub fn at_head(context: &Context) -> Option<Self> {
        Some(Self {
            time: context.now,
            commit: Some(context.head().commit.clone()?),
            reflog_size: None,
            dirty: Vec::new(),
        })
    }

    /// A clean checkout of a commit, at the time when it was made.
    pub fn at_commit(git: &Git, commit: String) -> Option<Self> {
        let seconds: i64 = git.line(&["log", "-1", "--format=%ct", &commit, "--"])?.parse().ok()?;
        Some(Self {
            time: Time(seconds * 1000),
            commit: Some(commit),
            reflog_size: None,
            dirty: Vec::new(),
        })
    }

    pub fn dirty_paths(&self) -> Vec<RepoPath> {
        self.dirty.iter().map(|(path, _)| path.clone()).collect()
    }

    /// Whether the code is that of the commit. A stray log or report beside it does not count.
    pub fn is_clean(&self) -> bool {
        let is_run_output = |path: &RepoPath| {
            ["log", "txt", "xml", "out", "sarif", "pyc"].contains(&path.extension())
                && !crate::projects::is_manifest(path)
        };
        self.commit.is_some() && self.dirty.iter().all(|(path, _)| is_run_output(path))
    }

    /// `None` if the file was as in the commit, and `Some(None)` if it had been deleted.
    pub(super) fn dirty_file(&self, path: &RepoPath) -> Option<Option<&DirtyFile>> {
        let index = self.dirty.binary_search_by(|(dirty, _)| dirty.cmp(path)).ok()?;
        Some(self.dirty[index].1.as_ref())
    }
}
