//! Whether work succeeded, where its caller does not say.

use super::failure;
use crate::base::{Error, RepoPath, Result, Time, limits, text, words};
use crate::work::test_runs::TestRuns;
use crate::workspace::Context;

/// A summary that opens with one of these may well be of a failure.
const DOUBTFUL_OPENINGS: [&str; 20] = [
    "fail",
    "fails",
    "failed",
    "failure",
    "could not",
    "couldn t",
    "cannot",
    "can t",
    "did not",
    "didn t",
    "does not",
    "doesn t",
    "unable",
    "gave up",
    "giving up",
    "stuck",
    "blocked",
    "wip",
    "still",
    "tried",
];

/// Where a status came from that nobody stated.
pub enum Inferred {
    /// This test command passed on the code as it is.
    TestPassed(String),
    TestFailed(String),
    /// No test was seen, so the work is kept as a handoff, and neither as a strategy nor as a failure.
    Unknown,
}

impl Inferred {
    /// It fails where tests passed and something else speaks against a success. `began` is when the
    /// work began, if that is known.
    pub(super) fn find(
        context: &Context,
        summary: &str,
        edited: &[RepoPath],
        began: Option<Time>,
    ) -> Result<Self> {
        let runs = match began {
            Some(began) if edited.is_empty() => TestRuns::since(context, began),
            _ => TestRuns::after_edits(context, edited),
        };
        let refuse = |doubt: String| {
            let hint = "add --status success or --status failure; nothing was recorded";
            Err(Error::usage(format!("no status was given, and {doubt}"), hint))
        };
        let Some(latest) = runs.first().map(|run| run.command.clone()) else {
            return Ok(Self::Unknown);
        };
        if runs.iter().all(|run| !run.passed) {
            return Ok(Self::TestFailed(latest));
        }
        if let Some(failed) = runs.iter().find(|run| !run.passed) {
            let command = text::line(&failed.command, limits::ECHO);
            return refuse(format!("some tests passed, but `{command}` failed"));
        }
        if let Some(opening) = doubtful_opening(summary) {
            return refuse(format!("a summary that starts with \"{opening}\" may be of a failure"));
        }
        if let Some(record) = failure::observed_since(context, began)?.first() {
            let summary = text::line(&record.latest.summary, limits::ECHO);
            return refuse(format!("this failure has not been seen to pass: {summary}"));
        }
        Ok(Self::TestPassed(latest))
    }

    pub fn is_success(&self) -> bool {
        matches!(self, Self::TestPassed(_))
    }

    /// The status, as the reply names it.
    pub fn status(&self) -> &'static str {
        match self {
            Self::TestPassed(_) => "success",
            Self::TestFailed(_) => "failure",
            Self::Unknown => "unknown",
        }
    }

    /// Its name in the reply.
    pub fn source(&self) -> &'static str {
        match self {
            Self::TestPassed(_) | Self::TestFailed(_) => "test_run",
            Self::Unknown => "none",
        }
    }

    pub fn sentence(&self, cut: impl Fn(&str) -> String) -> String {
        match self {
            Self::TestPassed(test) => format!("taken as a success, because `{}` passed", cut(test)),
            Self::TestFailed(test) => format!("taken as a failure, because `{}` failed", cut(test)),
            Self::Unknown => "left open, because no test was seen; if it worked, repeat this with --status success".into(),
        }
    }
}

fn doubtful_opening(summary: &str) -> Option<&str> {
    let names = Vec::from_iter(words::names(summary).take(3).map(str::to_lowercase));
    let start = names.iter().skip_while(|word| words::is_in("i we it", word));
    let start: String = start.flat_map(|word| [word, " "]).collect();
    let opens = |opening: &&str| start.starts_with(&format!("{opening} "));
    DOUBTFUL_OPENINGS.into_iter().any(|it| opens(&it)).then(|| first_words(summary))
}

fn first_words(text: &str) -> &str {
    text.match_indices(' ').nth(2).map_or(text, |(end, _)| &text[..end])
}

#[cfg(test)]
mod tests {
    use super::doubtful_opening;

    #[test]
    fn only_the_opening_of_a_summary_raises_a_doubt() {
        assert_eq!(doubtful_opening("I couldn't get it to build"), Some("I couldn't get"));
        assert_eq!(doubtful_opening("Failed"), Some("Failed"));
        assert_eq!(doubtful_opening("Fixed the failed import"), None);
        assert_eq!(doubtful_opening("Failover now works"), None);
    }
}
