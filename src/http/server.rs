//! The state that all handlers share.

use std::sync::Arc;

use axum::extract::State;

use crate::base::{Error, Result};
use crate::workspace::{Caller, Context, Workspace};

/// One running `aictx serve`.
pub struct Server {
    pub workspace: Workspace,
    pub token: String,
    pub port: u16,
    /// Whether operations that run a program may be called.
    pub allows_exec: bool,
}

/// The server, as a handler receives it.
pub type Shared = State<Arc<Server>>;

impl Server {
    /// Runs `work` on a blocking thread. It goes on if the client disconnects, so that a client can
    /// come back and follow a session or a job from its cursor.
    pub async fn with_context<T: Send + 'static>(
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
