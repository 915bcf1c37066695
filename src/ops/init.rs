use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::install::Choice;
use super::{Plain, Reply, Request};
use crate::base::json::merged;
use crate::base::text::counted;
use crate::base::{Error, Result};
use crate::setup;
use crate::setup::Reach;
use crate::store::sharing;
use crate::workspace::Context;

/// Enable aictx in this repository, and set up its agents
#[derive(Deserialize, JsonSchema)]
pub struct Init {
    #[serde(flatten)]
    choice: Choice,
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
    const IGNORED_SWITCHES: &'static [&'static str] = &["yes", "no_register", "manual"];

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        if self.portable_continuity && (self.no_portable_continuity || self.no_gitignore) {
            let other =
                if self.no_gitignore { "--no-gitignore" } else { "--no-portable-continuity" };
            return Err(Error::usage(
                format!("--portable-continuity contradicts {other}"),
                "give one of them",
            ));
        }
        let portable = self.portable_continuity
            || (context.store.is_portable() && !self.no_portable_continuity);
        let (root, dry_run) = (context.root, self.choice.dry_run);
        // Enabling aictx from an editor is no request to change another program's settings.
        let in_use = || {
            if context.is_automatic {
                Vec::new()
            } else {
                setup::detect(Some(&root.path), root.home.as_deref())
            }
        };
        let agents = self.choice.agents(in_use)?;
        let changed = match dry_run {
            true => context.store.init_would_change(portable, !self.no_gitignore)?,
            false => context.store.init(portable, !self.no_gitignore)?,
        };
        let changed: Vec<String> = changed.iter().map(|path| context.root.shown(path)).collect();
        let mode = if portable { "shared through git" } else { "kept out of git" };
        let (state, verb) = if dry_run { ("would be", "write") } else { ("is", "wrote") };
        let mut text =
            format!("aictx {state} enabled in {}, with its records {mode}.\n", root.path.display());
        text.extend(changed.iter().map(|path| format!("  {verb} {path}\n")));
        let wired = self.choice.set_up(context, Reach::Repository(&root.path), &agents)?;
        text.extend((!context.is_automatic || !agents.is_empty()).then_some(wired.text.as_str()));
        let settings = wired.data["changes"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|change| change["path"].clone());
        let changed = Vec::from_iter(changed.into_iter().map(Into::into).chain(settings));
        let tracked = context.store.tracked_snapshots();
        let advice = (!tracked.is_empty()).then(|| {
            format!(
                "Git tracks {} that clones would conflict over. Untrack them with: {}",
                counted(tracked.len(), "snapshot"),
                sharing::untrack_command()
            )
        });
        text.extend(advice.iter().map(|advice| format!("{advice}\n")));
        let repo = context.root.path.to_string_lossy();
        let json = json!({"repo": repo, "portable": portable, "changed": changed, "recommendations": Vec::from_iter(advice)});
        Ok(Plain { data: merged(json, wired.data), text, ..wired })
    }
}
