//! What the viewers in a command line, such as `tail` and `grep`, may have kept from its output.

use regex::RegexBuilder;

use super::pipeline::{Operator, Part};
use super::shell::Step;

/// An agent trims the blank lines around an output, so a limit may have been reached by that many
/// lines more than are left.
const TRIMMED_LINES: usize = 3;
/// What `head` and `tail` show unless they are told.
const DEFAULT_LINES: usize = 10;

/// What may be missing from an output.
#[derive(Debug, Default)]
pub struct Filters {
    pub cuts_start: bool,
    pub cuts_end: bool,
    /// Whether the first or the last line may be a fragment.
    pub splits_first_line: bool,
    pub splits_last_line: bool,
    /// Whether any line may have been changed or dropped, as by `sed` or `cut`.
    pub rewrites: bool,
    greps: Vec<Step>,
}

impl Filters {
    /// Those of the viewers that get the output of `parts`, which came to `lines` lines.
    pub fn new(parts: &[Part], lines: usize) -> Self {
        let mut filters = Self::default();
        let mut viewers = Vec::new();
        let mut is_in_file = false;
        let mut is_unseen = false;
        for pipeline in parts.split_inclusive(|part| part.operator() != Operator::Pipe) {
            if pipeline.iter().any(|part| !part.step.is_viewer()) {
                viewers.extend(&pipeline[1..]);
                is_unseen |= pipeline.iter().any(Part::writes_file);
                is_in_file |= is_unseen;
            } else if is_in_file && !pipeline[0].step.only_prints() {
                viewers.extend(pipeline);
                is_unseen = false;
            }
        }
        // A limit was not reached if the output is shorter, unless a later filter made it so.
        for viewer in viewers.into_iter().rev() {
            filters.add(&viewer.step, if filters.cuts() { usize::MAX } else { lines });
        }
        filters.cuts_start |= is_unseen;
        filters
    }

    pub fn cuts(&self) -> bool {
        self.cuts_start || self.cuts_end || self.picks_lines()
    }

    pub fn picks_lines(&self) -> bool {
        self.rewrites || !self.greps.is_empty()
    }

    /// Whether such a line would be shown, if it lay between the cuts at the start and the end.
    pub fn lets_through(&self, line: &str) -> bool {
        !self.rewrites && self.greps.iter().all(|grep| matches(grep, line) == Some(true))
    }

    fn add(&mut self, step: &Step, lines: usize) {
        let may_cut =
            || limit(step).is_none_or(|limit| lines.saturating_add(TRIMMED_LINES) >= limit);
        match step.program.as_str() {
            "cat" | "tee" | "less" | "more" | "bat" => {}
            "tail" => {
                self.cuts_start |= may_cut();
                self.splits_first_line |= counts_bytes(step);
            }
            "head" => {
                self.cuts_end |= may_cut();
                self.splits_last_line |= counts_bytes(step);
            }
            "grep" | "egrep" | "fgrep" | "rg" => self.greps.push(step.clone()),
            _ => self.rewrites = true,
        }
    }
}

fn counts_bytes(step: &Step) -> bool {
    step.arguments.iter().any(|word| word.starts_with("-c") || word.starts_with("--bytes"))
}

/// How many lines `head` or `tail` shows at most. `None` if it counts from the other end.
fn limit(step: &Step) -> Option<usize> {
    let digits = |text: &str| text.parse().ok().filter(|_| !text.starts_with('+'));
    let mut words = step.arguments.iter().skip_while(|word| !word.starts_with(['-', '+']));
    match words.next().map(String::as_str) {
        None => Some(DEFAULT_LINES),
        Some("-n" | "--lines") => digits(words.next()?),
        Some(flag) => digits(["--lines=", "-n", "-"].iter().find_map(|it| flag.strip_prefix(it))?),
    }
}

/// Whether grep prints a line. `None` where it has a flag or a pattern that is not understood here.
fn matches(grep: &Step, line: &str) -> Option<bool> {
    let mut letters = String::new();
    let mut patterns = Vec::new();
    let mut plain = Vec::new();
    let mut words = grep.arguments.iter();
    while let Some(word) = words.next() {
        match word.as_str() {
            "-e" => patterns.push(words.next()?),
            "-A" | "-B" | "-C" => drop(words.next()),
            flag if flag.starts_with("--color") || flag == "--line-buffered" => {}
            flag if flag.starts_with('-') => letters.push_str(&flag[1..]),
            _ => plain.push(word),
        }
    }
    if !letters.chars().all(|c| "EFivaABC".contains(c) || c.is_ascii_digit()) {
        return None;
    }
    if patterns.is_empty() {
        patterns.push(plain.first()?);
    }
    let is_extended = letters.contains('E') || ["egrep", "rg"].contains(&grep.program.as_str());
    let mut is_found = false;
    for pattern in patterns {
        let pattern = match pattern {
            _ if letters.contains('F') || grep.program == "fgrep" => regex::escape(pattern),
            _ if is_extended => pattern.clone(),
            _ => extended(pattern),
        };
        let pattern = RegexBuilder::new(&pattern).case_insensitive(letters.contains('i')).build();
        is_found |= pattern.ok()?.is_match(line);
    }
    Some(is_found != letters.contains('v'))
}

/// A basic regular expression escapes the operators that an extended one writes plainly.
fn extended(basic: &str) -> String {
    let mut pattern = String::new();
    for c in basic.chars() {
        if "|(){}?+".contains(c) {
            if pattern.ends_with('\\') {
                pattern.pop();
            } else {
                pattern.push('\\');
            }
        }
        pattern.push(c);
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::pipeline::parts;

    #[test]
    fn a_limit_that_was_not_reached_cuts_nothing() {
        for (line, cuts) in [
            ("pytest | tail -50", false),
            ("pytest | head -n 50 | tee log", false),
            ("pytest > log; cat log", false),
            ("pytest | tail -20", true),
            ("pytest | tail", true),
            ("pytest | tail -n +50", true),
            ("pytest | head -n -50", true),
            ("pytest > log; tail -5 log", true),
            ("pytest > log; echo done", true),
        ] {
            assert_eq!(Filters::new(&parts(line), 20).cuts(), cuts, "{line}");
        }
        assert!(Filters::new(&parts("pytest | head -50 | grep x"), 20).cuts_end);
    }

    #[test]
    fn grep_lets_through_what_its_pattern_matches() {
        for (grep, shows) in [
            (r"grep 'ok\|FAIL'", true),
            ("grep -iE '^(ok|fail)' -A 3", true),
            ("grep -v 'no test files'", true),
            ("grep 'ok|FAIL'", false),
            ("grep -v FAIL", false),
            ("grep -m1 FAIL", false),
            ("sed s/a/b/", false),
        ] {
            let filters = Filters::new(&parts(&format!("go test | {grep}")), 1);
            assert_eq!(filters.lets_through("FAIL\tshop\t0.1s"), shows, "{grep}");
        }
    }
}
