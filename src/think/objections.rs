//! Checks the evidence of all steps again, and finds the objections that no step has answered.

use serde::Serialize;
use strum::IntoStaticStr;

use super::cite::{Citation, CitationStatus};
use super::step::Step;
use crate::base::{Result, hash, limits, text};
use crate::recall::{self, Recalled};
use crate::store::Kind;
use crate::workspace::Context;

/// How many records are read at one cited place, and how many of them may become objections.
const MOST_RECORDS_READ: usize = 20;
const MOST_OPEN_FAILURES: usize = 5;

/// A reason not to accept an answer yet.
#[derive(Serialize)]
pub struct Objection {
    /// What a later step names in order to answer it. For an open failure, that record's id.
    pub id: String,
    pub kind: ObjectionKind,
    pub message: String,
}

/// What an objection is about. Its name is part of the hash in the objection's id.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ObjectionKind {
    RefutedEvidence,
    StaleEvidence,
    /// The cited code has an open failure.
    OpenFailure,
    /// The answer names a place that does not exist.
    RefutedAnswer,
}

impl Objection {
    /// The step's index is part of the id, so an answer does not cover a later citation of the same
    /// reference.
    pub(super) fn to_citation(kind: ObjectionKind, citation: &Citation, step: usize) -> Self {
        let Citation { reference, reason, .. } = citation;
        Self {
            id: format!(
                "objection_{:.6}",
                hash::id_of(&[kind.into(), reference, &step.to_string()])
            ),
            kind,
            message: format!("{}: {reason}", text::line(reference, limits::ECHO)),
        }
    }
}

/// The evidence of some steps as it is now.
pub struct CheckedEvidence {
    /// The last citation of each reference, the oldest first.
    pub citations: Vec<Citation>,
    pub objections: Vec<Objection>,
}

pub fn check_evidence(context: &Context, steps: &[Step]) -> Result<CheckedEvidence> {
    let mut citations = Vec::new();
    let mut objections: Vec<Objection> = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let later = &steps[index + 1..];
        // A later sound step of the same move withdraws this step's refuted evidence.
        let is_redone =
            later.iter().any(|other| other.move_name == step.move_name && other.is_sound());
        for citation in &step.evidence {
            if is_replaced(citation, later) {
                continue;
            }
            let citation = citation.recheck(context);
            let mut raised = match citation.status {
                CitationStatus::Refuted if !is_redone => {
                    vec![Objection::to_citation(ObjectionKind::RefutedEvidence, &citation, index)]
                }
                CitationStatus::Stale => {
                    vec![Objection::to_citation(ObjectionKind::StaleEvidence, &citation, index)]
                }
                CitationStatus::Verified => open_failures(context, &citation)?,
                CitationStatus::Refuted
                | CitationStatus::Unverified
                | CitationStatus::Unrelated => Vec::new(),
            };
            raised.retain(|new| {
                !is_answered(context, steps, &new.id)
                    && objections.iter().all(|known| known.id != new.id)
            });
            objections.extend(raised);
            citations.push(citation);
        }
    }
    Ok(CheckedEvidence { citations, objections })
}

/// Whether a later step cites the same. To cite it for something unrelated does not take back what
/// it showed for an earlier step.
fn is_replaced(citation: &Citation, later: &[Step]) -> bool {
    let replaces = |other: &Citation| {
        other.reference == citation.reference
            && (other.status, citation.status)
                != (CitationStatus::Unrelated, CitationStatus::Verified)
    };
    later.iter().flat_map(|step| &step.evidence).any(replaces)
}

/// Whether a sound step lists the objection among its answers, or cites the record of that id.
fn is_answered(context: &Context, steps: &[Step], id: &str) -> bool {
    let cites_record =
        |citation: &Citation| citation.record(context).is_some_and(|record| record.id == id);
    steps.iter().filter(|step| step.is_sound()).any(|step| {
        step.answers.iter().any(|answered| answered == id) || step.evidence.iter().any(cites_record)
    })
}

/// An objection for each open failure at the cited code.
fn open_failures(context: &Context, citation: &Citation) -> Result<Vec<Objection>> {
    let Some(anchor) = &citation.anchor else { return Ok(Vec::new()) };
    let place = context.place(anchor);
    let keys = recall::at_place(context, &place.path, place.symbol.as_ref().map(|_| place.line))?;
    let records =
        context.read(|store| store.records(keys.iter().copied().take(MOST_RECORDS_READ)))?;
    let open = records
        .into_iter()
        .filter(|record| record.latest.kind == Kind::Failure)
        .map(|record| Recalled::new(context, record))
        .filter(|recalled| recalled.is_open());
    let objection = |Recalled { record, .. }| Objection {
        message: format!(
            "{} has an open failure: {}",
            citation.reference,
            text::line(&record.latest.summary, limits::ECHO)
        ),
        id: record.id,
        kind: ObjectionKind::OpenFailure,
    };
    Ok(open.take(MOST_OPEN_FAILURES).map(objection).collect())
}
