//! `task start`, `status`, `list`, `show`, `update`, `resume` and `close`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::block::Table;
use super::paging::Paging;
use super::parameters::json_value;
use super::reply::Output;
use super::{Choices, Reply, Request};
use crate::base::time::as_text;
use crate::base::{Error, Result, Time, text};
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

/// The reply of a command that changes a task.
#[derive(Serialize)]
struct ChangeReply {
    #[serde(flatten)]
    task: Thread,
    #[serde(flatten)]
    action: Action,
    changed_fields: Vec<&'static str>,
    ignored_fields: Vec<String>,
}

/// What was done. It serializes as one key, such as `"started": true`.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Started(bool),
    Updated(bool),
    Resumed(bool),
    Closed(bool),
}

/// The reply of `task status`.
#[derive(Serialize)]
#[serde(untagged)]
enum StatusReply {
    Active {
        #[serde(flatten)]
        task: Box<Thread>,
        active: bool,
    },
    Inactive {
        active: bool,
    },
    All(TaskList),
}

/// The reply of `task list`.
#[derive(Serialize)]
struct TaskList {
    tasks: Vec<ListedTask>,
    total: usize,
}

#[derive(Serialize)]
struct ListedTask {
    task_id: String,
    status: TaskStatus,
    goal: String,
    #[serde(serialize_with = "as_text")]
    updated_at: Time,
    active: bool,
}

fn full_text(task: &Task) -> String {
    render::task::text(task, &Detail::FULL)
}

fn change_reply(changed: Changed, action: Action, unknown: Vec<String>) -> Output<ChangeReply> {
    let warnings = unknown
        .iter()
        .map(|key| format!("a task has no field `{}`, so that key is ignored", text::line(key, 60)))
        .collect();
    let reply = ChangeReply {
        task: Thread::from(&changed.task),
        action,
        changed_fields: changed.fields,
        ignored_fields: unknown,
    };
    Output { warnings, ..Output::new(reply, full_text(&changed.task)) }
}

/// Reads patches from JSON, or from text that holds JSON, and makes their paths relative to the
/// root. A later source overrides an earlier one. Also returns the keys that name no field.
pub fn patch(context: &Context, sources: [Option<Value>; 2]) -> Result<(Patch, Vec<String>)> {
    let mut whole = Patch::default();
    let mut unknown = Vec::new();
    for source in sources.into_iter().flatten() {
        let (mut patch, keys) = Patch::parse(json_value("the patch", source)?)?;
        for field in &mut patch.0 {
            if let Field::ActiveFiles(files) = field {
                for file in files {
                    *file = context.locate(file)?.to_string();
                }
            }
        }
        whole = whole.followed_by(patch);
        unknown.extend(keys);
    }
    Ok((whole, unknown))
}

// The parameters that `task update` and `task close` share.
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
    const TRAILING: Option<&'static str> = Some("goal");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let (patch, unknown) = patch(context, [self.initial_json, None])?;
        let changed = tasks::start(context, self.goal.trim(), self.task_id.as_deref(), patch)?;
        Ok(change_reply(changed, Action::Started(true), unknown))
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
        if self.all {
            return Ok(list(context, &Paging::default(), StatusReply::All));
        }
        if let Some(task) = tasks::active(context, None) {
            let reply = StatusReply::Active { task: Thread::from(&task).into(), active: true };
            return Ok(Output::new(reply, full_text(&task)));
        }
        let text = match tasks::chosen(context) {
            Some(other) => format!(
                "No task is active on this branch; `aictx task resume {}` brings the last one here.\n",
                other.id
            ),
            None => "No task is active. `aictx task start GOAL` starts one.\n".into(),
        };
        let warnings = context.store.unreadable_folders().iter().map(ToString::to_string).collect();
        Ok(Output { warnings, ..Output::new(StatusReply::Inactive { active: false }, text) })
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
        Ok(list(context, &self.paging, |list| list))
    }
}

/// One page of the tasks. `reply` wraps it in the command's reply.
fn list<T: Serialize>(context: &Context, paging: &Paging, reply: fn(TaskList) -> T) -> Output<T> {
    let all = context.store.tasks();
    let active_id = tasks::active(context, None).map(|task| task.id);
    let listed = |task: &Task| ListedTask {
        task_id: task.id.clone(),
        status: task.status,
        goal: task.goal.clone(),
        updated_at: task.updated,
        active: active_id.as_ref() == Some(&task.id),
    };
    let tasks: Vec<ListedTask> = paging.cut(all.iter()).map(listed).collect();
    let row = |task: &ListedTask| {
        let status = render::task::status(task.status);
        let active = if task.active { "yes" } else { "" }.into();
        [task.task_id.clone(), status, active, task.updated_at.ago(context.now), task.goal.clone()]
    };
    let table = Table::new(["id", "status", "active", "changed", "goal"], tasks.iter().map(row));
    let warnings = context.store.unreadable_folders().iter().map(ToString::to_string).collect();
    Output {
        warnings,
        ..Output::table(
            reply(TaskList { tasks, total: all.len() }),
            table,
            "No tasks. `aictx task start GOAL` starts one.",
        )
    }
}

/// Show one task
#[derive(Deserialize, JsonSchema)]
pub struct Show {
    /// The task's id
    id: String,
}

impl Request for Show {
    const TRAILING: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let task = tasks::find(context, Some(&self.id))?;
        Ok(Output::new(Thread::from(&task), full_text(&task)))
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
                "there is nothing to change",
                r#"pass --json-patch '{"next_action": "TEXT"}', or --from-file FILE"#,
            ));
        }
        let (patch, unknown) = patch(context, [from_file.map(Value::from), json_patch])?;
        let task = tasks::find(context, task_id.as_deref())?;
        let changed = tasks::change(context, &task.id, EventKind::Updated, patch)?;
        Ok(change_reply(changed, Action::Updated(true), unknown))
    }
}

/// Make a task the active one again
#[derive(Deserialize, JsonSchema)]
pub struct Resume {
    /// The task's id
    id: String,
}

impl Request for Resume {
    const TRAILING: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let task = tasks::find(context, Some(&self.id))?;
        Ok(change_reply(tasks::resume(context, &task)?, Action::Resumed(true), Vec::new()))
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

// The statuses that a task can be closed with.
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
    const WORDS: Option<&'static str> = Some("task_id");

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
        let changed = tasks::close(context, &task, status, patch)?;
        Ok(change_reply(changed, Action::Closed(true), unknown))
    }
}
