//! Finding a member of a type: its own, one that another file adds, or an inherited one.

use std::rc::Rc;

use itertools::Itertools;

use super::view::{Graph, Name, Node, Target, Want};
use crate::map::syntax::references::keys::Key;
use crate::map::syntax::references::table::{Category, LinkKind, Operand};
use crate::map::syntax::references::{Family, module_key};

/// A type with more ancestors than this is followed no further.
const MOST_ANCESTORS: usize = 64;

impl Graph<'_> {
    /// The type or the object that `this` means in a node.
    pub(super) fn enclosing_type(&self, at: Node) -> Option<Node> {
        let table = self.table(at.file);
        let is_type =
            |it: Category| it.is_type() || (it == Category::Module && table.family != Family::Rust);
        let mut scopes =
            table.scopes(at.unit).filter_map(|unit| Some((at.with(unit), table.definition(unit)?)));
        let (node, nearest) = scopes.find(|(_, it)| is_type(it.category()) || it.is_member())?;
        if is_type(nearest.category()) { Some(node) } else { self.owner_of(node) }
    }

    /// The type that a method belongs to.
    pub(super) fn owner_of(&self, member: Node) -> Option<Node> {
        let definition = self.definition(member)?;
        let parent = member.with(definition.parent.get());
        match definition.is_detached() {
            true => self.type_named(parent, definition.owner.get()),
            false => {
                Some(parent).filter(|it| self.category(*it).is_some_and(|it| !it.is_callable()))
            }
        }
    }

    fn type_named(&self, at: Node, hash: u32) -> Option<Node> {
        // In JavaScript a function may be a class.
        let want = if self.family(at) == Family::JavaScript { Want::Any } else { Want::Data };
        match self.nested(|| self.look_up(at, Name { hash, want })) {
            Target::Symbol(node) => Some(node),
            _ => None,
        }
    }

    /// `Foreign` where the member is not found and a base is a library's.
    pub(super) fn in_type(&self, owner: Node, name: Name) -> Option<Target> {
        self.in_types.get_guarded((owner, name), None, || {
            if self.family(owner) == Family::Rust
                && self.category(owner).is_none_or(|it| it == Category::Module)
            {
                return self.exported_by(owner, name, &mut Vec::new());
            }
            self.own_member(owner, name).or_else(|| self.inherited(owner, name))
        })
    }

    fn own_member(&self, owner: Node, name: Name) -> Option<Target> {
        self.own_members.get((owner, name), || self.find_own_member(owner, name))
    }

    fn find_own_member(&self, owner: Node, name: Name) -> Option<Target> {
        let table = self.table(owner.file);
        let definition = table.definition(owner.unit)?;
        let inside = || {
            let units = (owner.unit + 1..).zip(&table.definitions[owner.unit as usize..]);
            let mut units = units.take_while(|(_, it)| it.parent.get() >= owner.unit);
            let found = units.find(|(_, it)| {
                name.fits(it) && it.parent.get() == owner.unit && !it.is_detached()
            });
            found.filter(|_| !definition.category().is_callable()).map(|(unit, _)| owner.with(unit))
        };
        let elsewhere = || {
            let key = module_key::child(definition.name.get(), name.hash);
            let mut all = self.members_listed(table.family, key, name);
            all.find(|it| self.owner_of(*it).is_some_and(|it| self.is_same(it, owner)))
        };
        // The class of C++ has only the prototype.
        let symbol = if table.family == Family::C {
            elsewhere().or_else(inside)
        } else {
            inside().or_else(elsewhere)
        };
        symbol.map(Target::Symbol).or_else(|| {
            let has_fields = name.want != Want::Call
                || !matches!(table.family, Family::Rust | Family::Jvm | Family::Php | Family::Ruby);
            let values = |kind| {
                let links =
                    table.links_of(kind).filter(|it| has_fields && it.name.get() == name.hash);
                links.filter(|it| it.owner == definition.qualified).map(|it| it.value())
            };
            let name_of = |value: &Operand| match value {
                Operand::Reference(index) => Some(self.reference(owner.file, *index).name),
                _ => None,
            };
            let declared = values(LinkKind::Field).find(|it| name_of(it).is_some());
            let assigned = values(LinkKind::Assignment).filter(|it| name_of(it).is_some());
            // A field that is given objects of several types may hold any of them.
            let value = match (declared, assigned.unique_by(name_of).at_most_one()) {
                (Some(value), _) | (_, Ok(Some(value))) => value,
                (_, Ok(None)) => {
                    values(LinkKind::Field).chain(values(LinkKind::Assignment)).next()?
                }
                (_, Err(_)) => Operand::Unknown,
            };
            Some(Target::Field { owner, value })
        })
    }

    /// The symbols that are listed under the key of an owner's name and their own.
    pub(super) fn members_listed(
        &self,
        family: Family,
        key: u32,
        name: Name,
    ) -> impl Iterator<Item = Node> {
        let files = self.listed(Key::Member, family, key);
        (0..files.len()).flat_map(move |index| {
            let file = files[index];
            let units = self.table(file).units();
            let fitting = units.filter(move |(_, it)| {
                name.fits(it) && module_key::child(it.owner.get(), name.hash) == key
            });
            fitting.map(move |(unit, _)| Node { file, unit })
        })
    }

    /// A member of a type's ancestors. One that an ancestor overrides loses to that ancestor's.
    pub(super) fn inherited(&self, heir: Node, name: Name) -> Option<Target> {
        let ancestors = self.ancestors(heir);
        let found =
            ancestors.iter().skip(1).filter_map(|it| Some((*it, self.own_member(*it, name)?)));
        let nearest =
            found.reduce(
                |best, next| if self.ancestors(next.0).contains(&best.0) { next } else { best },
            );
        let has_foreign_base = || {
            self.family(heir) != Family::Rust
                && ancestors.iter().any(|it| self.bases_of(*it).contains(&Target::Foreign))
        };
        nearest.map(|(_, member)| member).or_else(|| has_foreign_base().then_some(Target::Foreign))
    }

    /// A type and all that it inherits or implements, depth first.
    pub(super) fn ancestors(&self, heir: Node) -> Vec<Node> {
        let mut found = Vec::new();
        let mut pending = vec![heir];
        while let Some(node) = pending.pop().filter(|_| found.len() < MOST_ANCESTORS) {
            if !found.contains(&node) {
                found.push(node);
                pending.extend(self.bases_of(node).iter().rev().filter_map(|base| match base {
                    Target::Symbol(node) => Some(*node),
                    _ => None,
                }));
            }
        }
        found
    }

    pub(super) fn bases_of(&self, heir: Node) -> Rc<[Target]> {
        self.bases.get_guarded(heir, Rc::default(), || {
            let table = self.table(heir.file);
            let Some(definition) = table.definition(heir.unit) else { return Rc::default() };
            let own = table.links_of(LinkKind::Base).filter(|it| it.owner == definition.qualified);
            let mut bases = own.map(|it| self.evaluate(heir, it.value())).collect_vec();
            if definition.category() == Category::Variable {
                bases.push(self.evaluate(heir, definition.value()));
            }
            let has_extensions = matches!(table.family, Family::Rust | Family::Swift);
            let files = has_extensions
                .then(|| self.listed(Key::Extends, table.family, definition.name.get()));
            for &file in files.iter().flat_map(|files| files.iter()) {
                for link in self
                    .table(file)
                    .links_of(LinkKind::Implements)
                    .filter(|it| it.name == definition.name)
                {
                    let at = Node { file, unit: link.owner.get() };
                    if self.type_named(at, link.name.get()).is_some_and(|it| self.is_same(it, heir))
                    {
                        bases.push(self.evaluate(at, link.value()));
                    }
                }
            }
            bases.into()
        })
    }

    /// The members that a type defines, in its own file or another.
    pub(super) fn members_of(&self, owner: Node) -> Vec<Node> {
        let Some(definition) = self.definition(owner) else { return Vec::new() };
        let mut members =
            self.with_members(owner).filter(|it| self.parent(*it) == Some(owner)).collect_vec();
        for &file in &*self.listed(Key::Extends, self.family(owner), definition.name.get()) {
            let named = self
                .table(file)
                .units()
                .filter(|(_, it)| it.is_detached() && it.owner == definition.name);
            let nodes = named.map(|(unit, _)| Node { file, unit });
            members.extend(
                nodes.filter(|it| self.owner_of(*it).is_some_and(|it| self.is_same(it, owner))),
            );
        }
        members
    }

    /// The constructor that runs when a type is called.
    pub(super) fn constructor_of(&self, made: Node) -> Option<Node> {
        let is_constructor = |node: &Node| self.category(*node) == Some(Category::Constructor);
        self.ancestors(made)
            .into_iter()
            .find_map(|it| self.members_of(it).into_iter().find(is_constructor))
    }

    /// Whether an object of one type can stand where the other is declared. In Go, having the
    /// methods is enough.
    pub(super) fn is_subtype(&self, heir: Node, base: Node) -> bool {
        let has_method = |method: &Node| {
            let name =
                self.definition(*method).map(|it| Name { hash: it.name.get(), want: Want::Call });
            matches!(name.and_then(|name| self.in_type(heir, name)), Some(Target::Symbol(_)))
        };
        self.ancestors(heir).iter().any(|it| self.is_same(*it, base))
            || (self.family(base) == Family::Go
                && self.category(base) == Some(Category::Interface)
                && self.members_of(base).iter().all(has_method))
    }
}
