//! The terms under which the index lists a file's table. They share the postings of the search,
//! where no word has their form.

use super::dialect::Family;
use super::module_key;
use super::table::{Kind, LinkKind, Table};
use crate::base::RepoPath;
use crate::base::words::Term;

/// A path is found by at most so many of its last parts.
const LONGEST_SUFFIX: usize = 10;

/// What a file is listed under, together with a name or a module's key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Uses,
    Defines,
    /// The key of an owner's name and a member's.
    Member,
    /// It adds members or a base to a type of this name, outside that type's definition.
    Extends,
    Module,
    /// The key of the last parts of its module's path, or of its folder's.
    Suffix,
    /// It is the manifest of the package.
    Package,
}

impl Key {
    pub fn term(self, family: Family, name: u32) -> Term {
        Term::from(self as u8) << 40 | Term::from(family as u8) << 32 | Term::from(name)
    }
}

/// The terms of one file, each once.
pub fn of_table(path: &RepoPath, table: &Table) -> Vec<Term> {
    let term = |key: Key, name: u32| key.term(table.family, name);
    if table.is_manifest {
        return vec![term(Key::Package, table.module)];
    }
    let mut terms = vec![term(Key::Module, table.module)];
    let uses =
        table.references.iter().filter(|it| it.names_a_symbol() || it.kind() == Kind::Module);
    terms.extend(uses.map(|reference| term(Key::Uses, reference.name.get())));
    for definition in table.definitions {
        let (owner, name) = (definition.owner.get(), definition.name.get());
        terms.push(term(Key::Defines, name));
        if definition.is_detached() || (owner != 0 && table.family.has_open_types()) {
            terms.push(term(Key::Member, module_key::child(owner, name)));
        }
        if definition.is_detached() {
            terms.push(term(Key::Extends, owner));
        }
    }
    terms.extend(
        table.links_of(LinkKind::Implements).map(|link| term(Key::Extends, link.name.get())),
    );
    for whole in [module_key::module_path(table.family, path), path.folder()] {
        let suffixes = suffixes(whole).take(LONGEST_SUFFIX);
        terms.extend(suffixes.map(|suffix| term(Key::Suffix, module_key::of_path(suffix))));
    }
    terms.sort_unstable();
    terms.dedup();
    terms
}

/// The last part of a path, then its last two, and so on.
pub fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[at + 1..]).chain([path])
}
