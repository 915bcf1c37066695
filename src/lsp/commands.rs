//! Serves each operation as a custom request, `aictx/mapQuery`, and as a command, `aictx.mapQuery`.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};
use tower_lsp::jsonrpc;

use super::extensions::{ReplyWithText, SHOW};
use super::project::Project;
use super::state::State;
use super::{convert, show};
use crate::base::control::Control;
use crate::base::{Error, Result, json, path, text};
use crate::map::Freshness;
use crate::ops::parameters::take_text;
use crate::ops::{Access, OPERATIONS, Operation};
use crate::workspace::{Caller, Context};

/// Parameters that clients send and that have no effect here.
const IGNORED: [&str; 3] = ["json", "workDoneToken", "partialResultToken"];

/// The operations that an editor may call: those that run no program.
pub fn operations() -> impl Iterator<Item = &'static Operation> {
    OPERATIONS.iter().filter(|operation| operation.access != Access::Exec)
}

/// The ids of all the commands.
pub fn ids() -> Vec<String> {
    let operations = operations().map(|operation| format!("aictx.{}", operation.camel_name()));
    std::iter::once(SHOW.to_owned()).chain(operations).collect()
}

/// Serves `workspace/executeCommand`.
pub async fn execute(state: &State, command: &str, argument: Value) -> jsonrpc::Result<Value> {
    let name = command.strip_prefix("aictx.");
    if let Some(operation) = operations().find(|operation| name == Some(&operation.camel_name())) {
        return call(state, operation, argument).await;
    }
    if command != SHOW {
        return Err(convert::error(Error::usage(
            format!("there is no command {command}"),
            format!("use one of {}", ids().join(", ")),
        )));
    }
    let editor = state.editor.clone();
    run(state, argument, Freshness::Instant, move |context, parameters| {
        let reply = show::reply(context, &parameters)?;
        show::display(&editor, context, &reply);
        Ok(json::value(reply))
    })
    .await
}

/// Serves the custom request of an operation.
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
        if !as_text {
            return Ok(reply.json());
        }
        let text = text::printable(&reply.text()).into_owned();
        Ok(json::value(ReplyWithText { text, result: reply.json() }))
    })
    .await
}

/// Serves `aictx/show`. Unlike the command, it displays nothing itself.
pub async fn show(state: &State, parameters: Value) -> jsonrpc::Result<Value> {
    run(state, parameters, Freshness::Instant, |context, parameters| {
        show::reply(context, &parameters).map(json::value)
    })
    .await
}

/// Runs `work` on the blocking pool, in the project that the parameters name.
async fn run(
    state: &State,
    parameters: Value,
    freshness: Freshness,
    work: impl FnOnce(&Context, Map<String, Value>) -> Result<Value> + Send + 'static,
) -> jsonrpc::Result<Value> {
    let Routed { project, caller, parameters } =
        route(state, parameters, freshness).map_err(convert::error)?;
    let _cancel = CancelOnDrop(caller.control.clone());
    let reply = tokio::task::spawn_blocking(move || {
        project.notice_recent_writes();
        work(&project.workspace.context(caller)?, parameters)
    });
    reply.await.unwrap_or_else(|panic| Err(Error::internal(panic))).map_err(convert::error)
}

/// A request whose project and caller are known.
struct Routed {
    project: Arc<Project>,
    caller: Caller,
    /// Those that are left for the operation.
    parameters: Map<String, Value>,
}

/// Takes out the parameters that say where and for whom a request runs, and turns URIs into paths.
fn route(state: &State, parameters: Value, freshness: Freshness) -> Result<Routed> {
    let mut parameters = match parameters {
        Value::Object(fields) => fields,
        other if convert::is_empty_parameters(&other) => Map::new(),
        _ => return Err(Error::usage("the parameters must be an object", "send them by name")),
    };
    parameters.retain(|name, _| !IGNORED.contains(&name.as_str()));
    let repo = take_text(&mut parameters, "repo")?;
    let session = take_text(&mut parameters, "session_id")?;
    let mut place = None;
    for name in ["at", "path"] {
        let places = match parameters.get_mut(name) {
            Some(Value::Array(places)) => places.as_mut_slice(),
            one => one.map(std::slice::from_mut).unwrap_or_default(),
        };
        for given in places {
            let Value::String(given) = given else { continue };
            *given = convert::path_text(given);
            place = Some(Path::new(given)).filter(|given| given.is_absolute()).map(path::resolve);
        }
    }
    let (project, folder) = state.for_request(repo.as_deref(), place.as_deref())?;
    let caller = Caller {
        folder,
        session,
        buffers: project.buffers(),
        freshness,
        is_automatic: true,
        control: project.progress_control(false),
        ..Caller::default()
    };
    Ok(Routed { project, caller, parameters })
}

/// Stops the work on the blocking pool when tower-lsp cancels a request by dropping its future.
struct CancelOnDrop(Control);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
