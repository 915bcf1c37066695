//! JSON Schemas for structured answers, in the strict subset that every provider accepts.

use std::fmt;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

/// The shape of a JSON value. It displays as a JSON Schema on one line.
#[derive(Clone)]
pub enum Schema {
    String,
    /// One of these strings.
    Choice(&'static [&'static str]),
    Integer,
    Array(Box<Schema>),
    /// Every property is required, and no other is allowed.
    Object(Vec<(&'static str, Schema)>),
    /// A recipe's own, which is passed on as it was written.
    Given(Map<String, Value>),
}

impl Schema {
    pub fn array(items: Self) -> Self {
        Self::Array(Box::new(items))
    }

    pub fn object(properties: impl Into<Vec<(&'static str, Self)>>) -> Self {
        Self::Object(properties.into())
    }
}

/// Serializes as an object, with the properties in the order given.
struct Properties<'a>(&'a [(&'static str, Schema)]);

impl Serialize for Properties<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(name, schema)| (name, schema)))
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut map = out.serialize_map(None)?;
        match self {
            Self::String => map.serialize_entry("type", "string")?,
            Self::Choice(choices) => {
                map.serialize_entry("type", "string")?;
                map.serialize_entry("enum", choices)?;
            }
            Self::Given(keys) => {
                keys.iter().try_for_each(|(key, value)| map.serialize_entry(key, value))?;
            }
            Self::Integer => map.serialize_entry("type", "integer")?,
            Self::Array(items) => {
                map.serialize_entry("type", "array")?;
                map.serialize_entry("items", items)?;
            }
            Self::Object(properties) => {
                let names = Vec::from_iter(properties.iter().map(|(name, _)| name));
                map.serialize_entry("type", "object")?;
                map.serialize_entry("required", &names)?;
                map.serialize_entry("additionalProperties", &false)?;
                map.serialize_entry("properties", &Properties(properties))?;
            }
        }
        map.end()
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_requires_all_its_properties_and_allows_no_other() {
        let schema = Schema::object([
            ("verdict", Schema::Choice(&["yes", "no"])),
            ("lines", Schema::array(Schema::Integer)),
        ]);
        assert_eq!(
            schema.to_string(),
            concat!(
                r#"{"type":"object","required":["verdict","lines"],"additionalProperties":false,"#,
                r#""properties":{"verdict":{"type":"string","enum":["yes","no"]},"#,
                r#""lines":{"type":"array","items":{"type":"integer"}}}}"#
            )
        );
    }
}
