//! The code that a question about affected tests starts from.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::lines::Lines;
use crate::base::{RepoPath, Result, words};
use crate::changes::Changes;
use crate::changes::compare::Nature;
use crate::changes::edited_lines::{self, EditedFile};
use crate::map::graph::{Graph, Node};
use crate::map::{Role, Source, Symbol};
use crate::workspace::Context;

/// In a larger change, the other files count by their paths alone.
pub const MOST_FILES: usize = 100;
const MOST_SYMBOLS: usize = 300;
const MOST_LINES: usize = 5000;
/// So much of the changed code is compared with the tests, by its words.
const WORDS_BYTES: usize = 2000;

/// Some files and symbols that have changed, or are about to.
#[derive(Default)]
pub struct Change {
    /// The product's code first.
    pub paths: Vec<RepoPath>,
    pub(super) symbols: Vec<Node>,
    /// Code that has not changed itself, and may break all the same.
    pub(super) exposed: FxHashMap<Node, Exposure>,
    /// Some of the lines that changed.
    pub(super) lines: String,
    /// Some of the code of the symbols.
    pub(super) code: String,
    /// Whether there were more files or symbols than are followed.
    pub is_cut: bool,
}

/// Why unchanged code may break.
pub(super) enum Exposure {
    /// It uses a name that is no longer defined there.
    UsesLost(String),
    /// An import or a statement at the top of its file has changed.
    ByFile,
}

impl Change {
    /// What differs from a commit, or from `HEAD`, in the code that the graph is of.
    pub fn since(context: &Context, graph: &Graph, commit: Option<&str>) -> Result<Self> {
        let paths = edited_lines::paths(context, graph.buffers, commit)?;
        let code = paths.iter().filter(|path| Role::from_path(path).is_code());
        let mut code = code.take(MOST_FILES + 1).cloned().collect_vec();
        let mut change = Self { is_cut: code.len() > MOST_FILES, paths, ..Self::default() };
        code.truncate(MOST_FILES);
        let commit = commit.or(context.head().commit.as_deref());
        for file in edited_lines::compare(context, graph.buffers, commit, &code)? {
            if file.added.is_empty() && file.removed.is_empty() {
                change.paths.retain(|path| *path != file.path);
            }
            change.add_edits(graph, &file);
        }
        Ok(change)
    }

    /// The same for changes that have been compared already.
    pub fn of_changes(graph: &Graph, changes: &Changes) -> Self {
        let mut change = Self { paths: changes.paths.clone(), ..Self::default() };
        for touched in changes.symbols("").iter().filter(|it| it.nature != Nature::Commented) {
            if let Some(node) = graph.find(&touched.source.path, &touched.symbol.qualified) {
                change.add(node, &touched.source.text, touched.symbol.range.clone());
            }
        }
        for top in changes.outside_symbols().filter_map(|path| graph.file(path)) {
            change.expose_file(graph, top);
        }
        change
    }

    /// Adds a symbol with its members, or a whole file.
    pub fn add_place(
        &mut self,
        context: &Context,
        graph: &Graph,
        path: &RepoPath,
        symbol: Option<&Symbol>,
    ) {
        self.paths.extend((!self.paths.contains(path)).then(|| path.clone()));
        let Some((file, symbol)) = graph.file(path).zip(symbol) else {
            return self.add_file(graph, path);
        };
        let node = graph.node_of(file, Some(symbol));
        self.add(node, &context.code.text(path).unwrap_or_default(), symbol.range.clone());
        graph.with_members(node).for_each(|member| self.add(member, "", 0..0));
    }

    fn add_file(&mut self, graph: &Graph, path: &RepoPath) {
        for node in graph.file(path).into_iter().flat_map(|file| graph.with_members(file)) {
            self.add(node, "", 0..0);
        }
    }

    fn add(&mut self, node: Node, text: &str, range: Range<usize>) {
        if self.symbols.len() >= MOST_SYMBOLS {
            self.is_cut = true;
        } else if !self.symbols.contains(&node) {
            self.symbols.push(node);
            append(&mut self.code, text.get(range).unwrap_or_default());
        }
    }

    fn add_edits(&mut self, graph: &Graph, file: &EditedFile) {
        let [old, new] = [&file.old, &file.new].map(|text| Lines::new(text));
        let added =
            file.added.iter().map(|line| &file.new[new.span(*line as usize - 1, &file.new)]);
        let removed =
            file.removed.iter().map(|line| &file.old[old.span(*line as usize - 1, &file.old)]);
        added.clone().chain(removed.clone()).for_each(|line| append(&mut self.lines, line));

        let lost = lost_names(graph, file, added, removed);
        for name in &lost {
            for user in graph.unresolved_uses(&file.path, name).into_iter().take(MOST_SYMBOLS) {
                self.exposed.entry(user).or_insert_with(|| Exposure::UsesLost(name.clone()));
            }
        }
        let Some(top) = graph.file(&file.path) else { return };
        self.is_cut |= file.added.len() > MOST_LINES;
        let gaps = file.gaps.iter().filter(|_| lost.is_empty());
        let edited = file.added.iter().chain(gaps).take(MOST_LINES);
        for node in edited.flat_map(|line| graph.at_line(top, *line)).unique() {
            match graph.symbol(node) {
                Some(symbol) => self.add(node, &file.new, symbol.range),
                None => self.expose_file(graph, top),
            }
        }
    }

    fn expose_file(&mut self, graph: &Graph, top: Node) {
        for node in graph.with_members(top).take(MOST_SYMBOLS) {
            self.exposed.entry(node).or_insert(Exposure::ByFile);
        }
    }

    pub(super) fn has_code(&self) -> bool {
        !self.symbols.is_empty() || !self.exposed.is_empty()
    }

    /// Where the search for tests starts, each with the chance that the change matters there.
    pub(super) fn starts(&self) -> Vec<(Node, f32)> {
        let exposed = self.exposed.iter().sorted_by_key(|(node, _)| **node);
        let exposed = exposed.map(|(node, exposure)| match exposure {
            Exposure::UsesLost(_) => (*node, 0.9),
            Exposure::ByFile => (*node, 0.03),
        });
        self.symbols.iter().map(|node| (*node, 1.0)).chain(exposed).collect()
    }
}

fn append(text: &mut String, more: &str) {
    let room = WORDS_BYTES.saturating_sub(text.len());
    if room > 0 {
        text.extend([&more[..more.floor_char_boundary(room)], "\n"]);
    }
}

/// The names that a file defined and no longer does. The old text is parsed only if a removed line
/// looks as if it held one: it has a name that the file's symbols and added lines lack.
fn lost_names<'a>(
    graph: &Graph,
    file: &EditedFile,
    added: impl Iterator<Item = &'a str>,
    removed: impl Iterator<Item = &'a str>,
) -> Vec<String> {
    let outline = graph.file(&file.path).map(|top| graph.outline(top)).unwrap_or_default();
    let defined: FxHashSet<&str> = outline.symbols.iter().map(|it| it.name()).collect();
    let kept: FxHashSet<&str> = added.flat_map(words::names).collect();
    if removed.flat_map(words::names).all(|name| kept.contains(name) || defined.contains(name)) {
        return Vec::new();
    }
    let old = Source::skim(file.path.clone(), file.old.as_bytes()).outline;
    let names = old.symbols.iter().map(|it| it.name()).filter(|name| !defined.contains(name));
    names.unique().take(MOST_SYMBOLS).map(String::from).collect()
}
