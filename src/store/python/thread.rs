//! A task in the form that the Python tool calls a thread.

use serde::Serialize;

use crate::base::Time;
use crate::base::json::Empty;
use crate::base::time::as_text;
use crate::store::task::{GitContext, Patch, Task};

/// The content of `tasks/threads/ID.json`, and the reply of the `task` commands.
#[derive(Serialize)]
pub struct Thread {
    version: u8,
    task_id: String,
    #[serde(flatten)]
    fields: Patch,
    #[serde(serialize_with = "as_text")]
    created_at: Time,
    #[serde(serialize_with = "as_text")]
    updated_at: Time,
    git_context: GitContext,
    contract_gaps: [Empty; 0],
    strongest_contract_gap: Empty,
}

impl From<&Task> for Thread {
    fn from(task: &Task) -> Self {
        Self {
            version: 1,
            task_id: task.id.clone(),
            fields: task.fields(),
            created_at: task.created,
            updated_at: task.updated,
            git_context: task.git_context.clone(),
            contract_gaps: [],
            strongest_contract_gap: Empty {},
        }
    }
}
