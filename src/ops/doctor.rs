//! `doctor`: checks the store and the set-up.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reply::Output;
use super::{Reply, Request};
use crate::base::Result;
use crate::doctor;
use crate::doctor::{Check, Mode, Severity};
use crate::workspace::Context;

/// Check the store and the set-up, and name the fix for each finding; writes nothing
#[derive(Deserialize, JsonSchema)]
pub struct Doctor {
    /// Also check what a release needs
    #[serde(default)]
    release_readiness: bool,
}

#[derive(Serialize)]
struct DoctorReply {
    action_plan: Vec<Action>,
    /// The worst of the checks.
    status: Severity,
    mode: Mode,
    repo: String,
    version: &'static str,
    checks: Vec<Check>,
    recommended_actions: Vec<String>,
}

/// What to do about one check that is not `ok`.
#[derive(Serialize)]
struct Action {
    code: &'static str,
    reason: String,
    command: String,
}

impl Request for Doctor {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let mode = if self.release_readiness { Mode::ReleaseReadiness } else { Mode::General };
        let checks = doctor::run_checks(context, mode)?;
        let status = checks.iter().map(|check| check.status).max().unwrap_or(Severity::Ok);
        let text = checks.iter().map(check_text).collect();
        let failed = checks.iter().filter(|check| check.status != Severity::Ok);
        let fixes = checks.iter().map(|check| &check.recommended_action);
        let reply = DoctorReply {
            action_plan: failed.map(Action::new).collect(),
            recommended_actions: fixes.filter(|fix| !fix.is_empty()).unique().cloned().collect(),
            status,
            mode,
            repo: context.root.path.to_string_lossy().into_owned(),
            version: env!("CARGO_PKG_VERSION"),
            checks,
        };
        Ok(Output { status: u8::from(status == Severity::Error), ..Output::new(reply, text) })
    }
}

impl Action {
    fn new(check: &Check) -> Self {
        Self {
            code: check.name,
            reason: check.summary.clone(),
            command: check.recommended_action.clone(),
        }
    }
}

fn check_text(check: &Check) -> String {
    let mut text = format!("{:9}{}\n", check.status, check.summary);
    if check.status != Severity::Ok {
        text += &format!("         fix: {}\n", check.recommended_action);
    }
    text
}
