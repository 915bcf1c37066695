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
use crate::workspace::Snapshot;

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
    fn run(self, snapshot: &Snapshot) -> Result<impl Reply + 'static> {
        let (root, is_enabled) =
            (snapshot.root, !snapshot.root.is_home() && snapshot.store.is_enabled());
        let glance = if is_enabled { Glance::of(snapshot)? } else { Glance::default() };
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
        let branch = snapshot.head().branch.as_ref();
        let mut text = format!(
            "{}{}: {state}\n{}\nNext\n",
            root.name(),
            branch.map(|name| format!(" on {name}")).unwrap_or_default(),
            glance.to_text(snapshot)
        );
        text.extend(steps.iter().map(|(command, why)| format!("- `{command}`: {why}\n")));
        let json = json!({
            "repo": root.path.to_string_lossy(), "branch": branch, "enabled": is_enabled, "records": glance.records,
            "active_task": glance.task.as_ref().map(Task::to_json), "open_failures": glance.open_failures, "failures": glance.failures,
            "last_handoff": glance.handoff, "next": Vec::from_iter(steps.iter().map(|(command, _)| command)),
        });
        Ok(Plain::new(json, text))
    }
}

impl Glance {
    fn of(snapshot: &Snapshot) -> Result<Self> {
        let open = listing::filtered(snapshot, &Filter::open_failures())?;
        Ok(Self {
            records: snapshot.read(|store| store.count())?,
            task: tasks::active(snapshot, None),
            open_failures: open.len(),
            failures: listing::recalled(snapshot, open.iter().take(FAILURES_SHOWN))?,
            handoff: listing::last_handoff(snapshot)?.map(|record| Recalled::new(snapshot, record)),
        })
    }

    fn to_text(&self, snapshot: &Snapshot) -> String {
        let (line, mut out) = (|text: &str| text::line(text, limits::ECHO), String::new());
        if let Some(task) = &self.task {
            out += &format!(
                "\nActive task\n- {}\n  {} · {}\n",
                line(task.text("goal")),
                task.updated.ago(snapshot.now),
                task.id
            );
            out.extend(
                Some(task.text("next_action"))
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
                .entry
                .next_steps
                .first()
                .map(|step| format!("  next: {}\n", line(step)))
                .unwrap_or_default();
            format!(
                "- {}\n  {} · {}\n{place}{next}",
                line(&recalled.record.entry.summary),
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
