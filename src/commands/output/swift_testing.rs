//! Swift Testing, which `swift test` runs after XCTest.

use rustc_hash::FxHashMap;

use super::scan::{between, count, place};
use super::{Class, Problem, Reading, Test};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    // Tests run at once, so the first issue of each is kept until its result.
    let mut issues: FxHashMap<&str, Problem> = FxHashMap::default();
    // The tally counts issues, and not tests.
    let mut read = 0;
    for line in lines {
        // The mark differs between systems.
        let marked = line.split_once(' ').filter(|(mark, _)| mark.chars().count() == 1);
        let Some(text) = marked.and_then(|(_, text)| text.trim_start().strip_prefix("Test "))
        else {
            continue;
        };
        let issues_in =
            |text: &str| count(text, &["issue", "issues"]).saturating_sub(count(text, &["known"]));
        if let Some(counts) = text.strip_prefix("run with ") {
            let has_failed = counts.contains(" failed after ");
            reading.add_counts(count(counts, &["test", "tests"]), 0);
            reading.add_verdict(!has_failed);
            let unseen = issues_in(counts).saturating_sub(std::mem::take(&mut read));
            let named = reading.problems.len();
            reading.add_tally(if has_failed { named + unseen } else { 0 }, named);
        } else if let Some((title, rest)) = text.split_once(" recorded an issue ") {
            let placed = rest.match_indices("at ").find_map(|(at, _)| place(&rest[at + 3..]));
            if let Some((frame, message)) = placed {
                let issue =
                    Problem::new(Class::Test, message.trim_start_matches(": "), vec![frame]);
                issues.entry(title).or_insert(issue);
            }
        } else if let Some((title, rest)) = text.rsplit_once(" failed after ") {
            let title = without_cases(title);
            read += issues_in(rest);
            reading.problems.push(issues.remove(title).unwrap_or_default().in_test(test(title)));
        } else if let Some((title, _)) = text.rsplit_once(" passed after ") {
            reading.passed.push(test(without_cases(title)));
        } else if let Some((title, _)) = text.split_once(" skipped") {
            reading.skipped.push(test(title));
        }
    }
    reading.has_unread |= reading.tallies == 0;
    reading.lists_passes = true;
    (reading.succeeded.is_some() || !reading.problems.is_empty()).then_some(reading)
}

fn without_cases(title: &str) -> &str {
    let counted = title.rsplit_once(" with ").filter(|(_, rest)| rest.contains(" test case"));
    counted.map_or(title, |(title, _)| title)
}

/// From `refunds(amount:)` or a display name in quotes.
fn test(title: &str) -> Test {
    let name = between(title, "\"", "\"").or_else(|| title.split('(').next());
    Test::new(None, name, "")
}
