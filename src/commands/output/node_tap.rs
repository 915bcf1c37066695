//! node's test runner with the `tap` reporter.

use super::scan::{between, indent, number, until};
use super::{Class, Problem, Reading, Test, javascript, node_spec};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading { lists_passes: true, ..Reading::default() };
    let mut open: Vec<String> = Vec::new();
    let mut printed = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let depth = indent(line) / 4;
        if let Some(name) = line.trim_start().strip_prefix("# Subtest: ") {
            open.truncate(depth);
            open.push(unescaped(name));
        } else if let Some(comment) = line.strip_prefix("# ") {
            node_spec::add_total(comment, &mut reading);
            printed.push(comment);
        } else if let Some((passed, title)) = result(line) {
            let directive = title.split_once(" # ");
            let name = unescaped(directive.map_or(title, |it| it.0));
            let test =
                Test::new(None, open.iter().take(depth).chain([&name]).map(String::as_str), "");
            let yaml = until(&lines[at + 1..], |next| {
                result(next).is_some() || next.trim_start() == "..."
            });
            let kind = field(yaml, "failureType");
            if directive.is_some() || kind == ["cancelledByParent"] {
                reading.skipped.push(test);
            } else if passed {
                reading.passed.push(test);
            } else if kind != ["subtestsFailed"] {
                reading.problems.push(node_spec::failure(test, error(yaml), &printed));
            }
            printed.clear();
        }
    }
    reading.succeeded.is_some().then_some(reading)
}

fn result(line: &str) -> Option<(bool, &str)> {
    let (verdict, rest) = line.trim_start().split_once("ok ")?;
    let title = number(rest)?.1.strip_prefix(" - ")?;
    matches!(verdict, "" | "not ").then_some((verdict.is_empty(), title))
}

fn unescaped(title: &str) -> String {
    title.replace("\\#", "#").replace("\\\\", "\\")
}

fn error(yaml: &[&str]) -> Problem {
    let text = javascript::message(&field(yaml, "error"));
    // A plain `Error` has a stack and no name.
    let stack = field(yaml, "stack");
    let message = match field(yaml, "name").first() {
        Some(kind) => format!("{kind}: {text}"),
        None if stack.is_empty() => text,
        None => format!("Error: {text}"),
    };
    Problem::new(
        Class::Test,
        message,
        stack.into_iter().rev().filter_map(javascript::frame).collect(),
    )
}

/// The lines of a value, which is quoted on the key's line or is a block below it.
fn field<'a>(yaml: &[&'a str], key: &str) -> Vec<&'a str> {
    let depth = yaml.first().map_or(0, |line| indent(line));
    let value = |line: &'a str| line.get(depth..)?.strip_prefix(key)?.strip_prefix(": ");
    match yaml.iter().enumerate().find_map(|(at, line)| Some((at, value(line)?))) {
        Some((at, "|-")) => {
            until(&yaml[at + 1..], |it| !it.is_empty() && indent(it) <= depth).to_vec()
        }
        Some((_, text)) => {
            vec![["'", "\"", "`"].iter().find_map(|it| between(text, it, it)).unwrap_or(text)]
        }
        None => Vec::new(),
    }
}
