//! What this server adds to the protocol: its notifications, its commands and their JSON.
//! `docs/lsp.md` describes them for the authors of plugins.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp::lsp_types::notification::Notification;

use crate::recall::Recalled;
use crate::render::hover::Card;

/// The command behind a lens. Every other command is an operation.
pub const SHOW: &str = "aictx.show";
pub const RESOLVE: &str = "aictx.memoryResolve";
pub const FORGET: &str = "aictx.memoryForget";

/// The notification with what a status bar shows of one repository.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub repo: String,
    pub state: Activity,
    pub enabled: bool,
    pub open_failures: usize,
    pub active_task: Option<String>,
}

/// Whether the server is building the map of a repository.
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

/// The notification that records or tasks have changed, or the code that they are anchored at.
#[derive(Serialize, Deserialize)]
pub struct Changed {
    pub repo: String,
}

impl Notification for Changed {
    type Params = Self;
    const METHOD: &'static str = "aictx/changed";
}

/// The notification that the server no longer watches a repository.
#[derive(Serialize, Deserialize)]
pub struct Closed {
    pub repo: String,
}

impl Notification for Closed {
    type Params = Self;
    const METHOD: &'static str = "aictx/closed";
}

/// The one argument of a command that a lens or a code action offers.
#[derive(Serialize)]
pub struct CommandArgument<'a> {
    #[serde(flatten)]
    pub subject: Subject<'a>,
    pub repo: &'a str,
}

/// What a command or a diagnostic is about.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Subject<'a> {
    Record {
        id: &'a str,
    },
    Records {
        ids: &'a [&'a str],
    },
    Lens {
        ids: &'a [&'a str],
        /// For a revert, the `PATH:LINE` whose commits are shown.
        history: Option<String>,
    },
}

/// The reply of `aictx/show` and of the command `SHOW`: the same records in four forms.
#[derive(Serialize)]
pub struct ShowReply {
    pub records: Vec<Recalled>,
    pub cards: Vec<Card>,
    pub markdown: String,
    pub text: String,
}

/// The reply of an operation that was called with `as_text`.
#[derive(Serialize)]
pub struct ReplyWithText {
    pub text: String,
    /// What the reply would be without `as_text`.
    pub result: Value,
}
