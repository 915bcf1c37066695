use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Plain, Reply, Request};
use crate::base::text::counted;
use crate::base::{Error, Result};
use crate::store::sharing;
use crate::workspace::Snapshot;

/// Enable aictx in this repository, and choose whether git shares its records
#[derive(Deserialize, JsonSchema)]
pub struct Init {
    /// Share the records through git
    #[serde(default)]
    portable_continuity: bool,
    /// Keep the records out of git [default: as before, else this]
    #[serde(default)]
    no_portable_continuity: bool,
    /// Leave .gitignore alone
    #[serde(default)]
    no_gitignore: bool,
}

impl Request for Init {
    const IGNORED_SWITCHES: &'static [&'static str] = &["yes", "no_register", "manual", "no_mcp"];
    const IGNORED_TEXTS: &'static [&'static str] = &["mcp_profile"];

    fn run(self, snapshot: &Snapshot) -> Result<impl Reply + 'static> {
        if self.portable_continuity && (self.no_portable_continuity || self.no_gitignore) {
            let other =
                if self.no_gitignore { "--no-gitignore" } else { "--no-portable-continuity" };
            return Err(Error::usage(
                format!("--portable-continuity contradicts {other}"),
                "give one of them",
            ));
        }
        let portable = self.portable_continuity
            || (snapshot.store.is_portable() && !self.no_portable_continuity);
        let changed = snapshot.store.init(portable, !self.no_gitignore)?;
        let changed: Vec<String> = changed.iter().map(|path| snapshot.root.shown(path)).collect();
        let mode = if portable { "are shared through git" } else { "stay out of git" };
        let mut text =
            format!("aictx is enabled in {}; its records {mode}.\n", snapshot.root.path.display());
        text.extend(changed.iter().map(|path| format!("  wrote {path}\n")));
        let tracked = snapshot.store.tracked_snapshots();
        let advice = (!tracked.is_empty()).then(|| {
            format!(
                "Git tracks {} that clones would conflict over. Untrack them with: {}",
                counted(tracked.len(), "snapshot"),
                sharing::untrack_command()
            )
        });
        text.extend(advice.iter().map(|advice| format!("{advice}\n")));
        let repo = snapshot.root.path.to_string_lossy();
        Ok(Plain::new(
            json!({"repo": repo, "portable": portable, "changed": changed, "recommendations": Vec::from_iter(advice)}),
            text,
        ))
    }
}
