//! `aictx serve`: the operations and the viewer, on loopback, for whoever has the token.

mod api;

use std::collections::BTreeMap;
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Query, Request, State};
use axum::http::{HeaderValue, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use serde_json::json;

use crate::base::root::Root;
use crate::base::settings::Settings;
use crate::base::{Error, ErrorKind, IoContext, Result, hash, limits, platform, process};
use crate::viewer;
use crate::viewer::Visit;
use crate::workspace::{Caller, Context, Workspace};

const POLICY: &str = "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub struct Options {
    pub folder: std::path::PathBuf,
    pub port: Option<u16>,
    pub allows_exec: bool,
    pub opens_browser: bool,
}

struct Server {
    workspace: Workspace,
    token: String,
    port: u16,
    allows_exec: bool,
}

type Shared = State<Arc<Server>>;

pub fn serve(options: Options) -> Result<()> {
    let root = Root::find(&options.folder)?;
    root.require_repository()?;
    let wanted = options
        .port
        .map_or_else(|| Settings::of(&root).map(|settings| settings.server_port), Ok)?;
    let refused = |cause| {
        Error::new(
            ErrorKind::Io,
            format!("cannot listen on port {wanted}: {cause}"),
            "name another with --port; 0 picks a free one",
        )
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, wanted)).map_err(refused)?;
    let port = listener
        .set_nonblocking(true)
        .and_then(|()| listener.local_addr())
        .map_err(refused)?
        .port();
    let server = Arc::new(Server {
        workspace: Workspace::for_server(root),
        token: platform::secret()?,
        port,
        allows_exec: options.allows_exec,
    });

    let url = format!("http://127.0.0.1:{port}");
    let page = format!("{url}/?token={}", server.token);
    writeln!(std::io::stdout(), "{}", json!({"url": url, "token": server.token}))
        .cannot("write", "the standard output".as_ref())?;
    let _ = writeln!(std::io::stderr(), "The viewer is at {page}; Ctrl-C ends it.");
    if options.opens_browser {
        process::open_browser(&page).unwrap_or_else(|error| tracing::warn!("{error}"));
    }

    let router = Router::new()
        .route("/v1/{operation}", post(api::call))
        .route("/v1/{kind}/{id}/events", get(api::stream))
        .route(
            "/style.css",
            get(|| async { ([(header::CONTENT_TYPE, "text/css")], viewer::STYLE) }),
        )
        .fallback(get(show))
        .layer(DefaultBodyLimit::max(limits::REQUEST))
        .layer(middleware::from_fn_with_state(server.clone(), admit))
        .with_state(server);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_stack_size(limits::STACK)
        .build()
        .map_err(Error::internal)?;
    runtime
        .block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await })
        .map_err(Error::internal)
}

/// A page in a browser can reach loopback too, so the token is not the only check.
async fn admit(State(server): Shared, request: Request, next: Next) -> Response {
    let mut response = match consent_reason(&server, &request) {
        Some(refusal) => refusal,
        None => next.run(request).await,
    };
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn consent_reason(server: &Server, request: &Request) -> Option<Response> {
    let text =
        |name| request.headers().get(name).map(|value: &HeaderValue| value.to_str().unwrap_or("?"));
    let is_ours = |host: &str| {
        ["127.0.0.1", "localhost"].iter().any(|name| host == format!("{name}:{}", server.port))
    };
    let is_local = text(header::HOST).is_some_and(is_ours)
        && text(header::ORIGIN)
            .is_none_or(|origin| origin.strip_prefix("http://").is_some_and(is_ours));
    let in_query = request
        .uri()
        .query()
        .filter(|_| !request.uri().path().starts_with("/v1/"))
        .and_then(|query| query.split('&').find_map(|pair| pair.strip_prefix("token=")));
    let token =
        text(header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer ")).or(in_query);
    // Compared through a hash first, so that the time taken says nothing of its start.
    let has_token = token
        .is_some_and(|token| hash::of(token) == hash::of(&server.token) && token == server.token);
    Some(match (is_local, has_token) {
        (false, _) => refusal(
            StatusCode::FORBIDDEN,
            Error::invalid(
                "the Host or the Origin is not this server's",
                "use the URL that `aictx serve` printed",
            ),
        ),
        (_, false) => refusal(
            StatusCode::UNAUTHORIZED,
            Error::invalid(
                "the token is missing or wrong",
                "send the one that `aictx serve` printed, as `Authorization: Bearer TOKEN`, or to the viewer as ?token=",
            ),
        ),
        _ => return None,
    })
}

fn refusal(status: StatusCode, error: Error) -> Response {
    (status, Json(json!({"error": error.cleaned()}))).into_response()
}

fn status_of(error: &Error) -> StatusCode {
    match error.kind {
        ErrorKind::Usage | ErrorKind::Invalid | ErrorKind::Limit => StatusCode::BAD_REQUEST,
        ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::Locked | ErrorKind::NewerFormat => StatusCode::CONFLICT,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl Server {
    /// The work goes on if the client leaves, so a run can be followed again from a cursor.
    async fn with_context<T: Send + 'static>(
        self: Arc<Self>,
        session: Option<String>,
        work: impl FnOnce(&Context) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let caller = Caller { session, is_automatic: true, ..Caller::default() };
        tokio::task::spawn_blocking(move || work(&self.workspace.context(caller)?))
            .await
            .unwrap_or_else(|panic| Err(Error::internal(panic)))
    }
}

async fn show(
    State(server): Shared,
    uri: Uri,
    Query(query): Query<BTreeMap<String, String>>,
) -> Response {
    let token = server.token.clone();
    let render = move |context: &Context| {
        let visit = Visit { context, token: Some(&token), query };
        Ok(visit.page(uri.path()).map_or_else(
            |error| (status_of(&error), visit.error(error)),
            |page| (StatusCode::OK, page),
        ))
    };
    server.with_context(None, render).await.map_or_else(
        |error| refusal(status_of(&error), error),
        |(status, page)| (status, Html(page)).into_response(),
    )
}
