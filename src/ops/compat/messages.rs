//! `messages mute`, `unmute` and `status`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::base::Result;
use crate::ops::{Plain, Reply, Request};
use crate::work::preferences;
use crate::workspace::Context;

fn state(context: &Context) -> Plain {
    let mode = preferences::mode(preferences::is_muted(context));
    Plain::new(json!({"messages": {"mode": mode}}), format!("Messages are {mode}.\n"))
}

/// Silence the startup banner and the final summary
#[derive(Deserialize, JsonSchema)]
pub struct Mute {}

impl Request for Mute {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        preferences::set_muted(context, true).map(|()| state(context))
    }
}

/// Bring the startup banner and the final summary back
#[derive(Deserialize, JsonSchema)]
pub struct Unmute {}

impl Request for Unmute {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        preferences::set_muted(context, false).map(|()| state(context))
    }
}

/// Say whether messages are muted
#[derive(Deserialize, JsonSchema)]
pub struct Status {}

impl Request for Status {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(state(context))
    }
}
