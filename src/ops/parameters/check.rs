//! The checks that a caller's parameters get before any operation runs.

use itertools::Itertools;
use serde_json::{Map, Value};

use super::signature::{Kind, Parameter, Signature};
use crate::base::{Error, Result, limits};

impl Signature {
    /// Returns the parameters without nulls and blank texts, or an error that names the one at fault.
    pub(in crate::ops) fn check(
        &self,
        operation: &str,
        mut given: Map<String, Value>,
    ) -> Result<Map<String, Value>> {
        given.retain(|_, value| !value.is_null());
        let see_help = format!("see `aictx {operation} --help`");
        for (name, value) in &mut given {
            match self.parameters.iter().find(|parameter| parameter.name == *name) {
                Some(parameter) => check_value(parameter, value, &see_help)?,
                None => return Err(self.unknown_parameter(operation, name)),
            }
        }
        for Parameter { name, takes_words, .. } in self.parameters.iter().filter(|it| it.required) {
            let fault = match given.get(name) {
                None => "missing",
                Some(value) if is_blank(value) => "empty",
                Some(_) => continue,
            };
            let hint = match takes_words {
                true => format!("give it a value, as in `aictx {operation} TEXT`"),
                false => format!("give it a value; {see_help}"),
            };
            return Err(Error::usage(format!("`{name}` is {fault}"), hint));
        }
        given.retain(|_, value| !is_blank(value));
        Ok(given)
    }

    /// Replaces each string that spells, in JSON, a value of the type that its parameter needs.
    pub(in crate::ops) fn read_strings(&self, given: &mut Map<String, Value>) {
        for Parameter { name, kind, .. } in &self.parameters {
            let Some(value) = given.get_mut(name).filter(|value| !accepts(kind, value)) else {
                continue;
            };
            let parse = |text: &str| match kind {
                Kind::Switch => serde_json::from_str(&text.to_lowercase()).ok(),
                _ => serde_json::from_str::<Value>(text).ok(),
            };
            if let Some(meant) =
                value.as_str().and_then(parse).filter(|it| it.is_null() || accepts(kind, it))
            {
                *value = meant;
            }
        }
    }

    fn unknown_parameter(&self, operation: &str, name: &str) -> Error {
        let names = self.parameters.iter().map(|parameter| parameter.name.as_str());
        Error::usage(
            format!("`{operation}` has no parameter `{name}`"),
            format!("it takes {}", names.chain(["repo"]).join(", ")),
        )
    }
}

/// Checks a value's type and size. It also makes a list of a single text where a list is wanted,
/// and removes the blank texts from a list.
fn check_value(parameter: &Parameter, value: &mut Value, see_help: &str) -> Result<()> {
    let Parameter { name, kind, .. } = parameter;
    if *kind == Kind::Texts && value.is_string() {
        *value = Value::Array(vec![value.take()]);
    }
    if !accepts(kind, value) {
        return Err(Error::usage(format!("`{name}` must be {}", describe(kind)), see_help));
    }
    if !matches!(kind, Kind::Content { .. }) {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let longest = items.iter().filter_map(Value::as_str).map(str::len).max();
        limits::check(&format!("`{name}`"), longest.unwrap_or(0), limits::TEXT)?;
    }
    if let Value::Array(items) = value {
        items.retain(|item| !is_blank(item));
    }
    Ok(())
}

fn is_blank(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim().is_empty())
}

fn accepts(kind: &Kind, value: &Value) -> bool {
    match kind {
        Kind::Switch => value.is_boolean(),
        Kind::Count => value.is_u64(),
        Kind::Integer => value.as_i64().is_some_and(|n| i32::try_from(n).is_ok()),
        Kind::Number => value.is_number(),
        Kind::Json => true,
        Kind::Text | Kind::Content { .. } => value.is_string(),
        Kind::Texts => value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
        Kind::Choice(choices) => choices.iter().any(|choice| value == choice),
    }
}

fn describe(kind: &Kind) -> String {
    match kind {
        Kind::Switch => "true or false".into(),
        Kind::Count => "a whole number that is not negative".into(),
        Kind::Integer => "a whole number".into(),
        Kind::Number => "a number".into(),
        Kind::Json => "JSON".into(),
        Kind::Text | Kind::Content { .. } => "a string".into(),
        Kind::Texts => "a list of strings".into(),
        Kind::Choice(choices) => format!("one of {}", choices.join(", ")),
    }
}
