//! The hook entries that each agent's settings get.

use serde::Serialize;

use crate::base::agent::Agent;

/// The agent enforces this limit, in case the hook's own deadline fails.
const TIMEOUT_SECONDS: u32 = 10;
/// What follows the program in a hook's command. The last is what the first release wrote.
const FALLBACKS: [&str; 3] = [" 2>/dev/null || true", " 2>/dev/null || echo {}", " || true"];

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
    /// In milliseconds for Gemini, and in seconds for the others.
    timeout: u32,
}

pub fn for_agent(agent: Agent) -> Vec<Hook> {
    let timeout = if agent == Agent::Gemini { 1000 * TIMEOUT_SECONDS } else { TIMEOUT_SECONDS };
    let mut hooks = Vec::new();
    for &(event, matcher) in events_and_matchers(agent) {
        // A teammate may have no aictx, or the Python one. Its status 2 would block the agent, and some
        // agents show the shell's complaint. Cursor is reported to block a command on an empty reply.
        let fallback = if event == "beforeShellExecution" { FALLBACKS[1] } else { FALLBACKS[0] };
        let command = format!("aictx hook {} {event}{fallback}", agent.name());
        let handler = Handler { command, timeout };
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

/// Whether a handler's command was written by `init` for this agent, or by the Python tool.
pub fn is_our_command(command: &str, agent: Agent) -> bool {
    let event = command
        .strip_prefix(&format!("aictx hook {} ", agent.name()))
        .map(|rest| FALLBACKS.iter().find_map(|it| rest.strip_suffix(it)).unwrap_or(rest));
    event.is_some_and(|event| event.chars().all(char::is_alphabetic))
        || command.contains("/.claude/hooks/aictx_")
}

fn events_and_matchers(agent: Agent) -> &'static [(&'static str, &'static str)] {
    match agent {
        Agent::Claude => &[
            ("SessionStart", ""),
            ("UserPromptSubmit", ""),
            ("SubagentStart", ""),
            // The plugin's tools are named `mcp__plugin_aictx_aictx__…`.
            ("PreToolUse", "Bash|Edit|Write|MultiEdit|mcp__.*aictx__.*"),
            (
                "PostToolUse",
                "Bash|Edit|Write|MultiEdit|NotebookEdit|Read|Grep|TaskOutput|mcp__.*aictx__.*",
            ),
            ("PostToolUseFailure", "Bash|mcp__.*aictx__.*"),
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
            entry(Agent::Cursor, "stop"),
            r#"{"type":"command","command":"aictx hook cursor stop 2>/dev/null || true","timeout":10}"#
        );
        assert_eq!(
            entry(Agent::Claude, "Stop"),
            r#"{"hooks":[{"type":"command","command":"aictx hook claude Stop 2>/dev/null || true","timeout":10}]}"#
        );
        assert_eq!(
            entry(Agent::Gemini, "PreCompress"),
            r#"{"matcher":"manual","hooks":[{"type":"command","command":"aictx hook gemini PreCompress 2>/dev/null || true","timeout":10000}]}"#
        );
    }

    #[test]
    fn a_command_that_the_user_changed_is_not_ours() {
        assert!(is_our_command("aictx hook claude Stop || true", Agent::Claude));
        assert!(is_our_command("python3 ./.claude/hooks/aictx_session_start.py", Agent::Claude));
        assert!(!is_our_command("aictx hook claude Stop && notify", Agent::Claude));
        assert!(!is_our_command("aictx hook codex Stop || true", Agent::Claude));
    }
}
