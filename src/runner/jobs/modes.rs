//! What each mode of a job does.

use serde_json::{Value, json};

use super::git::Trees;
use super::supervisor::Supervisor;
use super::{Mode, gate, review};
use crate::base::{Error, Result, text};
use crate::runner::provider::{Answer, Ask, Sandbox};
use crate::tracking::notes;

const MOST_ROUNDS: u32 = 3;
/// Of an answer that is stored, and of a patch in a prompt.
pub const TEXT_BYTES: usize = 200_000;

pub fn work(supervisor: &mut Supervisor) -> Result<()> {
    let order = supervisor.job.order.clone();
    let capsule = supervisor.shift.begin(&order.task)?;
    let lines = Vec::from_iter(notes::of_capsule(&capsule).into_iter().map(|note| note.line));
    let role = order.role.iter().map(|role| format!("Your role: {role}\n\n"));
    let known =
        (!lines.is_empty() && order.mode != Mode::Research).then(|| notes::page(&lines) + "\n\n");
    let mut ask = Ask {
        prompt: role.chain(known).collect(),
        sandbox: Sandbox::ReadOnly,
        model: order.model,
        effort: order.effort,
        most_turns: order.max_turns,
        ..Ask::default()
    };
    let place = supervisor
        .job
        .target
        .path
        .iter()
        .map(|path| format!("\n\nIt concerns {path}."))
        .collect::<String>();
    match order.mode {
        Mode::Review => review::review(supervisor, ask),
        Mode::Ask => {
            ask.prompt += &format!("Change nothing. Answer this:\n\n{}{place}", order.task);
            supervisor.job.result =
                text::cut(&supervisor.ask(&order.provider, ask)?.text, TEXT_BYTES);
            Ok(())
        }
        Mode::Research => research(supervisor, ask),
        Mode::Solo | Mode::Diff | Mode::Pair => {
            let how = match order.sandbox {
                Sandbox::ReadOnly => "You cannot write files here, so answer with a unified diff",
                _ => "Edit the files in this folder, and do not commit",
            };
            ask.prompt += &format!(
                "{how}. Nobody is there to answer questions. The task:\n\n{}{place}",
                order.task
            );
            let written = write(supervisor, Ask { sandbox: order.sandbox, ..ask });
            if written.is_err() && supervisor.job.gate.is_none() {
                // What it got done may still be wanted.
                let _ = supervisor.trees.collect(&mut supervisor.job);
            }
            let said = written.as_ref().map_or_else(
                |error| format!("The job did not complete: {}", error.message),
                |()| supervisor.job.result.clone(),
            );
            let _ = supervisor
                .shift
                .end(&said, written.is_ok())
                .inspect_err(|error| tracing::warn!("{error}"));
            written
        }
    }
}

fn write(supervisor: &mut Supervisor, first: Ask) -> Result<()> {
    let (order, mut ask) = (supervisor.job.order.clone(), first.clone());
    let mut driver = order.provider.clone();
    for round in 1..=MOST_ROUNDS {
        supervisor.job.rounds = round;
        let before = supervisor.job.patch(supervisor.origin)?;
        let answer = supervisor.ask(&driver, ask)?;
        driver = supervisor.job.answered_by.clone().unwrap_or(driver);
        supervisor.job.result = text::cut(&answer.text, TEXT_BYTES);
        supervisor.trees.collect(&mut supervisor.job)?;
        if let Some(patch) = patch_in(&answer.text)
            .filter(|_| supervisor.job.patch(supervisor.origin).is_ok_and(|now| now == before))
        {
            Trees::take_patch(&supervisor.job, &patch)?;
            supervisor.trees.collect(&mut supervisor.job)?;
        }
        let Some(navigator) = &order.navigator else { break };
        let Some(feedback) = navigate(supervisor, navigator)? else { break };
        if round == MOST_ROUNDS {
            return Err(Error::invalid(
                format!(
                    "the navigator still objects after {MOST_ROUNDS} rounds: {}",
                    text::line(&feedback, 300)
                ),
                "read `aictx job events`",
            ));
        }
        let prompt = format!(
            "{}\n\nYour edits so far are in this folder. A reviewer asks for changes:\n\n{feedback}",
            first.prompt
        );
        let is_same = driver == order.provider;
        ask = Ask {
            prompt,
            resume: answer.conversation,
            model: first.model.clone().filter(|_| is_same),
            ..first.clone()
        };
    }
    if order.mode == Mode::Diff { Ok(()) } else { gate::run(supervisor) }
}

/// The navigator's objection, if it has one.
fn navigate(supervisor: &mut Supervisor, navigator: &str) -> Result<Option<String>> {
    let patch = supervisor.job.patch(supervisor.origin)?;
    let prompt = format!(
        "You are the navigator of a pair. Review the driver's patch, which is applied in this folder. Change nothing. Answer with \
         one JSON object: {{\"verdict\": \"approve\" or \"revise\", \"feedback\": what must change}}.\n\nThe task:\n\n{}\n\nThe patch:\n\n{}",
        supervisor.job.order.task,
        text::cut(&String::from_utf8_lossy(&patch), TEXT_BYTES)
    );
    let schema = object(
        json!({"verdict": {"type": "string", "enum": ["approve", "revise"]}, "feedback": {"type": "string"}}),
    );
    let answer = supervisor.ask(
        navigator,
        Ask { prompt, sandbox: Sandbox::ReadOnly, schema: Some(schema), ..Ask::default() },
    )?;
    // Not every provider can be kept from writing, and the gate must test what will be applied.
    let mut after = supervisor.job.clone();
    supervisor.trees.collect(&mut after)?;
    if after.patch(supervisor.origin)? != patch {
        Trees::restore(&supervisor.job)?;
    }
    let reply = answer.object_with("verdict").unwrap_or_default();
    let (verdict, feedback) = (
        reply["verdict"].as_str().unwrap_or_default().to_lowercase(),
        reply["feedback"].as_str().unwrap_or_default(),
    );
    supervisor.tell(json!({"type": "verdict", "round": supervisor.job.rounds, "verdict": verdict, "feedback": text::cut(feedback, 4000)}));
    match verdict.as_str() {
        "approve" | "apply" => Ok(None),
        "revise" | "retry" => Ok(Some(feedback.into())),
        _ => Err(unreadable("the navigator's verdict", &answer)),
    }
}

fn research(supervisor: &mut Supervisor, mut ask: Ask) -> Result<()> {
    let order = supervisor.job.order.clone();
    ask.prompt += &format!(
        "Research this on the web, and report only what your sources support. Give each source's title and URL.\n\n{}",
        order.task
    );
    let (string, list) =
        (json!({"type": "string"}), |items| json!({"type": "array", "items": items}));
    let source = object(json!({"title": string, "url": string}));
    let schema = object(
        json!({"summary": string, "findings": list(string.clone()), "sources": list(source)}),
    );
    let answer =
        supervisor.ask(&order.provider, Ask { schema: Some(schema), may_search: true, ..ask })?;
    let has_sources = |report: &Value| {
        report["sources"].as_array().is_some_and(|all| {
            !all.is_empty() && all.iter().all(|source| source["url"].is_string())
        })
    };
    let report = answer
        .object_with("sources")
        .filter(has_sources)
        .ok_or_else(|| unreadable("a report with sources", &answer))?;
    (supervisor.job.result, supervisor.job.report) =
        (report["summary"].as_str().unwrap_or_default().into(), Some(report));
    Ok(())
}

/// A schema as strict as every provider demands.
pub fn object(properties: Value) -> Value {
    let required = Vec::from_iter(properties.as_object().into_iter().flatten().map(|(key, _)| key));
    json!({"type": "object", "required": required, "additionalProperties": false, "properties": properties})
}

pub fn unreadable(what: &str, answer: &Answer) -> Error {
    Error::invalid(
        format!("{what} could not be parsed from the answer: {}", text::line(&answer.text, 120)),
        "read `aictx job events`",
    )
}

/// The unified diff in an answer, with or without a fence.
pub fn patch_in(answer: &str) -> Option<String> {
    let lines = Vec::from_iter(answer.lines());
    let is_start = |pair: &[&str]| {
        pair[0].starts_with("diff --git ")
            || (pair[0].starts_with("--- ") && pair[1].starts_with("+++ "))
    };
    let patch = lines[lines.windows(2).position(is_start)?..]
        .iter()
        .take_while(|line| !line.starts_with("```"));
    Some(patch.map(|line| format!("{line}\n")).collect())
}
