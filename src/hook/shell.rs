//! Finds a command's output and exit status in an agent's report of a shell tool call.

use std::borrow::Cow;

use itertools::Itertools;
use serde_json::Value;

use super::payload;
use crate::base::agent::Agent;
use crate::base::capture::{self, Capture};
use crate::commands::shell;
use crate::commands::windows::dialect;
use crate::tracking::Event;
use crate::transcript::{Ending, claude, codex};

const RESULT_KEYS: &[&str] = &["tool_response", "tool_output", "toolResult", "tool_result"];
const OUTPUT_KEYS: [&str; 6] =
    ["stdout", "stderr", "output", "llmContent", "textResultForLlm", "text_result_for_llm"];
/// The status that a shell gives a command that was ended by TERM.
const TERMINATED: i32 = 143;

/// The command line in the arguments of a shell tool. On Windows, only Claude's `Bash` is sure to be
/// what its name says.
pub fn line(agent: Agent, payload: &Value, input: &Value) -> String {
    let line = payload::text(input, &["command", "cmd"]);
    match agent {
        _ if payload::tool_name(payload) == "powershell" => dialect::as_powershell(line),
        Agent::Claude => line.into(),
        _ => dialect::as_typed_in(payload::folder(payload), line),
    }
}

/// The event for a command. One that has not ended gets no output and no status. `has_failed` is
/// whether the agent sent its event for a failed tool call.
pub fn command(agent: Agent, payload: &Value, input: &Value, has_failed: bool) -> Event {
    let command = line(agent, payload, input);
    let result = match agent {
        // Its result is the bare output, which may look like JSON.
        Agent::Codex => Cow::Borrowed(&payload["tool_response"]),
        _ => payload::object(payload, RESULT_KEYS),
    };
    let report = all_text(payload, &result);
    if let Some(id) = background_id(agent, &result, &report) {
        return Event::BackgroundStart { id: id.into(), command };
    }
    if is_unfinished(payload, input, &result)
        || (agent == Agent::Gemini && !report.contains("Output: "))
    {
        return Event::Command { command, ending: Ending::default() };
    }
    // Codex's report has no status, and only the last part of a long run's output.
    let transcript = payload::text(payload, &["transcript_path"]);
    if agent == Agent::Codex
        && !shell::only_looks(&command)
        && let Some(ending) =
            codex::ending(transcript.as_ref(), payload::text(payload, &["tool_use_id"]), &report)
    {
        return Event::Command { command, ending };
    }
    let unwrapped = unwrap(agent, &report, has_failed);
    let in_field =
        ["exitCode", "exit_code"].iter().find_map(|key| signed_status(result[key].as_i64()?));
    // These two agents state a status only when a command fails.
    let implies_success = matches!(agent, Agent::Claude | Agent::Gemini) && !has_failed;
    let exit_code = in_field.or(unwrapped.exit_code).or(implies_success.then_some(0));
    let output = match whole_output_file(&result, &report) {
        Some(_) if shell::only_looks(&command) => Capture::text_of(unwrapped.output),
        Some(file) => whole_output(file, unwrapped.output),
        None => Capture::text_of(unwrapped.output),
    };
    Event::Command { command, ending: Ending { output, exit_code } }
}

/// The event for a tool that reads what a background command has printed, if that has ended.
pub fn poll(agent: Agent, payload: &Value, input: &Value) -> Option<Event> {
    let result = payload::object(payload, RESULT_KEYS);
    let id = payload::text(input, &["shellId", "task_id"]).to_owned();
    if agent != Agent::Copilot {
        return Some(Event::BackgroundEnd(vec![(id, claude::polled(&result)?)]));
    }
    let report = all_text(payload, &result);
    let Unwrapped { output, exit_code } = unwrap_copilot(&report)?;
    let file = whole_output_file(&result, &report);
    let output = file.map_or_else(|| Capture::text_of(output), |file| whole_output(file, output));
    Some(Event::BackgroundEnd(vec![(id, Ending { output, exit_code })]))
}

/// The id of a command that goes on after its tool call has ended.
fn background_id<'a>(agent: Agent, result: &'a Value, report: &'a str) -> Option<&'a str> {
    let by_copilot = || {
        let last_line =
            report.trim_end().rsplit('\n').next().filter(|_| agent == Agent::Copilot)?;
        let (_, rest) = last_line.strip_prefix("<command ")?.split_once("shellId: ")?;
        rest.split([' ', '>']).next()
    };
    result["backgroundTaskId"].as_str().or_else(by_copilot)
}

/// The file in which an agent has put an output that was too long for its report.
fn whole_output_file<'a>(result: &'a Value, report: &'a str) -> Option<&'a str> {
    let by_copilot = || {
        let first_line = report.strip_prefix("Output too large to read at once")?.lines().next()?;
        Some(first_line.split_once("Saved to: ")?.1)
    };
    result["persistedOutputPath"].as_str().or(result["outputPath"].as_str()).or_else(by_copilot)
}

/// If the file cannot be read, the part that the report has is marked as cut.
fn whole_output(file: &str, part: &str) -> String {
    match Capture::of_file(file.as_ref()) {
        Ok(whole) => whole.into_text(),
        Err(_) => Capture::text_of(part) + capture::NOTICE,
    }
}

/// Every field that can hold output or an error, joined.
fn all_text(payload: &Value, result: &Value) -> String {
    let of_result = OUTPUT_KEYS.iter().map(|key| &result[key]);
    let parts = of_result.chain([result, &payload["error"], &payload["error_message"]]);
    parts.filter_map(Value::as_str).filter(|part| !part.is_empty()).join("\n")
}

/// Whether the command runs in the background, was interrupted, or could not be run.
fn is_unfinished(payload: &Value, input: &Value, result: &Value) -> bool {
    let signs = [
        &input["run_in_background"],
        &input["is_background"],
        &result["interrupted"],
        &result["error"],
        &payload["is_interrupt"],
    ];
    signs.into_iter().any(|sign| !sign.is_null() && *sign != false)
}

/// A command's own output, and the status that the agent's text around it states.
#[derive(Debug, PartialEq)]
struct Unwrapped<'a> {
    output: &'a str,
    exit_code: Option<i32>,
}

impl<'a> Unwrapped<'a> {
    /// `status` is text that starts with the exit status.
    fn new(output: &'a str, status: &str) -> Self {
        let digits = status.split(|c: char| !c.is_ascii_digit() && c != '-').next();
        Self { output, exit_code: digits.and_then(|digits| signed_status(digits.parse().ok()?)) }
    }
}

/// Windows' status for a crash, such as 0xC0000005, is given with or without a sign.
fn signed_status(status: i64) -> Option<i32> {
    i32::try_from(status).or(u32::try_from(status).map(u32::cast_signed)).ok()
}

fn unwrap(agent: Agent, report: &str, has_failed: bool) -> Unwrapped<'_> {
    let unwrapped = match agent {
        Agent::Gemini => Some(unwrap_gemini(report)),
        Agent::Codex => unwrap_codex(report),
        Agent::Copilot => unwrap_copilot(report),
        _ if has_failed => unwrap_failure(report),
        _ => None,
    };
    unwrapped.unwrap_or(Unwrapped { output: report, exit_code: None })
}

fn unwrap_gemini(report: &str) -> Unwrapped<'_> {
    let mut body = report.split_once("Output: ").map_or(report, |(_, body)| body);
    for end in ["</untrusted_context>", "\nProcess Group PGID: "] {
        body = body.rsplit_once(end).map_or(body, |(before, _)| before);
    }
    if let Some((output, status)) = body.rsplit_once("\nExit Code: ") {
        return Unwrapped::new(output, status);
    }
    // A command that was ended by a signal says nothing about the code, and must not count as a pass.
    Unwrapped { output: body, exit_code: body.contains("\nSignal: ").then_some(TERMINATED) }
}

fn unwrap_codex(report: &str) -> Option<Unwrapped<'_>> {
    let status = report.strip_prefix("Exit code: ")?;
    let (_, output) = status.split_once("\nOutput:\n")?;
    Some(Unwrapped::new(output, status))
}

fn unwrap_copilot(report: &str) -> Option<Unwrapped<'_>> {
    let (output, last_tag) = report.trim_end().rsplit_once("\n<")?;
    let (_, status) = last_tag.rsplit_once("exit code ")?;
    Some(Unwrapped::new(output, status))
}

/// Claude's report of a failed command, whose first line has the status.
fn unwrap_failure(report: &str) -> Option<Unwrapped<'_>> {
    let status = report.strip_prefix("Exit code ")?;
    Some(Unwrapped::new(status.split_once('\n').map_or("", |(_, output)| output), status))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_tool_and_the_folder_say_which_shell_has_a_line() {
        for (agent, payload, is_powershell) in [
            (Agent::Claude, json!({"tool_name": "PowerShell", "cwd": "/shop"}), true),
            (Agent::Claude, json!({"tool_name": "Bash", "cwd": r"C:\shop"}), false),
            (Agent::Codex, json!({"tool_name": "Bash", "cwd": r"C:\shop"}), true),
            (Agent::Codex, json!({"tool_name": "Bash", "cwd": "/shop"}), false),
            (Agent::Cursor, json!({"workspace_roots": ["/c:/shop"]}), true),
        ] {
            let line = line(agent, &payload, &json!({"command": "ri a -r"}));
            assert_eq!(dialect::is_powershell(&line), is_powershell, "{payload}");
        }
    }

    #[test]
    fn each_agents_wrapping_gives_the_output_and_the_status() {
        for (agent, report) in [
            (Agent::Claude, "Exit code 2\nboom"),
            (Agent::Codex, "Exit code: 2\nWall time: 1 s\nOutput:\nboom"),
            (Agent::Copilot, "boom\n<exited with exit code 2>\n"),
            (Agent::Gemini, "Output: boom\nExit Code: 2\nProcess Group PGID: 7"),
        ] {
            let expected = Unwrapped { output: "boom", exit_code: Some(2) };
            assert_eq!(unwrap(agent, report, true), expected, "{report}");
        }
        for crash in ["3221225477", "-1073741819"] {
            let report = format!("Output: boom\nExit Code: {crash}");
            assert_eq!(unwrap(Agent::Gemini, &report, false).exit_code, Some(-1073741819));
        }
        assert_eq!(unwrap(Agent::Claude, "Exit code 2\nboom", false).exit_code, None);
    }
}
