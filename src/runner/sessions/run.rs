//! One run of a session: brief the provider, keep what it says, and record what it changed.

use std::time::{Duration, Instant};

use serde_json::json;

pub use super::brief::{Manner, TASK_BYTES};
use super::{Launch, Session, brief};
use crate::base::json::merged;
use crate::base::platform::process_tree;
use crate::base::process::limited::{End, RunLimits};
use crate::base::{Result, Time, distinct, hash, redact, store_dir, text};
use crate::runner::provider::{Ask, Provider, Said};
use crate::runner::recorder;
use crate::runner::recorder::{Edits, RunRecorder};
use crate::tracking::turn;
use crate::workspace::Context;

/// How much of one message the turns keep. The transcript has it whole.
const TURN_BYTES: usize = 2000;
const MOST_COMMANDS: usize = 20;

pub struct Plan {
    pub task: String,
    /// What the records are filed under, which a mere "go on" does not change.
    pub goal: String,
    pub manner: Manner,
    pub model: Option<String>,
    pub timeout: Option<Duration>,
    pub is_attached: bool,
    pub skips_refresh: bool,
}

pub struct Ran {
    pub launch: Launch,
    pub answer: String,
    pub brief_bytes: usize,
    /// Why the map could not be brought up to date afterwards.
    pub refresh_fault: Option<String>,
}

pub fn run(context: &Context, session: &Session, provider: &Provider, plan: Plan) -> Result<Ran> {
    let (_held, id, store) = (session.hold(context)?, &session.session_id, context.store);
    let cancel = store_dir::path(&context.root.path, &session.local("cancel"));
    let _ = std::fs::remove_file(&cancel);
    let mut shift = RunRecorder::new(context.root.clone(), id);
    if let Some(killed) = session.launches(context).pop().filter(|last| last.status == "running") {
        // We hold the lock, so that run is over, but its provider may not be.
        process_tree::end(None, &format!("{id}-{}", killed.run_id));
        let Edits { files, symbols } = Edits::of(&turn::changes(&shift.context()?)?);
        let ended =
            Launch { status: "interrupted".into(), files, symbols, refreshed: true, ..killed };
        store.add_rows(&session.file("launches.jsonl"), vec![json!(ended)])?;
    }
    let capsule = shift.begin(&plan.goal)?;
    let prompt = brief::write(&shift.context()?, session, &capsule, &plan.task, plan.manner)?;

    let now = Time::now();
    let last = session.launches(context).last().map_or(0, |last| last.started_ms.0);
    let mut launch = Launch {
        run_id: hash::random_id(),
        provider: provider.name.clone(),
        task: text::cut(&redact::text(&plan.goal), TURN_BYTES),
        started_at: now.to_string(),
        // A clock that is behind another clone's must not reorder the runs.
        started_ms: Time(now.0.max(last.saturating_add(1))),
        status: "running".into(),
        ..Launch::default()
    };
    store.add_rows(&session.file("launches.jsonl"), vec![json!(launch)])?;
    let transcribe = |text: String| {
        store.add_text(&session.file("transcript.md"), &format!("{}\n\n", text.trim_end()))
    };
    let turn = |said: serde_json::Value| {
        session.add_turn(context, merged(json!({"run_id": launch.run_id}), said))
    };
    turn(json!({"type": "task", "text": text::cut(&redact::text(&plan.task), TURN_BYTES)}))?;
    transcribe(format!("## {now}, {}: {}", provider.name, text::line(&plan.task, TURN_BYTES)))?;

    let (began, mark, mut commands) =
        (Instant::now(), format!("{id}-{}", launch.run_id), Vec::new());
    // On a terminal, Ctrl-C is the agent's to answer.
    let is_cancelled = || cancel.exists() || (!plan.is_attached && context.control.is_cancelled());
    let leash = RunLimits {
        mark: &mark,
        deadline: plan.timeout.and_then(|timeout| began.checked_add(timeout)),
        is_cancelled: &is_cancelled,
    };
    let (brief_bytes, ask) =
        (prompt.len(), Ask { prompt, model: plan.model, session: id.clone(), ..Ask::default() });
    let hear = |said: &Said| {
        let (line, kept) = match said {
            Said::Text { text } => (
                text.clone(),
                json!({"type": "text", "text": text::cut(&redact::text(text), TURN_BYTES)}),
            ),
            Said::Command { command, exit_code, .. } => {
                let command = text::line(&redact::text(command), 400);
                commands.push(command.clone());
                (
                    format!("$ {command}"),
                    json!({"type": "command", "command": command, "exit_code": exit_code}),
                )
            }
            Said::Edit { path } => {
                let path = context.root.shown(path.as_ref());
                (format!("edited {path}"), json!({"type": "edit", "path": path}))
            }
        };
        context.control.say(&line);
        let _ = turn(kept).and(transcribe(line)).inspect_err(|error| tracing::warn!("{error}"));
        shift.hear(said);
    };
    let answer = match plan.is_attached {
        true => provider.attach(&ask, &context.root.path, &leash),
        false => provider.ask(&ask, &context.root.path, &leash, hear),
    };
    let answer = answer.inspect_err(|error| {
        let failed = Launch {
            status: "failed".into(),
            error: Some(error.message.clone()),
            ..launch.clone()
        };
        let _ = store.add_rows(&session.file("launches.jsonl"), vec![json!(failed)]);
    })?;
    recorder::log_usage(store, id, provider, &answer, began);

    // With no stream to read, the agent's hooks may have heard its last words.
    let said = if plan.is_attached { shift.last_words() } else { answer.text.clone() };
    let edits = (!plan.skips_refresh).then(|| shift.end(&said, answer.fault.is_none())).transpose();
    let refresh_fault = edits.as_ref().err().map(|error| error.message.clone());
    if let Ok(Some(edits)) = edits {
        (launch.files, launch.symbols, launch.refreshed) = (edits.files, edits.symbols, true);
    }
    let (status, exit_code) = match answer.end {
        End::Exited(code) => {
            (if answer.fault.is_none() { "completed" } else { "failed" }, Some(code))
        }
        End::TimedOut => ("timed_out", None),
        End::Cancelled => ("cancelled", None),
    };
    (launch.status, launch.exit_code, launch.usage) = (status.into(), exit_code, answer.usage);
    (launch.summary, launch.error) = (
        text::line(&redact::text(&said), 1000),
        answer.fault.map(|fault| redact::text(&fault.message).into_owned()),
    );
    launch.commands =
        distinct(commands.into_iter().rev()).into_iter().take(MOST_COMMANDS).collect();
    store.add_rows(&session.file("launches.jsonl"), vec![json!(launch)])?;
    session.add_turn(context, json!({"run_id": launch.run_id, "type": "status", "status": launch.status, "error": launch.error}))?;
    Ok(Ran { launch, answer: redact::text(&answer.text).into_owned(), brief_bytes, refresh_fault })
}
