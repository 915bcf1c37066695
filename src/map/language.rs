//! The languages that the map reads. Each is one row here and its query under `queries/`.
//!
//! A query captures a definition under the name of its kind (`@function`, `@class`, …) and its
//! name as `@name`. `@owner` qualifies a name that is declared outside its type, and `@scope`
//! qualifies the names inside it without being a symbol. Where two patterns capture one name, the
//! earlier wins.

use std::sync::OnceLock;

use tree_sitter::Query;

use super::tokens::Lexis;
use crate::base::RepoPath;

pub struct Language {
    pub name: &'static str,
    extensions: &'static [&'static str],
    pub grammar: fn() -> tree_sitter::Language,
    queries: &'static [&'static str],
    /// Nodes that wrap one definition and belong to it, such as an `export`.
    pub wrappers: &'static [&'static str],
    pub lexis: Lexis,
}

const C_LIKE: Lexis = Lexis {
    line_comment: "//",
    block_comments: true,
    long_quotes: &["\"\"\""],
    character_quotes: true,
    indentation: false,
};
const SCRIPT: Lexis = Lexis { long_quotes: &["`"], character_quotes: false, ..C_LIKE };
const ECMASCRIPT: &str = include_str!("queries/ecmascript.scm");
const TYPESCRIPT: &[&str] = &[ECMASCRIPT, include_str!("queries/typescript.scm")];
const EXPORTS: &[&str] = &[
    "lexical_declaration",
    "variable_declaration",
    "expression_statement",
    "export_statement",
    "ambient_declaration",
];

const COUNT: usize = 7;

static LANGUAGES: [Language; COUNT] = [
    Language {
        name: "rust",
        extensions: &["rs"],
        grammar: || tree_sitter_rust::LANGUAGE.into(),
        queries: &[include_str!("queries/rust.scm")],
        wrappers: &[],
        lexis: Lexis { long_quotes: &["\""], ..C_LIKE },
    },
    Language {
        name: "python",
        extensions: &["py", "pyi", "pyw"],
        grammar: || tree_sitter_python::LANGUAGE.into(),
        queries: &[include_str!("queries/python.scm")],
        wrappers: &["decorated_definition", "expression_statement"],
        lexis: Lexis {
            line_comment: "#",
            block_comments: false,
            long_quotes: &["\"\"\"", "'''"],
            character_quotes: false,
            indentation: true,
        },
    },
    Language {
        name: "javascript",
        extensions: &["js", "jsx", "mjs", "cjs"],
        grammar: || tree_sitter_javascript::LANGUAGE.into(),
        queries: &[ECMASCRIPT, include_str!("queries/javascript.scm")],
        wrappers: EXPORTS,
        lexis: SCRIPT,
    },
    Language {
        name: "typescript",
        extensions: &["ts", "mts", "cts"],
        grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        queries: TYPESCRIPT,
        wrappers: EXPORTS,
        lexis: SCRIPT,
    },
    Language {
        name: "tsx",
        extensions: &["tsx"],
        grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
        queries: TYPESCRIPT,
        wrappers: EXPORTS,
        lexis: SCRIPT,
    },
    Language {
        name: "go",
        extensions: &["go"],
        grammar: || tree_sitter_go::LANGUAGE.into(),
        queries: &[include_str!("queries/go.scm")],
        wrappers: &["type_declaration", "const_declaration", "var_declaration"],
        lexis: Lexis { long_quotes: &["`"], ..C_LIKE },
    },
    Language {
        name: "java",
        extensions: &["java"],
        grammar: || tree_sitter_java::LANGUAGE.into(),
        queries: &[include_str!("queries/java.scm")],
        wrappers: &[],
        lexis: C_LIKE,
    },
];

impl Language {
    pub fn of(path: &RepoPath) -> Option<&'static Self> {
        let extension = path.extension();
        let matches = |known: &&str| known.eq_ignore_ascii_case(extension);
        LANGUAGES.iter().find(|language| language.extensions.iter().any(matches))
    }

    /// Compiled on first use, which takes milliseconds that most commands never spend.
    pub fn query(&self) -> &'static Query {
        static QUERIES: [OnceLock<Query>; COUNT] = [const { OnceLock::new() }; COUNT];
        let row = LANGUAGES.iter().position(|row| row.name == self.name).unwrap_or_default();
        QUERIES[row].get_or_init(|| {
            Query::new(&(self.grammar)(), &self.queries.concat())
                .unwrap_or_else(|error| panic!("the {} query is invalid: {error}", self.name))
        })
    }
}
