//! Mocha, with any of the reporters that end in its list of failures.

use super::scan::{Block, GAP, block, indent, number, numbered};
use super::{Problem, Reading, Test, javascript};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    // The suites above this line, each with its indentation.
    let mut suites: Vec<(usize, &str)> = Vec::new();
    // The failures that the last tally counts, and how many have been read. They come below it.
    let mut counted = 0;
    let mut named = 0;
    for (at, line) in lines.iter().enumerate() {
        let below = &lines[at + 1..];
        let text = line.trim_start();
        if *line == GAP {
            suites.clear();
        } else if let Some(passed) = total(line, " passing (") {
            reading.has_unread |= named < counted;
            let rest = block(&below[..below.len().min(3)], |line| line.is_empty());
            let of = |word| rest.lines.iter().find_map(|line| total(line, word)).unwrap_or(0);
            (counted, named) = (of(" failing"), 0);
            reading.add_counts(passed + counted, of(" pending"));
            reading.add_tally(counted, counted);
            if counted == 0 && below.get(rest.lines.len()) == Some(&GAP) {
                reading.has_unread = true;
            } else {
                reading.add_verdict(counted == 0);
            }
            suites.clear();
        } else if let Some(first) = numbered(line, 2).filter(|_| named < counted) {
            let ends =
                |line: &str| numbered(line, 2).is_some() || total(line, " passing (").is_some();
            let problem = failure(first, block(below, ends));
            named += usize::from(problem.is_some());
            reading.problems.extend(problem);
        } else if named >= counted && indent(line) >= 2 {
            while suites.pop_if(|(depth, _)| *depth >= indent(line)).is_some() {}
            let test = |name| Test::new(None, suites.iter().map(|it| it.1).chain([name]), "");
            match text.split_once(' ') {
                Some(("✔" | "✓" | "√", name)) => {
                    reading.passed.push(test(javascript::untimed(name)))
                }
                Some(("-", name)) => reading.skipped.push(test(name)),
                _ => suites.push((indent(line), text)),
            }
        }
    }
    reading.has_unread |= named < counted;
    // The tests of a suite whose hook failed do not run.
    let is_hook = |test: &Test| test.name.contains("\" hook");
    reading.stopped_early = reading.problems.iter().flat_map(|it| &it.test).any(is_hook);
    reading.ran.is_some().then_some(reading)
}

/// The number in `  3 failing`.
fn total(line: &str, word: &str) -> Option<usize> {
    let (total, rest) = number(line.strip_prefix("  ")?)?;
    rest.starts_with(word).then_some(total as usize)
}

/// Each suite has a line of its own, and a colon ends the test's. Old versions have one line for all.
fn failure(first: &str, Block { lines, is_cut }: Block) -> Option<Problem> {
    let is_title = |(at, line): &(usize, &&str)| indent(line) == 7 + 2 * at;
    let more = lines.iter().enumerate().take_while(is_title).count();
    let mut titles = Vec::from_iter([first].into_iter().chain(lines[..more].iter().copied()));
    // A name that was made from a value may have line breaks.
    let rest = [titles.pop()?].into_iter().chain(lines[more..].iter().copied());
    let rest = Vec::from_iter(rest.take_while(|line| !line.is_empty()).map(str::trim));
    let breaks = rest.iter().position(|line| line.ends_with(':'))?;
    let name = rest[..=breaks].join(" ");
    let titles = titles.into_iter().map(str::trim_start);
    let test = Test::new(None, titles.chain(name.strip_suffix(':')), "");
    // The lines of the diff repeat the values of the message.
    let body = &lines[more + breaks..];
    let diff = body.iter().position(|line| line.trim_start() == "+ expected - actual");
    let mut problem = javascript::error_in(Block { lines: body, is_cut });
    if let Some(diff) = diff.filter(|at| !body[..*at].concat().contains('…')) {
        problem.message = javascript::message(&body[..diff]);
        problem.is_cut = false;
    }
    Some(problem.in_test(test))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_have_line_breaks() {
        let output = "  0 passing (2ms)\n  1 failing\n\n  1) Build\n       works with: {\n  \
                      arch: 'arm'\n}:\n     Error: no compiler\n      at run (lib/a.js:2:1)\n";
        let reading = read(&Vec::from_iter(output.lines())).unwrap();
        let problem = &reading.problems[0];
        assert_eq!(problem.test.as_ref().unwrap().name, "works with: { arch: 'arm' }");
        assert_eq!(problem.message, "Error: no compiler");
    }
}
