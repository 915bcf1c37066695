//! The `review` mode: three passes over a change. Each finding becomes a record, anchored to the code
//! that it is about.

use serde::Deserialize;

use super::event::JobEvent;
use super::results::{Finding, Gate, GateStatus, Severity};
use super::worker::{TEXT_BYTES, Worker, unreadable_answer};
use crate::base::text::counted;
use crate::base::{Result, hash, redact, text, words};
use crate::runner::provider::{ProviderRequest, Schema};
use crate::store::{Anchor, Body, Kind, Occurrence, OccurrenceSource, Row};
use crate::workspace::Context;

/// One call to the provider, which looks for one kind of fault.
struct Pass {
    name: &'static str,
    focus: &'static str,
}

const PASSES: [Pass; 3] = [
    Pass {
        name: "structural",
        focus: "names, boundaries, duplication, and whether it fits the code around it",
    },
    Pass { name: "behavioural", focus: "edge cases, error paths, regressions and missing tests" },
    Pass {
        name: "adversarial",
        focus: "hostile input, security, races and what an attacker would try",
    },
];
const MOST_FINDINGS_OF_A_PASS: usize = 50;

/// Runs the passes, records the findings, and sets the job's gate.
pub fn run(worker: &mut Worker, request: ProviderRequest) -> Result<()> {
    let reviewed = run_passes(worker, &request);
    // If a pass failed, the findings of the passes before it are still recorded.
    let recorded = record_findings(worker);
    let outcome = reviewed.and(recorded);
    worker.finish_gate(gate_for(&worker.job.findings, &outcome));
    outcome
}

fn gate_for(findings: &[Finding], outcome: &Result<()>) -> Gate {
    let blocking = findings.iter().filter(|finding| finding.severity.blocks()).count();
    let has_passed = outcome.is_ok() && blocking == 0;
    Gate {
        status: if has_passed { GateStatus::Passed } else { GateStatus::Failed },
        commands: Vec::new(),
        detail: match outcome {
            Ok(()) if findings.is_empty() => "no findings".into(),
            Ok(()) => {
                format!(
                    "{}, with {}",
                    counted(findings.len(), "finding"),
                    counted(blocking, "error")
                )
            }
            Err(error) => error.message.clone(),
        },
    }
}

fn run_passes(worker: &mut Worker, base: &ProviderRequest) -> Result<()> {
    let subject = subject(worker)?;
    let provider = worker.job.spec.provider.clone();
    for Pass { name, focus } in PASSES {
        worker.log_event(JobEvent::Pass { pass: name });
        let prompt = format!(
            "{}Make the {name} pass of a code review: {focus}. Change nothing. Answer with one \
             JSON object: {{\"findings\": [{{\"severity\": \"error\", \"warning\" or \"info\", \
             \"file\": its path, \"line\": its line as it is now, \"body\": the fault}}], \
             \"summary\": a sentence}}. An error is a fault that must not be merged.\n\n\
             The request: {}\n\n{subject}",
            base.prompt, worker.job.spec.task
        );
        let request = ProviderRequest { prompt, schema: Some(pass_schema()), ..base.clone() };
        let answer = worker.run_provider(&provider, request)?;
        let reply = answer.object_with("findings").unwrap_or_default();
        let reported = Vec::<Finding>::deserialize(&reply["findings"]).map_err(|_| {
            unreadable_answer(&format!("the findings of the {name} pass as JSON"), &answer)
        })?;
        add_findings(&mut worker.job.findings, reported, name);
        let summary = text::line(reply["summary"].as_str().unwrap_or_default(), 1000);
        worker.job.result += &format!("{name}: {summary}\n");
    }
    Ok(())
}

fn pass_schema() -> Schema {
    let finding = Schema::object([
        ("severity", Schema::Choice(&["error", "warning", "info"])),
        ("file", Schema::String),
        ("line", Schema::Integer),
        ("body", Schema::String),
    ]);
    Schema::object([("findings", Schema::array(finding)), ("summary", Schema::String)])
}

/// Cleans up what one pass reported, and adds the most serious findings that are not known yet.
fn add_findings(known: &mut Vec<Finding>, mut reported: Vec<Finding>, pass: &str) {
    for finding in &mut reported {
        let severity = text::line(&finding.severity.to_string().to_lowercase(), 20);
        finding.severity = Severity::from(severity.as_str());
        finding.body = text::cut(&redact::text(finding.body.trim()), 2000);
        finding.pass = pass.into();
    }
    reported.sort_by_key(|finding| finding.severity.rank());
    reported.truncate(MOST_FINDINGS_OF_A_PASS);
    for finding in reported {
        let is_same = |other: &Finding| {
            other.file == finding.file
                && other.line == finding.line
                && other.body == finding.body
                && other.severity == finding.severity
        };
        if !known.iter().any(is_same) {
            known.push(finding);
        }
    }
}

/// The part of the prompt that shows what is under review: a diff, or one file.
fn subject(worker: &Worker) -> Result<String> {
    let target = &worker.job.target;
    if let Some(since) = &target.since {
        let diff = worker.git.diff(since, &target.commit)?;
        let diff = text::cut(&String::from_utf8_lossy(&diff), TEXT_BYTES);
        return Ok(format!("The change, which is applied in this folder:\n\n{diff}"));
    }
    let context = worker.recorder.context()?;
    let path = target.path.as_deref().unwrap_or(".");
    let code = match context.code.source(&context.locate(path)?) {
        Some(source) => text::cut(&source.text, TEXT_BYTES),
        None => "Read it there.".into(),
    };
    Ok(format!("The code under review is {path}:\n\n{code}"))
}

/// Writes the findings to the store of the work tree that submitted the job, and sets their ids.
fn record_findings(worker: &mut Worker) -> Result<()> {
    let reviewed = worker.recorder.context()?;
    let job_id = worker.job.job_id.clone();
    let mut rows = Vec::new();
    for finding in worker.job.findings.iter_mut().filter(|finding| !finding.body.is_empty()) {
        let anchor = anchor_for(&reviewed, finding);
        let address = anchor.as_ref().map(Anchor::address).unwrap_or_default();
        finding.id = Kind::Finding.id(&hash::id_of(&[&address, &words::normalise(&finding.body)]));
        let occurrence = Occurrence {
            kind: Kind::Finding,
            summary: finding.body.clone(),
            detail: format!("{}, from the {} pass of {job_id}", finding.severity, finding.pass),
            source: OccurrenceSource::Review,
            origin: worker.origin.origin()?,
            execution: job_id.clone(),
            files: anchor.iter().map(|anchor| anchor.path.clone()).collect(),
            anchors: Vec::from_iter(anchor),
            ..Occurrence::default()
        };
        rows.push(Row::new(finding.id.clone(), reviewed.now, Body::Occurrence(occurrence.into())));
    }
    worker.origin.store.append_unshared(&rows)
}

fn anchor_for(reviewed: &Context, finding: &Finding) -> Option<Anchor> {
    let path = reviewed.locate(finding.file.as_ref()?).ok()?;
    let source = reviewed.code.source(&path)?;
    let symbol = finding.line.and_then(|line| source.outline.at_line(line));
    Some(reviewed.anchor(&source, symbol))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn findings_are_sorted_by_severity_and_not_repeated() {
        let reported = Vec::<Finding>::deserialize(json!([
            {"severity": "info", "body": "Long name"},
            {"severity": "WARNING", "body": " No test "},
            {"severity": "Critical", "body": "Overflows"},
        ]))
        .unwrap();
        let mut known = Vec::new();
        add_findings(&mut known, reported.clone(), "structural");
        add_findings(&mut known, reported, "behavioural");
        let lines = known.iter().map(|it| format!("{} {} {}", it.pass, it.severity, it.body));
        assert_eq!(
            Vec::from_iter(lines),
            [
                "structural critical Overflows",
                "structural warning No test",
                "structural info Long name"
            ]
        );

        let gate = gate_for(&known, &Ok(()));
        assert_eq!(gate.status, GateStatus::Failed);
        assert_eq!(gate.detail, "3 findings, with 1 error");
        assert_eq!(gate_for(&known[1..], &Ok(())).status, GateStatus::Passed);
    }
}
