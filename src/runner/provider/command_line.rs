//! Each provider's command line for a request.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use tempfile::NamedTempFile;

use super::catalog::Provider;
use super::request::{ProviderRequest, Sandbox};
use crate::base::agent::Agent;
use crate::base::settings::{Ability, PLACEHOLDER};
use crate::base::{IoContext, Result, platform};
use crate::workspace::SESSION_VARIABLE;

/// A command that reads its prompt from standard input, and needs no terminal.
pub struct Headless {
    pub command: Command,
    /// A file that the command reads. It is deleted when this is dropped.
    _schema_file: Option<NamedTempFile>,
}

/// For Codex, this writes the request's schema to a temporary file.
pub fn prepare_headless(
    provider: &Provider,
    request: &ProviderRequest,
    folder: &Path,
) -> Result<Headless> {
    let mut command = base_command(provider, request, folder);
    let mut schema_file = None;
    match provider.agent {
        Some(Agent::Claude) => add_claude_flags(&mut command, request),
        Some(Agent::Codex) => {
            schema_file = write_schema_file(request)?;
            add_codex_flags(&mut command, request, schema_file.as_ref());
        }
        Some(Agent::Gemini) => add_gemini_flags(&mut command, request),
        Some(_) => add_opencode_flags(&mut command, request),
        None => add_declared_arguments(&mut command, provider, request),
    }
    Ok(Headless { command, _schema_file: schema_file })
}

/// A command for our terminal, with the prompt as an argument. A session's brief begins with a
/// heading, so it cannot be mistaken for a flag.
pub fn attached(provider: &Provider, request: &ProviderRequest, folder: &Path) -> Command {
    let prompt_flag = match provider.agent {
        Some(Agent::Gemini) => Some("--prompt-interactive"),
        Some(Agent::Opencode) => Some("--prompt"),
        _ => None,
    };
    let mut command = base_command(provider, request, folder);
    command.args(flag("model", request.model.as_ref()));
    command.args(prompt_flag).arg(request.prompt.replace('\0', ""));
    command
}

fn base_command(provider: &Provider, request: &ProviderRequest, folder: &Path) -> Command {
    let mut command = platform::command_without_shim(provider.program(), folder);
    command.args(provider.command.iter().skip(1)).env(SESSION_VARIABLE, &request.session);
    if let Some(watcher) = &request.watcher {
        command.env("AICTX_MODE", watcher.mode().to_string());
    }
    // opencode takes its folder from PWD. Claude Code refuses to start inside another Claude Code.
    command.env_remove("PWD").env_remove("CLAUDECODE");
    command
}

/// The value is joined with `=`, so that it cannot be mistaken for a flag.
fn flag(name: &str, value: Option<impl Display>) -> Option<String> {
    value.map(|value| format!("--{name}={value}"))
}

/// Adds the arguments that a provider of the user's has declared for each ability that is used.
fn add_declared_arguments(command: &mut Command, provider: &Provider, request: &ProviderRequest) {
    let switch = |is_on: bool| is_on.then(String::new);
    for (ability, arguments) in &provider.declared {
        let value = match ability {
            Ability::ReadOnly => switch(request.sandbox == Sandbox::ReadOnly),
            Ability::StructuredOutput => request.schema.as_ref().map(ToString::to_string),
            Ability::Resume => request.resume.clone(),
            Ability::TurnLimit => request.most_turns.map(|count| count.to_string()),
            Ability::Search => switch(request.may_search),
            Ability::ApprovalNever | Ability::ApprovalOnRequest => {
                switch(request.approval == Some(*ability))
            }
            Ability::Model => request.model.clone(),
            Ability::Effort => request.effort.clone(),
        };
        if let Some(value) = value {
            command.args(arguments.iter().map(|word| word.replace(PLACEHOLDER, &value)));
        }
    }
}

fn add_claude_flags(command: &mut Command, request: &ProviderRequest) {
    command.args(["-p", "--output-format=stream-json", "--verbose"]);
    command.args(flag("model", request.model.as_ref()));
    match request.sandbox {
        Sandbox::ReadOnly => {
            command.arg("--permission-mode=dontAsk");
            // The repository's own hooks and servers could write too.
            command.args(["--strict-mcp-config", "--setting-sources=user"]);
            if request.may_search {
                command.arg("--tools=Read,Grep,Glob,WebSearch,WebFetch");
                command.arg("--allowedTools=WebSearch,WebFetch")
            } else {
                command.arg("--tools=Read,Grep,Glob")
            }
        }
        Sandbox::WorkspaceWrite => command.arg("--permission-mode=acceptEdits"),
        Sandbox::DangerFullAccess => command.arg("--permission-mode=bypassPermissions"),
    };
    if request.approval == Some(Ability::ApprovalNever) {
        command.arg("--permission-prompts=none");
    }
    command.args(flag("effort", request.effort.as_ref()));
    command.args(flag("json-schema", request.schema.as_ref()));
    command.args(flag("max-turns", request.most_turns));
    if request.watcher.is_some() {
        command.args(["--include-partial-messages", "--input-format=stream-json"]);
        // Without its tool for questions, it asks in an answer, to which the person can reply.
        command.args(["--permission-prompt-tool=stdio", "--disallowedTools=AskUserQuestion"]);
    }
    command.args(flag("resume", request.resume.as_ref()));
}

fn write_schema_file(request: &ProviderRequest) -> Result<Option<NamedTempFile>> {
    let Some(schema) = &request.schema else { return Ok(None) };
    let written = NamedTempFile::new().and_then(|mut file| write!(file, "{schema}").map(|()| file));
    written.map(Some).cannot("write in", &std::env::temp_dir())
}

fn add_codex_flags(
    command: &mut Command,
    request: &ProviderRequest,
    schema_file: Option<&NamedTempFile>,
) {
    command.args(["exec", "--json", "--skip-git-repo-check"]);
    command.args(flag("model", request.model.as_ref()));
    command.arg(format!("--sandbox={}", request.sandbox));
    if let Some(effort) = &request.effort {
        command.arg(format!("--config=model_reasoning_effort={effort}"));
    }
    if request.approval == Some(Ability::ApprovalNever) {
        command.arg("--config=approval_policy=never");
    }
    if request.may_search {
        command.arg("--config=web_search=live");
    }
    if let Some(file) = schema_file {
        command.arg("--output-schema").arg(file.path());
    }
    if let Some(id) = &request.resume {
        command.args(["resume", id]);
    }
    command.arg("-");
}

fn add_gemini_flags(command: &mut Command, request: &ProviderRequest) {
    command.args(["--output-format=stream-json", "--skip-trust"]);
    command.args(flag("model", request.model.as_ref()));
    command.arg(match request.sandbox {
        Sandbox::ReadOnly => "--approval-mode=default",
        Sandbox::WorkspaceWrite => "--approval-mode=auto_edit",
        Sandbox::DangerFullAccess => "--approval-mode=yolo",
    });
    command.args(flag("resume", request.resume.as_ref()));
}

fn add_opencode_flags(command: &mut Command, request: &ProviderRequest) {
    command.args(["run", "--format=json"]);
    command.args(flag("model", request.model.as_ref()));
    command.args(flag("variant", request.effort.as_ref()));
    command.args(flag("session", request.resume.as_ref()));
    match request.sandbox {
        Sandbox::ReadOnly => {
            command.env("OPENCODE_PERMISSION", r#"{"edit": "deny", "bash": "deny"}"#);
        }
        Sandbox::WorkspaceWrite => {}
        Sandbox::DangerFullAccess => {
            command.arg("--auto");
        }
    }
}
