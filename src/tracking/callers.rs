//! Which conversation a call of aictx comes from.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::fs::ChecksummedFile;
use crate::base::{Result, Time, hash};
use crate::store::Store;
use crate::workspace::Context;

const CALLERS: &str = "callers";
/// How long after its hook a call may come. It is long enough for a person to approve the call.
const ANNOUNCEMENT_LASTS_MS: i64 = 10 * 60_000;

/// The conversations that are about to call aictx themselves. Such a call names no session, so this
/// is how it comes to share the baseline and the task of the hooks.
#[derive(Default, Serialize, Deserialize)]
pub struct Callers(Vec<Announcement>);

#[derive(Serialize, Deserialize)]
struct Announcement {
    owner: String,
    /// The work tree in which the conversation is.
    root: String,
    time: Time,
    /// The hash of the first word of each command or tool.
    calls: Vec<u64>,
}

impl ChecksummedFile for Callers {
    const LAYOUT: u64 = 2;
}

impl Callers {
    /// Saves the calls that this conversation is about to make, in place of those before.
    pub fn announce(context: &Context, calls: &[u64]) -> Result<()> {
        let owner = context.owner();
        let now = Time::real();
        context.store.update_common(CALLERS, |Self(callers): &mut Self| {
            callers.retain(|known| {
                known.owner != owner && now.0 - known.time.0 < ANNOUNCEMENT_LASTS_MS
            });
            if !calls.is_empty() {
                callers.push(Announcement {
                    owner,
                    root: context.root.path.to_string_lossy().into(),
                    time: now,
                    calls: calls.into(),
                });
            }
        })
    }

    /// The conversation that is about to call a command that begins with `word`. Of several, it is the
    /// one that the environment names, else the latest.
    pub fn current(context: &Context, word: &str) -> Option<String> {
        let is_here = |caller: &Announcement| Path::new(&caller.root) == context.root.path;
        Self::find(context.store, word, is_here).map(|caller| caller.owner)
    }

    /// The work tree of that conversation, among all those of the clone. An agent that enters another
    /// leaves its MCP server behind in the first.
    pub fn worktree(store: &Store, word: &str) -> Option<PathBuf> {
        Self::find(store, word, |_| true).map(|caller| caller.root.into())
    }

    fn find(
        store: &Store,
        word: &str,
        is_wanted: impl Fn(&Announcement) -> bool,
    ) -> Option<Announcement> {
        let Self(mut callers) = store.load_common(CALLERS)?;
        callers.retain(|caller| {
            is_wanted(caller)
                && Time::real().0 - caller.time.0 < ANNOUNCEMENT_LASTS_MS
                && caller.calls.contains(&hash::digest(word))
        });
        let named = ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "GEMINI_SESSION_ID"]
            .map(|name| std::env::var(name).ok().map(|id| crate::workspace::owner_of(&id)));
        callers.sort_by_key(|caller| named.iter().flatten().any(|named| *named == caller.owner));
        callers.pop()
    }
}
