//! `memory add`, `list`, `search`, `show`, `resolve` and `forget`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::block::Block;
use super::paging::Paging;
use super::target::Target;
use super::{Choices, Reply, Request};
use crate::base::{Error, Result};
use crate::recall::{Filter, Recalled};
use crate::render::record::Change;
use crate::store::{Kind, Occurrence, Record, Scope, Status};
use crate::workspace::Context;
use crate::{memory, recall, render};

const EXCERPT_LINES: u32 = 12;
const MOST_CHOICES: usize = 200;

/// The id and a line for each of the newest records, for a person who has left out the id.
fn choices(context: &Context, status: Option<Status>) -> Vec<(String, String)> {
    let records = context.read(|store| store.records(store.newest(None, status, MOST_CHOICES)?));
    let choice = |record: &Record| (record.id.clone(), render::record::choice(record, context.now));
    records.unwrap_or_default().iter().map(choice).collect()
}

/// The reply of the commands that work on one record. It serializes as the record alone.
#[derive(Serialize)]
#[serde(transparent)]
struct OneRecord {
    recalled: Recalled,
    /// `None` for `memory show`.
    #[serde(skip)]
    change: Option<Change>,
}

impl OneRecord {
    fn changed(change: Change, recalled: Recalled) -> Self {
        Self { recalled, change: Some(change) }
    }

    fn prefix(&self) -> &'static str {
        self.change.map_or("", render::record::change_prefix)
    }
}

impl Reply for OneRecord {
    fn text(&self) -> String {
        format!("{}{}", self.prefix(), render::record::full_text(&self.recalled))
    }

    fn blocks(&self) -> Vec<Block> {
        let uncut = render::record::text(&self.recalled, usize::MAX);
        let mut blocks = vec![
            Block::Text(format!("{}{uncut}", self.prefix())),
            Block::Diff(render::record::fix_diff(&self.recalled.record)),
        ];
        if self.change.is_none()
            && let Some(place) = self.recalled.living_places().find(|place| place.symbol.is_some())
        {
            let path = place.path.clone();
            blocks.push(Block::Excerpt { path, line: place.line, most_lines: EXCERPT_LINES });
        }
        blocks
    }
}

/// Remember something, at a place in the code if it has one
#[derive(Deserialize, JsonSchema)]
pub struct Add {
    /// What to remember
    text: String,
    /// PATH, or PATH:LINE for the symbol on that line
    at: Option<String>,
    /// The kind of record [default: note]
    #[serde(default)]
    kind: Kind,
    /// Who sees it: this repository, all of yours, or this session [default: repo]
    #[serde(default)]
    scope: Scope,
    /// Its reasons, or more about it
    detail: Option<String>,
    #[serde(default)]
    #[schemars(extend("x-hidden" = true))]
    files: Vec<String>,
    #[serde(default)]
    #[schemars(extend("x-hidden" = true))]
    commands: Vec<String>,
    #[serde(default)]
    #[schemars(extend("x-hidden" = true))]
    errors: Vec<String>,
    #[serde(default)]
    #[schemars(extend("x-hidden" = true))]
    next_steps: Vec<String>,
}

impl Request for Add {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        if self.scope == Scope::User && self.at.is_some() {
            let message =
                "a record of user scope is for every repository, so it has no place in one";
            return Err(Error::usage(message, "leave out --at, or --scope"));
        }
        let target = self.at.map(|at| Target::parse(context, &at)).transpose()?;
        let source = target.as_ref().map(|target| target.source(context)).transpose()?;
        let line = target.and_then(|target| target.line);
        let mut occurrence = Occurrence {
            kind: self.kind,
            scope: self.scope,
            summary: self.text.trim().to_owned(),
            detail: self.detail.unwrap_or_default(),
            commands: self.commands,
            errors: self.errors,
            next_steps: self.next_steps,
            ..Occurrence::default()
        };
        let files = context.locate_all(&self.files);
        memory::anchor_to(context, &mut occurrence, source.as_deref(), line, files);
        let id = memory::add(context, occurrence)?;
        Ok(OneRecord::changed(Change::Remembered, recall::find(context, &id)?))
    }
}

/// List records, the newest first
#[derive(Deserialize, JsonSchema)]
pub struct List {
    /// Only this kind
    kind: Option<Kind>,
    /// Only failures and findings with this status
    status: Option<Status>,
    /// Only records about this file or folder
    path: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

impl Request for List {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let path = self.path.map(|path| context.locate(&path)).transpose()?;
        let keys =
            recall::filtered(context, &Filter { kind: self.kind, status: self.status, path })?;
        self.paging.load_page(context, &keys)
    }
}

/// Find records by their words, or by pasted error text
#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// The text to look for
    query: String,
    /// Only this kind
    kind: Option<Kind>,
    #[serde(flatten)]
    paging: Paging,
}

impl Request for Search {
    const POSITIONAL: Option<&'static str> = Some("query");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let kinds = self.kind.as_ref().map_or(&Kind::ALL[..], std::slice::from_ref);
        self.paging.load_page(context, &recall::search(context, &self.query, kinds)?)
    }
}

/// Show one record in full
#[derive(Deserialize, JsonSchema)]
pub struct Show {
    /// The record's id, or the start of it
    id: String,
}

impl Request for Show {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(|context| choices(context, None));

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(OneRecord { recalled: recall::find(context, &self.id)?, change: None })
    }
}

/// Mark a failure or a finding as resolved
#[derive(Deserialize, JsonSchema)]
pub struct Resolve {
    /// The record's id, or the start of it
    id: String,
    /// What fixed it
    summary: Option<String>,
}

impl Request for Resolve {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(|context| choices(context, Some(Status::Open)));

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let record = recall::find(context, &self.id)?.record;
        memory::resolve(context, &record, self.summary)?;
        Ok(OneRecord::changed(Change::Resolved, recall::find(context, &record.id)?))
    }
}

/// Take a record out of every answer
#[derive(Deserialize, JsonSchema)]
pub struct Forget {
    /// The record's id, or the start of it
    id: String,
}

impl Request for Forget {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(|context| choices(context, None));

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let recalled = recall::find(context, &self.id)?;
        memory::forget(context, &recalled.record)?;
        Ok(OneRecord::changed(Change::Forgotten, recalled))
    }
}
