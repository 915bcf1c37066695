//! One version of a file, parsed.

use std::cell::LazyCell;
use std::path::Path;
use std::sync::Arc;

use tree_sitter::Tree;

use super::definition::Definition;
use super::language::Language;
use super::outline::{FingerprintCache, Outline, Renames, Symbol};
use super::readable::is_readable;
use super::tokens::Lexis;
use super::{extract, parse, stalled, tokens};
use crate::base::lines::Lines;
use crate::base::{RepoPath, fs, limits, text};
use crate::map::role::Role;

/// A file's text with its outline.
pub struct Source {
    pub path: RepoPath,
    pub text: Arc<str>,
    pub outline: Arc<Outline>,
    /// `None` for a file in no known language, or one that is too large or minified.
    pub(in crate::map) syntax: Option<Syntax>,
    /// Kept for a document that is being edited.
    fingerprints: Option<FingerprintCache>,
}

/// The syntax tree and what was found in it, kept for an incremental parse.
pub(in crate::map) struct Syntax {
    pub language: &'static Language,
    pub tree: Tree,
    pub definitions: Vec<Definition>,
}

impl Source {
    pub fn parse(path: RepoPath, text: Arc<str>) -> Self {
        let syntax = Language::detect(&path, &text).and_then(|language| {
            let tree = parse::parse_file(language, &text, None, None)?;
            let definitions = extract::all(language, &language.code_in(&text), &tree);
            Some(Syntax { language, definitions, tree })
        });
        if syntax.is_none() && stalled::contains(&text) {
            stalled::save(&path, &text);
        }
        Self::new(path, text, syntax, None)
    }

    /// A file's bytes as a source. Binary content, or too much, gives an empty one.
    pub fn from_bytes(path: RepoPath, bytes: &[u8]) -> Self {
        let bytes = if bytes.len() > limits::SOURCE_FILE { &[] } else { bytes };
        Self::parse(path, text::decode(bytes).unwrap_or_default().into())
    }

    /// The same outline, faster where the language allows, and with no tree to edit later.
    pub fn skim(path: RepoPath, bytes: &[u8]) -> Self {
        let text: Arc<str> = text::decode(bytes).unwrap_or_default().into();
        let skimmed = || {
            let language = Language::from_path(&path)?;
            let skim = language.skim?;
            let is_plain = is_readable(&text) && !parse::has_lone_carriage_return(&text);
            let tree = parse::parse(language, &skim(&text).filter(|_| is_plain)?, None)?;
            let definitions =
                (!tree.root_node().has_error()).then(|| extract::all(language, &text, &tree))?;
            Some(Outline::assemble(&definitions, &text, &language.lexis, None))
        };
        match skimmed() {
            Some(outline) => {
                Self { path, text, outline: Arc::new(outline), syntax: None, fingerprints: None }
            }
            None => Self::parse(path, text),
        }
    }

    /// The file as it is on disk. One that is too large or cannot be read gives an empty source.
    pub fn read(path: RepoPath, file: &Path) -> Self {
        Self::from_bytes(path, &fs::read(file, limits::SOURCE_FILE).unwrap_or_default())
    }

    /// The next version of a document, in which only the code that changed is read again.
    pub(in crate::map) fn next_version(&self, text: Arc<str>, syntax: Syntax) -> Self {
        Self::new(
            self.path.clone(),
            text,
            Some(syntax),
            Some(self.fingerprints.clone().unwrap_or_default()),
        )
    }

    fn new(
        path: RepoPath,
        text: Arc<str>,
        syntax: Option<Syntax>,
        mut fingerprints: Option<FingerprintCache>,
    ) -> Self {
        let outline = match &syntax {
            Some(syntax) => Outline::assemble(
                &syntax.definitions,
                &text,
                &syntax.language.lexis,
                fingerprints.as_mut(),
            ),
            None if text.len() > limits::SOURCE_FILE => Outline::default(),
            None => Outline::assemble(&[], &text, &Lexis::PLAIN, None),
        };
        Self { path, text, outline: Arc::new(outline), syntax, fingerprints }
    }

    /// Returns a function that gives the hash that a symbol's own code, or that outside every symbol,
    /// would have under the old names.
    pub fn code_renamed<'a>(&'a self, renames: &'a Renames) -> impl Fn(Option<usize>) -> u64 + 'a {
        let parts = LazyCell::new(|| self.outline.own_parts(self.text.len()));
        move |symbol| {
            let name = symbol.map_or("", |index| self.outline.symbols[index].name());
            let parts = &parts[symbol.map_or(0, |index| index + 1)];
            let tokens = tokens::tokenize(&self.text, parts, self.lexis());
            super::outline::fingerprint(&tokens, name, renames).code
        }
    }

    /// The first lines of the symbol on a line, and the number of the first of them.
    pub fn excerpt(&self, line: u32, most_lines: u32) -> Option<(u32, &str)> {
        let symbol = self.outline.at_line(line)?;
        let lines = Lines::new(&self.text);
        let last = symbol.last_line.min(symbol.first_line + most_lines - 1);
        let [first_span, last_span] =
            [symbol.first_line, last].map(|line| lines.span(line as usize - 1, &self.text));
        Some((symbol.first_line, self.text.get(first_span.start..last_span.end)?))
    }

    /// The whole lines of a symbol, or all the text.
    pub fn lines_of(&self, symbol: Option<&Symbol>) -> &str {
        let Some(symbol) = symbol else { return &self.text };
        let bytes = self.text.as_bytes();
        let start = memchr::memrchr2(b'\n', b'\r', &bytes[..symbol.range.start]);
        let last = symbol.range.end.saturating_sub(1).max(symbol.range.start);
        let end = memchr::memchr2(b'\n', b'\r', &bytes[last..]).map_or(bytes.len(), |at| last + at);
        &self.text[start.map_or(0, |at| at + 1)..end]
    }

    /// Whether a symbol is a function of the product, and not one of its tests or documents.
    pub fn is_product_function(&self, symbol: &Symbol) -> bool {
        symbol.kind.is_callable() && self.is_of_product(symbol)
    }

    /// The same for a symbol of any kind.
    pub fn is_of_product(&self, symbol: &Symbol) -> bool {
        !symbol.is_test && matches!(Role::from_path(&self.path), Role::Code | Role::Example)
    }

    pub fn language(&self) -> Option<&'static Language> {
        self.syntax.as_ref().map(|syntax| syntax.language)
    }

    pub fn lexis(&self) -> &'static Lexis {
        self.syntax.as_ref().map_or(&Lexis::PLAIN, |syntax| &syntax.language.lexis)
    }
}
