//! Operations as custom requests and as commands.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::Url;

use super::convert;
use super::editor::{Editor, Message};
use super::project::Project;
use super::state::State;
use super::story::Story;
use crate::base::control::Control;
use crate::base::{Error, RepoPath, Result, path, text};
use crate::changes::history::History;
use crate::map::Freshness;
use crate::ops::{Access, OPERATIONS, Operation};
use crate::recall::listing;
use crate::workspace::{Caller, Context};

pub const SHOW: &str = "aictx.show";

/// Those that run no program.
pub fn operations() -> impl Iterator<Item = &'static Operation> {
    OPERATIONS.iter().filter(|operation| operation.access != Access::Exec)
}

pub fn ids() -> Vec<String> {
    let operations = operations().map(|operation| format!("aictx.{}", operation.camel_name()));
    std::iter::once(SHOW.to_owned()).chain(operations).collect()
}

pub async fn execute(state: &State, command: &str, argument: Value) -> jsonrpc::Result<Value> {
    let name = command.strip_prefix("aictx.");
    match operations().find(|operation| name == Some(&operation.camel_name())) {
        Some(operation) => call(state, operation, argument).await,
        None if command == SHOW => {
            let editor = state.editor.clone();
            let display = move |context: &Context, parameters| {
                let story = tell(context, &parameters)?;
                display(&editor, context, &story);
                Ok(story)
            };
            run(state, argument, Freshness::Instant, display).await
        }
        None => Err(convert::error(Error::usage(
            format!("there is no command {command}"),
            format!("there are {}", ids().join(", ")),
        ))),
    }
}

pub async fn call(
    state: &State,
    operation: &'static Operation,
    parameters: Value,
) -> jsonrpc::Result<Value> {
    // What a write records must not depend on a watcher.
    let freshness =
        if operation.access == Access::Read { Freshness::Watched } else { Freshness::Checked };
    run(state, parameters, freshness, |context, mut parameters| {
        let as_text = parameters.remove("as_text").is_some_and(|wanted| wanted == true);
        let reply = operation.call(context, parameters)?;
        Ok(match as_text {
            true => json!({"text": text::printable(&reply.text()), "result": reply.json()}),
            false => reply.json(),
        })
    })
    .await
}

pub async fn show(state: &State, parameters: Value) -> jsonrpc::Result<Value> {
    run(state, parameters, Freshness::Instant, |context, parameters| tell(context, &parameters))
        .await
}

/// The story of the records in `ids` that have not been forgotten since, and of the commits at `history`.
fn tell(context: &Context, parameters: &Map<String, Value>) -> Result<Value> {
    let ids = parameters.get("ids").and_then(Value::as_array);
    let ids = ids.ok_or_else(|| {
        Error::usage("`ids` must be a list of record ids", "pass the argument of a lens")
    })?;
    let records: Vec<_> =
        ids.iter().filter_map(|id| listing::find(context, id.as_str()?).ok()).collect();
    let place =
        parameters.get("history").and_then(Value::as_str).and_then(|at| at.rsplit_once(':'));
    let place = place.and_then(|(path, line)| {
        Some((context.code.source(&RepoPath::new(path)?)?, line.parse().ok()?))
    });
    let history =
        place.as_ref().map(|(source, _)| History::of(context, &source.path)).unwrap_or_default();
    let commits =
        history.notable(place.as_ref().and_then(|(source, line)| source.outline.at_line(*line)));
    let story = Story { records, more: 0, commits, now: context.now };
    Ok(json!({
        "records": story.records, "cards": story.cards(&context.root.path),
        "markdown": story.markdown(), "text": story.plain(),
    }))
}

/// Shows a story in an editor that has no plugin: as a document if it can, else as a message.
fn display(editor: &Editor, context: &Context, story: &Value) {
    let told = |key: &str| story[key].as_str().filter(|text| !text.is_empty());
    let page = told("markdown").filter(|_| editor.abilities.shows_documents);
    let uri = page.and_then(|page| Url::from_file_path(context.store.put_page(page).ok()?).ok());
    let message = told("text").unwrap_or("Nothing is on record here.").to_owned();
    editor.send(match uri {
        Some(uri) => Message::Open(uri, message),
        None => Message::Show(message),
    });
}

async fn run(
    state: &State,
    parameters: Value,
    freshness: Freshness,
    work: impl FnOnce(&Context, Map<String, Value>) -> Result<Value> + Send + 'static,
) -> jsonrpc::Result<Value> {
    let (project, mut caller, parameters) = address(state, parameters).map_err(convert::error)?;
    (caller.freshness, caller.is_automatic) = (freshness, true);
    let _cancel = CancelOnDrop(caller.control.clone());
    let reply = tokio::task::spawn_blocking(move || {
        project.watchers.get().inspect(|watchers| watchers.catch_up());
        work(&project.workspace.context(caller)?, parameters)
    });
    reply.await.unwrap_or_else(|panic| Err(Error::internal(panic))).map_err(convert::error)
}

/// Takes out the parameters that say where and for whom a request runs.
fn address(state: &State, parameters: Value) -> Result<(Arc<Project>, Caller, Map<String, Value>)> {
    let mut parameters = match parameters {
        Value::Object(fields) => fields,
        // Lua cannot tell an empty object from an empty list.
        empty if empty.is_null() || empty == json!([]) => Map::new(),
        _ => return Err(Error::usage("the parameters must be an object", "send them by name")),
    };
    parameters.retain(|name, _| {
        !["json", "workDoneToken", "partialResultToken"].contains(&name.as_str())
    });
    let mut take = |name| crate::ops::parameters::take_text(&mut parameters, name);
    let (repo, session) = (take("repo")?, take("session_id")?);
    let mut place = None;
    for name in ["at", "path"] {
        if let Some(Value::String(given)) = parameters.get_mut(name) {
            *given = convert::path_text(given);
            place = Some(Path::new(given)).filter(|given| given.is_absolute()).map(path::resolve);
        }
    }
    let (project, folder) = state.for_request(repo.as_deref(), place.as_deref())?;
    let caller = Caller {
        folder,
        session,
        buffers: project.buffers(),
        control: project.control(false),
        ..Caller::default()
    };
    Ok((project, caller, parameters))
}

/// tower-lsp cancels a request by dropping its future.
struct CancelOnDrop(Control);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
