//! The list of tasks, and the page of one.

use maud::{Markup, html};

use super::paging::Pager;
use super::parts::{
    badge, counted_heading, facts, file_link, lines, literal, prose, remark, short, title_and_rest,
};
use super::visit::{Page, Visit};
use super::{cards, times};
use crate::render;
use crate::render::task::Detail;
use crate::store::ALL;
use crate::store::task::Task;
use crate::work::tasks;

pub fn all(visit: &Visit) -> Page {
    let active = tasks::active(visit.context, None).map(|task| task.id);
    let is_active = |task: &Task| active.as_ref() == Some(&task.id);
    let mut all = visit.context.store.tasks();
    all.sort_by_key(|task| !is_active(task));
    let (shown, pages) = Pager::MAIN.page(visit, &all);
    let body = html! {
        @if all.is_empty() { (remark("None. `aictx task start GOAL` begins one.")) }
        ul.cards {
            @for task in shown {
                li.card.(task.status) {
                    a.title href=(visit.item_url("/task", &task.id)) { (short(&task.goal)) }
                    @if is_active(task) { " " (badge("in_progress", "active")) }
                    div.dim { (caption(visit, task)) }
                    @if !task.next_action.is_empty() {
                        div.outcome { span.dim { "next: " } (short(&task.next_action)) }
                    }
                }
            }
        }
        (pages)
    };
    Ok(("Tasks".into(), body))
}

/// One task, with the records that name it.
pub fn page(visit: &Visit) -> Page {
    let context = visit.context;
    let task = tasks::find(context, Some(visit.get("id")))?;
    let keys = context.read(|store| store.of_task(&task.id, ALL))?;
    let (shown, pages) = Pager::MAIN.page(visit, &keys);
    let (title, whole) = title_and_rest(&task.goal);
    let others = [
        ("begun", times::exact(task.created, context.now)),
        ("updated", times::exact(task.updated, context.now)),
        ("branch", prose(task.git_context.branch().unwrap_or_default())),
        ("id", literal(&task.id)),
    ];
    let body = html! {
        p.caption.(task.status) { (caption(visit, &task)) }
        (whole)
        div.columns {
            section {
                h2 { "What is known" }
                div.panel { (facts(fields(visit, &task).chain(others))) }
            }
            section {
                (counted_heading("records", "Records", keys.len()))
                (cards::list(visit, shown, "None. `aictx finalize` records how the work went.")?)
                (pages)
            }
        }
    };
    Ok((title, body))
}

/// A task with all its fields, for the overview.
pub fn panel(visit: &Visit, task: &Task) -> Markup {
    html! {
        div.card.(task.status) {
            a.title href=(visit.item_url("/task", &task.id)) { (short(&task.goal)) }
            div.dim { (caption(visit, task)) }
            (facts(fields(visit, task)))
        }
    }
}

fn caption(visit: &Visit, task: &Task) -> String {
    format!("{}, {}", render::task::status(task.status), task.updated.ago(visit.context.now))
}

/// An item that names a file of the map is a link to it.
fn fields(visit: &Visit, task: &Task) -> impl Iterator<Item = (&'static str, Markup)> {
    let fields = render::task::fields(task, &Detail::FULL).into_iter();
    fields.map(|(label, items)| (label, lines(items.iter().map(|item| file_link(visit, item)))))
}
