//! Outlines of broken, huge and unusual files.

use crate::base::RepoPath;
use crate::map::Source;

fn parse(path: &str, text: &str) -> Source {
    Source::parse(RepoPath::new(path).unwrap(), text.into())
}

fn names(path: &str, text: &str) -> Vec<String> {
    parse(path, text).outline.symbols.iter().map(|s| s.qualified.clone()).collect()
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

#[test]
fn jsx_is_read_in_a_tsx_file() {
    assert_eq!(
        names("a.tsx", "const Row = () => <tr>it's</tr>;\nfunction App() {}"),
        ["Row", "App"]
    );
}

#[test]
fn a_section_runs_to_the_next_heading_of_its_level() {
    let text = "# [C#](a.md) ![ci](b.svg)\none\n## B\ntwo\n# C\nthree\n";
    let outline = parse("a.md", text).outline;
    let spans: Vec<_> = outline.symbols.iter().map(|s| (s.name(), s.line, s.last_line)).collect();
    assert_eq!(spans, [("C#", 1, 4), ("B", 3, 4), ("C", 5, 6)]);
}

#[test]
fn text_that_would_crash_a_scanner_is_read() {
    assert_eq!(names("a.sh", "f() { echo {😀,a} {1..\u{10fff0}}; }\n"), ["f"]);
    for opener in ["<<", "<<~'"] {
        let text = format!("def f; end\nx = {opener}{}\n", "A".repeat(300));
        assert_eq!(names("a.rb", &text), ["f"]);
    }
}

#[test]
fn a_scanner_that_reads_to_the_end_at_each_error_is_given_up_on() {
    assert!(parse("a.lua", &"x = [[\n".repeat(100)).language().is_some());
    assert!(parse("a.lua", &"x = [[\n".repeat(20_000)).language().is_none());
}

#[test]
fn a_letter_may_lie_across_two_pieces_of_the_parsers_input() {
    for padding in 4085..4096 {
        let text = format!("{}\ndef 合計(): pass\n", " ".repeat(padding));
        assert_eq!(names("a.py", &text), ["合計"]);
    }
}

#[test]
fn a_comment_at_the_edge_of_a_block_belongs_to_the_definition_below_it() {
    let spans = |path, text| -> Vec<String> {
        let symbols = &parse(path, text).outline.symbols;
        symbols.iter().map(|s| format!("{}-{} {}", s.first_line, s.last_line, s.doc)).collect()
    };
    let scala = "object A:\n  /** F. */\n  def f =\n    1\n\n  // G\n  // too.\n  def g =\n    2\n\n/** B. */\nclass B\n";
    assert_eq!(spans("a.scala", scala), ["1-9 ", "2-4 F.", "6-9 G too.", "11-12 B."]);
    let lua = "describe('a', function()\n  -- B.\n  it('b', function() end)\nend)\n";
    assert_eq!(spans("a.lua", lua), ["1-4 ", "2-3 B."]);
}

#[test]
fn a_catch2_test_spans_its_body() {
    let source = parse("a.cpp", "TEST_CASE(\"adds\", \"[a]\") // why\n{\n  CHECK(1);\n}\n");
    assert_eq!(source.outline.at_line(3).map(|symbol| symbol.name()), Some("adds"));
    let guarded =
        "#if A\nTEST_CASE(\"adds\") {\n\n#if B\nint a = 1;\n#else\nint a = 2;\n#endif\n}\n#endif\n";
    assert_eq!(names("a.cpp", guarded), ["adds"]);
}

#[test]
fn kotlin_that_ends_in_an_annotation_is_read() {
    for end in ["@Test", "@Named(\"a b\")", "@A @B(c d"] {
        assert_eq!(
            names("a.kt", &format!("fun rate() {{}}\nval tax = 1\n{end}"))[0],
            "rate",
            "{end}"
        );
    }
    assert_eq!(names("a.kt", "val tax = 1\n@Test fun rate() {}"), ["tax", "rate"]);
}

#[test]
fn a_long_comment_belongs_to_the_definition_below_it() {
    let text = format!("package p\n\n// First.\n//\n{}func f() {{}}\n", "// more\n".repeat(50_000));
    let outline = parse("a.go", &text).outline;
    assert_eq!((outline.symbols[0].doc.as_str(), outline.symbols[0].first_line), ("First.", 3));
}

#[test]
fn a_long_comment_in_python_is_not_too_much_for_the_parser() {
    let comment = "    # total = compute(total)\n".repeat(50_000);
    let text = format!("class A:\n    x = 1\n{comment}    def f(self): pass\n");
    let source = Source::parse(RepoPath::new("a.py").unwrap(), text.into());
    let method = source.outline.at_line(50_003).unwrap();
    assert_eq!(method.qualified, "A.f");
}

#[test]
fn a_name_in_latin_1_keeps_its_other_letters() {
    let source = Source::from_bytes(RepoPath::new("a.py").unwrap(), b"def gr\xfcn_an(): pass\n");
    assert_eq!(source.outline.symbols[0].qualified, "gr\u{fffd}n_an");
}

#[test]
fn a_latin_1_file_gives_its_symbols() {
    let bytes = b"# caf\xe9\ndef price():\n    return '\xa35'\n\ndef total():\n    pass\n";
    let source = Source::from_bytes(RepoPath::new("a.py").unwrap(), bytes);
    assert_eq!(
        Vec::from_iter(source.outline.symbols.iter().map(|it| it.name())),
        ["price", "total"]
    );
}
