//! `messages mute`, `unmute` and `status`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::Result;
use crate::ops::reply::Output;
use crate::ops::{Reply, Request};
use crate::store::python::preferences::MessageMode;
use crate::workspace::Context;

fn state(context: &Context) -> Output<Value> {
    let mode = MessageMode::load(context.store);
    Output::new(json!({"messages": {"mode": mode}}), format!("Messages are {mode}.\n"))
}

/// Silence the startup banner and the final summary
#[derive(Deserialize, JsonSchema)]
pub struct Mute {}

impl Request for Mute {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        MessageMode::Muted.save(context.store).map(|()| state(context))
    }
}

/// Bring the startup banner and the final summary back
#[derive(Deserialize, JsonSchema)]
pub struct Unmute {}

impl Request for Unmute {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        MessageMode::Unmuted.save(context.store).map(|()| state(context))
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
