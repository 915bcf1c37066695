//! Finding the module that an import means.

use std::cmp::Reverse;
use std::rc::Rc;

use itertools::Itertools;

use super::view::{Graph, Name, Node, Target, Want};
use crate::map::Role;
use crate::map::syntax::references::keys::{self, Key};
use crate::map::syntax::references::table::{Operand, name_hash};
use crate::map::syntax::references::{Family, module_key};

/// The folders of a package that may hold its code, the likeliest first.
const SOURCE_FOLDERS: [&str; 3] = ["src", "", "lib"];

impl<'a> Graph<'a> {
    fn has_module(&self, family: Family, key: u32) -> bool {
        !self.listed(Key::Module, family, key).is_empty()
    }

    /// A folder of Python is a package even with no `__init__.py`.
    pub(super) fn module_with_key(&self, family: Family, key: u32) -> Target {
        if family == Family::Python || self.has_module(family, key) {
            Target::Module(key)
        } else {
            Target::Foreign
        }
    }

    pub(super) fn child_module(&self, family: Family, parent: u32, name: Name) -> Option<Target> {
        let key = module_key::child(parent, name.hash);
        let is_folder =
            || family == Family::Python && !self.listed(Key::Suffix, family, key).is_empty();
        (matches!(name.want, Want::Any | Want::Data)
            && (self.has_module(family, key) || is_folder()))
        .then_some(Target::Module(key))
    }

    /// The file that a Rust file declares with `mod`. That of a crate's root lies beside it.
    pub(super) fn submodule(&self, scope: Node, name: Name) -> Option<Target> {
        let table = Some(self.table(scope.file))
            .filter(|it| it.family == Family::Rust && scope.unit == 0)?;
        let beside = || {
            self.child_module(table.family, module_key::of_path(self.path(scope).folder()), name)
        };
        self.child_module(table.family, table.module, name)
            .or_else(|| beside().filter(|_| self.is_lone_crate(scope)))
    }

    fn is_lone_crate(&self, at: Node) -> bool {
        let folder = self.path(at).folder().rsplit('/').next().unwrap_or_default();
        let has_module =
            || self.has_module(Family::Rust, module_key::of_path(self.path(at).folder()));
        ["tests", "examples", "benches", "bin"].contains(&folder) && !has_module()
    }

    pub(super) fn parent_module(&self, at: Node) -> Target {
        let path = module_key::module_path(Family::Rust, self.path(at));
        Target::Module(module_key::of_path(path.rsplit_once('/').map_or("", |(parent, _)| parent)))
    }

    pub(super) fn crate_root(&self, at: Node) -> Target {
        let mut folders = std::iter::successors(self.path(at).parent(), |it| it.parent());
        let has_root = |folder: &crate::base::RepoPath| {
            ["lib.rs", "main.rs"].iter().any(|name| self.file(&folder.child(name)).is_some())
        };
        match folders.find(has_root).filter(|_| !self.is_lone_crate(at)) {
            Some(folder) => Target::Module(module_key::of_path(&folder)),
            None => Target::Symbol(at.top()),
        }
    }

    /// A module of a package that a manifest of the repository names.
    pub(super) fn package(&self, family: Family, parts: &[u32]) -> Option<Target> {
        (1..=parts.len()).rev().find_map(|length| {
            let (name, rest) = parts.split_at(length);
            let name = name.iter().copied().fold(module_key::ROOT, module_key::child);
            let manifests = self.listed(Key::Package, family, name);
            let folders = manifests.iter().map(|&file| self.path(Node { file, unit: 0 }).folder());
            let roots = folders.flat_map(|folder| {
                SOURCE_FOLDERS.map(|source| module_key::of_parts(folder.split('/').chain([source])))
            });
            let mut keys = roots.map(|root| rest.iter().copied().fold(root, module_key::child));
            keys.find(|key| self.has_module(family, *key)).map(Target::Module)
        })
    }

    /// The module of an absolute import, whose last part is the reference at `index`.
    pub(super) fn specified_module(&self, file: u32, index: u32) -> Target {
        let family = self.table(file).family;
        let before = |index: &u32| match self.reference(file, *index).receiver() {
            Operand::Reference(index) => Some(index),
            _ => None,
        };
        let indices = std::iter::successors(Some(index), before);
        let mut parts = indices.map(|index| self.reference(file, index).name.get()).collect_vec();
        parts.reverse();
        if let Some(module) = self.package(family, &parts) {
            return module;
        }
        // `@/cart` and its like stand for a folder that a bundler's settings name.
        let is_alias = ["@", "~", "#", "$lib"].iter().any(|alias| name_hash(alias) == parts[0]);
        if matches!(family, Family::Go | Family::Dart | Family::Zig)
            || (family == Family::JavaScript && parts.len() == 1)
        {
            return Target::Foreign;
        }
        let roots = self.roots_of(family, &parts[usize::from(is_alias)..]);
        let importer = self.path(Node { file, unit: 0 });
        let is_module = |key: u32| family == Family::Python || self.has_module(family, key);
        let nearness = |root: &str| {
            let shared =
                root.split('/').zip(importer.split('/')).take_while(|(a, b)| a == b).count();
            (shared, Reverse(root.len()))
        };
        let can_import = |root: &str| match family {
            Family::JavaScript => is_alias || importer.is_in(root),
            // What lies among the tests is for the tests.
            Family::Python => {
                importer.is_in(root)
                    || !root
                        .split('/')
                        .any(|part| ["tests", "test", "docs", "examples"].contains(&part))
            }
            _ => true,
        };
        let fitting = roots.iter().filter(|(root, key)| is_module(*key) && can_import(root));
        let best = fitting.max_by_key(|(root, _)| nearness(root));
        best.map_or(Target::Foreign, |(_, key)| Target::Module(*key))
    }

    /// The folders from which a path leads to a module or a folder, each with the key of that.
    fn roots_of(&self, family: Family, parts: &[u32]) -> Rc<[(&'a str, u32)]> {
        let key = parts.iter().copied().fold(module_key::ROOT, module_key::child);
        self.roots.get((family, key), || {
            let mut roots = Vec::new();
            for &file in &*self.listed(Key::Suffix, family, key) {
                let node = Node { file, unit: 0 };
                let path = self.path(node);
                for whole in [module_key::module_path(family, path), path.folder()] {
                    let suffix = keys::suffixes(whole).nth(parts.len().saturating_sub(1));
                    let Some(suffix) = suffix.filter(|it| module_key::of_path(it) == key) else {
                        continue;
                    };
                    let root = whole[..whole.len() - suffix.len()].trim_end_matches('/');
                    if self.role(node) != Role::Vendored
                        && roots.iter().all(|(known, _)| *known != root)
                    {
                        roots.push((root, module_key::of_path(whole)));
                    }
                }
            }
            // `import json` does not mean `shop/json.py` if `shop` is a package.
            let is_package = |root: &str| {
                family == Family::Python
                    && !root.is_empty()
                    && self.file(&format!("{root}/__init__.py")).is_some()
            };
            roots.into_iter().filter(|(root, _)| !is_package(root)).collect()
        })
    }
}
