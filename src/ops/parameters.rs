//! An operation's parameters, read from the schema of its request, and the checks that they all get.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::base::{Error, Result, json, limits};

#[derive(Default)]
pub struct Signature {
    pub help: String,
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    pub name: String,
    pub help: String,
    pub kind: Kind,
    pub required: bool,
    pub positional: bool,
    /// Whether it takes all the words that are left.
    pub trailing: bool,
    /// Accepted for the sake of older scripts, and left out of the help.
    pub hidden: bool,
}

#[derive(PartialEq)]
pub enum Kind {
    Switch,
    Count,
    Integer,
    Number,
    Text,
    /// Text of any length. The command line takes the name of a file for it.
    Content {
        defaults_to_stdin: bool,
    },
    /// JSON, or text that holds it.
    Json,
    Texts,
    Choice(Vec<String>),
}

impl Signature {
    pub(super) fn of<R: JsonSchema>(positional: Option<&str>, trailing: Option<&str>) -> Self {
        let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
        let schema = settings.into_generator().into_root_schema_for::<R>().to_value();
        let help = |schema: &Value| {
            schema["description"]
                .as_str()
                .unwrap_or_default()
                .replace('\n', " ")
                .trim_end_matches('.')
                .to_owned()
        };
        let parameter = |(name, property): (&String, &Value)| Parameter {
            name: name.clone(),
            help: help(property),
            kind: Kind::of(property),
            required: schema["required"]
                .as_array()
                .is_some_and(|all| all.iter().any(|n| n == name)),
            positional: [positional, trailing].contains(&Some(name)),
            trailing: trailing == Some(name),
            hidden: property["x-hidden"] == true,
        };
        let properties = schema["properties"].as_object().into_iter().flatten();
        let mut parameters = Vec::from_iter(properties.map(parameter));
        // A command line's trailing words come after its other positional.
        let words = parameters
            .iter()
            .position(|parameter| parameter.trailing)
            .filter(|_| positional.is_some());
        words.into_iter().for_each(|index| parameters[index..].rotate_left(1));
        Self { help: help(&schema), parameters }
    }

    pub(super) fn ignoring(mut self, switches: &[&str], texts: &[&str]) -> Self {
        let ignored = |name: &&str, kind| Parameter {
            name: (*name).into(),
            help: String::new(),
            kind,
            required: false,
            positional: false,
            trailing: false,
            hidden: true,
        };
        self.parameters.extend(switches.iter().map(|name| ignored(name, Kind::Switch)));
        self.parameters.extend(texts.iter().map(|name| ignored(name, Kind::Text)));
        self
    }

    /// As JSON Schema, in the plain subset that every model's API takes.
    pub fn schema(&self) -> Value {
        let shown = || self.parameters.iter().filter(|parameter| !parameter.hidden);
        let property = |Parameter { name, help, kind, .. }: &Parameter| {
            let mut schema = match kind {
                Kind::Switch => json!({"type": "boolean"}),
                Kind::Count => json!({"type": "integer", "minimum": 0}),
                Kind::Integer => json!({"type": "integer"}),
                Kind::Number => json!({"type": "number"}),
                Kind::Text | Kind::Content { .. } => json!({"type": "string"}),
                Kind::Json => json!({"type": "object", "additionalProperties": true}),
                Kind::Texts => json!({"type": "array", "items": {"type": "string"}}),
                Kind::Choice(choices) => json!({"type": "string", "enum": choices}),
            };
            schema["description"] = json!(if matches!(kind, Kind::Content { .. }) {
                "The text itself, not a file's name"
            } else {
                help
            });
            (name.clone(), schema)
        };
        let required = Vec::from_iter(
            shown().filter(|parameter| parameter.required).map(|parameter| &parameter.name),
        );
        json!({"type": "object", "properties": shown().map(property).collect::<Value>(), "required": required})
    }

    /// The parameters without nulls, or an error that names the one at fault.
    pub(super) fn check(
        &self,
        operation: &str,
        mut given: Map<String, Value>,
    ) -> Result<Map<String, Value>> {
        given.retain(|_, value| !value.is_null());
        let see_help = format!("see `aictx {operation} --help`");
        for (name, value) in &mut given {
            let Some(parameter) = self.parameters.iter().find(|parameter| parameter.name == *name)
            else {
                let known: Vec<&str> =
                    self.parameters.iter().map(|p| p.name.as_str()).chain(["repo"]).collect();
                let message = format!("`{operation}` has no parameter `{name}`");
                return Err(Error::usage(message, format!("it takes {}", known.join(", "))));
            };
            if parameter.kind == Kind::Texts && value.is_string() {
                *value = Value::Array(vec![value.take()]);
            }
            if !parameter.kind.accepts(value) {
                return Err(Error::usage(
                    format!("`{name}` must be {}", parameter.kind.describe()),
                    see_help,
                ));
            }
            let texts = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let longest = texts
                .iter()
                .filter_map(Value::as_str)
                .map(str::len)
                .max()
                .filter(|_| !matches!(parameter.kind, Kind::Content { .. }));
            limits::check(&format!("`{name}`"), longest.unwrap_or(0), limits::TEXT)?;
            if let Value::Array(items) = value {
                items.retain(|item| !is_blank(item));
            }
        }
        for Parameter { name, .. } in self.parameters.iter().filter(|parameter| parameter.required)
        {
            if given.get(name).is_none_or(is_blank) {
                let fault = if given.contains_key(name) { "empty" } else { "missing" };
                return Err(Error::usage(
                    format!("`{name}` is {fault}"),
                    format!("give it a value; {see_help}"),
                ));
            }
        }
        given.retain(|_, value| !is_blank(value));
        Ok(given)
    }
}

/// Takes out a parameter that the front door reads itself.
pub fn take_text(parameters: &mut Map<String, Value>, name: &str) -> Result<Option<String>> {
    match parameters.remove(name) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text)),
        Some(_) => {
            Err(Error::usage(format!("`{name}` must be a string"), "correct it or leave it out"))
        }
    }
}

/// The value of a parameter that is JSON, or text that holds it, perhaps with comments.
pub fn json_value(what: &str, given: Value) -> Result<Value> {
    let Value::String(text) = given else { return Ok(given) };
    let by_hand = |cause| {
        jsonc_parser::parse_to_serde_value::<Option<Value>>(&text, &json::lenient())
            .ok()
            .flatten()
            .ok_or(cause)
    };
    json::parse(text.as_bytes()).or_else(by_hand).map_err(|cause| {
        Error::invalid(
            format!("{what} is not valid JSON: {cause}"),
            "correct it; nothing was changed",
        )
    })
}

fn is_blank(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim().is_empty())
}

impl Kind {
    fn of(property: &Value) -> Self {
        if let Some(choices) = property["enum"].as_array() {
            return Self::Choice(
                choices.iter().filter_map(Value::as_str).map(Into::into).collect(),
            );
        }
        match property["type"].get(0).unwrap_or(&property["type"]).as_str() {
            Some("boolean") => Self::Switch,
            Some("integer") if property["minimum"] == 0 => Self::Count,
            Some("integer") => Self::Integer,
            Some("number") => Self::Number,
            _ if property["x-content"].is_string() => {
                Self::Content { defaults_to_stdin: property["x-content"] == "stdin" }
            }
            None => Self::Json,
            Some("array") => Self::Texts,
            _ => Self::Text,
        }
    }

    fn accepts(&self, value: &Value) -> bool {
        match self {
            Self::Switch => value.is_boolean(),
            Self::Count => value.is_u64(),
            Self::Integer => value.as_i64().is_some_and(|n| i32::try_from(n).is_ok()),
            Self::Number => value.is_number(),
            Self::Json => true,
            Self::Text | Self::Content { .. } => value.is_string(),
            Self::Texts => value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
            Self::Choice(choices) => choices.iter().any(|choice| value == choice),
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Switch => "true or false".into(),
            Self::Count => "a whole number that is not negative".into(),
            Self::Integer => "a whole number".into(),
            Self::Number => "a number".into(),
            Self::Json => "JSON".into(),
            Self::Text | Self::Content { .. } => "a string".into(),
            Self::Texts => "a list of strings".into(),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
        }
    }
}
