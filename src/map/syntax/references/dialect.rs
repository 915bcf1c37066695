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
            "dart" => row(Dart, BeforeName, &["var", "final"], DOTS, THIS),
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

    /// Whether a word that has no receiver is a keyword. A few more or less change no result, since
    /// nothing is defined under them.
    #[rustfmt::skip]
    pub fn is_keyword(&self, word: &str) -> bool {
        matches!(
            word,
            "if" | "else" | "elif" | "elsif" | "for" | "while" | "do" | "return" | "break"
            | "continue" | "switch" | "case" | "try" | "catch" | "except" | "finally" | "throw"
            | "throws" | "raise" | "class" | "struct" | "enum" | "interface" | "def" | "fn" | "func"
            | "fun" | "function" | "let" | "const" | "var" | "val" | "mut" | "pub" | "public"
            | "private" | "protected" | "final" | "abstract" | "override" | "readonly" | "async"
            | "await" | "yield" | "in" | "is" | "as" | "not" | "and" | "or" | "true" | "false"
            | "True" | "False" | "None" | "null" | "nil" | "undefined" | "extends" | "implements"
            | "import" | "export" | "typeof" | "instanceof" | "sizeof" | "goto" | "lambda" | "impl"
            | "dyn" | "then" | "unless" | "namespace" | "typedef" | "using"
        ) || match self.family {
            Family::Rust => matches!(word, "match" | "loop" | "move" | "ref" | "mod" | "trait" | "where"),
            Family::Go => matches!(word, "go" | "defer" | "range" | "type" | "package" | "select"),
            Family::Python => matches!(word, "with" | "assert" | "pass" | "del" | "from"),
            Family::Ruby | Family::Elixir | Family::Lua => matches!(word, "end" | "when" | "module" | "local"),
            Family::Php => matches!(word, "new" | "echo" | "use" | "foreach"),
            Family::Zig | Family::Swift | Family::Shell => false,
            _ => matches!(word, "new" | "static" | "of" | "delete" | "default" | "foreach"),
        }
    }
}
