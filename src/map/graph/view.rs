//! The files and symbols that one request resolves names among.

use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::base::RepoPath;
use crate::map::corpus::Corpus;
use crate::map::syntax::references::Family;
use crate::map::syntax::references::keys::Key;
use crate::map::syntax::references::table::{Category, Definition, Operand, Table, name_hash};
use crate::map::{Buffers, Map, Outline, Role, Symbol};

/// A symbol, or with unit 0 the code of a file that lies outside every symbol.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node {
    pub(super) file: u32,
    pub(super) unit: u32,
}

impl Node {
    pub(super) fn with(self, unit: u32) -> Self {
        Self { unit, ..self }
    }

    /// The node of the code outside every symbol of its file.
    pub fn top(self) -> Self {
        self.with(0)
    }

    /// Its index in its file's outline.
    pub fn index(self) -> Option<usize> {
        (self.unit as usize).checked_sub(1)
    }
}

/// What a name stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    /// As a value, a type is also an object of that type.
    Symbol(Node),
    /// A list of objects of a type.
    List(Node),
    Field {
        owner: Node,
        value: Operand,
    },
    /// By its key. In Elixir this is a name that only qualifies others.
    Module(u32),
    /// Something that the repository does not define.
    Foreign,
    Unknown,
}

/// Which definitions a use of a name can mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Want {
    Any,
    Call,
    Data,
    Macro,
}

/// A name to look up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Name {
    pub hash: u32,
    pub want: Want,
}

impl Name {
    pub fn any(text: &str) -> Self {
        Self { hash: name_hash(text), want: Want::Any }
    }

    pub fn fits(self, definition: &Definition) -> bool {
        definition.name.get() == self.hash
            && match (definition.category(), self.want) {
                (Category::Suite, _) => false,
                // The name of such a constructor means its type.
                (Category::Constructor, _) if definition.name == definition.owner => false,
                (Category::Macro, want) => want != Want::Data && want != Want::Call,
                (_, Want::Macro) | (Category::Module, Want::Call) => false,
                (Category::Function | Category::Constructor | Category::Test, Want::Data) => false,
                _ => true,
            }
    }
}

/// The results of a function, by its arguments.
pub(super) struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq + Copy, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        let value = compute();
        self.0.borrow_mut().insert(key, value.clone());
        value
    }

    /// The same where the computation may come to ask for its own result, and then gets `in_cycle`.
    pub fn get_guarded(&self, key: K, in_cycle: V, compute: impl FnOnce() -> V) -> V {
        self.get(key, || {
            self.0.borrow_mut().insert(key, in_cycle);
            compute()
        })
    }
}

/// A list for each name or key in a family of languages.
type ByName<T> = Memo<(Family, u32), Rc<[T]>>;

/// The references of a repository, resolved as they are asked for.
pub struct Graph<'a> {
    map: &'a Map,
    /// Those that stand in place of their files.
    pub buffers: &'a Buffers,
    pub(super) corpus: Corpus<'a>,
    tables: Vec<Cell<Option<Table<'a>>>>,
    outlines: Memo<u32, Rc<Outline>>,
    listed: Memo<(Key, Family, u32), Rc<[u32]>>,
    /// By the file, the reference's index and what is wanted of it.
    pub(super) targets: Memo<(u32, u32, Want), Target>,
    pub(super) values: Memo<(u32, u32), Target>,
    pub(super) in_modules: Memo<(Family, u32, Name), Option<Target>>,
    pub(super) in_types: Memo<(Node, Name), Option<Target>>,
    pub(super) own_members: Memo<(Node, Name), Option<Target>>,
    pub(super) definitions: ByName<Node>,
    pub(super) bases: Memo<Node, Rc<[Target]>>,
    pub(super) roots: ByName<(&'a str, u32)>,
    /// The indices of the references to a name, with their files.
    pub(super) uses: ByName<(u32, u32)>,
    pub(super) imported: Memo<u32, Rc<[u32]>>,
    /// How deep the present resolution is nested.
    pub(super) depth: Cell<u32>,
    /// How many references have been looked at. Searches are bounded by this and not by time, so
    /// they give the same answer on every machine.
    pub(super) work: Cell<usize>,
}

impl<'a> Graph<'a> {
    pub(in crate::map) fn new(map: &'a Map, buffers: &'a Buffers) -> Self {
        let corpus = Corpus::new(map, buffers);
        Self {
            tables: vec![Cell::new(None); corpus.files.len()],
            map,
            buffers,
            corpus,
            outlines: Memo::default(),
            listed: Memo::default(),
            targets: Memo::default(),
            values: Memo::default(),
            in_modules: Memo::default(),
            in_types: Memo::default(),
            own_members: Memo::default(),
            definitions: Memo::default(),
            bases: Memo::default(),
            roots: Memo::default(),
            uses: Memo::default(),
            imported: Memo::default(),
            depth: Cell::new(0),
            work: Cell::new(0),
        }
    }

    /// Does two things at once. A graph is for one thread, so the first gets another, with the same nodes.
    pub fn join<A: Send, B>(
        &self,
        first: impl FnOnce(&Graph) -> A + Send,
        second: impl FnOnce() -> B,
    ) -> (A, B) {
        let (map, buffers) = (self.map, self.buffers);
        let mut one = None;
        let other = rayon::in_place_scope(|scope| {
            scope.spawn(|_| one = Some(first(&Graph::new(map, buffers))));
            second()
        });
        (one.expect("a scope waits for what it has spawned"), other)
    }

    /// The node of a file's code outside every symbol.
    pub fn file(&self, path: &str) -> Option<Node> {
        self.corpus.position(path).map(|file| Node { file: file as u32, unit: 0 })
    }

    /// The first symbol of a file with this qualified name.
    pub fn find(&self, path: &str, qualified: &str) -> Option<Node> {
        let file = self.file(path)?;
        let wanted = name_hash(qualified);
        let mut units = self.table(file.file).units();
        units.find(|(_, it)| it.qualified.get() == wanted).map(|(unit, _)| file.with(unit))
    }

    /// The node of a symbol in a file, or with `None` that of the file.
    pub fn node_of(&self, file: Node, symbol: Option<&Symbol>) -> Node {
        let is_it = |it: &Symbol| symbol.is_some_and(|symbol| it.name_range == symbol.name_range);
        file.with(
            self.outline(file).symbols.iter().position(is_it).map_or(0, |index| index as u32 + 1),
        )
    }

    /// The symbols whose names are on a one-based line, else the innermost one around it, else the file.
    pub fn at_line(&self, file: Node, line: u32) -> Vec<Node> {
        let outline = self.outline(file);
        let named = (1..).zip(&outline.symbols).filter(|(_, symbol)| symbol.line == line);
        let named = Vec::from_iter(named.map(|(unit, _)| file.with(unit)));
        if named.is_empty() { vec![self.node_of(file, outline.at_line(line))] } else { named }
    }

    pub fn has_tests(&self) -> bool {
        let mut tops = (0..self.corpus.files.len() as u32).map(|file| Node { file, unit: 0 });
        tops.any(|top| self.role(top).is_code() && self.tests_in(top).next().is_some())
    }

    pub fn path(&self, node: Node) -> &'a RepoPath {
        self.corpus.files[node.file as usize].path
    }

    pub fn role(&self, node: Node) -> Role {
        self.corpus.files[node.file as usize].role
    }

    pub fn outline(&self, node: Node) -> Rc<Outline> {
        self.outlines.get(node.file, || Rc::new(self.corpus.outline(node.file as usize)))
    }

    pub fn symbol(&self, node: Node) -> Option<Symbol> {
        let index = node.index()?;
        self.outline(node).symbols.get(index).cloned()
    }

    pub fn category(&self, node: Node) -> Option<Category> {
        self.definition(node).map(Definition::category)
    }

    pub fn is_test_code(&self, node: Node) -> bool {
        self.definition(node).map_or(self.role(node) == Role::Test, Definition::is_test_code)
    }

    /// A node and the symbols inside it; for a file, all of its symbols.
    pub fn with_members(&self, node: Node) -> impl Iterator<Item = Node> + use<'a> {
        let table = self.table(node.file);
        let later = node.unit..=table.definitions.len() as u32;
        let inside = later.take_while(move |unit| table.scopes(*unit).any(|it| it == node.unit));
        inside.map(move |unit| node.with(unit))
    }

    /// The tests in a node.
    pub fn tests_in(&self, node: Node) -> impl Iterator<Item = Node> {
        self.with_members(node).filter(|it| self.category(*it) == Some(Category::Test))
    }

    pub(super) fn table(&self, file: u32) -> Table<'a> {
        let slot = &self.tables[file as usize];
        slot.get().unwrap_or_else(|| {
            let table = self.corpus.references(file as usize);
            slot.set(Some(table));
            table
        })
    }

    pub(super) fn family(&self, node: Node) -> Family {
        self.table(node.file).family
    }

    pub(super) fn definition(&self, node: Node) -> Option<&'a Definition> {
        self.table(node.file).definition(node.unit)
    }

    pub fn parent(&self, node: Node) -> Option<Node> {
        self.definition(node).map(|it| node.with(it.parent.get()))
    }

    /// The files that are listed under a key, in order of their paths. Declarations come after the
    /// code that they describe.
    pub(super) fn listed(&self, key: Key, family: Family, name: u32) -> Rc<[u32]> {
        self.listed.get((key, family, name), || {
            let mut found = Vec::new();
            self.corpus.term_uses(key.term(family, name), &mut found);
            found.sort_by_cached_key(|it| {
                let path = self.corpus.files[it.file].path;
                let only_declares = path.ends_with(".d.ts")
                    || path.ends_with(".pyi")
                    || (family == Family::C && path.extension().starts_with('h'));
                (only_declares, it.file)
            });
            found.iter().map(|it| it.file as u32).collect()
        })
    }

    /// The symbols of a name. Overloads are one symbol, which is the first of them.
    pub(super) fn definitions_of(&self, family: Family, name: u32) -> Rc<[Node]> {
        self.definitions.get((family, name), || {
            let mut nodes = Vec::new();
            for &file in &*self.listed(Key::Defines, family, name) {
                let named = self.table(file).units().filter(|(_, it)| it.name.get() == name);
                let named = itertools::Itertools::unique_by(named, |(_, it)| it.qualified.get());
                nodes.extend(named.map(|(unit, _)| Node { file, unit }));
            }
            nodes.into()
        })
    }

    /// Whether two nodes are one symbol: overloads, a prototype and its function, or the parts of
    /// a type that several files add to.
    pub(super) fn is_same(&self, one: Node, other: Node) -> bool {
        let Some((a, b)) = self.definition(one).zip(self.definition(other)) else {
            return one == other;
        };
        let family = self.family(one);
        let is_header = |node: Node| self.path(node).extension().starts_with('h');
        if a.name != b.name
            || a.owner != b.owner
            || a.category().is_callable() != b.category().is_callable()
        {
            false
        } else if one.file == other.file {
            a.qualified == b.qualified
        } else if family == Family::C && a.category().is_callable() {
            !a.is_private() && !b.is_private() && is_header(one) != is_header(other)
        } else {
            family.has_open_types()
                && a.qualified == b.qualified
                && (a.category().is_type() || a.category() == Category::Module)
                && (family != Family::CSharp
                    || self.table(one.file).module == self.table(other.file).module)
        }
    }
}
