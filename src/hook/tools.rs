//! Tells whether an agent's tool call was a command, an edit, a read or one of our own tools.

use serde_json::Value;

use super::payload::{command_line, text, tool_input};
use super::shell;
use crate::base::agent::Agent;
use crate::tracking::Event;

// The names of tools in all the agents, in lower case.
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
/// The names of the argument that holds a file's path.
const PATHS: &[&str] = &["file_path", "filePath", "path", "notebook_path", "absolute_path"];

/// The lines of a patch that name a file.
const PATCH_HEADINGS: [&str; 4] =
    ["*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: "];
/// How many of the lines that a patch adds to one file are kept.
const MOST_ADDED_LINES: usize = 64;

/// The event for a tool call that is about to run.
pub fn before(payload: &Value) -> Option<Event> {
    let name = tool_name(payload);
    if let Some(word) = our_first_word(&name) {
        return Some(Event::BeforeOurTool(word));
    }
    let is_shell = SHELLS.contains(&name.as_str());
    is_shell.then(|| Event::BeforeCommand(command_line(&tool_input(payload)).into()))
}

/// The event for a tool call that has ended. `has_failed` is whether the agent sent its event for a
/// failed call.
pub fn after(agent: Agent, payload: &Value, has_failed: bool) -> Option<Event> {
    let input = tool_input(payload);
    match tool_name(payload).as_str() {
        name if name.contains("aictx") => our_first_word(name).map(Event::AfterOurTool),
        name if SHELLS.contains(&name) => Some(shell::command(agent, payload, &input, has_failed)),
        _ if has_failed || payload["tool_response"]["error"].is_object() => None,
        "apply_patch" => Some(patch(&input)),
        name if EDITORS.contains(&name) => Some(edit(&input)),
        name if READERS.contains(&name) => Some(Event::Read(vec![text(&input, PATHS).into()])),
        _ => None,
    }
}

fn tool_name(payload: &Value) -> String {
    text(payload, &["tool_name", "toolName"]).to_lowercase()
}

/// The first word of one of our MCP tools, whatever an agent puts before it: `finalize` for
/// `mcp__aictx__aictx_finalize`.
fn our_first_word(tool: &str) -> Option<String> {
    let (_, name) = tool.rsplit_once("aictx_")?;
    Some(name.split('_').next()?.to_owned())
}

/// The event for one or more replacements of text in one file.
pub fn edit(input: &Value) -> Event {
    let path = text(input, PATHS);
    if path.is_empty() {
        return Event::Edit(Vec::new());
    }
    let replacement = |edit: &Value| {
        let old = text(edit, &["old_string", "oldString", "old_str"]);
        let new = text(edit, &["new_string", "newString", "new_str"]);
        (old.to_owned(), new.to_owned())
    };
    let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    Event::Edit(vec![(path.into(), edits.iter().map(replacement).collect())])
}

/// The event for a patch in the format of `apply_patch`. Each added line counts as a replacement of
/// nothing.
fn patch(input: &Value) -> Event {
    let patch =
        input.as_str().unwrap_or_else(|| text(input, &["command", "input", "patch", "patchText"]));
    let mut files: Vec<(String, Vec<_>)> = Vec::new();
    for line in patch.lines() {
        if let Some(path) = PATCH_HEADINGS.iter().find_map(|heading| line.strip_prefix(heading)) {
            files.push((path.trim().into(), Vec::new()));
        } else if let Some(line) = line.strip_prefix('+')
            && let Some((_, added)) = files.last_mut()
            && added.len() < MOST_ADDED_LINES
        {
            added.push((String::new(), line.to_owned()));
        }
    }
    Event::Edit(files)
}
