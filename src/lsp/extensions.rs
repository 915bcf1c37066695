//! What this server adds to the protocol: its notifications, its commands and their JSON.
//! `docs/lsp.md` describes them for the authors of plugins.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp::lsp_types::notification::Notification;

use crate::base::json;
use crate::failures::record::RecordedRun;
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

/// The editor's notification with more output of a command that runs in one of its terminals.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TerminalOutput {
    /// The editor's own name for this run of the command.
    pub id: String,
    /// With `command`, it is sent the first time only.
    pub repo: Option<String>,
    pub command: Option<String>,
    pub output: String,
    pub ended: bool,
    /// Left out if the command was stopped.
    pub exit_code: Option<i32>,
}

/// The notification that such a command, or a round of it, has changed the records.
#[derive(Serialize, Deserialize)]
pub struct Observed {
    pub repo: String,
    /// As the reply of `aictx/observe`.
    #[serde(flatten)]
    pub run: Value,
}

impl Observed {
    pub fn new(repo: String, run: &RecordedRun) -> Self {
        Self { repo, run: json::value(run) }
    }
}

impl Notification for Observed {
    type Params = Self;
    const METHOD: &'static str = "aictx/observed";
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
        /// For a lens that comes from git, the `PATH:LINE` whose commits are shown.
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
