//! What resolving names needs to know of each symbol.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use zerocopy::little_endian::U32;

use super::dialect::Family;
use super::table::{Category, Definition, Operand, name_hash};
use crate::base::{RepoPath, words};
use crate::map::syntax::describe::marks_a_test;
use crate::map::syntax::outline::{Outline, Symbol};
use crate::map::{Role, SymbolKind};

const CONSTRUCTORS: &str = "__init__ constructor initialize __construct init";
/// Methods that the language or a test runner calls, besides those between two underscores.
const IMPLICIT_METHODS: &str = "fmt eq cmp partial_cmp hash drop next from default deref poll \
    toString equals hashCode to_s each String Error setUp setUpClass setUpTestData setup_method setup";

/// Methods of strings, collections, files and the like in the standard libraries, in lower case.
const COMMON_METHODS: &str = "add all any append apply as_ref as_str bind call catch clear clone \
    close collect concat contains copy count decode default delete each empty encode entries equals \
    error extend filter find first flush fmt foreach format from get group has includes index \
    indexof info insert into is_empty isempty items iter join keys last len length lock log lower \
    map match max min name new next open parse pop push put read reduce remove replace reset \
    reverse search send set size slice sort split start startswith string strip sub test then \
    to_s to_string tostring trim unlock unwrap update upper value values wait warn write";

static COMMON: LazyLock<FxHashSet<&str>> = LazyLock::new(|| COMMON_METHODS.split(' ').collect());

/// `values` has one for each symbol.
pub fn all(
    path: &RepoPath,
    text: &str,
    outline: &Outline,
    family: Family,
    values: &[Operand],
) -> Vec<Definition> {
    let symbols = &outline.symbols;
    let is_test_file = Role::from_path(path) == Role::Test;
    let define = |(index, symbol): (usize, &Symbol)| {
        let parent = symbol.parent.map(|parent| &symbols[parent]);
        let name = symbol.name();
        let owner = symbol.owner_name();
        let preamble = text.get(symbol.range.start..symbol.name_range.start).unwrap_or_default();
        let is_in_function = parent.is_some_and(|it| it.kind.is_callable());
        let category = match symbol.kind {
            SymbolKind::Test => {
                let mut inner =
                    symbols[index + 1..].iter().take_while(|it| it.range.start < symbol.range.end);
                if inner.any(|it| it.kind == SymbolKind::Test) {
                    Category::Suite
                } else {
                    Category::Test
                }
            }
            SymbolKind::Interface => Category::Interface,
            SymbolKind::Module => Category::Module,
            SymbolKind::Macro if family == Family::Rust => Category::Macro,
            kind if kind.is_type() => Category::Type,
            kind if !kind.is_callable() => Category::Variable,
            _ if !is_in_function && is_test(symbol, preamble, family, is_test_file) => {
                Category::Test
            }
            SymbolKind::Method
                if name == owner
                    || (words::is_in(CONSTRUCTORS, name)
                        && (name != "init" || family == Family::Swift)
                        && (name != "initialize" || family == Family::Ruby)) =>
            {
                Category::Constructor
            }
            _ if is_property(preamble) => Category::Property,
            _ => Category::Function,
        };
        let is_detached = symbol.owner() != parent.map_or("", |it| &it.qualified);
        let is_implicit = !owner.is_empty()
            && (category == Category::Constructor
                || (name.starts_with("__") && (name.ends_with("__") || family != Family::Python))
                || words::is_in(IMPLICIT_METHODS, name));
        let is_private = match family {
            Family::C => {
                symbol.signature.starts_with("static ") && !path.extension().starts_with('h')
            }
            Family::Lua => symbol.signature.starts_with("local "),
            Family::Dart => name.starts_with('_'),
            _ => false,
        };
        let is_one_word = !name.contains('_') && !name.chars().skip(1).any(char::is_uppercase);
        let flags = [
            (is_detached, Definition::DETACHED),
            (is_test_file || symbol.is_test, Definition::TEST_CODE),
            (is_implicit, Definition::IMPLICIT),
            (symbol.kind == SymbolKind::Method, Definition::METHOD),
            (is_private, Definition::PRIVATE),
            (
                !owner.is_empty() && COMMON.contains(&*name.to_ascii_lowercase()),
                Definition::COMMON_NAME,
            ),
            (is_one_word, Definition::ONE_WORD),
        ];
        let flags = flags.iter().map(|(is_set, flag)| u8::from(*is_set) * flag).sum();
        let hash = |name: &str| U32::new(name_hash(name));
        Definition {
            // The title of a test is no name that code can use.
            name: hash(if symbol.kind == SymbolKind::Test { "" } else { name }),
            qualified: hash(&symbol.qualified),
            owner: hash(owner),
            qualified_owner: hash(symbol.owner()),
            parent: U32::new(symbol.parent.map_or(0, |parent| parent as u32 + 1)),
            value: Definition::encode_value(values[index]),
            category: category as u8,
            flags,
        }
    };
    symbols.iter().enumerate().map(define).collect()
}

/// Whether a function is a test by its attribute or by its name.
fn is_test(symbol: &Symbol, preamble: &str, family: Family, is_test_file: bool) -> bool {
    let prefixes: &[&str] = match family {
        Family::Go => &["Test", "Example", "Fuzz"],
        Family::Rust | Family::JavaScript => &[],
        _ => &["test"],
    };
    let name = symbol.name();
    preamble.lines().any(|line| marks_a_test(line) && !line.contains("cfg("))
        || (is_test_file
            && prefixes.iter().any(|prefix| name.starts_with(prefix))
            && name != "TestMain"
            && !preamble.contains(".fixture"))
}

fn is_property(preamble: &str) -> bool {
    preamble.ends_with("get ")
        || preamble
            .lines()
            .map(str::trim)
            .any(|line| line.starts_with('@') && line.ends_with("property"))
}
