use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::continuity_page::Report;
use crate::base::{Result, fs, store_dir};
use crate::ops::{Plain, Reply, Request};
use crate::workspace::Context;

const REPORT: &str = "reports/continuity-view.md";
const CHART: &str = "reports/continuity-map.mmd";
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
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        self.write(context)
    }
}

impl View {
    pub fn write(self, context: &Context) -> Result<Plain> {
        let Report { page, diagram, summary } = Report::of(context)?;
        if self.mermaid {
            return Ok(Plain::new(
                json!({"ok": true, "mermaid": diagram, "markdown": page, "summary": summary}),
                diagram,
            ));
        }
        let mut report = context.store.export(REPORT, &page)?;
        let chart = context.store.export(CHART, &diagram)?;
        if let Some(output) = &self.output {
            report = context.output_path(output)?;
            fs::replace(&report, page.as_bytes())?;
        }
        let [report, chart] = [report, chart].map(|path| context.root.shown(&path));
        let view: Value = json!({"markdown_path": report, "mermaid_path": chart, "generated_at": context.now.to_string()});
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
pub fn files(context: &Context) -> Value {
    let root = &context.root;
    let [report, chart] =
        [REPORT, CHART].map(|file| root.shown(&store_dir::path(&root.path, file)));
    let exists = store_dir::existing(&root.path, REPORT).is_some_and(|path| path.is_file());
    json!({"exists": exists, "markdown_path": report, "mermaid_path": chart, "file_path": chart})
}
