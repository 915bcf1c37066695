//! Putting aictx into agents' instructions and settings, and taking it out again. A plan is made in
//! memory first, so that it can be shown, and so that a file that does not parse stays untouched.

mod catalog;
pub mod clean;
mod json;
mod profile;
mod receipt;
mod server;

use std::path::{Path, PathBuf};

pub use self::catalog::Reach;
pub use self::profile::Profile;
use self::receipt::Receipts;
use crate::base::agent::Agent;
use crate::base::managed_block::{Edit, Markers};
use crate::base::{IoContext, Result, distinct, fs, limits, path};

const BLOCK: Markers = Markers { start: "<!-- AICTX:START -->", end: "<!-- AICTX:END -->" };
/// What the Python tool put above its block in a file of its own.
const PYTHON_HEADING: &str = "---\napplyTo: \"**/*\"\n---";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Part {
    Instructions,
    /// Under this key of a JSON file.
    Server(&'static str),
    TomlServer,
    Hooks(Agent),
    Plugin,
    /// A script of the Python tool.
    Leftover,
}

impl Part {
    pub fn name(self) -> &'static str {
        match self {
            Self::Instructions => "instructions",
            Self::Server(_) | Self::TomlServer => "MCP server",
            Self::Hooks(_) | Self::Plugin => "hooks",
            Self::Leftover => "the Python tool's",
        }
    }

    pub fn is_server(self) -> bool {
        matches!(self, Self::Server(_) | Self::TomlServer)
    }

    pub fn is_hooks(self) -> bool {
        matches!(self, Self::Hooks(_) | Self::Plugin)
    }

    /// The file with this part in it, or with `None` out of it. Nothing is an empty file.
    fn set(self, old: &[u8], wanted: Option<Option<Profile>>) -> Result<Vec<u8>, String> {
        let (mark, body) = old.split_at(if old.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 });
        let text = || str::from_utf8(body).map_err(|_| "is not UTF-8".to_owned());
        let new = match self {
            Self::Instructions => {
                let new = BLOCK.set(old, wanted.map(|_| catalog::INSTRUCTIONS))?;
                return Ok(if new != old && new.trim_ascii() == PYTHON_HEADING.as_bytes() {
                    Vec::new()
                } else {
                    new
                });
            }
            Self::Server(key) => json::edit(text()?, |root| json::set_server(root, key, wanted))?,
            Self::TomlServer => server::set_in_toml(text()?, wanted)?,
            Self::Hooks(agent) => {
                json::edit(text()?, |root| json::set_hooks(root, agent, wanted.is_some()))?
            }
            Self::Plugin
                if !old.is_empty()
                    && !old.starts_with(&catalog::OPENCODE_PLUGIN.as_bytes()[..26]) =>
            {
                return wanted.map_or(Ok(old.to_vec()), |_| Err("was not written by aictx".into()));
            }
            Self::Plugin => wanted.map_or("", |_| catalog::OPENCODE_PLUGIN).into(),
            Self::Leftover => String::new(),
        };
        Ok(if new.is_empty() && !body.is_empty() {
            Vec::new()
        } else {
            [mark, new.as_bytes()].concat()
        })
    }
}

/// The agents that the repository or the user has. An `AGENTS.md` that no other reads is Codex's.
pub fn detect(repository: Option<&Path>, home: Option<&Path>) -> Vec<Agent> {
    let reaches =
        Vec::from_iter(repository.map(Reach::Repository).into_iter().chain(home.map(Reach::User)));
    let has = |agent: &Agent| reaches.iter().any(|reach| reach.has(*agent));
    let is_unread = repository.is_some_and(|root| root.join("AGENTS.md").exists())
        && ![Agent::Cursor, Agent::Opencode].iter().any(has);
    Agent::ALL
        .into_iter()
        .filter(|agent| has(agent) || (*agent == Agent::Codex && is_unread))
        .collect()
}

pub struct Change {
    pub path: PathBuf,
    pub parts: Vec<Part>,
    pub edit: Edit,
}

pub struct Plan<'a> {
    reach: Reach<'a>,
    changes: Vec<Change>,
    /// Each file that is left as it is, and why.
    pub refused: Vec<(PathBuf, String)>,
    receipts: Receipts,
}

impl<'a> Plan<'a> {
    fn new(reach: Reach<'a>) -> Self {
        Self {
            receipts: Receipts::of(reach.base()),
            reach,
            changes: Vec::new(),
            refused: Vec::new(),
        }
    }

    /// With no profile, a server that is there keeps its own.
    pub fn set_up(
        reach: Reach<'a>,
        agents: &[Agent],
        is_wanted: impl Fn(Part) -> bool,
        profile: Option<Profile>,
    ) -> Self {
        let mut plan = Self::new(reach);
        for &agent in agents {
            let parts = Vec::from_iter(
                plan.reach.parts(agent, false).into_iter().filter(|(_, part)| is_wanted(*part)),
            );
            let refused = plan.refused.len();
            parts.iter().for_each(|(path, part)| plan.change(path, *part, Some(profile)));
            // The settings must have let go of a script before it is deleted.
            if plan.refused.len() == refused && parts.iter().any(|(_, part)| part.is_hooks()) {
                plan.reach
                    .leftovers(agent)
                    .iter()
                    .for_each(|(path, part)| plan.change(path, *part, None));
            }
        }
        for Change { path, parts, edit } in
            plan.changes.iter().filter(|change| change.edit.changes())
        {
            let strip = |text: &[u8]| {
                parts.iter().try_fold(text.to_vec(), |text, part| part.set(&text, None)).ok()
            };
            let relative =
                |path: &Path| path.strip_prefix(plan.reach.base()).unwrap_or(path).to_owned();
            match (&edit.old, edit.new.as_deref().and_then(strip)) {
                (Some(old), Some(stripped)) if strip(old).as_ref() == Some(old) => {
                    plan.receipts.note(relative(path), old, &stripped)
                }
                (None, _) => {
                    let existing = path.ancestors().find(|folder| folder.exists());
                    let is_empty = |folder: &&Path| {
                        folder.read_dir().is_ok_and(|mut entries| entries.next().is_none())
                    };
                    plan.receipts.folders.extend(existing.filter(is_empty).map(relative));
                }
                _ => {}
            }
        }
        plan
    }

    pub fn take_out(reach: Reach<'a>) -> Self {
        let mut plan = Self::new(reach);
        for agent in Agent::ALL {
            let parts = [plan.reach.parts(agent, true), plan.reach.leftovers(agent)].concat();
            // A file that never mentions us is none of our business, even if it is broken.
            let mentions = |path: &Path| {
                let text = fs::read(&path::resolve(path), limits::MESSAGE)
                    .unwrap_or_default()
                    .to_ascii_lowercase();
                memchr::memmem::find(&text, b"aictx").is_some()
            };
            parts
                .iter()
                .filter(|(path, _)| mentions(path))
                .for_each(|(path, part)| plan.change(path, *part, None));
        }
        for Change { path, edit, .. } in
            plan.changes.iter_mut().filter(|change| change.edit.changes())
        {
            let relative = path.strip_prefix(plan.reach.base()).unwrap_or(path);
            let original = plan.receipts.redeem(relative, edit.new.as_deref().unwrap_or_default());
            edit.new = original.or(edit.new.take());
        }
        plan
    }

    fn change(&mut self, named: &Path, part: Part, wanted: Option<Option<Profile>>) {
        let path = path::resolve(named);
        if let Err(fault) = self.try_change(&path, part, wanted) {
            self.refused.push((named.to_owned(), fault));
            self.refused = distinct(std::mem::take(&mut self.refused));
            self.changes.retain(|change| change.path != path);
        }
    }

    fn try_change(
        &mut self,
        path: &Path,
        part: Part,
        wanted: Option<Option<Profile>>,
    ) -> Result<(), String> {
        // A user's files may be links into their dot-files. A repository's links come from strangers.
        let is_astray = |root: &Path| {
            path.strip_prefix(root).map_or(true, |inner| inner.iter().any(|part| part == ".git"))
        };
        if matches!(self.reach, Reach::Repository(root) if is_astray(root)) {
            return Err("is a link that leads out of the work tree".into());
        }
        let index = self
            .changes
            .iter()
            .position(|change| change.path == path)
            .unwrap_or(self.changes.len());
        if index == self.changes.len() {
            let old = fs::read_if_present(path, limits::MESSAGE)
                .map_err(|cause| format!("cannot be read: {cause}"))?;
            self.changes.push(Change {
                path: path.into(),
                parts: Vec::new(),
                edit: Edit { new: old.clone(), old },
            });
        }
        let change = &mut self.changes[index];
        let before = change.edit.new.as_deref().unwrap_or_default();
        let after = part.set(before, wanted)?;
        if after != before {
            change.parts.push(part);
            change.edit.new = Some(after).filter(|after| !after.is_empty());
        }
        Ok(())
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.edit.changes())
    }

    pub fn apply(&self) -> Result<()> {
        let base = self.reach.base();
        if self.changes().next().is_some() {
            self.receipts.keep(base)?;
        }
        for Change { path, edit, .. } in self.changes() {
            let folder = fs::folder_of(path);
            std::fs::create_dir_all(folder).cannot("create", folder)?;
            edit.apply(path)?;
            let was_there =
                |folder: &Path| self.receipts.folders.iter().any(|kept| base.join(kept) == folder);
            let ours = folder.ancestors().take_while(|folder| {
                edit.new.is_none()
                    && *folder != base
                    && folder.starts_with(base)
                    && !was_there(folder)
            });
            // Only an empty folder can be removed.
            ours.for_each(|folder| drop(std::fs::remove_dir(folder)));
        }
        Ok(())
    }
}

/// The parts of an agent's set-up that are in place, each with whether it is as `init` writes it.
pub fn in_place(reach: &Reach, agent: Agent) -> Vec<(PathBuf, Part, bool)> {
    let examine = |(path, part): (PathBuf, Part)| {
        let old = fs::read(&path::resolve(&path), limits::MESSAGE).ok()?;
        let is_current = part.set(&old, Some(None)).ok()? == old;
        (is_current || part.set(&old, None).ok()? != old).then_some((path, part, is_current))
    };
    reach.parts(agent, false).into_iter().filter_map(examine).collect()
}
