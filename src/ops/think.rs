//! `think start`, `step`, `finalize` and `moves`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::block::Table;
use super::{Plain, Reply, Request};
use crate::base::json::merged;
use crate::base::{Error, Result, redact};
use crate::think::moves::{MOVES, Move};
use crate::think::{Review, Thinking};
use crate::workspace::Context;

pub fn old_form() -> Error {
    Error::usage(
        "`thought` is the old form of think, which checked nothing",
        "call `think start` with the task, then `think step` with the move sequential_thinking",
    )
}

/// How the session stands, after `own` and its text.
fn reply(thinking: &Thinking, review: &Review, own: Value, mut text: String) -> Plain {
    let evidence = Vec::from_iter(review.evidence.iter().map(
        |cited| json!({"ref": cited.reference, "status": cited.status, "reason": cited.reason}),
    ));
    let line = |cited: &Value| {
        format!(
            "  {}: {} {}",
            cited["status"].as_str().unwrap_or_default(),
            cited["ref"].as_str().unwrap_or_default(),
            cited["reason"]
                .as_str()
                .map(|reason| format!("({reason})"))
                .filter(|reason| reason != "()")
                .unwrap_or_default()
        )
    };
    text.extend(evidence.iter().map(|cited| line(cited).trim_end().to_owned() + "\n"));
    text.extend(
        review
            .objections
            .iter()
            .map(|objection| format!("  objection {}: {}\n", objection.id, objection.message)),
    );
    text.extend(review.unfinished.iter().map(|lack| format!("  unfinished: {lack}\n")));
    let next = if thinking.decision.is_some() { String::new() } else { review.next_prompt() };
    let mut json = merged(
        own,
        json!({
            "session_id": thinking.session_id, "gate": review.gate, "confidence_ceiling": review.ceiling, "objections": review.objections,
            "evidence": evidence, "unfinished_moves": review.unfinished, "missing_gates": review.missing_gates(), "next_prompt": next,
        }),
    );
    redact::json(&mut json);
    Plain::new(json, (text + &next).trim_end().to_owned() + "\n")
}

/// Begin reasoning whose evidence aictx checks
#[derive(Deserialize, JsonSchema)]
pub struct Start {
    /// The question to settle
    task: String,
}

impl Request for Start {
    const IGNORED_TEXTS: &'static [&'static str] = &["context_summary"];

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let thinking = Thinking::start(context, self.task.trim())?;
        let (names, text) = (
            Vec::from_iter(MOVES.iter().map(|known| known.name)),
            format!("Began {}; `aictx think moves` lists the moves.\n", thinking.session_id),
        );
        Ok(reply(
            &thinking,
            &Review::of(context, &thinking)?,
            json!({"allowed_moves": names}),
            text,
        ))
    }
}

/// Make one move in the session of --session-id, and have its evidence checked
#[derive(Deserialize, JsonSchema)]
pub struct Step {
    /// One of `think moves`
    #[serde(rename = "move")]
    name: String,
    /// A JSON object with the move's inputs, or plain text if it has only one
    work_product: Value,
    /// PATH:LINE, PATH#SYMBOL, RECORD_ID[=STATUS], run:COMMAND=passed|failed, a URL or text
    #[serde(default)]
    evidence: Vec<String>,
    /// How sure you are, from 0 to 1
    confidence: f64,
    /// The ids of the objections that this step answers
    #[serde(default)]
    answers: Vec<String>,
}

impl Request for Step {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let (chosen, mut thinking) = (Move::named(&self.name)?, Thinking::of(context)?);
        let result = thinking.step(
            context,
            &self.name,
            self.work_product,
            &self.evidence,
            self.confidence,
            self.answers,
        )?;
        let review = Review::of(context, &thinking)?;
        let computed = if result.is_null() { String::new() } else { format!("  {result}\n") };
        let text = format!(
            "Step {}: {}, with a ceiling of {}. {}\n{computed}",
            thinking.steps.len(),
            review.gate,
            review.ceiling,
            chosen.advice
        );
        Ok(reply(
            &thinking,
            &review,
            json!({"step": thinking.steps.len(), "move": chosen.name, "result": result, "advice": chosen.advice}),
            text,
        ))
    }
}

/// Propose the answer of the session of --session-id; one that is accepted becomes a decision
#[derive(Deserialize, JsonSchema)]
pub struct Finalize {
    /// The conclusion
    answer: String,
}

impl Request for Finalize {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let mut thinking = Thinking::of(context)?;
        if let Some(id) = &thinking.decision {
            return Err(Error::invalid(
                format!("this session has its answer already, in {id}"),
                "start another",
            ));
        }
        let review = Review::of(context, &thinking)?.with_answer(context, &self.answer);
        let missing = review.missing_gates();
        if missing.is_empty() {
            thinking.accept(context, self.answer.trim(), &review)?;
        }
        let text = thinking
            .decision
            .as_ref()
            .map_or(format!("Refused, for want of: {}\n", missing.join(", ")), |id| {
                format!("Accepted, as {id}\n")
            });
        Ok(reply(
            &thinking,
            &review,
            json!({"accepted": missing.is_empty(), "decision_id": thinking.decision}),
            text,
        ))
    }
}

/// List the moves, with their inputs
#[derive(Deserialize, JsonSchema)]
pub struct Moves {}

impl Request for Moves {
    fn run(self, _: &Context) -> Result<impl Reply + 'static> {
        let row = |known: &Move| [known.name.into(), known.group.into(), known.inputs().join(", ")];
        let json = json!({"moves": MOVES.iter().map(Move::to_json).collect::<Value>(), "total": MOVES.len()});
        Ok(Plain::table(json, Table::new(["move", "group", "inputs"], MOVES.iter().map(row)), ""))
    }
}
