//! The handler of each request and notification.
//!
//! Messages must take effect in order. So a notification changes the state before its first
//! `await`, and a request copies the open documents before its first `await`.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::mpsc;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, ClientSocket, LanguageServer, LspService, jsonrpc};

use super::annotations::{AnnotatedFile, Purpose};
use super::convert::Encoding;
use super::editor::{Capabilities, Editor};
use super::extensions::TerminalOutput;
use super::frames::Incoming;
use super::state::State;
use super::{commands, symbols};
use crate::base::platform;

/// How often to check that the editor's process still exists. The end of the input is noticed at
/// once, but it never comes if the editor's children have inherited the pipe.
const PARENT_POLL: Duration = Duration::from_secs(2);

/// The language server that tower-lsp calls.
pub struct Server {
    client: Client,
    /// Set by `initialize`; tower-lsp lets no other message through before that.
    state: OnceLock<Arc<State>>,
    /// Sending `Incoming::End` here stops the server.
    shutdown: mpsc::Sender<Incoming>,
}

/// The server, with a custom request for each operation.
pub fn service(shutdown: mpsc::Sender<Incoming>) -> (LspService<Server>, ClientSocket) {
    let mut builder =
        LspService::build(|client| Server { client, state: OnceLock::new(), shutdown });
    for operation in commands::operations() {
        let handler = move |server: &Server, parameters: Value| {
            let state = server.state();
            async move { commands::call(&*state?, operation, parameters).await }
        };
        builder =
            builder.custom_method(format!("aictx/{}", operation.camel_name()).leak(), handler);
    }
    builder
        .custom_method("aictx/show", Server::show)
        .custom_method("aictx/output", Server::output)
        .finish()
}

impl Server {
    fn state(&self) -> Result<Arc<State>> {
        self.state.get().cloned().ok_or_else(jsonrpc::Error::invalid_request)
    }

    fn update(&self, change: impl FnOnce(&State)) {
        if let Some(state) = self.state.get() {
            change(state);
        }
    }

    async fn show(&self, parameters: Value) -> Result<Value> {
        commands::show(&*self.state()?, parameters).await
    }

    async fn output(&self, message: TerminalOutput) {
        self.update(|state| state.terminals.receive(message, |repo| state.for_request(repo, None)));
    }

    /// Answers a request about one file. A file that is unknown, or has no records, gets the default.
    async fn with_file<T: Default + Send + 'static>(
        &self,
        uri: &Url,
        purpose: Purpose,
        answer: impl FnOnce(&AnnotatedFile) -> T + Send + 'static,
    ) -> Result<T> {
        let Some((project, path)) = self.state()?.locate(uri) else { return Ok(T::default()) };
        let buffers = project.buffers();
        let task = tokio::task::spawn_blocking(move || {
            AnnotatedFile::load(&project, buffers, &path, purpose, answer)
        });
        task.await.map(Option::unwrap_or_default).map_err(|_| jsonrpc::Error::internal_error())
    }

    /// Stops the server when the editor's process ends. A process that cannot be seen now runs in
    /// another container, and is not watched.
    fn exit_with_parent(&self, id: u32) {
        let shutdown = self.shutdown.clone();
        let follow = async move {
            while platform::process_exists(id) {
                tokio::time::sleep(PARENT_POLL).await;
            }
            let _ = shutdown.send(Incoming::End).await;
        };
        if platform::process_exists(id) {
            tokio::spawn(follow);
        }
    }
}

fn server_capabilities(encoding: Encoding, has_symbols: bool) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        ..Default::default()
    };
    let folders = WorkspaceFoldersServerCapabilities {
        supported: Some(true),
        change_notifications: Some(OneOf::Left(true)),
    };
    ServerCapabilities {
        position_encoding: Some(match encoding {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
        }),
        text_document_sync: Some(sync.into()),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
        hover_provider: Some(true.into()),
        code_action_provider: Some(true.into()),
        workspace_symbol_provider: has_symbols.then_some(OneOf::Left(true)),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: commands::ids(),
            ..Default::default()
        }),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(folders),
            file_operations: None,
        }),
        ..ServerCapabilities::default()
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, parameters: InitializeParams) -> Result<InitializeResult> {
        let mut capabilities = Capabilities::from_client(&parameters.capabilities);
        // Helix opens documents without saying that it can, and shows a message on a single line.
        capabilities.shows_documents |=
            parameters.client_info.is_some_and(|client| client.name == "helix");
        let state = self
            .state
            .get_or_init(|| Arc::new(State::new(Editor::new(self.client.clone(), capabilities))));
        if let Some(options) = &parameters.initialization_options {
            state.editor.configure(options);
        }
        let mut folders: Vec<Url> =
            parameters.workspace_folders.into_iter().flatten().map(|folder| folder.uri).collect();
        if folders.is_empty() {
            folders.extend(parameters.root_uri);
        }
        folders.iter().for_each(|folder| state.add_folder(folder));
        if let Some(id) = parameters.process_id {
            self.exit_with_parent(id);
        }
        let server_info = Some(ServerInfo {
            name: "aictx".into(),
            version: Some(env!("CARGO_PKG_VERSION").into()),
        });
        Ok(InitializeResult {
            capabilities: server_capabilities(
                capabilities.encoding,
                state.editor.should_announce_symbols(),
            ),
            server_info,
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.update(State::watch_all);
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_change_workspace_folders(&self, parameters: DidChangeWorkspaceFoldersParams) {
        self.update(|state| {
            parameters.event.added.iter().for_each(|folder| state.add_folder(&folder.uri));
            parameters.event.removed.iter().for_each(|folder| state.remove_folder(&folder.uri));
            state.watch_all();
        });
    }

    async fn did_open(&self, parameters: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, version, text, .. } = parameters.text_document;
        self.update(|state| state.open(uri, version, &text));
    }

    async fn did_change(&self, parameters: DidChangeTextDocumentParams) {
        let VersionedTextDocumentIdentifier { uri, version } = parameters.text_document;
        self.update(|state| state.change(&uri, version, &parameters.content_changes));
    }

    async fn did_close(&self, parameters: DidCloseTextDocumentParams) {
        self.update(|state| state.close(&parameters.text_document.uri));
    }

    async fn did_change_configuration(&self, parameters: DidChangeConfigurationParams) {
        let Ok(state) = self.state() else { return };
        state.configure(&parameters.settings);
        // Some clients only say that something has changed, and wait to be asked.
        if parameters.settings.is_null() && state.editor.capabilities.gives_settings {
            let client = self.client.clone();
            let section = ConfigurationItem { scope_uri: None, section: Some("aictx".into()) };
            tokio::spawn(async move {
                let given = client.configuration(vec![section]).await.unwrap_or_default();
                given.iter().for_each(|settings| state.configure(settings));
            });
        }
    }

    // Editors send these two unasked, and tower-lsp would log a warning for each.
    async fn did_save(&self, _: DidSaveTextDocumentParams) {}

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {}

    async fn code_lens(&self, parameters: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.with_file(&parameters.text_document.uri, Purpose::Lenses, |file| file.lenses())
            .await
            .map(Some)
    }

    async fn code_lens_resolve(&self, lens: CodeLens) -> Result<CodeLens> {
        Ok(lens)
    }

    async fn hover(&self, parameters: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } =
            parameters.text_document_position_params;
        self.with_file(&text_document.uri, Purpose::Hover, move |file| file.hover(position)).await
    }

    async fn code_action(
        &self,
        parameters: CodeActionParams,
    ) -> Result<Option<CodeActionResponse>> {
        // A client that wants one kind, such as fixes to apply on saving, must never get "forget".
        // Our actions have the empty kind.
        let only = parameters.context.only;
        if only.is_some_and(|kinds| !kinds.contains(&CodeActionKind::EMPTY)) {
            return Ok(Some(Vec::new()));
        }
        let actions = move |file: &AnnotatedFile| file.actions(parameters.range);
        self.with_file(&parameters.text_document.uri, Purpose::Actions, actions).await.map(Some)
    }

    async fn symbol(
        &self,
        parameters: WorkspaceSymbolParams,
    ) -> Result<Option<Vec<SymbolInformation>>> {
        let state = self.state()?;
        if !state.editor.settings().symbols {
            return Ok(Some(Vec::new()));
        }
        let projects = state.projects().into_iter().map(|it| (it.clone(), it.buffers())).collect();
        let task = tokio::task::spawn_blocking(move || symbols::find(projects, &parameters.query));
        task.await.map(Some).map_err(|_| jsonrpc::Error::internal_error())
    }

    async fn execute_command(&self, parameters: ExecuteCommandParams) -> Result<Option<Value>> {
        let argument = parameters.arguments.into_iter().next().unwrap_or_default();
        commands::execute(&*self.state()?, &parameters.command, argument).await.map(Some)
    }
}
