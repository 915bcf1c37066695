//! Deletes the sessions that are finished with. The records that they left stay.

use serde::Serialize;

use super::session::Session;
use crate::base::Result;
use crate::workspace::Context;

const DEFAULT_IDLE_DAYS: u32 = 30;

/// What `delete_idle` did, or in a dry run would do. Sessions are listed by id.
#[derive(Serialize)]
pub struct GcReport {
    pub removed: Vec<String>,
    pub kept: Vec<String>,
    pub dry_run: bool,
}

/// Deletes each session that has been idle for `days`, and has no open item on its checklist.
pub fn delete_idle(context: &Context, days: Option<u32>, dry_run: bool) -> Result<GcReport> {
    let days = i64::from(days.unwrap_or(DEFAULT_IDLE_DAYS));
    let is_finished = |session: &Session| {
        session.last_used(context).days_until(context.now) >= days
            && !session.is_busy(context)
            && session.checklist(context).iter().all(|item| item.done)
    };
    let (removed, kept): (Vec<_>, Vec<_>) =
        Session::all(context).into_iter().partition(is_finished);
    if !dry_run {
        for session in &removed {
            session.files(context).delete()?;
        }
    }
    let ids = |sessions: Vec<Session>| sessions.into_iter().map(|it| it.session_id).collect();
    Ok(GcReport { removed: ids(removed), kept: ids(kept), dry_run })
}
