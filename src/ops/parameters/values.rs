//! Reading a single parameter.

use serde_json::{Map, Value};

use crate::base::{Error, Result, json};

/// Removes a parameter that the front door reads itself, such as `repo`, and returns it.
pub fn take_text(parameters: &mut Map<String, Value>, name: &str) -> Result<Option<String>> {
    match parameters.remove(name) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text)),
        Some(_) => {
            Err(Error::usage(format!("`{name}` must be a string"), "correct it or leave it out"))
        }
    }
}

/// The value of a parameter that is JSON, or text that holds JSON, perhaps with comments. `what`
/// names the parameter in an error.
pub fn json_value(what: &str, given: Value) -> Result<Value> {
    let Value::String(text) = given else { return Ok(given) };
    let with_comments =
        || jsonc_parser::parse_to_serde_value::<Option<Value>>(&text, &json::lenient()).ok()?;
    json::parse(text.as_bytes()).or_else(|cause| {
        with_comments().ok_or_else(|| {
            let message = format!("{what} is not valid JSON: {cause}");
            Error::invalid(message, "correct it; nothing was changed")
        })
    })
}
