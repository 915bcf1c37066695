//! A signature as JSON Schema, in the small subset that every model's API accepts.

use serde::{Serialize, Serializer};

use super::signature::{Kind, Parameter, Signature};

/// The schema of an object of parameters.
#[derive(Serialize)]
#[serde(tag = "type", rename = "object")]
pub struct Schema {
    #[serde(serialize_with = "as_map")]
    properties: Vec<(String, Property)>,
    pub required: Vec<String>,
}

/// The schema of one parameter.
#[derive(Serialize)]
pub struct Property {
    #[serde(flatten)]
    shape: Shape,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Shape {
    Boolean,
    Integer {
        #[serde(skip_serializing_if = "Option::is_none")]
        minimum: Option<u8>,
    },
    Number,
    String {
        #[serde(rename = "enum", skip_serializing_if = "Option::is_none")]
        choices: Option<Vec<String>>,
    },
    Object {
        additional_properties: bool,
    },
    Array {
        items: Box<Shape>,
    },
}

impl Signature {
    /// The schema of the parameters that are not hidden.
    pub fn schema(&self) -> Schema {
        let mut schema = Schema { properties: Vec::new(), required: Vec::new() };
        for parameter in self.parameters.iter().filter(|parameter| !parameter.hidden) {
            schema.set(&parameter.name, Property::from(parameter));
            if parameter.required {
                schema.required.push(parameter.name.clone());
            }
        }
        schema
    }
}

impl Schema {
    /// Adds a property at the end, or replaces one of the same name in its position.
    pub fn set(&mut self, name: &str, property: Property) {
        match self.position(name) {
            Some(index) => self.properties[index].1 = property,
            None => self.properties.push((name.to_owned(), property)),
        }
    }

    /// Removes a property. The last one takes its position.
    pub fn swap_remove(&mut self, name: &str) {
        if let Some(index) = self.position(name) {
            self.properties.swap_remove(index);
        }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.properties.iter().position(|(known, _)| known == name)
    }
}

impl Property {
    pub fn text(description: &str) -> Self {
        Self { shape: Shape::String { choices: None }, description: Some(description.into()) }
    }

    /// One of some words, with no description.
    pub fn choice(choices: &[&str]) -> Self {
        let choices = Some(choices.iter().map(|choice| (*choice).to_owned()).collect());
        Self { shape: Shape::String { choices }, description: None }
    }
}

impl From<&Parameter> for Property {
    fn from(parameter: &Parameter) -> Self {
        let shape = match &parameter.kind {
            Kind::Switch => Shape::Boolean,
            Kind::Count => Shape::Integer { minimum: Some(0) },
            Kind::Integer => Shape::Integer { minimum: None },
            Kind::Number => Shape::Number,
            Kind::Text => Shape::String { choices: None },
            // Its help is about a file, which only the command line takes.
            Kind::Content { .. } => return Self::text("The text itself, not a file's name"),
            Kind::Json => Shape::Object { additional_properties: true },
            Kind::Texts => Shape::Array { items: Shape::String { choices: None }.into() },
            Kind::Choice(choices) => Shape::String { choices: Some(choices.clone()) },
        };
        Self { shape, description: Some(parameter.help.clone()) }
    }
}

fn as_map<S: Serializer>(properties: &[(String, Property)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(properties.iter().map(|(name, property)| (name, property)))
}
