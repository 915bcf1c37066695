//! `portability status` and `portability compact`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::Result;
use crate::base::text::counted;
use crate::doctor::sharing;
use crate::ops::{Plain, Reply, Request};
use crate::workspace::Context;

/// Say whether records are shared through git, and what stands in the way
#[derive(Deserialize, JsonSchema)]
pub struct Portability {}

impl Request for Portability {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let status = sharing::Status::of(context.store)?;
        let mut text = format!(
            "Records {}.\n",
            if status.portable { "are shared through git" } else { "stay out of git" }
        );
        text.extend(
            status.findings().iter().map(|(fault, fix)| format!("warning: {fault}; {fix}\n")),
        );
        Ok(Plain::new(status.to_json(), text))
    }
}

/// Take repeated rows, secrets and forgotten text out of the logs
#[derive(Deserialize, JsonSchema)]
pub struct Compact {
    /// Do it; without this it only says what would go
    #[serde(default)]
    apply: bool,
}

impl Request for Compact {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let files = context.store.compact(self.apply)?;
        let line = |file: &crate::store::Compaction| {
            let counts = [
                (file.duplicates_removed, "repeated row"),
                (file.forgotten_removed, "forgotten row"),
                (file.secret_findings.len(), "secret"),
            ];
            let counts: Vec<String> = counts
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, noun)| counted(*count, noun))
                .collect();
            let counts =
                if counts.is_empty() { vec!["a secret in an id".to_owned()] } else { counts };
            match (file.invalid_rows, file.changed) {
                (0, true) => format!("{}: removed {}\n", file.path, counts.join(", ")),
                (0, false) => {
                    format!("{}: --apply would remove {}\n", file.path, counts.join(", "))
                }
                (invalid, _) => format!(
                    "{}: left as it is, for its {}; `aictx doctor` names the lines\n",
                    file.path,
                    counted(invalid, "invalid row")
                ),
            }
        };
        let text: String = files
            .iter()
            .filter(|file| file.would_change || file.invalid_rows > 0)
            .map(line)
            .collect();
        Ok(Plain::new(
            sharing::compaction_json(&files, self.apply),
            if text.is_empty() { "Nothing to remove.\n".into() } else { text },
        ))
    }
}
