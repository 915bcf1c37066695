//! What `aictx` alone shows.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Plain, Reply, Request};
use crate::base::text::counted;
use crate::base::{Result, limits, text};
use crate::recall::listing::Filter;
use crate::recall::{Recalled, listing};
use crate::store::Status;
use crate::store::task::Task;
use crate::work::tasks;
use crate::workspace::Context;

const FAILURES_SHOWN: usize = 3;

/// Show the repository at a glance, as `aictx` alone does
#[derive(Deserialize, JsonSchema)]
pub struct Overview {}

#[derive(Default)]
struct Glance {
    records: usize,
    task: Option<Task>,
    open_failures: usize,
    failures: Vec<Recalled>,
    handoff: Option<Recalled>,
}

impl Request for Overview {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let (root, is_enabled) =
            (context.root, !context.root.is_home() && context.store.is_enabled());
        let glance = if is_enabled { Glance::of(context)? } else { Glance::default() };
        let (state, mut steps) = match (root.is_home(), is_enabled) {
            (true, _) => (
                "not a repository".into(),
                vec![("cd PROJECT && aictx init".into(), "enable it in a project")],
            ),
            (_, false) => (
                "not enabled".into(),
                vec![
                    ("aictx init".into(), "enable it, and set up your agents"),
                    ("aictx run -- COMMAND".into(), "run your tests, and remember what fails"),
                ],
            ),
            _ => (counted(glance.records, "record"), glance.steps()),
        };
        steps.push(("aictx --help".into(), "all the commands"));
        let branch = context.head().branch.as_ref();
        let mut text = format!(
            "{}{}: {state}\n{}\nNext\n",
            root.name(),
            branch.map(|name| format!(" on {name}")).unwrap_or_default(),
            glance.to_text(context)
        );
        text.extend(steps.iter().map(|(command, why)| format!("- `{command}`: {why}\n")));
        let json = json!({
            "repo": root.path.to_string_lossy(), "branch": branch, "enabled": is_enabled, "records": glance.records,
            "active_task": glance.task.as_ref().map(crate::store::python::Thread::from), "open_failures": glance.open_failures, "failures": glance.failures,
            "last_handoff": glance.handoff, "next": Vec::from_iter(steps.iter().map(|(command, _)| command)),
        });
        Ok(Plain::new(json, text))
    }
}

impl Glance {
    fn of(context: &Context) -> Result<Self> {
        let open = listing::filtered(context, &Filter::open_failures())?;
        Ok(Self {
            records: context.read(|store| store.count())?,
            task: tasks::active(context, None),
            open_failures: open.len(),
            failures: listing::recalled(context, open.iter().take(FAILURES_SHOWN))?,
            handoff: listing::last_handoff(context)?.map(|record| Recalled::new(context, record)),
        })
    }

    fn to_text(&self, context: &Context) -> String {
        let (line, mut out) = (|text: &str| text::line(text, limits::ECHO), String::new());
        if let Some(task) = &self.task {
            out += &format!(
                "\nActive task\n- {}\n  {} · {}\n",
                line(&task.goal),
                task.updated.ago(context.now),
                task.id
            );
            out.extend(
                Some(&task.next_action)
                    .filter(|next| !next.is_empty())
                    .map(|next| format!("  next: {}\n", line(next))),
            );
        }
        let item = |recalled: &Recalled| {
            let place = recalled
                .living_places()
                .next()
                .map(|place| format!("  at {place}\n"))
                .unwrap_or_default();
            let next = recalled
                .record
                .latest
                .next_steps
                .first()
                .map(|step| format!("  next: {}\n", line(step)))
                .unwrap_or_default();
            format!(
                "- {}\n  {} · {}\n{place}{next}",
                line(&recalled.record.latest.summary),
                recalled.caption(),
                recalled.record.id
            )
        };
        if self.open_failures > 0 {
            out += &format!("\n{}\n", counted(self.open_failures, "open failure"));
            out.extend(self.failures.iter().map(item));
        }
        out.extend(self.handoff.iter().map(|handoff| format!("\nLast handoff\n{}", item(handoff))));
        out
    }

    fn steps(&self) -> Vec<(String, &'static str)> {
        let mut steps = Vec::from_iter(self.failures.first().map(|first| {
            // An id may come from a stranger, and this line is there to be pasted.
            (
                format!(
                    "aictx memory show {}",
                    shlex::try_quote(&first.record.id).unwrap_or_default()
                ),
                "the latest failure",
            )
        }));
        if self.open_failures > FAILURES_SHOWN {
            steps.push((
                format!("aictx memory list --status {}", Status::Open.name()),
                "all of them",
            ));
        }
        if self.task.is_some() || self.handoff.is_some() {
            steps.push(("aictx next".into(), "where to go on"));
        }
        if self.task.is_none() {
            steps.push(("aictx resume --task TEXT".into(), "begin a task"));
        }
        if self.records == 0 {
            steps.push(("aictx run -- COMMAND".into(), "run your tests, and remember what fails"));
        }
        steps
    }
}
