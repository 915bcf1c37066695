//! Finding the changes: which files differ, and each one's two versions.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::baseline::COPY_BYTES;
use super::compare::{Pair, Shape, compare};
use super::head_moves::{HeadMoves, OwnCommit};
use super::{Baseline, Changes, dirty};
use crate::base::git::Git;
use crate::base::store_dir::STORE_FOLDER;
use crate::base::{RepoPath, Result, hash};
use crate::map::{Map, Role, Source};
use crate::workspace::Context;

/// In a larger change the other files are listed but not compared: five anchors are all that is
/// wanted, and the product's code comes first.
const MOST_COMPARED: usize = 200;

/// One of the caller's commits, with the files that it changed.
struct CommitChange<'a> {
    before: Option<&'a str>,
    id: &'a str,
    paths: Vec<RepoPath>,
}

impl Changes {
    /// With no baseline this compares with `HEAD`, and with no commit either it finds nothing.
    pub fn since(context: &Context, baseline: Option<&Baseline>) -> Result<Self> {
        let map = context.code.map()?;
        let dirty = dirty::paths(context, map)?;
        let next = Baseline::with_dirty(context, map, dirty.clone(), COPY_BYTES);
        let at_head = Baseline::at_head(context);
        let Some(baseline) = baseline.or(at_head.as_ref()) else {
            return Ok(Self { paths: Vec::new(), differing: Vec::new(), files: Vec::new(), next });
        };
        let git = context.root.git.as_ref();
        let moves = match git.zip(next.commit.as_deref()) {
            Some((git, head)) => HeadMoves::since(git, baseline, head)?,
            None => HeadMoves::default(),
        };
        let mut commits = Vec::new();
        if let Some(git) = git {
            for OwnCommit { before, id } in &moves.own {
                let before = before.as_deref();
                commits.push(CommitChange { before, id, paths: git.changed_between(before, id)? });
            }
        }
        let candidates = (dirty.iter())
            .chain(baseline.dirty.iter().map(|(path, _)| path))
            .chain(commits.iter().flat_map(|commit| &commit.paths));
        let mut paths: Vec<RepoPath> =
            BTreeSet::from_iter(candidates).into_iter().cloned().collect();
        paths.retain(|path| is_candidate(baseline, map, path));
        paths.sort_by_cached_key(Role::from_path);

        let beyond = paths.split_off(paths.len().min(MOST_COMPARED));
        let mut pairs = pairs(context, map, baseline, &paths)?;
        let mut differing: Vec<RepoPath> =
            pairs.iter().map(|pair| &pair.path).chain(&beyond).cloned().collect();
        if let Some((git, head)) = git.zip(next.commit.as_deref()).filter(|_| moves.foreign) {
            // A commit that has been pruned leaves only the caller's own changes known.
            let brought = git.changed_between(baseline.commit.as_deref(), head).unwrap_or_default();
            differing.extend(brought.into_iter().filter(|path| is_candidate(baseline, map, path)));
        }
        let own = match git.filter(|_| moves.foreign) {
            Some(git) => Some(own_names(git, &moves, &commits, baseline, &next, &pairs)?),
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

    /// What differs between a baseline and the work tree, whoever made it.
    pub fn by_anyone_since(context: &Context, baseline: &Baseline) -> Result<Self> {
        let map = context.code.map()?;
        let next = Baseline::take_shapes(context)?;
        let mut paths = [baseline.dirty_paths(), next.dirty_paths()].concat();
        if let Some((git, head)) = context.root.git.as_ref().zip(next.commit.as_deref())
            && baseline.commit.as_deref() != Some(head)
        {
            paths.extend(git.changed_between(baseline.commit.as_deref(), head)?);
        }
        paths.retain(|path| is_candidate(baseline, map, path));
        paths.sort_by_cached_key(|path| (Role::from_path(path), path.clone()));
        paths.dedup();
        let beyond = paths.split_off(paths.len().min(MOST_COMPARED));
        let files = compare(pairs(context, map, baseline, &paths)?);
        let paths = files.iter().map(|file| file.path.clone()).chain(beyond).collect_vec();
        Ok(Self { differing: paths.clone(), paths, files, next })
    }

    /// What differs between two commits, whoever made it.
    pub fn between(context: &Context, git: &Git, old: &str, new: &str) -> Result<Self> {
        let mut paths = git.changed_between(Some(old), new)?;
        paths.retain(|path| !path.is_in(STORE_FOLDER));
        paths.sort_by_cached_key(Role::from_path);
        let compared = &paths[..paths.len().min(MOST_COMPARED)];
        let blobs = blobs(
            Some(git),
            &Vec::from_iter(compared.iter().flat_map(|path| [(old, path), (new, path)])),
        )?;
        let pair = |path: &RepoPath| {
            let [before, after] = [old, new].map(|commit| {
                blobs.get(&(commit, path)).map(|blob| Source::from_bytes(path.clone(), blob))
            });
            let old_text = Some(before.as_ref().map_or("".into(), |before| before.text.clone()));
            Pair {
                path: path.clone(),
                old: shape_of(before.as_ref()),
                old_text,
                old_source: before.map(Arc::new),
                new: after.map(Arc::new),
            }
        };
        let files = compare(compared.par_iter().map(pair).collect());
        let next = Baseline {
            time: context.now,
            commit: Some(new.into()),
            reflog_size: None,
            dirty: Vec::new(),
        };
        Ok(Self { differing: paths.clone(), paths, files, next })
    }
}

/// False for the store, and for a file that was dirty at the baseline and has not changed since.
fn is_candidate(baseline: &Baseline, map: &Map, path: &RepoPath) -> bool {
    match (baseline.dirty_file(path), map.file(path)) {
        (Some(Some(kept)), Some(now)) => kept.version.same_as(now.version()) != Some(true),
        (Some(None), None) => false,
        _ => !path.is_in(STORE_FOLDER),
    }
}

fn shape_of(source: Option<&Source>) -> Shape {
    source.map(|source| Shape::from_outline(&source.outline)).unwrap_or_default()
}

/// Each file at the baseline and now, less those whose bytes turn out to be the same.
fn pairs(
    context: &Context,
    map: &Map,
    baseline: &Baseline,
    paths: &[RepoPath],
) -> Result<Vec<Pair>> {
    let committed = paths.iter().filter(|path| baseline.dirty_file(path).is_none());
    let wanted: Vec<_> =
        baseline.commit.iter().flat_map(|c| committed.clone().map(move |p| (&**c, p))).collect();
    let blobs = blobs(context.root.git.as_ref(), &wanted)?;
    let pair = |path: &RepoPath| {
        let blob = baseline.commit.as_deref().and_then(|commit| blobs.get(&(commit, path)));
        let now = map.file(path);
        if blob.map(hash::digest) == now.map(|now| now.content.unwrap_or_default())
            && baseline.dirty_file(path).is_none()
        {
            return None;
        }
        let old = || match (baseline.dirty_file(path).flatten(), blob) {
            (Some(kept), _) => {
                let (shape, text) = kept.load(context, path);
                (shape, text.map(Arc::from), None)
            }
            (None, Some(blob)) => {
                let old = Source::from_bytes(path.clone(), blob);
                (
                    Some(Shape::from_outline(&old.outline)),
                    Some(old.text.clone()),
                    Some(Arc::new(old)),
                )
            }
            (None, None) => (Some(Shape::default()), Some("".into()), None),
        };
        let ((old, old_text, old_source), new) =
            rayon::join(old, || now.and_then(|_| context.code.saved_source(path)));
        // Where the old symbols are not known, none is said to have changed.
        let old = old.unwrap_or_else(|| shape_of(new.as_deref()));
        Some(Pair { path: path.clone(), old, old_text, old_source, new })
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
    moves: &HeadMoves,
    commits: &[CommitChange],
    baseline: &Baseline,
    next: &Baseline,
    pairs: &[Pair],
) -> Result<FxHashMap<RepoPath, FxHashSet<String>>> {
    let revisions = |path: &RepoPath| {
        let own = commits.iter().filter(|commit| commit.paths.contains(path));
        let own = own.flat_map(|commit| [commit.before, Some(commit.id)]);
        let ends = [&baseline.commit, &next.commit, &moves.merging].map(Option::as_deref);
        own.chain(ends).flatten().unique().collect_vec()
    };
    let wanted: Vec<FileAt> = pairs
        .iter()
        .flat_map(|pair| revisions(&pair.path).into_iter().map(|at| (at, &pair.path)))
        .collect();
    let shape = |(at, blob): (FileAt<'_>, Vec<u8>)| {
        (
            (at.0.to_owned(), at.1.clone()),
            Shape::from_outline(&Source::from_bytes(at.1.clone(), &blob).outline),
        )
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
        // An edit from before the baseline that the caller has reverted.
        names.extend(at(baseline.commit.as_deref()).differences(&pair.old));
        for commit in commits.iter().filter(|commit| commit.paths.contains(&pair.path)) {
            names.extend(at(commit.before).differences(at(Some(commit.id))));
        }
        (pair.path.clone(), names)
    };
    Ok(pairs.iter().map(names).collect())
}
