//! What the map must know about a language: one row of the table.

use std::borrow::Cow;

use crate::base::hash::ConstHasher;
use crate::map::syntax::component;
use crate::map::syntax::hazards::Hazard;
use crate::map::syntax::tokens::Lexis;

type FindHazards = fn(&str) -> Vec<Hazard>;

/// A language that has a tree-sitter grammar.
pub struct Language {
    /// As replies and Markdown's code fences spell it.
    pub name: &'static str,
    pub(super) extensions: &'static [&'static str],
    /// The programs that a `#!` line names, without a version.
    pub(super) interpreters: &'static [&'static str],
    pub grammar: fn() -> tree_sitter::Language,
    /// The queries that find definitions. They are joined into one.
    pub(super) queries: &'static [&'static str],
    /// The highlight queries of the grammar's crate. Without any, the code is shown plain.
    pub highlights: &'static [&'static str],
    /// Nodes that wrap one definition and belong to it, such as an `export`.
    pub wrappers: &'static [&'static str],
    /// How comments and strings are written.
    pub lexis: Lexis,
    /// Whether its files are documents and not code.
    pub(super) is_prose: bool,
    /// Whether valid code often parses with errors, because macros hide its syntax, and is not
    /// indented within its namespace. Parsing it block by block would strip names of their owners.
    pub errors_are_usual: bool,
    /// Whether a comment at the edge of a block may be on the wrong side of it in the tree, so that
    /// it is no sibling of the definition below it.
    pub misplaces_comments: bool,
    /// Finds the bytes on which the grammar's scanner would crash or hang.
    pub(super) hazards: Option<FindHazards>,
    /// Rewrites a text so that it has the same outline and parses faster.
    pub skim: Option<fn(&str) -> Option<String>>,
}

impl Language {
    /// For the fields that a row leaves out. Every row must set the name, extensions, grammar and
    /// queries.
    pub(super) const DEFAULTS: Self = Self {
        name: "",
        extensions: &[],
        interpreters: &[],
        grammar: || unreachable!("every row names its grammar"),
        queries: &[],
        highlights: &[],
        wrappers: &[],
        lexis: Lexis::PLAIN,
        is_prose: false,
        errors_are_usual: false,
        misplaces_comments: false,
        hazards: None,
        skim: None,
    };

    /// What the grammar reads of a file: all of it, or a component with its markup blanked.
    pub fn code_in<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.lexis.in_markup { component::blank_markup(text).into() } else { text.into() }
    }

    /// The bytes of a text to overwrite before it is parsed.
    pub fn hazards_in(&self, text: &str) -> Vec<Hazard> {
        self.hazards.map_or(Vec::new(), |find| find(text))
    }

    #[cfg(test)]
    pub fn without_hazards(&self) -> Self {
        Self { hazards: None, grammar: self.grammar, ..Self::DEFAULTS }
    }

    /// Adds every field that decides a file's outline or role, as far as it is data.
    pub(super) const fn hash_into(&self, hasher: &mut ConstHasher) {
        // Without `..`, so that a new field cannot be forgotten here.
        let Self {
            name,
            extensions,
            interpreters,
            grammar: _,
            queries,
            highlights: _,
            wrappers,
            lexis,
            is_prose,
            errors_are_usual,
            misplaces_comments,
            hazards,
            skim: _,
        } = self;
        let Lexis {
            line_comment,
            comment_starts_word,
            block_comments,
            line_string,
            doc_attributes,
            in_markup,
            long_quotes,
            character_quotes,
            indentation,
        } = lexis;
        hasher.add_texts(&[name, line_comment]);
        if let Some(mark) = line_string {
            hasher.add_texts(&[mark]);
        }
        hasher.add_texts(extensions);
        hasher.add_texts(interpreters);
        hasher.add_texts(queries);
        hasher.add_texts(wrappers);
        hasher.add_texts(long_quotes);
        hasher.add_bytes(&[
            *is_prose as u8,
            *errors_are_usual as u8,
            *misplaces_comments as u8,
            hazards.is_some() as u8,
            *comment_starts_word as u8,
            *block_comments as u8,
            *doc_attributes as u8,
            *in_markup as u8,
            *character_quotes as u8,
            *indentation as u8,
        ]);
    }
}
