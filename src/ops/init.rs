use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Reply, Request};
use crate::base::Result;
use crate::workspace::Snapshot;

/// Enable aictx in this repository, and mark its root
#[derive(Deserialize, JsonSchema)]
pub struct Init {
    /// Accepted for scripts; `init` asks nothing
    #[serde(default, rename = "yes")]
    _yes: bool,
}

struct Initialised {
    root: PathBuf,
    changed: bool,
}

impl Request for Init {
    fn run(self, snapshot: &Snapshot) -> Result<impl Reply + 'static> {
        Ok(Initialised { changed: snapshot.store.init()?, root: snapshot.root.path.clone() })
    }
}

impl Reply for Initialised {
    fn json(&self) -> Value {
        json!({"repo": self.root.to_string_lossy(), "changed": self.changed})
    }

    fn text(&self) -> String {
        let state = if self.changed { "now" } else { "already" };
        format!(
            "aictx is {state} enabled in {}\nNext: aictx resume --task \"what you are about to do\"\n",
            self.root.display()
        )
    }
}
