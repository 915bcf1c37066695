//! The languages that the map reads. Each is one row here and its query under `queries/`.
//!
//! A query captures a definition under the name of its kind (`@function`, `@class`, …) and its
//! name as `@name`. `@owner` qualifies a name that is declared outside its type, and `@scope`
//! qualifies the names inside it without being a symbol. Where two patterns capture one name, the
//! earlier wins. `@declarator` stands for `@name` where the name is buried, as in `*A::b(int)`.

use std::ops::Range;
use std::sync::OnceLock;

use tree_sitter::Query;

use super::tokens::Lexis;
use crate::base::{RepoPath, words};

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
    comment_starts_word: false,
    block_comments: true,
    long_quotes: &["\"\"\""],
    character_quotes: true,
    indentation: false,
};
const SCRIPT: Lexis = Lexis { long_quotes: &["`"], character_quotes: false, ..C_LIKE };
const HASH_COMMENTS: Lexis = Lexis { line_comment: "#", character_quotes: false, ..Lexis::PLAIN };
const C: &str = include_str!("queries/c.scm");
const CPP: &str = include_str!("queries/cpp.scm");
const TEMPLATES: &[&str] = &["template_declaration", "field_declaration"];
const ECMASCRIPT: &str = include_str!("queries/ecmascript.scm");
const TYPESCRIPT: &[&str] = &[ECMASCRIPT, include_str!("queries/typescript.scm")];
const EXPORTS: &[&str] = &[
    "lexical_declaration",
    "variable_declaration",
    "expression_statement",
    "export_statement",
    "ambient_declaration",
];

const COUNT: usize = 17;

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
            comment_starts_word: false,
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
    Language {
        name: "c",
        extensions: &["c"],
        grammar: || tree_sitter_c::LANGUAGE.into(),
        queries: &[C],
        wrappers: &[],
        lexis: C_LIKE,
    },
    Language {
        name: "cpp",
        extensions: &["cc", "cpp", "cxx", "c++"],
        grammar: || tree_sitter_cpp::LANGUAGE.into(),
        queries: &[CPP, C],
        wrappers: TEMPLATES,
        lexis: C_LIKE,
    },
    // Nothing says which language a `.h` file is in, and the grammar of C++ reads both.
    Language {
        name: "cpp",
        extensions: &["h", "hh", "hpp", "hxx", "h++"],
        grammar: || tree_sitter_cpp::LANGUAGE.into(),
        queries: &[CPP, C, include_str!("queries/header.scm")],
        wrappers: TEMPLATES,
        lexis: C_LIKE,
    },
    Language {
        name: "csharp",
        extensions: &["cs"],
        grammar: || tree_sitter_c_sharp::LANGUAGE.into(),
        queries: &[include_str!("queries/csharp.scm")],
        wrappers: &[],
        lexis: C_LIKE,
    },
    Language {
        name: "ruby",
        extensions: &["rb", "rake", "gemspec"],
        grammar: || tree_sitter_ruby::LANGUAGE.into(),
        queries: &[include_str!("queries/ruby.scm")],
        wrappers: &[],
        lexis: HASH_COMMENTS,
    },
    Language {
        name: "php",
        extensions: &["php"],
        grammar: || tree_sitter_php::LANGUAGE_PHP.into(),
        queries: &[include_str!("queries/php.scm")],
        wrappers: &["const_declaration", "expression_statement"],
        lexis: Lexis { long_quotes: &["\""], ..SCRIPT },
    },
    Language {
        name: "kotlin",
        extensions: &["kt", "kts"],
        grammar: || tree_sitter_kotlin_ng::LANGUAGE.into(),
        queries: &[include_str!("queries/kotlin.scm")],
        wrappers: &[],
        lexis: C_LIKE,
    },
    Language {
        name: "swift",
        extensions: &["swift"],
        grammar: || tree_sitter_swift::LANGUAGE.into(),
        queries: &[include_str!("queries/swift.scm")],
        wrappers: &[],
        lexis: C_LIKE,
    },
    Language {
        name: "bash",
        extensions: &["sh", "bash"],
        grammar: || tree_sitter_bash::LANGUAGE.into(),
        queries: &[include_str!("queries/bash.scm")],
        wrappers: &["declaration_command"],
        lexis: Lexis { comment_starts_word: true, ..HASH_COMMENTS },
    },
    Language {
        name: "markdown",
        extensions: &["md", "markdown"],
        grammar: || tree_sitter_md::LANGUAGE.into(),
        queries: &[include_str!("queries/markdown.scm")],
        wrappers: &[],
        lexis: Lexis::PLAIN,
    },
];

impl Language {
    pub fn of(path: &RepoPath) -> Option<&'static Self> {
        Self::with_extension(path.extension())
    }

    /// By its name or its extension, as a fence in Markdown calls it.
    pub fn called(name: &str) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| language.name == name).or(Self::with_extension(name))
    }

    fn with_extension(extension: &str) -> Option<&'static Self> {
        let matches = |known: &&str| known.eq_ignore_ascii_case(extension);
        LANGUAGES.iter().find(|language| language.extensions.iter().any(matches))
    }

    /// `None` too for a text that no person wrote, which is not worth parsing.
    pub fn of_text(path: &RepoPath, text: &str) -> Option<&'static Self> {
        Self::of(path)
            .or_else(|| Self::of_script(path, text))
            .filter(|_| super::source::is_readable(text))
    }

    /// That of a file with no extension, by the program on its first line.
    fn of_script(path: &RepoPath, text: &str) -> Option<&'static Self> {
        let line =
            text.strip_prefix("#!").filter(|_| path.extension().is_empty())?.lines().next()?;
        let extension = line.split(['/', ' ']).find_map(|word| {
            match word.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit()) {
                "sh" | "bash" | "dash" => Some("sh"),
                "python" => Some("py"),
                "ruby" => Some("rb"),
                "node" => Some("js"),
                _ => None,
            }
        })?;
        Self::with_extension(extension)
    }

    /// Whether sound code often has errors, because macros hide its syntax, and is not indented
    /// within its namespace. Reading it block by block would strip names of their owners.
    pub fn errors_are_usual(&self) -> bool {
        self.name == "cpp"
    }

    /// The bytes on which the grammar's scanner, which is written in C, would end the process.
    pub fn hazards(&self, text: &str) -> Vec<Range<usize>> {
        match self.name {
            // It looks up whatever follows `{` or `..` in the C library's table of 256 characters.
            "bash" => {
                let is_digit = |c: char| c.is_ascii_digit();
                let in_range =
                    |at: usize| text[..at].trim_end_matches(is_digit).ends_with(['{', '.']);
                let wide = text.char_indices().filter(|(at, c)| *c > '\u{ff}' && in_range(*at));
                wide.map(|(at, c)| at..at + c.len_utf8()).collect()
            }
            // It keeps the length of a heredoc's name in one byte, and an open quote runs far.
            "ruby" => {
                let is_long = |at: &usize| {
                    let mut name = text[at + 2..].trim_start_matches(['-', '~']).chars().peekable();
                    let quote = name.next_if(|c| "'\"`".contains(*c));
                    let goes_on = |c: &char| quote.map_or(words::is_name_char(*c), |q| *c != q);
                    name.take_while(goes_on).nth(255).is_some()
                };
                let marks = memchr::memchr_iter(b'<', text.as_bytes());
                let openers = marks.filter(|at| text[*at..].starts_with("<<"));
                openers.filter(is_long).map(|at| at..at + 2).collect()
            }
            "python" => deep_indents(text),
            _ => Vec::new(),
        }
    }

    /// The language of a file of code; prose has none.
    pub fn of_code(path: &RepoPath) -> Option<&'static Self> {
        Self::of(path).filter(|language| language.name != "markdown")
    }

    /// Compiled on first use, which takes milliseconds that most commands never spend.
    pub fn query(&self) -> &'static Query {
        static QUERIES: [OnceLock<Query>; COUNT] = [const { OnceLock::new() }; COUNT];
        let row = LANGUAGES.iter().position(|row| std::ptr::eq(row, self)).unwrap_or_default();
        QUERIES[row].get_or_init(|| {
            Query::new(&(self.grammar)(), &self.queries.concat())
                .unwrap_or_else(|error| panic!("the {} query is invalid: {error}", self.name))
        })
    }
}

/// Python's scanner keeps every open indent in a buffer that has room for 380 or more. A backslash
/// carries an indent on to the next line.
fn deep_indents(text: &str) -> Vec<Range<usize>> {
    const WIDEST: usize = 360;
    let (bytes, mut found, mut carried) = (text.as_bytes(), Vec::new(), 0);
    for end in memchr::memchr3_iter(b'\n', b'\r', b'\x0c', bytes) {
        let (mut at, mut width) = (end + 1, carried);
        while let Some(blank @ (b' ' | b'\t')) = bytes.get(at) {
            width += if *blank == b' ' { 1 } else { 8 };
            if width > WIDEST {
                found.push(at..at + 1);
                break;
            }
            at += 1;
        }
        carried = if bytes.get(at) == Some(&b'\\') || bytes[end..].starts_with(b"\r\n") {
            width
        } else {
            0
        };
    }
    found
}
