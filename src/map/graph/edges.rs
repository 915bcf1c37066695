//! A symbol's callers and callees, each with a confidence.

use std::rc::Rc;

use itertools::Itertools;
use serde::Serialize;

use super::resolve::is_wrapper_method;
use super::view::{Graph, Node, Target};
use crate::base::RepoPath;
use crate::map::syntax::references::keys::Key;
use crate::map::syntax::references::table::{
    Category, Definition, Kind, LinkKind, Operand, Reference, name_hash,
};
use crate::map::syntax::references::{DEFAULT, Family};

/// A symbol is followed through this many other names or subclasses at most.
const MOST_NAMES: usize = 50;
/// Of more methods of one name than this, a call on their base type is not likely to run any one.
const MOST_OVERRIDES: usize = 4;

/// How sure a reference is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Confidence {
    /// Imports, scopes and the receiver's type lead to it.
    High,
    /// It overrides what they lead to, or the receiver is unknown and no other method has the name.
    Medium,
    /// The receiver is unknown, and the name may as well be another's.
    Low,
}

/// How one symbol uses another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Relation {
    Call,
    Inherit,
    /// As a type or a value.
    Use,
    Import,
}

/// One end of a reference.
#[derive(Debug, Clone, Copy)]
pub struct Edge {
    pub node: Node,
    /// The line of the use, which is in the caller's file.
    pub line: u32,
    pub relation: Relation,
    pub confidence: Confidence,
}

impl Edge {
    fn new(node: Node, reference: &Reference, confidence: Confidence) -> Self {
        let relation = match reference.kind() {
            Kind::Call | Kind::Macro | Kind::Fixture | Kind::Dynamic => Relation::Call,
            Kind::Base => Relation::Inherit,
            Kind::Import => Relation::Import,
            _ => Relation::Use,
        };
        let is_guess = reference.kind() == Kind::Dynamic;
        let confidence =
            confidence.max(if is_guess { Confidence::Medium } else { Confidence::High });
        Self { node, line: reference.line.get(), relation, confidence }
    }
}

impl Graph<'_> {
    /// The code that calls, inherits, names or imports a symbol, the surest first. Each node is
    /// given once, and once more if it imports the symbol.
    pub fn callers(&self, callee: Node) -> Vec<Edge> {
        let mut edges = self.uses_of(callee);
        if self.category(callee) == Some(Category::Constructor) {
            edges.extend(self.constructions(callee));
        }
        best_of_each(edges)
    }

    /// The symbols that a node's own code uses, the surest first. Guesses are left out.
    pub fn callees(&self, caller: Node) -> Vec<Edge> {
        let edges = self.references_in(caller).filter_map(|(index, reference)| {
            let (node, confidence) = match self.target(caller.file, index) {
                Target::Symbol(node) => (node, self.confidence_of(caller, reference, node)),
                Target::Unknown => {
                    let all = self.definitions_of(self.family(caller), reference.name.get());
                    let mut guesses = all
                        .iter()
                        .filter_map(|it| Some((*it, self.guess(caller, reference, *it)?)));
                    guesses.next().filter(|(_, confidence)| *confidence == Confidence::Medium)?
                }
                _ => return None,
            };
            let is_named = self.category(node).is_some_and(|it| it != Category::Module);
            (is_named && reference.kind() != Kind::Import)
                .then(|| Edge::new(node, reference, confidence))
        });
        best_of_each(edges.collect())
    }

    /// The code that uses a name and finds nothing under it, in the language of a file.
    pub fn unresolved_uses(&self, file: &RepoPath, name: &str) -> Vec<Node> {
        let Some(family) = Family::of(file) else { return Vec::new() };
        let hash = name_hash(name);
        let is_gone = self.definitions_of(family, hash).is_empty();
        let user = |&(file, index): &(u32, u32)| {
            let reference = self.reference(file, index);
            let user = Node { file, unit: reference.unit.get() };
            // With an unknown receiver, it may as well mean a method that is still there.
            let is_named_alone = reference.receiver() == Operand::Scope
                || self.evaluate(user, reference.receiver()) != Target::Unknown;
            let is_lost = matches!(self.target(file, index), Target::Unknown | Target::Foreign);
            (is_lost && (is_gone || is_named_alone)).then_some(user)
        };
        self.references_named(family, hash).iter().filter_map(user).collect()
    }

    /// The references to symbols in a node's own code, with their indices.
    pub(super) fn references_in(&self, node: Node) -> impl Iterator<Item = (u32, &Reference)> {
        let all = (0..).zip(self.table(node.file).references);
        all.filter(move |(_, it)| it.unit.get() == node.unit && it.names_a_symbol())
    }

    fn references_named(&self, family: Family, name: u32) -> Rc<[(u32, u32)]> {
        self.uses.get((family, name), || {
            let files = self.listed(Key::Uses, family, name);
            files.iter().flat_map(|file| self.named_in(*file, name)).collect()
        })
    }

    fn named_in(&self, file: u32, name: u32) -> impl Iterator<Item = (u32, u32)> {
        self.work.set(self.work.get() + 1);
        let all = (0..).zip(self.table(file).references);
        all.filter(move |(_, it)| it.name.get() == name).map(move |(index, _)| (file, index))
    }

    /// Every use of a symbol, under its own name and those that imports give it.
    pub(super) fn uses_of(&self, callee: Node) -> Vec<Edge> {
        let Some(definition) = self.definition(callee) else { return Vec::new() };
        let family = self.family(callee);
        let is_nested = self
            .parent(callee)
            .and_then(|it| self.category(it))
            .is_some_and(|it| it.is_callable() || it == Category::Suite);
        let is_local = !definition.is_member() && (is_nested || definition.is_private());
        let mut names = vec![definition.name.get()];
        let mut edges = Vec::new();
        let mut next = 0;
        while let Some(&name) = names.get(next).filter(|_| next < MOST_NAMES) {
            next += 1;
            let uses = if is_local {
                self.named_in(callee.file, name).collect()
            } else {
                self.references_named(family, name)
            };
            self.work.set(self.work.get() + uses.len() / 4);
            for &(file, index) in &*uses {
                let reference = self.reference(file, index);
                let caller = Node { file, unit: reference.unit.get() };
                let target = self.target(file, index);
                let is_it = matches!(target, Target::Symbol(found) if self.is_same(found, callee));
                let confidence = match target {
                    _ if is_it => Some(self.confidence_of(caller, reference, callee)),
                    _ if name != definition.name.get() => None,
                    Target::Symbol(_) => self.dispatch(caller, reference, callee),
                    Target::Unknown => self.guess(caller, reference, callee),
                    _ => None,
                };
                edges.extend(confidence.map(|confidence| Edge::new(caller, reference, confidence)));
                if is_it || reference.kind() == Kind::Module {
                    self.add_aliases(file, index, &mut names);
                }
            }
            if name == name_hash(DEFAULT) && next == 1 {
                names.push(self.table(callee.file).module);
            }
        }
        edges
    }

    /// Adds the names that a file gives to the value of a reference.
    fn add_aliases(&self, file: u32, index: u32, names: &mut Vec<u32>) {
        let table = self.table(file);
        for alias in
            table.links_of(LinkKind::Alias).filter(|it| it.value() == Operand::Reference(index))
        {
            // Whoever requires the module gets its default, under a name of their own.
            let module = (alias.name.get() == name_hash(DEFAULT)).then_some(table.module);
            for name in std::iter::once(alias.name.get()).chain(module) {
                if !names.contains(&name) {
                    names.push(name);
                }
            }
        }
    }

    /// The calls of a constructor's type, and of the subclasses that inherit it.
    fn constructions(&self, constructor: Node) -> Vec<Edge> {
        let mut types = Vec::from_iter(self.owner_of(constructor));
        let mut calls = Vec::new();
        let mut next = 0;
        while let Some(&made) = types.get(next).filter(|_| next < MOST_NAMES) {
            next += 1;
            for edge in self.uses_of(made) {
                let inherits = || {
                    self.constructor_of(edge.node).is_some_and(|it| self.is_same(it, constructor))
                };
                match edge.relation {
                    Relation::Call => calls.push(edge),
                    Relation::Inherit if !types.contains(&edge.node) && inherits() => {
                        types.push(edge.node)
                    }
                    _ => {}
                }
            }
        }
        calls
    }

    /// That of a reference which resolves to a symbol.
    fn confidence_of(&self, caller: Node, reference: &Reference, callee: Node) -> Confidence {
        // A script's function is seen in another only if something loads that script.
        let is_by_chance = self.family(caller) == Family::Shell
            && caller.file != callee.file
            && reference.receiver() == Operand::Scope;
        // The type inside an `Option` stands for it, so a method that both have may be either's.
        let is_of_wrapper = self.family(caller) == Family::Rust
            && matches!(reference.receiver(), Operand::Reference(index) if self.reference(caller.file, index).kind() == Kind::Call)
            && is_wrapper_method(reference);
        if is_by_chance || is_of_wrapper { Confidence::Medium } else { Confidence::High }
    }

    /// How likely a call of another method is to run this one, which may override it.
    fn dispatch(&self, caller: Node, reference: &Reference, method: Node) -> Option<Confidence> {
        let receiver = match reference.receiver() {
            Operand::Scope if self.family(caller).has_implicit_this() => Operand::This,
            receiver => receiver,
        };
        // `Base.method(self)` names the one to run.
        let is_explicit = matches!(receiver, Operand::Reference(index) if self.family(caller) == Family::Python && {
            let named = self.reference(caller.file, index);
            named.kind() == Kind::Call && named.is_capitalised()
        });
        let is_overridable = self
            .definition(method)
            .is_some_and(|it| it.is_member() && it.category() != Category::Constructor);
        let Target::Symbol(declared) = self.evaluate(caller, receiver) else { return None };
        if !is_overridable || is_explicit || !self.is_subtype(self.owner_of(method)?, declared) {
            return None;
        }
        let namesakes = self.definitions_of(self.family(method), reference.name.get()).len();
        let is_likely = receiver == Operand::This || namesakes <= MOST_OVERRIDES;
        Some(if is_likely { Confidence::Medium } else { Confidence::Low })
    }

    /// How likely a reference with an unknown receiver is to mean a symbol of its name.
    fn guess(&self, caller: Node, reference: &Reference, callee: Node) -> Option<Confidence> {
        let fits = |node: Node, it: &Definition| {
            let is_used_so = match it.category() {
                Category::Property => true,
                Category::Function => reference.kind() == Kind::Call,
                _ => false,
            };
            let has_receiver = reference.receiver() != Operand::Scope;
            is_used_so
                && (it.is_member() || !has_receiver || self.family(node) == Family::Ruby)
                && (!it.is_test_code()
                    || (self.is_test_code(caller)
                        && self.path(caller).folder() == self.path(node).folder()))
        };
        let definition = self.definition(callee).filter(|it| fits(callee, it))?;
        if definition.has_common_name() || definition.is_implicit() {
            return Some(Confidence::Low);
        }
        let all = self.definitions_of(self.family(callee), definition.name.get());
        let has_rival = all.iter().any(|it| {
            !self.is_same(*it, callee) && self.definition(*it).is_some_and(|other| fits(*it, other))
        });
        // Any library may have a method of one word.
        let knows_type = || {
            caller.file == callee.file
                || self.table(caller.file).references.iter().any(|it| it.name == definition.owner)
        };
        let is_likely = !has_rival && (!definition.has_one_word_name() || knows_type());
        Some(if is_likely { Confidence::Medium } else { Confidence::Low })
    }
}

pub(super) fn best_of_each(mut edges: Vec<Edge>) -> Vec<Edge> {
    edges.sort_by_key(|it| (it.confidence, it.relation, it.node.file, it.line));
    edges.into_iter().unique_by(|it| (it.node, it.relation == Relation::Import)).collect()
}
