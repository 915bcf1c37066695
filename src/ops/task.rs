//! `task start`, `status`, `list`, `show`, `update`, `resume` and `close`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::block::Table;
use super::paging::Paging;
use super::{Choices, Plain, Reply, Request};
use crate::base::json::merged;
use crate::base::{Error, Result, text};
use crate::render;
use crate::render::task::Detail;
use crate::store::python::Thread;
use crate::store::task::{EventKind, Field, Patch, Task, TaskStatus};
use crate::work::tasks;
use crate::work::tasks::Changed;
use crate::workspace::Context;

const CHOICES: Choices = |context| {
    let choice = |task: &Task| {
        (task.id.clone(), format!("{} ({})", &task.goal, task.updated.ago(context.now)))
    };
    context.store.tasks().iter().map(choice).collect()
};

fn shown(task: &Task, more: Value) -> Plain {
    Plain::new(merged(json!(Thread::from(task)), more), render::task::text(task, &Detail::FULL))
}

fn changed(changed: Changed, flag: &str, unknown: Vec<String>) -> Plain {
    let warnings = unknown
        .iter()
        .map(|key| format!("the patch's `{}` means nothing, and is left out", text::line(key, 60)))
        .collect();
    Plain {
        warnings,
        ..shown(
            &changed.task,
            json!({flag: true, "changed_fields": changed.fields, "ignored_fields": unknown}),
        )
    }
}

/// A patch from JSON, or from text that holds JSON, with its paths made relative to the root.
pub fn patch(context: &Context, sources: [Option<Value>; 2]) -> Result<(Patch, Vec<String>)> {
    let (mut whole, mut unknown) = (Patch::default(), Vec::new());
    for source in sources.into_iter().flatten() {
        let (mut patch, keys) = Patch::parse(super::parameters::json_value("the patch", source)?)?;
        for field in &mut patch.0 {
            if let Field::ActiveFiles(files) = field {
                for file in files {
                    *file = context.locate(file)?.to_string();
                }
            }
        }
        whole = whole.overridden_by(patch);
        unknown.extend(keys);
    }
    Ok((whole, unknown))
}

#[derive(Deserialize, JsonSchema)]
struct Patching {
    /// The task [default: the active one]
    task_id: Option<String>,
    /// A JSON object. Texts replace the task's (current_hypothesis, next_action); lists add to them (active_files, verified, risks)
    json_patch: Option<Value>,
    /// A file that holds such an object
    #[schemars(extend("x-content" = "file"))]
    from_file: Option<String>,
}

/// Start a task and make it the active one; a task that exists is taken up again
#[derive(Deserialize, JsonSchema)]
pub struct Start {
    /// What the task is to achieve
    goal: String,
    /// Its id [default: made from the goal]
    task_id: Option<String>,
    /// A JSON object with its first state
    initial_json: Option<Value>,
}

impl Request for Start {
    const POSITIONAL: Option<&'static str> = Some("goal");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let (patch, unknown) = patch(context, [self.initial_json, None])?;
        Ok(changed(
            tasks::start(context, self.goal.trim(), self.task_id.as_deref(), patch)?,
            "started",
            unknown,
        ))
    }
}

/// Show the active task
#[derive(Deserialize, JsonSchema)]
pub struct Status {
    /// List every task instead
    #[serde(default)]
    all: bool,
}

impl Request for Status {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(match (tasks::active(context, None), tasks::chosen(context)) {
            _ if self.all => list(context, &Paging::default()),
            (Some(task), _) => shown(&task, json!({"active": true})),
            (None, Some(other)) => {
                let text = format!(
                    "No task is active on this branch; `aictx task resume {}` brings the last one here.\n",
                    other.id
                );
                Plain::new(json!({"active": false}), text)
            }
            (None, None) => Plain::new(json!({"active": false}), "No task is active.\n".into()),
        })
    }
}

/// List the tasks, the latest first
#[derive(Deserialize, JsonSchema)]
pub struct List {
    #[serde(flatten)]
    paging: Paging,
}

impl Request for List {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(list(context, &self.paging))
    }
}

fn list(context: &Context, paging: &Paging) -> Plain {
    let (tasks, active) = (context.store.tasks(), tasks::active(context, None).map(|task| task.id));
    let is_active = |task: &Task| active.as_ref() == Some(&task.id);
    let item = |task: &Task| json!({"task_id": task.id, "status": task.status, "goal": &task.goal, "updated_at": task.updated.to_string(), "active": is_active(task)});
    let row = |task: &Task| {
        let status =
            if is_active(task) { "active".into() } else { render::task::status(task.status) };
        [task.id.clone(), status, task.updated.ago(context.now), task.goal.clone()]
    };
    Plain::table(
        json!({"tasks": paging.cut(tasks.iter()).map(item).collect::<Value>(), "total": tasks.len()}),
        Table::new(["id", "status", "changed", "goal"], paging.cut(tasks.iter()).map(row)),
        "No tasks.",
    )
}

/// Show one task
#[derive(Deserialize, JsonSchema)]
pub struct Show {
    /// The task's id
    id: String,
}

impl Request for Show {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(shown(&tasks::find(context, Some(&self.id))?, json!({})))
    }
}

/// Change a task: its hypothesis, next action, what is verified, what is discarded
#[derive(Deserialize, JsonSchema)]
pub struct Update {
    #[serde(flatten)]
    patching: Patching,
}

impl Request for Update {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let Patching { task_id, json_patch, from_file } = self.patching;
        if json_patch.is_none() && from_file.is_none() {
            return Err(Error::usage(
                "there is no patch, or it is empty",
                "pass --json-patch or --from-file",
            ));
        }
        let (patch, unknown) = patch(context, [from_file.map(Value::from), json_patch])?;
        let task = tasks::find(context, task_id.as_deref())?;
        Ok(changed(
            tasks::change(context, &task.id, EventKind::Updated, patch)?,
            "updated",
            unknown,
        ))
    }
}

/// Make a task the active one again
#[derive(Deserialize, JsonSchema)]
pub struct Resume {
    /// The task's id
    id: String,
}

impl Request for Resume {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(changed(
            tasks::resume(context, &tasks::find(context, Some(&self.id))?)?,
            "resumed",
            Vec::new(),
        ))
    }
}

/// End a task, or set it aside
#[derive(Deserialize, JsonSchema)]
pub struct Close {
    /// How it ends [default: resolved]
    #[serde(default)]
    status: Ending,
    #[serde(flatten)]
    patching: Patching,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Ending {
    #[default]
    Resolved,
    Abandoned,
    Blocked,
    Paused,
}

impl Request for Close {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let Patching { task_id, json_patch, from_file } = self.patching;
        let (patch, unknown) = patch(context, [from_file.map(Value::from), json_patch])?;
        let task = tasks::find(context, task_id.as_deref())?;
        let status = match self.status {
            Ending::Resolved => TaskStatus::Resolved,
            Ending::Abandoned => TaskStatus::Abandoned,
            Ending::Blocked => TaskStatus::Blocked,
            Ending::Paused => TaskStatus::Paused,
        };
        Ok(changed(tasks::close(context, &task, status, patch)?, "closed", unknown))
    }
}
