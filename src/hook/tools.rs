//! What a tool call was: a command, an edit or a read. No two agents report one alike.

use std::borrow::Cow;

use serde_json::Value;

use super::dialect::text;
use crate::base::agent::Agent;
use crate::base::capture::Capture;
use crate::tracking::Event;

const SHELLS: &[&str] =
    &["bash", "shell", "run_shell_command", "run_in_terminal", "exec_command", "shell_command"];
const EDITORS: &[&str] = &[
    "edit",
    "write",
    "multiedit",
    "notebookedit",
    "write_file",
    "replace",
    "create",
    "create_file",
    "replace_string_in_file",
    "strreplace",
];
const READERS: &[&str] = &["read", "read_file", "view"];
const PATHS: &[&str] = &["file_path", "filePath", "path", "notebook_path", "absolute_path"];

/// The first of these fields, parsed if it is JSON in a string.
fn field<'a>(payload: &'a Value, keys: &[&str]) -> Cow<'a, Value> {
    let value = keys.iter().find_map(|key| payload.get(key)).unwrap_or(&Value::Null);
    let inner = value
        .as_str()
        .filter(|text| text.starts_with('{'))
        .and_then(|text| serde_json::from_str(text).ok());
    inner.map_or(Cow::Borrowed(value), Cow::Owned)
}

pub fn input(payload: &Value) -> Cow<'_, Value> {
    field(payload, &["tool_input", "toolArgs"])
}

fn name(payload: &Value) -> String {
    text(payload, &["tool_name", "toolName"]).to_lowercase()
}

pub fn before(payload: &Value) -> Option<Event> {
    let (name, command) = (name(payload), text(&input(payload), &["command", "cmd"]).to_owned());
    let of_ours = our_word(&name).map(Event::BeforeOurTool);
    of_ours.or(SHELLS.contains(&name.as_str()).then_some(Event::BeforeCommand(command)))
}

/// `finalize` for `mcp__aictx__aictx_finalize`, or however else an agent spells it.
fn our_word(tool: &str) -> Option<String> {
    Some(tool.rsplit_once("aictx_")?.1.split('_').next()?.to_owned())
}

pub fn after(agent: Agent, payload: &Value, has_failed: bool) -> Option<Event> {
    let (name, input) = (name(payload), input(payload));
    let patch = || {
        input.as_str().unwrap_or_else(|| text(&input, &["command", "input", "patch", "patchText"]))
    };
    match name.as_str() {
        name if name.contains("aictx") => our_word(name).map(Event::AfterOurTool),
        name if SHELLS.contains(&name) => Some(command(agent, payload, &input, has_failed)),
        _ if has_failed || payload["tool_response"]["error"].is_object() => None,
        "apply_patch" => Some(Event::Edit(patched(patch()))),
        name if EDITORS.contains(&name) => Some(edit(&input)),
        name if READERS.contains(&name) => Some(Event::Read(vec![text(&input, PATHS).into()])),
        _ => None,
    }
}

pub fn edit(input: &Value) -> Event {
    let pair = |edit: &Value| {
        let old = text(edit, &["old_string", "oldString", "old_str"]);
        (old.to_owned(), text(edit, &["new_string", "newString", "new_str"]).to_owned())
    };
    let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    let path = Some(text(input, PATHS)).filter(|path| !path.is_empty());
    Event::Edit(Vec::from_iter(path.map(|path| (path.into(), edits.iter().map(pair).collect()))))
}

/// The files of a patch in the format of `apply_patch`, with the lines that it adds.
fn patched(patch: &str) -> Vec<(String, Vec<(String, String)>)> {
    let mut files: Vec<(String, Vec<_>)> = Vec::new();
    for line in patch.lines() {
        let headings =
            ["*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: "];
        if let Some(path) = headings.iter().find_map(|heading| line.strip_prefix(heading)) {
            files.push((path.trim().into(), Vec::new()));
        } else if let Some(((_, added), line)) = files.last_mut().zip(line.strip_prefix('+')) {
            added.extend((added.len() < 64).then(|| (String::new(), line.to_owned())));
        }
    }
    files
}

fn command(agent: Agent, payload: &Value, input: &Value, has_failed: bool) -> Event {
    let result = match agent {
        // Its result is the bare output, which may look like JSON.
        Agent::Codex => Cow::Borrowed(&payload["tool_response"]),
        _ => field(payload, &["tool_response", "tool_output", "toolResult", "tool_result"]),
    };
    let parts =
        ["stdout", "stderr", "output", "llmContent", "textResultForLlm", "text_result_for_llm"]
            .map(|key| result[key].as_str());
    let parts = parts.into_iter().chain([
        result.as_str(),
        payload["error"].as_str(),
        payload["error_message"].as_str(),
    ]);
    let whole = Vec::from_iter(parts.flatten().filter(|part| !part.is_empty())).join("\n");
    let (output, stated) = unwrap(agent, &whole, has_failed);
    let given =
        ["exitCode", "exit_code"].iter().find_map(|key| i32::try_from(result[key].as_i64()?).ok());
    // These two say so when a command fails. A command that has not ended has printed nothing yet.
    let is_silent_on_success = matches!(agent, Agent::Claude | Agent::Gemini) && !has_failed;
    let is_set = |value: &Value| !value.is_null() && *value != false;
    let is_unfinished = [
        &input["run_in_background"],
        &input["is_background"],
        &result["backgroundTaskId"],
        &result["interrupted"],
        &result["error"],
        &payload["is_interrupt"],
    ]
    .into_iter()
    .any(is_set)
        || (agent == Agent::Gemini && !whole.contains("Output: "));
    let mut kept = Capture::default();
    kept.push(if is_unfinished { b"" } else { output.as_bytes() });
    Event::Command {
        command: text(input, &["command", "cmd"]).into(),
        output: kept.into_text(),
        exit_code: given
            .or(stated)
            .or(is_silent_on_success.then_some(0))
            .filter(|_| !is_unfinished),
    }
}

/// A command's own output, and the status that the agent's wrapping of it states.
fn unwrap(agent: Agent, text: &str, has_failed: bool) -> (&str, Option<i32>) {
    let number = |text: &str| text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    match agent {
        Agent::Gemini => {
            let body = text.split_once("Output: ").map_or(text, |(_, body)| body);
            let body = ["</untrusted_context>", "\nProcess Group PGID: "]
                .iter()
                .fold(body, |body, end| body.rsplit_once(end).map_or(body, |(body, _)| body));
            match body.rsplit_once("\nExit Code: ") {
                Some((output, status)) => (output, number(status)),
                // Ended by a signal, which says nothing of the code.
                None if body.contains("\nSignal: ") => (body, Some(143)),
                None => (body, None),
            }
        }
        Agent::Codex => match text
            .strip_prefix("Exit code: ")
            .and_then(|rest| Some((rest, rest.split_once("\nOutput:\n")?.1)))
        {
            Some((status, output)) => (output, number(status)),
            None => (text, None),
        },
        Agent::Copilot => match text
            .trim_end()
            .rsplit_once("\n<")
            .and_then(|(output, end)| Some((output, end.rsplit_once("exit code ")?.1)))
        {
            Some((output, status)) => (output, number(status)),
            None => (text, None),
        },
        _ => match text.strip_prefix("Exit code ").filter(|_| has_failed) {
            Some(rest) => (rest.split_once('\n').map_or("", |(_, output)| output), number(rest)),
            None => (text, None),
        },
    }
}
