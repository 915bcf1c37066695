//! `reflect`, `report lifecycle` and `report real-usage`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::usage_figures;
use crate::base::Result;
use crate::ops::{Plain, Reply, Request};
use crate::store::task::Task;
use crate::work::conversation::Conversation;
use crate::work::lifecycle::Lifecycle;
use crate::work::tasks;
use crate::workspace::Context;
use serde_json::Value;

/// Say whether the latest execution went in circles; prints JSON
#[derive(Deserialize, JsonSchema)]
pub struct Reflect {}

impl Request for Reflect {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        // An agent's reads count at once, though its work has not ended.
        let conversation =
            Conversation::load(context).or_else(|| Conversation::all(context).into_iter().next());
        let row = |Conversation { task, touched, .. }| json!({"files_opened": task.opened, "files_reopened": task.reopened, "files_edited": task.edited, "timestamp": touched.to_string()});
        Ok(Plain::as_json(usage_figures::reflect(
            context,
            conversation.filter(|conversation| !conversation.task.opened.is_empty()).map(row),
        )))
    }
}

/// List the work that was begun and never ended; prints JSON
#[derive(Deserialize, JsonSchema)]
pub struct ReportLifecycle {}

impl Request for ReportLifecycle {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(Plain::as_json(Lifecycle::of(context).to_json()))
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
            "active": active.is_some(), "task_id": of_active(|task| task.id.clone()), "status": of_active(|task| task.status.to_string()),
            "last_updated_at": tasks.first().map(|task| task.updated.to_string()).unwrap_or_default(), "threads_count": tasks.len(),
            "recent_statuses": usage_figures::tally(tasks.iter().take(20).map(|task| task.status.to_string())),
        });
        let map: Value = crate::ops::map::status(&context.mapper.last());
        usage_figures::report(context, work, map).map(Plain::as_json)
    }
}
