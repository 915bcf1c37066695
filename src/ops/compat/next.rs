//! `next`, `prepare` and `report quality`: what `resume` knows, without opening any work.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::capsule::TaskTypeResolution;
use crate::base::Result;
use crate::base::json::merged;
use crate::ops::reply::Output;
use crate::ops::{Reply, Request};
use crate::render::quality::FullReport;
use crate::resume::capsule;
use crate::resume::reply::ResumeReply;
use crate::resume::size::Size;
use crate::store::python::preferences::MessageMode;
use crate::work::tasks;
use crate::workspace::Context;

/// Say where to go on: with the active task, else from the last handoff
#[derive(Deserialize, JsonSchema)]
pub struct Next {
    #[serde(flatten)]
    work: super::suggest::Work,
}

impl Request for Next {
    const WORDS: Option<&'static str> = Some("request");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let goal =
            goal_or_last(context, Some(self.work.text()).filter(|text| !text.trim().is_empty()))?;
        let capsule = capsule::gather(context, goal.as_deref().unwrap_or_default())?;
        let json = capsule.to_next();
        let text = goal
            .map_or("Nothing is on record; begin with `aictx resume TEXT`.\n".into(), |_| {
                quiet(capsule)
            });
        Ok(Output::new(json, text))
    }
}

/// Gather the context of a task without starting it
#[derive(Deserialize, JsonSchema)]
pub struct Prepare {
    /// The task
    goal: String,
    /// The sort of work, such as bug_fixing [default: guessed from the task]
    task_type: Option<String>,
}

impl Request for Prepare {
    const TRAILING: Option<&'static str> = Some("goal");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let capsule = capsule::gather(context, self.goal.trim())?;
        let reply = capsule
            .to_task_context(&TaskTypeResolution::new(self.task_type.as_deref(), &self.goal));
        Ok(Output::new(
            merged(reply, json!({"repo": context.root.path.to_string_lossy()})),
            quiet(capsule),
        ))
    }
}

/// With no banner, since no work is opened.
fn quiet(capsule: capsule::Capsule) -> String {
    ResumeReply::new(capsule::Capsule { messages: MessageMode::Muted, ..capsule }, Size::Default)
        .to_text()
}

/// Say how current the records on a task are, by their age and their code
#[derive(Deserialize, JsonSchema)]
pub struct Quality {
    /// The task [default: the one that `next` goes on with]
    task: Option<String>,
}

impl Request for Quality {
    const WORDS: Option<&'static str> = Some("task");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let goal = goal_or_last(context, self.task)?.unwrap_or_default();
        Ok(Output::as_json(FullReport::new(&capsule::gather(context, &goal)?.quality())))
    }
}

fn goal_or_last(context: &Context, stated: Option<String>) -> Result<Option<String>> {
    let last = crate::recall::last_handoff(context)?;
    let goal = stated.or_else(|| tasks::active(context, None).map(|task| task.goal.clone()));
    Ok(goal.or(last.map(|last| {
        if last.latest.goal.is_empty() { last.latest.summary } else { last.latest.goal }
    })))
}
