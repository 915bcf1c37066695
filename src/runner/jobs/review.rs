//! A review in three passes. Its findings become records, at the code that they are about.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Gate;
use super::modes::{TEXT_BYTES, object, unreadable};
use super::supervisor::Supervisor;
use crate::base::text::counted;
use crate::base::{Result, hash, redact, text, words};
use crate::runner::provider::Ask;
use crate::store::{Body, Kind, Occurrence, Row};

const PASSES: [(&str, &str); 3] = [
    ("structural", "names, boundaries, duplication, and whether it fits the code around it"),
    ("behavioural", "edge cases, error paths, regressions and missing tests"),
    ("adversarial", "hostile input, security, races and what an attacker would try"),
];
const MOST_OF_A_PASS: usize = 50;

#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub severity: String,
    #[serde(default)]
    pub file: Option<String>,
    #[serde(default, deserialize_with = "line_or_none")]
    pub line: Option<u32>,
    #[serde(alias = "message")]
    pub body: String,
    #[serde(default)]
    pub pass: String,
    /// That of its record.
    #[serde(default)]
    pub id: String,
}

/// A model may write `-1` or `"12"`, which must not cost the whole pass.
fn line_or_none<'de, D: serde::Deserializer<'de>>(given: D) -> Result<Option<u32>, D::Error> {
    Ok(serde_json::Value::deserialize(given)?.to_string().trim_matches('"').parse().ok())
}

pub fn review(supervisor: &mut Supervisor, ask: Ask) -> Result<()> {
    let outcome = passes(supervisor, ask);
    // What the passes before a broken one found is still true.
    let outcome = outcome.and(record(supervisor));
    let findings = &supervisor.job.findings;
    // A severity that is not known to be mild blocks.
    let grave = findings
        .iter()
        .filter(|finding| !["warning", "info"].contains(&finding.severity.as_str()))
        .count();
    let detail = outcome.as_ref().map_or_else(
        |error| error.message.clone(),
        |()| format!("{}, of which {grave} grave", counted(findings.len(), "finding")),
    );
    let status = if outcome.is_ok() && grave == 0 { "passed" } else { "failed" };
    supervisor.tell(json!({"type": "gate", "status": status}));
    supervisor.job.gate = Some(Gate { status: status.into(), commands: Vec::new(), detail });
    outcome
}

fn passes(supervisor: &mut Supervisor, ask: Ask) -> Result<()> {
    let (order, subject) = (supervisor.job.order.clone(), subject(supervisor)?);
    let string = json!({"type": "string"});
    let finding = object(
        json!({"severity": {"type": "string", "enum": ["error", "warning", "info"]}, "file": string, "line": {"type": "integer"}, "body": string}),
    );
    let schema =
        object(json!({"findings": {"type": "array", "items": finding}, "summary": string}));
    for (pass, focus) in PASSES {
        supervisor.tell(json!({"type": "pass", "pass": pass}));
        let prompt = format!(
            "{}Make the {pass} pass of a code review: {focus}. Change nothing. Answer with one JSON object: {{\"findings\": [{{\"severity\": \
             \"error\", \"warning\" or \"info\", \"file\": its path, \"line\": its line as it is now, \"body\": the fault}}], \"summary\": a sentence}}. \
             An error is a fault that must not be merged.\n\nThe request: {}\n\n{subject}",
            ask.prompt, order.task
        );
        let answer = supervisor
            .ask(&order.provider, Ask { prompt, schema: Some(schema.clone()), ..ask.clone() })?;
        let reply = answer.object_with("findings").unwrap_or_default();
        let found = Vec::<Finding>::deserialize(&reply["findings"])
            .map_err(|_| unreadable(&format!("the {pass} pass"), &answer))?;
        let mut found = Vec::from_iter(found.into_iter().map(|finding| Finding {
            severity: text::line(&finding.severity.to_lowercase(), 20),
            body: text::cut(&redact::text(finding.body.trim()), 2000),
            pass: pass.into(),
            ..finding
        }));
        found.sort_by_key(|finding| {
            ["info", "warning"]
                .iter()
                .position(|mild| *mild == finding.severity)
                .map(std::cmp::Reverse)
        });
        for finding in found.into_iter().take(MOST_OF_A_PASS) {
            let is_same = |known: &Finding| {
                (&known.file, known.line, &known.body, &known.severity)
                    == (&finding.file, finding.line, &finding.body, &finding.severity)
            };
            if !supervisor.job.findings.iter().any(is_same) {
                supervisor.job.findings.push(finding);
            }
        }
        supervisor.job.result += &format!(
            "{pass}: {}\n",
            text::line(reply["summary"].as_str().unwrap_or_default(), 1000)
        );
    }
    Ok(())
}

fn subject(supervisor: &Supervisor) -> Result<String> {
    let target = &supervisor.job.target;
    let (heading, body) = match &target.since {
        Some(since) => (
            "The change, which is applied in this folder".into(),
            String::from_utf8_lossy(&supervisor.trees.patch(since, &target.commit)?).into_owned(),
        ),
        None => {
            let (context, path) =
                (supervisor.shift.context()?, target.path.as_deref().unwrap_or("."));
            let source = context.code.source(&context.locate(path)?);
            (
                format!("The code under review is {path}"),
                source.map_or("Read it there.".into(), |source| source.text.to_string()),
            )
        }
    };
    Ok(format!("{heading}:\n\n{}", text::cut(&body, TEXT_BYTES)))
}

fn record(supervisor: &mut Supervisor) -> Result<()> {
    let (reviewed, origin, job) =
        (supervisor.shift.context()?, supervisor.origin, &mut supervisor.job);
    let mut rows = Vec::new();
    for finding in job.findings.iter_mut().filter(|finding| !finding.body.is_empty()) {
        let source = finding
            .file
            .as_ref()
            .and_then(|file| reviewed.code.source(&reviewed.locate(file).ok()?));
        let anchor = source.map(|source| {
            reviewed.anchor(&source, finding.line.and_then(|line| source.outline.at_line(line)))
        });
        let place = anchor.as_ref().map(crate::store::Anchor::address).unwrap_or_default();
        finding.id = Kind::Finding.id(&hash::id_of(&[&place, &words::normalise(&finding.body)]));
        let entry = Occurrence {
            kind: Kind::Finding,
            summary: finding.body.clone(),
            detail: format!(
                "{}, from the {} pass of {}",
                finding.severity, finding.pass, job.job_id
            ),
            source: "review".into(),
            origin: origin.origin()?,
            execution: job.job_id.clone(),
            files: anchor.iter().map(|anchor| anchor.path.clone()).collect(),
            anchors: Vec::from_iter(anchor),
            ..Occurrence::default()
        };
        rows.push(Row::new(finding.id.clone(), reviewed.now, Body::Occurrence(entry.into())));
    }
    origin.store.append_unshared(&rows)
}
