//! All that a test may run: the symbols that it comes to use, and the files that it imports.
//!
//! This finds too much sooner than too little. Besides what references resolve to, a method is
//! reached once its name has been called and its type is in use.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::resolve::hashes;
use super::view::{Graph, Node, Target};
use crate::map::syntax::references::Family;
use crate::map::syntax::references::keys::Key;
use crate::map::syntax::references::table::{Category, Kind, Operand};

/// These bound the search in a large repository. The nearest code is searched first.
const MOST_FILES: usize = 2000;
const MOST_SYMBOLS: usize = 4000;
/// With these, code can run a function that it does not name.
const REFLECTIVE_NAMES: &str = "getattr globals locals vars eval exec send reflect importlib \
    subprocess runpy doctest inspect Command";

/// How many uses lead from a start to each symbol.
pub type Steps = FxHashMap<Node, usize>;

/// The state of one search.
#[derive(Default)]
struct Search {
    steps: Steps,
    types: FxHashSet<Node>,
    /// The names that are used on a receiver whose type may be any, or a subclass.
    called: FxHashSet<u32>,
    /// The methods of the types in use whose names have not been called yet.
    waiting: FxHashMap<u32, Vec<Node>>,
    next: Vec<Node>,
}

impl Graph<'_> {
    /// What a symbol can reach, with the blocks around it, which may set it up; or a whole file.
    pub fn reach(&self, from: Node) -> Steps {
        let starts = match from.unit {
            0 => self.with_members(from).collect_vec(),
            unit => self
                .table(from.file)
                .scopes(unit)
                .filter(|it| *it != 0)
                .map(|it| from.with(it))
                .collect(),
        };
        // A method that the test calls is near, even if its object is made far away. So the first
        // search only finds the types that are in use.
        let types = self.search(&starts, &FxHashSet::default()).types;
        self.search(&starts, &types).steps
    }

    fn search(&self, starts: &[Node], known_types: &FxHashSet<Node>) -> Search {
        let mut search = Search::default();
        for member in known_types.iter().flat_map(|it| self.members_of(*it)) {
            search
                .waiting
                .entry(self.definition(member).map_or(0, |it| it.name.get()))
                .or_default()
                .push(member);
        }
        let mut level = starts.to_vec();
        for depth in 0.. {
            if level.is_empty() || search.steps.len() > MOST_SYMBOLS {
                break;
            }
            for node in level {
                if let Entry::Vacant(unseen) = search.steps.entry(node) {
                    unseen.insert(depth);
                    self.follow(node, &mut search);
                }
            }
            level = std::mem::take(&mut search.next);
        }
        search
    }

    fn follow(&self, node: Node, search: &mut Search) {
        let is_owner = |node: &Node| {
            self.category(*node).is_some_and(|it| !it.is_callable() && it != Category::Suite)
        };
        if let Some(owner) = Some(node).filter(is_owner).or_else(|| self.owner_of(node)) {
            self.use_type(owner, search);
        }
        // A function inside another may be handed to code that calls it.
        if self.category(node).is_some_and(Category::is_callable) {
            search.next.extend(self.with_members(node).skip(1));
        }
        for (index, reference) in
            self.references_in(node).filter(|(_, it)| it.kind() != Kind::Import)
        {
            let target = self.target(node.file, index);
            if let Target::Symbol(found) = target {
                let overloads = self
                    .table(found.file)
                    .units()
                    .map(|(unit, _)| found.with(unit))
                    .skip(found.unit.saturating_sub(1) as usize);
                search.next.extend(overloads.take(16).filter(|it| self.is_same(*it, found)));
                if self.category(found).is_some_and(Category::is_type) {
                    self.use_type(found, search);
                }
            }
            let is_dynamic = match target {
                Target::Symbol(found) => {
                    reference.receiver() != Operand::Super
                        && self.definition(found).is_some_and(|it| it.is_member())
                }
                Target::Unknown | Target::Field { .. } => true,
                Target::Foreign => reference.receiver() == Operand::This,
                _ => false,
            };
            if is_dynamic && search.called.insert(reference.name.get()) {
                search
                    .next
                    .extend(search.waiting.remove(&reference.name.get()).into_iter().flatten());
            }
        }
    }

    fn use_type(&self, used: Node, search: &mut Search) {
        if search.types.contains(&used) {
            return;
        }
        for owner in self.ancestors(used).into_iter().filter(|it| search.types.insert(*it)) {
            for (member, definition) in
                self.members_of(owner).into_iter().filter_map(|it| Some((it, self.definition(it)?)))
            {
                match definition.is_implicit() || search.called.contains(&definition.name.get()) {
                    true => search.next.push(member),
                    false => search.waiting.entry(definition.name.get()).or_default().push(member),
                }
            }
        }
    }

    /// Whether a node's own code uses a name with which it could run any function.
    pub fn is_reflective(&self, node: Node) -> bool {
        let names = hashes(REFLECTIVE_NAMES);
        self.references_in(node).any(|(_, reference)| names.contains(&reference.name.get()))
    }

    /// A file and all that it imports, however indirectly, each as the node of its top.
    pub fn imported_from(&self, start: Node) -> FxHashSet<Node> {
        let mut found = FxHashSet::default();
        let mut pending = VecDeque::from([start.file]);
        while let Some(file) = pending.pop_front().filter(|_| found.len() < MOST_FILES) {
            if found.insert(Node { file, unit: 0 }) {
                pending.extend(self.imported_by(file).iter());
            }
        }
        found
    }

    fn imported_by(&self, file: u32) -> Rc<[u32]> {
        self.imported.get(file, || {
            let (top, table) = (Node { file, unit: 0 }, self.table(file));
            let family = table.family;
            let has_only_imports = matches!(family, Family::Python | Family::JavaScript);
            let mut files = Vec::new();
            for (index, reference) in (0..).zip(table.references) {
                let is_import =
                    matches!(reference.kind(), Kind::Import | Kind::Module | Kind::Specifier);
                let may_name_file = !has_only_imports
                    && (reference.receiver() == Operand::Scope
                        || reference.kind() == Kind::Data
                        || family == Family::Ruby);
                match (is_import || may_name_file).then(|| self.target(file, index)) {
                    Some(Target::Symbol(node)) => files.push(node.file),
                    Some(Target::Module(key)) => {
                        files.extend(self.listed(Key::Module, family, key).iter())
                    }
                    _ => {}
                }
            }
            if family.has_packages() {
                files.extend(self.listed(Key::Module, family, table.module).iter());
            }
            // These are loaded with a file, though it does not name them.
            let implied: &[&str] = match family {
                Family::Python => &["__init__.py", "conftest.py"],
                Family::Rust => &["lib.rs", "main.rs", "src/lib.rs", "src/main.rs"],
                _ => &[],
            };
            for folder in std::iter::successors(self.path(top).parent(), |it| it.parent()) {
                files.extend(
                    implied
                        .iter()
                        .filter_map(|name| self.file(&folder.child(name)))
                        .map(|it| it.file),
                );
            }
            // A test's helpers are reached from tests alone.
            files.retain(|&file| {
                self.is_test_code(top) || !self.is_test_code(Node { file, unit: 0 })
            });
            files.into_iter().unique().collect()
        })
    }
}
