//! `doctor`, `portability`, `clean`, `reflect` and `report real-usage`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::compat::usage_figures;
use super::{Plain, Reply, Request};
use crate::base::text::counted;
use crate::base::{Error, Result, distinct};
use crate::doctor::{Health, agents, sharing};
use crate::runner::jobs::Job;
use crate::setup::clean;
use crate::store::fields::Fields;
use crate::store::task::Task;
use crate::work::conversation::Conversation;
use crate::work::lifecycle::Lifecycle;
use crate::work::tasks;
use crate::workspace::Context;
use crate::{doctor, setup};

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

/// Say whether records are shared through git, and what stands in the way
#[derive(Deserialize, JsonSchema)]
pub struct Portability {}

impl Request for Portability {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let status = sharing::Status::of(context.store)?;
        let mut text = format!(
            "Records {}.\n",
            if status.portable { "are shared through git" } else { "stay out of git" }
        );
        text.extend(
            status.findings().iter().map(|(fault, fix)| format!("warning: {fault}; {fix}\n")),
        );
        Ok(Plain::new(status.to_json(), text))
    }
}

/// Take repeated rows, secrets and forgotten text out of the logs
#[derive(Deserialize, JsonSchema)]
pub struct Compact {
    /// Do it; without this it only says what would go
    #[serde(default)]
    apply: bool,
}

impl Request for Compact {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let files = context.store.compact(self.apply)?;
        let line = |file: &crate::store::Compaction| {
            let counts = [
                (file.duplicates_removed, "repeated row"),
                (file.forgotten_removed, "forgotten row"),
                (file.secret_findings.len(), "secret"),
            ];
            let counts: Vec<String> = counts
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, noun)| counted(*count, noun))
                .collect();
            let counts =
                if counts.is_empty() { vec!["a secret in an id".to_owned()] } else { counts };
            match (file.invalid_rows, file.changed) {
                (0, true) => format!("{}: removed {}\n", file.path, counts.join(", ")),
                (0, false) => {
                    format!("{}: --apply would remove {}\n", file.path, counts.join(", "))
                }
                (invalid, _) => format!(
                    "{}: left as it is, for its {}; `aictx doctor` names the lines\n",
                    file.path,
                    counted(invalid, "invalid row")
                ),
            }
        };
        let text: String = files
            .iter()
            .filter(|file| file.would_change || file.invalid_rows > 0)
            .map(line)
            .collect();
        Ok(Plain::new(
            sharing::compaction_json(&files, self.apply),
            if text.is_empty() { "Nothing to remove.\n".into() } else { text },
        ))
    }
}

/// Delete this repository's .aictx/, and take out what `init` put in; asks first
#[derive(Deserialize, JsonSchema)]
pub struct Clean {
    /// Delete without asking
    #[serde(default)]
    yes: bool,
}

impl Request for Clean {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let plan = clean::Plan::of(context)?;
        let jobs = Job::all(context);
        if let Some(job) = jobs.iter().find(|job| {
            job.status.is_live() || (job.reason_to_keep(context).is_some() && job.report.is_none())
        }) {
            let id = &job.job_id;
            return Err(Error::invalid(
                format!("the job {id} has work that is not in your files"),
                format!("apply or cancel it, or run `aictx job gc {id} --force`"),
            ));
        }
        jobs.iter().filter(|_| self.yes).try_for_each(|job| job.remove(context))?;
        let agents = || setup::Plan::take_out(setup::Reach::Repository(&context.root.path));
        let mut wired = super::install::carry_out(context, agents(), !self.yes)?;
        let [removed, updated] =
            [(plan.removed(), "removed"), (plan.updated(), "updated")].map(|(paths, key)| {
                let settings = Fields(&wired.json).texts(key);
                Vec::from_iter(paths.iter().map(|path| context.root.shown(path)).chain(settings))
            });
        let repo = context.root.path.to_string_lossy();
        if self.yes || (removed.is_empty() && updated.is_empty()) {
            plan.apply()?;
            let json = json!({"repo": repo, "removed": removed, "updated": updated, "refused": wired.json["refused"].take()});
            return Ok(Plain { text: format!("{json}\n"), json, ..wired });
        }
        let list = |verb: &str, paths: &[String]| {
            paths.iter().map(|path| format!("  {verb} {path}\n")).collect::<String>()
        };
        let text = format!(
            "This deletes every record that is not in git:\n{}{}",
            list("remove", &removed),
            list("take aictx out of", &updated)
        );
        let json = json!({"repo": repo, "removed": [], "updated": [], "would_remove": removed, "would_update": updated, "hint": "run again with --yes"});
        Ok(Plain { needs_yes: true, status: 1, ..Plain::new(json, text) })
    }
}

/// Say whether the latest execution went in circles; prints JSON
#[derive(Deserialize, JsonSchema)]
pub struct Reflect {}

impl Request for Reflect {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        // An agent's reads count at once, though its work has not ended.
        let conversation =
            Conversation::load(context).or_else(|| Conversation::all(context).into_iter().next());
        let row = |Conversation { task, touched, .. }| json!({"files_opened": task.opened, "files_reopened": task.reopened, "files_edited": task.edited, "timestamp": touched.to_string()});
        Ok(Plain::json(usage_figures::reflect(
            context,
            conversation.filter(|conversation| !conversation.task.opened.is_empty()).map(row),
        )))
    }
}

/// List the work that was begun and never ended; prints JSON
#[derive(Deserialize, JsonSchema)]
pub struct Hanging {}

impl Request for Hanging {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(Plain::json(Lifecycle::of(context).to_json()))
    }
}

/// Give figures on how aictx has been used here; prints JSON
#[derive(Deserialize, JsonSchema)]
pub struct RealUsage {}

impl Request for RealUsage {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let (tasks, active) = (context.store.tasks(), tasks::active(context, None));
        let of_active = |read: fn(&Task) -> String| active.as_ref().map(read).unwrap_or_default();
        let work = json!({
            "active": active.is_some(), "task_id": of_active(|task| task.id.clone()), "status": of_active(|task| task.text("status").into()),
            "last_updated_at": tasks.first().map(|task| task.updated.to_string()).unwrap_or_default(), "threads_count": tasks.len(),
            "recent_statuses": usage_figures::tally(tasks.iter().take(20).map(|task| task.text("status").to_owned())),
        });
        let map: Value = super::map::status(&context.mapper.last());
        usage_figures::report(context, work, map).map(Plain::json)
    }
}
