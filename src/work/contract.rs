//! What `resume` proposes, and how `finalize` judges the work against it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::test_runs::TestRun;
use crate::base::RepoPath;
use crate::commands::shell;
use crate::commands::test_command::TestCommand;
use crate::map::Role;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Contract {
    pub first_file: Option<RepoPath>,
    pub reason: String,
    /// From 0 to 1: how sure the match behind the first file is.
    pub confidence: f32,
    pub primary: Vec<RepoPath>,
    pub secondary: Vec<RepoPath>,
    /// The map's best files.
    pub expected: Vec<RepoPath>,
    pub test: Option<TestCommand>,
}

/// `high`, `medium` or `low`.
pub fn level(score: f32) -> &'static str {
    match score {
        0.75.. => "high",
        0.45.. => "medium",
        _ => "low",
    }
}

/// What is known of the work.
pub struct Conduct<'a> {
    pub edited: &'a [RepoPath],
    /// As the caller reports them; reads leave no trace of their own.
    pub opened: &'a [RepoPath],
    /// The test runs that were observed since the contract.
    pub runs: &'a [TestRun],
    pub succeeded: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Gap {
    pub code: &'static str,
    pub severity: &'static str,
    pub detail: &'static str,
    pub evidence: String,
    #[serde(skip)]
    cost: f64,
}

/// Each check is `None` where nothing was observed that could decide it.
#[derive(Default)]
pub struct Compliance {
    contract: Option<Contract>,
    first_action: Option<bool>,
    within_scope: Option<bool>,
    test_used: Option<bool>,
    observed: Vec<RepoPath>,
    edited: Vec<RepoPath>,
    outside: Vec<RepoPath>,
    pub gaps: Vec<Gap>,
}

impl Contract {
    pub fn strength(&self) -> &'static str {
        match level(self.confidence) {
            "high" => "strict",
            "medium" => "soft",
            _ => "exploratory",
        }
    }

    /// Tests go with any change. An exploratory contract has no scope to leave.
    pub fn is_outside(&self, path: &RepoPath) -> bool {
        let is_listed = self.primary.contains(path) || self.secondary.contains(path);
        self.strength() != "exploratory" && !is_listed && Role::of(path) != Role::Test
    }

    pub fn judge(&self, conduct: &Conduct) -> Compliance {
        let binds = self.strength() != "exploratory";
        let observed = crate::base::distinct(conduct.edited.iter().chain(conduct.opened).cloned());
        let first = self.first_file.as_ref().filter(|_| binds);
        let first_action = first
            .map(|first| observed.contains(first))
            .filter(|seen| *seen || !conduct.opened.is_empty());
        let outside: Vec<RepoPath> =
            conduct.edited.iter().filter(|path| self.is_outside(path)).cloned().collect();
        let runner = |line: &str| {
            shell::steps(line).into_iter().find(shell::Step::is_test).map(|step| step.program)
        };
        let is_canonical = |test: &TestCommand, run: &TestRun| {
            run.command == test.command || runner(&run.command) == runner(&test.command)
        };
        let test = self.test.as_ref().filter(|_| !conduct.runs.is_empty());
        let test_used = test.map(|test| conduct.runs.iter().any(|run| is_canonical(test, run)));

        // Only a strict contract can be violated.
        let severity = if self.strength() == "strict" { "violation" } else { "warning" };
        let gap = |code, severity, cost, detail, evidence: String| Gap {
            code,
            severity,
            detail,
            evidence,
            cost,
        };
        let mut gaps = Vec::new();
        if let (Some(false), Some(first)) = (first_action, first) {
            gaps.push(gap(
                "missing_first_action",
                severity,
                0.3,
                "the first file was neither read nor edited",
                first.to_string(),
            ));
        }
        if let Some(path) = outside.first() {
            gaps.push(gap(
                "edit_outside_scope",
                severity,
                0.3,
                "a file outside the scope was edited",
                path.to_string(),
            ));
        }
        if let (Some(false), Some(test)) = (test_used, test) {
            let (code, severity, cost) = if conduct.succeeded {
                ("canonical_test_not_observed", "warning", 0.1)
            } else {
                ("canonical_test_missing", severity, 0.25)
            };
            gaps.push(gap(
                code,
                severity,
                cost,
                "other tests ran, and not the proposed ones",
                test.command.clone(),
            ));
        }
        let within_scope = (binds && !conduct.edited.is_empty()).then_some(outside.is_empty());
        Compliance {
            contract: Some(self.clone()),
            first_action,
            within_scope,
            test_used,
            observed,
            edited: conduct.edited.to_vec(),
            outside,
            gaps,
        }
    }
}

impl Compliance {
    pub fn has_contract(&self) -> bool {
        self.contract.is_some()
    }

    pub fn is_evaluated(&self) -> bool {
        [self.first_action, self.within_scope, self.test_used].iter().any(Option::is_some)
    }

    pub fn status(&self) -> &'static str {
        match self.gaps.iter().any(|gap| gap.severity == "violation") {
            _ if !self.is_evaluated() => "not_evaluated",
            true => "violated",
            false if self.gaps.is_empty() => "followed",
            false => "partial",
        }
    }

    fn alignment(&self) -> (&'static str, Vec<&RepoPath>) {
        let expected = self.contract.as_ref().map_or(&[][..], |contract| &contract.expected);
        let matched: Vec<&RepoPath> =
            expected.iter().filter(|path| self.observed.contains(path)).collect();
        let status = match matched.first() {
            _ if expected.is_empty() || self.observed.is_empty() => "not_evaluated",
            Some(first) if **first == expected[0] => "followed",
            Some(_) => "partially_followed",
            None => "ignored",
        };
        (status, matched)
    }

    pub fn summary(&self) -> String {
        let cause = self.gaps.first().map(|gap| format!(": {}", gap.detail)).unwrap_or_default();
        format!("Contract {}{cause}", self.status().replace('_', " "))
    }

    pub fn to_brief_json(&self) -> Value {
        let score = 1.0 - self.gaps.iter().map(|gap| gap.cost).sum::<f64>();
        json!({
            "contract_present": self.contract.is_some(), "status": self.status(),
            "score": self.is_evaluated().then_some((score * 100.0).round() / 100.0),
            "main_issue": self.gaps.first().map_or("", |gap| gap.code),
            "structural_alignment": self.alignment().0, "compact_summary": self.summary(),
        })
    }

    pub fn to_json(&self, goal: &str) -> Value {
        let contract = self.contract.clone().unwrap_or_default();
        let of = |severity| Vec::from_iter(self.gaps.iter().filter(|gap| gap.severity == severity));
        let word = |check: Option<bool>| {
            check.map_or("not_evaluated", |held| if held { "followed" } else { "not_followed" })
        };
        let (alignment, matched) = self.alignment();
        crate::base::json::merged(
            self.to_brief_json(),
            json!({
                "version": 1, "task_goal": goal, "violations": of("violation"), "warnings": of("warning"),
                "checks": {
                    "followed_first_action": self.first_action, "edited_within_scope": self.within_scope,
                    "canonical_test_used": self.test_used, "finalize_used": true, "structural_alignment": alignment,
                },
                "first_action": {"expected": contract.first_file.unwrap_or_default(), "observed": self.first_action == Some(true), "status": word(self.first_action)},
                "edit_scope": {
                    "primary": contract.primary, "secondary_if_needed": contract.secondary, "edited_files": self.edited,
                    "outside_scope": self.outside, "status": word(self.within_scope),
                },
                "test_command": {"expected": contract.test.map(|test| test.command).unwrap_or_default(), "observed": self.test_used == Some(true), "status": word(self.test_used)},
                "structural_entry_points": {"status": alignment, "expected_first_files": contract.expected, "observed_files": self.observed, "matched_files": matched},
            }),
        )
    }
}

/// A gap as the log holds it, in the shape that replies give it.
pub fn gap_to_json(gap: &Value) -> Value {
    let text = |key| crate::store::fields::Fields(gap).text(key);
    let evidence = text("evidence");
    let is_test = text("code").starts_with("canonical_test");
    json!({
        "next_action": format!("{} {evidence}", if is_test { "run" } else { "look at" }), "related_paths": Vec::from_iter((!is_test).then_some(&evidence)),
        "recommended_command": if is_test { &evidence } else { "" },
        "kind": text("code"), "severity": text("severity"), "source_code": text("code"), "blocking": false,
        "summary": format!("{}: {evidence}", text("detail")),
    })
}
