//! The editor at the other end: what it can do, and telling it things from any thread.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tower_lsp::Client;
use tower_lsp::lsp_types::notification::{Notification, Progress};
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::*;

use super::convert::Encoding;
use super::settings::{Mode, Settings};
use crate::base::locked;

/// The client's capabilities, boiled down once.
#[derive(Debug, Clone, Copy, Default)]
pub struct Abilities {
    pub encoding: Encoding,
    pub lenses: bool,
    pub lens_refresh: bool,
    pub markdown: bool,
    pub action_literals: bool,
    pub progress: bool,
    pub shows_documents: bool,
    pub gives_settings: bool,
}

impl Abilities {
    pub fn of(client: &ClientCapabilities) -> Self {
        let text = client.text_document.clone().unwrap_or_default();
        let encodings =
            client.general.as_ref().and_then(|general| general.position_encodings.as_ref());
        let utf8 = encodings.is_some_and(|all| all.contains(&PositionEncodingKind::UTF8));
        let lens_refresh =
            client.workspace.as_ref().and_then(|w| w.code_lens.as_ref()?.refresh_support)
                == Some(true);
        let formats = text.hover.and_then(|hover| hover.content_format);
        Self {
            encoding: if utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            lenses: text.code_lens.is_some() || lens_refresh,
            lens_refresh,
            markdown: formats.is_none_or(|all| all.contains(&MarkupKind::Markdown)),
            action_literals: text
                .code_action
                .is_some_and(|action| action.code_action_literal_support.is_some()),
            progress: client.window.as_ref().and_then(|window| window.work_done_progress)
                == Some(true),
            shows_documents: client
                .window
                .as_ref()
                .and_then(|window| window.show_document.as_ref())
                .is_some_and(|show| show.support),
            gives_settings: client.workspace.as_ref().and_then(|w| w.configuration) == Some(true),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub repo: String,
    pub state: Activity,
    pub enabled: bool,
    pub open_failures: usize,
    pub active_task: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    Indexing,
    Idle,
}

impl Notification for Status {
    type Params = Self;
    const METHOD: &'static str = "aictx/status";
}

/// Records or tasks have changed, or the code that they stand at.
#[derive(Serialize, Deserialize)]
pub struct Changed {
    pub repo: String,
}

impl Notification for Changed {
    type Params = Self;
    const METHOD: &'static str = "aictx/changed";
}

/// The server no longer follows a repository.
enum Closed {}

impl Notification for Closed {
    type Params = Changed;
    const METHOD: &'static str = "aictx/closed";
}

pub enum Message {
    Closed(String),
    Status(Status),
    Changed(Changed),
    Diagnostics(Url, Vec<Diagnostic>, Option<i32>),
    Show(String),
    /// A document to open, and the message that stands in for it if the editor does not.
    Open(Url, String),
    Warn(String),
    RefreshLenses,
}

#[derive(Clone)]
pub struct Editor {
    pub abilities: Abilities,
    settings: Arc<Mutex<Settings>>,
    client: Client,
    runtime: Handle,
    outbox: mpsc::UnboundedSender<Message>,
}

impl Editor {
    /// Must be called on the runtime.
    pub fn new(client: Client, abilities: Abilities) -> Self {
        let (outbox, mut messages) = mpsc::unbounded_channel();
        let editor = Self {
            abilities,
            settings: Arc::default(),
            client: client.clone(),
            runtime: Handle::current(),
            outbox,
        };
        tokio::spawn(async move {
            while let Some(message) = messages.recv().await {
                match message {
                    Message::Status(status) => client.send_notification::<Status>(status).await,
                    Message::Diagnostics(uri, all, version) => {
                        client.publish_diagnostics(uri, all, version).await
                    }
                    Message::Changed(changed) => client.send_notification::<Changed>(changed).await,
                    Message::Closed(repo) => {
                        client.send_notification::<Closed>(Changed { repo }).await
                    }
                    Message::Show(text) => client.show_message(MessageType::INFO, text).await,
                    Message::Warn(text) => client.show_message(MessageType::WARNING, text).await,
                    // A request is never awaited where an editor that does not answer could hold things up.
                    Message::Open(uri, text) => drop(tokio::spawn(open(client.clone(), uri, text))),
                    Message::RefreshLenses if abilities.lens_refresh => {
                        let client = client.clone();
                        tokio::spawn(async move { client.code_lens_refresh().await });
                    }
                    Message::RefreshLenses => {}
                }
            }
        });
        editor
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
        settings.update(given).into_iter().for_each(|fault| self.send(Message::Warn(fault)));
        *settings != before
    }

    pub fn wants_diagnostics(&self) -> bool {
        match locked(&self.settings).diagnostics {
            Mode::Auto => !self.abilities.lenses,
            mode => mode == Mode::On,
        }
    }

    pub fn progress_bar(&self, subject: String) -> ProgressBar {
        static BARS: AtomicUsize = AtomicUsize::new(0);
        let (steps, mut receiver) = mpsc::unbounded_channel::<(usize, usize)>();
        let token =
            ProgressToken::String(format!("aictx/{}", BARS.fetch_add(1, Ordering::Relaxed)));
        let client = self.client.clone();
        let show = async move {
            let create = WorkDoneProgressCreateParams { token: token.clone() };
            client.send_request::<WorkDoneProgressCreate>(create).await.ok()?;
            let send = |step| {
                let value = ProgressParamsValue::WorkDone(step);
                client.send_notification::<Progress>(ProgressParams { token: token.clone(), value })
            };
            let begin = WorkDoneProgressBegin {
                title: format!("Indexing {subject}"),
                percentage: Some(0),
                ..Default::default()
            };
            send(WorkDoneProgress::Begin(begin)).await;
            let mut shown = 0;
            while let Some((done, total)) = receiver.recv().await {
                let percentage = (done * 100 / total.max(1)) as u32;
                if percentage >= shown + 5 {
                    shown = percentage;
                    let message = Some(format!("{done}/{total} files"));
                    send(WorkDoneProgress::Report(WorkDoneProgressReport {
                        message,
                        percentage: Some(shown),
                        cancellable: None,
                    }))
                    .await;
                }
            }
            send(WorkDoneProgress::End(WorkDoneProgressEnd::default())).await;
            Some(())
        };
        if self.abilities.progress {
            self.runtime.spawn(show);
        }
        ProgressBar(steps)
    }
}

async fn open(client: Client, uri: Url, instead: String) {
    let wanted =
        ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
    if client.show_document(wanted).await != Ok(true) {
        client.show_message(MessageType::INFO, instead).await;
    }
}

/// Ends when dropped.
pub struct ProgressBar(mpsc::UnboundedSender<(usize, usize)>);

impl ProgressBar {
    pub fn report(&self, done: usize, total: usize) {
        let _ = self.0.send((done, total));
    }
}
