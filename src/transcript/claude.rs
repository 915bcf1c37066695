//! Claude Code's rows, and the two ways in which it reports the end of a background command.

use std::path::PathBuf;

use serde_json::Value;

use super::{Action, Ending, Hunk, ShellTool, Waiting, may_edit, text_of};
use crate::base::capture::{self, Capture};

/// The kinds of subagent that cannot edit.
const READING_SUBAGENTS: [&str; 2] = ["Explore", "Plan"];

#[derive(Default)]
pub(super) struct Reader {
    folder: PathBuf,
    calls: Waiting<Call>,
    /// The commands in the background, if nothing has been edited since they began.
    running: Waiting<(PathBuf, String, ShellTool)>,
}

struct Call {
    name: String,
    input: Value,
    folder: PathBuf,
}

impl Reader {
    pub(super) fn read(&mut self, row: &Value) -> Vec<(PathBuf, Action)> {
        if let Some(folder) = row["cwd"].as_str() {
            self.folder = folder.into();
        }
        let folder = self.folder.clone();
        let content = &row["message"]["content"];
        let mut actions = Vec::new();
        for block in content.as_array().into_iter().flatten() {
            let id = |key| block[key].as_str().unwrap_or_default();
            match id("type") {
                "tool_use" => {
                    let (name, input) = (id("name").into(), block["input"].clone());
                    self.calls.add(id("id"), Call { name, input, folder: folder.clone() });
                }
                "tool_result" => {
                    let call = self.calls.take(id("tool_use_id"));
                    actions
                        .extend(call.and_then(|it| self.result(it, block, &row["toolUseResult"])));
                }
                _ => {}
            }
        }
        let text = text_of(content);
        let queued = row["attachment"]["prompt"].as_str().unwrap_or(&text);
        for ended in notifications(queued) {
            let command = self.running.take(ended.id);
            actions.extend(command.map(|(folder, line, shell)| {
                (folder, Action::Command { line, shell, ending: ended.ending() })
            }));
        }
        let is_by_program =
            ["isMeta", "isCompactSummary", "isSidechain"].iter().any(|it| row[it] == true)
                || row["message"]["model"] == "<synthetic>"
                || text.starts_with("[Request interrupted");
        match row["type"].as_str() {
            _ if text.is_empty() || is_by_program => {}
            Some("user") => actions.push((folder, Action::Prompt(text))),
            Some("assistant") => actions.push((folder, Action::Message(text))),
            _ => {}
        }
        actions
    }

    fn result(&mut self, call: Call, block: &Value, details: &Value) -> Option<(PathBuf, Action)> {
        let Call { name, input, folder } = call;
        let has_failed = block["is_error"] == true;
        let action = match name.as_str() {
            "Bash" | "PowerShell" => {
                let shell = if name == "Bash" { ShellTool::Bash } else { ShellTool::PowerShell };
                let line = input["command"].as_str()?.to_owned();
                if let Some(id) = details["backgroundTaskId"].as_str() {
                    self.running.add(id, (folder, line, shell));
                    return None;
                }
                Action::Command { line, shell, ending: ending(&input, block, details)? }
            }
            "TaskOutput" => {
                let ending = polled(details)?;
                let (folder, line, shell) = self.running.take(input["task_id"].as_str()?)?;
                return Some((folder, Action::Command { line, shell, ending }));
            }
            _ if has_failed => return None,
            "Edit" | "MultiEdit" | "Write" => {
                self.running = Waiting::default();
                Action::Edit {
                    path: input["file_path"].as_str()?.into(),
                    hunks: hunks(&input, details),
                }
            }
            "Task" | "Agent"
                if !READING_SUBAGENTS.iter().any(|it| input["subagent_type"] == *it) =>
            {
                Action::HiddenWork
            }
            _ if may_edit(&name) => Action::HiddenWork,
            _ => return None,
        };
        Some((folder, action))
    }
}

/// How the command of a `tool_result` block ended. `None` if it was refused or interrupted, or goes on
/// in the background, as one that timed out does.
pub fn ending(input: &Value, block: &Value, details: &Value) -> Option<Ending> {
    if input["run_in_background"] == true
        || details["interrupted"] == true
        || details["backgroundTaskId"].is_string()
    {
        return None;
    }
    let report = text_of(&block["content"]);
    if block["is_error"] == true {
        let status = report.strip_prefix("Exit code ")?;
        let (code, output) = status.split_once('\n').unwrap_or((status, ""));
        return Some(Ending {
            output: Capture::text_of(output),
            exit_code: Some(code.parse().ok()?),
        });
    }
    let output = match report.starts_with("<persisted-output>") {
        true => text_of(&details["stdout"]) + capture::NOTICE,
        false => report,
    };
    Some(Ending { output: Capture::text_of(&output), exit_code: Some(0) })
}

/// The result's own patch has whole lines, which the call's texts need not be.
fn hunks(input: &Value, details: &Value) -> Vec<Hunk> {
    let of_patch = |part: &Value| {
        let mut hunk = Hunk::default();
        let lines = part["lines"].as_array().into_iter().flatten();
        lines.filter_map(Value::as_str).for_each(|line| hunk.push(line));
        hunk
    };
    let of_call = |edit: &Value| Hunk {
        before: text_of(&edit["old_string"]),
        after: text_of(&edit["new_string"]) + &text_of(&edit["content"]),
    };
    let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    // The patch shows tabs as spaces, so it cannot be used for a file that has them.
    let has_tabs = edits.iter().map(of_call).any(|hunk| hunk.after.contains('\t'));
    match details["structuredPatch"].as_array().filter(|parts| !parts.is_empty() && !has_tabs) {
        Some(parts) => parts.iter().map(of_patch).collect(),
        None => edits.iter().map(of_call).collect(),
    }
}

/// How a background command ended, if the result of `TaskOutput` says that it has.
pub fn polled(result: &Value) -> Option<Ending> {
    let task = &result["task"];
    let exit_code = i32::try_from(task["exitCode"].as_i64()?).ok();
    let output = Capture::text_of(task["output"].as_str()?);
    (task["status"] == "completed" || task["status"] == "failed")
        .then_some(Ending { output, exit_code })
}

/// A `<task-notification>`, which comes as a prompt.
pub struct Notification<'a> {
    pub id: &'a str,
    output_file: &'a str,
    /// `None` for a command that was stopped, and for a subagent.
    exit_code: Option<i32>,
}

impl Notification<'_> {
    /// This reads its file. Without that, nothing is known of the run.
    pub fn ending(&self) -> Ending {
        let read = |exit_code| {
            let output = Capture::of_file(self.output_file.as_ref()).ok()?.into_text();
            Some(Ending { output, exit_code: Some(exit_code) })
        };
        self.exit_code.and_then(read).unwrap_or_default()
    }
}

/// The notifications that a prompt consists of.
pub fn notifications(prompt: &str) -> Vec<Notification<'_>> {
    let Some(all) = prompt.trim_start().strip_prefix("<task-notification>") else {
        return Vec::new();
    };
    all.split("<task-notification>").filter_map(notification).collect()
}

fn notification(text: &str) -> Option<Notification<'_>> {
    let field =
        |name| Some(text.split_once(&format!("<{name}>"))?.1.split_once(&format!("</{name}>"))?.0);
    let stated =
        || field("summary")?.rsplit_once("exit code ")?.1.trim_end_matches(')').parse().ok();
    let is_command = field("summary").is_some_and(|it| it.starts_with("Background command"));
    let exit_code = match field("status") {
        Some("completed") if is_command => stated().or(Some(0)),
        Some("failed") if is_command => stated(),
        _ => None,
    };
    Some(Notification {
        id: field("task-id")?,
        output_file: field("output-file").unwrap_or(""),
        exit_code,
    })
}
