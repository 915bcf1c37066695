//! The keys by which imports find files. A key is the hash of a module's path, part by part, so
//! the key of a submodule follows from its parent's key and its own name.

use super::dialect::Family;
use super::table::name_hash;
use crate::base::{RepoPath, hash};

/// The key of the repository's root, and the start of every other.
pub const ROOT: u32 = 0;

pub fn child(parent: u32, name: u32) -> u32 {
    hash::mix(parent.into(), name.into()) as u32
}

pub fn of_parts<'a>(parts: impl IntoIterator<Item = &'a str>) -> u32 {
    parts.into_iter().filter(|part| !part.is_empty()).map(name_hash).fold(ROOT, child)
}

pub fn of_path(path: &str) -> u32 {
    of_parts(path.split('/'))
}

/// The path by which a file is imported: its own with no extension, or its folder's.
pub fn module_path(family: Family, path: &str) -> &str {
    let stem = without_extension(path);
    let (folder, name) = stem.rsplit_once('/').unwrap_or(("", stem));
    let stands_for_folder = match family {
        Family::Python => name == "__init__",
        Family::JavaScript => name == "index",
        Family::Rust => ["mod", "lib", "main"].contains(&name),
        Family::Lua => name == "init",
        Family::Go => true,
        _ => false,
    };
    if stands_for_folder { folder } else { stem }
}

/// Only an extension of code is taken off, since `./user.service` has none.
fn without_extension(path: &str) -> &str {
    let is_code = |(_, extension): &(&str, &str)| {
        crate::map::syntax::language::Language::from_extension(extension).is_some()
    };
    let stem = path.rsplit_once('.').filter(is_code).map_or(path, |(stem, _)| stem);
    stem.strip_suffix(".d").unwrap_or(stem)
}

/// The package that a manifest declares, as the key of its name.
pub fn package_of_manifest(path: &RepoPath, text: &str) -> Option<(Family, u32)> {
    let after = |start: &str| {
        let rest = text.lines().find_map(|line| line.strip_prefix(start))?;
        Some(rest.split_whitespace().next()?.trim_matches(['"', '\'']).to_owned())
    };
    let (family, name) = match path.name() {
        "go.mod" => (Family::Go, after("module ")?),
        "pubspec.yaml" => (Family::Dart, after("name:")?),
        "package.json" => {
            let manifest: serde_json::Value = serde_json::from_str(text).ok()?;
            (Family::JavaScript, manifest["name"].as_str()?.to_owned())
        }
        "Cargo.toml" => {
            let manifest: toml_edit::DocumentMut = text.parse().ok()?;
            let name = |table| manifest.get(table)?.get("name")?.as_str();
            (Family::Rust, name("lib").or_else(|| name("package"))?.replace('-', "_"))
        }
        _ => return None,
    };
    Some((family, of_path(&name)))
}
