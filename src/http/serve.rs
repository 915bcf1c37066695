//! Opens the port, prints the address and the token, and serves until the process is ended.

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
use axum::{Router, middleware};
use lru::LruCache;
use serde::Serialize;

use super::server::{MOST_PASTED, Server};
use super::{access, api, errors, events, pages};
use crate::base::root::Root;
use crate::base::settings::Settings;
use crate::base::{Error, ErrorKind, IoContext, Result, json, limits, platform};
use crate::workspace::Workspace;

/// The flags of `aictx serve`.
pub struct Options {
    /// A folder inside the repository to serve.
    pub folder: PathBuf,
    /// `None` for the port in the settings, and 0 for any free one.
    pub port: Option<u16>,
    pub allows_exec: bool,
    pub opens_browser: bool,
}

/// The one line on standard output, for the program that started the server.
#[derive(Serialize)]
struct Announcement<'a> {
    url: &'a str,
    token: &'a str,
}

pub fn serve(options: Options) -> Result<()> {
    let root = Root::find(&options.folder)?;
    root.require_repository()?;
    let wanted = match options.port {
        Some(port) => port,
        None => Settings::load(&root)?.server_port,
    };
    let cannot_listen = |cause| {
        Error::new(
            ErrorKind::Io,
            format!("cannot listen on port {wanted}: {cause}"),
            "name another with --port; 0 picks a free one",
        )
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, wanted)).map_err(cannot_listen)?;
    listener.set_nonblocking(true).map_err(cannot_listen)?;
    let server = Server {
        port: listener.local_addr().map_err(cannot_listen)?.port(),
        workspace: Workspace::for_server(root),
        token: platform::secret()?,
        allows_exec: options.allows_exec,
        pasted: Mutex::new(LruCache::new(MOST_PASTED)),
    };

    let viewer_url = print_address(&server)?;
    if options.opens_browser
        && let Err(error) = platform::open_browser(&viewer_url)
    {
        tracing::warn!("{error}");
    }

    let router = router(Arc::new(server));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_stack_size(limits::STACK)
        .build()
        .map_err(Error::internal)?;
    runtime
        .block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await })
        .map_err(Error::internal)
}

/// Prints it as JSON for a program, and as a link for a person. Returns the link.
fn print_address(server: &Server) -> Result<String> {
    let url = format!("http://127.0.0.1:{}", server.port);
    let announcement = json::value(Announcement { url: &url, token: &server.token });
    writeln!(std::io::stdout(), "{announcement}")
        .cannot("write", "the standard output".as_ref())?;
    let mut query = form_urlencoded::Serializer::new(String::new());
    let viewer_url = format!("{url}/?{}", query.append_pair("token", &server.token).finish());
    let _ = writeln!(std::io::stderr(), "The viewer is at {viewer_url}; Ctrl-C ends it.");
    Ok(viewer_url)
}

fn router(server: Arc<Server>) -> Router {
    Router::new()
        .route("/v1/{operation}", post(api::call))
        .route("/v1/{kind}/{id}/events", get(events::stream))
        .route("/style.css", get(pages::style_sheet))
        .route("/search", get(pages::page).post(pages::search))
        .fallback(get(pages::page))
        .layer(DefaultBodyLimit::max(limits::REQUEST))
        .layer(middleware::from_fn_with_state(server.clone(), access::check))
        .layer(middleware::from_fn(errors::as_page_for_browser))
        .with_state(server)
}
