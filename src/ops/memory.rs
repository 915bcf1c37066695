//! `memory add`, `list`, `search`, `show`, `resolve` and `forget`.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::block::Block;
use super::paging::Paging;
use super::target::Target;
use super::{Choices, Reply, Request};
use crate::base::{Error, Result, limits};
use crate::recall::{Filter, Recalled};
use crate::render::agent_note;
use crate::render::record::Change;
use crate::resume::rules::Rules;
use crate::store::{INCIDENT_PREFIX, Kind, Occurrence, Record, Scope, Status};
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

/// The reply of the commands that work on one record.
#[derive(Serialize)]
struct OneRecord {
    #[serde(flatten)]
    recalled: Recalled,
    /// For `memory show`, the whole diff of a fix whose excerpt leaves something out.
    #[serde(skip_serializing_if = "String::is_empty")]
    fix_diff: String,
    /// `None` for `memory show`.
    #[serde(skip)]
    change: Option<Change>,
}

impl OneRecord {
    fn changed(change: Change, recalled: Recalled) -> Self {
        Self { recalled, fix_diff: String::new(), change: Some(change) }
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
        let uncut = render::record::uncut_text(&self.recalled);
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
    /// PATH, PATH:LINE, PATH#SYMBOL or a symbol's name
    at: Option<String>,
    /// The kind of record [default: note]
    #[serde(default)]
    kind: Kind,
    /// Who sees it: this repository, all of yours, or this session [default: repo]
    #[serde(default)]
    scope: Scope,
    /// Its reasons, or more about it
    detail: Option<String>,
    /// Make it a standing rule, which every start and every resume brings
    #[serde(default)]
    pin: bool,
    /// The id of an older record that this one replaces
    #[serde(default)]
    supersedes: Vec<String>,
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
    const WORDS: Option<&'static str> = Some("text");

    fn run(mut self, context: &Context) -> Result<impl Reply + 'static> {
        if self.scope == Scope::User && self.at.is_some() {
            let message = "a record of user scope is for every repository, so it cannot point to code in this one";
            return Err(Error::usage(message, "leave out --at, or --scope"));
        }
        let replaced = recall::find_all(context, &self.supersedes)?;
        let mut older = replaced.iter().map(|recalled| recalled.record.clone()).collect_vec();
        if let Some(Record { id, .. }) = older.iter().find(|it| it.latest.kind.is_problem()) {
            return Err(Error::invalid(
                format!("{id} is a failure or a finding, which cannot be superseded"),
                format!("run `aictx memory resolve {id}`"),
            ));
        }
        // A record takes over the standing and the place of the one that it replaces.
        if self.kind == Kind::Note && older.iter().any(|it| it.latest.kind == Kind::Decision) {
            self.kind = Kind::Decision;
        }
        self.pin |=
            older.iter().any(Record::is_pinned) && matches!(self.kind, Kind::Decision | Kind::Note);
        self.check_pin()?;
        let place = replaced.iter().flat_map(Recalled::living_places).next();
        let inherited = place.filter(|_| self.scope != Scope::User).map(|place| Target {
            path: place.path.clone(),
            line: place.symbol.is_some().then_some(place.line),
            symbol: place.symbol.clone(),
        });
        let target = self.at.map(|at| Target::parse(context, &at)).transpose()?.or(inherited);
        let source = target.as_ref().map(|target| target.source(context)).transpose()?;
        let symbol = target.zip(source.as_ref()).and_then(|(at, it)| at.symbol_in(&it.outline));
        let mut occurrence = Occurrence {
            kind: self.kind,
            scope: self.scope,
            summary: self.text.trim().to_owned(),
            detail: self.detail.unwrap_or_default(),
            pinned: self.pin,
            commands: self.commands,
            errors: self.errors,
            next_steps: self.next_steps,
            ..Occurrence::default()
        };
        let files = context.locate_all(&self.files);
        memory::anchor_to(context, &mut occurrence, source.as_deref(), symbol, files);
        let id = match memory::same_rule(context, &occurrence)? {
            Some(same) if (same.is_pinned() || !self.pin) && !older.contains(&same) => same.id,
            same => {
                older.extend(same.filter(|same| !older.contains(same)));
                memory::add(context, occurrence)?
            }
        };
        // A strategy that is added again keeps its id, and must not retire itself.
        memory::supersede(context, &older.iter().filter(|it| it.id != id).collect_vec(), &id)?;
        let recalled = recall::find(context, &id)?;
        let rivals = memory::rival_decisions(context, &recalled)?;
        let mut advice = rivals.iter().map(render::record::rival_decision).collect_vec();
        if self.pin && Rules::load(context)?.left_out > 0 {
            advice.push(render::record::too_many_rules());
        }
        Ok(Added { record: OneRecord::changed(Change::Remembered, recalled), advice })
    }
}

impl Add {
    fn check_pin(&self) -> Result<()> {
        if !self.pin {
            return Ok(());
        }
        if !matches!(self.kind, Kind::Decision | Kind::Note) {
            let message = format!("a {} cannot be pinned", self.kind.name());
            return Err(Error::usage(message, "make it a decision or a note"));
        }
        let hint = "keep the rule short, and put its reasons in --detail".into();
        let bytes = agent_note::quoted_within(&self.text, usize::MAX).len() - "\"\"".len();
        limits::check("a pinned rule", bytes, limits::RULE).map_err(|error| Error { hint, ..error })
    }
}

/// The reply of `memory add`: the record, and what the caller may want to do about others.
#[derive(Serialize)]
struct Added {
    #[serde(flatten)]
    record: OneRecord,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    advice: Vec<String>,
}

impl Added {
    fn advice_text(&self) -> String {
        self.advice.iter().map(|line| format!("{line}\n")).collect()
    }
}

impl Reply for Added {
    fn text(&self) -> String {
        self.record.text() + &self.advice_text()
    }

    fn blocks(&self) -> Vec<Block> {
        let advice = (!self.advice.is_empty()).then(|| Block::Text(self.advice_text()));
        self.record.blocks().into_iter().chain(advice).collect()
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
    /// Only the pinned rules
    #[serde(default)]
    pinned: bool,
    #[serde(flatten)]
    paging: Paging,
}

impl Request for List {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let path = self.path.map(|path| context.locate(&path)).transpose()?;
        let Self { kind, status, pinned, .. } = self;
        let filter = Filter { kind, status, path, only_pinned: pinned, only_confirmed: false };
        let keys = recall::filtered(context, &filter)?;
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
    const TRAILING: Option<&'static str> = Some("query");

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
        let recalled = recall::find(context, &self.id)?;
        let fix_diff = recalled.record.fix_details.diff.clone();
        Ok(OneRecord { recalled, fix_diff, change: None })
    }
}

/// Mark failures or findings as resolved
#[derive(Deserialize, JsonSchema)]
pub struct Resolve {
    /// The record's id, or the start of it, or an incident's id
    id: Option<String>,
    /// More such ids
    #[serde(default)]
    ids: Vec<String>,
    /// What fixed it
    summary: Option<String>,
}

impl Request for Resolve {
    const POSITIONAL: Option<&'static str> = Some("id");
    const TRAILING: Option<&'static str> = Some("ids");
    const CHOICES: Option<Choices> = Some(|context| choices(context, Some(Status::Open)));

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let mut chosen = Chosen::find(context, self.id, self.ids)?;
        // Those of an incident that were resolved before keep their own fix.
        let is_unresolved = |recalled: &Recalled| recalled.status != Some(Status::Resolved);
        if chosen.has_incident && chosen.records.iter().any(is_unresolved) {
            chosen.records.retain(is_unresolved);
        }
        let records = chosen.records.iter().map(|recalled| &recalled.record).collect_vec();
        memory::resolve(context, &records, self.summary)?;
        let ids = records.iter().map(|record| record.id.clone()).collect_vec();
        Ok(Chosen { records: recall::find_all(context, &ids)?, ..chosen }.reply(Change::Resolved))
    }
}

/// Take records out of every answer
#[derive(Deserialize, JsonSchema)]
pub struct Forget {
    /// The record's id, or the start of it, or an incident's id
    id: Option<String>,
    /// More such ids
    #[serde(default)]
    ids: Vec<String>,
}

impl Request for Forget {
    const POSITIONAL: Option<&'static str> = Some("id");
    const TRAILING: Option<&'static str> = Some("ids");
    const CHOICES: Option<Choices> = Some(|context| choices(context, None));

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let chosen = Chosen::find(context, self.id, self.ids)?;
        memory::forget(context, &chosen.records.iter().map(|it| &it.record).collect_vec())?;
        Ok(chosen.reply(Change::Forgotten))
    }
}

/// The records that a request names. If one id is wrong, none is changed.
struct Chosen {
    records: Vec<Recalled>,
    /// Whether the request gave one record's id and nothing else, so that its reply is that record.
    is_single: bool,
    has_incident: bool,
}

impl Chosen {
    fn find(context: &Context, id: Option<String>, ids: Vec<String>) -> Result<Self> {
        let is_single =
            ids.is_empty() && id.as_ref().is_some_and(|id| !id.starts_with(INCIDENT_PREFIX));
        let ids = id.into_iter().chain(ids).collect_vec();
        if ids.is_empty() {
            return Err(Error::usage("`id` is missing", "run `aictx memory list` to see the ids"));
        }
        let has_incident = ids.iter().any(|id| id.starts_with(INCIDENT_PREFIX));
        Ok(Self { records: recall::find_all(context, &ids)?, is_single, has_incident })
    }

    fn reply(self, change: Change) -> Changed {
        let mut records =
            self.records.into_iter().map(|it| OneRecord::changed(change, it)).collect_vec();
        match records.pop_if(|_| self.is_single) {
            Some(record) => Changed::One(record.into()),
            None => Changed::Several { records },
        }
    }
}

/// The reply of `memory resolve` and `memory forget`.
#[derive(Serialize)]
#[serde(untagged)]
enum Changed {
    One(Box<OneRecord>),
    Several { records: Vec<OneRecord> },
}

impl Changed {
    fn records(&self) -> &[OneRecord] {
        match self {
            Self::One(record) => std::slice::from_ref(record),
            Self::Several { records } => records,
        }
    }
}

impl Reply for Changed {
    fn text(&self) -> String {
        self.records().iter().map(Reply::text).collect()
    }

    fn blocks(&self) -> Vec<Block> {
        self.records().iter().flat_map(Reply::blocks).collect()
    }
}
