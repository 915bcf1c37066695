//! Finds the transcripts to import, and maps the paths in them to this repository.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::base::agent::Agent;
use crate::base::path::{canonical, has_drive};
use crate::base::root::Root;
use crate::base::{Error, IoContext, RepoPath, Result, path};
use crate::transcript;
use crate::workspace::Context;

/// Where Claude Code makes work trees, which are usually gone by the time of an import.
const CLAUDE_WORKTREES: &str = ".claude/worktrees/";
/// `init` looks at no more transcripts than this.
const MOST_PROBED: usize = 500;

pub struct Source {
    pub path: PathBuf,
    pub checkout: Checkout,
}

/// The work tree in which a conversation took place.
#[derive(PartialEq, Eq, Hash)]
pub struct Checkout {
    /// Its root, and for one on this machine those of the clone's other work trees.
    roots: Vec<PathBuf>,
    /// Whether it is of this clone. Any other may be of another repository.
    pub is_here: bool,
    pub has_our_name: bool,
}

impl Checkout {
    /// A path of that time as one of this repository.
    pub fn locate(&self, given: &Path) -> Option<RepoPath> {
        let inside = self.roots.iter().filter_map(|root| RepoPath::within(root, given));
        let inside = inside.min_by_key(|path| path.len())?;
        match inside.strip_prefix(CLAUDE_WORKTREES) {
            Some(rest) => RepoPath::new(rest.split_once('/').map_or("", |(_, path)| path)),
            None => Some(inside),
        }
    }

    /// The folder that `cd TARGET` leads to from another.
    pub fn folder_after_cd(&self, from: &RepoPath, target: &str) -> Option<RepoPath> {
        match target.chars().next()? {
            '/' => self.locate(target.as_ref()),
            _ if has_drive(target) => self.locate(target.as_ref()),
            '~' | '$' | '-' => None,
            _ => from.join(target),
        }
    }
}

/// Whether the user's home has a transcript of this repository.
pub fn has_transcripts(root: &Root) -> bool {
    let roots = roots_of(root);
    let is_ours = |file: PathBuf| {
        transcript::first_folder(&file).ok().flatten().is_some_and(|folder| is_in(&roots, &folder))
    };
    folders_in_home(root, &roots)
        .iter()
        .flat_map(|it| files_under(it))
        .take(MOST_PROBED)
        .any(is_ours)
}

/// With no `from`, only the transcripts of this clone are listed.
pub fn find(
    context: &Context,
    from: Option<&Path>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Source>> {
    let roots = roots_of(context.root);
    let files = match from {
        None => {
            folders_in_home(context.root, &roots).iter().flat_map(|it| files_under(it)).collect()
        }
        Some(from) if from.is_dir() => files_under(from).collect_vec(),
        Some(from) => vec![canonical(from).cannot("read", from)?],
    };
    let names = names_of(context.root);
    let mut sources = Vec::new();
    for path in files {
        context.control.check()?;
        let folder = match transcript::first_folder(&path).cannot("read", &path) {
            Ok(Some(folder)) => folder,
            Ok(None) => continue,
            Err(error) => {
                warnings.push(error.message);
                continue;
            }
        };
        let checkout = match is_in(&roots, &folder) {
            true => Checkout { roots: roots.clone(), is_here: true, has_our_name: true },
            false if from.is_none() => continue,
            false => {
                let has_our_name =
                    folder.file_name().is_some_and(|it| names.iter().any(|name| it == &**name));
                Checkout { roots: vec![path::resolve(&folder)], is_here: false, has_our_name }
            }
        };
        sources.push(Source { path, checkout });
    }
    if let Some(from) = from.filter(|_| sources.is_empty()) {
        let cause = warnings.pop();
        let cause = cause.unwrap_or_else(|| {
            format!("{} holds no transcript of Claude Code or Codex", from.display())
        });
        return Err(Error::not_found(
            cause,
            "name a .jsonl transcript in UTF-8, or a folder that has some",
        ));
    }
    Ok(sources)
}

fn roots_of(root: &Root) -> Vec<PathBuf> {
    let others =
        root.git.iter().flat_map(|git| git.main_root().into_iter().chain(git.linked_roots()));
    [root.path.clone()].into_iter().chain(others).unique().collect()
}

/// A repository inside this one, such as a submodule, is another repository.
fn is_in(roots: &[PathBuf], folder: &Path) -> bool {
    let folder = path::resolve(folder);
    let mut upwards = folder.ancestors();
    let top = upwards.find(|it| roots.iter().any(|root| root == it) || it.join(".git").exists());
    top.is_some_and(|top| roots.iter().any(|root| root == top))
}

/// The names that another clone's folder may have: this one's, and that of its remote.
fn names_of(root: &Root) -> Vec<String> {
    let url = root.git.as_ref().and_then(|git| git.line(&["config", "remote.origin.url"]));
    let remote = url.as_deref().and_then(|url| url.trim_end_matches('/').rsplit(['/', ':']).next());
    [root.name()].into_iter().chain(remote.map(|it| it.trim_end_matches(".git").into())).collect()
}

/// The likeliest first. Claude Code names a project's folder after its path, but shortens a long one.
fn folders_in_home(root: &Root, roots: &[PathBuf]) -> Vec<PathBuf> {
    let Some(home) = &root.home else { return Vec::new() };
    let plain = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let names =
        roots.iter().filter_map(|root| Some(plain(root.file_name()?.to_str()?))).collect_vec();
    let projects = Agent::Claude.user_folder(home).join("projects").read_dir();
    let mut folders =
        projects.into_iter().flatten().flatten().map(|entry| entry.path()).sorted().collect_vec();
    let may_be_ours = |folder: &PathBuf| {
        let name = plain(&folder.file_name().unwrap_or_default().to_string_lossy());
        names.iter().any(|ours| name.contains(ours))
    };
    folders.sort_by_key(|folder| !may_be_ours(folder));
    let first_other = folders.iter().position(|it| !may_be_ours(it)).unwrap_or(folders.len());
    let of_codex =
        ["sessions", "archived_sessions"].map(|it| Agent::Codex.user_folder(home).join(it));
    folders.splice(first_other..first_other, of_codex);
    folders
}

/// The latest first, where they are named by date.
fn files_under(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut walk = ignore::WalkBuilder::new(folder);
    let entries = walk.standard_filters(false).sort_by_file_name(|a, b| b.cmp(a)).build().flatten();
    let files = entries.filter(|entry| entry.file_type().is_some_and(|it| it.is_file()));
    files
        .map(ignore::DirEntry::into_path)
        .filter(|path| path.extension().is_some_and(|it| it == "jsonl"))
}
