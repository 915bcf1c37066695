//! Decides who may use the server. Any page in a browser can reach loopback, so a request needs the
//! server's own host and origin as well as the token.
//!
//! All three are compared as the exact text that `aictx serve` printed. A URL parser would accept other
//! spellings of them too.

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::Response;

use super::errors::error_response_with;
use super::server::Shared;
use crate::base::{Error, hash};

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// The middleware around every route. It also adds the security headers to every response.
pub async fn check(State(server): Shared, request: Request, next: Next) -> Response {
    let mut response = if !is_same_origin(request.headers(), server.port) {
        let error = Error::invalid(
            "the Host or the Origin is not this server's",
            "use the URL that `aictx serve` printed",
        );
        error_response_with(StatusCode::FORBIDDEN, error)
    } else if !has_token(request.headers(), request.uri(), &server.token) {
        let error = Error::invalid(
            "the token is missing or wrong",
            "send the one that `aictx serve` printed, as `Authorization: Bearer TOKEN`, or to the \
             viewer as ?token=",
        );
        error_response_with(StatusCode::UNAUTHORIZED, error)
    } else {
        next.run(request).await
    };
    let headers = [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        // With `no-referrer`, a browser would post the search form with the origin `null`.
        (header::REFERRER_POLICY, "same-origin"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// A value that is not ASCII counts as present, and matches nothing.
fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

/// The `Host` must be ours, and so must the `Origin`, if there is one.
fn is_same_origin(headers: &HeaderMap, port: u16) -> bool {
    let is_ours =
        |host: &str| ["127.0.0.1", "localhost"].iter().any(|name| host == format!("{name}:{port}"));
    header_text(headers, header::HOST).is_some_and(is_ours)
        && header_text(headers, header::ORIGIN)
            .is_none_or(|origin| origin.strip_prefix("http://").is_some_and(is_ours))
}

fn has_token(headers: &HeaderMap, uri: &Uri, expected: &str) -> bool {
    let bearer =
        header_text(headers, header::AUTHORIZATION).and_then(|it| it.strip_prefix("Bearer "));
    let Some(given) = bearer.or_else(|| token_in_query(uri)) else { return false };
    // The hashes are compared first, so that the time taken does not show how much of a guess is right.
    hash::digest(given) == hash::digest(expected) && given == expected
}

/// Only the viewer takes the token from the query, since a link cannot set a header.
fn token_in_query(uri: &Uri) -> Option<&str> {
    if uri.path().starts_with("/v1/") {
        return None;
    }
    uri.query()?.split('&').find_map(|pair| pair.strip_prefix("token="))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(pairs: &[(HeaderName, &'static str)]) -> HeaderMap {
        pairs.iter().map(|(name, value)| (name.clone(), HeaderValue::from_static(value))).collect()
    }

    #[test]
    fn the_host_and_any_origin_must_be_ours() {
        let host = (header::HOST, "localhost:8080");
        let from =
            |origin| is_same_origin(&headers(&[host.clone(), (header::ORIGIN, origin)]), 8080);
        assert!(from("http://127.0.0.1:8080"));
        assert!(!from("http://127.0.0.1:8081"));
        assert!(!is_same_origin(&headers(&[]), 8080));
    }

    #[test]
    fn only_the_viewer_takes_the_token_from_the_query() {
        let check = |headers: &HeaderMap, uri| has_token(headers, &Uri::from_static(uri), "abc");
        let none = headers(&[]);
        assert!(check(&none, "/runs?from=50&token=abc"));
        assert!(!check(&none, "/runs?token=abd"));
        assert!(!check(&none, "/v1/resume?token=abc"));
        assert!(check(&headers(&[(header::AUTHORIZATION, "Bearer abc")]), "/v1/resume"));
    }
}
