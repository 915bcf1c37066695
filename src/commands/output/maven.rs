//! Maven with Surefire or Failsafe. Its compiler errors are read by `javac`.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::scan::{Block, GAP, block, identifier, labelled, number, starts_with_any};
use super::{Class, Frame, Problem, Reading, Test, java};

/// Before version 2.20, Surefire's own lines have none of these.
const LEVELS: &[&str] = &["[INFO]", "[WARNING]", "[ERROR]"];
const FAILURE_LISTS: &[&str] = &["Failed tests:", "Tests in error:", "Failures:", "Errors:"];
const FLAKY_LISTS: &[&str] = &["Flaked tests:", "Flakes:"];

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    let mut class = "";
    // Where the problems of the current module start, and whether its total is still to come.
    let mut start = 0;
    let mut awaits_total = false;
    // The module's first line, unless some of its lines are missing.
    let mut first = None;
    let mut last_total = 0;
    let mut has_level = false;
    for (at, line) in lines.iter().enumerate() {
        let text = without_level(line);
        if *line == GAP {
            (class, first) = ("", None);
        } else if is_start(line) {
            first = Some(at);
        } else if matches!(text, "BUILD SUCCESS" | "BUILD FAILURE") && text != *line {
            reading.add_verdict(text == "BUILD SUCCESS");
            if text == "BUILD SUCCESS" {
                reading.add_tally(0, 0);
                awaits_total = false;
            }
        } else if text == "Tests are skipped." {
            reading.add_counts(0, 0);
        } else if let Some(name) = text.strip_prefix("Running ").filter(|it| !it.contains(' ')) {
            class = name;
        } else if is_total(line) {
            let module = &lines[std::mem::replace(&mut last_total, at)..at];
            read_lists(module, start, first.take().is_some(), &mut reading);
            let skipped = labelled(text, "Skipped: ");
            reading.add_counts(labelled(text, "run: ").saturating_sub(skipped), skipped);
            let failed = labelled(text, "Failures: ") + labelled(text, "Errors: ");
            reading.add_verdict(failed == 0);
            // A test that is tried again has a report for each try.
            let named = reading.problems[start..].iter().map(|it| &it.test).unique().count();
            reading.add_tally(failed, named);
            (start, awaits_total) = (reading.problems.len(), false);
        } else if text.starts_with("Tests run: ") {
            class = text.rsplit_once("- in ").map_or(class, |(_, name)| name);
            awaits_total = true;
            reading.groups.extend(Some(class.to_owned()).filter(|name| !name.is_empty()));
        } else if let Some(title) = heading(text) {
            has_level |= text != *line;
            let ends = |line: &str| {
                starts_with_any(line, LEVELS)
                    || starts_with_any(line, &["Running ", "Results :", "Tests run: "])
                    || heading(line).is_some()
            };
            let report = block(&lines[at + 1..], ends);
            let problem = match report.lines {
                [heading, lines @ ..] => java::exception(heading, Block { lines, ..report }),
                [] => Problem::default(),
            };
            reading.problems.push(problem.in_test(test(class, title)));
        }
    }
    reading.has_unread |= awaits_total || start < reading.problems.len();
    (reading.succeeded.is_some() || !reading.groups.is_empty() || has_level).then_some(reading)
}

fn without_level(line: &str) -> &str {
    LEVELS.iter().find_map(|level| line.strip_prefix(level)).map_or(line, str::trim_start)
}

pub fn is_start(line: &str) -> bool {
    without_level(line).trim_start() == "T E S T S"
}

/// Each class has such a line too, with its time.
pub fn is_total(line: &str) -> bool {
    let text = without_level(line);
    text.starts_with("Tests run: ") && text.contains(", Errors: ") && !text.contains("Time elapsed")
}

/// The title in `refunds(com.shop.CartTest)  Time elapsed: 0.01 sec  <<< FAILURE!`.
fn heading(text: &str) -> Option<&str> {
    let has_failed = text.ends_with("<<< FAILURE!") || text.ends_with("<<< ERROR!");
    Some(text.split_once(" Time elapsed").filter(|_| has_failed)?.0.trim_end_matches([' ', '-']))
}

/// Reads the lists above a module's total. Their messages are shortened and they may not tell a
/// test's cases apart, so they name the failures only where Surefire has sent its reports to files.
fn read_lists(module: &[&str], start: usize, is_whole: bool, reading: &mut Reading) {
    let needs_failures = is_whole && reading.problems.len() == start;
    let mut flaky = FxHashSet::default();
    let mut list = "";
    for line in module {
        let text = without_level(line);
        let title = FAILURE_LISTS.iter().chain(FLAKY_LISTS).find(|it| text.starts_with(**it));
        list = title.copied().unwrap_or(list);
        let is_entry = title.is_some() || line.starts_with("  ") || text != *line;
        let text = text.strip_prefix(list).unwrap_or(text).trim_start();
        if FLAKY_LISTS.contains(&list) {
            flaky.extend(entry(text).and_then(|problem| problem.test).map(|test| test.name));
        } else if !list.is_empty() && needs_failures && is_entry {
            reading.problems.extend(entry(text));
            reading.has_unread = true;
        }
    }
    reading.move_to_flaky(start, |test| flaky.contains(&test.name));
}

/// From `refunds(com.shop.CartTest): text`, `CartTest.refunds:7 text` or `CartTest.shares:8->share:3 » Type text`.
fn entry(text: &str) -> Option<Problem> {
    let (first, rest) = identifier(text)?;
    let (test, frames, message) = if rest.starts_with(['.', '>', '$']) {
        let (title, message) = text.split_once(' ').unwrap_or((text, ""));
        let (path, line) = title.split_once(':').unwrap_or((title, ""));
        let test = test("", path.rsplit('>').next()?);
        let class = test.scope.last().filter(|class| class.starts_with(char::is_uppercase))?;
        let frame = number(line).map(|(line, _)| Frame::new(&format!("{class}.java"), line));
        let frames = Vec::from_iter(frame.map(|frame| frame.inside(&test.name)));
        (test, frames, message.trim_start_matches("» "))
    } else {
        let (title, message) =
            text.split_once("): ").unwrap_or((text.strip_suffix(')').unwrap_or(""), ""));
        let (method, class) = title.rsplit_once('(')?;
        // TestNG goes on with ` on instance …`.
        let method = if rest.starts_with(" on instance ") { first } else { method };
        let is_test = rest.starts_with(['(', '[']) || method == first;
        (Some(java::test(class, method)).filter(|_| is_test)?, Vec::new(), message)
    };
    Some(Problem { is_cut: true, ..Problem::new(Class::Test, message, frames) }.in_test(test))
}

/// Surefire 3 puts the class before the method; Surefire 2 puts it after, or leaves it out.
fn test(class: &str, title: &str) -> Test {
    let method = title.find(['(', '{', '[']).unwrap_or(title.len());
    let owner = title.strip_suffix(')').and_then(|title| title.rsplit_once('('));
    let owner = owner.filter(|(_, owner)| {
        *owner == class || (owner.contains('.') && !owner.contains([',', ' ']))
    });
    match (title[..method].rfind('.').filter(|_| !title[..method].contains(' ')), owner) {
        (Some(dot), _) => java::test(&title[..dot], &title[dot + 1..]),
        (None, Some((method, owner))) => {
            java::test(owner, method.split(" on instance ").next().unwrap_or(method))
        }
        (None, None) => java::test(class, title),
    }
}
