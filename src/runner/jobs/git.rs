//! A job's dealings with git. Content goes into trees through an index of our own, so the user's
//! files, index and branch are touched by nothing but `apply`.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Job;
use crate::base::git::Git;
use crate::base::root::{Root, STORE_FOLDER};
use crate::base::{Error, IoContext, RepoPath, Result, fs, text};
use crate::workspace::Context;

/// What a job starts from, with every name resolved.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Target {
    pub commit: String,
    /// Where the change under review starts.
    pub since: Option<String>,
    pub path: Option<String>,
}

pub struct Trees {
    /// At the top level.
    git: Git,
    /// From there to the root.
    prefix: String,
}

impl Trees {
    pub fn of(root: &Root) -> Result<Self> {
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

    fn in_worktree(job: &Job) -> Result<Git> {
        Git::at(&job.worktree_path, &job.worktree_path).ok_or_else(|| {
            Error::not_found(
                format!("the worktree {} is gone", job.worktree_path.display()),
                "run the job again",
            )
        })
    }

    /// The root within a job's worktree.
    pub fn root_of(&self, job: &Job, origin: &Root) -> Root {
        let path =
            job.worktree_path.join(&self.prefix).components().collect::<std::path::PathBuf>();
        Root { git: Git::at(&job.worktree_path, &path), path, home: origin.home.clone() }
    }

    /// With none given, the files as they are now. A review of those is of the uncommitted changes,
    /// or if there are none, of the last commit.
    pub fn target(
        &self,
        context: &Context,
        given: Option<&str>,
        is_review: bool,
    ) -> Result<Target> {
        let head = context.head().commit.clone().unwrap_or_default();
        let parent = |commit: &str| {
            self.git
                .commit(&format!("{commit}^"))
                .map_or_else(|| line(&self.git, &["mktree"], None), Ok)
        };
        let revision = |name: &str| {
            let missing = || {
                Error::not_found(
                    format!("the target `{name}` is no file, folder or revision here"),
                    "give a path, a commit, a branch, or A..B",
                )
            };
            self.git.commit(if name.is_empty() { "HEAD" } else { name }).ok_or_else(missing)
        };
        let path = given
            .and_then(|given| context.locate(given).ok())
            .filter(|path| context.on_disk(path).is_some());
        let (commit, since) = match given.filter(|_| path.is_none()) {
            None => {
                let now = self.commit_files(&self.git, &head, "Uncommitted changes")?;
                let since = if now.is_some() { head.clone() } else { parent(&head)? };
                (now.unwrap_or(head), Some(since).filter(|_| path.is_none()))
            }
            Some(name) => {
                let (from, to) = name
                    .split_once("..")
                    .map_or((None, name), |(from, to)| (Some(from), to.trim_start_matches('.')));
                let (from, to) = (from.map(revision).transpose()?, revision(to)?);
                // A branch is reviewed from where it left this one.
                let fork = self
                    .git
                    .line(&["merge-base", from.as_ref().unwrap_or(&head), &to])
                    .filter(|fork| from.is_some() || *fork != to);
                (to.clone(), Some(fork.map_or_else(|| parent(&to), Ok)?))
            }
        };
        Ok(Target {
            commit,
            since: since.filter(|_| is_review),
            path: path.map(|path| path.shown().to_owned()),
        })
    }

    /// Equal for equal content, whatever it is called and whatever the store holds.
    pub fn content_of(&self, target: &Target) -> Result<String> {
        let since = target.since.as_ref().map(|since| self.without_store(since)).transpose()?;
        Ok(format!("{} {since:?} {:?}", self.without_store(&target.commit)?, target.path))
    }

    fn store(&self) -> String {
        format!("{}{STORE_FOLDER}", self.prefix)
    }

    fn without_store(&self, revision: &str) -> Result<String> {
        with_index(None, |index| {
            line(&self.git, &["read-tree", revision], Some(index))?;
            line(
                &self.git,
                &["rm", "-rqf", "--cached", "--ignore-unmatch", "--", &self.store(), STORE_FOLDER],
                Some(index),
            )?;
            line(&self.git, &["write-tree"], Some(index))
        })
    }

    /// A commit of a work tree's files on top of `base`, with the store as it is there. `None` if
    /// nothing differs.
    fn commit_files(&self, git: &Git, base: &str, message: &str) -> Result<Option<String>> {
        let tree = self.tree_of(git, base)?;
        let differs = tree != line(git, &["rev-parse", &format!("{base}^{{tree}}")], None)?;
        differs
            .then(|| {
                line(git, &["commit-tree", "--no-gpg-sign", "-p", base, "-m", message, &tree], None)
            })
            .transpose()
    }

    fn tree_of(&self, git: &Git, base: &str) -> Result<String> {
        with_index(Some(&git.folder.join("index")), |index| {
            // Git gives up if a file that it has listed goes away, as our temporary ones do.
            let passing = format!(":(exclude,glob)**/{}*", fs::TEMPORARY_PREFIX);
            line(
                git,
                &["--no-literal-pathspecs", "add", "--all", "--", ".", &passing],
                Some(index),
            )?;
            line(git, &["reset", "-q", base, "--", &self.store(), STORE_FOLDER], Some(index))?;
            line(git, &["write-tree"], Some(index))
        })
    }

    /// The tree of a job's worktree as it is now.
    pub fn state_of(&self, job: &Job) -> Result<String> {
        self.repair(job);
        self.tree_of(&Self::in_worktree(job)?, &job.worktree_base)
    }

    /// After the repository has been moved.
    fn repair(&self, job: &Job) {
        if Self::in_worktree(job).is_err() {
            let _ = line(
                &self.git,
                &["worktree", "repair", &job.worktree_path.to_string_lossy()],
                None,
            );
        }
    }

    pub fn create(&self, job: &Job) -> Result<()> {
        let path = job.worktree_path.to_string_lossy();
        let _one_at_a_time = self.hold(job)?;
        line(
            &self.git,
            &[
                "worktree",
                "add",
                "-q",
                "--no-track",
                "-b",
                &job.worktree_branch,
                &path,
                &job.worktree_base,
            ],
            None,
        )
        .map(drop)
    }

    /// Git trips over a worktree that another git is half way through adding.
    fn hold(&self, job: &Job) -> Result<fs::Lock> {
        let jobs = job.worktree_path.ancestors().nth(2).unwrap_or(&job.worktree_path);
        fs::Lock::take(&jobs.join("worktrees.lock"), 10 * fs::Lock::PATIENCE)
    }

    /// Notes a job's edits as they are now, in one commit.
    pub fn collect(&self, job: &mut Job) -> Result<()> {
        job.commit = self.commit_files(
            &Self::in_worktree(job)?,
            &job.worktree_base,
            &text::line(&job.order.task, 72),
        )?;
        let changed = job
            .commit
            .as_ref()
            .map(|commit| self.git.changed_between(Some(&job.worktree_base), commit))
            .transpose()?;
        job.files = changed
            .into_iter()
            .flatten()
            .map(|path| path.strip_prefix(&self.prefix).unwrap_or(&path).to_owned())
            .collect();
        job.commit.as_ref().map_or(Ok(()), |commit| self.check_links(&job.worktree_base, commit))
    }

    /// Moves the job's branch to its commit, which git would otherwise prune in time.
    pub fn keep(&self, job: &Job) -> Result<()> {
        job.commit.as_ref().map_or(Ok(()), |commit| {
            line(&Self::in_worktree(job)?, &["reset", "-q", commit], None).map(drop)
        })
    }

    /// Puts a job's worktree back to the edits that were last collected.
    pub fn restore(job: &Job) -> Result<()> {
        let git = Self::in_worktree(job)?;
        line(
            &git,
            &["reset", "-q", "--hard", job.commit.as_ref().unwrap_or(&job.worktree_base)],
            None,
        )?;
        line(&git, &["clean", "-qfd", "--exclude", STORE_FOLDER], None).map(drop)
    }

    /// Whether its worktree holds edits that are in no commit: the job's own, or a person's since.
    pub fn has_loose_work(&self, job: &Job) -> Result<bool> {
        if !job.worktree_path.is_dir() {
            return Ok(false);
        }
        let start =
            || line(&self.git, &["rev-parse", &format!("{}^{{tree}}", job.worktree_base)], None);
        Ok(self.state_of(job)? != job.left_tree.clone().map_or_else(start, Ok)?)
    }

    pub fn patch(&self, from: &str, to: &str) -> Result<Vec<u8>> {
        let [from, to] = [self.without_store(from)?, self.without_store(to)?];
        self.git.run(
            &[
                "diff-tree",
                "-p",
                "--binary",
                "--no-renames",
                "--no-ext-diff",
                "--no-textconv",
                &from,
                &to,
            ],
            &[],
        )
    }

    /// Applies a patch that a provider gave as its answer to the job's worktree.
    pub fn take_patch(job: &Job, patch: &str) -> Result<()> {
        // Alone, such a line may be a comment of SQL that is taken out.
        let pairs = patch.lines().zip(patch.lines().skip(1));
        let names = pairs
            .filter_map(|(old, new)| Some([old.strip_prefix("--- ")?, new.strip_prefix("+++ ")?]))
            .flatten();
        let is_outside = |name: &&str| {
            *name != "/dev/null"
                && (name.starts_with('/')
                    || name.split('/').any(|part| part == ".." || part == ".git"))
        };
        if let Some(name) =
            names.map(|name| name.split('\t').next().unwrap_or(name).trim()).find(is_outside)
        {
            return Err(leaves(name));
        }
        Self::in_worktree(job)?
            .run(&["apply", "--recount", "--whitespace=nowarn"], patch.as_bytes())
            .map(drop)
    }

    fn check_links(&self, base: &str, commit: &str) -> Result<()> {
        let listing = self.git.text(&["diff-tree", "-r", "-z", "--no-renames", base, commit])?;
        let parts = Vec::from_iter(listing.split('\0'));
        for (modes, path) in
            parts.chunks_exact(2).map(|pair| (Vec::from_iter(pair[0].split(' ')), pair[1]))
        {
            if let [":000000", "160000", ..] = modes[..] {
                return Err(Error::invalid(
                    format!("{path} is a git repository of its own, which a patch cannot hold"),
                    "copy it from the job's worktree",
                ));
            }
            if let [_, "120000", _, blob, _] = modes[..] {
                let target = self.git.text(&["cat-file", "blob", blob])?;
                let inside = RepoPath::new(path)
                    .and_then(|link| link.parent()?.join(&target))
                    .filter(|_| !target.starts_with('/'));
                inside.ok_or_else(|| leaves(&format!("{path}, a link to {target},")))?;
            }
        }
        Ok(())
    }

    pub fn apply(&self, base: &str, commit: &str) -> Result<()> {
        self.check_links(base, commit)?;
        let (patch, paths) =
            (self.patch(base, commit)?, self.git.changed_between(Some(base), commit)?);
        let apply = || self.git.run(&["apply", "--whitespace=nowarn"], &patch).map(drop);
        super::undo::all_or_nothing(&self.git, &paths, apply).map_err(|error| {
            let cause = error.message.trim_start_matches("git apply failed: ");
            Error::invalid(
                format!("the patch conflicts with your files, and nothing was changed: {cause}"),
                format!("merge it with `git cherry-pick {commit:.12}`, or run the job again"),
            )
        })
    }

    pub fn remove(&self, job: &Job) -> Result<()> {
        let _one_at_a_time = self.hold(job)?;
        self.repair(job);
        // Either may never have been made.
        let _ = line(
            &self.git,
            &["worktree", "remove", "--force", "--force", &job.worktree_path.to_string_lossy()],
            None,
        );
        let _ = line(&self.git, &["branch", "-qD", &job.worktree_branch], None);
        Ok(())
    }
}

fn leaves(name: &str) -> Error {
    Error::invalid(
        format!("the patch leaves the repository: {} is outside it", text::line(name, 200)),
        "nothing was applied; run the job again",
    )
}

/// Runs git with no hook, and with a name for any commit that it makes.
fn line(git: &Git, arguments: &[&str], index: Option<&Path>) -> Result<String> {
    let mut command = git.command();
    command.args([
        "-c",
        "core.hooksPath=/dev/null",
        "-c",
        "user.name=aictx",
        "-c",
        "user.email=aictx@localhost",
        "-c",
        "core.splitIndex=false",
    ]);
    command.envs(index.map(|index| ("GIT_INDEX_FILE", index)));
    Ok(String::from_utf8_lossy(&Git::finish(command, arguments, &[])?).trim().to_owned())
}

/// A copy of an index spares git reading every file again.
fn with_index<T>(copy_of: Option<&Path>, work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let folder = tempfile::tempdir().cannot("write in", &std::env::temp_dir())?;
    let index = folder.path().join("index");
    if let Some(original) = copy_of.filter(|original| original.exists()) {
        // Git distrusts an entry that is no older than its index, so the copy must be as old.
        let copy = || {
            let written = original.metadata()?.modified()?;
            std::fs::copy(original, &index)?;
            std::fs::File::options().write(true).open(&index)?.set_modified(written)
        };
        copy().cannot("copy", original)?;
    }
    work(&index)
}
