//! Finding a name that has no receiver: in the scopes around it, among the imports, in its package
//! and then, where the language allows, anywhere.

use itertools::Itertools;

use super::view::{Graph, Name, Node, Target, Want};
use crate::map::syntax::references::keys::Key;
use crate::map::syntax::references::table::{Category, Kind, LinkKind, Operand, name_hash};
use crate::map::syntax::references::{Family, module_key};

/// How many modules one name is looked for in, by way of imports of all their names.
const MOST_GLOBS: usize = 200;

impl Graph<'_> {
    pub(super) fn look_up(&self, at: Node, name: Name) -> Target {
        let table = self.table(at.file);
        let family = table.family;
        if family == Family::Rust
            && let Some(module) = self.rust_keyword(at, name)
        {
            return module;
        }
        let mut visited = Vec::new();
        for scope in table.scopes(at.unit).map(|unit| at.with(unit)) {
            let category = self.category(scope);
            let is_type = category.is_some_and(|it| {
                it.is_type() || (it == Category::Module && family.has_open_types())
            });
            let owner = match self.definition(scope) {
                _ if is_type => Some(scope),
                Some(definition) if definition.is_detached() => self.enclosing_type(scope),
                _ => None,
            };
            let member =
                owner.filter(|_| family.has_implicit_this()).and_then(|it| self.in_type(it, name));
            if let Some(found) = member.filter(|it| *it != Target::Foreign) {
                return found;
            }
            // The body of a Python class sees its names, and its methods do not.
            let is_visible =
                !is_type || family.has_implicit_this() || (scope == at && family == Family::Python);
            if is_visible && let Some(found) = self.declared_in(scope, name) {
                return found;
            }
            if scope.unit == 0
                && family.has_packages()
                && let Some(found) = self.in_module(family, table.module, name)
            {
                return found;
            }
            if let Some(found) = self.in_globs(scope, name, &mut visited) {
                return found;
            }
            if family == Family::Rust && category == Some(Category::Module) {
                break;
            }
        }
        match family {
            Family::Rust if name.want != Want::Macro => {
                self.package(family, &[name.hash]).unwrap_or(Target::Foreign)
            }
            Family::Rust => self.global(at, name),
            _ if family.has_global_names() => self.global(at, name),
            _ => Target::Foreign,
        }
    }

    /// What `self` or `super` means at the start of a path.
    fn rust_keyword(&self, at: Node, name: Name) -> Option<Target> {
        let is_super = name.hash == name_hash("super");
        if !is_super && name.hash != name_hash("self") {
            return None;
        }
        let scopes = self.table(at.file).scopes(at.unit).map(|unit| at.with(unit));
        let mut modules =
            scopes.filter(|it| self.category(*it).is_none_or(|it| it == Category::Module));
        Some(match modules.nth(usize::from(is_super)) {
            Some(node) => Target::Symbol(node),
            None => self.parent_module(at),
        })
    }

    /// A name that one scope defines or imports by name.
    pub(super) fn declared_in(&self, scope: Node, name: Name) -> Option<Target> {
        let table = self.table(scope.file);
        let sees_members = self.category(scope).is_some_and(Category::is_type);
        let is_in_scope = |parent: u32| {
            // A file's namespace is its package.
            let mut between = table.scopes(parent).take_while(|unit| *unit != 0);
            parent == scope.unit
                || (scope.unit == 0
                    && table.family.has_packages()
                    && between
                        .all(|unit| self.category(scope.with(unit)) == Some(Category::Module)))
        };
        let defined = table.units().find(|(_, it)| {
            name.fits(it)
                && (sees_members || !it.is_member())
                && is_in_scope(it.parent.get())
                && !(table.family.has_packages() && it.category() == Category::Module)
        });
        // A variable that holds an import stands for what is imported.
        let defined = defined.map(|(unit, it)| (Target::Symbol(scope.with(unit)), it.category()));
        match defined {
            Some((found, category)) if category != Category::Variable => Some(found),
            _ => self
                .alias_in(scope, name)
                .or(defined.map(|(found, _)| found))
                .or_else(|| self.submodule(scope, name)),
        }
    }

    pub(super) fn alias_in(&self, scope: Node, name: Name) -> Option<Target> {
        let table = self.table(scope.file);
        let aliases = table.links_of(LinkKind::Alias);
        let aliases =
            aliases.filter(|it| it.name.get() == name.hash && it.owner.get() == scope.unit);
        let targets = aliases.map(|alias| match alias.value() {
            Operand::Reference(index) => match self.reference(scope.file, index).kind() {
                Kind::Call => self.evaluate(scope, alias.value()),
                _ => self.target_as(scope.file, index, name.want),
            },
            value => self.evaluate(scope, value),
        });
        // Of imports that are tried in turn, the repository's own is the one that matters.
        targets.filter(|it| *it != Target::Unknown).find_or_first(|it| *it != Target::Foreign)
    }

    /// A name that a scope imports together with all the others of its module.
    pub(super) fn in_globs(
        &self,
        scope: Node,
        name: Name,
        visited: &mut Vec<Node>,
    ) -> Option<Target> {
        let table = self.table(scope.file);
        // These find every name anyway, and use imports only to choose among several.
        if matches!(table.family, Family::C | Family::Ruby)
            || visited.len() > MOST_GLOBS
            || visited.contains(&scope)
        {
            return None;
        }
        let mut globs =
            table.links_of(LinkKind::Glob).filter(|it| it.owner.get() == scope.unit).peekable();
        visited.extend(globs.peek().map(|_| scope));
        globs.find_map(|glob| match self.evaluate(scope, glob.value()) {
            Target::Module(key) if table.family.has_packages() => {
                self.in_module(table.family, key, name)
            }
            Target::Module(key) => {
                let files = self.listed(Key::Module, table.family, key);
                files
                    .iter()
                    .find_map(|&file| self.exported_by(Node { file, unit: 0 }, name, visited))
            }
            Target::Symbol(node) if table.family == Family::Rust => {
                self.exported_by(node, name, visited)
            }
            Target::Symbol(node) => self.in_type(node, name).filter(|it| *it != Target::Foreign),
            _ => None,
        })
    }

    /// A name of a file, or of a module inside one.
    pub(super) fn exported_by(
        &self,
        scope: Node,
        name: Name,
        visited: &mut Vec<Node>,
    ) -> Option<Target> {
        self.declared_in(scope, name).or_else(|| self.in_globs(scope, name, visited))
    }

    /// A name of a module, which is a file or a package.
    pub(super) fn in_module(&self, family: Family, key: u32, name: Name) -> Option<Target> {
        self.in_modules.get((family, key, name), || {
            if family == Family::Elixir {
                let member = module_key::child(key, name.hash);
                let is_module = |it: &Node| self.category(*it).is_some_and(|it| !it.is_callable());
                let found = self.members_listed(family, member, name).find(is_module);
                return Some(found.map_or(Target::Module(name.hash), Target::Symbol));
            }
            if family.has_packages() {
                let is_in_package = |node: &&Node| {
                    self.table(node.file).module == key && self.is_top_level(**node, name)
                };
                return self
                    .definitions_of(family, name.hash)
                    .iter()
                    .find(is_in_package)
                    .map(|it| Target::Symbol(*it));
            }
            if family == Family::Rust && name.hash == name_hash("super") {
                let file = *self.listed(Key::Module, family, key).first()?;
                return Some(self.parent_module(Node { file, unit: 0 }));
            }
            let files = self.listed(Key::Module, family, key);
            let tops = || files.iter().map(|&file| Node { file, unit: 0 });
            let exported = tops().find_map(|top| self.exported_by(top, name, &mut Vec::new()));
            exported.or_else(|| match family {
                Family::Python => self.child_module(family, key, name),
                // The methods of an object that a file exports.
                Family::JavaScript => tops().find_map(|top| {
                    let mut units = self.table(top.file).units();
                    let found = units.find(|(_, it)| name.fits(it) && it.owner.get() == 0)?;
                    Some(Target::Symbol(top.with(found.0)))
                }),
                _ => None,
            })
        })
    }

    fn is_top_level(&self, node: Node, name: Name) -> bool {
        let mut around = self.table(node.file).scopes(node.unit).skip(1);
        self.definition(node).is_some_and(|it| name.fits(it) && !it.is_member() && !it.is_private())
            && around
                .all(|unit| self.category(node.with(unit)).is_none_or(|it| it == Category::Module))
    }

    /// The one symbol of a name that every file can see, or the one in a file that is included.
    fn global(&self, at: Node, name: Name) -> Target {
        let family = self.family(at);
        let all = self.definitions_of(family, name.hash);
        let is_visible = |node: &Node| {
            let Some(definition) = self.definition(*node) else { return false };
            let has_owner = definition.owner.get() != 0;
            self.is_top_level(*node, name)
                && (self.is_test_code(at) || !definition.is_test_code())
                && match family {
                    Family::Ruby | Family::Elixir => !has_owner,
                    Family::Php => self.table(node.file).module == module_key::ROOT,
                    Family::Shell => definition.category().is_callable(),
                    _ => true,
                }
        };
        let mut found = all.iter().copied().filter(is_visible).collect_vec();
        let is_one =
            |found: &[Node]| found.iter().all(|it| *it == found[0] || self.is_same(*it, found[0]));
        if !is_one(&found) {
            let included = self
                .table(at.file)
                .links_of(LinkKind::Glob)
                .map(|it| self.evaluate(at.top(), it.value()))
                .collect_vec();
            found.retain(|it| included.contains(&Target::Module(self.table(it.file).module)));
            if found.is_empty() || !is_one(&found) {
                return Target::Unknown;
            }
        }
        match found.first() {
            Some(node) => Target::Symbol(*node),
            None if family == Family::Elixir && name.want != Want::Call => {
                Target::Module(name.hash)
            }
            // The method may be one of a module that is mixed in elsewhere.
            None if family == Family::Ruby && name.want == Want::Call => Target::Unknown,
            None => Target::Foreign,
        }
    }

    /// The function that pytest calls for a parameter.
    pub(super) fn fixture(&self, at: Node, name: Name) -> Target {
        let own = self.table(at.file).scopes(at.unit).skip(1).map(|unit| at.with(unit));
        let folders = std::iter::successors(self.path(at).parent(), |it| it.parent());
        let shared = folders.filter_map(|folder| self.file(&folder.child("conftest.py")));
        let mut found = own.chain(shared).filter_map(|scope| self.declared_in(scope, name));
        let is_fixture = |it: &Target| matches!(it, Target::Symbol(node) if *node != at && self.is_test_code(*node) && self.category(*node) == Some(Category::Function));
        found.find(is_fixture).unwrap_or(Target::Foreign)
    }
}
