//! Reports what is set up already. Nothing here writes.

use std::path::PathBuf;

use super::part::Part;
use super::scope::{Scope, Target};
use super::wanted::Wanted;
use crate::base::agent::Agent;
use crate::base::root::Root;
use crate::base::{fs, limits, path, platform};

/// A larger program cannot be the Python tool's launcher. On Windows that is a small program with the
/// script at its end.
const MOST_LAUNCHER_BYTES: usize = 256 << 10;

/// A part that was found in an agent's file.
pub struct InstalledPart {
    pub path: PathBuf,
    pub part: Part,
    /// Whether `init` would leave it as it is.
    pub is_current: bool,
}

pub fn installed_parts(scope: Scope, agent: Agent) -> Vec<InstalledPart> {
    let hiding = scope.hiding_instructions(agent);
    let hiding =
        hiding.map(|Target { path, part }| InstalledPart { path, part, is_current: false });
    scope.targets(agent).into_iter().filter_map(find_part).chain(hiding).collect()
}

fn find_part(Target { path, part }: Target) -> Option<InstalledPart> {
    let content = fs::read(&path::resolve(&path), limits::MESSAGE).ok()?;
    let is_current = part.edited(&content, Wanted::Present { profile: None }).ok()? == content;
    let is_installed = is_current || part.edited(&content, Wanted::Absent).ok()? != content;
    is_installed.then_some(InstalledPart { path, part, is_current })
}

/// The repository's and the user's files that name the MCP server, once for each agent that reads them.
pub fn files_with_server(root: &Root) -> Vec<PathBuf> {
    let scopes = [Some(Scope::Repository(&root.path)), root.home.as_deref().map(Scope::User)];
    let mut files = Vec::new();
    for scope in scopes.into_iter().flatten() {
        let parts = Agent::ALL.into_iter().flat_map(|agent| installed_parts(scope, agent));
        files.extend(parts.filter(|found| found.part.is_server()).map(|found| found.path));
    }
    files
}

/// Agents start `aictx` by its name. Says why that would not start this program, if it would not.
pub fn problem_with_path() -> Option<String> {
    let Some(found) = platform::find_program("aictx") else {
        return Some("no aictx is on PATH, so agents cannot start it".into());
    };
    let script = fs::read(&path::canonical(&found).ok()?, MOST_LAUNCHER_BYTES).ok()?;
    let is_python = (script.starts_with(b"#!") || script.starts_with(b"MZ"))
        && String::from_utf8_lossy(&script).contains("from aictx");
    is_python.then(|| format!("{} is first on PATH, and is the Python tool", found.display()))
}
