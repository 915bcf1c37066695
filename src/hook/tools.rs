//! Tells whether an agent's tool call was a command, an edit, a read or one of our own tools.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::payload::{text, tool_input, tool_name};
use super::shell;
use crate::base::agent::Agent;
use crate::tracking::Event;
use crate::tracking::event::FileEdit;
use crate::transcript::patch;

// The names of tools in all the agents, in lower case.
const SHELLS: &[&str] = &[
    "bash",
    "powershell",
    "shell",
    "run_shell_command",
    "run_in_terminal",
    "exec_command",
    "shell_command",
];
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
    "multi_replace_string_in_file",
    "insert_edit_into_file",
    "strreplace",
];
/// The tools that read what a command in the background has printed.
const POLLERS: &[&str] = &["read_bash", "read_powershell", "taskoutput"];
const READERS: &[&str] = &["read", "read_file", "view"];
/// The names of the argument that holds a file's path.
const PATHS: &[&str] = &["file_path", "filePath", "path", "notebook_path", "absolute_path"];

/// How many of the lines that a patch changes in one file are kept.
const MOST_CHANGED_LINES: usize = 64;

/// The event for a tool call that is about to run.
pub fn before(agent: Agent, payload: &Value) -> Option<Event> {
    let name = tool_name(payload);
    if let Some(word) = our_first_word(&name) {
        return Some(Event::BeforeOurTool(word));
    }
    let input = tool_input(payload);
    match name.as_str() {
        name if SHELLS.contains(&name) => {
            Some(Event::BeforeCommand(shell::line(agent, payload, &input)))
        }
        "apply_patch" => Some(Event::BeforeEdit(patch(&input))),
        name if EDITORS.contains(&name) => Some(Event::BeforeEdit(edit(&input))),
        _ => None,
    }
}

/// The event for a tool call that has ended. `has_failed` is whether the agent sent its event for a
/// failed call.
pub fn after(agent: Agent, payload: &Value, has_failed: bool) -> Option<Event> {
    let input = tool_input(payload);
    match tool_name(payload).as_str() {
        name if name.contains("aictx") => our_first_word(name).map(Event::AfterOurTool),
        name if SHELLS.contains(&name) => Some(shell::command(agent, payload, &input, has_failed)),
        _ if has_failed || payload["tool_response"]["error"].is_object() => None,
        "apply_patch" => Some(Event::Edit(patch(&input))),
        name if EDITORS.contains(&name) => Some(Event::Edit(edit(&input))),
        "grep" => {
            let output = payload["tool_response"]["content"].as_str()?.into();
            Some(Event::Search { path: text(&input, PATHS).into(), output })
        }
        name if POLLERS.contains(&name) => shell::poll(agent, payload, &input),
        name if READERS.contains(&name) => {
            Some(Event::Read { path: text(&input, PATHS).into(), lines: lines_read(&input) })
        }
        _ => None,
    }
}

/// The first word of one of our MCP tools, whatever an agent puts before it: `finalize` for
/// `mcp__aictx__aictx_finalize`.
fn our_first_word(tool: &str) -> Option<String> {
    let (_, name) = tool.rsplit_once("aictx_")?;
    Some(name.split('_').next()?.to_owned())
}

/// The one-based lines that a tool was asked to read.
fn lines_read(input: &Value) -> RangeInclusive<u32> {
    let number = |values: &[&Value]| values.iter().find_map(|it| u32::try_from(it.as_u64()?).ok());
    let range = &input["view_range"];
    let first = number(&[&input["offset"], &input["start_line"], &input["startLine"], &range[0]]);
    let first = first.unwrap_or(1);
    let by_count = number(&[&input["limit"]]).map(|count| first.saturating_add(count.max(1) - 1));
    first
        ..=number(&[&input["end_line"], &input["endLine"], &range[1]])
            .or(by_count)
            .unwrap_or(u32::MAX)
}

/// One or more replacements of text, each of which may name a file of its own.
pub fn edit(input: &Value) -> Vec<FileEdit> {
    let listed = input["edits"].as_array().or(input["replacements"].as_array());
    let mut files: Vec<FileEdit> = Vec::new();
    for edit in listed.map_or(std::slice::from_ref(input), Vec::as_slice) {
        let path = [edit, input].map(|it| text(it, PATHS)).into_iter().find(|it| !it.is_empty());
        let Some(path) = path else { continue };
        let old = text(edit, &["old_string", "oldString", "old_str"]);
        let new = text(edit, &["new_string", "newString", "new_str"]);
        match files.last_mut().filter(|file| file.path == path) {
            Some(file) => file.replacements.push((old.into(), new.into())),
            None => files
                .push(FileEdit { path: path.into(), replacements: vec![(old.into(), new.into())] }),
        }
    }
    files
}

/// A patch in the format of `apply_patch`. Each added line counts as a replacement of nothing, and each
/// removed one as replaced by nothing. A hunk that removes none is placed by its context.
fn patch(input: &Value) -> Vec<FileEdit> {
    let patch =
        input.as_str().unwrap_or_else(|| text(input, &["command", "input", "patch", "patchText"]));
    let of_file = |file: patch::File| {
        let mut replacements = Vec::new();
        for hunk in &file.hunks {
            replacements.extend(hunk.added().map(|line| (String::new(), line.to_owned())));
            replacements.extend(hunk.removed().map(|line| (line.to_owned(), String::new())));
            if hunk.removed().next().is_none() {
                replacements.push((hunk.before.clone(), hunk.before.clone()));
            }
        }
        replacements.truncate(MOST_CHANGED_LINES);
        FileEdit { path: file.path, replacements }
    };
    patch::parse(patch).into_iter().map(of_file).collect()
}
