//! A document that is open in an editor.
//!
//! Each edit makes a new `Buffer` at the cost of copying the text. Parsing waits until somebody
//! asks, and then redoes only what the edits touched.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use tree_sitter::{InputEdit, Point};

use super::index::document::Document;
use super::index::segment::Segment;
use super::syntax::definition::Definition;
use super::syntax::readable::is_readable;
use super::syntax::source::{Source, Syntax};
use super::syntax::{component, extract, parse};
use crate::base::{RepoPath, locked};

/// After this many edits that nobody asked about, a fresh parse is as cheap as replaying them.
const MOST_PENDING_EDITS: usize = 256;
/// An insertion longer than this is a paste, which may bring definitions of its own.
const LONGEST_TYPED: usize = 200;
/// A key, or a new line with its indentation.
const LONGEST_KEYSTROKE: usize = 24;
/// In hundreds of the parser's steps: enough for an edit that stays within its function.
const KEYSTROKE_STEPS: usize = 20;

/// The open documents of one repository.
pub type Buffers = FxHashMap<RepoPath, Arc<Buffer>>;

/// One version of an open document.
pub struct Buffer {
    pub path: RepoPath,
    pub text: Arc<str>,
    /// Taken by the first parse, so that versions do not keep each other alive.
    base: Mutex<Option<Base>>,
    draft: OnceLock<Draft>,
    exact: OnceLock<Arc<Source>>,
    segment: OnceLock<Arc<Segment>>,
}

/// An earlier version that was parsed, and the edits since.
#[derive(Clone)]
struct Base {
    draft: Draft,
    edits: Vec<InputEdit>,
}

/// The result of an incremental parse.
#[derive(Clone)]
struct Draft {
    source: Arc<Source>,
    /// Where the code is half typed, and the definitions are those from before it was.
    half_typed: Option<Range<usize>>,
    /// Whether a fresh parse would give the same symbols.
    is_exact: bool,
}

impl Buffer {
    pub fn new(path: RepoPath, text: &str) -> Self {
        Self::with_base(path, text.into(), None)
    }

    fn with_base(path: RepoPath, text: Arc<str>, base: Option<Base>) -> Self {
        let (draft, exact, segment) = Default::default();
        Self { path, text, base: Mutex::new(base), draft, exact, segment }
    }

    /// The next version, with `range` replaced. The range must lie on character boundaries.
    pub fn edited(&self, range: Range<usize>, inserted: &str) -> Self {
        // A client that resends the whole text has usually changed little of it.
        let (head, tail) = common_ends(&self.text[range.clone()], inserted);
        let start = range.start + head;
        let old_end = range.end - tail;
        let inserted = &inserted[head..inserted.len() - tail];
        let text: Arc<str> = [&self.text[..start], inserted, &self.text[old_end..]].concat().into();
        let new_end = start + inserted.len();

        let parsed = self.draft.get().map(|draft| Base { draft: draft.clone(), edits: Vec::new() });
        let mut base = parsed.or_else(|| locked(&self.base).clone());
        base.take_if(|base| base.edits.len() >= MOST_PENDING_EDITS);
        if let Some(base) = &mut base {
            base.edits.push(InputEdit {
                start_byte: start,
                old_end_byte: old_end,
                new_end_byte: new_end,
                start_position: point(&self.text, start),
                old_end_position: point(&self.text, old_end),
                new_end_position: point(&text, new_end),
            });
        }
        Self::with_base(self.path.clone(), text, base)
    }

    /// The symbols to draw on. While a line is half typed, those around it stay as they were, so
    /// a lens does not flicker.
    pub fn steady(&self) -> Arc<Source> {
        self.draft().source.clone()
    }

    /// The symbols that this text would have on disk.
    pub fn exact(&self) -> Arc<Source> {
        let draft = self.draft();
        if draft.is_exact {
            return draft.source.clone();
        }
        self.exact.get_or_init(|| self.parse_afresh().source).clone()
    }

    pub(in crate::map) fn segment(&self) -> &Arc<Segment> {
        let build = || Arc::new(Segment::build(vec![Document::from_source(&self.exact())]));
        self.segment.get_or_init(build)
    }

    fn draft(&self) -> &Draft {
        let draft = self.draft.get_or_init(|| {
            let base = locked(&self.base).clone();
            base.and_then(|base| self.reparse(&base)).unwrap_or_else(|| self.parse_afresh())
        });
        locked(&self.base).take();
        draft
    }

    fn parse_afresh(&self) -> Draft {
        let source = Arc::new(Source::parse(self.path.clone(), self.text.clone()));
        Draft { source, half_typed: None, is_exact: true }
    }

    /// `None` where only a fresh parse will do.
    fn reparse(&self, base: &Base) -> Option<Draft> {
        let old = base.draft.source.syntax.as_ref()?;
        let texts = [&*self.text, &*base.draft.source.text];
        if !is_readable(&self.text) || texts.into_iter().any(parse::has_lone_carriage_return) {
            return None;
        }
        if old.language.lexis.in_markup && !keeps_scripts(base, &self.text) {
            return None;
        }
        let mut edited = old.tree.clone();
        let mut definitions = old.definitions.clone();
        let mut dirty = base.draft.half_typed.clone();
        let mut only_typing = true;
        for edit in &base.edits {
            edited.edit(edit);
            let before = definitions.len();
            definitions.retain_mut(|definition| move_past_edit(definition, edit));
            only_typing &=
                definitions.len() == before && edit.new_end_byte - edit.start_byte <= LONGEST_TYPED;
            let moved = dirty.map(|dirty| shift(dirty.start, edit)..shift(dirty.end, edit));
            dirty = Some(enclosing(moved, edit.start_byte..edit.new_end_byte));
        }
        // One unclosed bracket makes the parser read the rest of the file again. After a keystroke
        // that is not waited for: the symbols stand, and the next keystroke tries again.
        let is_keystroke = |edit: &InputEdit| {
            edit.new_end_byte.max(edit.old_end_byte) - edit.start_byte <= LONGEST_KEYSTROKE
        };
        let steps = (only_typing && base.edits.iter().all(is_keystroke)).then_some(KEYSTROKE_STEPS);
        let Some(tree) = parse::parse_file(old.language, &self.text, Some(&edited), steps) else {
            let syntax =
                steps.map(|_| Syntax { language: old.language, tree: edited, definitions })?;
            let source = Arc::new(base.draft.source.next_version(self.text.clone(), syntax));
            return Some(Draft { source, half_typed: dirty, is_exact: false });
        };
        let changes = edited.changed_ranges(&tree).map(|range| range.start_byte..range.end_byte);
        let dirty = changes.fold(dirty?, |dirty, change| enclosing(Some(dirty), change));
        let has_error = tree.root_node().has_error();
        let code = old.language.code_in(&self.text);
        let mut half_typed = None;
        if has_error && has_error_near(tree.root_node(), &dirty) {
            half_typed = Some(only_typing.then_some(dirty)?);
        } else if old.tree.root_node().has_error() && !has_error && base.draft.half_typed.is_none()
        {
            definitions = extract::all(old.language, &code, &tree);
        } else {
            // The comments above the next name, and the end of the last, may be what changed.
            let names = || definitions.iter().map(|definition| &definition.name_range);
            let start = names().map(|name| name.start).filter(|at| *at < dirty.start).max();
            let end = names().filter(|name| name.start > dirty.end).map(|name| name.end).min();
            let range = start.unwrap_or(0)..end.unwrap_or(self.text.len());
            let mut found = extract::within(old.language, &code, &tree, range.clone());
            let is_apart =
                |d: &Definition| d.range.end <= range.start || d.name_range.start >= range.end;
            let typed_until = base.edits.last()?.new_end_byte;
            if only_typing
                && definitions
                    .iter()
                    .any(|d| !is_apart(d) && is_swallowed(d, &found, typed_until, &tree))
            {
                half_typed = Some(dirty);
            } else {
                found.extend(definitions.into_iter().filter(is_apart));
                extract::sort(&mut found);
                definitions = found;
            }
        }
        let syntax = Syntax { language: old.language, tree, definitions };
        let source = Arc::new(base.draft.source.next_version(self.text.clone(), syntax));
        Some(Draft { source, is_exact: !has_error && half_typed.is_none(), half_typed })
    }
}

/// Whether the edits only moved a component's scripts. One that opens a comment or breaks a tag
/// changes what the parser gets far from its own place.
fn keeps_scripts(base: &Base, text: &str) -> bool {
    let moved = |offset| base.edits.iter().fold(offset, shift);
    let before = component::scripts(&base.draft.source.text).into_iter();
    before.map(|script| moved(script.start)..moved(script.end)).eq(component::scripts(text))
}

/// How many bytes two texts share at their starts and ends. Whole lines are matched first, so that
/// a new line which begins like the one below it is not taken for an edit of that one.
fn common_ends(old: &str, new: &str) -> (usize, usize) {
    let shared =
        old.floor_char_boundary(old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count());
    let lines = old[..shared].rfind('\n').map_or(0, |at| at + 1);
    let tails = old[lines..].chars().rev().zip(new[lines..].chars().rev());
    let tail: usize = tails.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    (shared.min(old.len() - tail).min(new.len() - tail), tail)
}

/// Whether a definition is gone only because an unfinished line above it, such as `const x =`,
/// has taken it for its own end. One that has been commented out is really gone.
fn is_swallowed(
    old: &Definition,
    new: &[Definition],
    typed_until: usize,
    tree: &tree_sitter::Tree,
) -> bool {
    let name = tree.root_node().descendant_for_byte_range(old.name_range.start, old.name_range.end);
    typed_until <= old.range.start
        && !new.iter().any(|other| other.name_range == old.name_range)
        && name.is_some_and(|name| name.byte_range() == old.name_range)
}

/// Moves a definition past an edit, and says whether its name survived.
fn move_past_edit(definition: &mut Definition, edit: &InputEdit) -> bool {
    let Definition { range, name_range, .. } = definition;
    if edit.start_byte <= name_range.end && edit.old_end_byte >= name_range.start {
        return false;
    }
    let end = if range.end <= edit.start_byte { range.end } else { shift(range.end, edit) };
    *range = shift(range.start, edit)..end;
    *name_range = shift(name_range.start, edit)..shift(name_range.end, edit);
    true
}

/// Where an offset is after an edit.
fn shift(offset: usize, edit: &InputEdit) -> usize {
    match offset.checked_sub(edit.old_end_byte) {
        Some(past) => edit.new_end_byte + past,
        None => offset.min(edit.start_byte),
    }
}

/// The smallest range that holds both.
fn enclosing(one: Option<Range<usize>>, other: Range<usize>) -> Range<usize> {
    one.map_or(other.clone(), |one| one.start.min(other.start)..one.end.max(other.end))
}

fn has_error_near(root: tree_sitter::Node, range: &Range<usize>) -> bool {
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        let mut cursor = node.walk();
        let mut faulty = node.children(&mut cursor).filter(|child| child.has_error()).peekable();
        if node.is_error() || faulty.peek().is_none() {
            return true;
        }
        pending
            .extend(faulty.filter(|c| c.start_byte() <= range.end && c.end_byte() >= range.start));
    }
    false
}

fn point(text: &str, offset: usize) -> Point {
    let before = &text.as_bytes()[..offset];
    let line_start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
    Point { row: memchr::memchr_iter(b'\n', before).count(), column: offset - line_start }
}

#[cfg(test)]
mod tests;
