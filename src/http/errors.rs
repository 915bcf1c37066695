//! Errors as HTTP responses: JSON for a program, and a page for a browser.

use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Serialize;

use crate::base::{Error, ErrorKind};
use crate::viewer;

/// The page of an error has its style in it, since the style sheet needs the token.
const PAGE_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'";
const HTML: &str = "text/html";

#[derive(Serialize)]
struct ErrorBody {
    error: Error,
}

/// With the usual status for the error's kind.
pub fn error_response(error: Error) -> Response {
    error_response_with(status_for(&error), error)
}

pub fn error_response_with(status: StatusCode, error: Error) -> Response {
    let error = error.cleaned();
    (status, Extension(error.clone()), Json(ErrorBody { error })).into_response()
}

/// The middleware that turns any error into a page, for a request that accepts HTML.
pub async fn as_page_for_browser(request: Request, next: Next) -> Response {
    let names_html = |value: Option<&HeaderValue>| {
        value.and_then(|it| it.to_str().ok()).is_some_and(|it| it.starts_with(HTML))
    };
    // Some HTTP libraries ask for HTML first, so the API never goes by `Accept`.
    let is_api = request.uri().path().starts_with("/v1/");
    let is_browser = !is_api && names_html(request.headers().get(header::ACCEPT));
    let response = next.run(request).await;
    let status = response.status();
    let is_error = status.is_client_error() || status.is_server_error();
    if !is_browser || !is_error || names_html(response.headers().get(header::CONTENT_TYPE)) {
        return response;
    }
    let (mut parts, _) = response.into_parts();
    let hint = "open the address that `aictx serve` printed";
    let error = match parts.extensions.remove::<Error>() {
        _ if status == StatusCode::UNAUTHORIZED => Error::invalid(
            "this link has no token, or that of an earlier run of the viewer",
            "each run has a new one; open the address that `aictx serve` printed, or run `aictx view --open`",
        ),
        Some(error) => error,
        None => Error::invalid(format!("the server answered {status}"), hint),
    };
    parts.headers.remove(header::CONTENT_LENGTH);
    parts
        .headers
        .insert(header::CONTENT_TYPE, HeaderValue::from_static("text/html; charset=utf-8"));
    parts.headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(PAGE_POLICY));
    Response::from_parts(parts, viewer::error_file(error).into())
}

pub fn status_for(error: &Error) -> StatusCode {
    match error.kind {
        ErrorKind::Usage | ErrorKind::Invalid | ErrorKind::Limit => StatusCode::BAD_REQUEST,
        ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::Locked | ErrorKind::NewerFormat => StatusCode::CONFLICT,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}
