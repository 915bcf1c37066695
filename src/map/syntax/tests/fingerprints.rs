//! Which differences in a symbol's text change its hash.

use crate::base::RepoPath;
use crate::map::Source;

fn same(path: &str, one: &str, other: &str) -> bool {
    let body = |text: &str| {
        Source::parse(RepoPath::new(path).unwrap(), text.into()).outline.symbols[0].body
    };
    body(one) == body(other)
}

#[test]
fn layout_and_names_of_definitions_do_not_count() {
    let python = "def f(a, b):\n    return g('x', a) + f(b)\n";
    let formatted = "def h(\n\ta,\n\tb,\n):\n\t\"\"\"Doc.\"\"\"\n\treturn (\n\t\tg(\"x\", a)  # why\n\t\t+ h(b)\n\t)\r\n";
    assert!(same("a.py", python, formatted));
    assert!(same("a.js", "const f = a => [a,1]", "const f = (a) => [\n  a,\n  1,\n];"));
    assert!(same("a.rs", "fn f<'a>(x:&'a u8){g('\"')}", "fn f<'a>(x: &'a u8) {\n g('\"')\n}"));
}

#[test]
fn each_language_has_its_own_comments_and_strings() {
    let lua = |body: &str| format!("function f()\n{body}\nend");
    assert!(same("a.lua", &lua("g()"), &lua("--[==[ a ]]\nb ]==] g() -- c")));
    assert!(!same("a.lua", &lua("g([[\n-- a]])"), &lua("g([[\n-- b]])")));
    assert!(same("a.scala", "def f = { 1 }", "def f = { /* a /* b */ c */ 1 }"));
    assert!(!same("a.dart", "f() => '''\n// a''';", "f() => '''\n// b''';"));
    assert!(same("a.ex", "def f, do: 1", "@doc ~S\"\"\"\nOne.\n\"\"\"\ndef f, do: 1"));
    assert!(!same("a.ex", "def f, do: ~r/#a/", "def f, do: ~r/#b/"));
    assert!(!same("a.zig", "const a =\n\\\\ //a\n;", "const a =\n\\\\ //b\n;"));
}

#[test]
fn markup_is_code_of_a_component_but_not_of_its_functions() {
    let outline = |markup: &str| {
        let text = format!("<p>{markup}</p>\n<script>function f() {{}}</script>");
        Source::parse(RepoPath::new("a.vue").unwrap(), text.into()).outline
    };
    let [one, other, commented] = ["/* ` a", "/* ` b", "/* ` a<!-- b -->"].map(outline);
    assert_eq!(one.symbols[0].body, other.symbols[0].body);
    assert_ne!(one.body, other.body);
    assert_eq!(one.body, commented.body);
}

#[test]
fn meaning_counts() {
    assert!(!same("a.py", "def f():\n  return s * a + b", "def f():\n  return s * (a + b)"));
    assert!(!same("a.py", "def f():\n  return ', '", "def f():\n  return ','"));
    assert!(!same("a.py", "def f():\n  if a:\n    b\n    c", "def f():\n  if a:\n    b\n  c"));
    assert!(!same("a.py", "def f():\n  return ('a')", "def f():\n  return ('a',)"));
    assert!(!same("a.js", "const f = () => 'hi ${x}'", "const f = () => `hi ${x}`"));
    assert!(!same("a.sh", "f() {\n  echo ${#a}\n}", "f() {\n  echo ${#b}\n}"));
    assert!(!same("a.go", "func f() { g(\"//a\") }", "func f() { g(\"//b\") }"));
}
