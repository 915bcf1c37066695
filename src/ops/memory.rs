//! `memory add`, `list`, `search`, `show`, `resolve` and `forget`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::block::Block;
use super::paging::Paging;
use super::target::Target;
use super::{Choices, Reply, Request};
use crate::base::{Error, Result, distinct};
use crate::memory;
use crate::recall::listing::Filter;
use crate::recall::{Recalled, listing};
use crate::store::{Kind, MOST_ANCHORS, Occurrence, Record, Scope, Status};
use crate::workspace::Context;

const EXCERPT_LINES: u32 = 12;
const MOST_CHOICES: usize = 200;

fn choices(context: &Context, status: Option<Status>) -> Vec<(String, String)> {
    let records = context.read(|store| store.records(store.newest(None, status, MOST_CHOICES)?));
    let line = |record: &Record| {
        format!(
            "{}, {}: {}",
            record.latest.kind.name(),
            record.last_seen.ago(context.now),
            record.latest.summary
        )
    };
    records.unwrap_or_default().iter().map(|record| (record.id.clone(), line(record))).collect()
}

/// A record, under a word on what was done to it.
struct One(&'static str, Recalled);

// TEMPORARY: derive it.
impl serde::Serialize for One {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let json: Value = { json!(self.1) };
        json.serialize(out)
    }
}

impl Reply for One {
    fn text(&self) -> String {
        format!("{}{}", self.0, self.1.to_text(usize::MAX))
    }

    fn blocks(&self) -> Vec<Block> {
        let (text, diff) = (self.text(), self.1.fix_as_text());
        let place =
            self.1.living_places().find(|place| place.symbol.is_some() && self.0.is_empty());
        let excerpt = place.map(|place| Block::Excerpt {
            path: place.path.clone(),
            line: place.line,
            most_lines: EXCERPT_LINES,
        });
        [Block::Text(text.strip_suffix(&diff).unwrap_or(&text).into()), Block::Diff(diff)]
            .into_iter()
            .chain(excerpt)
            .collect()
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
        let anchor = |at: &str| -> Result<_> {
            let target = Target::parse(context, at)?;
            let source = target.source(context)?;
            Ok(context.anchor(&source, target.line.and_then(|line| source.outline.at_line(line))))
        };
        let anchor = self.at.as_deref().map(anchor).transpose()?;
        let named = context.locate_all(&self.files);
        let whole = named
            .iter()
            .filter_map(|path| context.code.source(path))
            .map(|source| context.anchor(&source, None));
        let anchors = Vec::from_iter(anchor.into_iter().chain(whole).take(MOST_ANCHORS));
        let files = distinct(anchors.iter().map(|anchor| anchor.path.clone()).chain(named));
        let id = memory::add(
            context,
            Occurrence {
                kind: self.kind,
                scope: self.scope,
                summary: self.text.trim().to_owned(),
                detail: self.detail.unwrap_or_default(),
                commands: self.commands,
                errors: self.errors,
                next_steps: self.next_steps,
                files,
                anchors,
                ..Occurrence::default()
            },
        )?;
        Ok(One("Remembered: ", listing::find(context, &id)?))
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
            listing::filtered(context, &Filter { kind: self.kind, status: self.status, path })?;
        self.paging.of(context, &keys)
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
        self.paging.of(context, &listing::search(context, &self.query, kinds)?)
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
        Ok(One("", listing::find(context, &self.id)?))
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
        let record = listing::find(context, &self.id)?.record;
        memory::resolve(context, &record, self.summary)?;
        Ok(One("Resolved: ", listing::find(context, &record.id)?))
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
        let recalled = listing::find(context, &self.id)?;
        memory::forget(context, &recalled.record)?;
        Ok(One("Forgotten: ", recalled))
    }
}
