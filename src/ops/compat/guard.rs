//! `guard`: checks a step before the caller takes it.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use strum::VariantArray;

use super::guard_checks;
use super::guard_checks::{Check, Decision, Intent, Severity};
use crate::base::Result;
use crate::ops::reply::Output;
use crate::ops::{Reply, Request};
use crate::workspace::Context;

/// Check a step against the task, the contract and the records before taking it
#[derive(Deserialize, JsonSchema)]
pub struct Guard {
    /// The step
    action: Action,
    /// The files that it touches
    #[serde(default)]
    paths: Vec<String>,
    /// The command that it runs
    #[serde(default)]
    command: String,
    /// With `high`, a destructive command is blocked [default: normal]
    risk: Option<Risk>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Action {
    BeforeFirstEdit,
    Edit,
    RiskyCommand,
    ScopeChange,
    Finalize,
    FinalAnswer,
    AgentSwitch,
    ContinueAfterIdle,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Risk {
    Low,
    Normal,
    High,
}

impl Request for Guard {
    const IGNORED_TEXTS: &'static [&'static str] = &["intent", "agent_id"];

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        use Action::*;
        let intent = Intent {
            paths: &self
                .paths
                .iter()
                .map(|path| context.locate(path))
                .collect::<Result<Vec<_>>>()?,
            command: &self.command,
            is_high_risk: self.risk == Some(Risk::High),
            is_ending: matches!(self.action, Finalize | FinalAnswer),
            needs_capsule: matches!(
                self.action,
                BeforeFirstEdit | ScopeChange | AgentSwitch | ContinueAfterIdle
            ),
        };
        let warnings = guard_checks::check(context, &intent)?;
        let (status, decision, next) = match warnings.first() {
            Some(first) => (first.severity, first.decision, first.next),
            None => (Severity::Ok, Decision::Allow, "continue"),
        };
        let checks = Check::VARIANTS.iter().map(|check| {
            let found = warnings.iter().find(|found| found.check == *check);
            (<&str>::from(check), json!(found.map_or(Severity::Ok, |found| found.severity)))
        });
        let text = std::iter::once(format!("{decision}: {next}\n"))
            .chain(warnings.iter().map(|found| format!("  {}\n", found.message)));
        let json = json!({
            "status": status,
            "decision": decision,
            "warnings": warnings,
            "checks": checks.collect::<Value>(),
            "suggested_next": next,
        });
        Ok(Output::new(json, text.collect()))
    }
}
