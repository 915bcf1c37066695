//! The page of one session, with its checklist, runs and events.

use maud::{Markup, html};

use super::paging::Pager;
use super::parts::{counted_heading, facts, file_link, lines, literal, prose};
use super::visit::{Page, Visit};
use super::{events, times, usage};
use crate::base::Time;
use crate::runner::sessions::{Launch, Session};

const RUNS: Pager = Pager::named("runs").with_size(20);

pub fn page(visit: &Visit) -> Page {
    let context = visit.context;
    let session = Session::find(context, visit.get("id"))?;
    let id = &session.session_id;
    let checklist = session.checklist(context);
    let mut launches = session.launches(context);
    launches.reverse();
    let (shown, pages) = RUNS.page(visit, &launches);
    let parent =
        session.parent_id.as_ref().map(|id| visit.link(&visit.item_url("/session", id), id));
    let begun = Time::parse(&session.created_at).unwrap_or_default();
    let body = html! {
        div.panel {
            (facts([
                ("id", literal(id)),
                ("forked from", parent.unwrap_or_default()),
                ("begun", times::exact(begun, context.now)),
                ("to go on", literal(&format!("aictx session resume {id}"))),
            ]))
        }
        @if !checklist.is_empty() {
            h2 { "Checklist" }
            ul.rows {
                @for item in &checklist {
                    li { @if item.done { "☑ " } @else { "☐ " } (prose(&item.text)) }
                }
            }
        }
        (counted_heading(RUNS.name, "Runs", launches.len()))
        ul.cards { @for launch in shown { (launch_card(visit, launch)) } }
        (pages)
        (events::log(visit, &session.events(context)))
    };
    Ok((session.name, body))
}

fn launch_card(visit: &Visit, launch: &Launch) -> Markup {
    html! {
        li.card.(launch.status) {
            span.title { (prose(&launch.task)) }
            div.dim { (launch.status.words()) ", by " (launch.provider) }
            (facts([
                ("you said", prose(&launch.message)),
                ("said", prose(&launch.summary)),
                ("error", prose(launch.failure().unwrap_or_default())),
                ("files", lines(launch.files.iter().map(|file| file_link(visit, file)))),
                ("changed", lines(launch.symbols.iter().map(|symbol| prose(symbol)))),
                ("ran", lines(launch.commands.iter().map(|command| literal(command)))),
                ("tokens", usage::in_words(&launch.usage)),
                ("begun", times::exact(launch.started_ms, visit.context.now)),
            ]))
        }
    }
}
