//! The summary of node's test runner, which has one count on each line under both reporters.

use super::Reading;
use super::scan::number;

/// The counts so far. A cut or a filter may have left only some of them.
#[derive(Default)]
pub struct Summary {
    /// The sum of the `tests` lines, and of the lines that divide them up.
    tests: usize,
    divided: usize,
    /// `None` until a `fail` line is seen.
    failed: Option<usize>,
}

impl Summary {
    /// Takes in a line such as `pass 4`, and returns whether it is the one that counts failures.
    pub fn add(&mut self, line: &str, reading: &mut Reading) -> bool {
        let Some((label, rest)) = line.split_once(' ') else { return false };
        let Some((total, "")) = number(rest) else { return false };
        let total = total as usize;
        match label {
            "tests" => {
                self.tests += total;
                return false;
            }
            "pass" => reading.add_counts(total, 0),
            "skipped" | "todo" => reading.add_counts(0, total),
            "fail" | "cancelled" => {
                reading.add_counts(total, 0);
                if label == "fail" || total > 0 {
                    self.failed = Some(self.failed.unwrap_or(0) + total);
                }
            }
            _ => return false,
        }
        self.divided += total;
        label == "fail"
    }

    /// Whether the counts show that more tests failed than `named`, or are missing.
    pub fn exceeds(&self, named: usize) -> bool {
        self.failed.is_none_or(|failed| named < failed)
    }

    /// Compares the counts with the failures that were read.
    pub fn finish(self, reading: &mut Reading) {
        let Some(failed) = self.failed else { return };
        reading.add_tally(failed, reading.problems.len());
        // The tests that are not accounted for may have been cancelled.
        let is_whole = self.tests <= self.divided;
        reading.has_unread |= !is_whole;
        if is_whole || failed > 0 {
            reading.add_verdict(failed == 0);
        }
    }
}
