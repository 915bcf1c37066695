//! `config show` and `config schema`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::block::{Block, Table};
use super::reply::Output;
use super::{Reply, Request};
use crate::base::settings::{Layered, Settings, Source};
use crate::base::{Result, redact};
use crate::workspace::Context;

/// Show each setting, and where its value came from
#[derive(Deserialize, JsonSchema)]
pub struct Show {}

#[derive(Serialize)]
struct ShowReply {
    #[serde(serialize_with = "by_key")]
    settings: Vec<Setting>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Setting {
    #[serde(skip)]
    key: String,
    /// As the user wrote it, with secrets removed.
    value: Value,
    #[serde(flatten)]
    source: Source,
}

/// Writes the settings as one object, in their own order.
fn by_key<S: Serializer>(settings: &[Setting], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(settings.iter().map(|setting| (&setting.key, setting)))
}

impl Request for Show {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let mut layered = Layered::load(context.root)?;
        redact::json(&mut layered.values);
        let setting = |key: &String| Setting {
            key: key.clone(),
            value: layered.values[key].clone(),
            source: layered.source(key),
        };
        let settings = Vec::from_iter(layered.keys().map(setting));
        let row = |Setting { key, value, source }: &Setting| {
            [key.clone(), value.to_string(), source.source.to_string(), source.origin.clone()]
        };
        let table = Table::new(["key", "value", "from", "at"], settings.iter().map(row));
        let reply = ShowReply { settings, warnings: layered.warnings.clone() };
        Ok(Output { warnings: layered.warnings, ..Output::table(reply, table, "") })
    }
}

/// Print the JSON Schema of a file of settings
#[derive(Deserialize, JsonSchema)]
pub struct Schema {}

impl Request for Schema {
    fn run(self, _: &Context) -> Result<impl Reply + 'static> {
        let schema = Settings::schema();
        let pretty = format!("{schema:#}\n");
        let mut reply = Output::new(schema, String::new());
        reply.push(Block::Verbatim(pretty));
        Ok(reply)
    }
}
