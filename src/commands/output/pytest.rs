//! pytest, at any verbosity and with any style of traceback.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scan::{GAP, between, block, count, indent, number, place, starts_with_any};
use super::{Class, Frame, Problem, Reading, Test, doctest, python};

const FAILING: [&str; 2] = ["FAILED", "ERROR"];
const DOCTEST: &str = "[doctest] ";
const RAN: &[&str] = &["passed", "failed", "error", "errors", "xpassed"];
const FAILED: &[&str] = &["failed", "error", "errors"];
const LEFT_OUT: &[&str] = &["skipped", "deselected", "xfailed"];

pub fn read(lines: &[&str]) -> Option<Reading> {
    let lines = &without_nested_sessions(lines)[..];
    let mut reading = Reading::default();
    let mut start = 0;
    let mut passes = 0;
    for (at, line) in lines.iter().enumerate() {
        let Some(summary) = summary(line) else { continue };
        let named = read_session(&lines[std::mem::replace(&mut start, at + 1)..=at], &mut reading);
        reading.add_tally(count(summary, FAILED), named);
        passes += count(summary, &["passed"]);
        reading.add_counts(count(summary, RAN), count(summary, LEFT_OUT));
        if count(summary, RAN) + count(summary, &["skipped", "xfailed"]) > 0 {
            reading.add_verdict(count(summary, FAILED) == 0);
        }
    }
    if lines[start..].iter().any(|line| is_of_session(line)) {
        read_session(&lines[start..], &mut reading);
        reading.has_unread = true;
        reading.stopped_early = true;
    } else {
        reading.ran?;
    }
    reading.lists_passes = !reading.passed.is_empty() && reading.passed.len() >= passes;
    Some(reading)
}

/// Whether what follows a line may be something that a test printed.
pub fn opens_span(line: &str) -> bool {
    matches!(banner(line, '='), Some("test session starts" | "FAILURES" | "ERRORS"))
        || is_captured(line)
}

pub fn closes_span(line: &str) -> bool {
    summary(line).is_some() || banner(line, '=') == Some("short test summary info")
}

fn is_captured(line: &str) -> bool {
    banner(line, '-').is_some_and(|title| title.starts_with("Captured "))
}

/// A test of a plugin runs pytest, and prints that session's failures as part of passing.
fn without_nested_sessions<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let mut own = Vec::with_capacity(lines.len());
    // Where the sessions start that have no summary yet, and whether each is in captured output.
    let mut open: Vec<(usize, bool)> = Vec::new();
    let mut in_captured = false;
    let mut summaries = lines.iter().filter(|line| summary(line).is_some()).count();
    let mut starts =
        lines.iter().filter(|it| banner(it, '=') == Some("test session starts")).count();
    for line in lines {
        let title = banner(line, '=');
        let is_start = title == Some("test session starts");
        starts -= usize::from(is_start);
        // A quiet session has no first line, and shows by its list of failures.
        if is_start || (in_captured && title == Some("FAILURES") && summaries > starts + 1) {
            open.push((own.len(), in_captured));
        }
        in_captured = is_captured(line) || (in_captured && title.is_none() && *line != GAP);
        own.push(*line);
        if summary(line).is_some() {
            summaries -= 1;
            // A session that died has no summary, so one that follows it only seems to be inside it.
            if let Some((start, is_captured)) = open.pop()
                && (is_captured || (!open.is_empty() && summaries > starts))
            {
                own.truncate(start);
                in_captured = is_captured;
            }
        }
    }
    own
}

/// Whether a line shows a session, though its summary is missing.
fn is_of_session(line: &str) -> bool {
    let is_failure = |(status, id, _): (&str, &str, &str)| {
        // A colon before the file is grep's.
        FAILING.contains(&status) && id.split_once(".py::").is_some_and(|it| !it.0.contains(':'))
    };
    matches!(banner(line, '='), Some("test session starts" | "FAILURES" | "ERRORS"))
        || result(line).is_some_and(is_failure)
}

/// The counts of `== 3 failed, 2 passed in 0.07s ==`, which `-q` prints without the rule.
fn summary(line: &str) -> Option<&str> {
    let (counts, time) = banner(line, '=').unwrap_or(line).split_once(" in ")?;
    // Before version 5 the unit is a word.
    number(number(time)?.1.strip_prefix('.')?)?.1.trim_start().strip_prefix('s')?;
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

/// The title of a report. Old versions leave out the rule on either side of one that fills the line.
fn heading(line: &str) -> Option<&str> {
    let bare = || {
        let title = line.strip_prefix(' ')?.trim_end_matches(" _");
        let path = self::title(title).split('[').next()?;
        let is_name = path.chars().all(|c| c.is_alphanumeric() || "._".contains(c));
        (line.len() > 75 && is_name && path.to_lowercase().contains("test")).then_some(title)
    };
    banner(line, '_').or_else(bare)
}

/// What one session says of its failures. Reports come first, under a short heading; the full ids
/// come in the summary or with `-v`.
#[derive(Default)]
struct Failures<'a> {
    /// The status, id and message of each.
    listed: Vec<(&'a str, &'a str, &'a str)>,
    reports: Vec<Report<'a>>,
    /// `--tb=line` has no headings, but keeps the order.
    one_liners: VecDeque<Problem>,
    /// Whether reports may be missing, so that their order says nothing.
    is_partial: bool,
}

struct Report<'a> {
    heading: &'a str,
    problem: Problem,
    is_cut: bool,
    /// Without the title of its section, it may as well be the report of a test that passed.
    has_section: bool,
}

/// Returns how many failures the session names.
fn read_session(lines: &[&str], reading: &mut Reading) -> usize {
    let mut failures = Failures::default();
    let mut shown = Vec::new();
    // Empty at the start and after a gap, where it is not known.
    let mut section = "";
    for (at, line) in lines.iter().enumerate() {
        let has_reports = matches!(section, "FAILURES" | "ERRORS");
        // A filter such as `grep FAIL` keeps the summary's lines without its title.
        let is_listed = starts_with_any(line, &["FAILED ", "ERROR "])
            && (section.is_empty() || (has_reports && failures.reports.is_empty()));
        if *line == GAP {
            section = "";
            failures.is_partial = true;
        } else if let Some(title) = banner(line, '=') {
            section = title;
        } else if let Some(title) = banner(line, '!') {
            reading.stopped_early = true;
            reading.interrupted |= title.contains("KeyboardInterrupt");
        } else if let Some(heading) = heading(line)
            && (has_reports || section.is_empty())
        {
            let ends = |line: &str| {
                ['=', '-'].iter().any(|mark| banner(line, *mark).is_some())
                    || self::heading(line).is_some()
                    || summary(line).is_some()
            };
            let body = block(&lines[at + 1..], ends);
            let problem = report(body.lines);
            failures.is_partial |= !has_reports;
            let is_cut = body.is_cut;
            failures.reports.push(Report { heading, problem, is_cut, has_section: has_reports });
        } else if is_listed && let Some(listed) = result(line) {
            failures.is_partial = true;
            failures.listed.push(listed);
        } else if !has_reports {
            match result(line) {
                Some(("PASSED" | "XPASS", id, _)) => reading.passed.push(test(id)),
                Some(("SKIPPED" | "XFAIL", id, _)) => reading.skipped.push(test(id)),
                Some(("RERUN", id, _)) => reading.flaky.push(Problem::default().in_test(test(id))),
                Some(listed) if section == "short test summary info" => {
                    failures.listed.push(listed)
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
        } else if section == "FAILURES"
            && let Some((frame, text)) = place(line)
        {
            let message = message(text.trim_start_matches(": "));
            failures.one_liners.push_back(Problem::new(Class::Test, message, vec![frame]));
        }
    }
    if failures.listed.is_empty() || failures.is_partial {
        let listed: FxHashSet<_> = failures.listed.iter().map(|it| (it.0, it.1)).collect();
        failures.listed.extend(shown.into_iter().filter(|it| !listed.contains(&(it.0, it.1))));
    }
    if failures.is_partial || failures.reports.iter().any(|it| !it.heading.starts_with("ERROR ")) {
        failures.one_liners.clear();
    }
    pair(failures, reading)
}

/// Gives each failed id its report, and returns how many failures are named.
fn pair(failures: Failures, reading: &mut Reading) -> usize {
    let Failures { listed, reports, mut one_liners, is_partial } = failures;
    let mut by_title: FxHashMap<&str, VecDeque<usize>> = FxHashMap::default();
    for (index, report) in reports.iter().enumerate() {
        by_title.entry(title(report.heading)).or_default().push_back(index);
    }
    let mut reports: Vec<_> = reports.into_iter().map(Some).collect();
    let is_in_step = one_liners.len() == listed.iter().filter(|it| it.0 == "FAILED").count();
    let mut reported = 0;
    let mut seen = FxHashSet::default();
    for (status, id, text) in &listed {
        let test = id.contains("::").then(|| test(id));
        let title = test.as_ref().map_or((*id).to_owned(), |test| {
            let path = test.scope.iter().chain([&test.name]).join(".");
            if test.case == "(doc)" { format!("{DOCTEST}{path}") } else { path + &test.case }
        });
        // Tests in several files may share a heading.
        let is_own = |index: &usize| {
            let file = test.as_ref().and_then(|test| test.file.as_deref()).filter(|_| is_partial);
            let mut frames = reports[*index].iter().flat_map(|report| &report.problem.frames);
            file.is_none_or(|file| frames.any(|frame| frame.path.ends_with(file)))
        };
        let queue = by_title.get_mut(title.as_str());
        let index = queue.filter(|it| it.front().is_some_and(is_own)).and_then(VecDeque::pop_front);
        reported += usize::from(index.is_some());
        let summarised = Problem {
            is_cut: text.is_empty() || text.ends_with("..."),
            ..Problem::new(Class::Test, message(text), Vec::new())
        };
        let problem = match index.and_then(|index| reports[index].take()) {
            // What is left of a report may end before its last exception.
            Some(Report { problem, is_cut: true, .. })
                if problem.message.is_empty() || !summarised.may_be(&problem.message) =>
            {
                Problem { frames: problem.frames, ..summarised }
            }
            Some(report) => report.problem,
            None if *status == "FAILED" => {
                let fits = |own: &Problem| is_in_step || summarised.may_be(&own.message);
                one_liners.pop_front().filter(fits).unwrap_or(summarised)
            }
            None => summarised,
        };
        // A test that fails may also fail to tear down.
        if seen.insert(id) {
            reading.problems.push(match test {
                Some(test) => problem.in_test(test),
                None => unloaded(id, problem),
            });
        }
    }
    for report in reports.into_iter().flatten().filter(|report| report.has_section) {
        let Report { heading, problem, is_cut, .. } = report;
        if let Some(file) = heading.strip_prefix("ERROR collecting ") {
            reading.problems.push(unloaded(file, problem));
        } else if let Some(name) = heading.strip_prefix(DOCTEST) {
            reading.problems.push(problem.in_test(doctest::test(None, name)));
        } else if !problem.message.is_empty() || (is_cut && listed.is_empty()) {
            let title = title(heading);
            let (path, case) = title.split_at(title.find(['[', ' ']).unwrap_or(title.len()));
            reading.problems.push(problem.in_test(Test::new(None, path.split('.'), case.trim())));
        } else {
            continue;
        }
        reported += 1;
    }
    listed.len().max(reported)
}

/// The problem of a file that could not be collected. With no traceback, it lies in that file.
fn unloaded(file: &str, mut problem: Problem) -> Problem {
    if problem.frames.is_empty() {
        problem.frames.push(Frame::new(file, 1));
    }
    Problem { class: Class::Compile, ..problem }
}

fn title(heading: &str) -> &str {
    let labels = ["ERROR collecting ", "ERROR at setup of ", "ERROR at teardown of "];
    labels.iter().find_map(|label| heading.strip_prefix(label)).unwrap_or(heading)
}

/// Status, id and message, from `id STATUS [ 14%]` or `STATUS id - message`.
fn result(line: &str) -> Option<(&str, &str, &str)> {
    const STATUSES: [&str; 7] = ["PASSED", "FAILED", "ERROR", "SKIPPED", "XFAIL", "XPASS", "RERUN"];
    // xdist puts its worker and the progress first.
    let line = if line.starts_with("[gw") { line.splitn(3, "] ").last()? } else { line };
    let leading = line.split_once(' ').filter(|(status, _)| STATUSES.contains(status));
    let text = leading.map_or(line, |(_, rest)| rest);
    let word = text.find(' ').unwrap_or(text.len());
    // Parameters may hold spaces and brackets, so what follows them marks their end.
    let ends_id = |rest: &str| match leading {
        Some(_) => rest.starts_with("- "),
        None => STATUSES.contains(&rest.split(' ').next().unwrap_or(rest)),
    };
    let end = if text[..word].contains('[') {
        let mut ends = text.match_indices("] ").map(|(at, _)| at + 1);
        ends.find(|end| ends_id(&text[end + 1..])).unwrap_or(text.len())
    } else {
        word
    };
    let (id, rest) = text.split_at(end);
    let unloaded = id.ends_with(".py") && leading.is_some_and(|it| it.0 == "ERROR");
    if ![".py::", ".md::", ".rst::", ".txt::"].iter().any(|end| id.contains(end)) && !unloaded {
        return None;
    }
    let status = leading.map(|it| it.0).or_else(|| rest.split_whitespace().next())?;
    STATUSES.contains(&status).then(|| (status, id, rest.trim_start_matches(" - ")))
}

fn test(id: &str) -> Test {
    let (path, case) = id.split_at(id.find('[').unwrap_or(id.len()));
    if let Some((file, name)) =
        path.split_once("::").filter(|(_, name)| name.contains('.') && !name.contains("::"))
    {
        return doctest::test(Some(file), name);
    }
    let mut parts = path.split("::");
    Test::new(parts.next(), parts, case)
}

/// The last exception of one report.
pub fn report(lines: &[&str]) -> Problem {
    if !lines.iter().any(|line| line.starts_with("E ")) {
        return report_without_marks(lines);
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
            } else if !starts_with_any(text.trim_start(), &["- ", "+ ", "? "]) {
                problem.message = message(text.trim_start());
            }
        } else if let Some((frame, rest)) =
            place(line).filter(|it| it.0.path.ends_with(".py") && it.0.is_one_path())
        {
            problem.frames.push(frame.inside(rest.strip_prefix(": in ").unwrap_or("")));
        }
    }
    problem
}

/// A doctest's report, a native traceback, or pytest's own complaint about a file.
fn report_without_marks(lines: &[&str]) -> Problem {
    let last = lines.iter().rev().find(|line| !line.is_empty()).and_then(|line| place(line));
    if let Some((frame, ": DocTestFailure" | ": UnexpectedException")) = last {
        return Problem::new(Class::Test, doctest::message(lines).unwrap_or_default(), vec![frame]);
    }
    let mismatch = lines.first().filter(|line| **line == "import file mismatch:").map(|_| {
        let text = lines.iter().take(2).join(" ");
        Problem::new(
            Class::Compile,
            text.trim_end_matches(" has this __file__ attribute:"),
            Vec::new(),
        )
    });
    mismatch.or_else(|| python::traceback(lines)).unwrap_or_default()
}

/// pytest names the type of a failed `assert` in some styles only.
fn message(text: &str) -> String {
    if text.starts_with("assert ") { format!("AssertionError: {text}") } else { text.to_owned() }
}
