//! `think start`, `think step`, `think finalize` and `think moves`.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::block::Table;
use super::reply::Output;
use super::{Json, Reply, Request};
use crate::base::{Error, Result, redact};
use crate::think::moves::{Group, MOVES, Move};
use crate::think::{
    AnswerGate, Citation, CitationStatus, Computed, NewStep, Objection, Review, StepGate, Thinking,
};
use crate::workspace::Context;

/// How many of an answer's words each list in the reply has.
const MOST_WORDS: usize = 12;
const CHECKED: &str = "that each reference exists, has any status that is claimed for it, and shares words with what it is cited for";
const NOT_CHECKED: &str = "whether a step or the answer is true, or follows from its evidence";

/// The error for a caller that passes `thought`.
pub fn old_form() -> Error {
    Error::usage(
        "`thought` is the old form of think, which checked nothing",
        "call `think start` with the task, then `think step` with the move sequential_thinking",
    )
}

/// Begin reasoning whose evidence aictx checks
#[derive(Deserialize, JsonSchema)]
pub struct Start {
    /// The question to settle
    task: String,
}

#[derive(Serialize)]
struct Started {
    allowed_moves: Vec<&'static str>,
}

impl Request for Start {
    const WORDS: Option<&'static str> = Some("task");
    const IGNORED_TEXTS: &'static [&'static str] = &["context_summary"];

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let thinking = Thinking::create(context, self.task.trim())?;
        let review = Review::new(context, &thinking.steps)?;
        let heading =
            format!("Began {}; `aictx think moves` lists the moves.\n", thinking.session_id);
        let started = Started { allowed_moves: MOVES.iter().map(|known| known.name).collect() };
        Ok(reply(started, heading, thinking, review))
    }
}

/// Make one move in the session of --session-id (default: the latest), and have its evidence checked
#[derive(Deserialize, JsonSchema)]
pub struct Step {
    /// One of `think moves`
    #[serde(rename = "move")]
    name: String,
    /// A JSON object with the move's inputs, or plain text if it has only one
    work_product: Value,
    /// PATH:LINE, PATH#SYMBOL, RECORD_ID[=STATUS], run:COMMAND=passed|failed or commit:ID; it must share words with the work product
    #[serde(default)]
    evidence: Vec<String>,
    /// How sure you are, from 0 to 1
    confidence: f64,
    /// The ids of the objections that this step answers
    #[serde(default)]
    answers: Vec<String>,
}

#[derive(Serialize)]
struct StepAdded {
    /// Counted from 1.
    step: usize,
    r#move: &'static str,
    result: Option<Computed>,
    advice: &'static str,
}

impl Request for Step {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let chosen = Move::named(&self.name)?;
        let mut thinking = Thinking::load(context)?;
        let new = NewStep {
            chosen,
            work_product: self.work_product,
            references: self.evidence,
            confidence: self.confidence,
            answers: self.answers,
        };
        let result = thinking.add_step(context, new)?;
        let review = Review::new(context, &thinking.steps)?;
        let step = thinking.steps.len();
        let advice = chosen.advice;
        let mut heading = format!(
            "Step {step}: {}; confidence is at most {}. {advice}\n",
            review.gate, review.ceiling
        );
        if let Some(result) = &result {
            heading += &format!("  {}\n", result.json());
        }
        Ok(reply(
            StepAdded { step, r#move: chosen.name, result, advice },
            heading,
            thinking,
            review,
        ))
    }
}

/// Propose the answer of the session of --session-id (default: the latest); one that is accepted becomes a decision
#[derive(Deserialize, JsonSchema)]
pub struct Finalize {
    /// The conclusion
    answer: String,
}

#[derive(Serialize)]
struct Finalized {
    accepted: bool,
    decision_id: Option<String>,
    /// The words that tie the answer to the evidence, or to what a step says of that.
    shared_words: Vec<String>,
    words_not_in_evidence: Vec<String>,
}

fn first_words(words: &[String]) -> Vec<String> {
    words.iter().take(MOST_WORDS).cloned().collect()
}

impl Request for Finalize {
    const WORDS: Option<&'static str> = Some("answer");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let mut thinking = Thinking::load(context)?;
        thinking.check_unanswered()?;
        let review = thinking.review_answer(context, &self.answer)?;
        let missing = review.missing_gates();
        let accepted = missing.is_empty();
        if accepted {
            thinking.record_answer(context, self.answer.trim(), &review)?;
        }
        let mut heading = match &thinking.decision {
            Some(id) => format!("Accepted, and recorded as {id}\n"),
            None => format!("Refused: {}.\n", missing.iter().map(|gate| gate.fault()).join("; ")),
        };
        let (shared, other) = (review.support.as_ref())
            .map(|it| (first_words(&it.shared_words), first_words(&it.other_words)))
            .unwrap_or_default();
        for (label, words) in
            [("that tie it to the evidence", &shared), ("that no evidence has", &other)]
        {
            if !words.is_empty() {
                heading += &format!("  words of the answer {label}: {}\n", words.join(", "));
            }
        }
        let finalized = Finalized {
            accepted,
            decision_id: thinking.decision.clone(),
            shared_words: shared,
            words_not_in_evidence: other,
        };
        Ok(reply(finalized, heading, thinking, review))
    }
}

/// List the moves, with their inputs
#[derive(Deserialize, JsonSchema)]
pub struct Moves {}

#[derive(Serialize)]
struct MovesReply {
    moves: Vec<ListedMove>,
    total: usize,
}

#[derive(Serialize)]
struct ListedMove {
    name: &'static str,
    group: Group,
    required: Vec<&'static str>,
    /// What its steps must add up to, if one step is not enough.
    gate: Option<String>,
    advice: &'static str,
    computes: bool,
}

impl Request for Moves {
    fn run(self, _: &Context) -> Result<impl Reply + 'static> {
        let listed = |known: &Move| ListedMove {
            name: known.name,
            group: known.group,
            required: known.inputs(),
            gate: known.still_needed(&[], 0),
            advice: known.advice,
            computes: known.has_computation(),
        };
        let row =
            |known: &Move| [known.name.into(), known.group.to_string(), known.inputs().join(", ")];
        let reply = MovesReply { moves: MOVES.iter().map(listed).collect(), total: MOVES.len() };
        Ok(Output::table(reply, Table::new(["move", "group", "inputs"], MOVES.iter().map(row)), ""))
    }
}

/// The reply of `start`, `step` and `finalize`: what the operation did, then the session's state.
#[derive(Serialize)]
struct ThinkReply<T> {
    #[serde(flatten)]
    outcome: T,
    session_id: String,
    gate: StepGate,
    confidence_ceiling: f64,
    objections: Vec<Objection>,
    evidence: Vec<Evidence>,
    unfinished_moves: Vec<String>,
    missing_gates: Vec<AnswerGate>,
    /// These two are empty while nothing has been cited.
    checked: &'static str,
    not_checked: &'static str,
    /// Empty once an answer has been accepted.
    next_prompt: String,
}

/// A citation without its anchor.
#[derive(Serialize)]
struct Evidence {
    #[serde(rename = "ref")]
    reference: String,
    status: CitationStatus,
    reason: String,
    shared_words: Vec<String>,
}

/// Serializes as its content with secrets removed. These replies repeat what the caller gave.
struct Redacted<T>(T);

impl<T: Serialize> Serialize for Redacted<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut json = self.0.json();
        redact::json(&mut json);
        json.serialize(out)
    }
}

fn reply<T: Serialize>(
    outcome: T,
    heading: String,
    thinking: Thinking,
    review: Review,
) -> Output<Redacted<ThinkReply<T>>> {
    let evidence = |Citation { reference, status, reason, shared_words, .. }| Evidence {
        reference,
        status,
        reason,
        shared_words,
    };
    let if_cited = |text| if review.evidence.is_empty() { "" } else { text };
    let reply = ThinkReply {
        outcome,
        session_id: thinking.session_id,
        missing_gates: review.missing_gates(),
        next_prompt: if thinking.decision.is_some() { String::new() } else { review.next_prompt() },
        checked: if_cited(CHECKED),
        not_checked: if_cited(NOT_CHECKED),
        gate: review.gate,
        confidence_ceiling: review.ceiling,
        objections: review.objections,
        evidence: review.evidence.into_iter().map(evidence).collect(),
        unfinished_moves: review.unfinished,
    };
    let text = reply.text(heading);
    Output::new(Redacted(reply), text)
}

impl<T> ThinkReply<T> {
    fn text(&self, heading: String) -> String {
        let mut text = heading;
        for Evidence { reference, status, reason, shared_words } in &self.evidence {
            let reason = match (reason.as_str(), shared_words.join(", ")) {
                ("", words) if words.is_empty() => String::new(),
                ("", words) => format!("(shares with its step: {words})"),
                _ => format!("({reason})"),
            };
            text += format!("  {status}: {reference} {reason}").trim_end();
            text.push('\n');
        }
        for Objection { id, message, .. } in &self.objections {
            text += &format!("  objection {id}: {message}\n");
        }
        for needed in &self.unfinished_moves {
            text += &format!("  unfinished: {needed}\n");
        }
        if !self.evidence.is_empty() {
            text += &format!("Checked: {CHECKED}.\nNot checked: {NOT_CHECKED}.\n");
        }
        text += &self.next_prompt;
        redact::text(text.trim_end()).into_owned() + "\n"
    }
}
