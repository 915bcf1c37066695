//! The work of each mode. The modes that edit files (`solo`, `diff` and `pair`) and `ask` are here.

use serde_json::{Map, Value};

use super::event::{JobEvent, NavigatorVerdict};
use super::git::JobGit;
use super::job::Job;
use super::spec::Mode;
use super::worker::{TEXT_BYTES, Worker, unreadable_answer};
use super::{gate, research, review};
use crate::base::{Error, Result, text};
use crate::render::agent_note;
use crate::runner::provider::{Answer, Need, ProviderRequest, Sandbox, Schema};
use crate::tracking::notes;

/// How many times the driver of a pair may edit.
const MOST_ROUNDS: u32 = 3;

/// Does the job's work, and leaves the results in `worker.job`.
pub(super) fn run(worker: &mut Worker) -> Result<()> {
    let request = begin(worker)?;
    match worker.job.spec.mode {
        Mode::Solo | Mode::Diff | Mode::Pair => edit(worker, request),
        Mode::Ask => ask(worker, request),
        Mode::Review => review::run(worker, request),
        Mode::Research => research::run(worker, request),
    }
}

/// Starts recording, and returns the read-only request that each mode adds its instructions to. Its
/// prompt holds the agent's role and what is on record for the task.
fn begin(worker: &mut Worker) -> Result<ProviderRequest> {
    let spec = &worker.job.spec;
    let capsule = worker.recorder.begin_turn(&spec.task)?;
    let on_record = Vec::from_iter(notes::of_capsule(&capsule).into_iter().map(|note| note.line));
    let mut prompt = String::new();
    if let Some(role) = &spec.role {
        prompt += &format!("Your role: {role}\n\n");
    }
    if !on_record.is_empty() && spec.mode != Mode::Research {
        prompt += &agent_note::page(&on_record);
        prompt += "\n\n";
    }
    Ok(ProviderRequest {
        prompt,
        sandbox: Sandbox::ReadOnly,
        model: spec.model.clone(),
        effort: spec.effort.clone(),
        most_turns: spec.max_turns,
        approval: Need::approval_policies(&spec.policy).next(),
        ..ProviderRequest::default()
    })
}

fn task_with_path(job: &Job) -> String {
    match &job.target.path {
        Some(path) => format!("{}\n\nIt concerns {path}.", job.spec.task),
        None => job.spec.task.clone(),
    }
}

fn ask(worker: &mut Worker, mut request: ProviderRequest) -> Result<()> {
    request.prompt += &format!("Change nothing. Answer this:\n\n{}", task_with_path(worker.job));
    request.schema = worker.job.spec.schema.clone().map(Schema::Given);
    let provider = worker.job.spec.provider.clone();
    let answer = worker.run_provider(&provider, request)?;
    worker.job.result = text::cut(&answer.text, TEXT_BYTES);
    if let Some(schema) = &worker.job.spec.schema {
        let unreadable = || unreadable_answer("an object with the keys of the schema", &answer);
        worker.job.output = Some(object_for(schema, &answer).ok_or_else(unreadable)?);
    }
    Ok(())
}

/// The answer's object, if it has the keys that the schema requires. The provider enforces the rest.
fn object_for(schema: &Map<String, Value>, answer: &Answer) -> Option<Value> {
    let required = schema.get("required").and_then(Value::as_array).into_iter().flatten();
    answer.object_with_all(&Vec::from_iter(required.filter_map(Value::as_str)))
}

/// Has the provider edit the worktree, runs the gate, and records the outcome.
fn edit(worker: &mut Worker, mut request: ProviderRequest) -> Result<()> {
    request.sandbox = worker.job.spec.sandbox;
    let how = match request.sandbox {
        Sandbox::ReadOnly => "You cannot write files here, so answer with a unified diff",
        _ => "Edit the files in this folder, and do not commit",
    };
    let task = task_with_path(worker.job);
    request.prompt += &format!("{how}. Nobody is there to answer questions. The task:\n\n{task}");

    let mut outcome = edit_until_approved(worker, request);
    if outcome.is_ok() && worker.job.spec.mode != Mode::Diff {
        outcome = gate::run(worker);
    }
    // The edits so far may still be wanted. Once the gate has run, they are in a commit already.
    if outcome.is_err() && worker.job.gate.is_none() {
        let _ = worker.git.commit_edits(worker.job);
    }
    let message = match &outcome {
        Ok(()) => worker.job.result.clone(),
        Err(error) => format!("The job did not complete: {}", error.message),
    };
    if let Err(error) = worker.recorder.finish_turn(&message, outcome.is_ok()) {
        tracing::warn!("{error}");
    }
    outcome
}

/// One round of edits, or for a pair, rounds until the navigator approves.
fn edit_until_approved(worker: &mut Worker, first: ProviderRequest) -> Result<()> {
    let spec = worker.job.spec.clone();
    let mut driver = spec.provider.clone();
    let mut request = first.clone();
    let mut round = 1;
    loop {
        worker.job.rounds = round;
        let conversation = edit_once(worker, &driver, request)?;
        // After a fallback, the provider that took over stays the driver.
        driver = worker.job.answered_by.clone().unwrap_or(driver);
        let Some(navigator) = &spec.navigator else { return Ok(()) };
        let Some(feedback) = ask_navigator(worker, navigator)? else { return Ok(()) };
        if round == MOST_ROUNDS {
            let mut message = format!("the navigator still objects after {MOST_ROUNDS} rounds");
            if !feedback.trim().is_empty() {
                message += &format!(": {}", text::line(&feedback, 300));
            }
            return Err(Error::invalid(message, "read `aictx job events`"));
        }
        let prompt = format!(
            "{}\n\nYour edits so far are in this folder. A reviewer asks for changes:\n\n{feedback}",
            first.prompt
        );
        request = ProviderRequest { prompt, resume: conversation, ..first.clone() };
        if driver != spec.provider {
            request.model = None;
            request.effort = None;
        }
        round += 1;
    }
}

/// Runs the driver and commits its edits. If it edited nothing but answered with a patch, that patch
/// is applied. Returns the provider's id of the conversation.
fn edit_once(
    worker: &mut Worker,
    driver: &str,
    request: ProviderRequest,
) -> Result<Option<String>> {
    let before = worker.job.patch(worker.origin)?;
    let answer = worker.run_provider(driver, request)?;
    worker.job.result = text::cut(&answer.text, TEXT_BYTES);
    worker.git.commit_edits(worker.job)?;
    if let Some(patch) = patch_in(&answer.text)
        && worker.job.patch(worker.origin).is_ok_and(|after| after == before)
    {
        JobGit::apply_to_worktree(worker.job, &patch)?;
        worker.git.commit_edits(worker.job)?;
    }
    Ok(answer.conversation)
}

/// Runs the navigator on the patch so far. Returns what it wants changed, or `None` if it approves.
fn ask_navigator(worker: &mut Worker, navigator: &str) -> Result<Option<String>> {
    let patch = worker.job.patch(worker.origin)?;
    let request = navigator_request(&worker.job.spec.task, &patch);
    let answer = worker.run_provider(navigator, request)?;
    // Not every provider can be kept from writing, and the gate must test what will be applied.
    let mut after = worker.job.clone();
    worker.git.commit_edits(&mut after)?;
    if after.patch(worker.origin)? != patch {
        JobGit::reset_worktree(worker.job)?;
    }

    let reply = answer.object_with("verdict").unwrap_or_default();
    let word = reply["verdict"].as_str().unwrap_or_default().to_lowercase();
    let verdict = NavigatorVerdict::from(word.as_str());
    let feedback = reply["feedback"].as_str().unwrap_or_default();
    worker.log_event(JobEvent::Verdict {
        round: worker.job.rounds,
        verdict: &verdict,
        feedback: text::cut(feedback, 4000),
    });
    match verdict {
        NavigatorVerdict::Approve | NavigatorVerdict::Apply => Ok(None),
        NavigatorVerdict::Revise | NavigatorVerdict::Retry => Ok(Some(feedback.into())),
        NavigatorVerdict::Other(_) => {
            Err(unreadable_answer("the navigator's verdict as JSON", &answer))
        }
    }
}

fn navigator_request(task: &str, patch: &[u8]) -> ProviderRequest {
    let patch = text::cut(&String::from_utf8_lossy(patch), TEXT_BYTES);
    let prompt = format!(
        "You are the navigator of a pair. Review the driver's patch, which is applied in this \
         folder. Change nothing. Answer with one JSON object: {{\"verdict\": \"approve\" or \
         \"revise\", \"feedback\": what must change}}.\n\nThe task:\n\n{task}\n\nThe patch:\n\n{patch}"
    );
    let schema = Schema::object([
        ("verdict", Schema::Choice(&["approve", "revise"])),
        ("feedback", Schema::String),
    ]);
    ProviderRequest {
        prompt,
        sandbox: Sandbox::ReadOnly,
        schema: Some(schema),
        ..ProviderRequest::default()
    }
}

/// The unified diff in an answer, with or without a code fence.
pub fn patch_in(answer: &str) -> Option<String> {
    let lines = Vec::from_iter(answer.lines());
    let start = lines.windows(2).position(|pair| {
        pair[0].starts_with("diff --git ")
            || (pair[0].starts_with("--- ") && pair[1].starts_with("+++ "))
    })?;
    let patch = lines[start..].iter().take_while(|line| !line.starts_with("```"));
    Some(patch.map(|line| format!("{line}\n")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_is_taken_from_its_header_to_the_end_of_its_fence() {
        let answer = "Here:\n```diff\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n```\nDone.";
        assert_eq!(patch_in(answer).unwrap(), "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n");
        assert_eq!(patch_in("--- a heading ---\nNo patch."), None);
    }
}
