//! What the caller changed since a baseline: on disk or committed, and not what git brought in.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::compare::{FileChange, Nature, Pair, Shape, compare};
use super::moves::Moves;
use super::tree::parse_blob;
use super::{Baseline, dirty};
use crate::base::git::Git;
use crate::base::root::STORE_FOLDER;
use crate::base::words::{self, Splitter};
use crate::base::{RepoPath, Result, distinct, hash};
use crate::map::{Map, Role, Source, Symbol};
use crate::store::{Anchor, MOST_ANCHORS};
use crate::workspace::Snapshot;

/// In a larger change the other files are listed but not compared: five anchors are all that is
/// wanted, and the product's code comes first.
const MOST_COMPARED: usize = 200;

pub struct Changes {
    /// Every file whose bytes changed, the product's code first.
    pub paths: Vec<RepoPath>,
    /// Those and the files that git brought.
    pub differing: Vec<RepoPath>,
    files: Vec<FileChange>,
    /// The work tree as it is now.
    pub next: Baseline,
}

/// A symbol that changed.
pub struct Touched<'a> {
    pub source: &'a Arc<Source>,
    pub symbol: &'a Symbol,
    pub nature: Nature,
}

impl Changes {
    /// With no baseline this compares with `HEAD`, and with no commit either it finds nothing.
    pub fn since(snapshot: &Snapshot, baseline: Option<&Baseline>) -> Result<Self> {
        let map = snapshot.code.map()?;
        let dirty = dirty::paths(snapshot, map)?;
        let next = Baseline::of(snapshot, map, dirty.clone());
        let at_head = Baseline::at_head(snapshot);
        let Some(baseline) = baseline.or(at_head.as_ref()) else {
            return Ok(Self { paths: Vec::new(), differing: Vec::new(), files: Vec::new(), next });
        };
        let git = snapshot.root.git.as_ref();
        let moves = match git.zip(next.commit.as_deref()) {
            Some((git, head)) => Moves::since(git, baseline, head)?,
            None => Moves::default(),
        };
        let mut commits = Vec::new();
        for (git, (before, commit)) in
            git.into_iter().flat_map(|git| moves.own.iter().map(move |own| (git, own)))
        {
            commits.push((
                before.as_deref(),
                commit.as_str(),
                git.changed_between(before.as_deref(), commit)?,
            ));
        }
        let candidates = (dirty.iter())
            .chain(baseline.dirty.iter().map(|(path, _)| path))
            .chain(commits.iter().flat_map(|(.., paths)| paths));
        let mut paths: Vec<RepoPath> =
            BTreeSet::from_iter(candidates).into_iter().cloned().collect();
        paths.retain(|path| is_candidate(baseline, map, path));
        paths.sort_by_cached_key(Role::of);

        let beyond = paths.split_off(paths.len().min(MOST_COMPARED));
        let mut pairs = pairs(snapshot, map, baseline, &paths)?;
        let mut differing: Vec<RepoPath> =
            pairs.iter().map(|pair| &pair.path).chain(&beyond).cloned().collect();
        if let Some((git, head)) = git.zip(next.commit.as_deref()).filter(|_| moves.foreign) {
            // A commit that has been pruned leaves only the caller's own changes known.
            let brought = git.changed_between(baseline.commit.as_deref(), head).unwrap_or_default();
            differing.extend(brought.into_iter().filter(|path| is_candidate(baseline, map, path)));
        }
        let own = match git.filter(|_| moves.foreign) {
            Some(git) => Some(own_names(git, &moves, &commits, (baseline, &next), &pairs)?),
            None => None,
        };
        if let Some(own) = &own {
            let changed = |pair: &Pair| pair.old.differences(&shape_of(pair.new.as_deref()));
            pairs.retain(|pair| {
                own.get(&pair.path).is_some_and(|own| !own.is_disjoint(&changed(pair)))
            });
        }
        let mut files = compare(pairs);
        for file in &mut files {
            let Some(own) = own.as_ref().and_then(|own| own.get(&file.path)) else { continue };
            let mut symbols = std::mem::take(&mut file.symbols);
            symbols
                .retain(|change| file.symbol(change).is_some_and(|s| own.contains(&s.qualified)));
            file.symbols = symbols;
        }
        let paths = files.iter().map(|file| file.path.clone()).chain(beyond).collect();
        Ok(Self { paths, differing, files, next })
    }

    /// What differs between two commits, whoever made it.
    pub fn between(snapshot: &Snapshot, git: &Git, old: &str, new: &str) -> Result<Self> {
        let mut paths = git.changed_between(Some(old), new)?;
        paths.retain(|path| !path.is_in(STORE_FOLDER));
        paths.sort_by_cached_key(Role::of);
        let compared = &paths[..paths.len().min(MOST_COMPARED)];
        let blobs = blobs(
            Some(git),
            &Vec::from_iter(compared.iter().flat_map(|path| [(old, path), (new, path)])),
        )?;
        let pair = |path: &RepoPath| {
            let [before, after] = [old, new]
                .map(|commit| blobs.get(&(commit, path)).map(|blob| parse_blob(path, blob)));
            let old_text = Some(before.as_ref().map_or("".into(), |before| before.text.clone()));
            Pair {
                path: path.clone(),
                old: shape_of(before.as_ref()),
                old_text,
                new: after.map(Arc::new),
            }
        };
        let files = compare(compared.par_iter().map(pair).collect());
        let next = Baseline {
            time: snapshot.now,
            commit: Some(new.into()),
            reflog_bytes: None,
            dirty: Vec::new(),
        };
        Ok(Self { differing: paths.clone(), paths, files, next })
    }

    /// Keeps only some files, and in them only some symbols.
    pub fn retain(
        &mut self,
        file: impl Fn(&RepoPath) -> bool,
        symbol: impl Fn(&Source, &Symbol) -> bool,
    ) {
        self.paths.retain(file);
        self.files.retain(|change| self.paths.contains(&change.path));
        for file in &mut self.files {
            let mut symbols = std::mem::take(&mut file.symbols);
            symbols.retain(|change| {
                file.new
                    .as_ref()
                    .zip(file.symbol(change))
                    .is_none_or(|(new, changed)| symbol(new, changed))
            });
            file.symbols = symbols;
        }
    }

    /// Equal as long as the changed symbols, and the files with other changes, stay as they are.
    pub fn digest(&self) -> u64 {
        let of_file = |sum: u64, file: &FileChange| {
            let bodies = file
                .symbols
                .iter()
                .filter_map(|change| file.symbol(change))
                .map(|symbol| symbol.body);
            let whole = file
                .new
                .as_ref()
                .filter(|_| file.rest || file.symbols.is_empty())
                .map(|new| hash::of(&*new.text));
            bodies.chain(whole).fold(sum, hash::mix)
        };
        self.files
            .iter()
            .fold(self.paths.iter().fold(1, |sum, path| hash::chain(sum, &**path)), of_file)
    }

    /// The files with a change that lies in no symbol.
    pub fn outside_symbols(&self) -> impl Iterator<Item = &RepoPath> {
        self.files.iter().filter(|file| file.rest).map(|file| &file.path)
    }

    /// Some of the diff of the symbol that is most relevant to `subject`.
    pub fn excerpt(&self, subject: &str) -> String {
        let symbols = self.symbols(subject);
        symbols
            .first()
            .map(|first| self.excerpt_at(&first.source.path, Some(first.symbol)))
            .unwrap_or_default()
    }

    /// Some of the diff of a symbol or a file; nothing where the old text was not kept.
    pub fn excerpt_at(&self, path: &RepoPath, symbol: Option<&Symbol>) -> String {
        let file = self.files.iter().find(|file| file.path == *path);
        let texts = file.and_then(|file| file.old_text.as_ref().zip(file.new.as_ref()));
        let lines = symbol.map_or(0..u32::MAX, |symbol| symbol.first_line - 1..symbol.last_line);
        texts.map(|(old, new)| super::excerpt::excerpt(old, &new.text, lines)).unwrap_or_default()
    }

    /// The last stretch of a task, less what only took a failed attempt back. If that leaves
    /// nothing, the attempt was right after all, and the `whole` task's changes are the answer.
    pub fn that_last(mut self, whole: Self) -> Self {
        self.paths.retain(|path| whole.paths.contains(path));
        self.files.retain_mut(|file| {
            let Some(lasting) = whole.files.iter().find(|other| other.path == file.path) else {
                return false;
            };
            file.symbols
                .retain(|change| lasting.symbols.iter().any(|other| other.index == change.index));
            true
        });
        if self.paths.is_empty() { whole } else { self }
    }

    /// The symbols that changed, the most relevant to `subject` first: code before comments, the
    /// product before its tests, then by the words shared with the subject and the size of the change.
    pub fn symbols(&self, subject: &str) -> Vec<Touched<'_>> {
        let asked: FxHashSet<_> =
            words::of_query(subject).into_iter().map(|word| word.term).collect();
        let mut splitter = Splitter::default();
        let mut ranked = Vec::new();
        for file in &self.files {
            let role = Role::of(&file.path);
            for change in &file.symbols {
                let (Some(source), Some(symbol)) = (&file.new, file.symbol(change)) else {
                    continue;
                };
                let mut shared = 0.0;
                splitter
                    .each_term(symbol.name(), |term| shared += f32::from(asked.contains(&term)));
                let weight = shared
                    + (change.lines as f32).ln_1p() / 2.0
                    + f32::from(symbol.kind.is_callable());
                let class = (
                    change.nature == Nature::Commented,
                    if symbol.is_test { Role::Test } else { role },
                );
                ranked.push((class, weight, Touched { source, symbol, nature: change.nature }));
            }
        }
        ranked.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        ranked.into_iter().map(|(.., touched)| touched).collect()
    }

    /// Anchors for the symbols that changed, else for the files that did or that were named.
    pub fn anchors(&self, snapshot: &Snapshot, subject: &str, named: &[RepoPath]) -> Vec<Anchor> {
        let symbols = self.symbols(subject).into_iter().take(MOST_ANCHORS);
        let anchors: Vec<Anchor> =
            symbols.map(|t| snapshot.anchor(t.source, Some(t.symbol))).collect();
        if !anchors.is_empty() {
            return anchors;
        }

        let files = distinct(
            self.outside_symbols().chain(named.iter().filter(|path| !self.paths.contains(path))),
        );
        let sources = files.into_iter().filter_map(|path| snapshot.code.saved_source(path));
        sources.take(MOST_ANCHORS).map(|source| snapshot.anchor(&source, None)).collect()
    }
}

/// Not the store, nor a file that was dirty at the baseline and has stayed as it was.
fn is_candidate(baseline: &Baseline, map: &Map, path: &RepoPath) -> bool {
    match (baseline.kept(path), map.file(path)) {
        (Some(Some(kept)), Some(now)) => kept.version.same_as(now.version()) != Some(true),
        (Some(None), None) => false,
        _ => !path.is_in(STORE_FOLDER),
    }
}

fn shape_of(source: Option<&Source>) -> Shape {
    source.map(|source| Shape::of(&source.outline)).unwrap_or_default()
}

/// Each file at the baseline and now, less those whose bytes turn out to be the same.
fn pairs(
    snapshot: &Snapshot,
    map: &Map,
    baseline: &Baseline,
    paths: &[RepoPath],
) -> Result<Vec<Pair>> {
    let committed = paths.iter().filter(|path| baseline.kept(path).is_none());
    let wanted: Vec<_> =
        baseline.commit.iter().flat_map(|c| committed.clone().map(move |p| (&**c, p))).collect();
    let blobs = blobs(snapshot.root.git.as_ref(), &wanted)?;
    let pair = |path: &RepoPath| {
        let blob = baseline.commit.as_deref().and_then(|commit| blobs.get(&(commit, path)));
        let now = map.file(path);
        if blob.map(hash::of) == now.map(|now| now.content.unwrap_or_default())
            && baseline.kept(path).is_none()
        {
            return None;
        }
        let old = || match (baseline.kept(path).flatten(), blob) {
            (Some(kept), _) => (kept.shape.clone(), kept.copy.as_deref().map(Arc::from)),
            (None, Some(blob)) => {
                let old = parse_blob(path, blob);
                (Some(Shape::of(&old.outline)), Some(old.text))
            }
            (None, None) => (Some(Shape::default()), Some("".into())),
        };
        let ((old, old_text), new) =
            rayon::join(old, || now.and_then(|_| snapshot.code.saved_source(path)));
        // Where the old symbols are not known, none is said to have changed.
        let old = old.unwrap_or_else(|| shape_of(new.as_deref()));
        Some(Pair { path: path.clone(), old, old_text, new })
    };
    Ok(paths.par_iter().filter_map(pair).collect())
}

type FileAt<'a> = (&'a str, &'a RepoPath);

fn blobs<'a>(git: Option<&Git>, wanted: &[FileAt<'a>]) -> Result<FxHashMap<FileAt<'a>, Vec<u8>>> {
    let Some(git) = git else { return Ok(FxHashMap::default()) };
    let names: Vec<String> =
        wanted.iter().map(|(commit, path)| Git::file_at(commit, path)).collect();
    Ok(wanted
        .iter()
        .copied()
        .zip(git.blobs(&names)?)
        .filter_map(|(at, blob)| Some((at, blob?)))
        .collect())
}

/// For each file, the names that the caller's own steps touched: a commit, or an edit on disk.
fn own_names(
    git: &Git,
    moves: &Moves,
    commits: &[(Option<&str>, &str, Vec<RepoPath>)],
    (baseline, next): (&Baseline, &Baseline),
    pairs: &[Pair],
) -> Result<FxHashMap<RepoPath, FxHashSet<String>>> {
    let revisions = |path: &RepoPath| {
        let own = commits.iter().filter(|(.., paths)| paths.contains(path));
        let own = own.flat_map(|(before, commit, _)| [*before, Some(*commit)]);
        let ends = [&baseline.commit, &next.commit, &moves.merging].map(Option::as_deref);
        distinct(own.chain(ends).flatten())
    };
    let wanted: Vec<FileAt> = pairs
        .iter()
        .flat_map(|pair| revisions(&pair.path).into_iter().map(|at| (at, &pair.path)))
        .collect();
    let shape = |(at, blob): (FileAt<'_>, Vec<u8>)| {
        ((at.0.to_owned(), at.1.clone()), Shape::of(&parse_blob(at.1, &blob).outline))
    };
    let shapes: FxHashMap<_, Shape> =
        blobs(Some(git), &wanted)?.into_par_iter().map(shape).collect();
    let absent = Shape::default();
    let names = |pair: &Pair| {
        let at = |commit: Option<&str>| {
            commit
                .and_then(|commit| shapes.get(&(commit.to_owned(), pair.path.clone())))
                .unwrap_or(&absent)
        };
        let now = shape_of(pair.new.as_deref());
        let mut names = at(next.commit.as_deref()).differences(&now);
        if moves.merging.is_some() {
            names = &names & &at(moves.merging.as_deref()).differences(&now);
        }
        // An edit from before the baseline that the caller has taken back.
        names.extend(at(baseline.commit.as_deref()).differences(&pair.old));
        for (before, commit, _) in commits.iter().filter(|(.., paths)| paths.contains(&pair.path)) {
            names.extend(at(*before).differences(at(Some(commit))));
        }
        (pair.path.clone(), names)
    };
    Ok(pairs.iter().map(names).collect())
}
