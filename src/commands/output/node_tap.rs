//! node's test runner with the `tap` reporter.

use super::node_summary::Summary;
use super::scan::{Block, GAP, between, block, indent, number, until};
use super::{Class, Problem, Reading, Test, javascript, node_spec};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading { lists_passes: true, ..Reading::default() };
    let mut summary = Summary::default();
    // The depth and the name of each test or suite that has started.
    let mut open: Vec<(usize, String)> = Vec::new();
    let mut printed = Vec::new();
    let mut awaits_summary = false;
    for (at, line) in lines.iter().enumerate() {
        let depth = indent(line) / 4;
        if *line == GAP {
            open.clear();
            printed.push(GAP);
        } else if let Some(name) = line.trim_start().strip_prefix("# Subtest: ") {
            open.retain(|(outer, _)| *outer < depth);
            open.push((depth, unescaped(name)));
        } else if let Some(comment) = line.strip_prefix("# ") {
            awaits_summary &= !summary.add(comment, &mut reading);
            printed.push(comment);
        } else if let Some((passed, title)) = result(line) {
            awaits_summary = true;
            let directive = title.split_once(" # ");
            let name = unescaped(directive.map_or(title, |it| it.0));
            let scope = open.iter().filter(|(outer, _)| *outer < depth).map(|it| it.1.as_str());
            let test = Test::new(None, scope.chain([name.as_str()]), "");
            let yaml = block(&lines[at + 1..], |next| {
                result(next).is_some() || next.trim_start() == "..."
            });
            let kind = field(yaml.lines, "failureType");
            // Where a cut took the kind, only a result right below its own start is surely no suite.
            let is_test = match kind[..] {
                [] => at > 0 && lines[at - 1].trim_start().starts_with("# Subtest: "),
                _ => kind != ["subtestsFailed"],
            };
            if directive.is_some() || kind == ["cancelledByParent"] {
                reading.skipped.push(test);
            } else if passed {
                // Without its suites, it could be taken for a test of the same name in another.
                reading.passed.extend((test.scope.len() == depth).then_some(test));
            } else if is_test {
                reading.problems.push(node_spec::failure(test, error(yaml), &printed));
            }
            printed.clear();
        }
    }
    summary.finish(&mut reading);
    reading.has_unread |= awaits_summary;
    let has_failure = !reading.problems.is_empty()
        && lines.iter().any(|line| line.trim_start().starts_with("failureType: "));
    (reading.tallies > 0 || has_failure).then_some(reading)
}

fn result(line: &str) -> Option<(bool, &str)> {
    let (verdict, rest) = line.trim_start().split_once("ok ")?;
    let title = number(rest)?.1.strip_prefix(" - ")?;
    matches!(verdict, "" | "not ").then_some((verdict.is_empty(), title))
}

fn unescaped(title: &str) -> String {
    title.replace("\\#", "#").replace("\\\\", "\\")
}

fn error(Block { lines: yaml, is_cut }: Block) -> Problem {
    let text = javascript::message(&field(yaml, "error"));
    // A plain `Error` has a stack and no name.
    let stack = field(yaml, "stack");
    let message = match field(yaml, "name").first() {
        // The name comes after the text, and the stack after both.
        None if is_cut && stack.is_empty() => String::new(),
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
