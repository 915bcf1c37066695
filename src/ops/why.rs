use std::fmt::Write;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::block::Block;
use super::paging::{Page, Paging};
use super::target::Target;
use super::{Json, Reply, Request};
use crate::base::json::merged;
use crate::base::{Result, Time};
use crate::changes::history::{Commit, History};
use crate::recall::listing;
use crate::recall::listing::Filter;
use crate::workspace::Context;

/// A terminal shows this many commits; the JSON has as many as `limit`.
const COMMITS_SHOWN: usize = 10;
const EXCERPT_LINES: u32 = 8;

/// Show the records and the commits of a file, or of the symbol on a line
#[derive(Deserialize, JsonSchema)]
pub struct Why {
    /// PATH or PATH:LINE
    at: String,
    #[serde(flatten)]
    paging: Paging,
}

struct Answer {
    excerpt: Option<Block>,
    page: Page,
    history: Vec<Commit>,
    commits: usize,
    now: Time,
}

impl Request for Why {
    const POSITIONAL: Option<&'static str> = Some("at");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        crate::runner::sessions::Session::note_lookup(context, "why", &self.at);
        let target = Target::parse(context, &self.at)?;
        let excerpt = target.line.map(|line| Block::Excerpt {
            path: target.path.clone(),
            line,
            most_lines: EXCERPT_LINES,
        });
        let (keys, history) = if context.on_disk(&target.path).is_some_and(|path| path.is_dir()) {
            (
                listing::filtered(
                    context,
                    &Filter { path: Some(target.path), ..Filter::default() },
                )?,
                Vec::new(),
            )
        } else {
            let keys = listing::at(context, &target.path, target.line)?;
            // A file that has been deleted may still have its records.
            let source = (keys.is_empty() || target.line.is_some())
                .then(|| target.source(context))
                .transpose()?;
            let symbol = source
                .as_ref()
                .zip(target.line)
                .and_then(|(source, line)| source.outline.at_line(line));
            (
                keys,
                History::of(context, &target.path).commits(symbol).into_iter().cloned().collect(),
            )
        };
        let page = self.paging.of(context, &keys)?;
        Ok(Answer {
            excerpt,
            page,
            commits: history.len(),
            history: self.paging.cut(history.into_iter()).collect(),
            now: context.now,
        })
    }
}

// TEMPORARY: derive it.
impl serde::Serialize for Answer {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let json: Value = {
            let commit = |commit: &Commit| json!({"commit": commit.id, "timestamp": commit.time.to_string(), "summary": commit.summary, "kind": commit.kind});
            merged(
                self.page.json(),
                json!({"history": Vec::from_iter(self.history.iter().map(commit)), "history_total": self.commits}),
            )
        };
        json.serialize(out)
    }
}

impl Reply for Answer {
    fn text(&self) -> String {
        let mut out = self.page.text();
        if !self.history.is_empty() {
            let _ =
                writeln!(out, "\nHistory ({})", crate::base::text::counted(self.commits, "commit"));
        }
        for commit in self.history.iter().take(COMMITS_SHOWN) {
            let _ = writeln!(
                out,
                "  {:.8} {:6} {}, {}",
                commit.id,
                commit.kind.name(),
                commit.summary,
                commit.time.ago(self.now)
            );
        }
        out
    }

    fn blocks(&self) -> Vec<Block> {
        self.excerpt.iter().cloned().chain([Block::Text(self.text())]).collect()
    }

    fn warnings(&self) -> &[String] {
        self.page.warnings()
    }
}
