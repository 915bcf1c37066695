//! The Markdown page and the Mermaid diagram that `view` writes.

use std::fmt::Write;

use super::record;
use crate::base::{limits, text};
use crate::recall::Recalled;
use crate::store::Kind;
use crate::store::task::Task;

const LABEL_BYTES: usize = 60;

/// What the page and the diagram show.
pub struct Contents {
    pub repository: String,
    pub active_task: Option<Task>,
    pub open_failures: Section,
    pub handoffs: Section,
    pub strategies: Section,
    pub decisions: Section,
}

/// The newest records of one kind, and how many there are in all.
pub struct Section {
    pub kind: Kind,
    pub newest: Vec<Recalled>,
    pub total: usize,
}

impl Contents {
    /// The page, which ends with the result of `diagram`.
    pub fn page(&self, diagram: &str) -> String {
        let mut page = format!("# What {} remembers\n", escape(&self.repository));
        if let Some(task) = &self.active_task {
            let goal = escape(&task.goal);
            let next = escape(&task.next_action);
            let _ = write!(page, "\n## Active task\n\n- goal: {goal}\n- next: {next}\n");
        }
        for (title, section) in self.sections() {
            let _ = write!(page, "\n## {title} ({})\n\n", section.total);
            for recalled in &section.newest {
                let mut caption = record::caption(recalled);
                if let Some(place) = recalled.places.first() {
                    let _ = write!(caption, ", at {place}");
                }
                let summary = escape(&recalled.record.latest.summary);
                let _ = writeln!(page, "- **{summary}** ({})", escape(&caption));
            }
        }
        format!("{page}\n```mermaid\n{diagram}```\n")
    }

    pub fn diagram(&self) -> String {
        let mut diagram = format!("flowchart LR\n  repo[\"{}\"]\n", label(&self.repository));
        if let Some(task) = &self.active_task {
            let _ = writeln!(diagram, "  repo --> task[\"Task: {}\"]", label(&task.goal));
        }
        for (title, section) in self.sections() {
            let node = section.kind.name();
            let _ = writeln!(diagram, "  repo --> {node}[\"{title}: {}\"]", section.total);
            for (index, recalled) in section.newest.iter().enumerate() {
                let summary = label(&recalled.record.latest.summary);
                let _ = writeln!(diagram, "  {node} --> {node}{index}[\"{summary}\"]");
            }
        }
        diagram
    }

    fn sections(&self) -> [(&'static str, &Section); 4] {
        [
            ("Open failures", &self.open_failures),
            ("Handoffs", &self.handoffs),
            ("Strategies", &self.strategies),
            ("Decisions", &self.decisions),
        ]
    }
}

fn escape(text: &str) -> String {
    text::markdown(text, limits::ECHO)
}

/// Keeps only letters, digits and harmless signs, so that a text cannot end its node or add markup.
fn label(text: &str) -> String {
    let is_unsafe = |c: char| !c.is_alphanumeric() && !" .,:!=-_/…".contains(c);
    text::line(text, LABEL_BYTES).replace(is_unsafe, " ")
}
