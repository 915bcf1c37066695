//! The table of languages.

use super::row::Language;
use crate::map::syntax::tokens::{BlockComments, Lexis};
use crate::map::syntax::{hazards, skim};

const C_LIKE: Lexis = Lexis {
    line_comment: "//",
    block_comments: BlockComments::Flat,
    long_quotes: &["\"\"\""],
    ..Lexis::PLAIN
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
const TRIPLE_QUOTES: &[&str] = &["\"\"\"", "'''"];
const COMPONENT: Language = Language {
    grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    queries: &[
        ECMASCRIPT,
        include_str!("queries/typescript.scm"),
        include_str!("queries/component.scm"),
    ],
    wrappers: EXPORTS,
    lexis: Lexis { in_markup: true, ..SCRIPT },
    highlights: &[
        tree_sitter_javascript::HIGHLIGHT_QUERY,
        tree_sitter_typescript::HIGHLIGHTS_QUERY,
    ],
    ..Language::DEFAULTS
};

/// Where two rows have the same name or extension, the first is used.
pub static LANGUAGES: &[Language] = &[
    Language {
        name: "rust",
        extensions: &["rs"],
        grammar: || tree_sitter_rust::LANGUAGE.into(),
        queries: &[include_str!("queries/rust.scm")],
        lexis: Lexis { long_quotes: &["\""], ..C_LIKE },
        highlights: &[tree_sitter_rust::HIGHLIGHTS_QUERY],
        ..Language::DEFAULTS
    },
    Language {
        name: "python",
        extensions: &["py", "pyi", "pyw"],
        grammar: || tree_sitter_python::LANGUAGE.into(),
        queries: &[include_str!("queries/python.scm")],
        wrappers: &["decorated_definition", "expression_statement"],
        lexis: Lexis { long_quotes: TRIPLE_QUOTES, indentation: true, ..HASH_COMMENTS },
        highlights: &[tree_sitter_python::HIGHLIGHTS_QUERY],
        interpreters: &["python"],
        hazards: Some(hazards::python),
        skim: Some(skim::python),
        ..Language::DEFAULTS
    },
    Language {
        name: "javascript",
        extensions: &["js", "jsx", "mjs", "cjs"],
        grammar: || tree_sitter_javascript::LANGUAGE.into(),
        queries: &[ECMASCRIPT, include_str!("queries/javascript.scm")],
        wrappers: EXPORTS,
        lexis: SCRIPT,
        highlights: &[tree_sitter_javascript::HIGHLIGHT_QUERY],
        interpreters: &["node"],
        ..Language::DEFAULTS
    },
    Language {
        name: "typescript",
        extensions: &["ts", "mts", "cts"],
        grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        queries: TYPESCRIPT,
        wrappers: EXPORTS,
        lexis: SCRIPT,
        highlights: &[
            tree_sitter_javascript::HIGHLIGHT_QUERY,
            tree_sitter_typescript::HIGHLIGHTS_QUERY,
        ],
        ..Language::DEFAULTS
    },
    Language {
        name: "tsx",
        extensions: &["tsx"],
        grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
        queries: TYPESCRIPT,
        wrappers: EXPORTS,
        lexis: SCRIPT,
        highlights: &[
            tree_sitter_javascript::HIGHLIGHT_QUERY,
            tree_sitter_typescript::HIGHLIGHTS_QUERY,
        ],
        ..Language::DEFAULTS
    },
    Language { name: "vue", extensions: &["vue"], ..COMPONENT },
    Language { name: "svelte", extensions: &["svelte"], ..COMPONENT },
    Language {
        name: "go",
        extensions: &["go"],
        grammar: || tree_sitter_go::LANGUAGE.into(),
        queries: &[include_str!("queries/go.scm")],
        wrappers: &["type_declaration", "const_declaration", "var_declaration"],
        lexis: Lexis { long_quotes: &["`"], ..C_LIKE },
        highlights: &[tree_sitter_go::HIGHLIGHTS_QUERY],
        ..Language::DEFAULTS
    },
    Language {
        name: "java",
        extensions: &["java"],
        grammar: || tree_sitter_java::LANGUAGE.into(),
        queries: &[include_str!("queries/java.scm")],
        lexis: C_LIKE,
        highlights: &[tree_sitter_java::HIGHLIGHTS_QUERY],
        ..Language::DEFAULTS
    },
    Language {
        name: "c",
        extensions: &["c"],
        grammar: || tree_sitter_c::LANGUAGE.into(),
        queries: &[C],
        lexis: C_LIKE,
        highlights: &[tree_sitter_c::HIGHLIGHT_QUERY],
        ..Language::DEFAULTS
    },
    Language {
        name: "cpp",
        extensions: &["cc", "cpp", "cxx", "c++"],
        grammar: || tree_sitter_cpp::LANGUAGE.into(),
        queries: &[CPP, C],
        wrappers: TEMPLATES,
        lexis: C_LIKE,
        highlights: &[tree_sitter_c::HIGHLIGHT_QUERY, tree_sitter_cpp::HIGHLIGHT_QUERY],
        errors_are_usual: true,
        ..Language::DEFAULTS
    },
    // Nothing says which language a `.h` file is in, and the grammar of C++ reads both.
    Language {
        name: "cpp",
        extensions: &["h", "hh", "hpp", "hxx", "h++"],
        grammar: || tree_sitter_cpp::LANGUAGE.into(),
        queries: &[CPP, C, include_str!("queries/header.scm")],
        wrappers: TEMPLATES,
        lexis: C_LIKE,
        highlights: &[tree_sitter_c::HIGHLIGHT_QUERY, tree_sitter_cpp::HIGHLIGHT_QUERY],
        errors_are_usual: true,
        ..Language::DEFAULTS
    },
    Language {
        name: "csharp",
        extensions: &["cs"],
        grammar: || tree_sitter_c_sharp::LANGUAGE.into(),
        queries: &[include_str!("queries/csharp.scm")],
        lexis: C_LIKE,
        highlights: &[tree_sitter_c_sharp::HIGHLIGHTS_QUERY],
        ..Language::DEFAULTS
    },
    Language {
        name: "ruby",
        extensions: &["rb", "rake", "gemspec"],
        grammar: || tree_sitter_ruby::LANGUAGE.into(),
        queries: &[include_str!("queries/ruby.scm")],
        lexis: HASH_COMMENTS,
        highlights: &[tree_sitter_ruby::HIGHLIGHTS_QUERY],
        interpreters: &["ruby"],
        hazards: Some(hazards::ruby),
        ..Language::DEFAULTS
    },
    Language {
        name: "php",
        extensions: &["php"],
        grammar: || tree_sitter_php::LANGUAGE_PHP.into(),
        queries: &[include_str!("queries/php.scm")],
        wrappers: &["const_declaration", "expression_statement"],
        lexis: Lexis { long_quotes: &["\""], ..SCRIPT },
        highlights: &[tree_sitter_php::HIGHLIGHTS_QUERY],
        ..Language::DEFAULTS
    },
    Language {
        name: "kotlin",
        extensions: &["kt", "kts"],
        grammar: || tree_sitter_kotlin_ng::LANGUAGE.into(),
        queries: &[include_str!("queries/kotlin.scm")],
        lexis: C_LIKE,
        hazards: Some(hazards::kotlin),
        ..Language::DEFAULTS
    },
    Language {
        name: "swift",
        extensions: &["swift"],
        grammar: || tree_sitter_swift::LANGUAGE.into(),
        queries: &[include_str!("queries/swift.scm")],
        lexis: C_LIKE,
        highlights: &[tree_sitter_swift::HIGHLIGHTS_QUERY],
        ..Language::DEFAULTS
    },
    Language {
        name: "scala",
        extensions: &["scala", "sc"],
        grammar: || tree_sitter_scala::LANGUAGE.into(),
        queries: &[include_str!("queries/scala.scm")],
        lexis: Lexis { block_comments: BlockComments::Nested, ..C_LIKE },
        highlights: &[tree_sitter_scala::HIGHLIGHTS_QUERY],
        misplaces_comments: true,
        ..Language::DEFAULTS
    },
    Language {
        name: "dart",
        extensions: &["dart"],
        grammar: || tree_sitter_dart::LANGUAGE.into(),
        queries: &[include_str!("queries/dart.scm")],
        wrappers: &[
            "static_final_declaration_list",
            "initialized_identifier_list",
            "top_level_variable_declaration",
            "declaration",
            "member_declaration",
            "expression_statement",
        ],
        lexis: Lexis {
            block_comments: BlockComments::Nested,
            long_quotes: TRIPLE_QUOTES,
            ..SCRIPT
        },
        highlights: &[tree_sitter_dart::HIGHLIGHTS_QUERY],
        ..Language::DEFAULTS
    },
    Language {
        name: "elixir",
        extensions: &["ex", "exs"],
        grammar: || tree_sitter_elixir::LANGUAGE.into(),
        queries: &[include_str!("queries/elixir.scm")],
        lexis: Lexis {
            comment_starts_word: true,
            doc_attributes: true,
            long_quotes: TRIPLE_QUOTES,
            ..HASH_COMMENTS
        },
        interpreters: &["elixir"],
        highlights: &[tree_sitter_elixir::HIGHLIGHTS_QUERY],
        ..Language::DEFAULTS
    },
    Language {
        name: "lua",
        extensions: &["lua"],
        grammar: || tree_sitter_lua::LANGUAGE.into(),
        queries: &[include_str!("queries/lua.scm")],
        wrappers: &["variable_declaration"],
        lexis: Lexis {
            line_comment: "--",
            block_comments: BlockComments::LongBrackets,
            character_quotes: false,
            ..Lexis::PLAIN
        },
        interpreters: &["lua", "luajit"],
        misplaces_comments: true,
        highlights: &[tree_sitter_lua::HIGHLIGHTS_QUERY],
        ..Language::DEFAULTS
    },
    Language {
        name: "zig",
        extensions: &["zig"],
        grammar: || tree_sitter_zig::LANGUAGE.into(),
        queries: &[include_str!("queries/zig.scm")],
        lexis: Lexis { line_comment: "//", line_string: Some("\\\\"), ..Lexis::PLAIN },
        highlights: &[tree_sitter_zig::HIGHLIGHTS_QUERY],
        ..Language::DEFAULTS
    },
    Language {
        name: "bash",
        extensions: &["sh", "bash"],
        grammar: || tree_sitter_bash::LANGUAGE.into(),
        queries: &[include_str!("queries/bash.scm")],
        wrappers: &["declaration_command"],
        lexis: Lexis { comment_starts_word: true, ..HASH_COMMENTS },
        highlights: &[tree_sitter_bash::HIGHLIGHT_QUERY],
        interpreters: &["sh", "bash", "dash"],
        hazards: Some(hazards::bash),
        ..Language::DEFAULTS
    },
    Language {
        name: "markdown",
        extensions: &["md", "markdown"],
        grammar: || tree_sitter_md::LANGUAGE.into(),
        queries: &[include_str!("queries/markdown.scm")],
        is_prose: true,
        ..Language::DEFAULTS
    },
];
