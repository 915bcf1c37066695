//! Decides how confident a think session may be, and whether its answer can be accepted.

use itertools::Itertools;
use serde::Serialize;
use strum::Display;

use super::cite::{Citation, CitationStatus};
use super::moves::{MOVES, Move};
use super::objections::{CheckedEvidence, Objection, ObjectionKind, check_evidence};
use super::overlap::Statement;
use super::step::Step;
use super::support::Support;
use crate::base::Result;
use crate::workspace::Context;

/// The lowest ceiling at which an answer is accepted.
const ACCEPTANCE: f64 = 0.6;
/// The limits on the ceiling. The lowest one that applies wins.
const HIGHEST: f64 = 0.9;
const WITH_UNVERIFIED_ONLY: f64 = 0.55;
const WITH_OBJECTION: f64 = 0.5;
const WITH_NO_EVIDENCE: f64 = 0.45;
const WHEN_BLOCKED: f64 = 0.35;

/// The state of a think session, given the code and the store as they are now.
pub struct Review {
    /// The last citation of each reference, the oldest first.
    pub evidence: Vec<Citation>,
    pub objections: Vec<Objection>,
    pub gate: StepGate,
    /// The last step's confidence, lowered to what the evidence supports.
    pub ceiling: f64,
    /// What each move that was begun still needs.
    pub unfinished: Vec<String>,
    /// What the answer rests on, once one has been proposed.
    pub support: Option<Support>,
    has_steps: bool,
}

/// How the evidence of the last step held up when it was cited.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StepGate {
    /// Some was verified, and none refuted.
    Pass,
    /// None was verified or refuted, or there is no step yet.
    Warn,
    /// Some was refuted.
    Blocked,
}

/// A condition for accepting an answer.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AnswerGate {
    /// There must be a step.
    FullLoop,
    /// Some evidence must be verified.
    Evidence,
    /// The answer must share words with some of that evidence.
    AnswerSupport,
    /// The last step must not be blocked.
    GateBlocked,
    /// No objection may be open.
    Objections,
    /// The ceiling must be high enough.
    ConfidenceCeiling,
}

impl AnswerGate {
    /// What is wrong while it does not hold.
    pub fn fault(self) -> &'static str {
        match self {
            Self::FullLoop => "no step has been made",
            Self::Evidence => "no evidence is verified",
            Self::AnswerSupport => "the answer shares too few words with the verified evidence",
            Self::GateBlocked => "the last step cites something that is not so",
            Self::Objections => "an objection is open",
            Self::ConfidenceCeiling => "the confidence is too low",
        }
    }
}

impl Review {
    pub fn new(context: &Context, steps: &[Step]) -> Result<Self> {
        Ok(Self::from_evidence(steps, check_evidence(context, steps)?))
    }

    fn from_evidence(steps: &[Step], checked: CheckedEvidence) -> Self {
        let gate = match steps.last() {
            Some(last) if last.has_evidence(CitationStatus::Refuted) => StepGate::Blocked,
            Some(last) if last.has_evidence(CitationStatus::Verified) => StepGate::Pass,
            _ => StepGate::Warn,
        };
        Self {
            ceiling: ceiling(steps.last(), &checked, gate),
            evidence: checked.citations,
            objections: checked.objections,
            gate,
            unfinished: MOVES.iter().filter_map(|known| still_needed(known, steps)).collect(),
            support: None,
            has_steps: !steps.is_empty(),
        }
    }

    /// Finds what the answer rests on, and adds an objection for each place that it names and that
    /// does not exist.
    pub(super) fn with_answer(mut self, context: &Context, question: &str, answer: &str) -> Self {
        let statement = Statement::in_reply_to(question, answer);
        self.support = Some(Support::find(context, &statement, &self.evidence));
        for citation in Citation::check_places_in(context, answer) {
            if citation.status == CitationStatus::Refuted {
                self.objections.push(Objection::to_citation(
                    ObjectionKind::RefutedAnswer,
                    &citation,
                    0,
                ));
            }
        }
        self
    }

    /// The conditions that do not hold. An answer is accepted if there are none.
    pub fn missing_gates(&self) -> Vec<AnswerGate> {
        let mut missing = Vec::new();
        if !self.has_steps {
            missing.push(AnswerGate::FullLoop);
        }
        if !any_is(&self.evidence, CitationStatus::Verified) {
            missing.push(AnswerGate::Evidence);
        } else if self.support.as_ref().is_some_and(|support| support.citations.is_empty()) {
            missing.push(AnswerGate::AnswerSupport);
        }
        if self.gate == StepGate::Blocked {
            missing.push(AnswerGate::GateBlocked);
        }
        if !self.objections.is_empty() {
            missing.push(AnswerGate::Objections);
        }
        if self.ceiling < ACCEPTANCE {
            missing.push(AnswerGate::ConfidenceCeiling);
        }
        missing
    }

    /// Tells the caller what to do next.
    pub fn next_prompt(&self) -> String {
        match (self.objections.first(), self.missing_gates().first()) {
            (Some(objection), _) if objection.kind == ObjectionKind::RefutedAnswer => {
                "Name only places that exist; call a new file by its name alone.".into()
            }
            (Some(objection), _) => {
                format!("Answer the objection {} in a step with verified evidence.", objection.id)
            }
            (None, Some(AnswerGate::ConfidenceCeiling)) => {
                format!("Look further, until you are at least {ACCEPTANCE} sure.")
            }
            (None, Some(AnswerGate::AnswerSupport)) => {
                "Name the cited code in the answer, or cite evidence for what the answer says.".into()
            }
            (None, Some(_)) if any_is(&self.evidence, CitationStatus::Unrelated) => {
                "Cite the lines or the symbol that the step is about, and name that code in the step."
                    .into()
            }
            (None, Some(_)) => {
                "Make a step, and cite PATH:LINE, PATH#SYMBOL, a record's id or run:COMMAND=passed."
                    .into()
            }
            (None, None) => "This is enough to finalize an answer.".into(),
        }
    }
}

fn ceiling(last: Option<&Step>, checked: &CheckedEvidence, gate: StepGate) -> f64 {
    let mut ceiling = last.map_or(HIGHEST, |last| HIGHEST.min(last.confidence));
    if !any_is(&checked.citations, CitationStatus::Verified) {
        let has_unverified = any_is(&checked.citations, CitationStatus::Unverified);
        ceiling = ceiling.min(if has_unverified { WITH_UNVERIFIED_ONLY } else { WITH_NO_EVIDENCE });
    }
    if !checked.objections.is_empty() {
        ceiling = ceiling.min(WITH_OBJECTION);
    }
    if gate == StepGate::Blocked {
        ceiling = ceiling.min(WHEN_BLOCKED);
    }
    ceiling
}

fn any_is(citations: &[Citation], status: CitationStatus) -> bool {
    citations.iter().any(|citation| citation.status == status)
}

/// What a move still needs. `None` if it is complete, or was never begun.
fn still_needed(known: &Move, steps: &[Step]) -> Option<String> {
    let own = steps.iter().filter(|step| step.move_name == known.name).collect_vec();
    if own.is_empty() {
        return None;
    }
    let verified = own
        .iter()
        .flat_map(|step| &step.evidence)
        .filter(|citation| citation.status == CitationStatus::Verified)
        .map(|citation| &citation.reference)
        .unique()
        .count();
    known.still_needed(&own.iter().map(|step| &step.inputs).collect_vec(), verified)
}

#[cfg(test)]
mod tests {
    use super::CitationStatus::{Refuted, Unverified, Verified};
    use super::*;

    fn review_of_one_step(statuses: &[CitationStatus], confidence: f64) -> Review {
        let citation = |&status| Citation {
            reference: "a.py".into(),
            status,
            reason: String::new(),
            anchor: None,
            shared_words: Vec::new(),
        };
        let citations = statuses.iter().map(citation).collect_vec();
        let step = Step {
            move_name: "debugging_approach".into(),
            inputs: Default::default(),
            evidence: citations.clone(),
            confidence,
            answers: Vec::new(),
        };
        Review::from_evidence(&[step], CheckedEvidence { citations, objections: Vec::new() })
    }

    #[test]
    fn the_ceiling_is_the_lowest_limit_that_applies() {
        assert_eq!(review_of_one_step(&[Verified], 1.0).ceiling, 0.9);
        assert_eq!(review_of_one_step(&[Verified], 0.7).ceiling, 0.7);
        assert_eq!(review_of_one_step(&[Unverified], 1.0).ceiling, 0.55);
        assert_eq!(review_of_one_step(&[], 1.0).ceiling, 0.45);
        assert_eq!(review_of_one_step(&[Verified, Refuted], 1.0).ceiling, 0.35);
    }

    #[test]
    fn an_answer_needs_verified_evidence_but_not_a_finished_move() {
        let review = review_of_one_step(&[Verified, Verified], 0.6);
        assert_eq!(review.missing_gates(), []);
        assert_eq!(
            review.unfinished,
            ["debugging_approach needs 3 steps and 2 verified references, and has 1 and 1"]
        );
        assert_eq!(
            review_of_one_step(&[Refuted], 0.6).missing_gates(),
            [AnswerGate::Evidence, AnswerGate::GateBlocked, AnswerGate::ConfidenceCeiling]
        );
    }
}
