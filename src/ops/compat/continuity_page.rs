//! Gathers what `view` reports. `render::report` words the page and the diagram.

use serde::Serialize;

use crate::base::Result;
use crate::recall;
use crate::recall::Filter;
use crate::render::report::{Contents, Section};
use crate::store::{Kind, Status};
use crate::work::tasks;
use crate::workspace::Context;

const MOST_OF_A_KIND: usize = 10;

/// What is on record, in three forms.
pub struct Report {
    /// Markdown.
    pub page: String,
    /// Mermaid.
    pub diagram: String,
    pub summary: Summary,
}

/// The totals of a report, under the Python tool's keys.
#[derive(Serialize)]
pub struct Summary {
    active_work_state: bool,
    relevant_failures: usize,
    open_handoffs: usize,
    strategies: usize,
    decisions: usize,
    portable_continuity: Portability,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
enum Portability {
    Enabled,
    LocalOnly,
}

impl Report {
    pub fn load(context: &Context) -> Result<Self> {
        let contents = Contents {
            repository: context.root.name(),
            active_task: tasks::active(context, None),
            open_failures: load_section(context, Kind::Failure, Some(Status::Open))?,
            handoffs: load_section(context, Kind::Handoff, None)?,
            strategies: load_section(context, Kind::Strategy, None)?,
            decisions: load_section(context, Kind::Decision, None)?,
        };
        let summary = Summary {
            active_work_state: contents.active_task.is_some(),
            relevant_failures: contents.open_failures.total,
            open_handoffs: contents.handoffs.total,
            strategies: contents.strategies.total,
            decisions: contents.decisions.total,
            portable_continuity: if context.store.is_portable() {
                Portability::Enabled
            } else {
                Portability::LocalOnly
            },
        };
        let diagram = contents.diagram();
        Ok(Self { page: contents.page(&diagram), diagram, summary })
    }
}

fn load_section(context: &Context, kind: Kind, status: Option<Status>) -> Result<Section> {
    let keys = recall::filtered(
        context,
        &Filter { kind: Some(kind), status, only_confirmed: true, ..Filter::default() },
    )?;
    let mut newest = recall::load(context, keys.iter().take(MOST_OF_A_KIND))?;
    newest.retain(|recalled| !recalled.record.is_superseded());
    Ok(Section { kind, newest, total: keys.len() })
}
