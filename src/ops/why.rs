use schemars::JsonSchema;
use serde::Deserialize;

use super::paging::Paging;
use super::target::Target;
use super::{Reply, Request};
use crate::base::Result;
use crate::recall::listing::{self, Filter};
use crate::workspace::Snapshot;

/// Show what is on record about a file, or about the symbol on a line
#[derive(Deserialize, JsonSchema)]
pub struct Why {
    /// PATH or PATH:LINE
    at: String,
    #[serde(flatten)]
    paging: Paging,
}

impl Request for Why {
    const POSITIONAL: Option<&'static str> = Some("at");

    fn run(self, snapshot: &Snapshot) -> Result<impl Reply + 'static> {
        let target = Target::parse(snapshot, &self.at)?;
        if snapshot.on_disk(&target.path).is_some_and(|path| path.is_dir()) {
            let filter = Filter { path: Some(target.path), ..Filter::default() };
            return self.paging.of(snapshot, &listing::filtered(snapshot, &filter)?);
        }
        let keys = listing::at(snapshot, &target.path, target.line)?;
        // A file that has been deleted may still have its records.
        if keys.is_empty() || target.line.is_some() {
            target.source(snapshot)?;
        }
        self.paging.of(snapshot, &keys)
    }
}
