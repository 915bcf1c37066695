//! The stat pass: which files exist, and their stamps.
//!
//! Every known file and folder is looked up once, in parallel. A folder is listed only if its own
//! stamp or its ignore rules changed.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::excludes_setting::ExcludesSetting;
use super::ignores;
use super::ignores::{RULES_FILE, Rules, RulesFile};
use crate::base::platform::{Node, OpenFolder, Stamp};
use crate::base::root::Root;
use crate::base::store_dir::STORE_FOLDER;
use crate::base::{IoContext, RepoPath, Result, file_name, limits};

/// Never part of a project, whatever the ignore rules say, except for files that git tracks.
const SKIPPED_NAMES: &[&str] =
    &[".git", ".hg", ".svn", ".jj", STORE_FOLDER, "node_modules", "__pycache__"];
/// A folder that holds one of these is another repository, an environment or a build cache.
const FOREIGN_MARKERS: &[&str] = &[".git", "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];

/// How many paths in a row are checked together.
const NEIGHBOURS: usize = 32;

/// What a scan must remember for the next one to be quick.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub folders: Vec<Folder>,
    excludes: ExcludesSetting,
    outer_rules: Vec<Option<Stamp>>,
    git_index: Option<Stamp>,
    /// Files that git tracks although the rules ignore them.
    forced: Vec<RepoPath>,
}

/// A folder as the last scan saw it, with the stamp of its `.gitignore`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Folder {
    pub path: RepoPath,
    stamp: Stamp,
    rules: Option<Stamp>,
}

/// The result of a scan.
#[derive(Default)]
pub struct Listing {
    pub layout: Layout,
    /// Sorted by path.
    pub files: Vec<(RepoPath, Stamp)>,
    rules_changed: bool,
}

#[derive(Default)]
struct Children {
    files: Vec<RepoPath>,
    folders: Vec<RepoPath>,
}

struct Scan<'a> {
    root: &'a Root,
    handle: OpenFolder,
    known: FxHashMap<&'a str, (&'a Folder, Children)>,
}

/// Whether a scan would find just what the last one did. Most requests find that, and this is
/// quicker than a scan because it builds nothing.
pub fn is_unchanged<T: Sync>(
    root: &Root,
    old: &Layout,
    files: &[T],
    known: impl Fn(&T) -> (&RepoPath, Stamp) + Sync,
) -> bool {
    let are_rules_same = || {
        let index = root.git.as_ref().and_then(|git| Stamp::read(&git.folder.join("index")));
        let outer = ignores::outer_files(root, &old.excludes);
        let is_present = |path: &RepoPath| path.on_disk(&root.path).is_some();
        index == old.git_index
            && old.excludes.refreshed(root) == old.excludes
            && outer.iter().map(|file| Stamp::read(&file.path)).eq(old.outer_rules.iter().copied())
            && old.forced.iter().all(|path| {
                is_present(path) == files.binary_search_by_key(&path, |it| known(it).0).is_ok()
            })
    };
    let are_folders_same = |folders: &[Folder]| {
        let is_file_same = |it: &Folder| {
            it.rules.is_none_or(|rules| {
                Stamp::read(&root.path.join(&*it.path).join(RULES_FILE)) == Some(rules)
            })
        };
        are_same(root, folders.iter().map(|it| (&it.path, Node::Folder(it.stamp))))
            && folders.iter().all(is_file_same)
    };
    let are_files_same = |files: &[T]| {
        are_same(root, files.iter().map(&known).map(|(path, stamp)| (path, Node::File(stamp))))
    };
    let are_nodes_same = || {
        let folders = old.folders.par_chunks(NEIGHBOURS).map(are_folders_same);
        folders.chain(files.par_chunks(NEIGHBOURS).map(are_files_same)).all(|is_same| is_same)
    };
    !old.folders.is_empty() && rayon::join(are_rules_same, are_nodes_same) == (true, true)
}

/// Whether some neighbouring paths are as they were. They are looked up from the folder that holds
/// them all, which spares the kernel most of each walk.
fn are_same<'a>(
    root: &Root,
    nodes: impl DoubleEndedIterator<Item = (&'a RepoPath, Node)> + Clone,
) -> bool {
    let Some(((first, _), (last, _))) = nodes.clone().next().zip(nodes.clone().next_back()) else {
        return true;
    };
    let shared = first.bytes().zip(last.bytes()).take_while(|(a, b)| a == b).count();
    let folder =
        &first[..memchr::memrchr(b'/', &first.as_bytes()[..shared]).map_or(0, |at| at + 1)];
    let Ok(handle) = OpenFolder::open(&root.path.join(folder)) else { return false };
    nodes.into_iter().all(|(path, node)| {
        path.strip_prefix(folder).and_then(|rest| handle.node(rest)) == Some(node)
    })
}

pub fn scan<'a>(
    root: &'a Root,
    old: &'a Layout,
    old_files: impl Iterator<Item = &'a RepoPath>,
) -> Result<Listing> {
    let mut known: FxHashMap<&str, (&Folder, Children)> =
        old.folders.iter().map(|folder| (&*folder.path, (folder, Children::default()))).collect();
    let forced: FxHashSet<&RepoPath> = old.forced.iter().collect();
    for file in old_files.filter(|file| !forced.contains(file)) {
        known.entry(file.folder()).and_modify(|(_, children)| children.files.push(file.clone()));
    }
    for Folder { path, .. } in old.folders.iter().filter(|folder| !folder.path.is_empty()) {
        known.entry(path.folder()).and_modify(|(_, children)| children.folders.push(path.clone()));
    }
    let handle = OpenFolder::open(&root.path).cannot("read", &root.path)?;
    let scan = Scan { root, handle, known };

    let excludes = old.excludes.refreshed(root);
    let outer = ignores::outer_files(root, &excludes);
    let outer_rules: Vec<_> = outer.iter().map(|file| Stamp::read(&file.path)).collect();
    let relist =
        outer_rules != old.outer_rules || excludes.ignores_case != old.excludes.ignores_case;
    let mut listing =
        scan.visit(&RepoPath::default(), &Rules::outermost(outer, excludes.ignores_case), relist);
    listing.files.par_sort_unstable_by(|a, b| a.0.cmp(&b.0));
    listing.layout.excludes = excludes;
    listing.layout.outer_rules = outer_rules;
    scan.add_forced(&mut listing, old);
    Ok(listing)
}

impl Scan<'_> {
    fn visit(&self, path: &RepoPath, outer: &Rules, relist: bool) -> Listing {
        let Some(Node::Folder(stamp)) = self.handle.node(path) else {
            return Listing::default();
        };
        let known = self.known.get(&**path);
        let unchanged = known.filter(|(folder, _)| folder.stamp == stamp);
        let rules = match unchanged {
            Some((Folder { rules: None, .. }, _)) => None,
            _ => self.file(&path.child(RULES_FILE)).map(|(_, stamp)| stamp),
        };
        let relist = relist || known.is_some_and(|(folder, _)| folder.rules != rules);
        let own_rules = rules.map(|_| {
            let folder = self.root.path.join(&**path);
            outer.with(RulesFile { path: folder.join(RULES_FILE), folder })
        });
        let in_force = own_rules.as_ref().unwrap_or(outer);
        let folder =
            Folder { path: path.clone(), stamp: stamp.settled(), rules: rules.map(Stamp::settled) };
        let listed;
        let children = match unchanged.filter(|_| !relist) {
            Some((_, children)) => children,
            None => {
                listed = self.list(path, in_force);
                &listed
            }
        };
        let mut listing = Listing { rules_changed: relist, ..Listing::default() };
        listing.layout.folders.push(folder);
        listing.files.extend(children.files.iter().filter_map(|file| self.file(file)));
        let below: Vec<Listing> = children
            .folders
            .par_iter()
            .map(|folder| self.visit(folder, in_force, relist))
            .collect();
        for inner in below {
            listing.files.extend(inner.files);
            listing.layout.folders.extend(inner.layout.folders);
            listing.rules_changed |= inner.rules_changed;
        }
        listing
    }

    fn file(&self, path: &RepoPath) -> Option<(RepoPath, Stamp)> {
        match self.handle.node(path)? {
            Node::File(stamp) => Some((path.clone(), stamp)),
            _ => None,
        }
    }

    /// Passes over symbolic links, names that are not UTF-8 or that Windows would read as a path
    /// outside, folders that lie too deep, and whatever cannot be read.
    fn list(&self, path: &RepoPath, rules: &Rules) -> Children {
        let mut children = Children::default();
        let folder = self.root.path.join(&**path);
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name();
            let (Some(name), Ok(kind)) = (name.to_str(), entry.file_type()) else { continue };
            if !path.is_empty() && FOREIGN_MARKERS.contains(&name) {
                return Children::default();
            }
            let name = &*file_name::composed(&folder, name);
            let is_outside = || RepoPath::new(&format!("{}/x", path.child(name))).is_none();
            if SKIPPED_NAMES.contains(&name)
                || (name.contains(['\\', ':', ' ']) && is_outside())
                || rules.ignore(&folder.join(name), kind.is_dir())
            {
                continue;
            }
            if kind.is_dir() && path.split('/').count() < limits::FOLDER_DEPTH {
                children.folders.push(path.child(name));
            } else if kind.is_file() {
                children.files.push(path.child(name));
            }
        }
        children.folders.sort_unstable();
        children
    }

    /// Adds the files that git tracks although they are ignored.
    fn add_forced(&self, listing: &mut Listing, old: &Layout) {
        let Some(git) = &self.root.git else { return };
        let index = Stamp::read(&git.folder.join("index"));
        listing.layout.git_index = index.map(Stamp::settled);
        let mut forced = old.forced.clone();
        if index != old.git_index || listing.rules_changed {
            let tracked = git.paths(&["ls-files", "-z", "--cached"]);
            forced = tracked.inspect_err(|error| tracing::debug!("{error}")).unwrap_or_default();
            forced.dedup();
        }
        forced.retain(|path| {
            listing.files.binary_search_by(|(listed, _)| listed.cmp(path)).is_err()
                && !path.split('/').any(|part| part == STORE_FOLDER)
                && (old.forced.binary_search(path).is_ok() || self.file(path).is_some())
        });
        let present = forced.par_iter().filter(|path| path.on_disk(&self.root.path).is_some());
        listing.files.par_extend(present.filter_map(|path| self.file(path)));
        listing.files.sort_by(|a, b| a.0.cmp(&b.0));
        listing.layout.forced = forced;
    }
}
