//! The resources and the prompts.

use rmcp::model::{Resource, ResourceTemplate};
use serde_json::{Value, json};

use crate::base::Result;
use crate::ops::call;
use crate::workspace::Context;

pub const GUIDE_URI: &str = "aictx://guides/caller";
pub const GUIDE: &str = include_str!("guide.md");
const CURRENT: &str = "aictx://repo/current/";
const MOST_RECORDS: usize = 25;

type Reader = fn(&Context) -> Result<Value>;

/// The Python tool's names. Each is made when it is read, and none changes a record.
const RESOURCES: &[(&str, &str, Reader)] = &[
    ("resume-capsule", "Where to go on", |context| call("next", context, json!({}))),
    ("continuity-view", "A Markdown report of what is on record", |context| {
        view(context, "markdown")
    }),
    ("continuity-map", "The same as a Mermaid diagram", |context| view(context, "mermaid")),
    ("work-state", "The active task, and the others", |context| {
        let tasks = call("task list", context, json!({}))?["tasks"].take();
        Ok(json!({"active": call("task status", context, json!({}))?, "tasks": tasks}))
    }),
    ("failure-memory", "The latest failures", |context| latest(context, "failure")),
    ("decisions", "The latest decisions", |context| latest(context, "decision")),
    ("handoffs", "The latest handoffs", |context| {
        let history = latest(context, "handoff")?["records"].take();
        Ok(json!({"current": history.get(0).unwrap_or(&json!({})), "history": history}))
    }),
    ("repomap-status", "What the map of the code holds", |context| {
        call("map status", context, json!({}))
    }),
    ("continuity-quality", "How fresh the records are", |context| {
        call("report quality", context, json!({}))
    }),
    ("lifecycle-status", "Work that was begun and never ended", |context| {
        call("report lifecycle", context, json!({}))
    }),
    ("doctor", "Checks of the store and the set-up", |context| call("doctor", context, json!({}))),
];

fn view(context: &Context, key: &str) -> Result<Value> {
    Ok(json!({"exists": true, "content": call("view", context, json!({"mermaid": true}))?[key]}))
}

fn latest(context: &Context, kind: &str) -> Result<Value> {
    call("memory list", context, json!({"kind": kind, "limit": MOST_RECORDS}))
}

pub fn resources() -> Vec<Resource> {
    let guide =
        Resource::new(GUIDE_URI, "caller").with_description("How to use aictx, with examples");
    let current = |&(name, about, _): &(&str, &str, Reader)| {
        Resource::new(format!("{CURRENT}{name}"), name)
            .with_description(about)
            .with_mime_type("application/json")
    };
    [guide.with_mime_type("text/markdown")]
        .into_iter()
        .chain(RESOURCES.iter().map(current))
        .collect()
}

pub fn reader(uri: &str) -> Option<Reader> {
    RESOURCES
        .iter()
        .find(|(name, ..)| uri.strip_prefix(CURRENT) == Some(name))
        .map(|(.., read)| *read)
}

pub const JOB_PAGE: &str = "job page";

/// The resources of the `full` profile, each with its operation.
const PAGED: &[(&str, &str)] = &[
    ("aictx://jobs{?limit,offset,status}", "job list"),
    ("aictx://jobs/{id}", "job show"),
    ("aictx://jobs/{id}/events{?cursor,limit}", "job events"),
    ("aictx://jobs/{id}/viewer", JOB_PAGE),
    ("aictx://recipes{?limit,offset}", "recipe list"),
    ("aictx://recipes/{id}", "recipe show"),
];

pub fn templates() -> Vec<ResourceTemplate> {
    PAGED
        .iter()
        .map(|(uri, name)| {
            ResourceTemplate::new(*uri, *name).with_mime_type(if *name == JOB_PAGE {
                "text/html"
            } else {
                "application/json"
            })
        })
        .collect()
}

/// The first page of each list.
pub fn lists() -> impl Iterator<Item = Resource> {
    ["jobs", "recipes"].into_iter().map(|name| {
        Resource::new(format!("aictx://{name}"), name).with_mime_type("application/json")
    })
}

/// The operation and the parameters that a URI stands for.
pub fn paged(uri: &str) -> Option<(&'static str, Value)> {
    let (path, query) = uri.split_once('?').unwrap_or((uri, ""));
    let value = |text: &str| text.parse::<u64>().map_or_else(|_| json!(text), Value::from);
    let mut parameters = Value::Object(
        query
            .split('&')
            .filter_map(|pair| pair.split_once('='))
            .map(|(key, text)| (key.into(), value(text)))
            .collect(),
    );
    let mut parts = Vec::from_iter(path.split('/'));
    if let Some(id) = parts.get_mut(3) {
        parameters["id"] = std::mem::replace(id, "{id}").into();
    }
    let (_, operation) =
        PAGED.iter().find(|(template, _)| template.split("{?").next() == Some(&parts.join("/")))?;
    Some((operation, parameters))
}

/// Each with its name, what it is for, and its text.
pub const PROMPTS: &[(&str, &str, &str)] = &[
    (
        "aictx_continue_task",
        "Go on with the work that was left open",
        "Read aictx://repo/current/work-state, and pass the active task's goal to aictx_resume. Begin at its next action, \
         and do not repeat what is on record as failed. Report the outcome through aictx_finalize.",
    ),
    (
        "aictx_finalize_task",
        "Record how this task ended",
        "Give aictx_finalize the status of this task and a sentence or two on what worked or what stood in the way. \
         If work remains, list it in next_steps. The edited files are found for you.",
    ),
    (
        "aictx_debug_failure",
        "Debug with what is known of a failure",
        "Pass the error's text to aictx_resume, and ask aictx_why about the function that fails. Check any earlier fix \
         against today's code before you use it. Report the cause through aictx_finalize.",
    ),
    (
        "aictx_review_repo_continuity",
        "Sum up what this repository remembers",
        "Read aictx://repo/current/continuity-view, and tell me what is under way, what is failing and what has been \
         decided. Edit nothing.",
    ),
    (
        "aictx_prepare_release",
        "Look for what should hold up a release",
        "Read aictx://repo/current/doctor and aictx://repo/current/failure-memory. List what is still open, and check \
         that the version, the docs and the changelog agree. Report the result through aictx_finalize.",
    ),
];
