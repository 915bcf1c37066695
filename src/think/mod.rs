//! Reasoning that must show its work. A session is its steps; how it stands is worked out afresh from
//! those, the code and the store, so nothing holds it down once its cause is gone.

mod cite;
mod compute;
pub mod moves;
mod review;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::cite::Citation;
use self::cite::Standing;
use self::moves::{Inputs, Move};
pub use self::review::Review;
use crate::base::{Error, Result, distinct, hash, limits, store_dir, text};
use crate::memory;
use crate::store::task::{EventKind, Field, Patch};
use crate::store::{Kind, MOST_ANCHORS, Occurrence};
use crate::work::tasks;
use crate::workspace::Context;

const FOLDER: &str = "local/think";
const MOST_STEPS: usize = 24;
const MOST_CITED: usize = 20;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Thinking {
    pub session_id: String,
    pub task: String,
    pub steps: Vec<Step>,
    /// The record of its accepted answer.
    pub decision: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    #[serde(rename = "move")]
    pub name: String,
    pub inputs: Inputs,
    pub evidence: Vec<Citation>,
    pub confidence: f64,
    /// The ids of the objections that it answers.
    pub answers: Vec<String>,
}

impl Thinking {
    pub fn start(context: &Context, task: &str) -> Result<Self> {
        let thinking = Self {
            session_id: format!("think_{:.12}", hash::random_id()),
            task: task.into(),
            ..Self::default()
        };
        context
            .store
            .update_json(&thinking.file(), |file| *file = json!(thinking))
            .map(|()| thinking)
    }

    /// That of the caller's session id.
    pub fn of(context: &Context) -> Result<Self> {
        let hint = "pass the session id that `aictx think start` gave";
        let id = context
            .session
            .as_deref()
            .ok_or_else(|| Error::usage("`session_id` is missing", hint))?;
        let stored = context
            .store
            .json(&format!("{FOLDER}/{}.json", store_dir::check_name("a session's id", id)?));
        let thinking = stored
            .and_then(|stored| serde_json::from_value(stored).ok())
            .filter(|thinking: &Self| thinking.session_id == id);
        thinking.ok_or_else(|| Error::not_found(format!("there is no think session `{id}`"), hint))
    }

    fn file(&self) -> String {
        format!("{FOLDER}/{}.json", self.session_id)
    }

    /// Adds a step, and gives what its move computed.
    pub fn step(
        &mut self,
        context: &Context,
        name: &str,
        product: Value,
        evidence: &[String],
        confidence: f64,
        answers: Vec<String>,
    ) -> Result<Value> {
        let chosen = Move::named(name)?;
        if !(0.0..=1.0).contains(&confidence) {
            return Err(Error::usage(
                format!("the confidence {confidence} is outside 0 to 1"),
                "give a number such as 0.7",
            ));
        }
        if self.decision.is_some() || self.steps.len() >= MOST_STEPS {
            return Err(Error::invalid(
                format!("this session has been finalized, or has had its {MOST_STEPS} steps"),
                "finalize it, or start another",
            ));
        }
        if evidence.len() > MOST_CITED {
            return Err(Error::usage(
                format!("a step cites at most {MOST_CITED} references"),
                "keep the strongest",
            ));
        }
        limits::check("the work product", product.to_string().len(), limits::TEXT)?;
        let open = Vec::from_iter(
            Review::of(context, self)?.objections.into_iter().map(|objection| objection.id),
        );
        if let Some(id) = answers.iter().find(|id| !open.contains(id)) {
            return Err(Error::not_found(
                format!("no objection `{id}` is open"),
                format!(
                    "those that are: {}",
                    if open.is_empty() { "none".into() } else { open.join(", ") }
                ),
            ));
        }
        let inputs = chosen.read(product)?;
        let computed = chosen.compute(context, &inputs)?;
        let evidence =
            evidence.iter().map(|reference| Citation::check(context, reference)).collect();
        let step = Step { name: name.into(), inputs, evidence, confidence, answers };
        context.store.update_json(&self.file(), |file| {
            file["steps"].as_array_mut().into_iter().for_each(|steps| steps.push(json!(step)))
        })?;
        self.discard(context, &step)?;
        *self = Self::of(context)?;
        Ok(computed)
    }

    /// A refuted hypothesis goes to the active task, so that nobody tries it again.
    fn discard(&self, context: &Context, step: &Step) -> Result<()> {
        let text = |key: &&str| step.inputs.get(*key)?.as_str();
        let is_refuted = ["hypothesis_action", "action", "verdict", "status", "result"]
            .iter()
            .filter_map(text)
            .any(|said| ["refute", "refuted"].contains(&said.trim().to_lowercase().as_str()));
        let proposed = || {
            self.steps.iter().rev().find_map(|earlier| earlier.inputs.get("hypothesis")?.as_str())
        };
        let hypothesis = ["hypothesis", "hypothesis_text"]
            .iter()
            .find_map(text)
            .or_else(proposed)
            .filter(|_| is_refuted);
        let Some((hypothesis, task)) = hypothesis.zip(tasks::active(context, None)) else {
            return Ok(());
        };
        tasks::change(
            context,
            &task.id,
            EventKind::Updated,
            Patch::default().with(Field::DiscardedPaths(vec![hypothesis.to_string()])),
        )
        .map(drop)
    }

    /// Stores an answer as a decision, at the code that was cited for it.
    pub fn accept(&mut self, context: &Context, answer: &str, review: &Review) -> Result<()> {
        let verified =
            || review.evidence.iter().rev().filter(|cited| cited.status == Standing::Verified);
        let now = |cited: &Citation| {
            let place = context.place(cited.anchor.as_ref()?);
            let source = context.code.saved_source(&place.path)?;
            Some(
                context
                    .anchor(&source, place.symbol.and_then(|_| source.outline.at_line(place.line))),
            )
        };
        let of_record = |cited: &Citation| cited.record(context)?.latest.anchors.into_iter().next();
        let anchors = Vec::from_iter(
            distinct(verified().filter_map(now).chain(verified().filter_map(of_record)))
                .into_iter()
                .take(MOST_ANCHORS),
        );
        let cited =
            Vec::from_iter(verified().take(MOST_CITED).map(|cited| cited.reference.as_str()))
                .join(", ");
        let detail =
            format!("for \"{}\", on the evidence of {cited}", text::line(&self.task, limits::ECHO));
        let files = distinct(anchors.iter().map(|anchor| anchor.path.clone()));
        let id = memory::add(
            context,
            Occurrence {
                kind: Kind::Decision,
                summary: answer.into(),
                detail,
                files,
                anchors,
                ..Occurrence::default()
            },
        )?;
        context.store.update_json(&self.file(), |file| file["decision"] = json!(id))?;
        self.decision = Some(id);
        Ok(())
    }
}
