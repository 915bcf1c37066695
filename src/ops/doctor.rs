//! `doctor`: checks the store and the set-up.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::Result;
use crate::base::distinct;
use crate::doctor;
use crate::doctor::{Health, agents};
use crate::ops::{Plain, Reply, Request};
use crate::work::lifecycle::Lifecycle;
use crate::workspace::Context;

/// Check the store and the set-up, and name the fix for each finding; writes nothing
#[derive(Deserialize, JsonSchema)]
pub struct Doctor {
    /// Also check what a release needs
    #[serde(default)]
    release_readiness: bool,
}

impl Request for Doctor {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let lifecycle = Lifecycle::of(context);
        let gaps = lifecycle
            .gaps
            .iter()
            .map(|gap| (gap.summary.clone(), gap.suggested_next_action.to_owned()));
        let mut checks = doctor::examine(
            context,
            self.release_readiness,
            (lifecycle.to_json(), gaps.collect()),
        )?;
        let agents::Health { agents, wiring, hooks } =
            agents::Health::of(context.root, context.now);
        let wired = if agents.is_empty() {
            "no agent has aictx hooks".into()
        } else {
            format!("hooks are set up for {}", agents.join(", "))
        };
        checks.push(
            doctor::Check::new("agent_wiring", Health::Warning, wired, wiring)
                .with(json!({"agents": agents})),
        );
        checks.push(doctor::Check::new(
            "hook_faults",
            Health::Warning,
            "no hook has given up this week",
            hooks,
        ));
        let status = checks.iter().map(|check| check.status).max().unwrap_or(Health::Ok);
        let line = |check: &doctor::Check| match check.status {
            Health::Ok => format!("ok       {}\n", check.summary),
            Health::Warning => {
                format!("warning  {}\n         fix: {}\n", check.summary, check.recommended_action)
            }
            Health::Error => {
                format!("error    {}\n         fix: {}\n", check.summary, check.recommended_action)
            }
        };
        let actions = distinct(
            checks
                .iter()
                .map(|check| &check.recommended_action)
                .filter(|action| !action.is_empty()),
        );
        let plan = checks.iter().filter(|check| check.status != Health::Ok).map(|check| json!({"code": check.name, "reason": check.summary, "command": check.recommended_action}));
        let json = json!({
            "action_plan": plan.collect::<Value>(), "status": status, "mode": if self.release_readiness { "release_readiness" } else { "general" },
            "repo": context.root.path.to_string_lossy(), "version": env!("CARGO_PKG_VERSION"),
            "checks": checks, "recommended_actions": actions,
        });
        Ok(Plain {
            status: (status == Health::Error).into(),
            ..Plain::new(json, checks.iter().map(line).collect())
        })
    }
}
