//! The git commands of jobs. Trees and commits are made through a temporary index, so only
//! `apply_to_user_files` changes the user's files, and nothing changes their index or branch.

use std::iter::successors;
use std::path::PathBuf;

use super::job::Job;
use super::run_git::{run_git, with_temporary_index};
use super::spec::Target;
use super::{submodules, undo};
use crate::base::fs::{Lock, TEMPORARY_PREFIX};
use crate::base::git::Git;
use crate::base::root::Root;
use crate::base::store_dir::STORE_FOLDER;
use crate::base::{Error, RepoPath, Result, fs, path, platform, text};
use crate::workspace::Context;

/// Git's file modes, as `diff-tree` prints them.
const ABSENT_BEFORE: &str = ":000000";
const SUBMODULE: &str = "160000";
const SYMBOLIC_LINK: &str = "120000";
const PACKAGES: &str = "node_modules";

/// The user's git repository. Nearly every method runs git.
pub struct JobGit {
    /// Runs at the top level of the user's work tree.
    git: Git,
    /// The path from the top level to aictx's root, which may be a folder below it.
    prefix: String,
}

impl JobGit {
    pub fn open(root: &Root) -> Result<Self> {
        let missing = || {
            Error::invalid(
                "a job needs a git repository with a commit",
                "run `git init` and commit, or use `aictx session run`",
            )
        };
        let git =
            root.git.as_ref().filter(|git| git.head().commit.is_some()).ok_or_else(missing)?;
        Ok(Self { git: Git::at(&git.top, &git.top).ok_or_else(missing)?, prefix: git.prefix() })
    }

    /// The folder in a job's worktree that corresponds to aictx's root.
    pub fn worktree_folder(&self, job: &Job) -> PathBuf {
        job.worktree_path.join(&self.prefix).components().collect()
    }

    pub fn worktree_root(&self, job: &Job, origin: &Root) -> Root {
        let path = self.worktree_folder(job);
        Root { git: Git::at(&job.worktree_path, &path), path, home: origin.home.clone() }
    }

    /// Resolves a path, a revision or a range. A path, or no target, stands for the files as they are
    /// now, which are put in a commit if they differ from `HEAD`.
    pub fn resolve_target(
        &self,
        context: &Context,
        given: Option<&str>,
        is_review: bool,
    ) -> Result<Target> {
        let head = context.head().commit.clone().unwrap_or_default();
        let path = given
            .and_then(|given| context.locate(given).ok())
            .filter(|path| context.on_disk(path).is_some());
        let mut target = match given {
            Some(revisions) if path.is_none() => self.target_from_revisions(revisions, &head)?,
            _ => self.target_from_files(head)?,
        };
        if !is_review || path.is_some() {
            target.since = None;
        }
        target.path = path.map(|path| path.shown().to_owned());
        Ok(target)
    }

    /// A review is of the uncommitted changes, or if there are none, of the last commit.
    fn target_from_files(&self, head: String) -> Result<Target> {
        Ok(match self.commit_files(&self.git, &head, "Uncommitted changes")? {
            Some(commit) => Target { commit, since: Some(head), path: None },
            None => Target { since: Some(self.parent(&head)?), commit: head, path: None },
        })
    }

    /// A range or a branch is reviewed from its merge base. A commit that `HEAD` has is reviewed alone.
    fn target_from_revisions(&self, revisions: &str, head: &str) -> Result<Target> {
        let (from, to) = match revisions.split_once("..") {
            Some((from, to)) => (Some(self.find_commit(from)?), to.trim_start_matches('.')),
            None => (None, revisions),
        };
        let commit = self.find_commit(to)?;
        let since = match self.git.line(&["merge-base", from.as_deref().unwrap_or(head), &commit]) {
            Some(base) if from.is_some() || base != commit => base,
            _ => self.parent(&commit)?,
        };
        Ok(Target { commit, since: Some(since), path: None })
    }

    fn find_commit(&self, name: &str) -> Result<String> {
        self.git.commit(if name.is_empty() { "HEAD" } else { name }).ok_or_else(|| {
            Error::not_found(
                format!(
                    "the target `{name}` is not a file, a folder or a revision of this repository"
                ),
                "give a path, a commit, a branch, or A..B",
            )
        })
    }

    /// For the first commit, this is the empty tree.
    fn parent(&self, commit: &str) -> Result<String> {
        match self.git.commit(&format!("{commit}^")) {
            Some(parent) => Ok(parent),
            None => run_git(&self.git, &["mktree"], None),
        }
    }

    /// A text that is equal for targets with equal files, whatever their commits and `.aictx/` hold.
    pub fn content_key(&self, target: &Target) -> Result<String> {
        let since = target.since.as_ref().map(|since| self.tree_without_store(since));
        let since = since.transpose()?;
        Ok(format!("{} {since:?} {:?}", self.tree_without_store(&target.commit)?, target.path))
    }

    fn store_path(&self) -> String {
        format!("{}{STORE_FOLDER}", self.prefix)
    }

    fn tree_without_store(&self, revision: &str) -> Result<String> {
        let store = self.store_path();
        let options = ["-rqf", "--cached", "--ignore-unmatch", "--", &store, STORE_FOLDER];
        let remove = [&["rm"], beyond_sparse_checkout(&self.git), &options].concat();
        with_temporary_index(None, |index| {
            run_git(&self.git, &["read-tree", revision], Some(index))?;
            run_git(&self.git, &remove, Some(index))?;
            run_git(&self.git, &["write-tree"], Some(index))
        })
    }

    /// Commits a work tree's files on top of `base`, and moves no branch. `None` if nothing differs.
    fn commit_files(&self, git: &Git, base: &str, message: &str) -> Result<Option<String>> {
        let tree = self.write_tree(git, base)?;
        if tree == tree_of_commit(git, base)? {
            return Ok(None);
        }
        let commit = ["commit-tree", "--no-gpg-sign", "-p", base, "-m", message, &tree];
        run_git(git, &commit, None).map(Some)
    }

    /// Writes the git tree of a work tree's files, with `.aictx/` as it is in `base`.
    fn write_tree(&self, git: &Git, base: &str) -> Result<String> {
        // Git gives up if a file that it has listed goes away, as our temporary files do.
        let not_temporary = format!(":(exclude,glob)**/{TEMPORARY_PREFIX}*");
        let add = ["--no-literal-pathspecs", "add", "--all"];
        let add = [&add, beyond_sparse_checkout(git), &["--", ".", &not_temporary]].concat();
        let store = self.store_path();
        with_temporary_index(Some(&git.folder.join("index")), |index| {
            run_git(git, &add, Some(index))?;
            run_git(git, &["reset", "-q", base, "--", &store, STORE_FOLDER], Some(index))?;
            run_git(git, &["write-tree"], Some(index))
        })
    }

    /// Writes the git tree of a job's worktree as it is now, and returns its id.
    pub fn write_worktree_tree(&self, job: &Job) -> Result<String> {
        self.repair_worktree(job);
        self.write_tree(&open_worktree(job)?, &job.worktree_base)
    }

    /// A worktree loses its link to the repository when the repository is moved.
    fn repair_worktree(&self, job: &Job) {
        if open_worktree(job).is_err() {
            let path = job.worktree_path.to_string_lossy();
            let _ = run_git(&self.git, &["worktree", "repair", &path], None);
        }
    }

    /// Makes the job's worktree and branch. The lock is that of `files::lock_worktrees`.
    pub fn add_worktree(&self, job: &Job, _lock: Lock) -> Result<()> {
        let path = job.worktree_path.to_string_lossy();
        let branch = &job.worktree_branch;
        let add = ["worktree", "add", "-q", "--no-track", "-b", branch, &path, &job.worktree_base];
        run_git(&self.git, &add, None)?;
        // Node looks for packages in each folder above a file, so the job can use the user's.
        let root = self.git.top.join(&self.prefix);
        if let Some(packages) = root.ancestors().map(|it| it.join(PACKAGES)).find(|it| it.is_dir())
        {
            let _ = platform::link_folder(&packages, &job.worktree_path.with_file_name(PACKAGES));
        }
        submodules::check_out(&self.git, &open_worktree(job)?)
    }

    /// Deletes the job's worktree and branch. The lock is that of `files::lock_worktrees`.
    pub fn remove_worktree(&self, job: &Job, _lock: Lock) {
        self.repair_worktree(job);
        let path = job.worktree_path.to_string_lossy();
        // Either may never have been made.
        let _ = run_git(&self.git, &["worktree", "remove", "--force", "--force", &path], None);
        let _ = run_git(&self.git, &["branch", "-qD", &job.worktree_branch], None);
        // Only the link is ours. A real folder in its place was put there by someone else.
        let packages = job.worktree_path.with_file_name(PACKAGES);
        if packages.is_symlink() {
            let _ = fs::remove(&packages);
        }
        let _ = job.worktree_path.parent().map(std::fs::remove_dir);
    }

    /// Puts all the job's edits so far in one commit, and sets `job.commit` and `job.files`.
    pub fn commit_edits(&self, job: &mut Job) -> Result<()> {
        submodules::check_unchanged(&open_worktree(job)?)?;
        let message = text::line(&job.spec.task, 72);
        job.commit = self.commit_files(&open_worktree(job)?, &job.worktree_base, &message)?;
        let Some(commit) = &job.commit else {
            job.files.clear();
            return Ok(());
        };
        let changed = self.git.changed_between(Some(&job.worktree_base), commit)?;
        let from_root =
            |path: &RepoPath| path.strip_prefix(&self.prefix).unwrap_or(path).to_owned();
        job.files = changed.iter().map(from_root).collect();
        self.check_links(&job.worktree_base, commit)
    }

    /// Git would in time prune a commit that is on no branch.
    pub fn move_branch_to_commit(job: &Job) -> Result<()> {
        let Some(commit) = &job.commit else { return Ok(()) };
        run_git(&open_worktree(job)?, &["reset", "-q", commit], None).map(drop)
    }

    /// Discards the edits in a job's worktree since the last `commit_edits`.
    pub fn reset_worktree(job: &Job) -> Result<()> {
        let git = open_worktree(job)?;
        let commit = job.commit.as_ref().unwrap_or(&job.worktree_base);
        run_git(&git, &["reset", "-q", "--hard", commit], None)?;
        run_git(&git, &["clean", "-qfd", "--exclude", STORE_FOLDER], None).map(drop)
    }

    /// Whether the worktree holds edits that are in no commit: the job's own, or a person's since.
    pub fn has_uncommitted_edits(&self, job: &Job) -> Result<bool> {
        if !job.worktree_path.is_dir() {
            return Ok(false);
        }
        let tree = self.write_worktree_tree(job)?;
        Ok(match &job.left_tree {
            Some(left) => tree != *left,
            None => tree != tree_of_commit(&self.git, &job.worktree_base)?,
        })
    }

    /// The patch between two revisions, without `.aictx/`.
    pub fn diff(&self, from: &str, to: &str) -> Result<Vec<u8>> {
        let from = self.tree_without_store(from)?;
        let to = self.tree_without_store(to)?;
        let flags = ["-p", "--binary", "--no-renames", "--no-ext-diff", "--no-textconv"];
        self.git.run(&[&["diff-tree"][..], &flags, &[&from, &to]].concat(), &[])
    }

    /// Applies a patch that a provider gave as its answer.
    pub fn apply_to_worktree(job: &Job, patch: &str) -> Result<()> {
        if let Some(path) = first_path_outside(patch) {
            return Err(leaves_repository(path));
        }
        let apply = ["apply", "--recount", "--whitespace=nowarn"];
        open_worktree(job)?.run(&apply, patch.as_bytes()).map(drop)
    }

    /// Applies the change from `base` to `commit`, all of it or none.
    pub fn apply_to_user_files(&self, base: &str, commit: &str) -> Result<()> {
        self.check_links(base, commit)?;
        let patch = self.diff(base, commit)?;
        let paths = self.git.changed_between(Some(base), commit)?;
        let apply = || {
            self.check_folders(&paths)?;
            self.git.run(&["apply", "--whitespace=nowarn"], &patch).map(drop)
        };
        let conflict = |error: Error| {
            let cause = error.message.trim_start_matches("git apply failed: ");
            Error::invalid(
                format!("the patch conflicts with your files, and nothing was changed: {cause}"),
                format!("merge it with `git cherry-pick {commit:.12}`, or run the job again"),
            )
        };
        undo::all_or_nothing(&self.git, &paths, || apply().map_err(conflict))
    }

    /// Refuses a change that needs a folder where the user has a file. Git on Windows would leave out
    /// what belongs in that folder, and report success.
    fn check_folders(&self, paths: &[RepoPath]) -> Result<()> {
        let mut folders = paths.iter().flat_map(|path| successors(path.parent(), RepoPath::parent));
        match folders
            .find(|folder| folder.stamp(&self.git.top).is_some() && !paths.contains(folder))
        {
            Some(file) => {
                Err(Error::invalid(format!("{file} is a file, not a folder"), "move it away"))
            }
            None => Ok(()),
        }
    }

    /// Refuses a change that adds a nested repository, or a symbolic link that points outside.
    fn check_links(&self, base: &str, commit: &str) -> Result<()> {
        let listing = self.git.text(&["diff-tree", "-r", "-z", "--no-renames", base, commit])?;
        let mut parts = listing.split('\0');
        while let (Some(header), Some(path)) = (parts.next(), parts.next()) {
            // The fields are the old and new modes, the old and new objects, and a status.
            match Vec::from_iter(header.split(' '))[..] {
                [ABSENT_BEFORE, SUBMODULE, ..] => {
                    return Err(Error::invalid(
                        format!("{path} is a git repository of its own, which a patch cannot hold"),
                        "copy it from the job's worktree",
                    ));
                }
                [_, SYMBOLIC_LINK, _, blob, _] => {
                    let target = self.git.text(&["cat-file", "blob", blob])?;
                    let inside = RepoPath::new(path).and_then(|link| link.parent()?.join(&target));
                    if inside.is_none() {
                        return Err(leaves_repository(&format!("{path}, a link to {target}")));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The flag without which `add` and `rm` refuse a path outside a sparse checkout. Only such a
/// checkout gets it, since git has had it only since 2.34.
fn beyond_sparse_checkout(git: &Git) -> &'static [&'static str] {
    if git.folder.join("info/sparse-checkout").exists() { &["--sparse"] } else { &[] }
}

fn open_worktree(job: &Job) -> Result<Git> {
    Git::at(&job.worktree_path, &job.worktree_path).ok_or_else(|| {
        Error::not_found(
            format!("the worktree {} is gone", job.worktree_path.display()),
            "run the job again",
        )
    })
}

/// The first path in a patch's headers that is absolute, climbs out, or is inside `.git`.
fn first_path_outside(patch: &str) -> Option<&str> {
    // A `--- ` line with no `+++ ` line after it may be an SQL comment that the patch removes.
    let pairs = patch.lines().zip(patch.lines().skip(1));
    pairs
        .filter_map(|(old, new)| Some([old.strip_prefix("--- ")?, new.strip_prefix("+++ ")?]))
        .flatten()
        .map(|header| header.split('\t').next().unwrap_or(header).trim())
        .filter(|path| *path != "/dev/null")
        .find(|path| {
            let is_forbidden = |part: &str| part == ".." || part.eq_ignore_ascii_case(".git");
            path::is_absolute_anywhere(path) || path.split(['/', '\\']).any(is_forbidden)
        })
}

fn leaves_repository(path: &str) -> Error {
    Error::invalid(
        format!("the patch leaves the repository at {}", text::line(path, 200)),
        "nothing was applied; run the job again",
    )
}

fn tree_of_commit(git: &Git, commit: &str) -> Result<String> {
    run_git(git, &["rev-parse", &format!("{commit}^{{tree}}")], None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_headers_of_a_patch_can_name_a_path_outside() {
        assert_eq!(first_path_outside("--- /dev/null\n+++ b/new.py\n"), None);
        assert_eq!(first_path_outside("--- a/x\n+++ b/../x\t2026-12-25\n"), Some("b/../x"));
        for path in ["b/.GIT/config", r"b\..\..\x", "C:/x"] {
            assert_eq!(first_path_outside(&format!("--- a/x\n+++ {path}\n")), Some(path));
        }
        assert_eq!(first_path_outside("--- a/q.sql\n+++ b/q.sql\n--- /a comment\n SELECT"), None);
    }
}
