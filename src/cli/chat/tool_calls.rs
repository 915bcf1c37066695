//! The text of a tool call: one line when it is folded, and its input and output when it is not.

use std::path::Path;

use console::{Style, style};
use serde_json::Value;

use crate::base::root::Root;
use crate::base::text;
use crate::base::text::counted;
use crate::runner::provider::ToolCall;

/// The inputs that say what a call is about, the most telling first.
const SUBJECTS: [&str; 8] =
    ["command", "pattern", "file_path", "filePath", "path", "query", "url", "description"];
/// The inputs of an edit.
const REMOVED: [&str; 2] = ["old_string", "oldString"];
const ADDED: [&str; 2] = ["new_string", "newString"];
/// Of a longer output, an unfolded call shows the start and the end.
const MOST_LINES: usize = 200;
const LONGEST_LINE: usize = 2000;

/// The calls of the latest turn, and how calls are shown.
#[derive(Default)]
pub struct ToolCalls {
    pub is_unfolded: bool,
    pub ended: Vec<ToolCall>,
}

impl ToolCalls {
    /// Keeps a call that has ended, and gives its text.
    pub fn add(&mut self, call: ToolCall, root: &Root, width: usize) -> String {
        let text = self.text_of(&call, root, width);
        self.ended.push(call);
        text
    }

    /// Unfolds or folds, and gives the turn's calls in their new form.
    pub fn toggle(&mut self, root: &Root, width: usize) -> String {
        self.is_unfolded = !self.is_unfolded;
        let state = if self.is_unfolded { "unfolded" } else { "folded" };
        let calls = self.ended.iter().map(|call| self.text_of(call, root, width));
        format!(
            "{}\n{}",
            style(format!("Tool calls are {state}.")).dim(),
            calls.collect::<String>()
        )
    }

    fn text_of(&self, call: &ToolCall, root: &Root, width: usize) -> String {
        let mark = if call.has_failed { style("✗").red() } else { style("✓").green() };
        if self.is_unfolded {
            let name = style(text::line(&call.name, 100)).bold();
            return format!("{mark} {name}\n{}{}", input(call), output(call));
        }
        let lines = call.output.trim().lines().count();
        let size =
            if lines == 0 { String::new() } else { format!(" ({})", counted(lines, "line")) };
        let title = title(call, root);
        let title = console::truncate_str(&title, width.saturating_sub(size.len() + 3), "…");
        format!("{mark} {title}{}\n", style(size).dim())
    }
}

/// The tool and what it is called on, in one line.
pub fn title(call: &ToolCall, root: &Root) -> String {
    let subject = SUBJECTS.iter().find_map(|key| call.input[key].as_str()).unwrap_or_default();
    let path = Path::new(subject);
    let is_path = call.command().is_none() && path.is_absolute();
    let subject = if is_path { root.shown(path) } else { subject.into() };
    text::line(&format!("{} {subject}", call.name), 400)
}

/// All of a call's input. Nothing is cut, because a person may be asked to allow it.
pub fn input(call: &ToolCall) -> String {
    let mut shown = String::new();
    for (key, value) in call.input.as_object().into_iter().flatten() {
        let (label, colour) = match key.as_str() {
            "command" => ("$ ".into(), Style::new().cyan()),
            key if REMOVED.contains(&key) => ("- ".into(), Style::new().red()),
            key if ADDED.contains(&key) => ("+ ".into(), Style::new().green()),
            key => (format!("{}: ", text::line(key, 100)), Style::new()),
        };
        let value = match value {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        for line in value.lines() {
            shown += &format!("  {}\n", colour.apply_to(format!("{label}{}", escaped(line))));
        }
    }
    shown
}

/// Shows control characters as escapes. Dropping them could hide a part of a command.
pub fn escaped(line: &str) -> String {
    if text::printable(line) == line && !line.contains('\r') {
        return line.into();
    }
    line.escape_debug().collect()
}

fn output(call: &ToolCall) -> String {
    let output = text::printable(call.output.trim_end());
    let mut lines = Vec::from_iter(output.lines().map(|line| text::cut(line, LONGEST_LINE)));
    if let Some(excess @ 1..) = lines.len().checked_sub(MOST_LINES) {
        let gap = format!("… {} left out …", counted(excess, "line"));
        lines.splice(MOST_LINES / 2..MOST_LINES / 2 + excess, [gap]);
    }
    lines.iter().map(|line| format!("  {} {line}\n", style("│").dim())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_command_is_hidden_and_a_long_output_keeps_both_ends() {
        let call = ToolCall {
            input: Value::from_iter([("command", "ls \x1b]0; rm -r a \x07")]),
            output: (1..=500).map(|number| format!("{number}\n")).collect(),
            ..ToolCall::default()
        };
        let plain = |text: String| console::strip_ansi_codes(&text).into_owned();
        assert_eq!(plain(input(&call)), "  $ ls \\u{1b}]0; rm -r a \\u{7}\n");
        assert!(plain(output(&call)).contains("│ 100\n  │ … 300 lines left out …\n  │ 401\n"));
    }
}
