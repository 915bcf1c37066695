//! What a query says: its words, and the files and symbols that it names exactly.

use rustc_hash::FxHashSet;

use crate::base::words::{Term, Word};
use crate::base::{RepoPath, words};
use crate::map::{Role, Symbol};

/// A query, split into words.
pub struct Query<'a> {
    text: &'a str,
    pub words: Vec<Word>,
    /// The terms of the first line, which in a bug report is its title.
    pub title: FxHashSet<Term>,
    names: FxHashSet<&'a str>,
    wanted: Vec<Role>,
}

impl<'a> Query<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.trim();
        let first_line = text.lines().next().unwrap_or("");
        let asks = |clues: &[&str]| {
            words::names(first_line)
                .any(|name| clues.iter().any(|clue| name.eq_ignore_ascii_case(clue)))
        };
        let wanted = [
            (Role::Test, asks(&["test", "tests"])),
            (Role::Doc, asks(&["doc", "docs", "documentation", "readme", "changelog"])),
            (Role::Example, asks(&["example", "examples"])),
        ];
        Self {
            text,
            words: words::query_words(text),
            title: words::query_words(first_line).into_iter().map(|word| word.term).collect(),
            names: words::names(text).collect(),
            wanted: wanted.into_iter().filter(|(_, asked)| *asked).map(|(role, _)| role).collect(),
        }
    }

    pub fn is_one_name(&self) -> bool {
        !self.text.contains(char::is_whitespace)
    }

    /// How likely a file of this role is to be the answer. Most changes are to the product's code.
    pub fn prior(&self, role: Role) -> f32 {
        match role {
            Role::Code => 1.0,
            _ if self.wanted.contains(&role) => 0.8,
            Role::Test | Role::Example | Role::Other => 0.45,
            Role::Doc => 0.4,
            Role::Vendored => 0.25,
        }
    }

    /// From 0 to 1: how plainly the query spells out this path, with slashes or as a module.
    pub fn names_path(&self, path: &RepoPath) -> f32 {
        let stem = path.name().split('.').next().unwrap_or("");
        if words::names(stem).next().is_none_or(|first| !self.names.contains(first)) {
            return 0.0;
        }
        let parent = path.folder().rsplit('/').next().unwrap_or("");
        let spelled = |spelling: String| !parent.is_empty() && self.text.contains(&spelling);
        if self.text == &**path {
            10.0
        } else if spelled(format!("{parent}/{}", path.name()))
            || spelled(format!("{parent}.{stem}"))
        {
            1.0
        } else if path.name().contains('.') && self.text.contains(path.name()) {
            0.5
        } else {
            0.0
        }
    }

    /// From 0 to 1: how plainly the query names this symbol. A name that is an ordinary word may
    /// be there by chance.
    pub fn names_symbol(&self, symbol: &Symbol) -> f32 {
        let name = symbol.name();
        if !self.names.contains(name) {
            return 0.0;
        }
        let owner = symbol.owner().rsplit('.').next().unwrap_or("");
        let distinctive =
            name.trim_matches('_').contains('_') || name.chars().skip(1).any(char::is_uppercase);
        match (self.names.contains(owner), distinctive || self.text == name) {
            (true, _) => 1.0,
            (false, true) => 0.8,
            (false, false) => 0.2,
        }
    }
}
