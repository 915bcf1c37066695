//! node's test runner with the `spec` reporter.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::node_summary::Summary;
use super::scan::{GAP, block, has_extension, indent};
use super::{Class, Problem, Reading, Test, javascript};

/// A suite whose closing line is still to come.
struct Suite<'a> {
    name: &'a str,
    depth: usize,
    problems_before: usize,
}

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading { lists_passes: true, ..Reading::default() };
    let mut summary = Summary::default();
    let mut suites: Vec<Suite> = Vec::new();
    // The closing list has errors without suites; newer versions have the errors nowhere else.
    let mut failed: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    let mut listed = Vec::new();
    let mut in_list = false;
    // A suite fails under the same mark as a test, so one whose opening was cut off looks like one.
    let mut failed_suites = FxHashSet::default();
    let mut doubtful = FxHashSet::default();
    let mut last_depth = None;
    let mut last_result = 0;
    let mut awaits_summary = false;
    for (at, line) in lines.iter().enumerate() {
        if *line == GAP {
            suites.clear();
            last_depth = None;
        }
        in_list |= line.starts_with("test at ");
        let Some((mark, rest)) = marked(line) else { continue };
        let printed = &lines[std::mem::replace(&mut last_result, at)..at];
        if mark == "ℹ" {
            awaits_summary &= !summary.add(rest, &mut reading);
            continue;
        }
        let directive = rest.rsplit_once(") # ").map(|(title, _)| &rest[..=title.len()]);
        let name = javascript::untimed(directive.unwrap_or(rest));
        if rest == "failing tests:" {
            in_list = true;
            continue;
        }
        in_list &= mark == "✖" || mark == "⚠";
        if in_list {
            if directive.is_none() {
                listed.push((name, error(&lines[at..])));
            }
            continue;
        }
        awaits_summary = true;
        let depth = indent(line) / 2;
        let may_close_suite = last_depth.replace(depth).is_none_or(|last| last > depth);
        let closed = suites.iter().rfind(|suite| (suite.depth, suite.name) == (depth, name));
        let closed = closed.map(|suite| suite.problems_before);
        suites.retain(|suite| suite.depth < depth);
        let test = Test::new(None, suites.iter().map(|suite| suite.name).chain([name]), "");
        let problems_before = reading.problems.len();
        match mark {
            // Older versions close a suite with the mark that opens it.
            "▶" if closed.is_none() => suites.push(Suite { name, depth, problems_before }),
            "▶" => {}
            _ if directive.is_some() || mark == "﹣" => reading.skipped.push(test),
            // Without its suites, it could be taken for a test of the same name in another.
            "✔" if test.scope.len() < depth => {}
            "✔" => reading.passed.push(test),
            _ if closed.is_some_and(|before| before < problems_before) => {
                failed_suites.insert(name);
            }
            _ => {
                if may_close_suite {
                    doubtful.insert(problems_before);
                }
                failed.entry(name).or_default().push(problems_before);
                reading.problems.push(failure(test, error(&lines[at..]), printed));
            }
        }
    }
    listed.retain(|(name, _)| failed.contains_key(name) || !failed_suites.contains(name));
    let unpaired = pair(listed, &failed, lines.contains(&GAP), &mut reading.problems);
    let problems = std::mem::take(&mut reading.problems).into_iter().enumerate();
    let tests = problems.filter(|(index, it)| !it.message.is_empty() || !doubtful.contains(index));
    reading.problems.extend(tests.map(|(_, problem)| problem));
    if summary.exceeds(reading.problems.len()) {
        reading.problems.extend(unpaired);
    }
    summary.finish(&mut reading);
    reading.has_unread |= awaits_summary;
    (reading.tallies > 0 || lines.iter().any(|line| is_timed_failure(line))).then_some(reading)
}

/// The error below the result that `lines` start with.
fn error(lines: &[&str]) -> Problem {
    let depth = indent(lines[0]);
    let ends = |next: &str| marked(next).is_some() || (!next.is_empty() && indent(next) <= depth);
    let text = block(&lines[1..], ends);
    let error = javascript::error_in(text);
    // The closing list also ends a whole output, so its last message is not known to be short.
    if text.lines.len() + 1 == lines.len() {
        return Problem { is_cut: error.is_cut, ..javascript::error(text.lines) };
    }
    error
}

/// Gives the errors of the closing list to the failures of the same name that lack one, and returns
/// the failures that only the list has.
fn pair(
    listed: Vec<(&str, Problem)>,
    failed: &FxHashMap<&str, Vec<usize>>,
    has_gap: bool,
    problems: &mut [Problem],
) -> Vec<Problem> {
    let totals = listed.iter().map(|(name, _)| *name).counts();
    let mut seen: FxHashMap<&str, usize> = FxHashMap::default();
    let mut unpaired = Vec::new();
    for (name, error) in listed {
        let results = failed.get(name).map_or(&[][..], Vec::as_slice);
        let position = seen.entry(name).and_modify(|seen| *seen += 1).or_default();
        // Where the start of the output is missing, so are the first results.
        let Some(position) = position.checked_sub(totals[name].saturating_sub(results.len()))
        else {
            unpaired.push(failure(Test::new(None, [name], ""), error, &[GAP]));
            continue;
        };
        let problem = &mut problems[results[position]];
        let is_in_order = !has_gap || totals[name] == results.len();
        if is_in_order && (problem.message.is_empty() || (problem.is_cut && !error.is_cut)) {
            *problem = Problem { class: problem.class, test: problem.test.take(), ..error };
        }
    }
    unpaired
}

/// Whether a line is like `✖ refunds (2.427945ms)`. No other runner times its tests so finely.
fn is_timed_failure(line: &str) -> bool {
    let time = line.trim_start().strip_prefix("✖ ").and_then(|rest| rest.rsplit_once(" ("));
    time.and_then(|(_, time)| time.strip_suffix("ms)")).is_some_and(|time| time.contains('.'))
}

fn marked(line: &str) -> Option<(&str, &str)> {
    line.trim_start()
        .split_once(' ')
        .filter(|it| matches!(it.0, "▶" | "✔" | "✖" | "﹣" | "⚠" | "ℹ"))
}

/// Whether the lines above a result have a gap, or the end of a crash without its start.
fn is_cut(printed: &[&str]) -> bool {
    printed.iter().any(|line| *line == GAP || line.starts_with("Node.js v"))
}

/// A file that does not load is reported as a test, with the reason `printed` above it.
pub fn failure(test: Test, error: Problem, printed: &[&str]) -> Problem {
    let is_file = test.scope.is_empty()
        && has_extension(&test.name, &["js", "mjs", "cjs", "ts", "mts", "cts"]);
    match javascript::uncaught(printed) {
        Some(reason) if is_file => Problem { class: Class::Compile, ..reason },
        // A cut took the reason.
        None if is_file && is_cut(printed) => Problem::default(),
        _ => error.in_test(test),
    }
}
