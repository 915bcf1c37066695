//! pytest, at any verbosity and with any style of traceback.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::scan::{between, count, indent, number, place, starts_with_any, until};
use super::{Class, Problem, Reading, Test, python};

const RAN: &[&str] = &["passed", "failed", "error", "errors", "xpassed"];
const LEFT_OUT: &[&str] = &["skipped", "deselected", "xfailed"];

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    let mut start = 0;
    let mut passes = 0;
    for (at, line) in lines.iter().enumerate() {
        let Some(summary) = summary(line) else { continue };
        read_session(&lines[std::mem::replace(&mut start, at)..at], &mut reading);
        passes += count(summary, &["passed"]);
        reading.add_counts(count(summary, RAN), count(summary, LEFT_OUT));
        if count(summary, RAN) + count(summary, &["skipped", "xfailed"]) > 0 {
            reading.add_verdict(count(summary, &["failed", "error", "errors"]) == 0);
        }
    }
    if lines[start..].iter().any(|line| banner(line, '=') == Some("test session starts")) {
        read_session(&lines[start..], &mut reading);
        reading.stopped_early = true;
    } else {
        reading.ran?;
    }
    reading.lists_passes = !reading.passed.is_empty() && reading.passed.len() >= passes;
    Some(reading)
}

/// The counts of `== 3 failed, 2 passed in 0.07s ==`, which `-q` prints without the rule.
fn summary(line: &str) -> Option<&str> {
    let (counts, time) = banner(line, '=').unwrap_or(line).split_once(" in ")?;
    number(number(time)?.1.strip_prefix('.')?)?.1.strip_prefix('s')?;
    let counted = counts.split(", ").all(|part| number(part).is_some());
    let known =
        count(counts, RAN) + count(counts, LEFT_OUT) + count(counts, &["warning", "warnings"]) > 0;
    ((counted && known) || counts == "no tests ran").then_some(counts)
}

/// The title in a rule of `mark`s. The `_ _ _` between two frames has none.
fn banner(line: &str, mark: char) -> Option<&str> {
    let inner = line.strip_prefix(mark)?.strip_suffix(mark)?.trim_matches(mark);
    between(inner, " ", " ").filter(|title| !title.starts_with("_ "))
}

fn read_session(lines: &[&str], reading: &mut Reading) {
    // Reports come first, under a short heading; the full ids come in the summary or with `-v`.
    let mut reports: Vec<(&str, Problem)> = Vec::new();
    let mut listed = Vec::new();
    let mut shown = Vec::new();
    let mut section = "";
    let mut one_liners = VecDeque::new();
    for (at, line) in lines.iter().enumerate() {
        if let Some(title) = banner(line, '=') {
            section = title;
        } else if let Some(title) = banner(line, '!') {
            reading.stopped_early = true;
            reading.interrupted |= title.contains("KeyboardInterrupt");
        } else if !matches!(section, "FAILURES" | "ERRORS") {
            match result(line) {
                Some(("PASSED" | "XPASS", id, _)) => reading.passed.push(test(id)),
                Some(("SKIPPED" | "XFAIL", id, _)) => reading.skipped.push(test(id)),
                Some((status, id, text)) if section == "short test summary info" => {
                    listed.push((status, id, text))
                }
                Some((status, id, _)) => shown.push((status, id, "")),
                None => {}
            }
            let file = line.split([' ', ':']).next().filter(|file| file.ends_with(".py"));
            if line.ends_with("%]")
                && let Some(file) = file
            {
                reading.groups.push(file.to_owned());
            }
        } else if let Some(heading) = banner(line, '_') {
            let ends =
                |line: &str| ['_', '=', '-'].iter().any(|mark| banner(line, *mark).is_some());
            reports.push((heading, report(until(&lines[at + 1..], ends))));
        } else if section == "FAILURES"
            && let Some((frame, text)) = place(line)
        {
            one_liners.push_back(Problem::new(
                Class::Test,
                message(text.trim_start_matches(": ")),
                vec![frame],
            ));
        }
    }
    let failed = if listed.is_empty() { shown } else { listed };
    if reports.iter().any(|(heading, _)| !heading.starts_with("ERROR ")) {
        one_liners.clear();
    }
    pair(failed, reports, one_liners, reading);
}

/// Gives each failed id its report. `--tb=line` has no headings, but keeps the order.
fn pair(
    failed: Vec<(&str, &str, &str)>,
    reports: Vec<(&str, Problem)>,
    mut one_liners: VecDeque<Problem>,
    reading: &mut Reading,
) {
    let mut by_title: FxHashMap<&str, VecDeque<usize>> = FxHashMap::default();
    for (index, (heading, _)) in reports.iter().enumerate() {
        by_title.entry(title(heading)).or_default().push_back(index);
    }
    let mut reports: Vec<_> = reports.into_iter().map(Some).collect();
    let mut seen = FxHashSet::default();
    for (status, id, text) in failed {
        let test = id.contains("::").then(|| test(id));
        let title = test.as_ref().map_or(id.to_owned(), |test| {
            test.scope.iter().map(|class| format!("{class}.")).collect::<String>()
                + &test.name
                + &test.case
        });
        let index = by_title.get_mut(title.as_str()).and_then(VecDeque::pop_front);
        let found = index.and_then(|index| reports[index].take()).map(|(_, problem)| problem);
        let found =
            found.or_else(|| if status == "FAILED" { one_liners.pop_front() } else { None });
        let problem = found.unwrap_or_else(|| Problem::new(Class::Test, message(text), Vec::new()));
        // A test that fails may also fail to tear down.
        if seen.insert(id) {
            reading.problems.push(match test {
                Some(test) => problem.in_test(test),
                None => Problem { class: Class::Compile, ..problem },
            });
        }
    }
    for (heading, problem) in reports.into_iter().flatten() {
        if heading.starts_with("ERROR collecting ") {
            reading.problems.push(Problem { class: Class::Compile, ..problem });
        } else if !problem.message.is_empty() {
            let title = title(heading);
            let (path, case) = title.split_at(title.find(['[', ' ']).unwrap_or(title.len()));
            reading.problems.push(problem.in_test(Test::new(None, path.split('.'), case.trim())));
        }
    }
}

fn title(heading: &str) -> &str {
    let labels = ["ERROR collecting ", "ERROR at setup of ", "ERROR at teardown of "];
    labels.iter().find_map(|label| heading.strip_prefix(label)).unwrap_or(heading)
}

/// Status, id and message, from `id STATUS [ 14%]` or `STATUS id - message`.
fn result(line: &str) -> Option<(&str, &str, &str)> {
    const STATUSES: [&str; 6] = ["PASSED", "FAILED", "ERROR", "SKIPPED", "XFAIL", "XPASS"];
    // xdist puts its worker and the progress first.
    let line = if line.starts_with("[gw") { line.splitn(3, "] ").last()? } else { line };
    let leading = line.split_once(' ').filter(|(status, _)| STATUSES.contains(status));
    let text = leading.map_or(line, |(_, rest)| rest);
    let word = text.find(' ').unwrap_or(text.len());
    // Parameters may hold spaces.
    let end = if text[..word].contains('[') {
        text.find("] ").map_or(text.len(), |at| at + 1)
    } else {
        word
    };
    let (id, rest) = text.split_at(end);
    let unloaded = id.ends_with(".py") && leading.is_some_and(|it| it.0 == "ERROR");
    if !id.contains(".py::") && !unloaded {
        return None;
    }
    let status = leading.map(|it| it.0).or_else(|| rest.split_whitespace().next())?;
    STATUSES.contains(&status).then(|| (status, id, rest.trim_start_matches(" - ")))
}

fn test(id: &str) -> Test {
    let (path, case) = id.split_at(id.find('[').unwrap_or(id.len()));
    let mut parts = path.split("::");
    Test::new(parts.next(), parts, case)
}

/// The last exception of one report.
pub fn report(lines: &[&str]) -> Problem {
    if !lines.iter().any(|line| line.starts_with("E ")) {
        return python::traceback(lines).unwrap_or_default();
    }
    let mut problem = Problem::default();
    let mut quote_depth = None;
    for line in lines {
        if starts_with_any(line, &["The above exception was", "During handling of the above"]) {
            (problem, quote_depth) = (Problem::default(), None);
        } else if let Some(text) = line.strip_prefix("E ") {
            // A syntax error first quotes its place and source, further in.
            if !problem.message.is_empty() || quote_depth.is_some_and(|it| indent(text) >= it) {
                continue;
            } else if let Some(frame) = python::frame(text) {
                problem.frames.push(frame);
                quote_depth = Some(indent(text));
            } else {
                problem.message = message(text.trim_start());
            }
        } else if let Some((frame, rest)) =
            place(line).filter(|it| it.0.path.ends_with(".py") && !it.0.path.contains(' '))
        {
            problem.frames.push(frame.inside(rest.strip_prefix(": in ").unwrap_or("")));
        }
    }
    problem
}

/// pytest names the type of a failed `assert` in some styles only.
fn message(text: &str) -> String {
    if text.starts_with("assert ") { format!("AssertionError: {text}") } else { text.to_owned() }
}
