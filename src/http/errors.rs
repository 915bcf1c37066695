//! Errors as HTTP responses.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;

use crate::base::{Error, ErrorKind};

#[derive(Serialize)]
struct ErrorBody {
    error: Error,
}

/// With the usual status for the error's kind.
pub fn error_response(error: Error) -> Response {
    error_response_with(status_for(&error), error)
}

pub fn error_response_with(status: StatusCode, error: Error) -> Response {
    (status, Json(ErrorBody { error: error.cleaned() })).into_response()
}

pub fn status_for(error: &Error) -> StatusCode {
    match error.kind {
        ErrorKind::Usage | ErrorKind::Invalid | ErrorKind::Limit => StatusCode::BAD_REQUEST,
        ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::Locked | ErrorKind::NewerFormat => StatusCode::CONFLICT,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}
