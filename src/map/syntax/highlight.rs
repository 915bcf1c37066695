//! Syntax highlighting: code as lines of spans, each with a class.

use std::sync::{Arc, LazyLock, Mutex};

use rustc_hash::FxHashMap;
use tree_sitter_highlight::{HighlightConfiguration, HighlightEvent, Highlighter};

use super::component;
use super::language::Language;
use super::parse::parse;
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

fn configuration(language: &Language) -> Option<Arc<HighlightConfiguration>> {
    type Known = FxHashMap<&'static str, Option<Arc<HighlightConfiguration>>>;
    static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
    let compile = || {
        // A mark for spell checkers would take the place of a comment's class.
        let query = Some(language.highlights.join("\n").replace("@spell", ""))
            .filter(|query| !query.is_empty())?;
        // A predicate that only Neovim knows would hold for every node.
        let query = query.replace("#lua-match?", "#match?");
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
        let language = language.filter(|language| language.hazards_in(text).is_empty())?;
        let configuration = configuration(language)?;
        let code = if component::has_markup(text) { language.code_in(text) } else { text.into() };
        // The highlighter has a parser of its own, which nothing would stop.
        parse(language, &code, None)?;
        let mut highlighter = Highlighter::new();
        let mut open = Vec::new();
        let mut spans = Vec::new();
        for event in
            highlighter.highlight(&configuration, code.as_bytes(), None, None, |_| None).ok()?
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
            if let Some(line) = lines.last_mut() {
                line.push((part.trim_end_matches(['\r', '\n']), class));
            }
            if part.ends_with('\n') {
                lines.push(Vec::new());
            }
        }
    }
    lines.pop_if(|last| last.is_empty());
    lines
}
