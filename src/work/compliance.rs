//! How finished work compares with its contract. Only what was observed counts against it.

use itertools::Itertools;
use serde::Serialize;

use super::contract::{Contract, Strength};
use super::test_runs::TestRun;
use crate::base::RepoPath;
use crate::commands::shell;

/// What is known of the work.
pub struct ObservedWork<'a> {
    pub edited: &'a [RepoPath],
    /// As the caller reports them, since a read leaves no trace.
    pub opened: &'a [RepoPath],
    /// The test runs that were observed since the contract.
    pub runs: &'a [TestRun],
    pub succeeded: bool,
}

/// The result of the comparison. Each check is `None` where nothing observed could decide it.
#[derive(Default)]
pub struct Compliance {
    contract: Option<Contract>,
    first_action: Option<bool>,
    within_scope: Option<bool>,
    test_used: Option<bool>,
    /// The files that were edited or read.
    observed: Vec<RepoPath>,
    edited: Vec<RepoPath>,
    outside: Vec<RepoPath>,
    pub gaps: Vec<Gap>,
}

/// One way in which the work left its contract.
#[derive(Debug, Clone, Serialize)]
pub struct Gap {
    pub code: GapCode,
    pub severity: Severity,
    pub detail: &'static str,
    /// The file or the command in question.
    pub evidence: String,
}

/// The kinds of gap.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum GapCode {
    MissingFirstAction,
    EditOutsideScope,
    /// Other tests ran than the proposed ones, and the work succeeded.
    CanonicalTestNotObserved,
    /// The same for work that failed.
    CanonicalTestMissing,
}

/// How grave a gap is.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Violation,
    Warning,
}

/// The whole result in one word.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    NotEvaluated,
    Violated,
    Partial,
    Followed,
}

impl Gap {
    fn new(code: GapCode, strength: Strength, evidence: &str) -> Self {
        let is_violation =
            strength == Strength::Strict && code != GapCode::CanonicalTestNotObserved;
        let severity = if is_violation { Severity::Violation } else { Severity::Warning };
        let detail = match code {
            GapCode::MissingFirstAction => "the first file was neither read nor edited",
            GapCode::EditOutsideScope => "a file outside the scope was edited",
            GapCode::CanonicalTestNotObserved | GapCode::CanonicalTestMissing => {
                "other tests ran, and not the proposed ones"
            }
        };
        Self { code, severity, detail, evidence: evidence.into() }
    }

    /// What it takes from a score of 1.
    fn cost(&self) -> f64 {
        match self.code {
            GapCode::MissingFirstAction | GapCode::EditOutsideScope => 0.3,
            GapCode::CanonicalTestMissing => 0.25,
            GapCode::CanonicalTestNotObserved => 0.1,
        }
    }
}

impl Compliance {
    pub fn judge(contract: &Contract, work: &ObservedWork) -> Self {
        let strength = contract.strength();
        let binds = strength != Strength::Exploratory;
        let observed = work.edited.iter().chain(work.opened).unique().cloned().collect_vec();
        let mut gaps = Vec::new();

        // With no reads reported, a first file that was not edited may still have been read.
        let first = contract.first_file.as_ref().filter(|_| binds);
        let first_action = first.map(|first| observed.contains(first));
        let first_action = first_action.filter(|was_seen| *was_seen || !work.opened.is_empty());
        if let (Some(false), Some(first)) = (first_action, first) {
            gaps.push(Gap::new(GapCode::MissingFirstAction, strength, first));
        }

        let outside = work.edited.iter().filter(|path| contract.is_outside(path));
        let outside = outside.cloned().collect_vec();
        let within_scope = (binds && !work.edited.is_empty()).then_some(outside.is_empty());
        if let Some(path) = outside.first() {
            gaps.push(Gap::new(GapCode::EditOutsideScope, strength, path));
        }

        let test = contract.test.as_ref().filter(|_| !work.runs.is_empty());
        let test_used = test
            .map(|test| work.runs.iter().any(|run| have_one_runner(&run.command, &test.command)));
        if let (Some(false), Some(test)) = (test_used, test) {
            let code = if work.succeeded {
                GapCode::CanonicalTestNotObserved
            } else {
                GapCode::CanonicalTestMissing
            };
            gaps.push(Gap::new(code, strength, &test.command));
        }
        Self {
            contract: Some(contract.clone()),
            first_action,
            within_scope,
            test_used,
            observed,
            edited: work.edited.to_vec(),
            outside,
            gaps,
        }
    }

    pub fn has_contract(&self) -> bool {
        self.contract.is_some()
    }

    pub fn is_evaluated(&self) -> bool {
        [self.first_action, self.within_scope, self.test_used].iter().any(Option::is_some)
    }

    pub fn status(&self) -> Status {
        if !self.is_evaluated() {
            Status::NotEvaluated
        } else if self.gaps.iter().any(|gap| gap.severity == Severity::Violation) {
            Status::Violated
        } else if self.gaps.is_empty() {
            Status::Followed
        } else {
            Status::Partial
        }
    }

    /// The status in words, with the first gap.
    pub fn sentence(&self) -> String {
        let cause = self.gaps.first().map(|gap| format!(": {}", gap.detail)).unwrap_or_default();
        format!("Contract {}{cause}", self.status().to_string().replace('_', " "))
    }

    fn expected(&self) -> &[RepoPath] {
        self.contract.as_ref().map_or(&[], |contract| &contract.expected)
    }

    /// The map's best files that the work read or edited.
    fn matched(&self) -> Vec<&RepoPath> {
        self.expected().iter().filter(|path| self.observed.contains(path)).collect()
    }

    fn alignment(&self) -> Alignment {
        let Some(best) = self.expected().first().filter(|_| !self.observed.is_empty()) else {
            return Alignment::NotEvaluated;
        };
        match self.matched().first() {
            Some(first) if *first == best => Alignment::Followed,
            Some(_) => Alignment::PartiallyFollowed,
            None => Alignment::Ignored,
        }
    }

    pub fn summary(&self) -> Summary {
        let score = 1.0 - self.gaps.iter().map(Gap::cost).sum::<f64>();
        Summary {
            contract_present: self.has_contract(),
            status: self.status(),
            score: self.is_evaluated().then_some((score * 100.0).round() / 100.0),
            main_issue: self.gaps.first().map_or("", |gap| gap.code.into()),
            structural_alignment: self.alignment(),
            compact_summary: self.sentence(),
        }
    }

    pub fn report<'a>(&'a self, goal: &'a str) -> Report<'a> {
        let contract = self.contract.clone().unwrap_or_default();
        let gaps = |severity| self.gaps.iter().filter(|gap| gap.severity == severity).collect();
        Report {
            summary: self.summary(),
            version: 1,
            task_goal: goal,
            violations: gaps(Severity::Violation),
            warnings: gaps(Severity::Warning),
            checks: Checks {
                followed_first_action: self.first_action,
                edited_within_scope: self.within_scope,
                canonical_test_used: self.test_used,
                finalize_used: true,
                structural_alignment: self.alignment(),
            },
            first_action: Step::new(contract.first_file.as_deref(), self.first_action),
            edit_scope: Scope {
                primary: contract.primary,
                secondary_if_needed: contract.secondary,
                edited_files: &self.edited,
                outside_scope: &self.outside,
                status: self.within_scope.into(),
            },
            test_command: Step::new(
                contract.test.as_ref().map(|test| test.command.as_str()),
                self.test_used,
            ),
            structural_entry_points: EntryPoints {
                status: self.alignment(),
                expected_first_files: self.expected(),
                observed_files: &self.observed,
                matched_files: self.matched(),
            },
        }
    }
}

/// Whether two command lines are the same, or run their tests with the same program.
fn have_one_runner(one: &str, other: &str) -> bool {
    let runner = |line: &str| {
        shell::steps(line).into_iter().find(shell::Step::is_test).map(|step| step.program)
    };
    one == other || runner(one) == runner(other)
}

/// The short form of the result, which the reply of `finalize` gives.
#[derive(Serialize)]
pub struct Summary {
    contract_present: bool,
    status: Status,
    score: Option<f64>,
    main_issue: &'static str,
    structural_alignment: Alignment,
    compact_summary: String,
}

/// The long form, for the compliance log and `finalize --full`.
#[derive(Serialize)]
pub struct Report<'a> {
    #[serde(flatten)]
    summary: Summary,
    version: u32,
    task_goal: &'a str,
    violations: Vec<&'a Gap>,
    warnings: Vec<&'a Gap>,
    checks: Checks,
    first_action: Step,
    edit_scope: Scope<'a>,
    test_command: Step,
    structural_entry_points: EntryPoints<'a>,
}

/// Whether the work went to the map's best files.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Alignment {
    NotEvaluated,
    Followed,
    PartiallyFollowed,
    Ignored,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum CheckStatus {
    NotEvaluated,
    Followed,
    NotFollowed,
}

impl From<Option<bool>> for CheckStatus {
    fn from(check: Option<bool>) -> Self {
        match check {
            None => Self::NotEvaluated,
            Some(true) => Self::Followed,
            Some(false) => Self::NotFollowed,
        }
    }
}

#[derive(Serialize)]
struct Checks {
    followed_first_action: Option<bool>,
    edited_within_scope: Option<bool>,
    canonical_test_used: Option<bool>,
    finalize_used: bool,
    structural_alignment: Alignment,
}

/// The proposed first file or test command, and whether it was used.
#[derive(Serialize)]
struct Step {
    expected: String,
    observed: bool,
    status: CheckStatus,
}

impl Step {
    fn new(expected: Option<&str>, check: Option<bool>) -> Self {
        let expected = expected.unwrap_or_default().into();
        Self { expected, observed: check == Some(true), status: check.into() }
    }
}

#[derive(Serialize)]
struct Scope<'a> {
    primary: Vec<RepoPath>,
    secondary_if_needed: Vec<RepoPath>,
    edited_files: &'a [RepoPath],
    outside_scope: &'a [RepoPath],
    status: CheckStatus,
}

#[derive(Serialize)]
struct EntryPoints<'a> {
    status: Alignment,
    expected_first_files: &'a [RepoPath],
    observed_files: &'a [RepoPath],
    matched_files: Vec<&'a RepoPath>,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(confidence: f32, edited: &[&str], opened: &[&str]) -> (Status, Vec<GapCode>) {
        let paths = |names: &[&str]| names.iter().filter_map(|n| RepoPath::new(n)).collect_vec();
        let primary = paths(&["src/cart.py"]);
        let first_file = primary.first().cloned();
        let contract = Contract { first_file, primary, confidence, ..Contract::default() };
        let (edited, opened) = (paths(edited), paths(opened));
        let work = ObservedWork { edited: &edited, opened: &opened, runs: &[], succeeded: true };
        let result = Compliance::judge(&contract, &work);
        (result.status(), result.gaps.iter().map(|gap| gap.code).collect())
    }

    #[test]
    fn a_test_is_in_every_scope() {
        let edited = ["src/cart.py", "tests/test_cart.py"];
        assert_eq!(judge(0.9, &edited, &[]), (Status::Followed, vec![]));
    }

    #[test]
    fn only_a_strict_contract_can_be_violated() {
        let gaps = vec![GapCode::EditOutsideScope];
        assert_eq!(judge(0.9, &["src/tax.py"], &[]), (Status::Violated, gaps.clone()));
        assert_eq!(judge(0.5, &["src/tax.py"], &[]), (Status::Partial, gaps));
        assert_eq!(judge(0.2, &["src/tax.py"], &[]), (Status::NotEvaluated, vec![]));
    }

    #[test]
    fn the_first_file_is_missed_only_where_reads_are_reported() {
        assert_eq!(judge(0.9, &[], &[]), (Status::NotEvaluated, vec![]));
        let gaps = vec![GapCode::MissingFirstAction];
        assert_eq!(judge(0.9, &[], &["src/tax.py"]), (Status::Violated, gaps));
    }
}
