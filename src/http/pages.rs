//! The viewer's pages and its style sheet.

use std::collections::BTreeMap;

use axum::extract::{Query, State};
use axum::http::{Uri, header};
use axum::response::{Html, IntoResponse, Response};

use super::errors::{error_response, status_for};
use super::server::Shared;
use crate::viewer;
use crate::viewer::Visit;
use crate::workspace::Context;

pub async fn style_sheet() -> Response {
    ([(header::CONTENT_TYPE, "text/css")], viewer::STYLE).into_response()
}

/// An error in making the page is shown as a page too.
pub async fn page(
    State(server): Shared,
    uri: Uri,
    Query(query): Query<BTreeMap<String, String>>,
) -> Response {
    let token = server.token.clone();
    let render = move |context: &Context| {
        let visit = Visit { context, token: Some(&token), query };
        Ok(match visit.page(uri.path()) {
            Ok(page) => Html(page).into_response(),
            Err(error) => (status_for(&error), Html(visit.error(error))).into_response(),
        })
    };
    server.with_context(None, render).await.unwrap_or_else(error_response)
}
