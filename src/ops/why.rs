//! `why`: the records and the commits of a place in the code.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::block::Block;
use super::paging::{Page, Paging};
use super::target::Target;
use super::{Reply, Request};
use crate::base::{Result, Time, time};
use crate::changes::history::{Commit, CommitKind, History};
use crate::recall::Filter;
use crate::runner::sessions::Session;
use crate::store::Key;
use crate::workspace::Context;
use crate::{recall, render};

const EXCERPT_LINES: u32 = 8;

/// Show the records and the commits of a file or a symbol
#[derive(Deserialize, JsonSchema)]
pub struct Why {
    /// PATH, PATH:LINE, PATH#SYMBOL or a symbol's name
    at: String,
    #[serde(flatten)]
    paging: Paging,
}

/// One page of the records, and the same page of the commits.
#[derive(Serialize)]
struct WhyReply {
    #[serde(flatten)]
    page: Page,
    #[serde(serialize_with = "commits_as_json")]
    history: Vec<Commit>,
    history_total: usize,
    #[serde(skip)]
    excerpt: Option<Block>,
    #[serde(skip)]
    now: Time,
}

/// A commit in the reply. `Commit` itself serializes for the cache.
#[derive(Serialize)]
struct CommitJson<'a> {
    commit: &'a str,
    #[serde(serialize_with = "time::as_text")]
    timestamp: Time,
    summary: &'a str,
    kind: CommitKind,
}

fn commits_as_json<S: Serializer>(commits: &[Commit], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(commits.iter().map(|commit| CommitJson {
        commit: &commit.id,
        timestamp: commit.time,
        summary: &commit.summary,
        kind: commit.kind,
    }))
}

impl Request for Why {
    const POSITIONAL: Option<&'static str> = Some("at");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let target = Target::parse(context, &self.at)?;
        Session::log_lookup(context, "why", &self.at, [&target.path]);
        let Found { keys, commits, lacks_versions } = find(context, &target)?;
        let mut page = self.paging.load_page(context, &keys)?;
        if lacks_versions {
            page.warn(format!(
                "this partial clone lacks old versions of {0}, so its commits are not known by function or across renames; `git log --follow -p -- {0}` fetches them",
                target.path
            ));
        }
        let excerpt = target.line.map(|line| Block::Excerpt {
            path: target.path,
            line,
            most_lines: EXCERPT_LINES,
        });
        Ok(WhyReply {
            page,
            history_total: commits.len(),
            history: self.paging.cut(commits.into_iter()).collect(),
            excerpt,
            now: context.now,
        })
    }
}

/// The records and the commits of a place.
struct Found {
    keys: Vec<Key>,
    commits: Vec<Commit>,
    /// See [`History::lacks_versions`].
    lacks_versions: bool,
}

/// A folder has the records of everything in it, and no commits.
fn find(context: &Context, target: &Target) -> Result<Found> {
    if context.on_disk(&target.path).is_some_and(|path| path.is_dir()) {
        let filter = Filter { path: Some(target.path.clone()), ..Filter::default() };
        let keys = recall::filtered(context, &filter)?;
        return Ok(Found { keys, commits: Vec::new(), lacks_versions: false });
    }
    let keys = match target.line.map(|_| target.outline(context)).transpose()? {
        Some(outline) => {
            recall::at_symbol(context, &target.path, &outline, target.symbol_in(&outline))?
        }
        None => recall::at_place(context, &target.path, None)?,
    };
    // A file that has been deleted may still have its records.
    let must_exist = keys.is_empty() || target.line.is_some();
    let source = if must_exist { Some(target.source(context)?) } else { None };
    let symbol = source.as_ref().and_then(|source| target.symbol_in(&source.outline));
    let history = History::for_file(context, &target.path);
    let commits = history.commits(symbol).into_iter().cloned().collect();
    Ok(Found { keys, commits, lacks_versions: history.lacks_versions })
}

impl Reply for WhyReply {
    fn text(&self) -> String {
        self.page.text() + &render::commit::history(&self.history, self.history_total, self.now)
    }

    fn blocks(&self) -> Vec<Block> {
        self.excerpt.iter().cloned().chain([Block::Text(self.text())]).collect()
    }

    fn warnings(&self) -> &[String] {
        self.page.warnings()
    }
}
