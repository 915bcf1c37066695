//! Where each agent keeps its settings, and what goes into them.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Agent, Part};

/// Stays under 15 lines with its markers.
pub const INSTRUCTIONS: &str = include_str!("instructions.md");
pub const OPENCODE_PLUGIN: &str = include_str!("opencode.js");
/// An agent's own limit, should the hook's fail.
const TIMEOUT_SECONDS: u32 = 10;

/// The files of one repository, or of the user.
pub enum Reach<'a> {
    Repository(&'a Path),
    User(&'a Path),
}

impl Reach<'_> {
    pub fn base(&self) -> &Path {
        let (Self::Repository(base) | Self::User(base)) = self;
        base
    }

    /// Whether there is a sign of the agent here.
    pub fn has(&self, agent: Agent) -> bool {
        let signs: &[&str] = match (self, agent) {
            (Self::User(home), _) => return folder(home, agent).is_dir(),
            (_, Agent::Claude) => &[".claude", "CLAUDE.md"],
            (_, Agent::Codex) => &[".codex", "AGENTS.override.md"],
            (_, Agent::Gemini) => &[".gemini", "GEMINI.md"],
            (_, Agent::Cursor) => &[".cursor", ".cursorrules"],
            (_, Agent::Copilot) => {
                &[".github/copilot-instructions.md", ".github/instructions", ".github/hooks"]
            }
            (_, Agent::Opencode) => &[".opencode", "opencode.json", "opencode.jsonc"],
        };
        signs.iter().any(|sign| self.base().join(sign).exists())
    }

    /// What an agent gets. Where it reads only the first of several files, the one that exists is
    /// taken; with `every`, all are given.
    pub fn parts(&self, agent: Agent, every: bool) -> Vec<(PathBuf, Part)> {
        use Part::{Hooks, Instructions, Plugin, Server, TomlServer};
        let (base, in_repository) = match self {
            Self::Repository(root) => (root.to_path_buf(), true),
            Self::User(home) => (folder(home, agent), false),
        };
        let (mcp, hooks) = (Server("mcpServers"), Hooks(agent));
        let agents = ("AGENTS.override.md AGENTS.md", Instructions);
        let imports = || {
            crate::base::fs::read_text(&base.join("CLAUDE.md"))
                .is_some_and(|text| text.lines().any(|line| line.trim() == "@AGENTS.md"))
        };
        let opencode = ("opencode.jsonc opencode.json", Server("mcp"));
        let parts: &[(&str, Part)] = match (agent, in_repository) {
            (Agent::Claude, true) => &[
                (if !every && imports() { "AGENTS.md" } else { "CLAUDE.md" }, Instructions),
                (".mcp.json", mcp),
                (".claude/settings.json", hooks),
            ],
            (Agent::Claude, false) => &[("CLAUDE.md", Instructions), ("settings.json", hooks)],
            (Agent::Codex, true) => {
                &[agents, (".codex/config.toml", TomlServer), (".codex/hooks.json", hooks)]
            }
            (Agent::Codex, false) => &[agents, ("config.toml", TomlServer), ("hooks.json", hooks)],
            (Agent::Gemini, true) => &[
                ("GEMINI.md", Instructions),
                (".gemini/settings.json", mcp),
                (".gemini/settings.json", hooks),
            ],
            (Agent::Gemini, false) => {
                &[("GEMINI.md", Instructions), ("settings.json", mcp), ("settings.json", hooks)]
            }
            (Agent::Cursor, true) => &[
                ("AGENTS.md", Instructions),
                (".cursor/mcp.json", mcp),
                (".cursor/hooks.json", hooks),
            ],
            (Agent::Cursor, false) => &[("mcp.json", mcp), ("hooks.json", hooks)],
            (Agent::Copilot, true) => &[
                (".github/copilot-instructions.md", Instructions),
                (".mcp.json", mcp),
                (".vscode/mcp.json", Server("servers")),
                (".github/hooks/aictx.json", hooks),
            ],
            (Agent::Copilot, false) => &[
                ("copilot-instructions.md", Instructions),
                ("mcp-config.json", mcp),
                ("hooks/aictx.json", hooks),
            ],
            (Agent::Opencode, true) => {
                &[("AGENTS.md", Instructions), opencode, (".opencode/plugins/aictx.js", Plugin)]
            }
            (Agent::Opencode, false) => {
                &[("AGENTS.md", Instructions), opencode, ("plugins/aictx.js", Plugin)]
            }
        };
        let mut found = Vec::new();
        for (names, part) in parts {
            let paths = Vec::from_iter(names.split(' ').map(|name| base.join(name)));
            let chosen = paths.iter().find(|path| path.exists()).or(paths.last());
            found.extend(
                paths
                    .iter()
                    .filter(|path| every || Some(*path) == chosen)
                    .map(|path| (path.clone(), *part)),
            );
        }
        if let (Agent::Claude, Self::User(home)) = (agent, self) {
            found.push((
                variable("CLAUDE_CONFIG_DIR").unwrap_or(home.to_path_buf()).join(".claude.json"),
                mcp,
            ));
        }
        found
    }

    /// Files that the Python tool wrote for an agent, and that nothing here takes the place of.
    pub fn leftovers(&self, agent: Agent) -> Vec<(PathBuf, Part)> {
        let (base, names, part): (_, &[&str], _) = match (self, agent) {
            (Self::Repository(root), Agent::Claude) => (
                root.join(".claude/hooks"),
                &[
                    "aictx_session_start.py",
                    "aictx_user_prompt_submit.py",
                    "aictx_pre_tool_use.py",
                    "aictx_refresh_memory_graph.sh",
                ],
                Part::Leftover,
            ),
            (Self::Repository(root), Agent::Copilot) => (
                root.join(".github"),
                &[
                    "instructions/aictx.instructions.md",
                    "prompts/aictx-resume.prompt.md",
                    "prompts/aictx-finalize.prompt.md",
                ],
                Part::Instructions,
            ),
            (Self::User(home), Agent::Codex) => {
                (folder(home, agent), &["AICTX_Codex.md"], Part::Leftover)
            }
            _ => return Vec::new(),
        };
        names.iter().map(|name| (base.join(name), part)).collect()
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// The folder of a user's settings for an agent.
fn folder(home: &Path, agent: Agent) -> PathBuf {
    let moved = match agent {
        Agent::Claude => variable("CLAUDE_CONFIG_DIR"),
        Agent::Codex => variable("CODEX_HOME"),
        Agent::Copilot => variable("COPILOT_HOME"),
        Agent::Opencode => {
            Some(variable("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("opencode"))
        }
        Agent::Gemini | Agent::Cursor => None,
    };
    moved.unwrap_or_else(|| home.join(format!(".{}", agent.name())))
}

/// Each event that is listened to, with its entry.
pub fn hooks(agent: Agent) -> Vec<(&'static str, Value)> {
    let events: &[(&str, &str)] = match agent {
        Agent::Claude => &[
            ("SessionStart", ""),
            ("UserPromptSubmit", ""),
            ("PreToolUse", "Bash|mcp__aictx__.*"),
            ("PostToolUse", "Bash|Edit|Write|MultiEdit|NotebookEdit|Read|mcp__aictx__.*"),
            ("PostToolUseFailure", "Bash|mcp__aictx__.*"),
            ("Stop", ""),
        ],
        Agent::Codex => &[
            ("SessionStart", ""),
            ("UserPromptSubmit", ""),
            ("PreToolUse", "Bash|mcp__aictx__.*"),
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
    };
    let entry = |&(event, matcher): &(&'static str, &str)| {
        // A teammate may have no aictx, or the Python one, whose status 2 would block the agent.
        let command = format!("aictx hook {} {event} || true", agent.name());
        let timeout = if agent == Agent::Gemini { 1000 * TIMEOUT_SECONDS } else { TIMEOUT_SECONDS };
        let handler = json!({"type": "command", "command": command, "timeout": timeout});
        let entry = match (is_flat(agent), matcher) {
            (true, _) => handler,
            (false, "") => json!({"hooks": [handler]}),
            (false, matcher) => json!({"matcher": matcher, "hooks": [handler]}),
        };
        (event, entry)
    };
    events.iter().map(entry).collect()
}

/// Whether its file has a version, and lists handlers with no group around them.
pub fn is_flat(agent: Agent) -> bool {
    matches!(agent, Agent::Cursor | Agent::Copilot)
}
