//! Incremental parsing while a document is typed.

use super::*;

const GO: &str = include_str!("../../../tests/fixtures/languages/sample.go");
const JAVA: &str = include_str!("../../../tests/fixtures/languages/sample.java");
const PYTHON: &str = include_str!("../../../tests/fixtures/languages/sample.py");
const RUST: &str = include_str!("../../../tests/fixtures/languages/sample.rs");
const TYPESCRIPT: &str = include_str!("../../../tests/fixtures/languages/sample.ts");
const VUE: &str = include_str!("../../../tests/fixtures/languages/sample.vue");

fn open(path: &str, text: &str) -> Buffer {
    let buffer = Buffer::new(RepoPath::new(path).unwrap(), text);
    buffer.steady();
    buffer
}

#[test]
fn a_function_stays_put_while_another_is_typed_above_it() {
    let mut buffer = open("a.py", PYTHON);
    let wanted = buffer.steady().outline.named("parse").next().unwrap().body;
    let start = PYTHON.find("# Parses").unwrap();
    for (typed, key) in "def f(a, b='é'):\n    return [a,\n  b]\n\n".char_indices() {
        buffer = buffer.edited(start + typed..start + typed, &key.to_string());
        let outline = buffer.steady().outline.clone();
        let symbol = outline.named("parse").next().expect(&buffer.text);
        let line = buffer.text.lines().position(|line| line.starts_with("def parse")).unwrap() + 1;
        assert_eq!((symbol.line as usize, symbol.body), (line, wanted), "{}", buffer.text);
    }
    assert_eq!(buffer.steady().outline.named("f").count(), 1);
}

#[test]
fn random_edits_give_the_symbols_of_a_fresh_parse() {
    let samples = [
        ("a.py", PYTHON),
        ("a.rs", RUST),
        ("a.go", GO),
        ("A.java", JAVA),
        ("a.ts", TYPESCRIPT),
        ("a.vue", VUE),
        ("a.cc", include_str!("../../../tests/fixtures/languages/sample.cc")),
        ("a.dart", include_str!("../../../tests/fixtures/languages/sample.dart")),
        ("a.ex", include_str!("../../../tests/fixtures/languages/sample.ex")),
        ("a.lua", include_str!("../../../tests/fixtures/languages/sample.lua")),
        ("a.scala", include_str!("../../../tests/fixtures/languages/sample.scala")),
        ("a.zig", include_str!("../../../tests/fixtures/languages/sample.zig")),
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for (path, sample) in samples.into_iter().cycle().take(1200) {
        let mut buffer = open(path, sample);
        let lines: Vec<&str> = sample.split_inclusive('\n').collect();
        for _ in 0..6 {
            let before = buffer.text.clone();
            let start = before.floor_char_boundary(random.usize(..=before.len()));
            let line_start = before[..start].rfind('\n').map_or(0, |at| at + 1);
            let (range, inserted) = match random.u8(..4) {
                0 => (
                    start..before.ceil_char_boundary((start + random.usize(..9)).min(before.len())),
                    "",
                ),
                1 => (line_start..line_start, lines[random.usize(..lines.len())]),
                _ => (
                    start..start,
                    random.choice(["x", "é", "\n", " ", "(", "}", "\"", "//", "#"]).unwrap(),
                ),
            };
            let mut versions = vec![buffer.edited(range, inserted)];
            versions[0].steady();
            if random.bool() {
                versions.push(versions[0].edited(0..versions[0].text.len(), &before));
            }
            for version in &versions {
                let fresh = Source::parse(version.path.clone(), version.text.clone());
                assert_eq!(
                    version.exact().outline,
                    fresh.outline,
                    "{before}\n---\n{}",
                    version.text
                );
            }
            buffer = versions.pop().unwrap();
        }
    }
}

#[test]
fn an_edit_to_markup_can_hide_a_script_or_bring_it_back() {
    let count = |buffer: &Buffer| buffer.steady().outline.named("f").count();
    let shown = open("a.svelte", "<p>é</p>\r\n<script>\r\nfunction f() {}\r\n</script>\r\n-->");
    let hidden = shown.edited(0..0, "<!--");
    assert_eq!((count(&shown), count(&hidden)), (1, 0));
    let mut buffer = hidden.edited(0..4, "");
    for (typed, key) in "<a href=\"/*\">`\r\n".char_indices() {
        buffer = buffer.edited(typed..typed, &key.to_string());
        assert_eq!(count(&buffer), 1, "{}", buffer.text);
    }
    assert_eq!(buffer.steady().outline.symbols[0].line, 4);
}

#[test]
fn an_unfinished_line_does_not_swallow_the_function_below() {
    for (path, below, line) in [
        ("a.ts", "function one() { return 1; }\n", "const x = 1;"),
        ("a.rs", "fn one() { 1 }\n", "fn other(a: u8) {}"),
        ("a.go", "func one() {}\n", "func other() {}"),
    ] {
        let mut buffer = open(path, &format!("\n{below}"));
        let wanted = buffer.steady().outline.symbols[0].body;
        for typed in [3, line.len() - 3].into_iter().chain(1..=line.len()) {
            buffer = buffer.edited(0..buffer.text.len(), &format!("{}\n{below}", &line[..typed]));
            let body = buffer.steady().outline.named("one").next().map(|symbol| symbol.body);
            assert_eq!(body, Some(wanted), "{}", buffer.text);
        }
        let pasted = open(path, below).edited(0..below.len(), &format!("{}\n{below}", &line[..9]));
        assert_eq!(pasted.steady().outline.named("one").count(), 1, "{}", pasted.text);
    }
}
