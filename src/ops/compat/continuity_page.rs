//! What is on record, as a Markdown page with a Mermaid diagram.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::base::{Result, limits, text};
use crate::recall::listing;
use crate::recall::listing::Filter;
use crate::store::{Kind, Status};
use crate::work::tasks;
use crate::workspace::Context;

const MOST_OF_A_KIND: usize = 10;
const SECTIONS: [(&str, Kind, Option<Status>); 4] = [
    ("Open failures", Kind::Failure, Some(Status::Open)),
    ("Handoffs", Kind::Handoff, None),
    ("Strategies", Kind::Strategy, None),
    ("Decisions", Kind::Decision, None),
];

pub struct Report {
    pub page: String,
    pub diagram: String,
    pub summary: Value,
}

impl Report {
    pub fn of(context: &Context) -> Result<Self> {
        let active = tasks::active(context, None);
        let mut page =
            format!("# What {} remembers\n", text::markdown(&context.root.name(), limits::ECHO));
        let mut diagram = format!("flowchart LR\n  repo[\"{}\"]\n", label(&context.root.name()));
        if let Some(task) = &active {
            let [goal, next] =
                [&task.goal, &task.next_action].map(|said| text::markdown(said, limits::ECHO));
            let _ = write!(page, "\n## Active task\n\n- goal: {goal}\n- next: {next}\n");
            let _ = writeln!(diagram, "  repo --> task[\"Task: {}\"]", label(&task.goal));
        }
        let mut totals = Vec::new();
        for (title, kind, status) in SECTIONS {
            let keys =
                listing::filtered(context, &Filter { kind: Some(kind), status, path: None })?;
            totals.push(keys.len());
            let _ = write!(page, "\n## {title} ({})\n\n", keys.len());
            let _ = writeln!(diagram, "  repo --> {}[\"{title}: {}\"]", kind.name(), keys.len());
            for (index, recalled) in
                listing::recalled(context, keys.iter().take(MOST_OF_A_KIND))?.iter().enumerate()
            {
                let place = recalled
                    .places
                    .first()
                    .map(|place| format!(", at {place}"))
                    .unwrap_or_default();
                let summary = &recalled.record.latest.summary;
                let _ = writeln!(
                    page,
                    "- **{}** ({})",
                    text::markdown(summary, limits::ECHO),
                    text::markdown(&(recalled.caption() + &place), limits::ECHO)
                );
                let _ =
                    writeln!(diagram, "  {0} --> {0}{index}[\"{1}\"]", kind.name(), label(summary));
            }
        }
        let summary = json!({
            "active_work_state": active.is_some(), "relevant_failures": totals[0], "open_handoffs": totals[1], "strategies": totals[2],
            "decisions": totals[3], "portable_continuity": if context.store.is_portable() { "enabled" } else { "local-only" },
        });
        let page = format!("{page}\n```mermaid\n{diagram}```\n");
        Ok(Self { page, diagram, summary })
    }
}

/// Letters, digits and harmless signs only, so that a text cannot end its node or add markup.
fn label(text: &str) -> String {
    text::line(text, 60).replace(|c: char| !c.is_alphanumeric() && !" .,:!=-_/…".contains(c), " ")
}
