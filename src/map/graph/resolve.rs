//! Giving a reference its target, and an expression its value.

use std::sync::LazyLock;

use super::view::{Graph, Name, Node, Target, Want};
use crate::base::words;
use crate::map::syntax::references::table::{Category, Kind, Operand, Reference, name_hash};
use crate::map::syntax::references::{DEFAULT, Family};

/// A chain of calls, imports or bases that is longer than this has no known end.
const DEEPEST: u32 = 60;
/// Methods of the standard libraries whose result is used as their receiver is.
const TRANSPARENT_METHODS: &str = "unwrap expect clone cloned as_ref as_mut as_deref borrow \
    borrow_mut lock ok map_err context with_context unwrap_or_default iter iter_mut into_iter to_owned";
/// Methods of Rust's `Option` and `Result`.
const WRAPPER_METHODS: &str = "map map_err and_then or_else is_some is_none is_ok is_err ok err \
    filter take expect unwrap unwrap_or";

impl<'a> Graph<'a> {
    pub(super) fn reference(&self, file: u32, index: u32) -> &'a Reference {
        &self.table(file).references[index as usize]
    }

    /// What a reference names.
    pub(super) fn target(&self, file: u32, index: u32) -> Target {
        let want = match self.reference(file, index).kind() {
            Kind::Call | Kind::Fixture | Kind::Dynamic => Want::Call,
            Kind::Macro => Want::Macro,
            Kind::Data | Kind::Base => Want::Data,
            _ => Want::Any,
        };
        self.target_as(file, index, want)
    }

    /// An import brings in a function and a module of one name alike, so its user says which.
    pub(super) fn target_as(&self, file: u32, index: u32, want: Want) -> Target {
        let resolve = || self.resolve(file, index, want);
        self.nested(|| self.targets.get_guarded((file, index, want), Target::Unknown, resolve))
    }

    pub(super) fn nested(&self, compute: impl FnOnce() -> Target) -> Target {
        let depth = self.depth.get();
        if depth >= DEEPEST {
            return Target::Unknown;
        }
        self.depth.set(depth + 1);
        let target = compute();
        self.depth.set(depth);
        target
    }

    fn resolve(&self, file: u32, index: u32, want: Want) -> Target {
        self.work.set(self.work.get() + 1);
        let reference = self.reference(file, index);
        let at = Node { file, unit: reference.unit.get() };
        let name = Name { hash: reference.name.get(), want };
        let family = self.family(at);
        let target = match (reference.kind(), reference.receiver()) {
            (Kind::Module, _) => self.module_with_key(family, name.hash),
            (Kind::Specifier, _) => self.specified_module(file, index),
            (Kind::List | Kind::Item, _) => Target::Unknown,
            (Kind::Fixture, _) => self.fixture(at, name),
            // A base is named outside its type, which may have the same name.
            (Kind::Base, Operand::Scope) if self.category(at).is_some_and(Category::is_type) => {
                match self.look_up(self.parent(at).unwrap_or(at), name) {
                    Target::Symbol(found) if found == at => {
                        self.alias_in(at.top(), name).unwrap_or(Target::Foreign)
                    }
                    found => found,
                }
            }
            (_, Operand::Scope) => self.look_up(at, name),
            (_, Operand::Super) => {
                let found = self.enclosing_type(at).and_then(|it| self.inherited(it, name));
                found.unwrap_or(Target::Foreign)
            }
            (_, receiver) => self.member(family, self.evaluate(at, receiver), name),
        };
        match target {
            Target::Module(key) if want == Want::Call && family == Family::JavaScript => {
                self.in_module(family, key, Name::any(DEFAULT)).unwrap_or(Target::Unknown)
            }
            _ => target,
        }
    }

    /// A member of a value.
    pub(super) fn member(&self, family: Family, of: Target, name: Name) -> Target {
        match of {
            Target::Symbol(node) => self.in_type(node, name).unwrap_or(Target::Unknown),
            Target::Module(key) => self.in_module(family, key, name).unwrap_or_else(|| {
                // Whatever CommonJS exports is the module itself, and its default.
                let main = self.in_module(family, key, Name::any(DEFAULT)).filter(|it| *it != of);
                match main {
                    _ if name.hash == name_hash(DEFAULT) => of,
                    Some(main) => self.nested(|| self.member(family, self.held_by(main), name)),
                    None if family == Family::Python => Target::Unknown,
                    None => Target::Foreign,
                }
            }),
            Target::List(_) | Target::Foreign => Target::Foreign,
            Target::Field { .. } | Target::Unknown => Target::Unknown,
        }
    }

    /// The value of an expression that is written in a node.
    pub(super) fn evaluate(&self, at: Node, operand: Operand) -> Target {
        match operand {
            Operand::Reference(index) => {
                let compute = || self.value_of(at.file, index);
                self.nested(|| self.values.get_guarded((at.file, index), Target::Unknown, compute))
            }
            Operand::This => self.enclosing_type(at).map_or(Target::Unknown, Target::Symbol),
            Operand::Crate => self.crate_root(at),
            Operand::Foreign => Target::Foreign,
            Operand::Scope | Operand::Super | Operand::Unknown => Target::Unknown,
        }
    }

    fn value_of(&self, file: u32, index: u32) -> Target {
        let reference = self.reference(file, index);
        let at = Node { file, unit: reference.unit.get() };
        let receiver = || self.evaluate(at, reference.receiver());
        match reference.kind() {
            Kind::List => match receiver() {
                Target::Symbol(node) => Target::List(node),
                _ => Target::Foreign,
            },
            Kind::Item => match receiver() {
                Target::List(node) => Target::Symbol(node),
                _ => Target::Unknown,
            },
            Kind::Macro => Target::Unknown,
            Kind::Call | Kind::Fixture => match self.target(file, index) {
                Target::Symbol(node) => match self.definition(node) {
                    Some(it) if it.category().is_type() => Target::Symbol(node),
                    // A method that returns `this` gives the type of its receiver.
                    Some(it)
                        if it.value() == Operand::This
                            && matches!(receiver(), Target::Symbol(_)) =>
                    {
                        receiver()
                    }
                    Some(it) if it.category().is_callable() => self.evaluate(node, it.value()),
                    _ => Target::Unknown,
                },
                _ if is_transparent(reference)
                    && matches!(receiver(), Target::Symbol(_) | Target::List(_)) =>
                {
                    receiver()
                }
                // Of what a library returns, only a new object is sure to be its own.
                Target::Foreign if reference.is_capitalised() => Target::Foreign,
                _ => Target::Unknown,
            },
            kind => match self.target(file, index) {
                // A name that is not found may be a variable whose declaration was not understood.
                Target::Foreign
                    if kind == Kind::Read
                        && reference.receiver() == Operand::Scope
                        && !reference.is_capitalised()
                        && !self.is_imported(at, reference) =>
                {
                    Target::Unknown
                }
                target => self.held_by(target),
            },
        }
    }

    fn is_imported(&self, at: Node, reference: &Reference) -> bool {
        self.table(at.file).links.iter().any(|link| link.name == reference.name)
    }

    /// The value of a variable, a field or a property. Any other target is its own value.
    pub(super) fn held_by(&self, target: Target) -> Target {
        match target {
            Target::Field { owner, value } => self.evaluate(owner, value),
            Target::Symbol(node) => {
                match self.definition(node).map(|it| (it.category(), it.value())) {
                    Some((Category::Property, value)) => self.evaluate(node, value),
                    // A variable may have methods of its own, as an object literal does.
                    Some((Category::Variable, value)) if !self.has_members(node) => {
                        self.evaluate(node, value)
                    }
                    _ => target,
                }
            }
            _ => target,
        }
    }

    fn has_members(&self, node: Node) -> bool {
        let name = self.definition(node).map(|it| it.name);
        let mut all = self.table(node.file).definitions.iter();
        matches!(self.family(node), Family::JavaScript | Family::Lua)
            && all.any(|it| Some(it.owner) == name && it.is_member())
    }
}

fn is_transparent(reference: &Reference) -> bool {
    static HASHES: LazyLock<Vec<u32>> = LazyLock::new(|| hashes(TRANSPARENT_METHODS));
    HASHES.contains(&reference.name.get())
}

pub(super) fn is_wrapper_method(reference: &Reference) -> bool {
    static HASHES: LazyLock<Vec<u32>> = LazyLock::new(|| hashes(WRAPPER_METHODS));
    HASHES.contains(&reference.name.get())
}

pub(super) fn hashes(names: &str) -> Vec<u32> {
    words::names(names).map(name_hash).collect()
}
