use super::*;

fn parse(path: &str, text: &str) -> Source {
    Source::parse(RepoPath::new(path).unwrap(), text.into())
}

/// Each expected line is `line kind name | signature | doc`, cut after its last part that is not empty.
fn check(path: &str, text: &str, expected: &[&str]) {
    let describe = |s: &crate::map::Symbol| {
        let test = if s.is_test { " (test)" } else { "" };
        let all = format!(
            "{} {} {}{test} | {} | {}",
            s.line,
            s.kind.name(),
            s.qualified,
            s.signature,
            s.doc
        );
        all.trim_end_matches([' ', '|']).to_owned()
    };
    for text in [text.to_owned(), text.replace('\n', "\r\n")] {
        let found: Vec<String> = parse(path, &text).outline.symbols.iter().map(describe).collect();
        assert_eq!(found, expected);
    }
}

fn names(path: &str, text: &str) -> Vec<String> {
    parse(path, text).outline.symbols.iter().map(|s| s.qualified.clone()).collect()
}

pub const PYTHON: &str = r#"LIMIT: int = 10

class Report(Base):
    """A table.

    More."""

    @cached(size=1)
    async def to_csv(self,
                     sep=","):  # why
        def cell(x): return x
        return ""

# Parses cents.
def parse(text) -> int:
    return 1
"#;

#[test]
fn python() {
    check(
        "a.py",
        PYTHON,
        &[
            "1 variable LIMIT | LIMIT: int",
            "3 class Report | class Report(Base) | A table.",
            r#"9 method Report.to_csv | async def to_csv(self, sep=",")"#,
            "11 function Report.to_csv.cell | def cell(x)",
            "15 function parse | def parse(text) -> int | Parses cents.",
        ],
    );
}

pub const RUST: &str = r#"//! The crate.
/// A stack.
#[derive(Debug)]
pub struct Stack<T> { items: Vec<T> }

impl<'a, T> Iterator for &'a mut inner::Stack<T> {
    /// Takes one.
    fn next(&mut self) -> Option<T> { None }
}
const KEY: &str = "value";
trait Shape { fn area(&self) -> f32; }
macro_rules! twice { () => {} }

#[cfg(test)]
mod tests {
    #[test]
    fn works() {}
}
"#;

#[test]
fn rust() {
    check(
        "a.rs",
        RUST,
        &[
            "4 struct Stack | pub struct Stack<T> | A stack.",
            "8 method Stack.next | fn next(&mut self) -> Option<T> | Takes one.",
            "10 constant KEY | const KEY: &str",
            "11 interface Shape | trait Shape",
            "11 method Shape.area | fn area(&self) -> f32",
            "12 macro twice | macro_rules! twice",
            "15 module tests (test) | mod tests",
            "17 function tests.works (test) | fn works()",
        ],
    );
}

pub const GO: &str = "package a

// Stack holds items.
type Stack[T any] struct {
	items []T
}

type Shape interface {
	Area() float64
}

const Limit = 3

// Push adds one.
func (s *Stack[T]) Push(item T) error {
	return nil
}

func New() {}
";

#[test]
fn go() {
    check(
        "a.go",
        GO,
        &[
            "4 struct Stack | type Stack[T any] struct | Stack holds items.",
            "8 interface Shape | type Shape interface",
            "9 method Shape.Area | Area() float64",
            "12 constant Limit | const Limit",
            "15 method Stack.Push | func (s *Stack[T]) Push(item T) error | Push adds one.",
            "19 function New | func New()",
        ],
    );
}

pub const JAVA: &str = "package a;

/** A cart.
 * @since 1 */
public class Cart<T> {
    Cart() {}

    @Override
    public int add(int n) throws Full { return n; }

    int add(String n) { return 0; }

    enum Size { SMALL { int w() { return 1; } } }

    @Test
    void adds() {}
}
";

#[test]
fn java() {
    check(
        "A.java",
        JAVA,
        &[
            "5 class Cart | public class Cart<T> | A cart.",
            "6 method Cart.Cart | Cart()",
            "9 method Cart.add | public int add(int n) throws Full",
            "11 method Cart.add | int add(String n)",
            "13 enum Cart.Size | enum Size",
            "13 method Cart.Size.SMALL.w | int w()",
            "16 method Cart.adds (test) | void adds()",
        ],
    );
}

#[test]
fn javascript() {
    let text = "/** Adds. */
export const add = (a, b) => a + b;
class Cart { total = () => 1; static of(x) {} }
Cart.prototype.clear = function () {};
module.exports.run = async () => {};
describe('cart', () => {
  it(\"adds up\", () => {});
});
export default function () {}
";
    check(
        "a.js",
        text,
        &[
            "2 function add | export const add = (a, b) => | Adds.",
            "3 class Cart | class Cart",
            "3 method Cart.total | total = () =>",
            "3 method Cart.of | static of(x)",
            "4 function Cart.clear | Cart.prototype.clear = function ()",
            "5 function run | module.exports.run = async () =>",
            "6 test cart (test) | describe('cart'",
            "7 test cart.adds up (test) | it(\"adds up\"",
            "9 function default | export default function ()",
        ],
    );
}

pub const TYPESCRIPT: &str = "export interface Shape { area(): number }
type Id = string;
namespace Shop {
  export abstract class Cart<T> {
    @logged
    add(item: T): void {}
  }
}
export function parse(text: string): number { return 1; }
export const LIMIT = 3;
";

#[test]
fn typescript_and_tsx() {
    for path in ["a.ts", "a.tsx"] {
        check(
            path,
            TYPESCRIPT,
            &[
                "1 interface Shape | export interface Shape",
                "1 method Shape.area | area(): number",
                "2 type Id | type Id",
                "3 module Shop | namespace Shop",
                "4 class Shop.Cart | export abstract class Cart<T>",
                "6 method Shop.Cart.add | add(item: T): void",
                "9 function parse | export function parse(text: string): number",
                "10 variable LIMIT | export const LIMIT",
            ],
        );
    }
    assert_eq!(
        names("a.tsx", "const Row = () => <tr>it's</tr>;\nfunction App() {}"),
        ["Row", "App"]
    );
}

#[test]
fn a_syntax_error_costs_only_its_own_symbol() {
    for (path, text) in [
        ("a.py", "def before():\n    pass\n\ndef broken(:\n    x = [\n\ndef after():\n    pass\n"),
        ("a.rs", "fn before() {}\n\nfn broken() {\n    if x {\n\nfn after() {}\n"),
        ("a.go", "package a\n\nfunc before() {}\n\nfunc broken( {\n\nfunc after() {}\n"),
        ("a.ts", "function before() {}\n\nfunction broken( { [\n\nfunction after() {}\n"),
    ] {
        let mut found = names(path, text);
        found.retain(|name| name != "broken" && name != "x");
        assert_eq!(found, ["before", "after"], "{path}");
    }
}

#[test]
fn lines_may_end_in_a_lone_carriage_return() {
    let source = parse("a.py", "def a():\r    pass\rdef b():\r    pass\r");
    let lines: Vec<u32> = source.outline.symbols.iter().map(|symbol| symbol.line).collect();
    assert_eq!(lines, [1, 3]);
}

#[test]
fn minified_code_has_no_symbols() {
    assert!(names("a.js", &"function a(b){return b+1};".repeat(200)).is_empty());
}

#[test]
fn deep_nesting_is_bounded() {
    let text = "function f() {\n".repeat(5000) + &"}\n".repeat(5000);
    assert_eq!(names("a.js", &text).len(), 12);
}

#[test]
fn a_signature_holds_no_secret() {
    let source = parse("a.py", "def connect(password='swordfish'): pass");
    assert_eq!(source.outline.symbols[0].signature, "def connect(password='[redacted:secret]')");
}

mod languages;
