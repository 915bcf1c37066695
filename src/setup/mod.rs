//! Adds aictx to agents' instructions and settings, and removes it again.
//!
//! Start at [`Plan`] in `plan`. Every change is planned in memory first, so that it can be shown
//! before it is written, and so that a file that does not parse stays untouched.
//!
//! - `plan` works out the edits for some agents, and writes them.
//! - `scope` knows where each agent keeps its files, in a repository and in the home folder.
//! - `part` names the things that we add to those files, and picks the editor for each.
//! - `wanted` says whether a part is to be added or removed.
//! - `hooks` lists the hook entries of each agent, and `hook_command` writes their command lines.
//! - `server` describes the MCP server's entry, and tells ours from one that the user wrote.
//! - `profile` names the MCP server's sets of tools.
//! - `json` and `toml` edit settings files, and keep their comments and layout.
//! - `exclude` keeps the one file that is not for sharing out of git.
//! - `receipt` remembers what is needed to restore a file byte for byte.
//! - `installed` reports what is set up already.
//! - `shell` has the scripts with which a shell passes on its test runs.
//! - `clean` removes the store, its jobs and its blocks in git's files from a repository.

mod clean;
mod exclude;
mod hook_command;
mod hooks;
mod installed;
mod json;
mod part;
mod plan;
mod profile;
mod receipt;
mod scope;
mod server;
mod shell;
mod toml;
mod wanted;

pub use self::clean::CleanPlan;
pub use self::exclude::exclude_local_settings;
pub use self::installed::{InstalledPart, files_with_server, installed_parts, problem_with_path};
pub use self::part::Part;
pub use self::plan::{Action, Change, Plan};
pub use self::profile::Profile;
pub use self::scope::{Scope, detect_agents};
pub use self::shell::Shell;
