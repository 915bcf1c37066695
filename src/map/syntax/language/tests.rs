//! Checks each row of the table against its sample in `tests/fixtures/languages/`.

use itertools::Itertools;
use rayon::prelude::*;

use super::row::Language;
use super::table::LANGUAGES;
use crate::base::RepoPath;
use crate::map::syntax::highlight;
use crate::map::{Source, Symbol};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/languages");

fn sample(language: &Language) -> (RepoPath, String) {
    let name = format!("sample.{}", language.extensions[0]);
    let text = std::fs::read_to_string(format!("{SAMPLES}/{name}"));
    (RepoPath::new(&name).unwrap(), text.unwrap_or_else(|_| panic!("add {SAMPLES}/{name}")))
}

/// `line kind name | signature | doc`, cut after its last part that is not empty.
fn describe(symbol: &Symbol) -> String {
    let Symbol { line, kind, qualified, signature, doc, .. } = symbol;
    let test = if symbol.is_test { " (test)" } else { "" };
    let all = format!("{line} {} {qualified}{test} | {signature} | {doc}", kind.name());
    all.trim_end_matches([' ', '|']).to_owned()
}

#[test]
fn each_sample_has_its_expected_outline() {
    for language in LANGUAGES {
        let (path, text) = sample(language);
        let outline = |text: &str| {
            Source::parse(path.clone(), text.into()).outline.symbols.iter().map(describe).join("\n")
        };
        insta::with_settings!({snapshot_path => SAMPLES, prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(path.extension(), outline(&text));
        });
        assert_eq!(outline(&text.replace('\n', "\r\n")), outline(&text), "{path}");
    }
}

#[test]
fn no_truncation_of_a_sample_hangs_or_crashes_its_grammar() {
    LANGUAGES.par_iter().for_each(|language| {
        let (path, text) = sample(language);
        for (end, _) in text.char_indices() {
            let source = Source::parse(path.clone(), text[..end].into());
            assert!(source.language().is_some(), "{path} is not parsed when cut at {end}");
        }
    });
}

#[test]
fn each_highlight_query_colours_a_comment() {
    for language in LANGUAGES.iter().filter(|language| !language.highlights.is_empty()) {
        let (path, text) = sample(language);
        let opener = if language.lexis.in_markup { "<script>\n" } else { "" };
        let text = format!("{text}{opener}{} a\n", language.lexis.line_comment);
        let lines = highlight::lines(Some(language), &text);
        assert_eq!(lines.last().unwrap()[0].1, Some("comment"), "{path}");
    }
}

#[test]
fn a_script_is_coloured_in_its_component_and_as_an_excerpt() {
    for text in ["<p>if é</p>\n<script>\nreturn\n</script>\n", "return\n"] {
        let spans = highlight::lines(Language::called("vue"), text).concat();
        let coloured = spans.iter().filter(|(_, class)| class.is_some()).collect_vec();
        assert_eq!(coloured, [&("return", Some("keyword"))], "{text}");
        assert_eq!(spans.iter().map(|(span, _)| span).join(""), text.replace('\n', ""));
    }
}
