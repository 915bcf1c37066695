//! The projects of a repository: each is a folder with a manifest, and the root is always one.

use itertools::Itertools;

use crate::base::{RepoPath, fs, words};
use crate::map::Role;
use crate::workspace::Context;

const MANIFESTS: &[&str] = &[
    "Cargo.toml",
    "go.mod",
    "package.json",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "CMakeLists.txt",
    "Gemfile",
    "composer.json",
    "Package.swift",
    "build.sbt",
    "mix.exs",
    "pubspec.yaml",
    "build.zig",
    ".busted",
];

/// The project that a file or a folder lies in.
pub fn containing(context: &Context, path: &RepoPath) -> RepoPath {
    let has_manifest = |folder: &RepoPath| {
        MANIFESTS.iter().any(|name| context.root.path.join(&*folder.child(name)).is_file())
    };
    std::iter::successors(Some(path.clone()), RepoPath::parent)
        .find(has_manifest)
        .unwrap_or_default()
}

pub fn is_manifest(path: &RepoPath) -> bool {
    MANIFESTS.contains(&path.name()) || path.split('/').any(|part| part.starts_with("requirements"))
}

/// The texts of a project's manifests, joined.
pub fn manifests(context: &Context, project: &RepoPath) -> String {
    MANIFESTS
        .iter()
        .filter_map(|name| fs::read_text(&context.on_disk(&project.child(name))?))
        .collect()
}

/// Whether a change to any of these files could affect a project: the file is in it, in the
/// workspace around it, or in a project that its manifests name, directly or through another.
pub fn is_affected(context: &Context, project: &RepoPath, changed: &[RepoPath]) -> bool {
    let mut others: Vec<RepoPath> = Vec::new();
    for path in changed {
        let owner = containing(context, path);
        if path.is_in(project) || (project.is_in(&owner) && Role::from_path(path) != Role::Doc) {
            return true;
        }
        if !project.is_in(&owner) {
            others.push(owner);
        }
    }
    let Some(map) = context.code.map().ok().filter(|_| !others.is_empty()) else { return false };
    let all = map.files.iter().filter(|file| MANIFESTS.contains(&file.path.name()));
    let mut unreached: Vec<RepoPath> = all.filter_map(|file| file.path.parent()).unique().collect();
    let mut pending = vec![project.clone()];
    while let Some(reached) = pending.pop() {
        let text = manifests(context, &reached);
        let names: Vec<&str> = words::names(&text).collect();
        let is_named = |other: &mut RepoPath| {
            !other.is_empty() && words::names(other.name()).all(|name| names.contains(&name))
        };
        pending.extend(unreached.extract_if(.., is_named));
    }
    others.iter().any(|other| !unreached.contains(other))
}
