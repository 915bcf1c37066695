//! Each provider's command line.

use std::io::Write;
use std::process::Command;

use tempfile::NamedTempFile;

use super::{Agent, Ask, Provider, Sandbox};
use crate::base::{IoContext, Result};

fn command(provider: &Provider, ask: &Ask) -> Command {
    let mut command = Command::new(provider.words.first().map_or("", String::as_str));
    command
        .args(provider.words.iter().skip(1))
        .env(crate::workspace::SESSION_VARIABLE, &ask.session);
    // opencode takes its folder from this, and Claude Code will not start below another.
    command.env_remove("PWD").env_remove("CLAUDECODE");
    command
}

/// Joined with `=`, so that no value can pass for a flag.
fn flag(name: &str, value: Option<impl std::fmt::Display>) -> Option<String> {
    value.map(|value| format!("--{name}={value}"))
}

/// The file, if any, must outlive the run.
pub fn headless(provider: &Provider, ask: &Ask) -> Result<(Command, Option<NamedTempFile>)> {
    let (mut command, mut file) = (command(provider, ask), None);
    let (model, resume) = (flag("model", ask.model.as_ref()), ask.resume.as_ref());
    match provider.agent {
        Some(Agent::Claude) => {
            let web = if ask.may_search { ",WebSearch,WebFetch" } else { "" };
            let tools = format!("Read,Grep,Glob{web}");
            command.args(["-p", "--output-format=stream-json", "--verbose"]).args(model);
            match ask.sandbox {
                // The repository's own hooks and servers could write too.
                Sandbox::ReadOnly => command
                    .args([
                        "--permission-mode=dontAsk",
                        "--strict-mcp-config",
                        "--setting-sources=user",
                    ])
                    .args([format!("--tools={tools}")])
                    .args(flag("allowedTools", web.get(1..))),
                Sandbox::WorkspaceWrite => command.arg("--permission-mode=acceptEdits"),
                Sandbox::DangerFullAccess => command.arg("--permission-mode=bypassPermissions"),
            };
            let flags = [
                flag("effort", ask.effort.as_ref()),
                flag("json-schema", ask.schema.as_ref()),
                flag("max-turns", ask.most_turns),
                flag("resume", resume),
            ];
            command.args(flags.into_iter().flatten());
        }
        Some(Agent::Codex) => {
            let sandbox = serde_json::json!(ask.sandbox);
            command
                .args(["exec", "--json", "--skip-git-repo-check"])
                .args(model)
                .args(flag("sandbox", sandbox.as_str()));
            command.args(flag(
                "config",
                ask.effort.as_ref().map(|effort| format!("model_reasoning_effort={effort}")),
            ));
            command.args(ask.may_search.then_some("--config=web_search=live"));
            if let Some(schema) = &ask.schema {
                let written = NamedTempFile::new()
                    .and_then(|mut file| write!(file, "{schema}").map(|()| file));
                let written = file.insert(written.cannot("write in", &std::env::temp_dir())?);
                command.arg("--output-schema").arg(written.path());
            }
            command.args(resume.into_iter().flat_map(|id| ["resume", id])).arg("-");
        }
        Some(Agent::Gemini) => {
            let mode = ["default", "auto_edit", "yolo"][ask.sandbox as usize];
            command.args(["--output-format=stream-json", "--skip-trust"]).args(model);
            command.args(flag("approval-mode", Some(mode))).args(flag("resume", resume));
        }
        Some(_) => {
            command.args(["run", "--format=json"]).args(model);
            command.args(flag("variant", ask.effort.as_ref())).args(flag("session", resume));
            match ask.sandbox {
                Sandbox::ReadOnly => {
                    command.env("OPENCODE_PERMISSION", r#"{"edit": "deny", "bash": "deny"}"#)
                }
                Sandbox::WorkspaceWrite => &mut command,
                Sandbox::DangerFullAccess => command.arg("--auto"),
            };
        }
        None => {}
    }
    Ok((command, file))
}

/// A brief begins with a heading, so it cannot pass for a flag.
pub fn attached(provider: &Provider, ask: &Ask) -> Command {
    let mut command = command(provider, ask);
    let before = match provider.agent {
        Some(Agent::Gemini) => Some("--prompt-interactive"),
        Some(Agent::Opencode) => Some("--prompt"),
        _ => None,
    };
    command.args(flag("model", ask.model.as_ref())).args(before).arg(ask.prompt.replace('\0', ""));
    command
}
