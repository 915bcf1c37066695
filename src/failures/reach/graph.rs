//! Following names from a test to the symbols that it comes to use.
//!
//! A function is reached once its name has been used by code that is reached. A method also needs
//! its type to have been named, or every `.get()` would lead to every class that has one.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::imports::Modules;
use crate::base::{RepoPath, Result, hash, words};
use crate::changes::lines::lexis;
use crate::failures::tested_code::Site;
use crate::map::syntax::tokens::{self, TokenKind};
use crate::map::{Outline, Symbol, SymbolKind};
use crate::store::Watched;
use crate::workspace::Context;

/// These bound the search in a large repository. The nearest code is searched first.
const MOST_FILES: usize = 2000;
const MOST_SYMBOLS: usize = 4000;

/// Methods that the language or a test framework calls, once their type is in use.
const IMPLICIT_METHODS: &[&str] = &[
    "constructor",
    "initialize",
    "fmt",
    "eq",
    "drop",
    "next",
    "from",
    "default",
    "toString",
    "equals",
    "String",
    "Error",
    "setUp",
    "setUpClass",
    "setup_method",
];

/// With these, code can run a function that it does not name.
const REFLECTIVE_NAMES: &[&str] = &[
    "getattr",
    "globals",
    "locals",
    "vars",
    "eval",
    "exec",
    "send",
    "reflect",
    "importlib",
    "subprocess",
    "runpy",
    "doctest",
    "inspect",
    "Command",
];
/// A test that reaches more than this is never taken to be fully understood.
const MOST_IN_CLOSED_REACH: usize = 8;

/// The code of the work tree, read as far as the searches of one request need it.
pub struct Graph<'a> {
    context: &'a Context<'a>,
    modules: Modules,
    files: RefCell<FxHashMap<RepoPath, Option<Rc<File>>>>,
    scopes: RefCell<FxHashMap<RepoPath, Rc<Scope>>>,
}

/// What one symbol can reach.
pub struct Reach {
    scope: Rc<Scope>,
    steps: FxHashMap<Node, usize>,
}

struct File {
    path: RepoPath,
    text: String,
    outline: Arc<Outline>,
    imports: Vec<RepoPath>,
    /// The hashes of the names that each symbol uses.
    uses: OnceCell<Vec<Vec<u64>>>,
}

/// A file with all that it imports, however indirectly.
#[derive(Default)]
struct Scope {
    files: Vec<Rc<File>>,
    by_path: FxHashMap<RepoPath, usize>,
    /// The symbols that the use of a name may lead to: those of that name, and the members of those.
    by_name: FxHashMap<u64, Vec<Node>>,
}

/// A symbol, as its file's index in the scope and its own in the outline.
type Node = (usize, usize);

impl Reach {
    pub fn imports(&self, path: &RepoPath) -> bool {
        self.scope.by_path.contains_key(path)
    }

    /// Whether all that is reached is a few plain functions, with no table, object or reflection
    /// through which they could come to other code.
    pub fn is_closed(&self) -> bool {
        let reflective = Vec::from_iter(REFLECTIVE_NAMES.iter().map(hash::digest));
        let is_plain = |(&(file, index), &steps): (&Node, &usize)| {
            let file = &self.scope.files[file];
            (steps == 0 || file.outline.symbols[index].kind == SymbolKind::Function)
                && !file.uses()[index].iter().any(|name| reflective.contains(name))
        };
        let reached = self.steps.values().filter(|steps| **steps > 0).count();
        (1..=MOST_IN_CLOSED_REACH).contains(&reached) && self.steps.iter().all(is_plain)
    }

    /// The nearest functions and constants that are reached, as they are now, without the start.
    pub fn nearest(&self, most: usize) -> Vec<Watched> {
        let reached = self
            .steps
            .iter()
            .filter(|(_, steps)| **steps > 0)
            .sorted_by_key(|(node, steps)| (**steps, **node));
        let functions = reached.filter_map(|(&(file, index), _)| {
            let file = &self.scope.files[file];
            let symbol = Some(&file.outline.symbols[index])
                .filter(|it| it.kind.is_function_or_value() && !it.is_test)?;
            Some(Watched {
                path: file.path.clone(),
                symbol: symbol.qualified.clone(),
                body: hash::hex(symbol.body),
            })
        });
        functions.take(most).collect()
    }

    /// How many uses lead from the start to a symbol, if any do. The start itself is 0 away.
    pub fn steps_to(&self, site: &Site) -> Option<usize> {
        let file = *self.scope.by_path.get(site.path())?;
        let name = &site.symbol()?.qualified;
        let symbols = self.scope.files[file].outline.symbols.iter();
        let namesakes = symbols.positions(|symbol| symbol.qualified == *name);
        namesakes.filter_map(|index| self.steps.get(&(file, index)).copied()).min()
    }
}

impl<'a> Graph<'a> {
    pub fn new(context: &'a Context<'a>) -> Result<Self> {
        let code = context.code.map()?.files.iter().filter(|file| file.role.is_code());
        let modules = Modules::new(code.map(|file| &file.path));
        Ok(Self { context, modules, files: RefCell::default(), scopes: RefCell::default() })
    }

    /// What a symbol, or a whole file, can reach.
    pub fn reach(&self, from: &Site) -> Reach {
        let scope = self.scope(from.path());
        // A method that the test calls is near, even if its object is made far away. So the first
        // search only finds the types that are in use.
        let (_, types) = scope.search(from, &FxHashSet::default());
        let (steps, _) = scope.search(from, &types);
        Reach { scope, steps }
    }

    fn scope(&self, path: &RepoPath) -> Rc<Scope> {
        let mut scopes = self.scopes.borrow_mut();
        scopes.entry(path.clone()).or_insert_with(|| self.read_scope(path).into()).clone()
    }

    fn read_scope(&self, path: &RepoPath) -> Scope {
        let mut scope = Scope::default();
        let mut paths = std::collections::VecDeque::from([path.clone()]);
        while let Some(path) = paths.pop_front().filter(|_| scope.files.len() < MOST_FILES) {
            if scope.by_path.contains_key(&path) {
                continue;
            }
            let Some(file) = self.file(&path) else { continue };
            let number = scope.files.len();
            for (index, symbol) in file.outline.symbols.iter().enumerate() {
                for name in std::iter::once(hash::digest(symbol.name())).chain(owner_name(symbol)) {
                    scope.by_name.entry(name).or_default().push((number, index));
                }
            }
            paths.extend(file.imports.iter().cloned());
            scope.by_path.insert(path, number);
            scope.files.push(file);
        }
        scope
    }

    /// The outline comes from the map, so no file is parsed.
    fn file(&self, path: &RepoPath) -> Option<Rc<File>> {
        let read = || {
            let outline = self.context.code.saved_outline(path)?;
            let text = self.context.code.saved_text(path)?;
            let imports = self.modules.imported_by(self.context, path, &text);
            Some(File { path: path.clone(), text, outline, imports, uses: OnceCell::new() }.into())
        };
        self.files.borrow_mut().entry(path.clone()).or_insert_with(read).clone()
    }
}

impl Scope {
    /// The steps to each symbol that is reached, and the names that those use. `types` are taken to
    /// be in use from the start.
    fn search(
        &self,
        from: &Site,
        types: &FxHashSet<u64>,
    ) -> (FxHashMap<Node, usize>, FxHashSet<u64>) {
        let mut steps = FxHashMap::default();
        let mut used = FxHashSet::from_iter(from.symbol().and_then(owner_name));
        let mut new_names = used.iter().copied().collect_vec();
        let mut level = self.files.first().map(|file| starts(file, from)).unwrap_or_default();
        for depth in 0.. {
            level.retain(|node| !steps.contains_key(node));
            if level.is_empty() || steps.len() > MOST_SYMBOLS {
                break;
            }
            for (file, index) in level.drain(..).unique() {
                steps.insert((file, index), depth);
                let uses = self.files[file].uses()[index].iter().copied();
                new_names.extend(uses.filter(|name| used.insert(*name)));
            }
            let named = new_names.drain(..).filter_map(|name| self.by_name.get(&name)).flatten();
            level.extend(
                named.filter(|(file, index)| self.files[*file].is_used(*index, &used, types)),
            );
        }
        (steps, used)
    }
}

/// A symbol with the blocks around it, which may set it up; or every symbol of the file.
fn starts(file: &File, from: &Site) -> Vec<Node> {
    let symbols = &file.outline.symbols;
    let Some(wanted) = from.symbol() else { return (0..symbols.len()).map(|it| (0, it)).collect() };
    let first = symbols.iter().position(|symbol| symbol.qualified == wanted.qualified);
    std::iter::successors(first, |index| symbols[*index].parent).map(|index| (0, index)).collect()
}

fn owner_name(symbol: &Symbol) -> Option<u64> {
    symbol.owner().rsplit('.').next().filter(|name| !name.is_empty()).map(hash::digest)
}

impl File {
    fn is_used(&self, index: usize, used: &FxHashSet<u64>, types: &FxHashSet<u64>) -> bool {
        let symbol = &self.outline.symbols[index];
        let name = symbol.name();
        let is_named = used.contains(&hash::digest(name));
        let parent = symbol.parent.map(|parent| self.outline.symbols[parent].kind);
        let Some(owner) = owner_name(symbol).filter(|_| parent != Some(SymbolKind::Module)) else {
            return is_named;
        };
        let is_implicit = (name.starts_with("__") && name.ends_with("__"))
            || IMPLICIT_METHODS.contains(&name)
            || hash::digest(name) == owner;
        (is_named && types.contains(&owner)) || (used.contains(&owner) && (is_named || is_implicit))
    }

    /// The symbols that a string such as `"visit_"` or `"visit_{kind}"` may pick at run time.
    fn dispatched_by<'a>(&'a self, literal: &'a str) -> impl Iterator<Item = &'a str> {
        let start = literal.split(['{', '%', '$']).next().unwrap_or_default();
        let is_prefix = start.len() > 2 && start.ends_with('_');
        let symbols = if is_prefix { &self.outline.symbols[..] } else { &[] };
        symbols.iter().map(Symbol::name).filter(move |name| name.starts_with(start))
    }

    fn uses(&self) -> &[Vec<u64>] {
        let names = |parts: &Vec<std::ops::Range<usize>>| {
            // The file may have changed since its outline was made.
            if parts.iter().any(|part| self.text.get(part.clone()).is_none()) {
                return Vec::new();
            }
            let mut names = Vec::new();
            for token in tokens::tokenize(&self.text, parts, lexis(&self.path)) {
                match token.kind {
                    TokenKind::Word => names.push(hash::digest(token.text)),
                    TokenKind::Literal => {
                        let code =
                            token.text.split('{').skip(1).filter_map(|it| it.split('}').next());
                        names.extend(code.flat_map(words::names).map(hash::digest));
                        names.extend(self.dispatched_by(token.text).map(hash::digest));
                    }
                    TokenKind::Punctuation | TokenKind::Prose => {}
                }
            }
            names
        };
        let without_own_name = |(parts, symbol): (&Vec<_>, &Symbol)| {
            let mut names = names(parts);
            if let Some(at) = names.iter().position(|name| *name == hash::digest(symbol.name())) {
                names.remove(at);
            }
            names.into_iter().unique().collect()
        };
        self.uses.get_or_init(|| {
            let parts = self.outline.own_parts(self.text.len());
            parts[1..].iter().zip(&self.outline.symbols).map(without_own_name).collect()
        })
    }
}
