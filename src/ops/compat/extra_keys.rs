//! The wrapper that adds the Python tool's keys to the reply of one of our own operations.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::ops::Reply;

// It has the parameters and the help of `R`. A doc comment here would replace that help.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct WithExtraKeys<R>(pub(super) R);

/// Our own reply, and the JSON that takes the place of its own where a flag asks for more keys.
pub(super) struct Extended<R> {
    pub own: R,
    pub json: Option<Value>,
}

impl<R: Serialize> Serialize for Extended<R> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &self.json {
            Some(json) => json.serialize(out),
            None => self.own.serialize(out),
        }
    }
}

impl<R: Reply + Serialize> Reply for Extended<R> {
    fn text(&self) -> String {
        self.own.text()
    }

    fn warnings(&self) -> &[String] {
        self.own.warnings()
    }
}

/// The value of `public_json_contract`: the keys of the default reply, which every form has.
pub(super) fn stable_keys(reply: impl Serialize) -> Value {
    let reply = crate::base::json::value(reply);
    let keys = Vec::from_iter(reply.as_object().into_iter().flatten().map(|(key, _)| key));
    serde_json::json!({
        "schema_version": "1.0",
        "stable_fields": keys,
        "diagnostic_fields": [],
        "compatibility": "",
    })
}
