//! The resources: the guides, views of the current repository, and pages of jobs and recipes.
//!
//! A resource is made from the replies of operations when it is read. None changes a record.

use rmcp::model::{Resource, ResourceTemplate};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::guides;
use super::guides::{CALLER, Guide};
use crate::base::json::or_empty;
use crate::base::{Result, json};
use crate::ops::call;
use crate::store::Kind;
use crate::viewer;
use crate::workspace::Context;

/// The start of the URI of each [`View`].
const CURRENT: &str = "aictx://repo/current/";
const MOST_RECORDS: usize = 25;

const JSON: &str = "application/json";
const HTML: &str = "text/html";
const MARKDOWN: &str = "text/markdown";

/// A view of the current repository, under the name that the Python tool gave it.
pub struct View {
    name: &'static str,
    description: &'static str,
    read: fn(&Context) -> Result<Value>,
}

const VIEWS: &[View] = &[
    View {
        name: "resume-capsule",
        description: "Where to go on",
        read: |context| reply_of("next", context),
    },
    View {
        name: "continuity-view",
        description: "A Markdown report of what is on record",
        read: |context| report(context, "markdown"),
    },
    View {
        name: "continuity-map",
        description: "The same as a Mermaid diagram",
        read: |context| report(context, "mermaid"),
    },
    View { name: "work-state", description: "The active task, and the others", read: work_state },
    View {
        name: "failure-memory",
        description: "The latest failures",
        read: |context| latest(context, Kind::Failure),
    },
    View {
        name: "decisions",
        description: "The latest decisions",
        read: |context| latest(context, Kind::Decision),
    },
    View { name: "handoffs", description: "The latest handoffs", read: handoffs },
    View {
        name: "repomap-status",
        description: "What the map of the code holds",
        read: |context| reply_of("map status", context),
    },
    View {
        name: "continuity-quality",
        description: "How fresh the records are",
        read: |context| reply_of("report quality", context),
    },
    View {
        name: "lifecycle-status",
        description: "Work that was begun and never ended",
        read: |context| reply_of("report lifecycle", context),
    },
    View {
        name: "doctor",
        description: "Checks of the store and the set-up",
        read: |context| reply_of("doctor", context),
    },
];

/// What fills a resource template of the `full` profile.
#[derive(Clone, Copy)]
pub enum Page {
    /// The reply of the operation with this name.
    Operation(&'static str),
    /// The viewer's page of a job, as one HTML file.
    JobViewer,
}

const TEMPLATES: &[(&str, Page)] = &[
    ("aictx://jobs{?limit,offset,status}", Page::Operation("job list")),
    ("aictx://jobs/{id}", Page::Operation("job show")),
    ("aictx://jobs/{id}/events{?cursor,limit}", Page::Operation("job events")),
    ("aictx://jobs/{id}/progress{?cursor,limit}", Page::Operation("job progress")),
    ("aictx://jobs/{id}/viewer", Page::JobViewer),
    ("aictx://recipes{?limit,offset}", Page::Operation("recipe list")),
    ("aictx://recipes/{id}", Page::Operation("recipe show")),
];

/// The `full` profile also lists the first page of jobs and of recipes.
pub fn list(is_full: bool) -> Vec<Resource> {
    let guide = Resource::new(CALLER.uri(), CALLER.name)
        .with_description(CALLER.description)
        .with_mime_type(MARKDOWN);
    let mut resources = vec![guide];
    resources.extend(VIEWS.iter().map(|view| {
        Resource::new(format!("{CURRENT}{}", view.name), view.name)
            .with_description(view.description)
            .with_mime_type(JSON)
    }));
    if is_full {
        let first_page = |name| Resource::new(format!("aictx://{name}"), name).with_mime_type(JSON);
        resources.extend(["jobs", "recipes"].map(first_page));
    }
    let catalog = Resource::new(guides::URI, "guides").with_description("The list of all guides");
    resources.push(catalog.with_mime_type(JSON));
    resources
}

pub fn templates() -> Vec<ResourceTemplate> {
    let template = |&(uri, page): &(&str, Page)| match page {
        Page::Operation(name) => ResourceTemplate::new(uri, name).with_mime_type(JSON),
        Page::JobViewer => ResourceTemplate::new(uri, "job page").with_mime_type(HTML),
    };
    TEMPLATES.iter().map(template).collect()
}

/// The text of a resource.
pub struct Content {
    pub text: String,
    pub mime_type: &'static str,
}

/// A guide or their catalogue, if the URI names one. These need no repository.
pub fn guide(uri: &str) -> Option<Content> {
    if uri == guides::URI {
        return Some(Content { text: json::value(guides::catalog()).to_string(), mime_type: JSON });
    }
    Guide::from_uri(uri).map(|guide| Content { text: guide.text.into(), mime_type: MARKDOWN })
}

/// What a URI names, other than a guide.
pub enum Address {
    View(&'static View),
    Page { page: Page, parameters: Map<String, Value> },
}

impl Address {
    pub fn from_uri(uri: &str, is_full: bool) -> Option<Self> {
        match uri.strip_prefix(CURRENT) {
            Some(name) => VIEWS.iter().find(|view| view.name == name).map(Self::View),
            None if is_full => Self::from_template(uri),
            None => None,
        }
    }

    /// The URI is taken literally: nothing is percent-decoded, and a query's part without `=` is
    /// ignored.
    fn from_template(uri: &str) -> Option<Self> {
        let (path, query) = uri.split_once('?').unwrap_or((uri, ""));
        let mut parameters = Map::new();
        for (name, text) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            let value = text.parse::<u64>().map_or_else(|_| text.into(), Value::from);
            parameters.insert(name.into(), value);
        }
        let mut parts: Vec<&str> = path.split('/').collect();
        if let [_scheme, _, _collection, id, ..] = &mut parts[..] {
            parameters.insert("id".into(), std::mem::replace(id, "{id}").into());
        }
        let path = parts.join("/");
        let &(_, page) =
            TEMPLATES.iter().find(|(template, _)| template.split("{?").next() == Some(&path))?;
        Some(Self::Page { page, parameters })
    }

    pub fn read(self, context: &Context) -> Result<Content> {
        let reply = match self {
            Self::View(view) => (view.read)(context)?,
            Self::Page { page: Page::Operation(name), parameters } => {
                call(name, context, parameters.into())?
            }
            Self::Page { page: Page::JobViewer, parameters } => {
                let id = parameters.get("id").and_then(Value::as_str).unwrap_or_default();
                return Ok(Content { text: viewer::job_file(context, id)?, mime_type: HTML });
            }
        };
        Ok(Content { text: reply.to_string(), mime_type: JSON })
    }
}

#[derive(Serialize)]
struct Report {
    exists: bool,
    content: Value,
}

#[derive(Serialize)]
struct WorkState {
    active: Value,
    tasks: Value,
}

#[derive(Serialize)]
struct Handoffs<'a> {
    #[serde(serialize_with = "or_empty")]
    current: Option<&'a Value>,
    history: &'a Value,
}

/// `form` is the key of the text in the reply of `view`.
fn report(context: &Context, form: &str) -> Result<Value> {
    let content = field(call("view", context, json!({"mermaid": true}))?, form);
    Ok(json::value(Report { exists: true, content }))
}

fn work_state(context: &Context) -> Result<Value> {
    let tasks = field(reply_of("task list", context)?, "tasks");
    Ok(json::value(WorkState { active: reply_of("task status", context)?, tasks }))
}

fn handoffs(context: &Context) -> Result<Value> {
    let history = field(latest(context, Kind::Handoff)?, "records");
    Ok(json::value(Handoffs { current: history.get(0), history: &history }))
}

fn latest(context: &Context, kind: Kind) -> Result<Value> {
    call("memory list", context, json!({"kind": kind, "limit": MOST_RECORDS}))
}

/// The reply of an operation that is given no parameters.
fn reply_of(operation: &str, context: &Context) -> Result<Value> {
    call(operation, context, json!({}))
}

/// One field of a reply. The table of operations gives a front door its replies only as JSON.
fn field(mut reply: Value, key: &str) -> Value {
    reply.get_mut(key).map(Value::take).unwrap_or_default()
}
