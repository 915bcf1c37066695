//! `config show` and `config schema`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::block::{Block, Table};
use super::{Plain, Reply, Request};
use crate::base::json::merged;
use crate::base::settings::{Layered, Settings};
use crate::base::{Result, redact};
use crate::workspace::Context;

/// Show each setting, and where its value came from
#[derive(Deserialize, JsonSchema)]
pub struct Show {}

impl Request for Show {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let mut all = Layered::of(context.root)?;
        redact::json(&mut all.values);
        let setting = |key: &String| {
            (key.clone(), merged(json!({"value": all.values[key]}), json!(all.source(key))))
        };
        let row = |key: &String| {
            let source = all.source(key);
            [key.clone(), all.values[key].to_string(), source.source.into(), source.origin]
        };
        let json = json!({"settings": all.keys().map(setting).collect::<Value>(), "warnings": all.warnings});
        let table = Table::new(["key", "value", "from", "at"], all.keys().map(row));
        Ok(Plain { warnings: all.warnings, ..Plain::table(json, table, "") })
    }
}

/// Print the JSON Schema of a file of settings
#[derive(Deserialize, JsonSchema)]
pub struct Schema {}

impl Request for Schema {
    fn run(self, _: &Context) -> Result<impl Reply + 'static> {
        let mut reply = Plain::new(Settings::schema(), String::new());
        reply.push(Block::Verbatim(format!("{:#}\n", reply.data)));
        Ok(reply)
    }
}
