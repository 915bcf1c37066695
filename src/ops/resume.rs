use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Reply, Request};
use crate::base::{Error, Result};
use crate::continuity::capsule;
use crate::continuity::layout::{Fitted, Size};
use crate::workspace::Snapshot;

/// Start a task: what is on record about it, where to begin, and how to test it
#[derive(Deserialize, JsonSchema)]
pub struct Resume {
    /// What you are about to do, in a line or as a whole bug report
    task: String,
    /// Answer in at most 2,000 bytes, and not 8,000
    #[serde(default)]
    brief: bool,
    /// Cut nothing and leave nothing out
    #[serde(default)]
    full: bool,
    #[schemars(extend("x-hidden" = true))]
    agent_id: Option<String>,
}

impl Request for Resume {
    fn run(self, snapshot: &Snapshot) -> Result<impl Reply + 'static> {
        let size = match (self.brief, self.full) {
            (true, true) => {
                return Err(Error::usage(
                    "--brief and --full contradict each other",
                    "give one of them",
                ));
            }
            (true, _) => Size::Brief,
            (_, true) => Size::Full,
            _ => Size::Default,
        };
        let agent = self.agent_id.as_deref().unwrap_or("aictx");
        Ok(Fitted::new(capsule::gather(snapshot, self.task.trim(), agent)?, size))
    }
}

impl Reply for Fitted {
    fn json(&self) -> Value {
        self.to_json()
    }

    fn text(&self) -> String {
        self.to_text()
    }
}
