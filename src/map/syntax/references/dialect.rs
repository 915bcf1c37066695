//! How each language writes declarations and members.

use crate::base::RepoPath;
use crate::map::syntax::language::Language;

/// Languages whose files can refer to each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::FromRepr)]
#[repr(u8)]
pub enum Family {
    Python,
    JavaScript,
    Rust,
    Go,
    Jvm,
    CSharp,
    Php,
    C,
    Ruby,
    Swift,
    Dart,
    Elixir,
    Lua,
    Zig,
    Shell,
}

impl Family {
    pub fn of(path: &RepoPath) -> Option<Self> {
        Some(Dialect::of(Language::from_path(path)?)?.family)
    }

    /// Whether the files of one package see each other's names with no import.
    pub fn has_packages(self) -> bool {
        matches!(self, Self::Go | Self::Jvm | Self::CSharp | Self::Php)
    }

    /// Whether a name at the top of any file may be used in every other.
    pub fn has_global_names(self) -> bool {
        use Family::{C, Dart, Elixir, Lua, Php, Ruby, Shell, Swift};
        matches!(self, C | Ruby | Swift | Dart | Elixir | Lua | Shell | Php)
    }

    /// Whether definitions of one type or namespace in several files add to each other.
    pub fn has_open_types(self) -> bool {
        matches!(self, Self::C | Self::Ruby | Self::Swift | Self::Elixir | Self::CSharp)
    }

    /// Whether a method can name the other members of its type with no receiver.
    pub fn has_implicit_this(self) -> bool {
        use Family::{C, CSharp, Dart, Elixir, Jvm, Ruby, Swift, Zig};
        matches!(self, Jvm | CSharp | C | Ruby | Swift | Dart | Elixir | Zig)
    }
}

/// Where a declaration puts its type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Types {
    None,
    /// `name: Type`.
    AfterColon,
    /// `name Type`.
    AfterName,
    /// `Type name`.
    BeforeName,
}

/// The syntax of one language, as far as references need it.
pub struct Dialect {
    pub family: Family,
    pub types: Types,
    /// The words that declare a variable. With none, an assignment does.
    pub declarators: &'static [&'static str],
    /// The operators between a receiver and its member.
    pub accessors: &'static [&'static str],
    /// The names of the current object or type.
    pub this: &'static [&'static str],
    /// Whether `a.b` with no call after it is never a method.
    pub has_separate_fields: bool,
}

const DOTS: &[&str] = &[".", "?."];
const THIS: &[&str] = &["this"];
const SELF: &[&str] = &["self", "Self"];
const fn row(
    family: Family,
    types: Types,
    declarators: &'static [&'static str],
    accessors: &'static [&'static str],
    this: &'static [&'static str],
) -> Dialect {
    Dialect { family, types, declarators, accessors, this, has_separate_fields: false }
}

const fn with_separate_fields(dialect: Dialect) -> Dialect {
    Dialect { has_separate_fields: true, ..dialect }
}

impl Dialect {
    /// `None` for prose.
    pub fn of(language: &Language) -> Option<Self> {
        use Family::*;
        use Types::{AfterColon, AfterName, BeforeName};
        const JVM: &[&str] = &[".", "?.", "::"];
        const ARROWS: &[&str] = &[".", "->", "::"];
        Some(match language.name {
            "python" => row(Python, AfterColon, &[], &["."], &["self", "cls"]),
            "javascript" | "typescript" | "tsx" | "vue" | "svelte" => {
                row(JavaScript, AfterColon, &["let", "const", "var"], DOTS, THIS)
            }
            "rust" => with_separate_fields(row(Rust, AfterColon, &["let"], &[".", "::"], SELF)),
            "go" => row(Go, AfterName, &["var", "const"], &["."], &[]),
            "java" => with_separate_fields(row(Jvm, BeforeName, &["var"], JVM, THIS)),
            "kotlin" | "scala" => row(Jvm, AfterColon, &["val", "var"], JVM, THIS),
            "csharp" => row(CSharp, BeforeName, &["var"], DOTS, THIS),
            "c" | "cpp" => row(C, BeforeName, &["auto"], ARROWS, THIS),
            "php" => with_separate_fields(row(
                Php,
                BeforeName,
                &[],
                &["->", "::", "\\"],
                &["$this", "self", "static"],
            )),
            "ruby" => row(Ruby, Types::None, &[], &[".", "&.", "::"], &["self"]),
            "swift" => row(Swift, AfterColon, &["let", "var"], DOTS, SELF),
            "dart" => row(Dart, BeforeName, &["var", "final"], &[".", "?.", ".."], THIS),
            "elixir" => row(Elixir, Types::None, &[], &["."], &["__MODULE__"]),
            "lua" => row(Lua, Types::None, &["local"], &[".", ":"], &["self"]),
            "zig" => row(Zig, AfterColon, &["const", "var"], &["."], SELF),
            "bash" => row(Shell, Types::None, &["local"], &[], &[]),
            _ => return None,
        })
    }

    /// Whether a variable lasts to the end of its block and not of its function.
    pub fn has_block_scope(&self) -> bool {
        !self.declarators.is_empty() && !matches!(self.family, Family::Lua | Family::Shell)
    }

    pub fn is_super(&self, word: &str) -> bool {
        match self.family {
            Family::CSharp => word == "base",
            Family::Php => word == "parent",
            Family::Rust | Family::Go | Family::C | Family::Lua | Family::Zig => false,
            _ => word == "super",
        }
    }

    /// Whether a word that has no receiver is a keyword. One that is missing here changes little,
    /// since nothing is defined under it.
    #[rustfmt::skip]
    pub fn is_keyword(&self, word: &str) -> bool {
        matches!(
            word,
            "if" | "else" | "for" | "while" | "do" | "return" | "break" | "continue" | "switch"
            | "case" | "try" | "catch" | "finally" | "throw" | "class" | "enum" | "const" | "var"
            | "public" | "private" | "protected" | "async" | "await" | "yield" | "in" | "as"
            | "true" | "false" | "null" | "nil" | "extends" | "implements" | "import"
        ) || match self.family {
            Family::Python => matches!(
                word,
                "def" | "elif" | "except" | "raise" | "is" | "not" | "and" | "or" | "True" | "False"
                | "None" | "lambda" | "with" | "assert" | "pass" | "del" | "from"
            ),
            Family::Rust | Family::Zig => matches!(
                word,
                "fn" | "let" | "mut" | "pub" | "struct" | "impl" | "dyn" | "match" | "loop" | "move"
                | "ref" | "mod" | "trait" | "where" | "None"
            ),
            Family::Go => matches!(
                word,
                "func" | "go" | "defer" | "range" | "type" | "package" | "select" | "struct"
            ),
            Family::Ruby | Family::Elixir | Family::Lua | Family::Shell => matches!(
                word,
                "def" | "function" | "end" | "when" | "module" | "local" | "then" | "unless"
                | "elsif" | "elseif" | "not" | "and" | "or"
            ),
            Family::Swift => matches!(word, "func" | "let" | "struct" | "guard" | "throws" | "is"),
            Family::JavaScript => matches!(
                word,
                "function" | "let" | "new" | "static" | "of" | "delete" | "default" | "export"
                | "typeof" | "instanceof" | "undefined" | "interface" | "readonly" | "void"
            ),
            Family::Jvm | Family::CSharp | Family::Php | Family::C | Family::Dart => matches!(
                word,
                "function" | "fun" | "def" | "new" | "delete" | "default" | "foreach" | "echo" | "use"
                | "goto" | "sizeof" | "typeof" | "instanceof" | "is" | "struct" | "interface" | "final"
                | "abstract" | "override" | "readonly" | "throws" | "namespace" | "typedef" | "using"
            ) || (word == "static" && self.family != Family::Php) || self.declarators.contains(&word),
        }
    }
}
