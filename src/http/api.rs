//! `POST /v1/OPERATION`: calls an operation with the parameters in the body, and replies with its JSON.

use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Map, Value};

use super::errors::{error_response, error_response_with};
use super::server::{Server, Shared};
use crate::base::root::Root;
use crate::base::{Error, ErrorKind, Result, json};
use crate::ops::parameters::take_text;
use crate::ops::{Access, OPERATIONS, Operation};
use crate::workspace::Context;

pub async fn call(
    State(server): Shared,
    Path(name): Path<String>,
    body: Result<Bytes, BytesRejection>,
) -> Response {
    let body = match body {
        Ok(body) => body,
        Err(cause) => {
            let message = "the body is over 2 MiB, or broke off";
            let error = Error::new(ErrorKind::Limit, message, "send less");
            return error_response_with(cause.status(), error);
        }
    };
    let Some(operation) = OPERATIONS.iter().find(|operation| operation.snake_name() == name) else {
        return error_response(Error::not_found(
            format!("there is no operation {name}"),
            "name a command with `_` between its words, such as map_query",
        ));
    };
    if operation.access == Access::Exec && !server.allows_exec {
        let error =
            Error::invalid(format!("{name} runs a program"), "start the server with --allow-exec");
        return error_response_with(StatusCode::FORBIDDEN, error);
    }
    match run_operation(server, operation, &body).await {
        Ok(reply) => Json(reply).into_response(),
        Err(error) => error_response(error),
    }
}

async fn run_operation(
    server: Arc<Server>,
    operation: &'static Operation,
    body: &[u8],
) -> Result<Value> {
    let mut parameters = parse_parameters(body)?;
    let repo = take_text(&mut parameters, "repo")?;
    let session = take_text(&mut parameters, "session_id")?;
    let run = move |context: &Context| {
        if repo.is_some_and(|repo| !is_own_repository(context.root, &repo)) {
            return Err(Error::invalid("this server has one repository", "leave out `repo`"));
        }
        Ok(operation.call(context, parameters)?.json())
    };
    server.with_context(session, run).await
}

/// An empty body gives no parameters.
fn parse_parameters(body: &[u8]) -> Result<Map<String, Value>> {
    if body.trim_ascii().is_empty() {
        return Ok(Map::new());
    }
    json::parse(body).map_err(|cause| {
        let message = format!("the body is not a JSON object: {cause}");
        Error::usage(message, "send the parameters by name")
    })
}

fn is_own_repository(own: &Root, given: &str) -> bool {
    Root::find(&own.path.join(given)).is_ok_and(|root| root.path == own.path)
}
