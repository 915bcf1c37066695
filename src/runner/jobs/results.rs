//! What a job produces besides edits: the gate's result, a review's findings, a research report.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::base::Result;
use crate::store::fields::Fields;

/// The check that decides whether a job's work is acceptable: the build and tests, or a review.
#[derive(Clone, Serialize, Deserialize)]
pub struct Gate {
    pub status: GateStatus,
    /// Empty for a review.
    pub commands: Vec<String>,
    /// The end of the failed command's output, or the count of a review's findings.
    pub detail: String,
}

/// How a gate ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum GateStatus {
    Passed,
    Failed,
    /// There was nothing to run.
    Skipped,
    /// Written by another version of aictx.
    #[serde(untagged)]
    #[strum(default)]
    Other(String),
}

/// A fault that a review found. This is also the shape in which the model reports it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub severity: Severity,
    #[serde(default)]
    pub file: Option<String>,
    #[serde(default, deserialize_with = "line_or_none")]
    pub line: Option<u32>,
    #[serde(alias = "message")]
    pub body: String,
    /// The name of the pass that found it.
    #[serde(default)]
    pub pass: String,
    /// The id of its record.
    #[serde(default)]
    pub id: String,
}

/// A model may write `-1` or `"12"` for a line, and that must not fail the whole pass.
fn line_or_none<'de, D: Deserializer<'de>>(given: D) -> Result<Option<u32>, D::Error> {
    Ok(Value::deserialize(given)?.to_string().trim_matches('"').parse().ok())
}

/// How serious a finding is.
#[derive(
    Debug, Clone, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
    Info,
    /// A word of the model's own, such as `critical`.
    #[serde(untagged)]
    #[strum(default)]
    Other(String),
}

impl Severity {
    /// Any severity that is not known to be mild fails the gate.
    pub(super) fn blocks(&self) -> bool {
        !matches!(self, Self::Warning | Self::Info)
    }

    /// Lower is more serious.
    pub(super) fn rank(&self) -> u8 {
        match self {
            Self::Error | Self::Other(_) => 0,
            Self::Warning => 1,
            Self::Info => 2,
        }
    }
}

/// The JSON object that a model answered a research job with. It is kept whole, with any fields that
/// the model added.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ResearchReport(Value);

/// A page that a research report cites.
pub struct ReportSource {
    pub title: String,
    pub url: String,
}

impl ResearchReport {
    /// `None` unless it has at least one source, and each has a URL.
    pub(super) fn from_answer(object: Value) -> Option<Self> {
        let sources = object["sources"].as_array()?;
        let is_sourced =
            !sources.is_empty() && sources.iter().all(|source| source["url"].is_string());
        is_sourced.then_some(Self(object))
    }

    pub(super) fn summary(&self) -> &str {
        self.0["summary"].as_str().unwrap_or_default()
    }

    pub fn findings(&self) -> Vec<String> {
        Fields(&self.0).texts("findings")
    }

    pub fn sources(&self) -> impl Iterator<Item = ReportSource> {
        Fields(&self.0).items("sources").iter().map(|source| ReportSource {
            title: Fields(source).text("title"),
            url: Fields(source).text("url"),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_unknown_severity_is_kept_and_blocks() {
        let given = json!({"severity": "critical", "line": "12", "message": "Overflows"});
        let finding = Finding::deserialize(given).unwrap();
        assert_eq!(finding.line, Some(12));
        assert!(finding.severity.blocks());
        assert_eq!(finding.severity.to_string(), "critical");
        assert_eq!(json!([finding.severity, Severity::Info]), json!(["critical", "info"]));
    }

    #[test]
    fn a_report_needs_a_url_for_each_source() {
        let is_report = |object| ResearchReport::from_answer(object).is_some();
        assert!(is_report(json!({"sources": [{"url": "https://example.com"}]})));
        assert!(!is_report(json!({"sources": [{"title": "Somewhere"}]})));
        assert!(!is_report(json!({"sources": []})));
    }
}
