//! Running git. Using the program, and no library, makes every repository format that git reads
//! work here. Only `HEAD` is read directly, because every command needs it.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::store_dir::{JOURNALS, STORE_FOLDER};
use super::{Error, ErrorKind, RepoPath, Result, fs, path, process, text};

/// A git work tree, in which commands can be run.
#[derive(Debug, Clone)]
pub struct Git {
    /// Where git runs. It may lie below `top`; all paths in and out are relative to it.
    root: PathBuf,
    /// The top level of the work tree.
    pub top: PathBuf,
    /// This work tree's own git folder.
    pub folder: PathBuf,
    /// The git folder that all work trees share.
    pub common: PathBuf,
}

/// What is checked out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Head {
    /// `None` on a detached `HEAD`.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub commit: Option<String>,
}

/// A file that differs from `HEAD`, with git's letters for the index and for the work tree.
pub struct Differing {
    pub path: RepoPath,
    pub staged: char,
    pub unstaged: char,
}

impl Git {
    /// Runs `git status`, leaving out the store. It takes tens of milliseconds in a large tree.
    pub fn status(&self, options: &[&str], pathspecs: &[&str]) -> Result<Vec<Differing>> {
        let status = self.text(
            &[&["status", "--porcelain", "-z", "--no-renames"], options, &["--"], pathspecs]
                .concat(),
        )?;
        let prefix = self.prefix();
        let entry = |entry: &str| {
            let is_ours = |path: &&str| path.split('/').any(|part| part == STORE_FOLDER);
            let path = entry.get(3..)?.strip_prefix(&prefix).filter(|path| !is_ours(path))?;
            let mut letters = entry.chars();
            Some(Differing {
                path: RepoPath::new(path)?,
                staged: letters.next()?,
                unstaged: letters.next()?,
            })
        };
        Ok(status.split('\0').filter_map(entry).collect())
    }

    /// The repository whose top level is `top`, if there is one.
    pub fn at(top: &Path, root: &Path) -> Option<Self> {
        let link = top.join(".git");
        let folder = if link.is_dir() {
            link
        } else {
            top.join(fs::read_text(&link)?.strip_prefix("gitdir:")?.trim())
        };
        let folder = path::canonical(folder).ok().filter(|folder| folder.join("HEAD").exists())?;
        let common = fs::read_text(&folder.join("commondir"))
            .and_then(|common| path::canonical(folder.join(common.trim())).ok())
            .unwrap_or_else(|| folder.clone());
        Some(Self { root: root.to_owned(), top: top.to_owned(), folder, common })
    }

    /// For a linked work tree, the same root in the main one.
    pub fn main_root(&self) -> Option<PathBuf> {
        if self.folder == self.common || !self.common.ends_with(".git") {
            return None;
        }
        let root = self.common.parent()?.join(self.root.strip_prefix(&self.top).ok()?);
        path::canonical(root).ok()
    }

    /// The same root in each linked work tree, in the order of their paths.
    pub fn linked_roots(&self) -> Vec<PathBuf> {
        let root_of = |entry: std::fs::DirEntry| {
            let link = entry.path().join(fs::read_text(&entry.path().join("gitdir"))?.trim());
            path::canonical(link.parent()?.join(self.prefix())).ok()
        };
        let entries = self.common.join("worktrees").read_dir().into_iter().flatten().flatten();
        let mut roots = Vec::from_iter(entries.filter_map(root_of));
        roots.sort();
        roots
    }

    /// The folder under one of git's own whose `.aictx/` belongs to a root in this work tree.
    pub fn journal_root(&self, git_folder: &Path, root: &Path) -> PathBuf {
        let below = root.strip_prefix(&self.top).unwrap_or(Path::new(""));
        git_folder.join(JOURNALS).join(below).components().collect()
    }

    pub fn head(&self) -> Head {
        let content = fs::read_text(&self.folder.join("HEAD")).unwrap_or_default();
        let Some(name) = content.trim().strip_prefix("ref: ") else {
            return Head { branch: None, commit: object_id(&content) };
        };
        let branch = name.strip_prefix("refs/heads/").map(str::to_owned);
        if let Some(commit) = self.read_reference(name) {
            return Head { branch, commit: Some(commit) };
        }
        // The branch is unborn, or in a reftable, where `HEAD` is a placeholder.
        let branch = match branch.as_deref() {
            Some(".invalid") => self.line(&["symbolic-ref", "--quiet", "--short", "HEAD"]),
            _ => branch,
        };
        Head { branch, commit: self.commit("HEAD") }
    }

    /// The commit of a full name such as `refs/heads/main`, read from git's files.
    fn read_reference(&self, name: &str) -> Option<String> {
        let packed = || {
            let refs = std::fs::read(self.common.join("packed-refs")).ok()?;
            let before = &refs[..memchr::memmem::find(&refs, format!(" {name}\n").as_bytes())?];
            String::from_utf8(before.rsplit(|byte| *byte == b'\n').next()?.to_vec()).ok()
        };
        fs::read_text(&self.common.join(name)).or_else(packed).and_then(|id| object_id(&id))
    }

    /// Whether there is a local branch of this name, which may come from a record.
    pub fn has_branch(&self, name: &str) -> bool {
        let Some(name) = RepoPath::new(name) else { return false };
        let name = format!("refs/heads/{name}");
        self.read_reference(&name).is_some()
            || (self.has_reftable() && self.commit(&name).is_some())
    }

    /// Whether the references and their logs are in a reftable, and not in plain files.
    fn has_reftable(&self) -> bool {
        self.common.join("reftable").exists()
    }

    /// The size of `HEAD`'s reflog: in bytes where it is a file, and in entries in a reftable.
    pub fn reflog_size(&self) -> Option<u64> {
        if self.has_reftable() {
            let count = self.line(&["rev-list", "--walk-reflogs", "--count", "HEAD", "--"])?;
            return count.parse().ok();
        }
        Some(self.folder.join("logs/HEAD").metadata().ok()?.len())
    }

    /// How many entries `HEAD`'s reflog has gained since it had this size.
    pub fn reflog_entries_after(&self, size: u64) -> usize {
        if self.has_reftable() {
            return self.reflog_size().unwrap_or(0).saturating_sub(size) as usize;
        }
        let log = fs::read_whole(&self.folder.join("logs/HEAD")).unwrap_or_default();
        memchr::memchr_iter(b'\n', log.get(size as usize..).unwrap_or_default()).count()
    }

    /// Whether this is a partial clone, which may lack any old object.
    pub fn is_partial(&self) -> bool {
        self.line(&["config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"])
            .is_some()
    }

    /// Whether a rebase, a merge, a bisection or the like has stopped half way.
    pub fn is_in_operation(&self) -> bool {
        let marks = "rebase-merge rebase-apply MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD BISECT_LOG";
        marks.split(' ').any(|mark| self.folder.join(mark).exists())
    }

    /// The full id of a revision, if it names a commit that this clone has.
    pub fn commit(&self, revision: &str) -> Option<String> {
        let name = format!("{revision}^{{commit}}");
        self.line(&["rev-parse", "--quiet", "--verify", "--end-of-options", &name])
    }

    /// A commit counts as its own ancestor.
    pub fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        older == newer || self.run(&["merge-base", "--is-ancestor", older, newer], &[]).is_ok()
    }

    /// Runs git, and returns its trimmed output unless it fails or prints nothing.
    pub fn line(&self, arguments: &[&str]) -> Option<String> {
        Some(self.text(arguments).ok()?.trim().to_owned()).filter(|line| !line.is_empty())
    }

    /// Runs git, and returns its output as text.
    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments, &[])?).into_owned())
    }

    /// Runs a command that prints paths under `-z`.
    pub fn paths(&self, arguments: &[&str]) -> Result<Vec<RepoPath>> {
        let output = self.run(arguments, &[])?;
        let names = output.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        Ok(names.filter_map(|name| RepoPath::new(std::str::from_utf8(name).ok()?)).collect())
    }

    /// The path and the commit of each submodule in the index.
    pub fn submodules(&self) -> Vec<(RepoPath, String)> {
        if !self.top.join(".gitmodules").exists() {
            return Vec::new();
        }
        let listing = self.text(&["ls-files", "--stage", "-z"]).unwrap_or_default();
        let submodule = |entry: &str| {
            let (about, path) = entry.strip_prefix("160000 ")?.split_once('\t')?;
            Some((RepoPath::new(path)?, object_id(about.split(' ').next()?)?))
        };
        listing.split('\0').filter_map(submodule).collect()
    }

    /// The files that differ between two commits, or all those of a first commit.
    pub fn changed_between(&self, old: Option<&str>, new: &str) -> Result<Vec<RepoPath>> {
        let options = [
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "--no-commit-id",
            "--no-renames",
            "--relative",
        ];
        // An id may come from a file under `local/`, and must not be read as an option.
        let range =
            old.map_or(["--root", "--end-of-options", new], |old| ["--end-of-options", old, new]);
        self.paths(&[&options[..], &range].concat())
    }

    /// The path from the top level to our root, with a final `/`. A few git commands print it
    /// before every path.
    pub fn prefix(&self) -> String {
        let below = path::slashed(self.root.strip_prefix(&self.top).unwrap_or(Path::new("")));
        if below.is_empty() { String::new() } else { format!("{below}/") }
    }

    /// How `blobs` names a file in a commit.
    pub fn file_at(commit: &str, path: &RepoPath) -> String {
        format!("{commit}:./{path}")
    }

    /// The content of each named object, in one process; `None` for what is not a blob here.
    pub fn blobs(&self, names: &[String]) -> Result<Vec<Option<Vec<u8>>>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let one_line = |name: &String| name.replace(['\n', '\r'], "?") + "\n";
        let input: String = names.iter().map(one_line).collect();
        let output = self.run(&["cat-file", "--batch"], input.as_bytes())?;
        let mut rest = output.as_slice();
        let mut next = || {
            let (header, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
            rest = after;
            let mut fields = std::str::from_utf8(header).ok()?.trim_end().rsplit(' ');
            let size: usize = fields.next()?.parse().ok()?;
            let content = rest.get(..size)?;
            rest = rest.get(size + 1..)?;
            (fields.next()? == "blob").then(|| content.to_vec())
        };
        Ok(names.iter().map(|_| next()).collect())
    }

    pub fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        Self::finish(self.command(), arguments, input)
    }

    /// Runs a `command` that the caller has added to, and returns its standard output.
    pub fn finish(mut command: Command, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let failed = |cause: String, hint: &str| {
            let verb =
                arguments.iter().find(|word| !word.starts_with('-')).unwrap_or(&arguments[0]);
            Error::new(ErrorKind::Git, format!("git {verb} failed: {cause}"), hint)
        };
        let output = process::capture(command.args(arguments), input)
            .map_err(|cause| failed(cause.to_string(), "check that git is installed"))?;
        if !output.status.success() {
            let cause = text::line(&String::from_utf8_lossy(&output.stderr), 300);
            return Err(failed(cause, "check that `git status` works here"));
        }
        Ok(output.stdout)
    }

    /// A git command that takes no lock, starts no helper and fetches nothing.
    pub fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.root).args(["--no-optional-locks", "--literal-pathspecs"]);
        for setting in [
            "core.fsmonitor=false",
            "core.longpaths=true",
            "core.quotePath=false",
            "log.showSignature=false",
        ] {
            command.args(["-c", setting]);
        }
        // A git hook that calls us sets these for a repository that may be another one.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
            command.env_remove(variable);
        }
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_TERMINAL_PROMPT", "0").env("LC_ALL", "C");
        command
    }
}

/// The text as an object id. Ids from records pass through this before git sees them.
pub fn object_id(text: &str) -> Option<String> {
    let text = text.trim();
    (matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .then(|| text.to_owned())
}
