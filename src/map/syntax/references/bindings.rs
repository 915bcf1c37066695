//! What a file declares besides its symbols: local variables, fields, aliases and base types.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::expression::Expression;
use super::module_key;
use super::stream::Stream;
use super::table::{LinkKind, TableBuilder, name_hash};
use crate::base::RepoPath;
use crate::map::syntax::outline::{Outline, Symbol};

/// How many earlier variables of one name are tried for being in scope.
const MOST_SHADOWED: usize = 64;

/// What a word is, where it is not a plain use of a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    None,
    /// The name that is being declared, or a part of an import.
    Declared,
    /// The name of a base type.
    Base,
    /// A parameter that pytest fills.
    Fixture,
}

/// A link whose value is found later.
pub struct PendingLink<'a> {
    pub kind: LinkKind,
    pub owner: u32,
    pub name: &'a str,
    pub value: Expression,
}

/// The declarations of one file, as they are found.
pub struct Bindings<'a> {
    pub path: &'a RepoPath,
    pub stream: &'a Stream<'a>,
    pub outline: &'a Outline,
    pub table: TableBuilder,
    /// One for each token.
    marks: Vec<Mark>,
    pub links: Vec<PendingLink<'a>>,
    /// For each unit, a function's result or a variable's value.
    pub values: Vec<Expression>,
    /// For each function with no declared result, where the value of its first `return` starts.
    pub returns: FxHashMap<u32, usize>,
    /// The tokens over which each local variable is in scope, with its value.
    locals: FxHashMap<&'a str, Vec<(Range<usize>, Expression)>>,
}

impl<'a> Bindings<'a> {
    pub fn new(path: &'a RepoPath, stream: &'a Stream<'a>, outline: &'a Outline) -> Self {
        let family = stream.dialect.family;
        let module = match family.has_packages() && family != super::dialect::Family::Go {
            true => module_key::ROOT,
            false => module_key::of_path(module_key::module_path(family, path)),
        };
        Self {
            path,
            stream,
            outline,
            table: TableBuilder::new(family, module),
            marks: vec![Mark::None; stream.indices().end],
            links: Vec::new(),
            values: vec![Expression::UNKNOWN; outline.symbols.len() + 1],
            returns: FxHashMap::default(),
            locals: FxHashMap::default(),
        }
    }

    pub fn mark_of(&self, at: usize) -> Mark {
        self.marks.get(at).copied().unwrap_or(Mark::None)
    }

    pub fn mark(&mut self, at: usize, mark: Mark) {
        if let Some(slot) = self.marks.get_mut(at) {
            *slot = mark;
        }
    }

    pub fn symbol(&self, unit: u32) -> Option<&'a Symbol> {
        self.outline.symbols.get(unit.checked_sub(1)? as usize)
    }

    /// The symbol whose own text holds a token.
    pub fn symbol_at(&self, at: usize) -> Option<&'a Symbol> {
        self.symbol(self.stream.get(at).unit)
    }

    /// Declares the name at a token as a local variable.
    pub fn bind(&mut self, name: usize, scope: Range<usize>, value: Expression) {
        if self.mark_of(name) == Mark::None {
            self.mark(name, Mark::Declared);
            self.locals.entry(self.stream.text(name)).or_default().push((scope, value));
        }
    }

    /// Says that `this` is some other object in a range of tokens.
    pub fn rebind_this(&mut self, scope: Range<usize>) {
        self.locals.entry("this").or_default().push((scope, Expression::UNKNOWN));
    }

    /// Declares the name at a token as a field of a type.
    pub fn add_field(&mut self, owner: &str, name: usize, value: Expression) {
        self.link_field(LinkKind::Field, owner, name, value);
    }

    pub fn link_field(&mut self, kind: LinkKind, owner: &str, name: usize, value: Expression) {
        let name = self.stream.text(name).trim_start_matches(['$', '@']);
        self.link(kind, name_hash(owner), name, value);
    }

    pub fn link(&mut self, kind: LinkKind, owner: u32, name: &'a str, value: Expression) {
        self.links.push(PendingLink { kind, owner, name, value });
    }

    /// Must be called between the last `bind` and the first `local`.
    pub fn sort_locals(&mut self) {
        self.locals.values_mut().for_each(|all| all.sort_by_key(|(scope, _)| scope.start));
    }

    /// The value of the local variable that the name at a token stands for.
    pub fn local(&self, at: usize) -> Option<Expression> {
        let all = self.locals.get(self.stream.text(at))?;
        let begun = &all[..all.partition_point(|(scope, _)| scope.start <= at)];
        let mut nearest = begun.iter().rev().take(MOST_SHADOWED);
        nearest.find(|(scope, _)| at < scope.end).map(|(_, value)| *value)
    }

    /// Where a variable that is declared at a token goes out of scope.
    pub fn scope_end(&self, at: usize) -> usize {
        let stream = self.stream;
        let end = stream.end_of(stream.get(at).unit);
        if !stream.dialect.has_block_scope() {
            return end;
        }
        let openers = std::iter::successors(Some(stream.opener(at)), |at| Some(stream.opener(*at)));
        let block = openers
            .take_while(|at| *at != 0)
            .take(MOST_SHADOWED)
            .find(|at| stream.text(*at) == "{");
        block
            .map(|at| stream.partner(at))
            .filter(|closer| *closer > at)
            .map_or(end, |it| it.min(end))
    }
}
