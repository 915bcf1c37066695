//! How a session stands today: its evidence, the objections to it, and how sure it may be.

use serde::Serialize;

use super::cite::{Citation, Standing};
use super::moves::{MOVES, Move};
use super::{Step, Thinking};
use crate::base::{Result, distinct, hash, limits, text};
use crate::recall::{Recalled, listing};
use crate::store::{Kind, Status};
use crate::workspace::Context;

/// The least ceiling at which an answer is accepted.
const ACCEPTANCE: f64 = 0.6;
const HIGHEST: f64 = 0.9;
const WITH_UNVERIFIED_ONLY: f64 = 0.55;
const WITH_OBJECTION: f64 = 0.5;
const WITH_NO_EVIDENCE: f64 = 0.45;
const WHEN_BLOCKED: f64 = 0.35;

#[derive(Serialize)]
pub struct Objection {
    pub id: String,
    pub kind: &'static str,
    pub message: String,
}

pub struct Review {
    /// Each reference as it was last cited, the oldest first.
    pub evidence: Vec<Citation>,
    pub objections: Vec<Objection>,
    /// That of the last step: `pass`, `warn` or `blocked`.
    pub gate: &'static str,
    pub ceiling: f64,
    /// What the moves that were begun still lack.
    pub unfinished: Vec<String>,
    has_steps: bool,
}

fn has(step: &Step, status: Standing) -> bool {
    step.evidence.iter().any(|cited| cited.status == status)
}

/// Only such a step can answer an objection.
fn is_sound(step: &Step) -> bool {
    has(step, Standing::Verified) && !has(step, Standing::Refuted)
}

impl Review {
    pub fn of(context: &Context, thinking: &Thinking) -> Result<Self> {
        let steps = &thinking.steps;
        let (mut evidence, mut objections) = (Vec::new(), Vec::<Objection>::new());
        for (index, step) in steps.iter().enumerate() {
            let later = &steps[index + 1..];
            let is_repeated = |cited: &&Citation| {
                later
                    .iter()
                    .flat_map(|step| &step.evidence)
                    .any(|again| again.reference == cited.reference)
            };
            // To make the move again, soundly, withdraws what did not hold in it.
            let is_redone = later.iter().any(|other| other.name == step.name && is_sound(other));
            for cited in step
                .evidence
                .iter()
                .filter(|cited| !is_repeated(cited))
                .map(|cited| cited.again(context))
            {
                let mut raised = match cited.status {
                    Standing::Refuted if !is_redone => {
                        vec![against("refuted_evidence", &cited, index)]
                    }
                    Standing::Stale => vec![against("stale_evidence", &cited, index)],
                    Standing::Verified => open_failures(context, &cited)?,
                    _ => Vec::new(),
                };
                let is_answered = |id: &String| {
                    let names = |step: &Step| {
                        step.answers.contains(id)
                            || step.evidence.iter().any(|cited| {
                                cited.record(context).is_some_and(|record| record.id == *id)
                            })
                    };
                    steps.iter().any(|step| is_sound(step) && names(step))
                };
                raised.retain(|objection| {
                    !is_answered(&objection.id)
                        && objections.iter().all(|known| known.id != objection.id)
                });
                objections.extend(raised);
                evidence.push(cited);
            }
        }
        let lack = |known: &Move| {
            let own = Vec::from_iter(steps.iter().filter(|step| step.name == known.name));
            let cited = own
                .iter()
                .flat_map(|step| &step.evidence)
                .filter(|cited| cited.status == Standing::Verified);
            known
                .lack(
                    &Vec::from_iter(own.iter().map(|step| &step.inputs)),
                    distinct(cited.map(|cited| &cited.reference)).len(),
                )
                .filter(|_| !own.is_empty())
        };
        let gate = match steps.last() {
            Some(last) if has(last, Standing::Refuted) => "blocked",
            Some(last) if has(last, Standing::Verified) => "pass",
            _ => "warn",
        };
        let stands = |status| evidence.iter().any(|cited| cited.status == status);
        let bounds = [
            steps.last().map(|last| last.confidence),
            (!stands(Standing::Verified)).then_some(if stands(Standing::Unverified) {
                WITH_UNVERIFIED_ONLY
            } else {
                WITH_NO_EVIDENCE
            }),
            (!objections.is_empty()).then_some(WITH_OBJECTION),
            (gate == "blocked").then_some(WHEN_BLOCKED),
        ];
        let ceiling = bounds.into_iter().flatten().fold(HIGHEST, f64::min);
        Ok(Self {
            evidence,
            objections,
            gate,
            ceiling,
            unfinished: MOVES.iter().filter_map(lack).collect(),
            has_steps: !steps.is_empty(),
        })
    }

    /// An answer is held to the places that it names too.
    pub fn with_answer(mut self, context: &Context, answer: &str) -> Self {
        let named = Citation::within(context, answer)
            .into_iter()
            .filter(|cited| cited.status == Standing::Refuted);
        self.objections.extend(named.map(|cited| against("refuted_answer", &cited, 0)));
        self
    }

    pub fn missing_gates(&self) -> Vec<&'static str> {
        let gates = [
            (!self.has_steps, "full_loop"),
            (!self.evidence.iter().any(|cited| cited.status == Standing::Verified), "evidence"),
            (self.gate == "blocked", "gate_blocked"),
            (!self.objections.is_empty(), "objections"),
            (self.ceiling < ACCEPTANCE, "confidence_ceiling"),
        ];
        gates.into_iter().filter_map(|(is_missing, name)| is_missing.then_some(name)).collect()
    }

    pub fn next_prompt(&self) -> String {
        match (self.objections.first(), self.missing_gates().first()) {
            (Some(objection), _) if objection.kind == "refuted_answer" => {
                "Name only places that exist; call a new file by its name alone.".into()
            }
            (Some(objection), _) => {
                format!("Answer the objection {} in a step with verified evidence.", objection.id)
            }
            (_, Some(&"confidence_ceiling")) => {
                format!("Look further, until you are at least {ACCEPTANCE} sure.")
            }
            (_, Some(_)) => {
                "Make a move, and cite PATH:LINE, PATH#SYMBOL, a record's id or run:COMMAND=passed."
                    .into()
            }
            (None, None) => "This is enough to finalize an answer.".into(),
        }
    }
}

/// The step is part of the id, so an answer does not cover a later citing of the same reference.
fn against(kind: &'static str, cited: &Citation, step: usize) -> Objection {
    let message = format!("{}: {}", text::line(&cited.reference, limits::ECHO), cited.reason);
    Objection {
        id: format!("objection_{:.6}", hash::id_of(&[kind, &cited.reference, &step.to_string()])),
        kind,
        message,
    }
}

/// Each is known by its record's id.
fn open_failures(context: &Context, cited: &Citation) -> Result<Vec<Objection>> {
    let Some(place) = cited.anchor.as_ref().map(|anchor| context.place(anchor)) else {
        return Ok(Vec::new());
    };
    let keys = listing::at(context, &place.path, place.symbol.as_ref().map(|_| place.line))?;
    let records = context
        .read(|store| store.records(keys.iter().copied().take(20)))?
        .into_iter()
        .filter(|record| record.latest.kind == Kind::Failure);
    let open = records
        .map(|record| Recalled::new(context, record))
        .filter(|recalled| recalled.status == Some(Status::Open));
    let objection = |Recalled { record, .. }| Objection {
        message: format!(
            "{} has an open failure: {}",
            cited.reference,
            text::line(&record.latest.summary, limits::ECHO)
        ),
        id: record.id,
        kind: "open_failure",
    };
    Ok(open.take(5).map(objection).collect())
}
