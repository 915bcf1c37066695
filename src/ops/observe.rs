use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Reply, Request};
use crate::anchor::State;
use crate::base::text::counted;
use crate::base::{Error, RepoPath, Result, Time, text};
use crate::failures::record;
use crate::failures::record::CommandRun;
use crate::recall::Recalled;
use crate::store::{Record, Status};
use crate::workspace::Context;

const HINT_BYTES: usize = 160;

/// Learn from the output of a command that ran elsewhere, such as in CI
#[derive(Deserialize, JsonSchema)]
pub struct Observe {
    /// The command that ran
    pub command: String,
    /// Its exit status [default: the output decides]
    pub exit_code: Option<i32>,
    /// A file with its output, or a JUnit or SARIF report [default: standard input]
    #[schemars(extend("x-content" = "stdin"))]
    #[serde(default)]
    pub output: String,
    /// The commit that it tested [default: the files as they are now]
    pub commit: Option<String>,
    /// Set by `run`, which knows when the command began.
    #[serde(skip)]
    pub started: Option<Time>,
    /// Set by a hook, if it began in another folder than the caller's.
    #[serde(skip)]
    pub folder: Option<RepoPath>,
}

pub struct Observed {
    pub recorded: Vec<Recalled>,
    resolved: Vec<Recalled>,
    pub seen_before: Vec<Recalled>,
}

impl Request for Observe {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        self.learn(context)
    }
}

impl Observe {
    pub fn learn(self, context: &Context) -> Result<Observed> {
        let commit =
            self.commit.as_deref().map(|revision| commit(context, revision)).transpose()?;
        let Self { command, exit_code, output, started, folder, .. } = self;
        let learned = record::record_run(
            context,
            CommandRun { command: &command, output: &output, exit_code, commit, started, folder },
        )?;
        let recall = |record: Record| Recalled::new(context, record);
        let current = |ids: &[String]| -> Result<Vec<Recalled>> {
            let records = ids.iter().map(|id| context.read(|store| store.by_id(id)));
            records.filter_map(Result::transpose).map(|record| record.map(recall)).collect()
        };
        Ok(Observed {
            recorded: current(&learned.recorded)?,
            resolved: current(&learned.resolved)?,
            seen_before: learned.seen_before.into_iter().map(recall).collect(),
        })
    }
}

fn commit(context: &Context, revision: &str) -> Result<String> {
    context.root.git.as_ref().and_then(|git| git.commit(revision)).ok_or_else(|| {
        Error::not_found(
            format!("this clone has no commit {revision}"),
            "run `git fetch`, or leave out --commit",
        )
    })
}

impl Observed {
    /// At most three lines on the known failure that helps most.
    pub fn hint(&self) -> String {
        let Some(known) = self.seen_before.first() else { return String::new() };
        let record = &known.record;
        let others = self.seen_before.len() - 1;
        let more = if others > 0 { format!(" (and {others} more)") } else { String::new() };
        let summary = text::line(&record.latest.summary, HINT_BYTES);
        let (times, age) = (counted(record.occurrences, "time"), record.last_seen.ago(known.now));
        let mut lines = vec![format!("seen before ({times}, last {age}): {summary}{more}")];
        match &record.fix {
            _ if known.status == Some(Status::Flaky) => {
                lines.push("flaky: it has passed with no change to its code".into())
            }
            Some(fix) => {
                let fixed = record
                    .latest
                    .anchors
                    .first()
                    .filter(|a| fix.is_at(&a.path, a.symbol.as_deref()));
                let moved =
                    fixed.and(known.places.first()).filter(|place| place.state == State::Moved);
                let now = moved.map(|place| {
                    format!(
                        ", now {} in {}",
                        place.symbol.as_deref().unwrap_or("the file"),
                        place.path
                    )
                });
                lines.push(format!(
                    "fix: {}{}",
                    text::line(&fix.summary, HINT_BYTES),
                    now.unwrap_or_default()
                ));
                let added = fix
                    .excerpt
                    .lines()
                    .find(|line| line.starts_with('+'))
                    .map(|line| format!("{line}  "))
                    .unwrap_or_default();
                lines.push(format!("{added}(aictx memory show {})", record.id));
            }
            None => {}
        }
        lines.iter().map(|line| format!("aictx: {}\n", text::printable(line))).collect()
    }
}

impl Reply for Observed {
    fn json(&self) -> Value {
        json!({"recorded": self.recorded, "resolved": self.resolved, "seen_before": self.seen_before})
    }

    fn text(&self) -> String {
        let told = |label: &str, all: &[Recalled]| -> String {
            all.iter()
                .map(|recalled| format!("{label}: {}", recalled.to_text(HINT_BYTES)))
                .collect()
        };
        let text =
            told("Recorded", &self.recorded) + &told("Resolved", &self.resolved) + &self.hint();
        if text.is_empty() { "Nothing to record.\n".into() } else { text }
    }
}
