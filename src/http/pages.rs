//! The viewer's pages, its search form and its style sheet.

use std::collections::BTreeMap;

use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{Query, State};
use axum::http::{Uri, header};
use axum::response::{Html, IntoResponse, Redirect, Response};

use super::errors::{error_response, error_response_with, status_for};
use super::server::Shared;
use crate::base::{Error, ErrorKind, hash, limits, locked};
use crate::viewer;
use crate::viewer::{PASTED, Visit};
use crate::workspace::Context;

/// A longer query is kept by the server, and its URL has only a key.
const URL_QUERY_BYTES: usize = 500;

pub async fn style_sheet() -> Response {
    ([(header::CONTENT_TYPE, "text/css")], viewer::STYLE).into_response()
}

/// An error in making the page is shown as a page too.
pub async fn page(
    State(server): Shared,
    uri: Uri,
    Query(mut query): Query<BTreeMap<String, String>>,
) -> Response {
    let token = server.token.clone();
    let pasted = query.get(PASTED).map(|key| locked(&server.pasted).get(key).cloned());
    let render = move |context: &Context| {
        query.extend(pasted.clone().flatten().map(|text| ("q".to_owned(), text)));
        let visit = Visit { context, token: Some(&token), path: uri.path(), query };
        let page = match pasted {
            Some(None) => Err(Error::not_found("this search is no longer kept", "paste it again")),
            _ => visit.page(),
        };
        Ok(match page {
            Ok(page) => Html(page).into_response(),
            Err(error) => (status_for(&error), Html(visit.error(error))).into_response(),
        })
    };
    server.with_context(None, render).await.unwrap_or_else(error_response)
}

/// The search form is posted, because a pasted log does not fit in a URL. The redirect gives the
/// results an address, so that paging and the browser's Back button work.
pub async fn search(State(server): Shared, form: Result<Bytes, BytesRejection>) -> Response {
    let form = match form {
        Ok(form) => form,
        Err(cause) => {
            let message = format!("the query is over the limit of {} KiB", limits::TEXT / 1024);
            let error = Error::new(ErrorKind::Limit, message, "shorten it and try again");
            return error_response_with(cause.status(), error);
        }
    };
    let field = form_urlencoded::parse(&form).find(|(name, _)| name == "q");
    let query = field.map(|(_, value)| value.into_owned()).unwrap_or_default();
    let mut url = form_urlencoded::Serializer::new(String::new());
    url.append_pair("token", &server.token);
    if query.len() <= URL_QUERY_BYTES {
        url.append_pair("q", &query);
    } else {
        let key = hash::id_of(&[&query]);
        url.append_pair(PASTED, &key);
        locked(&server.pasted).put(key, query);
    }
    Redirect::to(&format!("/search?{}", url.finish())).into_response()
}
