use std::fmt::Write;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Plain, Reply, Request};
use crate::base::{Result, fs, limits, shelf, text};
use crate::continuity::work;
use crate::recall::Recalled;
use crate::recall::listing::{self, Filter};
use crate::store::{Kind, Status};
use crate::workspace::Snapshot;

const REPORT: &str = "reports/continuity-view.md";
const CHART: &str = "reports/continuity-map.mmd";
const MOST_OF_A_KIND: usize = 10;
const SECTIONS: [(&str, Kind, Option<Status>); 4] = [
    ("Open failures", Kind::Failure, Some(Status::Open)),
    ("Handoffs", Kind::Handoff, None),
    ("Strategies", Kind::Strategy, None),
    ("Decisions", Kind::Decision, None),
];

/// Write a Markdown report and a Mermaid diagram of what is on record, under .aictx/reports/
#[derive(Default, Deserialize, JsonSchema)]
pub struct View {
    /// Print the diagram, and write nothing
    #[serde(default)]
    mermaid: bool,
    /// Write the report to this file as well
    output: Option<String>,
    #[serde(default)]
    #[schemars(extend("x-hidden" = true))]
    online: bool,
}

impl Request for View {
    fn run(self, snapshot: &Snapshot) -> Result<impl Reply + 'static> {
        self.write(snapshot)
    }
}

impl View {
    pub fn write(self, snapshot: &Snapshot) -> Result<Plain> {
        let active = work::active(snapshot, None);
        let mut page =
            format!("# What {} remembers\n", text::markdown(&snapshot.root.name(), limits::ECHO));
        let mut diagram = format!("flowchart LR\n  repo[\"{}\"]\n", label(&snapshot.root.name()));
        if let Some(task) = &active {
            let [goal, next] =
                ["goal", "next_action"].map(|key| text::markdown(task.text(key), limits::ECHO));
            let _ = write!(page, "\n## Active task\n\n- goal: {goal}\n- next: {next}\n");
            let _ = writeln!(diagram, "  repo --> task[\"Task: {}\"]", label(task.text("goal")));
        }
        let mut totals = Vec::new();
        for (title, kind, status) in SECTIONS {
            let keys =
                listing::filtered(snapshot, &Filter { kind: Some(kind), status, path: None })?;
            totals.push(keys.len());
            let _ = write!(page, "\n## {title} ({})\n\n", keys.len());
            let _ = writeln!(diagram, "  repo --> {}[\"{title}: {}\"]", kind.name(), keys.len());
            for (index, record) in snapshot
                .read(|store| store.records(keys.iter().copied().take(MOST_OF_A_KIND)))?
                .into_iter()
                .enumerate()
            {
                let recalled = Recalled::new(snapshot, record);
                let place = recalled
                    .places
                    .first()
                    .map(|place| format!(", at {place}"))
                    .unwrap_or_default();
                let summary = &recalled.record.entry.summary;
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
            "decisions": totals[3], "portable_continuity": if snapshot.store.is_portable() { "enabled" } else { "local-only" },
        });
        let page = format!("{page}\n```mermaid\n{diagram}```\n");
        if self.mermaid {
            return Ok(Plain::new(
                json!({"ok": true, "mermaid": diagram, "markdown": page, "summary": summary}),
                diagram,
            ));
        }
        let mut report = snapshot.store.export(REPORT, &page)?;
        let chart = snapshot.store.export(CHART, &diagram)?;
        if let Some(output) = &self.output {
            report = snapshot.output_path(output)?;
            fs::replace(&report, page.as_bytes())?;
        }
        let [report, chart] = [report, chart].map(|path| snapshot.root.shown(&path));
        let view: Value = json!({"markdown_path": report, "mermaid_path": chart, "generated_at": snapshot.now.to_string()});
        let warnings = Vec::from_iter(
            self.online.then(|| "--online does nothing: no record leaves this machine".to_owned()),
        );
        Ok(Plain {
            warnings,
            ..Plain::new(
                json!({"ok": true, "view": view, "summary": summary}),
                format!("Wrote {report} and {chart}\n"),
            )
        })
    }
}

/// Where the report and the diagram are, or would be.
pub fn files(snapshot: &Snapshot) -> Value {
    let root = &snapshot.root;
    let [report, chart] = [REPORT, CHART].map(|file| root.shown(&shelf::path(&root.path, file)));
    let exists = shelf::existing(&root.path, REPORT).is_some_and(|path| path.is_file());
    json!({"exists": exists, "markdown_path": report, "mermaid_path": chart, "file_path": chart})
}

/// Letters, digits and harmless signs only, so that a text cannot end its node or add markup.
fn label(text: &str) -> String {
    text::line(text, 60).replace(|c: char| !c.is_alphanumeric() && !" .,:!=-_/…".contains(c), " ")
}
