//! A think session and its file: starting one, adding steps, and recording its answer.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::cite::{Citation, CitationStatus};
use super::compute::Computed;
use super::moves::Move;
use super::review::Review;
use super::step::Step;
use crate::base::{Error, Result, hash, json, limits, store_dir, text};
use crate::memory;
use crate::store::task::{EventKind, Field, Patch};
use crate::store::{Anchor, Kind, MOST_ANCHORS, Occurrence};
use crate::work::tasks;
use crate::workspace::Context;

const FOLDER: &str = "local/think";
const MOST_STEPS: usize = 24;
const MOST_CITED: usize = 20;

/// A think session: a question, and the steps taken towards its answer.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Thinking {
    pub session_id: String,
    /// The question to settle.
    task: String,
    pub steps: Vec<Step>,
    /// The id of the record that holds its accepted answer.
    pub decision: Option<String>,
}

/// A step as the caller gives it, before anything is checked.
pub struct NewStep {
    pub chosen: &'static Move,
    pub work_product: Value,
    pub references: Vec<String>,
    pub confidence: f64,
    /// The ids of the objections that it answers.
    pub answers: Vec<String>,
}

impl Thinking {
    /// Saves a new session with no steps.
    pub fn create(context: &Context, task: &str) -> Result<Self> {
        let session_id = format!("think_{:.12}", hash::random_id());
        let thinking = Self { session_id, task: task.into(), ..Self::default() };
        thinking.update_file(context, |file| *file = json::value(&thinking))?;
        Ok(thinking)
    }

    /// Loads the session that the caller's session id names.
    pub fn load(context: &Context) -> Result<Self> {
        let hint = "pass the session id that `aictx think start` gave";
        let Some(id) = context.session.as_deref() else {
            return Err(Error::usage("`session_id` is missing", hint));
        };
        let stored = context.store.json(&file_name(store_dir::check_name("a session's id", id)?));
        stored
            .and_then(|stored| serde_json::from_value(stored).ok())
            .filter(|thinking: &Self| thinking.session_id == id)
            .ok_or_else(|| Error::not_found(format!("there is no think session `{id}`"), hint))
    }

    /// Checks a step and saves it. Returns what its move computed.
    pub fn add_step(&mut self, context: &Context, new: NewStep) -> Result<Option<Computed>> {
        self.check_limits(&new)?;
        self.check_answers(context, &new.answers)?;
        let inputs = new.chosen.parse_inputs(new.work_product)?;
        let computed = new.chosen.compute(context, &inputs)?;
        let evidence = new.references.iter().map(|reference| Citation::check(context, reference));
        let step = Step {
            move_name: new.chosen.name.into(),
            inputs,
            evidence: evidence.collect(),
            confidence: new.confidence,
            answers: new.answers,
        };
        self.update_file(context, |file| {
            if let Some(steps) = file["steps"].as_array_mut() {
                steps.push(json::value(&step));
            }
        })?;
        if let Some(hypothesis) = step.refuted_hypothesis(&self.steps) {
            record_discarded_path(context, hypothesis)?;
        }
        // Another caller may have added a step meanwhile.
        *self = Self::load(context)?;
        Ok(computed)
    }

    /// Records an answer as a decision, anchored at the code that was cited for it.
    pub fn record_answer(
        &mut self,
        context: &Context,
        answer: &str,
        review: &Review,
    ) -> Result<()> {
        let newest_first = review.evidence.iter().rev();
        let verified = newest_first
            .filter(|citation| citation.status == CitationStatus::Verified)
            .collect_vec();
        let anchors = cited_anchors(context, &verified);
        let references =
            verified.iter().take(MOST_CITED).map(|citation| &citation.reference).join(", ");
        let task = text::line(&self.task, limits::ECHO);
        let decision = Occurrence {
            kind: Kind::Decision,
            summary: answer.into(),
            detail: format!("for \"{task}\", on the evidence of {references}"),
            files: anchors.iter().map(|anchor| anchor.path.clone()).unique().collect(),
            anchors,
            ..Occurrence::default()
        };
        let id = memory::add(context, decision)?;
        self.update_file(context, |file| file["decision"] = id.as_str().into())?;
        self.decision = Some(id);
        Ok(())
    }

    fn check_limits(&self, new: &NewStep) -> Result<()> {
        if !(0.0..=1.0).contains(&new.confidence) {
            return Err(Error::usage(
                format!("the confidence {} is outside 0 to 1", new.confidence),
                "give a number such as 0.7",
            ));
        }
        if self.decision.is_some() || self.steps.len() >= MOST_STEPS {
            return Err(Error::invalid(
                format!("this session has been finalized, or has had its {MOST_STEPS} steps"),
                "finalize it, or start another",
            ));
        }
        if new.references.len() > MOST_CITED {
            return Err(Error::usage(
                format!("a step cites at most {MOST_CITED} references"),
                "keep the strongest",
            ));
        }
        limits::check("the work product", new.work_product.to_string().len(), limits::TEXT)
    }

    /// Fails unless each id is that of an open objection.
    fn check_answers(&self, context: &Context, answers: &[String]) -> Result<()> {
        let objections = Review::new(context, &self.steps)?.objections;
        let open = objections.into_iter().map(|objection| objection.id).collect_vec();
        let Some(unknown) = answers.iter().find(|id| !open.contains(id)) else { return Ok(()) };
        let open = if open.is_empty() { "none".into() } else { open.join(", ") };
        Err(Error::not_found(
            format!("no objection `{unknown}` is open"),
            format!("those that are: {open}"),
        ))
    }

    /// Edits the file as it is on disk, under the store's lock, so that another caller's steps and
    /// any keys that this version does not know survive.
    fn update_file(&self, context: &Context, change: impl FnOnce(&mut Value)) -> Result<()> {
        context.store.update_json(&file_name(&self.session_id), change)
    }
}

fn file_name(session_id: &str) -> String {
    format!("{FOLDER}/{session_id}.json")
}

/// Adds a refuted hypothesis to the active task, if there is one, so that nobody tries it again.
fn record_discarded_path(context: &Context, hypothesis: &str) -> Result<()> {
    let Some(task) = tasks::active(context, None) else { return Ok(()) };
    let patch = Patch::default().with(Field::DiscardedPaths(vec![hypothesis.to_owned()]));
    tasks::change(context, &task.id, EventKind::Updated, patch)?;
    Ok(())
}

/// New anchors for the cited code as it is now, and then the first anchor of each cited record.
fn cited_anchors(context: &Context, citations: &[&Citation]) -> Vec<Anchor> {
    let in_code = citations.iter().filter_map(|citation| {
        let place = context.place(citation.anchor.as_ref()?);
        let source = context.code.saved_source(&place.path)?;
        let symbol = place.symbol.and_then(|_| source.outline.at_line(place.line));
        Some(context.anchor(&source, symbol))
    });
    let of_records = citations
        .iter()
        .filter_map(|citation| citation.record(context)?.latest.anchors.into_iter().next());
    in_code.chain(of_records).unique().take(MOST_ANCHORS).collect()
}
