//! `bun test`.

use rustc_hash::FxHashSet;

use super::scan::{GAP, block, has_extension, number};
use super::{Class, Problem, Reading, Test, javascript};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    let mut file = None;
    // An error comes above its test's result, and so after the result before that.
    let mut printed = 0;
    // A long run lists its failures again at the end.
    let mut titles = FxHashSet::default();
    let mut in_list = false;
    let mut is_bun = false;
    let mut start = 0;
    let mut counts = [None; 3];
    for (at, line) in lines.iter().enumerate() {
        let below = &lines[at + 1..];
        is_bun |= line.starts_with("bun test v") || line.starts_with("(fail) ");
        if *line == GAP {
            (file, printed, counts) = (None, at + 1, [None; 3]);
        } else if let Some(path) = suite(line) {
            reading.groups.push(path.to_owned());
            (file, printed) = (Some(path), at + 1);
        } else if line.ends_with(" tests failed:") || line.ends_with(" tests skipped:") {
            (file, in_list) = (None, true);
        } else if *line == "# Unhandled error between tests" {
            let body = block(below.get(1..).unwrap_or_default(), |it| it.starts_with("-----"));
            let problem = error(body.lines).unwrap_or_else(|| javascript::error_in(body));
            reading.problems.push(Problem { class: Class::Compile, ..problem });
        } else if let Some((mark, title)) = result(line) {
            let test = Test::new(file, title.split(" > "), "");
            match mark {
                "(fail)" | "✗" if titles.insert(title) || !in_list => {
                    let reason = below.first().and_then(|next| next.strip_prefix("  ^ "));
                    let reason = reason.map(|it| Problem::new(Class::Test, it, Vec::new()));
                    let problem = reason.or_else(|| error(&lines[printed..at]));
                    reading.problems.push(problem.unwrap_or_default().in_test(test));
                }
                _ if in_list => {}
                "(pass)" | "✓" => reading.passed.push(test),
                _ => reading.skipped.push(test),
            }
            printed = at + 1;
        } else if let Some((count, word)) = line.strip_prefix(' ').and_then(number) {
            let index = [" pass", " fail", " skip", " todo"].iter().position(|it| *it == word);
            if let Some(total) = index.map(|index| &mut counts[index.min(2)]) {
                *total = Some(total.unwrap_or(0) + count as usize);
            }
        } else if is_end(line) {
            is_bun = true;
            let [passed, failed, skipped] = std::mem::take(&mut counts);
            let Some(failed) = failed else { continue };
            reading.add_counts(passed.unwrap_or(0) + failed, skipped.unwrap_or(0));
            reading.add_verdict(failed == 0);
            reading.add_tally(failed, reading.problems.len() - start);
            (start, in_list) = (reading.problems.len(), false);
        }
    }
    reading.has_unread |= start < reading.problems.len();
    is_bun.then_some(reading)
}

pub fn is_end(line: &str) -> bool {
    line.starts_with("Ran ") && line.contains(" across ") && line.ends_with("s]")
}

fn suite(line: &str) -> Option<&str> {
    let path = line.trim_start_matches("::group::").strip_suffix(':')?;
    (has_extension(path, javascript::EXTENSIONS) && !path.contains([':', ' '])).then_some(path)
}

/// The mark and the title in `(fail) refund > turns the sign [0.15ms]`.
fn result(line: &str) -> Option<(&str, &str)> {
    let (mark, title) = line.split_once(' ')?;
    let timed = title.rsplit_once(" [").filter(|(_, time)| time.ends_with("s]"));
    ["(pass)", "(fail)", "(skip)", "(todo)", "✓", "✗", "»", "✎"]
        .contains(&mark)
        .then(|| (mark, timed.map_or(title, |(title, _)| title)))
}

/// The error below the last quoted source. What is above that was only printed.
fn error(lines: &[&str]) -> Option<Problem> {
    let caret = lines.iter().rposition(|line| line.trim_start() == "^")?;
    let problem = javascript::error(&lines[caret + 1..]);
    let message = problem.message.trim_start_matches("error: ").to_owned();
    Some(Problem { message, ..problem })
}
