//! The help and the parameters of an operation, read from the schema that `schemars` derives for
//! its request.
//!
//! A field can add two keys to that schema with `#[schemars(extend(...))]`: `"x-hidden" = true`
//! leaves it out of the help, and `"x-content"`, set to `"file"` or `"stdin"`, makes it
//! [`Kind::Content`].

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

/// An operation's help and parameters.
#[derive(Default)]
pub struct Signature {
    pub help: String,
    pub parameters: Vec<Parameter>,
}

/// One field of a request.
pub struct Parameter {
    pub name: String,
    pub help: String,
    pub kind: Kind,
    pub required: bool,
    /// Whether the command line takes it without a flag.
    pub positional: bool,
    /// Whether it takes all the words that are left on the command line.
    pub trailing: bool,
    /// Whether the command line takes it both with its flag and as words without one.
    pub takes_words: bool,
    /// Accepted for the sake of older scripts, and left out of the help.
    pub hidden: bool,
}

/// The type of a parameter's value.
#[derive(PartialEq)]
pub enum Kind {
    Switch,
    /// A whole number that is not negative.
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
    pub(in crate::ops) fn from_request<R: JsonSchema>(
        positional: Option<&str>,
        trailing: Option<&str>,
        words: Option<&str>,
    ) -> Self {
        let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
        let schema = settings.into_generator().into_root_schema_for::<R>().to_value();
        let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        let parameter = |(name, property): (&String, &Value)| Parameter {
            name: name.clone(),
            help: help_of(property),
            kind: Kind::from_schema(property),
            required: required.iter().any(|required| required == name),
            positional: [positional, trailing].contains(&Some(name)),
            trailing: trailing == Some(name),
            takes_words: words == Some(name),
            hidden: property["x-hidden"] == true,
        };
        let properties = schema["properties"].as_object().into_iter().flatten();
        let mut parameters: Vec<Parameter> = properties.map(parameter).collect();
        // On a command line, the trailing words must come after the other positional parameter.
        if positional.is_some()
            && let Some(index) = parameters.iter().position(|parameter| parameter.trailing)
        {
            parameters[index..].rotate_left(1);
        }
        Self { help: help_of(&schema), parameters }
    }

    /// Adds hidden parameters that are accepted and have no effect.
    pub(in crate::ops) fn ignoring(mut self, switches: &[&str], texts: &[&str]) -> Self {
        let ignored = |name: &&str, kind| Parameter {
            name: (*name).into(),
            help: String::new(),
            kind,
            required: false,
            positional: false,
            trailing: false,
            takes_words: false,
            hidden: true,
        };
        self.parameters.extend(switches.iter().map(|name| ignored(name, Kind::Switch)));
        self.parameters.extend(texts.iter().map(|name| ignored(name, Kind::Text)));
        self
    }
}

/// A doc comment on one line, without its last full stop.
fn help_of(schema: &Value) -> String {
    let description = schema["description"].as_str().unwrap_or_default();
    description.replace('\n', " ").trim_end_matches('.').to_owned()
}

impl Kind {
    fn from_schema(property: &Value) -> Self {
        if let Some(choices) = property["enum"].as_array() {
            return Self::Choice(
                choices.iter().filter_map(Value::as_str).map(Into::into).collect(),
            );
        }
        // The type of an `Option` is a list, whose second item is `null`.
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
}
