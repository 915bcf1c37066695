//! `resume`: begins a task. The work is done in `crate::resume`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Reply;
use crate::base::{Error, Result};
use crate::resume::capsule;
use crate::resume::reply::ResumeReply;
use crate::resume::size::Size;
use crate::workspace::Context;

/// Start a task: what is on record about it, where to begin, and how to test it
#[derive(Deserialize, JsonSchema)]
pub struct Resume {
    /// What you are about to do, in a line or as a whole bug report
    pub task: String,
    /// Answer in at most 2,000 bytes, and not 8,000
    #[serde(default)]
    brief: bool,
    /// Cut nothing and leave nothing out
    #[serde(default)]
    pub full: bool,
    #[schemars(extend("x-hidden" = true))]
    agent_id: Option<String>,
    #[schemars(extend("x-hidden" = true))]
    pub adapter_id: Option<String>,
    #[schemars(extend("x-hidden" = true))]
    pub task_type: Option<String>,
}

impl Resume {
    /// The table reaches this through `compat::WithExtraKeys`, which adds keys to a full reply.
    pub fn run(&self, context: &Context) -> Result<ResumeReply> {
        let size = match (self.brief, self.full) {
            (true, true) => {
                let message = "--brief and --full contradict each other";
                return Err(Error::usage(message, "give one of them"));
            }
            (true, false) => Size::Brief,
            (false, true) => Size::Full,
            (false, false) => Size::Default,
        };
        let agent = self.agent_id.as_deref().unwrap_or("aictx");
        Ok(ResumeReply::new(capsule::begin(context, self.task.trim(), agent)?, size))
    }
}

impl Reply for ResumeReply {
    fn text(&self) -> String {
        self.to_text()
    }
}
