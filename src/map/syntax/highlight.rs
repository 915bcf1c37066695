//! Code as lines of coloured spans.

use std::sync::{Arc, LazyLock, Mutex};

use rustc_hash::FxHashMap;
use tree_sitter_highlight::{HighlightConfiguration, HighlightEvent, Highlighter};

use super::language::Language;
use crate::base::locked;

/// What a span can be. A grammar's finer names, such as `function.method`, fall under these.
const CLASSES: [&str; 9] = [
    "comment",
    "string",
    "keyword",
    "function",
    "type",
    "constructor",
    "number",
    "constant",
    "attribute",
];

/// A text, with its class if it has one.
pub type Span<'a> = (&'a str, Option<&'static str>);

/// Kotlin's grammar has no such query, and Markdown needs none.
fn queries(language: &Language) -> &'static [&'static str] {
    use tree_sitter_c::HIGHLIGHT_QUERY as C;
    use tree_sitter_javascript::HIGHLIGHT_QUERY as SCRIPT;
    match language.name {
        "rust" => &[tree_sitter_rust::HIGHLIGHTS_QUERY],
        "python" => &[tree_sitter_python::HIGHLIGHTS_QUERY],
        "javascript" => &[SCRIPT],
        "typescript" | "tsx" => &[SCRIPT, tree_sitter_typescript::HIGHLIGHTS_QUERY],
        "go" => &[tree_sitter_go::HIGHLIGHTS_QUERY],
        "java" => &[tree_sitter_java::HIGHLIGHTS_QUERY],
        "c" => &[C],
        "cpp" => &[C, tree_sitter_cpp::HIGHLIGHT_QUERY],
        "csharp" => &[tree_sitter_c_sharp::HIGHLIGHTS_QUERY],
        "ruby" => &[tree_sitter_ruby::HIGHLIGHTS_QUERY],
        "php" => &[tree_sitter_php::HIGHLIGHTS_QUERY],
        "swift" => &[tree_sitter_swift::HIGHLIGHTS_QUERY],
        "bash" => &[tree_sitter_bash::HIGHLIGHT_QUERY],
        _ => &[],
    }
}

fn configuration(language: &Language) -> Option<Arc<HighlightConfiguration>> {
    type Known = FxHashMap<&'static str, Option<Arc<HighlightConfiguration>>>;
    static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
    let compile = || {
        // A mark for spell checkers would take the place of a comment's class.
        let query = Some(queries(language).join("\n").replace("@spell", ""))
            .filter(|query| !query.is_empty())?;
        let mut configuration =
            HighlightConfiguration::new((language.grammar)(), language.name, &query, "", "")
                .ok()?;
        configuration.configure(&CLASSES);
        Some(configuration.into())
    };
    locked(&KNOWN).entry(language.name).or_insert_with(compile).clone()
}

/// Text that cannot be highlighted comes back plain.
pub fn lines<'a>(language: Option<&Language>, text: &'a str) -> Vec<Vec<Span<'a>>> {
    let highlight = || {
        let configuration =
            configuration(language.filter(|language| language.hazards(text).is_empty())?)?;
        let (mut highlighter, mut open, mut spans) = (Highlighter::new(), Vec::new(), Vec::new());
        for event in
            highlighter.highlight(&configuration, text.as_bytes(), None, None, |_| None).ok()?
        {
            match event.ok()? {
                HighlightEvent::HighlightStart(class) => open.push(CLASSES[class.0]),
                HighlightEvent::HighlightEnd => drop(open.pop()),
                HighlightEvent::Source { start, end } => {
                    spans.push((text.get(start..end)?, open.last().copied()))
                }
            }
        }
        Some(spans)
    };
    let mut lines = vec![Vec::new()];
    for (span, class) in highlight().unwrap_or(vec![(text, None)]) {
        for part in span.split_inclusive('\n') {
            lines
                .last_mut()
                .into_iter()
                .for_each(|line| line.push((part.trim_end_matches(['\r', '\n']), class)));
            lines.extend(part.ends_with('\n').then(Vec::new));
        }
    }
    lines.pop_if(|last| last.is_empty());
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::RepoPath;

    #[test]
    fn each_language_colours_a_comment() {
        for (extensions, text) in [
            ("rs js ts tsx go java c cpp cs swift", "// a\n"),
            ("py rb sh", "# a\n"),
            ("php", "<?php\n// a\n"),
        ] {
            for extension in extensions.split(' ') {
                let lines =
                    lines(Language::of(&RepoPath::new(&format!("a.{extension}")).unwrap()), text);
                assert_eq!(lines.last().unwrap()[0].1, Some("comment"), "{extension}");
            }
        }
    }
}
