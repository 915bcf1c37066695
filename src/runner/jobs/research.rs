//! The `research` mode: a provider searches the web, and must answer with a report that has sources.

use super::results::ResearchReport;
use super::worker::{Worker, unreadable_answer};
use crate::base::Result;
use crate::runner::provider::{ProviderRequest, Schema};

pub fn run(worker: &mut Worker, mut request: ProviderRequest) -> Result<()> {
    request.prompt += &format!(
        "Research this on the web, and report only what your sources support. Give each source's \
         title and URL.\n\n{}",
        worker.job.spec.task
    );
    request.schema = Some(report_schema());
    request.may_search = true;
    let provider = worker.job.spec.provider.clone();
    let answer = worker.run_provider(&provider, request)?;
    let report = answer
        .object_with("sources")
        .and_then(ResearchReport::from_answer)
        .ok_or_else(|| unreadable_answer("a JSON report with sources", &answer))?;
    worker.job.result = report.summary().into();
    worker.job.report = Some(report);
    Ok(())
}

fn report_schema() -> Schema {
    let source = Schema::object([("title", Schema::String), ("url", Schema::String)]);
    Schema::object([
        ("summary", Schema::String),
        ("findings", Schema::array(Schema::String)),
        ("sources", Schema::array(source)),
    ])
}
