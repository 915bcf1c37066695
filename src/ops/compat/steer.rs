//! `steer`: says what a user's message in the midst of a task means for it. It changes nothing.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::steer_rules::{Class, classify};
use crate::base::{RepoPath, Result, limits, redact, text, words};
use crate::map::syntax::language::Language;
use crate::ops::reply::Output;
use crate::ops::{Reply, Request};
use crate::workspace::Context;

const MOST_PATHS: usize = 12;
const NOTE_BYTES: usize = 1000;
/// Words with which a message may allow a file.
const EXCEPTIONS: &str = "except but only instead other apart besides unless outside beyond";

/// Say what a user's message in the midst of a task means for it; changes nothing
#[derive(Deserialize, JsonSchema)]
pub struct Steer {
    /// What the user said, in English
    message: String,
    /// The files that you are working on; they count if the message names none
    #[serde(default)]
    paths: Vec<String>,
}

/// The fixed part of the reply for one class.
struct Advice {
    decision: &'static str,
    impact: &'static str,
    /// The key under which the message is suggested as a note, if it is.
    note: &'static str,
    summary: &'static str,
    instruction: &'static str,
}

impl Advice {
    fn of(class: Class) -> Self {
        let replan = ("replan", "plan_update_required");
        let ((decision, impact), note, summary, instruction) = match class {
            Class::Cancellation => (
                ("pause", "work_should_pause"),
                "",
                "The user wants the work to stop",
                "Make no more changes until the user says how to go on.",
            ),
            Class::ScopeConstraint => (
                ("update_contract", "contract_update_required"),
                "work_state_note",
                "The user has ruled out some edits",
                "Leave that code as it is, and say so if you have changed it already.",
            ),
            Class::ValidationChange => (
                ("update_validation", "validation_update_required"),
                "validation_note",
                "The user has said which tests to run",
                "Test as the user asks, and say at the end what was not run.",
            ),
            Class::StrategyChange => (
                replan,
                "strategy_note",
                "The user wants it done another way",
                "Plan again around that approach before the next edit.",
            ),
            Class::Clarification => (
                replan,
                "clarification_note",
                "The user has explained what the task means",
                "Check your plan and your edits so far against that.",
            ),
            Class::RiskWarning => (
                ("re_ground", "caution_required"),
                "risk_note",
                "The user sees a risk",
                "Read what is on record with `aictx why` before you change that code.",
            ),
            Class::AgentCorrection => (
                replan,
                "correction_note",
                "The user says that you are on the wrong track",
                "Drop that approach, and plan again from what the user said.",
            ),
            Class::NewRequirement => (
                ("append_requirement", "work_state_update_recommended"),
                "requirement_note",
                "The user wants something more",
                "Add it to the task with `aictx task update`, and go on.",
            ),
            Class::SideComment => (
                ("ignore_as_side_comment", "none"),
                "",
                "The remark asks for nothing now",
                "Go on as planned.",
            ),
            Class::Unknown => (
                ("ask_user", "clarification_required"),
                "",
                "The message has none of the English phrases that aictx knows",
                "Judge it yourself, and ask the user if its meaning for the task is unclear.",
            ),
        };
        Self { decision, impact, note, summary, instruction }
    }
}

impl Request for Steer {
    const WORDS: Option<&'static str> = Some("message");
    const IGNORED_TEXTS: &'static [&'static str] = &["current_action", "agent_id"];

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let class = classify(&self.message);
        let Advice { decision, impact, note, summary, instruction } = Advice::of(class);
        let message = text::line(&redact::text(&self.message), NOTE_BYTES);
        let mut paths = paths_in(context, &message);
        if paths.is_empty() {
            paths = context.locate_all(&self.paths);
        }
        let mut updates = json!({});
        if !note.is_empty() {
            updates[note] = json!(message);
        }
        let mut summary = format!("{summary}.");
        match class {
            Class::ScopeConstraint if !paths.is_empty() && is_plain_ban(context, &message) => {
                updates["forbidden_paths"] = json!(paths);
                summary = format!("The user has ruled out edits to {}.", paths.iter().join(", "));
            }
            Class::NewRequirement if !paths.is_empty() => updates["required_paths"] = json!(paths),
            Class::AgentCorrection => updates["discarded_hypothesis"] = discarded(&message, &paths),
            _ => {}
        }
        let text = format!("{summary}\n{instruction}\n");
        let reply = json!({
            "status": if class == Class::SideComment { "ok" } else { "warning" },
            "classification": class,
            "decision": decision,
            "impact": impact,
            "summary": summary,
            "agent_instruction": instruction,
            "suggested_updates": updates,
        });
        Ok(Output::new(reply, text))
    }
}

/// Whether a message rules out all the files that it names. "Nothing but a.py" does not, and nor
/// may "leave a.py, and edit b.py".
fn is_plain_ban(context: &Context, message: &str) -> bool {
    let is_among = |list, word: &str| {
        words::is_in(list, &word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase())
    };
    let all = message.split_whitespace().collect_vec();
    let is_path = |word: &str| !paths_in(context, word).is_empty();
    let list = all.iter().positions(|word| is_path(word)).minmax().into_option();
    let list = list.map_or(&[][..], |(first, last)| &all[first..=last]);
    !all.iter().any(|word| is_among(EXCEPTIONS, word))
        && list.iter().all(|word| is_path(word) || is_among("and or nor and/or", word))
}

/// An item for a task's `discarded_hypotheses`.
fn discarded(message: &str, paths: &[RepoPath]) -> Value {
    let message = text::line(message, limits::ECHO);
    json!({
        "hypothesis": format!("The approach that the user answered with: {message}"),
        "reason": message,
        "evidence": "user_correction",
        "confidence": "medium",
        "related_paths": paths,
    })
}

/// The words that name a file or a folder here, or a source file that is yet to be made.
fn paths_in(context: &Context, message: &str) -> Vec<RepoPath> {
    let words = message.split(|c| !words::is_name_char(c) && !"./\\-@+".contains(c));
    let paths = words.filter_map(|word| context.locate(word.trim_end_matches('.')).ok());
    let is_meant = |path: &RepoPath| {
        !path.is_empty() && (context.on_disk(path).is_some() || Language::from_path(path).is_some())
    };
    paths.filter(is_meant).unique().take(MOST_PATHS).collect()
}
