//! Where each agent keeps its instructions and settings, and which agents are in use.

use std::path::{Path, PathBuf};

use super::part::Part;
use super::server::ServersKey;
use super::wanted::Wanted;
use crate::base::agent::{Agent, path_from_env};
use crate::base::{fs, limits, path};

/// Whose settings are meant: those of one repository, or the user's own.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// Holds the repository's root.
    Repository(&'a Path),
    /// Holds the home folder.
    User(&'a Path),
}

/// A part, and the file that it belongs in.
pub(super) struct Target {
    pub path: PathBuf,
    pub part: Part,
}

/// A part, and the files that can hold it. The agent reads only the first of them that exists.
struct Candidates {
    paths: Vec<PathBuf>,
    part: Part,
}

impl<'a> Scope<'a> {
    pub(super) fn base(self) -> &'a Path {
        let (Self::Repository(base) | Self::User(base)) = self;
        base
    }

    /// Whether any file or folder of the agent exists here.
    fn uses(self, agent: Agent) -> bool {
        let root = match self {
            Self::Repository(root) => root,
            Self::User(home) => return agent.user_folder(home).is_dir(),
        };
        let names: &[&str] = match agent {
            Agent::Claude => &[".claude", "CLAUDE.md"],
            Agent::Codex => &[".codex", "AGENTS.override.md"],
            Agent::Gemini => &[".gemini", "GEMINI.md"],
            Agent::Cursor => &[".cursor", ".cursorrules"],
            Agent::Copilot => {
                &[".github/copilot-instructions.md", ".github/instructions", ".github/hooks"]
            }
            Agent::Opencode => &[".opencode", "opencode.json", "opencode.jsonc"],
        };
        names.iter().any(|name| root.join(name).exists())
    }

    /// Where the agent's parts go: each in the first candidate that exists, else in the last.
    pub(super) fn targets(self, agent: Agent) -> Vec<Target> {
        let mut targets = Vec::new();
        for Candidates { paths, part } in self.candidates(agent) {
            let Some(path) = paths.iter().find(|path| path.exists()).or(paths.last()) else {
                continue;
            };
            let path = match (self, agent, part) {
                (Self::Repository(root), Agent::Claude, Part::Instructions)
                    if imports_agents_md(path) =>
                {
                    root.join("AGENTS.md")
                }
                // Each of these two reads the other's file where its own is missing, so a new file would
                // hide the project's instructions.
                (Self::Repository(root), Agent::Claude | Agent::Opencode, Part::Instructions) => {
                    let names = if agent == Agent::Claude {
                        CLAUDE_INSTRUCTIONS
                    } else {
                        &["AGENTS.md", "CLAUDE.md"]
                    };
                    let mut files = names.iter().map(|name| root.join(name));
                    let is_read = |file: &PathBuf| {
                        has_own_instructions(file) || (agent == Agent::Opencode && file.exists())
                    };
                    files.find(is_read).unwrap_or(path.clone())
                }
                _ => path.clone(),
            };
            targets.push(Target { path, part });
        }
        targets
    }

    /// A `CLAUDE.md` that has nothing but our block, and keeps Claude from reading `AGENTS.md`.
    pub(super) fn hiding_instructions(self, agent: Agent) -> Option<Target> {
        let path = self.base().join("CLAUDE.md");
        let is_hiding = matches!((self, agent), (Self::Repository(_), Agent::Claude))
            && fs::read_text(&path).is_some_and(|text| !text.trim().is_empty())
            && !has_own_instructions(&path)
            && has_own_instructions(&self.base().join("AGENTS.md"));
        is_hiding.then_some(Target { path, part: Part::Instructions })
    }

    /// Every candidate of each of the agent's parts, for removing them.
    pub(super) fn all_targets(self, agent: Agent) -> Vec<Target> {
        let mut targets = Vec::new();
        for Candidates { paths, part } in self.candidates(agent) {
            targets.extend(paths.into_iter().map(|path| Target { path, part }));
        }
        if let (Self::Repository(root), Agent::Claude) = (self, agent) {
            targets
                .push(Target { path: root.join(CLAUDE_INSTRUCTIONS[1]), part: Part::Instructions });
        }
        targets
    }

    fn candidates(self, agent: Agent) -> Vec<Candidates> {
        match self {
            Self::Repository(root) => repository_candidates(root, agent),
            Self::User(home) => user_candidates(home, agent),
        }
    }

    /// The files that the Python tool wrote for an agent, and that none of our parts replaces.
    pub(super) fn python_leftovers(self, agent: Agent) -> Vec<Target> {
        let targets = |folder: PathBuf, names: &[&str], part| {
            names.iter().map(|name| Target { path: folder.join(name), part }).collect()
        };
        match (self, agent) {
            (Self::Repository(root), Agent::Claude) => targets(
                root.join(".claude/hooks"),
                &[
                    "aictx_session_start.py",
                    "aictx_user_prompt_submit.py",
                    "aictx_pre_tool_use.py",
                    "aictx_refresh_memory_graph.sh",
                ],
                Part::PythonFile,
            ),
            (Self::Repository(root), Agent::Copilot) => targets(
                root.join(".github"),
                &[
                    "instructions/aictx.instructions.md",
                    "prompts/aictx-resume.prompt.md",
                    "prompts/aictx-finalize.prompt.md",
                ],
                Part::Instructions,
            ),
            (Self::User(home), Agent::Codex) => {
                targets(agent.user_folder(home), &["AICTX_Codex.md"], Part::PythonFile)
            }
            _ => Vec::new(),
        }
    }
}

/// The agents that the repository or the user has files for. An `AGENTS.md` counts as Codex's,
/// unless Cursor or opencode is in use, since they read it too.
pub fn detect_agents(repository: Option<&Path>, home: Option<&Path>) -> Vec<Agent> {
    let scopes = [repository.map(Scope::Repository), home.map(Scope::User)];
    let is_used = |agent| scopes.iter().flatten().any(|scope| scope.uses(agent));
    let agents_md_is_for_codex = repository.is_some_and(|root| root.join("AGENTS.md").exists())
        && !is_used(Agent::Cursor)
        && !is_used(Agent::Opencode);
    Agent::ALL
        .into_iter()
        .filter(|&agent| is_used(agent) || (agent == Agent::Codex && agents_md_is_for_codex))
        .collect()
}

const SERVER: Part = Part::JsonServer(ServersKey::McpServers);
const OPENCODE_SERVER: Part = Part::JsonServer(ServersKey::Mcp);
const CODEX_INSTRUCTIONS: &[&str] = &["AGENTS.override.md", "AGENTS.md"];
const CLAUDE_INSTRUCTIONS: &[&str] = &["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"];
/// Started in a subfolder, Claude Code reads this file at the root, and not `settings.json`. It runs a
/// hook that is in both once.
pub(super) const CLAUDE_LOCAL_SETTINGS: &str = ".claude/settings.local.json";
const OPENCODE_SETTINGS: &[&str] = &["opencode.jsonc", "opencode.json"];

impl Candidates {
    fn new(folder: &Path, names: &[&str], part: Part) -> Self {
        Self { paths: names.iter().map(|name| folder.join(name)).collect(), part }
    }
}

fn repository_candidates(root: &Path, agent: Agent) -> Vec<Candidates> {
    let file = |name, part| Candidates::new(root, &[name], part);
    let hooks = Part::Hooks(agent);
    match agent {
        Agent::Claude => vec![
            file("CLAUDE.md", Part::Instructions),
            file(".mcp.json", SERVER),
            file(".claude/settings.json", hooks),
            file(CLAUDE_LOCAL_SETTINGS, hooks),
        ],
        Agent::Codex => vec![
            Candidates::new(root, CODEX_INSTRUCTIONS, Part::Instructions),
            file(".codex/config.toml", Part::TomlServer),
            file(".codex/hooks.json", hooks),
        ],
        Agent::Gemini => vec![
            file("GEMINI.md", Part::Instructions),
            file(".gemini/settings.json", SERVER),
            file(".gemini/settings.json", hooks),
        ],
        Agent::Cursor => vec![
            file("AGENTS.md", Part::Instructions),
            file(".cursor/mcp.json", SERVER),
            file(".cursor/hooks.json", hooks),
        ],
        Agent::Copilot => vec![
            file(".github/copilot-instructions.md", Part::Instructions),
            file(".mcp.json", SERVER),
            file(".vscode/mcp.json", Part::JsonServer(ServersKey::Servers)),
            file(".github/hooks/aictx.json", hooks),
        ],
        Agent::Opencode => vec![
            file("AGENTS.md", Part::Instructions),
            Candidates::new(root, OPENCODE_SETTINGS, OPENCODE_SERVER),
            file(".opencode/plugins/aictx.js", Part::Plugin),
        ],
    }
}

fn user_candidates(home: &Path, agent: Agent) -> Vec<Candidates> {
    let folder = agent.user_folder(home);
    let file = |name, part| Candidates::new(&folder, &[name], part);
    let hooks = Part::Hooks(agent);
    match agent {
        Agent::Claude => {
            let state_folder = path_from_env("CLAUDE_CONFIG_DIR").unwrap_or(home.to_path_buf());
            vec![
                file("CLAUDE.md", Part::Instructions),
                file("settings.json", hooks),
                Candidates::new(&state_folder, &[".claude.json"], SERVER),
            ]
        }
        Agent::Codex => vec![
            Candidates::new(&folder, CODEX_INSTRUCTIONS, Part::Instructions),
            file("config.toml", Part::TomlServer),
            file("hooks.json", hooks),
        ],
        Agent::Gemini => vec![
            file("GEMINI.md", Part::Instructions),
            file("settings.json", SERVER),
            file("settings.json", hooks),
        ],
        Agent::Cursor => vec![file("mcp.json", SERVER), file("hooks.json", hooks)],
        Agent::Copilot => vec![
            file("copilot-instructions.md", Part::Instructions),
            file("mcp-config.json", SERVER),
            file("hooks/aictx.json", hooks),
        ],
        Agent::Opencode => vec![
            file("AGENTS.md", Part::Instructions),
            Candidates::new(&folder, OPENCODE_SETTINGS, OPENCODE_SERVER),
            file("plugins/aictx.js", Part::Plugin),
        ],
    }
}

/// Whether a `CLAUDE.md` includes `AGENTS.md`, which is then the file for the instructions.
fn imports_agents_md(claude_md: &Path) -> bool {
    fs::read_text(claude_md)
        .is_some_and(|text| text.lines().any(|line| line.trim() == "@AGENTS.md"))
}

/// Whether an instruction file has anything but our block.
fn has_own_instructions(file: &Path) -> bool {
    let content = fs::read(&path::resolve(file), limits::MESSAGE).unwrap_or_default();
    !Part::Instructions.edited(&content, Wanted::Absent).unwrap_or(content).trim_ascii().is_empty()
}
