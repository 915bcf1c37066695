//! Which conversation a call of aictx comes from.

use serde::{Deserialize, Serialize};

use crate::base::fs::ChecksummedFile;
use crate::base::{Result, Time, hash};
use crate::workspace::Context;

const CALLERS: &str = "callers";
/// Long enough for a person to approve the call.
const CALL_MS: i64 = 10 * 60_000;

/// The conversations that are about to call aictx themselves. Such a call names no session, so this
/// is how it comes to share the baseline and the task of the hooks.
#[derive(Default, Serialize, Deserialize)]
pub struct Callers(Vec<(String, Time, Vec<u64>)>);

impl ChecksummedFile for Callers {
    const LAYOUT: u64 = 1;
}

impl Callers {
    pub fn announce(context: &Context, calls: &[u64]) -> Result<()> {
        let (owner, now) = (context.owner(), Time::real());
        context.store.update_local(CALLERS, |Self(callers): &mut Self| {
            callers.retain(|(known, since, _)| *known != owner && now.0 - since.0 < CALL_MS);
            callers.extend((!calls.is_empty()).then(|| (owner, now, calls.into())));
        })
    }

    /// Of those about to call a command that begins with `word`: the one that the environment
    /// names, else the latest.
    pub fn current(context: &Context, word: &str) -> Option<String> {
        let Self(mut callers) = context.store.load_local(CALLERS)?;
        callers.retain(|(_, since, calls)| {
            Time::real().0 - since.0 < CALL_MS && calls.contains(&hash::of(word))
        });
        let named = ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "GEMINI_SESSION_ID"]
            .map(|name| std::env::var(name).ok().map(|id| crate::workspace::owner_of(&id)));
        callers.sort_by_key(|(owner, ..)| named.iter().flatten().any(|named| named == owner));
        callers.pop().map(|(owner, ..)| owner)
    }
}
