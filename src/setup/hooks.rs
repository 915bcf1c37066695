//! The hook entries that each agent's settings get.

use serde::Serialize;

use super::hook_command;
use crate::base::agent::Agent;

/// The agent enforces this limit, in case the hook's own deadline fails.
const TIMEOUT_SECONDS: u32 = 10;

/// An event that we listen to, and the entry to add to that event's list.
pub struct Hook {
    pub event: &'static str,
    pub entry: HookEntry,
}

/// One element of an event's list in a settings file.
#[derive(Serialize)]
#[serde(untagged)]
pub enum HookEntry {
    Flat(Handler),
    Group {
        /// A pattern that picks the tools, or the cause of the event. An empty one picks all.
        #[serde(skip_serializing_if = "str::is_empty")]
        matcher: &'static str,
        hooks: [Handler; 1],
    },
}

/// The shell command that the agent runs for an event.
#[derive(Serialize)]
#[serde(tag = "type", rename = "command")]
pub struct Handler {
    command: String,
    /// What Copilot runs on Windows.
    #[serde(skip_serializing_if = "Option::is_none")]
    powershell: Option<String>,
    /// What Codex runs on Windows.
    #[serde(rename = "commandWindows", skip_serializing_if = "Option::is_none")]
    command_windows: Option<String>,
    /// In milliseconds for Gemini, and in seconds for the others.
    timeout: u32,
}

pub fn for_agent(agent: Agent) -> Vec<Hook> {
    let timeout = if agent == Agent::Gemini { 1000 * TIMEOUT_SECONDS } else { TIMEOUT_SECONDS };
    let mut hooks = Vec::new();
    for &(event, matcher) in events_and_matchers(agent) {
        let handler = Handler {
            command: hook_command::for_any_system(agent, event),
            powershell: (agent == Agent::Copilot)
                .then(|| hook_command::for_powershell(agent, event)),
            command_windows: (agent == Agent::Codex)
                .then(|| hook_command::for_powershell_or_cmd(agent, event)),
            timeout,
        };
        let entry = if has_flat_format(agent) {
            HookEntry::Flat(handler)
        } else {
            HookEntry::Group { matcher, hooks: [handler] }
        };
        hooks.push(Hook { event, entry });
    }
    hooks
}

/// Whether the agent's file has a `version`, and lists handlers with no group around them.
pub fn has_flat_format(agent: Agent) -> bool {
    matches!(agent, Agent::Cursor | Agent::Copilot)
}

fn events_and_matchers(agent: Agent) -> &'static [(&'static str, &'static str)] {
    match agent {
        Agent::Claude => &[
            ("SessionStart", ""),
            ("UserPromptSubmit", ""),
            ("SubagentStart", ""),
            // The plugin's tools are named `mcp__plugin_aictx_aictx__…`.
            ("PreToolUse", "Bash|PowerShell|Edit|Write|MultiEdit|mcp__.*aictx__.*"),
            (
                "PostToolUse",
                "Bash|PowerShell|Edit|Write|MultiEdit|NotebookEdit|Read|Grep|TaskOutput|mcp__.*aictx__.*",
            ),
            ("PostToolUseFailure", "Bash|PowerShell|mcp__.*aictx__.*"),
            ("Stop", ""),
        ],
        Agent::Codex => &[
            ("SessionStart", ""),
            ("UserPromptSubmit", ""),
            ("SubagentStart", ""),
            ("PreToolUse", "Bash|apply_patch|mcp__aictx__.*"),
            ("PostToolUse", "Bash|apply_patch|mcp__aictx__.*"),
            ("Stop", ""),
        ],
        Agent::Gemini => &[
            ("SessionStart", ""),
            ("BeforeAgent", ""),
            ("BeforeTool", "run_shell_command|mcp_aictx_.*"),
            ("AfterTool", "run_shell_command|write_file|replace|read_file|mcp_aictx_.*"),
            ("PreCompress", "manual"),
            ("AfterAgent", ""),
        ],
        Agent::Cursor => &[
            ("sessionStart", ""),
            ("beforeSubmitPrompt", ""),
            ("beforeShellExecution", ""),
            ("postToolUse", ""),
            ("postToolUseFailure", ""),
            ("afterFileEdit", ""),
            ("preCompact", ""),
            ("afterAgentResponse", ""),
            ("stop", ""),
        ],
        Agent::Copilot => &[
            ("sessionStart", ""),
            ("userPromptSubmitted", ""),
            ("preToolUse", ""),
            ("postToolUse", ""),
            ("postToolUseFailure", ""),
            ("preCompact", ""),
            ("agentStop", ""),
        ],
        Agent::Opencode => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(agent: Agent, event: &str) -> String {
        let hook = for_agent(agent).into_iter().find(|hook| hook.event == event).unwrap();
        serde_json::to_string(&hook.entry).unwrap()
    }

    #[test]
    fn each_agent_gets_entries_in_its_own_format() {
        assert_eq!(
            entry(Agent::Copilot, "agentStop"),
            r#"{"type":"command","command":"aictx hook copilot agentStop 2>/dev/null || true","powershell":"aictx hook copilot agentStop 2>$null; exit 0; trap {exit}","timeout":10}"#
        );
        assert_eq!(
            entry(Agent::Claude, "Stop"),
            r#"{"hooks":[{"type":"command","command":"aictx hook claude Stop 2>${null-/dev/null}; exit 0; trap {exit}","timeout":10}]}"#
        );
        assert_eq!(
            entry(Agent::Gemini, "PreCompress"),
            r#"{"matcher":"manual","hooks":[{"type":"command","command":"aictx hook gemini PreCompress 2>${null-/dev/null}; exit 0; trap {exit}","timeout":10000}]}"#
        );
    }
}
