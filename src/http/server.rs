//! The state that all handlers share.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use lru::LruCache;

use crate::base::{Error, Result};
use crate::workspace::{Caller, Context, Workspace};

/// How many long queries of the viewer are kept.
pub const MOST_PASTED: NonZeroUsize = NonZeroUsize::new(16).unwrap();

/// One running `aictx serve`.
pub struct Server {
    pub workspace: Workspace,
    pub token: String,
    pub port: u16,
    /// Whether operations that run a program may be called.
    pub allows_exec: bool,
    /// The viewer's latest queries that are too long for a URL, by their hashes.
    pub pasted: Mutex<LruCache<String, String>>,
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
