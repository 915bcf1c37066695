//! The language server. `docs/lsp.md` describes what it serves.
//!
//! One thread reads messages, one task hands them to tower-lsp in order, and all work on files runs
//! on the blocking pool or on a project's own threads. This file has that loop. tower-lsp's own
//! transport is not used: it ends the process at a bad message, keeps running after `exit`, and
//! stops reading cancellations once four requests are running.
//!
//! Start with `server.rs`. Each file imports only files that are listed below it.
//!
//! - `server.rs`: the handler of each request and notification.
//! - `commands.rs`: the operations, as custom requests and as commands.
//! - `show.rs`: the request and the command that give some records in full.
//! - `symbols.rs`: the symbols of the workspace, by a part of their name.
//! - `state.rs`: which project a folder, a document or a request belongs to.
//! - `terminals.rs`: the commands that are running in the editor's terminals.
//! - `background.rs`: the threads that keep a project up to date.
//! - `reports.rs`: the thread that notices new report files.
//! - `publish.rs`: diagnostics, the status and other messages that the editor does not ask for.
//! - `annotations.rs`: a file's records as lenses, hovers, diagnostics and code actions.
//! - `project.rs`: one repository, with its open documents and its caches.
//! - `histories.rs`: the cache of each file's git history.
//! - `references.rs`: the cache of the callers and tests that hovers show.
//! - `watch.rs`: watches on folders.
//! - `editor.rs`: the client's capabilities, and sending it messages from any thread.
//! - `settings.rs`: the user's settings in the editor.
//! - `extensions.rs`: our own notifications, commands and replies.
//! - `convert.rs`: conversions of URIs, positions and errors.
//! - `frames.rs`: reading and writing messages on standard input and output.

mod annotations;
mod background;
mod commands;
mod convert;
mod editor;
mod extensions;
pub mod frames;
mod histories;
mod project;
mod publish;
mod references;
mod reports;
mod server;
mod settings;
mod show;
mod state;
mod symbols;
mod terminals;
mod watch;

use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::time::Duration;

use futures_util::{FutureExt, SinkExt, StreamExt};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tower_lsp::jsonrpc::{Request, Response};
use tower_lsp::{ClientSocket, LspService, jsonrpc};
use tower_service::Service;

use self::frames::Incoming;
use self::server::Server;
use crate::base::limits;

/// How long requests that are running may go on once the editor has left.
const GRACE_PERIOD: Duration = Duration::from_secs(3);

/// Serves on standard input and output. It fails if the editor leaves without asking for a shutdown.
pub fn serve() -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .thread_stack_size(limits::STACK)
        .build();
    let Ok(runtime) = runtime.inspect_err(|cause| tracing::error!("cannot start: {cause}")) else {
        return ExitCode::FAILURE;
    };
    let (sender, receiver) = mpsc::channel(64);
    let shutdown = sender.clone();
    std::thread::spawn(move || {
        frames::read_all(&mut std::io::stdin().lock(), |message| {
            sender.blocking_send(message).is_ok()
        });
        let _ = sender.blocking_send(Incoming::End);
    });
    let was_shut_down = runtime.block_on(async {
        let (service, socket) = server::service(shutdown);
        dispatch(service, socket, receiver).await
    });
    runtime.shutdown_background();
    if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Serves until the editor leaves, and says whether it asked for a shutdown first.
async fn dispatch(
    mut service: LspService<Server>,
    socket: ClientSocket,
    mut incoming: mpsc::Receiver<Incoming>,
) -> bool {
    let (mut outgoing, mut answers) = socket.split();
    tokio::spawn(async move {
        while let Some(request) = outgoing.next().await {
            frames::write(&request);
        }
    });
    let mut running = JoinSet::new();
    let mut was_shut_down = false;
    while let Some(message) = incoming.recv().await {
        match message {
            Incoming::End => break,
            Incoming::Invalid(response) => frames::write(&response),
            Incoming::Response(response) => {
                drop(AssertUnwindSafe(answers.send(response)).catch_unwind().await)
            }
            Incoming::Request(request) if request.method() == "exit" => break,
            Incoming::Request(request) => {
                was_shut_down |= request.method() == "shutdown";
                let mut reply = Box::pin(
                    answer(&mut service, request).map(|reply| reply.iter().for_each(frames::write)),
                );
                // The first poll is made here, so each handler has taken its edit or its view of
                // the documents before the next message is looked at.
                if (&mut reply).now_or_never().is_none() {
                    running.spawn(reply);
                }
                while running.try_join_next().is_some() {}
            }
        }
    }
    let _ = tokio::time::timeout(GRACE_PERIOD, running.join_all()).await;
    was_shut_down
}

/// Calls the handler. If it panics, this request gets an error and the server goes on.
fn answer(
    service: &mut impl Service<Request, Response = Option<Response>, Future: Send + 'static>,
    request: Request,
) -> futures_util::future::BoxFuture<'static, Option<Response>> {
    let id = request.id().cloned();
    let guarded = AssertUnwindSafe(service.call(request)).catch_unwind();
    Box::pin(guarded.map(|outcome| match outcome {
        Ok(reply) => reply.ok().flatten(),
        Err(_) => id.map(|id| Response::from_error(id, jsonrpc::Error::internal_error())),
    }))
}

#[cfg(test)]
mod tests {
    use tower_lsp::LanguageServer;
    use tower_lsp::lsp_types::{InitializeParams, InitializeResult};

    use super::*;

    /// No input is known to make the real server panic.
    struct Faulty;

    #[tower_lsp::async_trait]
    impl LanguageServer for Faulty {
        async fn initialize(&self, _: InitializeParams) -> jsonrpc::Result<InitializeResult> {
            Ok(InitializeResult::default())
        }

        async fn shutdown(&self) -> jsonrpc::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_panic_is_answered_and_the_next_request_is_served() {
        async fn fault(_: &Faulty) -> jsonrpc::Result<()> {
            panic!("on purpose")
        }
        let (mut service, _socket) =
            LspService::build(|_| Faulty).custom_method("fault", fault).finish();
        let mut ask =
            |request: Request| answer(&mut service, request).now_or_never().flatten().unwrap();
        assert!(
            ask(Request::build("initialize")
                .id(1)
                .params(serde_json::json!({"capabilities": {}}))
                .finish())
            .is_ok()
        );
        assert_eq!(
            ask(Request::build("fault").id(2).finish()).error().unwrap().code.code(),
            -32603
        );
        assert!(ask(Request::build("shutdown").id(3).finish()).is_ok());
    }
}
