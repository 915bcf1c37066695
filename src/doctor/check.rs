//! The result of one check.

use itertools::Itertools;
use serde::Serialize;
use strum::Display;

use crate::base::Error;
use crate::render::quality::FullReport;
use crate::work::lifecycle::Lifecycle;

/// A summary counts the findings after this many, and does not quote them.
const MOST_IN_SUMMARY: usize = 5;

/// How bad the result of a check is. The order is from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Ok,
    Warning,
    Error,
}

/// One thing that is wrong, and what to do about it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Finding {
    pub problem: String,
    pub fix: String,
}

impl Finding {
    pub fn new(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { problem: problem.into(), fix: fix.into() }
    }
}

impl From<Error> for Finding {
    fn from(error: Error) -> Self {
        Self::new(error.message, error.hint)
    }
}

/// The result of one check, as `doctor` replies with it.
#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Severity,
    pub summary: String,
    details: Details,
    /// The fixes of all findings; empty if there are none.
    pub recommended_action: String,
}

#[derive(Serialize)]
struct Details {
    findings: Vec<String>,
    #[serde(flatten)]
    extra: Option<ExtraDetails>,
}

/// The keys that some checks add to their details.
#[derive(Serialize)]
#[serde(untagged)]
pub enum ExtraDetails {
    Lifecycle(Lifecycle),
    Quality(Box<FullReport>),
    Agents { agents: Vec<&'static str> },
}

impl Check {
    /// With no findings the check is `ok`, and its summary is `if_ok`. With any, it has `severity`.
    pub fn new(
        name: &'static str,
        severity: Severity,
        if_ok: impl Into<String>,
        findings: impl IntoIterator<Item = Finding>,
    ) -> Self {
        let (problems, fixes): (Vec<_>, Vec<_>) =
            findings.into_iter().map(|finding| (finding.problem, finding.fix)).unzip();
        Self {
            name,
            status: if problems.is_empty() { Severity::Ok } else { severity },
            summary: if problems.is_empty() { if_ok.into() } else { summarize(&problems) },
            details: Details { findings: problems, extra: None },
            recommended_action: fixes.iter().unique().join("; "),
        }
    }

    /// A check that only states a fact.
    pub fn ok(name: &'static str, summary: impl Into<String>) -> Self {
        Self::new(name, Severity::Ok, summary, None)
    }

    pub fn with_details(mut self, extra: ExtraDetails) -> Self {
        self.details.extra = Some(extra);
        self
    }
}

fn summarize(problems: &[String]) -> String {
    let quoted = problems.iter().take(MOST_IN_SUMMARY).join("; ");
    match problems.len().saturating_sub(MOST_IN_SUMMARY) {
        0 => quoted,
        more => format!("{quoted}; and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_quotes_five_findings_and_each_fix_once() {
        let findings = (1..=7).map(|n| Finding::new(n.to_string(), if n < 7 { "a" } else { "b" }));
        let check = Check::new("name", Severity::Error, "fine", findings);
        assert_eq!(check.status, Severity::Error);
        assert_eq!(check.summary, "1; 2; 3; 4; 5; and 2 more");
        assert_eq!(check.recommended_action, "a; b");
        assert_eq!(check.details.findings.len(), 7);
    }

    #[test]
    fn a_check_with_no_findings_is_ok() {
        let check = Check::new("name", Severity::Error, "fine", None);
        assert_eq!(
            serde_json::to_string(&check).unwrap(),
            r#"{"name":"name","status":"ok","summary":"fine","details":{"findings":[]},"recommended_action":""}"#
        );
    }
}
