//! The code that a run tested, and finding in it the paths that the run printed.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::anchor;
use crate::base::git::Git;
use crate::base::path::has_drive;
use crate::base::{RepoPath, Result, fs, hash};
use crate::changes::lines;
use crate::commands::windows::paths;
use crate::map::{Role, Source, Symbol};
use crate::store::Anchor;
use crate::store::patch::LineHash;
use crate::workspace::Context;

/// Where dependencies and toolchains live. A file there may share its name with one of ours.
const ELSEWHERE: &[&str] = &[
    "site-packages/",
    "dist-packages/",
    "node_modules/",
    "/.cargo/",
    "/cargo/registry/",
    "/cargo/git/",
    "/rustc/",
    "/.rustup/",
    "/pkg/mod/",
    "/lib/python",
    "/Lib/",
    "/Programs/Python/",
    ":/Python",
    ":/Program Files",
    "/usr/lib/",
    "/usr/include/",
    "/usr/local/go/",
    "/go/src/runtime/",
    "/src/testing/testing.go",
    "/src/runtime/panic.go",
    "node:",
    "<",
];

/// The saved files of the work tree, or those of a commit.
pub struct TestedCode<'a> {
    pub context: &'a Context<'a>,
    pub commit: Option<&'a str>,
    /// Sorted.
    paths: Vec<RepoPath>,
    sources: RefCell<FxHashMap<RepoPath, Option<Arc<Source>>>>,
}

/// A symbol, or a whole file.
#[derive(Clone)]
pub struct Site {
    pub source: Arc<Source>,
    pub index: Option<usize>,
}

impl Site {
    pub fn at_line(source: Arc<Source>, line: u32) -> Self {
        let symbols = &source.outline.symbols;
        let index = source
            .outline
            .at_line(line)
            .and_then(|found| symbols.iter().position(|s| s.range == found.range));
        Self { source, index }
    }

    /// The first symbol with this qualified name, or with `None` the whole file.
    pub fn named(source: Arc<Source>, name: Option<&str>) -> Option<Self> {
        let mut symbols = source.outline.symbols.iter();
        let index = symbols.position(|symbol| Some(symbol.qualified.as_str()) == name);
        (index.is_some() || name.is_none()).then_some(Self { source, index })
    }

    /// Where an anchor's code is on the disk now.
    pub fn of_anchor(context: &Context, anchor: &Anchor) -> Option<Self> {
        let place = Some(context.place(anchor)).filter(|place| !place.is_lost())?;
        let source = context.code.saved_source(&place.path)?;
        let on_its_line = Self::at_line(source.clone(), place.line);
        match Some(on_its_line.name()) == place.symbol {
            true => Some(on_its_line),
            false => Self::named(source, place.symbol.as_deref()),
        }
    }

    pub fn symbol(&self) -> Option<&Symbol> {
        self.source.outline.symbols.get(self.index?)
    }

    pub fn path(&self) -> &RepoPath {
        &self.source.path
    }

    /// The symbol's qualified name, which is empty for a whole file.
    pub fn name(&self) -> String {
        self.symbol().map(|symbol| symbol.qualified.clone()).unwrap_or_default()
    }

    /// The `Anchor::address` that its anchor would have.
    pub fn address(&self) -> String {
        format!("{}#{}", self.path(), self.name())
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.path() == other.path() && self.index == other.index
    }

    /// The hash of all its code.
    pub fn body(&self) -> u64 {
        self.symbol().map_or(self.source.outline.body, |symbol| symbol.body)
    }

    /// Whether its code is what an anchor was made on.
    pub fn has_code_of(&self, anchor: &Anchor) -> bool {
        hash::hex(self.body()) == anchor.body
    }

    pub fn line_hashes(&self) -> Vec<LineHash> {
        lines::hashes(self.path(), self.text())
    }

    /// Its whole lines.
    pub fn text(&self) -> &str {
        self.source.lines_of(self.symbol())
    }

    pub fn is_test_code(&self) -> bool {
        Role::from_path(self.path()) == Role::Test
            || self.symbol().is_some_and(|symbol| symbol.is_test)
    }

    /// Whether `other` is this site or lies inside it.
    pub fn holds(&self, other: &Self) -> bool {
        let inside =
            |(outer, inner): (&Symbol, &Symbol)| outer.range.contains(&inner.name_range.start);
        self.path() == other.path()
            && (self.index == other.index || self.symbol().zip(other.symbol()).is_some_and(inside))
    }
}

impl<'a> TestedCode<'a> {
    pub fn new(context: &'a Context<'a>, commit: Option<&'a str>) -> Result<Self> {
        let mut paths = match context.root.git.as_ref().zip(commit) {
            Some((git, commit)) => git.paths(&["ls-tree", "-r", "-z", "--name-only", commit])?,
            None => context.code.map()?.files.iter().map(|file| file.path.clone()).collect(),
        };
        paths.sort();
        Ok(Self { context, commit, paths, sources: RefCell::default() })
    }

    pub fn source(&self, path: &RepoPath) -> Option<Arc<Source>> {
        let read = || match self.context.root.git.as_ref().zip(self.commit) {
            Some((git, commit)) => source_at(git, commit, path).map(Arc::new),
            None => self.context.code.saved_source(path),
        };
        self.paths.binary_search(path).ok()?;
        self.sources.borrow_mut().entry(path.clone()).or_insert_with(read).clone()
    }

    pub fn site(&self, path: &RepoPath, name: Option<&str>) -> Option<Site> {
        Site::named(self.source(path)?, name)
    }

    /// An anchor's code in the tested version.
    pub fn site_of(&self, anchor: &Anchor) -> Option<Site> {
        let today = Site::of_anchor(self.context, anchor);
        if self.commit.is_none() {
            return today;
        }
        let by_new_name =
            today.and_then(|it| self.site(it.path(), it.symbol().map(|s| &*s.qualified)));
        by_new_name.or_else(|| self.site(&anchor.path, anchor.symbol.as_deref()))
    }

    /// Whether an anchor's code is this site. Paths are compared first, so that a search through
    /// many records does not parse the file of each.
    pub fn is_at(&self, anchor: &Anchor, site: &Site) -> bool {
        (anchor.path == *site.path() || self.context.place(anchor).path == *site.path())
            && self.site_of(anchor).is_some_and(|found| found.is_same(site))
    }

    pub fn anchor(&self, site: &Site) -> Anchor {
        match self.commit {
            Some(commit) => anchor::capture(&site.source, site.symbol(), Some(commit)),
            None => self.context.anchor(&site.source, site.symbol()),
        }
    }

    /// The symbols of this name, in up to `most` files; none if more files have one.
    pub fn definitions(&self, name: &str, most: usize) -> Vec<Site> {
        let code = &self.context.code;
        let mut files = code.files_defining(name).unwrap_or_default();
        files.retain(|path| {
            code.outline(path).is_some_and(|o| o.symbols.iter().any(|s| s.name() == name))
        });
        let sources =
            files.iter().filter(|_| files.len() <= most).filter_map(|path| self.source(path));
        sources.flat_map(|source| named(&source, name)).collect()
    }

    /// The file that a tool means. A path from another machine is matched by its ending, and where
    /// several end alike, by which defines `name` and lies `near`. In doubt there is none.
    pub fn find(
        &self,
        printed: &str,
        folder: &RepoPath,
        name: Option<&str>,
        near: &str,
    ) -> Option<Arc<Source>> {
        let printed =
            paths::from_url_path(printed.trim_start_matches("file://")).replace('\\', "/");
        let root = &self.context.root.path;
        let own = |path: &RepoPath| {
            Role::from_path(path) != Role::Vendored && !path.contains("node_modules/")
        };
        let is_absolute = printed.starts_with('/') || has_drive(&printed);
        if let Some(inside) = RepoPath::within(root, Path::new(&printed))
            .filter(|_| Path::new(&printed).is_absolute())
        {
            return self.source(&inside).filter(|_| own(&inside));
        }
        if ELSEWHERE.iter().any(|marker| printed.contains(marker)) {
            return None;
        }
        let bases =
            std::iter::successors(Some(folder.clone()), RepoPath::parent).filter(|_| !is_absolute);
        let direct = bases
            .filter_map(|base| base.join(&printed))
            .find(|path| self.paths.binary_search(path).is_ok());
        let parts: Vec<&str> = printed
            .rsplit('/')
            .filter(|part| !["", "."].contains(part) && !part.ends_with(':'))
            .collect();
        // A file that is on this machine, outside the repository, is ours only if it is a copy.
        let outside = root.join(&**folder).join(&printed);
        let local = (direct.is_none() && outside.is_file())
            .then(|| fs::read_text(&outside).unwrap_or_default());

        let mut ranked = Vec::new();
        for path in
            self.paths.iter().filter(|path| Some(&path.name()) == parts.first() && own(path))
        {
            let shared =
                path.rsplit('/').zip(&parts).take_while(|(ours, theirs)| ours == *theirs).count();
            let is_direct = direct.as_ref() == Some(path);
            // A container puts the project, or a folder of it, at a short path such as `/app`.
            let whole = shared == path.split('/').count()
                || shared + usize::from(is_absolute) >= parts.len();
            if is_direct || whole || shared >= 2 {
                let nearness = path
                    .folder()
                    .split('/')
                    .filter(|part| !part.is_empty() && near.contains(part))
                    .count();
                ranked.push(((is_direct, shared, path.is_in(folder), nearness), path));
            }
        }
        ranked.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
        let weigh = |(rank, path): (_, &RepoPath)| {
            let source = self
                .source(path)
                .filter(|source| local.as_ref().is_none_or(|text| *text == *source.text))?;
            Some(((name.is_some_and(|name| !named(&source, name).is_empty()), rank), source))
        };
        clear_best(ranked.into_iter().take(12).filter_map(weigh).collect())
    }
}

/// The item of the highest rank, unless another has that rank too.
pub fn clear_best<R: Ord, T>(mut ranked: Vec<(R, T)>) -> Option<T> {
    ranked.sort_by(|a, b| a.0.cmp(&b.0));
    let (rank, best) = ranked.pop()?;
    ranked.last().is_none_or(|(second, _)| *second != rank).then_some(best)
}

pub fn named(source: &Arc<Source>, name: &str) -> Vec<Site> {
    let symbols =
        source.outline.symbols.iter().enumerate().filter(|(_, symbol)| symbol.name() == name);
    symbols.map(|(index, _)| Site { source: source.clone(), index: Some(index) }).collect()
}

pub fn source_at(git: &Git, commit: &str, path: &RepoPath) -> Option<Source> {
    Some(Source::from_bytes(path.clone(), &git.blobs(&[Git::file_at(commit, path)]).ok()?.pop()??))
}
