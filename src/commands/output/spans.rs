//! The stretches of an output in which a runner's tests are running or being reported. A test may
//! print anything there, such as a compiler's message or another runner's report, so only that
//! runner's reader sees them.

use std::borrow::Cow;
use std::ops::Range;

use super::scan::starts_with_any;
use super::{
    bun, ctest, go_test, libtest, maven, minitest, nextest_bounds, phpunit, playwright, pytest,
    xctest,
};

/// The readers that see a kind of span, and the lines that open and close one.
type Bounds = (&'static [&'static str], fn(&str) -> bool, fn(&str) -> bool);

const BOUNDS: &[Bounds] = &[
    (&["pytest"], pytest::opens_span, pytest::closes_span),
    (&["nextest", "cargo test"], nextest_bounds::is_start, nextest_bounds::is_summary),
    (
        &["nextest", "cargo test"],
        |line| libtest::announcement(line).is_some(),
        |line| line.starts_with("test result: "),
    ),
    (&["go test"], |line| line.starts_with("=== RUN "), |line| go_test::trailer(line).is_some()),
    (&["maven"], maven::is_start, maven::is_total),
    (
        &["vitest"],
        |line| starts_with_any(line, &[" RUN  v", " DEV  v", " RERUN "]),
        |line| line.starts_with(" Test Files "),
    ),
    (&["playwright"], playwright::is_start, |line| playwright::outcome(line).is_some()),
    (&["bun"], |line| line.starts_with("bun test v"), bun::is_end),
    (&["minitest"], |line| line == "# Running:", minitest::is_tally),
    (&["phpunit"], |line| line.starts_with("PHPUnit ") && line.contains(" by "), phpunit::is_tally),
    (&["ctest"], ctest::is_start, ctest::is_tally),
    (
        &["googletest"],
        |line| line.starts_with("[==========] Running "),
        |line| line.starts_with("[==========] ") && line.contains(" ran."),
    ),
    (
        &["xctest"],
        |line| xctest::result(line).is_some_and(|(_, status)| status == "started"),
        |line| xctest::result(line).is_some(),
    ),
];

/// The spans of one output, each without the lines that open and close it.
#[derive(Default)]
pub struct Spans(Vec<(Range<usize>, &'static [&'static str])>);

impl Spans {
    /// A span that is never closed is none, since its runner may have died and others followed.
    pub fn new(lines: &[&str]) -> Self {
        let mut spans = Vec::new();
        let mut kinds: Vec<&Bounds> = BOUNDS.iter().collect();
        let mut at = 0;
        while let Some(line) = lines.get(at) {
            at += 1;
            let Some(kind) = kinds.iter().position(|(_, opens, _)| opens(line)) else { continue };
            let (readers, _, closes) = kinds[kind];
            match lines[at..].iter().position(|line| closes(line)) {
                Some(length) => {
                    spans.push((at..at + length, *readers));
                    at += length + 1;
                }
                None => _ = kinds.remove(kind),
            }
        }
        Self(spans)
    }

    /// The lines with those of other readers' spans made empty.
    pub fn seen_by<'a, 'b>(&self, reader: &str, lines: &'a [&'b str]) -> Cow<'a, [&'b str]> {
        let mut seen = Cow::Borrowed(lines);
        for (range, _) in self.0.iter().filter(|(_, readers)| !readers.contains(&reader)) {
            seen.to_mut()[range.clone()].fill("");
        }
        seen
    }
}
