//! A think session and its file: starting one, adding steps, and recording its answer.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::cite::Citation;
use super::compute::Computed;
use super::moves::Move;
use super::overlap::Statement;
use super::review::Review;
use super::step::Step;
use crate::base::{Error, Result, Time, hash, json, limits, store_dir, text};
use crate::memory;
use crate::store::task::{EventKind, Field, Patch};
use crate::store::{Anchor, Kind, MOST_ANCHORS, Occurrence};
use crate::work::tasks;
use crate::workspace::Context;

const FOLDER: &str = "local/think";
const PASS_THE_ID: &str = "pass the session id that `aictx think start` gave";
const MOST_STEPS: usize = 24;
const MOST_CITED: usize = 20;

/// A think session: a question, and the steps taken towards its answer.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Thinking {
    pub session_id: String,
    /// The question to settle.
    task: String,
    started: Time,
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
        let thinking =
            Self { session_id, task: task.into(), started: context.now, ..Self::default() };
        thinking.update_file(context, |file| *file = json::value(&thinking))?;
        Ok(thinking)
    }

    /// Loads the session that the caller's session id names. On the command line, no id means the
    /// session that was started last.
    pub fn load(context: &Context) -> Result<Self> {
        let Some(id) = context.session.as_deref() else {
            if context.is_automatic {
                return Err(Error::usage("`session_id` is missing", PASS_THE_ID));
            }
            let files = context.store.json_files(FOLDER).into_iter();
            let all = files.filter_map(|(_, stored)| serde_json::from_value::<Self>(stored).ok());
            return all.max_by_key(|thinking| thinking.started).ok_or_else(|| {
                let hint = "run `aictx think start QUESTION` first";
                Error::usage("no think session has been started", hint)
            });
        };
        Self::load_by_id(context, id)
    }

    fn load_by_id(context: &Context, id: &str) -> Result<Self> {
        let stored = context.store.json(&file_name(store_dir::check_name("a session's id", id)?));
        stored
            .and_then(|stored| serde_json::from_value(stored).ok())
            .filter(|thinking: &Self| thinking.session_id == id)
            .ok_or_else(|| {
                Error::not_found(format!("there is no think session `{id}`"), PASS_THE_ID)
            })
    }

    /// Checks a step and saves it. Returns what its move computed.
    pub fn add_step(&mut self, context: &Context, new: NewStep) -> Result<Option<Computed>> {
        self.check_limits(&new)?;
        self.check_answers(context, &new.answers)?;
        let inputs = new.chosen.parse_inputs(new.work_product)?;
        let computed = new.chosen.compute(context, &inputs)?;
        let mut step = Step {
            move_name: new.chosen.name.into(),
            inputs,
            evidence: Vec::new(),
            confidence: new.confidence,
            answers: new.answers,
        };
        let said = Statement::in_reply_to(&self.task, &step.all_text());
        step.evidence =
            new.references.iter().map(|it| Citation::check(context, it, &said)).collect();
        self.update_file(context, |file| {
            if let Some(steps) = file["steps"].as_array_mut() {
                steps.push(json::value(&step));
            }
        })?;
        if let Some(hypothesis) = step.refuted_hypothesis(&self.steps) {
            record_discarded_path(context, hypothesis)?;
        }
        // Another caller may have added a step meanwhile.
        *self = Self::load_by_id(context, &self.session_id)?;
        Ok(computed)
    }

    /// The state of the session with this as its answer.
    pub fn review_answer(&self, context: &Context, answer: &str) -> Result<Review> {
        Ok(Review::new(context, &self.steps)?.with_answer(context, &self.task, answer))
    }

    /// Records an answer as a decision, anchored at the code that it rests on.
    pub fn record_answer(
        &mut self,
        context: &Context,
        answer: &str,
        review: &Review,
    ) -> Result<()> {
        let verified = review.support.iter().flat_map(|it| &it.citations).rev().collect_vec();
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

    pub fn check_unanswered(&self) -> Result<()> {
        let Some(id) = &self.decision else { return Ok(()) };
        let hint = "start another with `aictx think start QUESTION`";
        Err(Error::invalid(format!("this session has its answer already, in {id}"), hint))
    }

    fn check_limits(&self, new: &NewStep) -> Result<()> {
        if !(0.0..=1.0).contains(&new.confidence) {
            return Err(Error::usage(
                format!("the confidence {} is outside 0 to 1", new.confidence),
                "give a number such as 0.7",
            ));
        }
        self.check_unanswered()?;
        if self.steps.len() >= MOST_STEPS {
            return Err(Error::invalid(
                format!("this session has had all of its {MOST_STEPS} steps"),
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
