//! `/insights` in a chat: what this session and each provider have used, and the latest sessions.

use serde_json::json;

use super::state::Chat;
use crate::base::Result;
use crate::cli::output::{print, print_reply};
use crate::ops::{Output, usage_table};
use crate::runner::usage::UsageReport;

const LATEST_SESSIONS: usize = 10;

pub fn show(chat: &Chat) -> Result<()> {
    chat.with_context(|context| {
        let report = UsageReport::load(context.store);
        let id = chat.session.as_ref().map(|session| session.session_id.as_str());
        let own = report.by_session.iter().filter(|group| Some(group.key.name()) == id);
        let own = own.map(|group| ("this session".to_owned(), &group.totals));
        let providers = report.by_provider.iter();
        let providers =
            providers.map(|group| (format!("all with {}", group.key.name()), &group.totals));
        let table = Output::table((), usage_table(own.chain(providers)), "No agent has run here.");
        print_reply(context, &table, false)
    })?;
    print("\n")?;
    chat.call("session list", json!({"limit": LATEST_SESSIONS}))
}
