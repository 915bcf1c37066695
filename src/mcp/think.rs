//! `aictx_think`, which is four operations in one tool, and each move as a tool of its own.

use serde_json::{Map, Value, json};

use crate::base::{Error, Result};
use crate::ops;
use crate::think::moves::Move;
use crate::workspace::Context;

const ACTIONS: [&str; 4] = ["start", "step", "finalize", "moves"];

/// Adapts the schema of `think step`, and gives the tool's help.
pub fn describe(tool: &str, schema: &mut Value) -> String {
    let text = |about: &str| json!({"type": "string", "description": about});
    schema["properties"]["session_id"] = text("From start");
    let Ok(known) = Move::named(tool) else {
        schema["properties"]["action"] = json!({"type": "string", "enum": ACTIONS});
        (schema["properties"]["task"], schema["properties"]["answer"]) =
            (text("For start"), text("For finalize"));
        schema["required"] = json!(["action"]);
        return "Reason with your evidence checked: start, make steps, then finalize an answer, which becomes a decision".into();
    };
    schema["properties"].as_object_mut().map(|properties| properties.remove("move"));
    schema["required"] = json!(["work_product"]);
    format!(
        "A step of aictx_think, or with no session_id only its computation. The work product needs {}. {}",
        known.inputs().join(", "),
        known.advice
    )
}

pub fn call(tool: &str, context: &Context, mut arguments: Map<String, Value>) -> Result<Value> {
    let Ok(known) = Move::named(tool) else {
        let action = arguments.remove("action").unwrap_or_default();
        return match ACTIONS.iter().find(|known| action == **known) {
            Some(action) => ops::call(&format!("think {action}"), context, arguments.into()),
            None if arguments.contains_key("thought") => Err(ops::old_think_form()),
            None => Err(Error::usage(
                format!("`action` must be one of {}", ACTIONS.join(", ")),
                "begin with start",
            )),
        };
    };
    if context.session.as_ref().is_some_and(|id| id.starts_with("think_")) {
        arguments.insert("move".into(), known.name.into());
        return ops::call("think step", context, arguments.into());
    }
    let inputs =
        known.read(arguments.remove("work_product").unwrap_or_else(|| arguments.into()))?;
    Ok(
        json!({"move": known.name, "result": known.compute(context, &inputs)?, "unfinished_moves": Vec::from_iter(known.lack(&[&inputs], 0)), "advice": known.advice}),
    )
}
