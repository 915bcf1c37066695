//! `upgrade check` and `upgrade apply`.

use std::cmp::Ordering;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reply::Output;
use super::{Reply, Request};
use crate::base::settings::Settings;
use crate::base::{Error, Result, platform};
use crate::self_update::{Candidate, Installer};
use crate::workspace::Context;

const CURRENT: &str = env!("CARGO_PKG_VERSION");

/// Verify a release, and say whether it is newer
#[derive(Deserialize, JsonSchema)]
pub struct Check {
    /// A folder of releases, an archive or the program, as a path or URL [default: `upgrade_source`]
    source: Option<String>,
}

impl Request for Check {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(self.comparison(&self.fetch_candidate(context)?))
    }
}

impl Check {
    fn fetch_candidate(&self, context: &Context) -> Result<Candidate> {
        let source = match &self.source {
            Some(source) => Some(source.clone()),
            None => Settings::load(context.root)?.upgrade_source,
        };
        let Some(source) = source else {
            return Err(Error::invalid(
                "aictx does not know where to find its releases",
                "pass --source PATH or URL, or run `aictx config set upgrade_source PATH`",
            ));
        };
        Candidate::fetch_and_test(&source)
    }

    /// The reply that says how a candidate compares with this program.
    fn comparison(&self, candidate: &Candidate) -> Output<UpgradeReply> {
        let apply = match self.source.as_ref().and_then(|source| shlex::try_quote(source).ok()) {
            Some(source) => format!("aictx upgrade apply --source {source}"),
            None => "aictx upgrade apply".to_owned(),
        };
        let version = &candidate.version;
        let message = match (candidate.order, Installer::of(&candidate.target)) {
            (Ordering::Equal, _) => format!("aictx {CURRENT} is up to date."),
            (_, Some(installer)) => format!(
                "The source has {version}, and this is {CURRENT}. To change to it, {}.",
                installer.advice()
            ),
            (Ordering::Less, None) => format!(
                "The source has {version}, which is older than {CURRENT}; `{apply} --force` goes back to it."
            ),
            (Ordering::Greater, None) => {
                format!("The source has {version}, and this is {CURRENT}; `{apply}` installs it.")
            }
        };
        let status = if candidate.is_newer() { Status::Available } else { Status::UpToDate };
        reply(candidate, status, message)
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
        if let Some(installer) = Installer::of(&platform::own_program()?) {
            return Err(Error::invalid(
                format!("this program belongs to {}, which must upgrade it", installer.name()),
                installer.advice(),
            ));
        }
        let candidate = self.check.fetch_candidate(context)?;
        context.control.check()?;
        if !candidate.is_newer() && !self.force {
            return Ok(self.check.comparison(&candidate));
        }
        let message = format!(
            "{} is now {}. Servers that are running keep the old version until you restart their editor or agent.",
            candidate.target.display(),
            candidate.version
        );
        let updated = reply(&candidate, Status::Updated, message);
        candidate.install()?;
        Ok(updated)
    }
}

#[derive(Serialize)]
struct UpgradeReply {
    status: Status,
    current_version: &'static str,
    source_version: String,
    /// The program that is replaced.
    path: String,
    message: String,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    UpToDate,
    Available,
    Updated,
}

fn reply(candidate: &Candidate, status: Status, message: String) -> Output<UpgradeReply> {
    let text = format!("{message}\n");
    let data = UpgradeReply {
        status,
        current_version: CURRENT,
        source_version: candidate.version.to_string(),
        path: candidate.target.to_string_lossy().into_owned(),
        message,
    };
    Output::new(data, text)
}
