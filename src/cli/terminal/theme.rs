//! The colours. They are the terminal's own first eight, so they suit a light theme as well as a dark.

use std::sync::LazyLock;

use console::{Style, style};
use regex::{Captures, Regex};

use super::wrapped;
use crate::map::syntax::highlight::Span;

/// The parts of a line that stand out: a command, a place, an id, a label, and the reasons at the end.
static PARTS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let parts = [
        r"(?<code>`[^`]+`|[[:word:]./-]+\.[[:word:]]+:[0-9]+)",
        r"(?<state>^(?:ok|warning|error)(?::|  )|^  (?:failure|finding), [a-z]+|^  [a-z]+,)",
        r"(?<quiet> · [^ ]+$|^ +[a-z][a-z ]{0,12}:|^  at |  \(.*\)$)",
    ];
    Regex::new(&parts.join("|")).ok()
});

/// Only colours are added and lines wrapped, so a record's text stays what it is.
pub fn text(text: &str, width: usize) -> String {
    let lines = Vec::from_iter(text.lines());
    let paint = |(index, line): (usize, &&str)| {
        let has_parts = lines.get(index + 1).is_some_and(|next| {
            next.starts_with("- ") || (next.starts_with("  ") && !next.starts_with("    "))
        });
        let is_heading = has_parts && !line.starts_with([' ', '-']);
        let painted = match PARTS.as_ref().filter(|_| !is_heading) {
            Some(parts) => parts.replace_all(line, part).into_owned(),
            None => style(line).bold().to_string(),
        };
        let margin = line.len() - line.trim_start_matches([' ', '-']).len();
        wrapped(
            &painted,
            &" ".repeat(if line.starts_with(' ') { margin + 2 } else { margin }.min(width / 2)),
            width,
        )
    };
    lines.iter().enumerate().map(paint).collect()
}

fn part(found: &Captures) -> String {
    let look = match (found.name("code"), found.name("state")) {
        (Some(_), _) => Style::new().cyan(),
        (_, Some(state)) => of_state(
            state.as_str().trim_matches([' ', ',', ':']).rsplit(' ').next().unwrap_or_default(),
        ),
        _ => Style::new().dim(),
    };
    look.apply_to(&found[0]).to_string()
}

fn of_state(word: &str) -> Style {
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

pub fn table(text: &str) -> String {
    let row = |(index, line): (usize, &str)| match index {
        0 => format!("{}\n", style(line).dim()),
        _ => {
            Vec::from_iter(
                line.split("  ").map(|cell| of_state(cell.trim()).apply_to(cell).to_string()),
            )
            .join("  ")
                + "\n"
        }
    };
    text.lines().enumerate().map(row).collect()
}

/// The lines may be set in, all by as much.
pub fn diff(text: &str) -> String {
    let margin =
        text.lines().map(|line| line.len() - line.trim_start_matches(' ').len()).min().unwrap_or(0);
    let paint = |line: &str| {
        let look = match line.as_bytes()[margin..] {
            [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] | [b'd', ..] => Style::new().bold(),
            [b'+', ..] => Style::new().green(),
            [b'-', ..] => Style::new().red(),
            [b'@', ..] => Style::new().cyan(),
            _ => Style::new(),
        };
        format!("{}\n", look.apply_to(line))
    };
    text.lines().map(paint).collect()
}

pub fn code(spans: &[Span]) -> String {
    let paint = |(text, class): &Span| {
        let look = match *class {
            Some("comment") => Style::new().dim(),
            Some("string") => Style::new().green(),
            Some("keyword") => Style::new().magenta(),
            Some("function") => Style::new().blue(),
            Some("type" | "constructor") => Style::new().cyan(),
            Some(_) => Style::new().yellow(),
            None => Style::new(),
        };
        look.apply_to(text).to_string()
    };
    spans.iter().map(paint).collect()
}
