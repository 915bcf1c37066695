//! `/v1/`: each operation as a POST, and the events of a job or a session as they come.

use std::convert::Infallible;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::rejection::{BytesRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Shared, refusal, status_of};
use crate::base::json::merged;
use crate::base::root::Root;
use crate::base::{Error, ErrorKind, Result};
use crate::ops::parameters::take_text;
use crate::ops::{Access, OPERATIONS};
use crate::runner::jobs::{Job, POLL};
use crate::runner::sessions::Session;
use crate::workspace::Context;

pub async fn call(
    State(server): Shared,
    Path(name): Path<String>,
    body: Result<Bytes, BytesRejection>,
) -> Response {
    let body = match body {
        Ok(body) => body,
        Err(cause) => {
            return refusal(
                cause.status(),
                Error::new(ErrorKind::Limit, "the body is over 2 MiB, or broke off", "send less"),
            );
        }
    };
    let Some(operation) = OPERATIONS.iter().find(|operation| operation.snake_name() == name) else {
        return refusal(
            StatusCode::NOT_FOUND,
            Error::not_found(
                format!("there is no operation {name}"),
                "name a command with `_` between its words, such as map_query",
            ),
        );
    };
    if operation.access == Access::Exec && !server.allows_exec {
        return refusal(
            StatusCode::FORBIDDEN,
            Error::invalid(format!("{name} runs a program"), "start the server with --allow-exec"),
        );
    }
    let reply = async {
        let parsed = if body.trim_ascii().is_empty() {
            Ok(Map::new())
        } else {
            crate::base::json::parse(&body)
        };
        let mut parameters = parsed.map_err(|cause| {
            Error::usage(
                format!("the body is not a JSON object: {cause}"),
                "send the parameters by name",
            )
        })?;
        let (repo, session) =
            (take_text(&mut parameters, "repo")?, take_text(&mut parameters, "session_id")?);
        let run = move |context: &Context| {
            if repo.is_some_and(|repo| {
                !Root::find(&context.root.path.join(repo))
                    .is_ok_and(|root| root.path == context.root.path)
            }) {
                return Err(Error::invalid("this server has one repository", "leave out `repo`"));
            }
            Ok(operation.call(context, parameters)?.json())
        };
        server.with_context(session, run).await
    };
    reply
        .await
        .map_or_else(|error| refusal(status_of(&error), error), |reply| Json(reply).into_response())
}

#[derive(Deserialize)]
pub struct From {
    #[serde(default)]
    cursor: usize,
}

/// The events after a cursor, and whether more may come. The state is read first, so none is missed.
fn events(context: &Context, kind: &str, id: &str, cursor: usize) -> Result<(Vec<Value>, bool)> {
    let (is_live, all) = match kind {
        "jobs" => Job::find(context, id).map(|job| (job.status.is_live(), job.events(context)))?,
        "sessions" => Session::find(context, id)
            .map(|session| (session.is_busy(context), session.turns(context)))?,
        _ => {
            return Err(Error::not_found(
                format!("there are no events of {kind}"),
                "ask for those of jobs or sessions",
            ));
        }
    };
    Ok((
        all.into_iter()
            .zip(1usize..)
            .skip(cursor)
            .map(|(event, cursor)| merged(event, json!({"cursor": cursor})))
            .collect(),
        is_live,
    ))
}

pub async fn stream(
    State(server): Shared,
    Path((kind, id)): Path<(String, String)>,
    from: Result<Query<From>, QueryRejection>,
) -> Response {
    let Ok(Query(From { cursor })) = from else {
        return refusal(
            StatusCode::BAD_REQUEST,
            Error::usage("the cursor is not a count", "give that of the last line you read, or 0"),
        );
    };
    let read = move |cursor| {
        let (kind, id) = (kind.clone(), id.clone());
        server.clone().with_context(None, move |context| events(context, &kind, &id, cursor))
    };
    if let Err(error) = read(usize::MAX).await {
        return refusal(status_of(&error), error);
    }
    let next = move |cursor: Option<usize>| {
        let read = read.clone();
        async move {
            loop {
                let (events, is_live) = read(cursor?).await.ok()?;
                if !events.is_empty() || !is_live {
                    let lines: String = events.iter().map(|event| format!("{event}\n")).collect();
                    return Some((
                        Ok::<_, Infallible>(lines),
                        is_live.then_some(cursor? + events.len()),
                    ));
                }
                tokio::time::sleep(2 * POLL).await;
            }
        }
    };
    let lines = futures_util::stream::unfold(Some(cursor), next);
    ([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response()
}
