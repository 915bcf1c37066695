//! `upgrade check` and `upgrade apply`.

use std::cmp::Ordering;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Plain, Reply, Request};
use crate::base::settings::Settings;
use crate::base::{Error, Result};
use crate::self_update::Candidate;
use crate::workspace::Context;

const CURRENT: &str = env!("CARGO_PKG_VERSION");

/// Verify a release, and say whether it is newer
#[derive(Deserialize, JsonSchema)]
pub struct Check {
    /// A folder of releases, an archive or the program, as a path or URL [default: `upgrade_source`]
    source: Option<String>,
}

impl Check {
    fn candidate(&self, context: &Context) -> Result<Candidate> {
        let source = self.source.clone().map_or_else(
            || Settings::of(context.root).map(|settings| settings.upgrade_source),
            |source| Ok(Some(source)),
        )?;
        let unset = || {
            Error::invalid(
                "no source of releases is set",
                "pass --source PATH or URL, or set `upgrade_source` in ~/.aictx/config.json",
            )
        };
        Candidate::from(&source.ok_or_else(unset)?)
    }
}

fn reply(candidate: &Candidate, status: &str, text: String) -> Plain {
    let json = json!({"status": status, "current_version": CURRENT, "source_version": candidate.version.to_string(), "path": candidate.target.to_string_lossy(), "message": text});
    Plain::new(json, text + "\n")
}

fn standing(check: &Check, candidate: &Candidate) -> Plain {
    let source = check.source.as_ref().and_then(|source| shlex::try_quote(source).ok());
    let apply = format!(
        "aictx upgrade apply{}",
        source.map(|source| format!(" --source {source}")).unwrap_or_default()
    );
    let version = &candidate.version;
    match candidate.order {
        Ordering::Equal => {
            reply(candidate, "up_to_date", format!("aictx {CURRENT} is up to date."))
        }
        Ordering::Less => reply(
            candidate,
            "up_to_date",
            format!(
                "The source has {version}, which is older than {CURRENT}; `{apply} --force` goes back to it."
            ),
        ),
        Ordering::Greater => reply(
            candidate,
            "available",
            format!("The source has {version}, and this is {CURRENT}; `{apply}` installs it."),
        ),
    }
}

impl Request for Check {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(standing(&self, &self.candidate(context)?))
    }
}

/// Verify a release, and put it in the place of this program
#[derive(Deserialize, JsonSchema)]
pub struct Apply {
    #[serde(flatten)]
    check: Check,
    /// Even if it is not newer
    #[serde(default)]
    force: bool,
}

impl Request for Apply {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let candidate = self.check.candidate(context)?;
        context.control.check()?;
        if candidate.order != Ordering::Greater && !self.force {
            return Ok(standing(&self.check, &candidate));
        }
        let text = format!(
            "{} is now {}. Servers that are running keep the old version until you restart their editor or agent.",
            candidate.target.display(),
            candidate.version
        );
        let done = reply(&candidate, "updated", text);
        candidate.install().map(|()| done)
    }
}
