//! `GET /v1/jobs/ID/events` and `/v1/sessions/ID/events`: streams events as JSON lines, until the job
//! or the session's launch has ended.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;

use super::errors::error_response;
use super::server::{Server, Shared};
use crate::base::{Error, Result};
use crate::runner::event_log::LoggedEvent;
use crate::runner::jobs::{Job, POLL};
use crate::runner::sessions::Session;
use crate::workspace::Context;

/// The two parts of the path that say whose events are wanted.
#[derive(Clone, Deserialize)]
pub struct Source {
    /// `jobs` or `sessions`, as the client wrote it.
    kind: String,
    id: String,
}

/// The query of the request.
#[derive(Deserialize)]
pub struct Position {
    /// The number of events to skip.
    #[serde(default)]
    cursor: usize,
}

/// A log as it was at one moment.
struct Log {
    /// Whether more events may come. It is read before the events, so that none is missed.
    is_live: bool,
    events: Vec<LoggedEvent>,
}

pub async fn stream(
    State(server): Shared,
    Path(source): Path<Source>,
    position: Result<Query<Position>, QueryRejection>,
) -> Response {
    let Ok(Query(Position { cursor })) = position else {
        let hint = "give that of the last line you read, or 0";
        return error_response(Error::usage("the cursor is not a count", hint));
    };
    // Once the stream has begun, an error can no longer set the status.
    if let Err(error) = read_log(&server, &source).await {
        return error_response(error);
    }
    let chunks = futures_util::stream::unfold(Some(cursor), move |cursor| {
        let server = server.clone();
        let source = source.clone();
        async move {
            let chunk = next_chunk(&server, &source, cursor?).await.ok()?;
            Some((Ok::<_, Infallible>(chunk.lines), chunk.next_cursor))
        }
    });
    ([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(chunks)).into_response()
}

/// Some lines of the response.
struct Chunk {
    lines: String,
    /// `None` for the last chunk.
    next_cursor: Option<usize>,
}

/// Waits until there are events after the cursor, or no more can come.
async fn next_chunk(server: &Arc<Server>, source: &Source, cursor: usize) -> Result<Chunk> {
    loop {
        let Log { is_live, events } = read_log(server, source).await?;
        let total = events.len();
        if is_live && total <= cursor {
            tokio::time::sleep(2 * POLL).await;
            continue;
        }
        let mut lines = String::new();
        for event in events.into_iter().skip(cursor) {
            lines += &serde_json::to_string(&event.with_cursor_field()).map_err(Error::internal)?;
            lines.push('\n');
        }
        return Ok(Chunk { lines, next_cursor: is_live.then_some(total) });
    }
}

async fn read_log(server: &Arc<Server>, source: &Source) -> Result<Log> {
    let Source { kind, id } = source.clone();
    let read = move |context: &Context| match kind.as_str() {
        "jobs" => {
            let job = Job::find(context, &id)?;
            Ok(Log { is_live: job.status.is_live(), events: job.events(context) })
        }
        "sessions" => {
            let session = Session::find(context, &id)?;
            Ok(Log { is_live: session.is_busy(context), events: session.events(context) })
        }
        _ => Err(Error::not_found(
            format!("there are no events of {kind}"),
            "ask for those of jobs or sessions",
        )),
    };
    server.clone().with_context(None, read).await
}
