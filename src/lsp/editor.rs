//! The client: its capabilities and settings, and sending it messages from any thread.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tower_lsp::Client;
use tower_lsp::lsp_types::notification::Progress;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::*;

use super::convert::Encoding;
use super::extensions::{Changed, Closed, Observed, Status};
use super::settings::{Mode, Settings};
use crate::base::locked;

/// The capabilities of the client that matter here. They are read once, at `initialize`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Capabilities {
    pub encoding: Encoding,
    pub lenses: bool,
    pub lens_refresh: bool,
    pub markdown: bool,
    /// Whether a code action may be more than a bare command.
    pub action_literals: bool,
    pub progress: bool,
    pub shows_documents: bool,
    /// Whether it answers `workspace/configuration`.
    pub gives_settings: bool,
    /// Whether `workspace/symbol` can be announced after `initialize`.
    pub registers_symbols: bool,
}

impl Capabilities {
    pub fn from_client(client: &ClientCapabilities) -> Self {
        let text = client.text_document.clone().unwrap_or_default();
        let window = client.window.clone().unwrap_or_default();
        let workspace = client.workspace.clone().unwrap_or_default();
        let encodings =
            client.general.as_ref().and_then(|general| general.position_encodings.as_ref());
        let utf8 = encodings.is_some_and(|all| all.contains(&PositionEncodingKind::UTF8));
        let lens_refresh = workspace.code_lens.and_then(|lens| lens.refresh_support) == Some(true);
        let formats = text.hover.and_then(|hover| hover.content_format);
        let literals = text.code_action.and_then(|action| action.code_action_literal_support);
        Self {
            encoding: if utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            lenses: text.code_lens.is_some() || lens_refresh,
            lens_refresh,
            markdown: formats.is_none_or(|all| all.contains(&MarkupKind::Markdown)),
            action_literals: literals.is_some(),
            progress: window.work_done_progress == Some(true),
            shows_documents: window.show_document.is_some_and(|show| show.support),
            gives_settings: workspace.configuration == Some(true),
            registers_symbols: workspace.symbol.and_then(|it| it.dynamic_registration)
                == Some(true),
        }
    }
}

/// Something to send to the editor.
pub enum Message {
    Status(Status),
    Changed(Changed),
    Closed(Closed),
    Observed(Observed),
    Diagnostics {
        uri: Url,
        diagnostics: Vec<Diagnostic>,
        version: Option<i32>,
    },
    Show(String),
    Warn(String),
    /// A document to open, and the text to show if the editor does not open it.
    Open {
        uri: Url,
        fallback: String,
    },
    RefreshLenses,
    RegisterSymbols,
}

/// A handle to the editor. Its clones share the settings and the queue of messages.
#[derive(Clone)]
pub struct Editor {
    pub capabilities: Capabilities,
    settings: Arc<Mutex<Settings>>,
    has_announced_symbols: Arc<AtomicBool>,
    client: Client,
    runtime: Handle,
    outbox: mpsc::UnboundedSender<Message>,
}

impl Editor {
    /// Starts the task that sends the messages, so it must be called on the runtime.
    pub fn new(client: Client, capabilities: Capabilities) -> Self {
        let (outbox, messages) = mpsc::unbounded_channel();
        tokio::spawn(send_all(client.clone(), capabilities, messages));
        Self {
            capabilities,
            settings: Arc::default(),
            has_announced_symbols: Arc::default(),
            client,
            runtime: Handle::current(),
            outbox,
        }
    }

    /// Messages arrive in the order in which they are sent.
    pub fn send(&self, message: Message) {
        let _ = self.outbox.send(message);
    }

    pub fn settings(&self) -> Settings {
        locked(&self.settings).clone()
    }

    /// Takes new settings, and says whether any changed.
    pub fn configure(&self, given: &Value) -> bool {
        let mut settings = locked(&self.settings);
        let before = settings.clone();
        for warning in settings.update(given) {
            self.send(Message::Warn(warning));
        }
        *settings != before
    }

    /// True for the first call at which the settings ask for `workspace/symbol`.
    pub fn should_announce_symbols(&self) -> bool {
        locked(&self.settings).symbols && !self.has_announced_symbols.swap(true, Ordering::SeqCst)
    }

    pub fn wants_diagnostics(&self) -> bool {
        match locked(&self.settings).diagnostics {
            Mode::Auto => !self.capabilities.lenses,
            mode => mode == Mode::On,
        }
    }

    /// Shows a bar for the indexing of a repository, if the editor supports that.
    pub fn progress_bar(&self, repository: String) -> ProgressBar {
        static BARS: AtomicUsize = AtomicUsize::new(0);
        let (sender, steps) = mpsc::unbounded_channel();
        let number = BARS.fetch_add(1, Ordering::Relaxed);
        let token = ProgressToken::String(format!("aictx/{number}"));
        if self.capabilities.progress {
            self.runtime.spawn(show_progress(self.client.clone(), token, repository, steps));
        }
        ProgressBar(sender)
    }
}

/// A request gets a task of its own, so that an editor that does not answer it delays nothing.
async fn send_all(
    client: Client,
    capabilities: Capabilities,
    mut messages: mpsc::UnboundedReceiver<Message>,
) {
    while let Some(message) = messages.recv().await {
        match message {
            Message::Status(status) => client.send_notification::<Status>(status).await,
            Message::Changed(changed) => client.send_notification::<Changed>(changed).await,
            Message::Closed(closed) => client.send_notification::<Closed>(closed).await,
            Message::Observed(run) => client.send_notification::<Observed>(run).await,
            Message::Diagnostics { uri, diagnostics, version } => {
                client.publish_diagnostics(uri, diagnostics, version).await
            }
            Message::Show(text) => client.show_message(MessageType::INFO, text).await,
            Message::Warn(text) => client.show_message(MessageType::WARNING, text).await,
            Message::Open { uri, fallback } => {
                tokio::spawn(open(client.clone(), uri, fallback));
            }
            Message::RefreshLenses if capabilities.lens_refresh => {
                let client = client.clone();
                tokio::spawn(async move { client.code_lens_refresh().await });
            }
            Message::RefreshLenses => {}
            Message::RegisterSymbols => {
                let client = client.clone();
                let registration = Registration {
                    id: "aictx/symbols".into(),
                    method: "workspace/symbol".into(),
                    register_options: Some(serde_json::json!({})),
                };
                tokio::spawn(async move { client.register_capability(vec![registration]).await });
            }
        }
    }
}

async fn open(client: Client, uri: Url, fallback: String) {
    let wanted =
        ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
    if client.show_document(wanted).await != Ok(true) {
        client.show_message(MessageType::INFO, fallback).await;
    }
}

/// A progress bar in the editor. It ends when this is dropped.
pub struct ProgressBar(mpsc::UnboundedSender<Step>);

/// How many files have been parsed, out of how many.
struct Step {
    done: usize,
    total: usize,
}

impl ProgressBar {
    pub fn report(&self, done: usize, total: usize) {
        let _ = self.0.send(Step { done, total });
    }
}

/// Sends a report for every five percent, until the sender of `steps` is dropped.
async fn show_progress(
    client: Client,
    token: ProgressToken,
    repository: String,
    mut steps: mpsc::UnboundedReceiver<Step>,
) {
    let create = WorkDoneProgressCreateParams { token: token.clone() };
    if client.send_request::<WorkDoneProgressCreate>(create).await.is_err() {
        return;
    }
    let send = |progress| {
        let value = ProgressParamsValue::WorkDone(progress);
        client.send_notification::<Progress>(ProgressParams { token: token.clone(), value })
    };
    let title = format!("Indexing {repository}");
    let begin = WorkDoneProgressBegin { title, percentage: Some(0), ..Default::default() };
    send(WorkDoneProgress::Begin(begin)).await;
    let mut shown = 0;
    while let Some(Step { done, total }) = steps.recv().await {
        let percentage = (done * 100 / total.max(1)) as u32;
        if percentage >= shown + 5 {
            shown = percentage;
            let report = WorkDoneProgressReport {
                message: Some(format!("{done}/{total} files")),
                percentage: Some(percentage),
                cancellable: None,
            };
            send(WorkDoneProgress::Report(report)).await;
        }
    }
    send(WorkDoneProgress::End(WorkDoneProgressEnd::default())).await;
}
