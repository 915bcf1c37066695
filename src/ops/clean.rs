//! `clean`: removes aictx from a repository.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::base::Error;
use crate::base::Result;
use crate::ops::{Plain, Reply, Request};
use crate::runner::jobs::Job;
use crate::setup;
use crate::setup::clean;
use crate::store::fields::Fields;
use crate::workspace::Context;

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
                let settings = Fields(&wired.data).texts(key);
                Vec::from_iter(paths.iter().map(|path| context.root.shown(path)).chain(settings))
            });
        let repo = context.root.path.to_string_lossy();
        if self.yes || (removed.is_empty() && updated.is_empty()) {
            plan.apply()?;
            let json = json!({"repo": repo, "removed": removed, "updated": updated, "refused": wired.data["refused"].take()});
            return Ok(Plain { text: format!("{json}\n"), data: json, ..wired });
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
