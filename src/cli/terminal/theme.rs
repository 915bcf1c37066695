//! The colours. They are the terminal's own first eight, so they suit light and dark themes alike.
//!
//! Replies reach this file as plain text, so the parts to colour are found by their shape. A change
//! to the wording of a reply can therefore need a change to `PARTS` or `state_style`.

use std::sync::LazyLock;

use console::{Style, style};
use itertools::Itertools;
use regex::{Captures, Regex};

use super::wrap::wrapped;
use crate::map::syntax::highlight::Span;

/// The parts of a line that get a colour.
static PARTS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let parts = [
        // Text in backticks, or PATH:LINE.
        r"(?<code>`[^`]+`|[[:word:]./-]+\.[[:word:]]+:[0-9]+)",
        // A check's result, or a record's kind and status, at the start of a line.
        r"(?<state>^(?:ok|warning|error)(?::|  )|^  (?:failure|finding), [a-z]+|^  [a-z]+,)",
        // An id at the end, an indented label, or reasons in parentheses at the end.
        r"(?<quiet> · [^ ]+$|^ +[a-z][a-z ]{0,12}:|^  at |  \(.*\)$)",
    ];
    Regex::new(&parts.join("|")).ok()
});

/// Colours and wraps prose. No word changes, so a record's text stays as it is.
pub fn text(text: &str, width: usize) -> String {
    let mut out = String::new();
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let painted = match PARTS.as_ref() {
            Some(parts) if !is_heading(line, lines.peek().copied()) => {
                parts.replace_all(line, paint_part).into_owned()
            }
            _ => style(line).bold().to_string(),
        };
        let margin = line.len() - line.trim_start_matches([' ', '-']).len();
        let indent = if line.starts_with(' ') { margin + 2 } else { margin };
        out += &wrapped(&painted, &" ".repeat(indent.min(width / 2)), width);
    }
    out
}

/// A heading starts at the margin, and is followed by a list item or a line that is indented once.
fn is_heading(line: &str, next: Option<&str>) -> bool {
    let is_item = |next: &str| {
        next.starts_with("- ") || (next.starts_with("  ") && !next.starts_with("    "))
    };
    !line.starts_with([' ', '-']) && next.is_some_and(is_item)
}

fn paint_part(found: &Captures) -> String {
    let style = if found.name("code").is_some() {
        Style::new().cyan()
    } else if let Some(state) = found.name("state") {
        let words = state.as_str().trim_matches([' ', ',', ':']);
        state_style(words.rsplit(' ').next().unwrap_or_default())
    } else {
        Style::new().dim()
    };
    style.apply_to(&found[0]).to_string()
}

fn state_style(word: &str) -> Style {
    match word {
        "open" | "error" | "failed" | "crashed" => Style::new().red(),
        "warning" | "flaky" | "blocked" | "pending" | "running" => Style::new().yellow(),
        "ok" | "resolved" | "strategy" | "completed" | "applied" | "installed" | "active" => {
            Style::new().green()
        }
        "decision" => Style::new().magenta(),
        _ => Style::new(),
    }
}

/// Dims a table's head, and colours each cell that names a state.
pub fn table(text: &str) -> String {
    let mut lines = text.lines();
    let head = lines.next().map(|head| format!("{}\n", style(head).dim()));
    let paint_row = |line: &str| {
        line.split("  ").map(|cell| state_style(cell.trim()).apply_to(cell)).join("  ") + "\n"
    };
    head.into_iter().chain(lines.map(paint_row)).collect()
}

/// Colours a diff. Its lines may all be indented by the same amount.
pub fn diff(text: &str) -> String {
    let margin =
        text.lines().map(|line| line.len() - line.trim_start_matches(' ').len()).min().unwrap_or(0);
    let paint = |line: &str| {
        let style = match line.as_bytes()[margin..] {
            [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] | [b'd', ..] => Style::new().bold(),
            [b'+', ..] => Style::new().green(),
            [b'-', ..] => Style::new().red(),
            [b'@', ..] => Style::new().cyan(),
            _ => Style::new(),
        };
        format!("{}\n", style.apply_to(line))
    };
    text.lines().map(paint).collect()
}

/// Colours one line of highlighted code.
pub fn code(spans: &[Span]) -> String {
    let paint = |(text, class): &Span| {
        let style = match *class {
            Some("comment") => Style::new().dim(),
            Some("string") => Style::new().green(),
            Some("keyword") => Style::new().magenta(),
            Some("function") => Style::new().blue(),
            Some("type" | "constructor") => Style::new().cyan(),
            Some(_) => Style::new().yellow(),
            None => Style::new(),
        };
        style.apply_to(text).to_string()
    };
    spans.iter().map(paint).collect()
}
