//! Codex's rows. A command that runs for long reports in chunks, the later ones through `write_stdin`.

use std::path::{Path, PathBuf};

use memchr::memmem;
use serde_json::Value;

use super::{Action, Ending, ShellTool, Waiting, may_edit, patch, text_of};
use crate::base::capture::Capture;
use crate::base::{fs, json};

/// How much of the end of a transcript a hook searches for its command.
const SEARCHED_BYTES: u64 = 2 << 20;
const STILL_RUNNING: &str = "Process running with session ID ";

#[derive(Default)]
pub(super) struct Reader {
    folder: PathBuf,
    calls: Waiting<Call>,
    /// By the id of their processes.
    running: Waiting<Command>,
}

enum Call {
    Command(Command),
    /// With the id of a process.
    Poll(String),
    Patch(String),
}

struct Command {
    call: String,
    line: String,
    folder: PathBuf,
    output: Capture,
}

impl Reader {
    pub(super) fn read(&mut self, row: &Value) -> Vec<(PathBuf, Action)> {
        let item = &row["payload"];
        if let Some(folder) = item["cwd"].as_str().filter(|_| row["type"] != "event_msg") {
            self.folder = folder.into();
        }
        let id = item["call_id"].as_str().unwrap_or_default();
        let text = || text_of(&item["content"]);
        let action = match (item["type"].as_str().unwrap_or_default(), item["role"].as_str()) {
            _ if row["type"] != "response_item" => None,
            ("message", Some("user")) => Some(text())
                .filter(|it| !it.starts_with("# AGENTS.md instructions"))
                .map(Action::Prompt),
            ("message", Some("assistant")) => Some(Action::Message(text())),
            ("function_call", _)
                if item["name"] == "spawn_agent"
                    || (item["namespace"].is_string() && may_edit(&text_of(&item["name"]))) =>
            {
                Some(Action::HiddenWork)
            }
            ("function_call" | "custom_tool_call", _) => {
                self.call(id, item).into_iter().for_each(|call| self.calls.add(id, call));
                None
            }
            ("function_call_output" | "custom_tool_call_output", _) => {
                return self.result(id, &text_of(&item["output"]));
            }
            _ => None,
        };
        Vec::from_iter(action.map(|action| (self.folder.clone(), action)))
    }

    fn call(&self, id: &str, item: &Value) -> Option<Call> {
        let input: Value = json::parse(text_of(&item["arguments"]).as_bytes()).unwrap_or_default();
        Some(match item["name"].as_str()? {
            "apply_patch" => {
                Call::Patch(item["input"].as_str().or(input["input"].as_str())?.into())
            }
            "write_stdin" => Call::Poll(input["session_id"].to_string()),
            "exec_command" | "shell" | "shell_command" => {
                let words = || {
                    let words = input["command"].as_array()?.iter().filter_map(Value::as_str);
                    shlex::try_join(words).ok()
                };
                let line = input["cmd"].as_str().or(input["command"].as_str()).map(Into::into);
                let line: String = line.or_else(words)?;
                if line.contains("*** Begin Patch") {
                    return Some(Call::Patch(line));
                }
                let folder = self.folder.join(input["workdir"].as_str().unwrap_or_default());
                Call::Command(Command { call: id.into(), line, folder, output: Capture::default() })
            }
            _ => return None,
        })
    }

    fn result(&mut self, id: &str, report: &str) -> Vec<(PathBuf, Action)> {
        let Chunk { output, exit_code, process } = Chunk::parse(report);
        let command = match self.calls.take(id) {
            Some(Call::Patch(text)) if exit_code == Some(0) || output.starts_with("Success") => {
                self.running = Waiting::default();
                let edit = |patch::File { path, hunks }| {
                    (self.folder.clone(), Action::Edit { path: self.folder.join(path), hunks })
                };
                return patch::parse(&text).into_iter().map(edit).collect();
            }
            Some(Call::Command(command)) => Some(command),
            Some(Call::Poll(process)) => self.running.take(&process),
            Some(Call::Patch(_)) | None => None,
        };
        let Some(mut command) = command else { return Vec::new() };
        command.output.push(output.as_bytes());
        if let Some(process) = process {
            self.running.add(&process, command);
            return Vec::new();
        }
        let ending = Ending { output: command.output.into_text(), exit_code };
        vec![(
            command.folder,
            Action::Command { line: command.line, shell: ShellTool::Usual, ending },
        )]
    }
}

/// One report of a command.
struct Chunk {
    output: String,
    exit_code: Option<i32>,
    /// The id of its process, if it goes on.
    process: Option<String>,
}

impl Chunk {
    /// Older versions report in JSON, and newer ones with some lines above the output.
    fn parse(report: &str) -> Self {
        if let Ok(old) = serde_json::from_str::<Value>(report)
            && let Some(code) = old["metadata"]["exit_code"].as_i64()
        {
            return Self {
                output: text_of(&old["output"]),
                exit_code: code.try_into().ok(),
                process: None,
            };
        }
        let (head, output) = report.split_once("\nOutput:\n").unwrap_or(("", report));
        let field = |name: &str| head.lines().find_map(|line| line.strip_prefix(name));
        let code = field("Process exited with code ").or(field("Exit code: "));
        Self {
            output: output.into(),
            exit_code: code.and_then(|code| code.parse().ok()),
            process: field(STILL_RUNNING).map(Into::into),
        }
    }
}

/// The whole output and the status of the call that a hook has just been told of, where the transcript
/// knows more than `last_chunk`. Codex may not have written the command's last row yet, and then only
/// the earlier chunks are there.
pub fn ending(transcript: &Path, call: &str, last_chunk: &str) -> Option<Ending> {
    let end = fs::read_end(transcript, SEARCHED_BYTES).filter(|_| !call.is_empty())?;
    let start = memmem::rfind_iter(&end, &format!("\"call_id\":\"{call}\"")).find_map(|at| {
        let start = memchr::memrchr(b'\n', &end[..at]).map_or(0, |it| it + 1);
        memmem::find(&end[start..at], b"\"type\":\"function_call\"").map(|_| start)
    })?;
    let mut reader = Reader::default();
    for row in
        end[start..].split(|byte| *byte == b'\n').filter_map(|it| json::parse::<Value>(it).ok())
    {
        let item = &row["payload"]["item"];
        if item["type"] == "CommandExecution" && item["id"] == call {
            let exit_code = item["exit_code"].as_i64().and_then(|code| code.try_into().ok());
            return Some(Ending {
                output: Capture::text_of(item["aggregated_output"].as_str()?),
                exit_code,
            });
        }
        reader.read(&row);
    }
    let (_, mut command) = reader.running.0.into_iter().find(|(_, it)| it.call == call)?;
    command.output.push(last_chunk.as_bytes());
    Some(Ending { output: command.output.into_text(), exit_code: None })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_hook_gets_the_earlier_chunks_until_the_last_row_is_written() {
        let arguments = r#"{"cmd": "pytest"}"#;
        let rows = [
            json!({"type": "function_call", "name": "exec_command", "arguments": arguments, "call_id": "c"}),
            json!({"type": "function_call_output", "call_id": "c", "output": "Process running with session ID 7\nOutput:\nfirst\n"}),
            json!({"item": {"type": "CommandExecution", "id": "c", "aggregated_output": "all", "exit_code": 4}}),
        ];
        let rows = rows.map(|it| json!({"type": "response_item", "payload": it}).to_string());
        let file = tempfile::NamedTempFile::new().unwrap();
        let ending_after = |count: usize| {
            std::fs::write(&file, rows[..count].join("\n")).unwrap();
            ending(file.path(), "c", "last").map(|it| (it.output, it.exit_code))
        };
        assert_eq!(ending_after(1), None);
        assert_eq!(ending_after(2), Some(("first\nlast".into(), None)));
        assert_eq!(ending_after(3), Some(("all".into(), Some(4))));
    }
}
