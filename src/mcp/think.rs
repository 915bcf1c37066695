//! `aictx_think`, which is four operations in one tool, and the tool of each reasoning move.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::base::{Error, Result, json};
use crate::ops::parameters::{Property, Schema};
use crate::ops::{self, Output, Reply};
use crate::think::moves::Move;
use crate::workspace::Context;

/// The last words of the `think` operations.
const ACTIONS: [&str; 4] = ["start", "step", "finalize", "moves"];

/// The reply of a move's tool when it is called outside a `think` session.
#[derive(Serialize)]
struct LoneMove<T> {
    #[serde(rename = "move")]
    name: &'static str,
    result: T,
    unfinished_moves: Vec<String>,
    advice: &'static str,
}

/// Turns the schema of `think step` into that of `aictx_think`, and returns the tool's help.
pub fn describe(schema: &mut Schema) -> String {
    schema.set("session_id", Property::text("From start"));
    schema.set("action", Property::choice(&ACTIONS));
    schema.set("task", Property::text("For start"));
    schema.set("answer", Property::text("For finalize"));
    schema.required = vec!["action".into()];
    "Reason with your evidence checked: start, make steps, then finalize an answer, which becomes a decision".into()
}

/// Turns the schema of `think step` into that of one move's tool, and returns the tool's help.
pub fn describe_move(known: &Move, schema: &mut Schema) -> String {
    schema.set("session_id", Property::text("From start"));
    schema.swap_remove("move");
    schema.required = vec!["work_product".into()];
    format!(
        "A step of aictx_think, or with no session_id only its computation. The work product needs {}. {}",
        known.inputs().join(", "),
        known.advice
    )
}

pub fn call(context: &Context, mut arguments: Map<String, Value>) -> Result<Box<dyn Reply>> {
    let action = arguments.remove("action").unwrap_or_default();
    match ACTIONS.iter().find(|known| action == **known) {
        Some(action) => ops::reply(&format!("think {action}"), context, arguments.into()),
        None if arguments.contains_key("thought") => Err(ops::old_think_form()),
        None => Err(Error::usage(
            format!("`action` must be one of {}", ACTIONS.join(", ")),
            "begin with start",
        )),
    }
}

/// In a `think` session this makes a step. Outside one it only computes the move's result.
pub fn call_move(
    known: &Move,
    context: &Context,
    mut arguments: Map<String, Value>,
) -> Result<Box<dyn Reply>> {
    if context.session.as_ref().is_some_and(|id| id.starts_with("think_")) {
        arguments.insert("move".into(), known.name.into());
        return ops::reply("think step", context, arguments.into());
    }
    let inputs =
        known.parse_inputs(arguments.remove("work_product").unwrap_or_else(|| arguments.into()))?;
    Ok(Box::new(Output::as_json(json::value(LoneMove {
        name: known.name,
        result: known.compute(context, &inputs)?,
        unfinished_moves: Vec::from_iter(known.still_needed(&[&inputs], 0)),
        advice: known.advice,
    }))))
}
