//! `view`: a Markdown report and a Mermaid diagram of what is on record.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::continuity_page::Report;
use crate::base::{Result, Time, fs, store_dir};
use crate::ops::reply::Output;
use crate::ops::{Reply, Request};
use crate::workspace::Context;

const REPORT: &str = "reports/continuity-view.md";
const CHART: &str = "reports/continuity-map.mmd";

/// Write a Markdown report and a Mermaid diagram of what is on record, under .aictx/reports/
#[derive(Deserialize, JsonSchema)]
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
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        if self.mermaid {
            let Report { page, diagram, summary } = Report::load(context)?;
            let json =
                json!({"ok": true, "mermaid": diagram, "markdown": page, "summary": summary});
            return Ok(Output::new(json, diagram));
        }
        let written = write(context, self.output.as_deref())?;
        let mut reply = Output::new(
            json!({"ok": true, "view": written.paths(), "summary": written.summary}),
            format!("Wrote {} and {}\n", written.report, written.chart),
        );
        if self.online {
            reply.warnings.push("--online does nothing: no record leaves this machine".into());
        }
        Ok(reply)
    }
}

/// The files that `write` has made.
pub struct Written {
    report: String,
    chart: String,
    time: Time,
    summary: Value,
}

impl Written {
    pub fn paths(&self) -> Value {
        json!({
            "markdown_path": self.report,
            "mermaid_path": self.chart,
            "generated_at": self.time.to_string(),
        })
    }
}

/// Writes the report and the diagram, and a copy of the report at `output`.
pub fn write(context: &Context, output: Option<&str>) -> Result<Written> {
    let Report { page, diagram, summary } = Report::load(context)?;
    let mut report = context.store.export(REPORT, &page)?;
    let chart = context.store.export(CHART, &diagram)?;
    if let Some(output) = output {
        report = context.output_path(output)?;
        fs::replace(&report, page.as_bytes())?;
    }
    let [report, chart] = [report, chart].map(|path| context.root.shown(&path));
    Ok(Written { report, chart, time: context.now, summary: json!(summary) })
}

/// Where the report and the diagram are, or would be.
pub fn files(context: &Context) -> Value {
    let root = &context.root;
    let [report, chart] =
        [REPORT, CHART].map(|file| root.shown(&store_dir::path(&root.path, file)));
    let exists = store_dir::existing(&root.path, REPORT).is_some_and(|path| path.is_file());
    json!({"exists": exists, "markdown_path": report, "mermaid_path": chart, "file_path": chart})
}
