//! Maven with Surefire or Failsafe. Its compiler errors are read by `javac`.

use itertools::Itertools;

use super::scan::{Block, GAP, block, labelled, starts_with_any};
use super::{Problem, Reading, Test, java};

const LEVELS: &[&str] = &["[INFO]", "[WARNING]", "[ERROR]"];

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    let mut class = "";
    // Where the problems of the current module start, and whether its total is still to come.
    let mut start = 0;
    let mut awaits_total = false;
    for (at, line) in lines.iter().enumerate() {
        if *line == GAP {
            class = "";
        }
        let Some(text) = LEVELS.iter().find_map(|level| line.strip_prefix(level)) else { continue };
        let text = text.trim_start();
        if matches!(text, "BUILD SUCCESS" | "BUILD FAILURE") {
            reading.add_verdict(text == "BUILD SUCCESS");
            if text == "BUILD SUCCESS" {
                reading.add_tally(0, 0);
                awaits_total = false;
            }
        } else if text == "Tests are skipped." {
            reading.add_counts(0, 0);
        } else if text.starts_with("Tests run: ") {
            // Each class has such a line, and the module's total names none.
            if let Some((_, name)) = text.rsplit_once("- in ") {
                class = name;
                awaits_total = true;
                reading.groups.push(name.to_owned());
            } else if !text.contains("Time elapsed") {
                let skipped = labelled(text, "Skipped: ");
                reading.add_counts(labelled(text, "run: ").saturating_sub(skipped), skipped);
                let failed = labelled(text, "Failures: ") + labelled(text, "Errors: ");
                reading.add_verdict(failed == 0);
                // A test that is tried again has a report for each try.
                let named = reading.problems[start..].iter().map(|it| &it.test).unique().count();
                reading.add_tally(failed, named);
                (start, awaits_total) = (reading.problems.len(), false);
            }
        } else if (text.ends_with("<<< FAILURE!") || text.ends_with("<<< ERROR!"))
            && let Some((title, _)) = text.split_once(" Time elapsed")
        {
            let report = block(&lines[at + 1..], |it| starts_with_any(it, LEVELS));
            let problem = match report.lines {
                [heading, lines @ ..] => java::exception(heading, Block { lines, ..report }),
                [] => Problem::default(),
            };
            reading.problems.push(problem.in_test(test(class, title.trim_end_matches([' ', '-']))));
        }
    }
    reading.has_unread |= awaits_total || start < reading.problems.len();
    let has_tests = !reading.groups.is_empty() || !reading.problems.is_empty();
    (reading.succeeded.is_some() || has_tests).then_some(reading)
}

/// Surefire 3 puts the class before the method; Surefire 2 puts it after, or leaves it out.
fn test(class: &str, title: &str) -> Test {
    let method = title.find(['(', '{', '[']).unwrap_or(title.len());
    match title[..method].rfind('.') {
        Some(dot) => java::test(&title[..dot], &title[dot + 1..]),
        None => java::test(class, title.strip_suffix(&format!("({class})")).unwrap_or(title)),
    }
}
