//! The entry for our MCP server: what we write, and who wrote one that is already there.

use serde::Serialize;
use strum::IntoStaticStr;

use super::profile::Profile;

/// The name of the entry, and of the program that it starts.
pub const NAME: &str = "aictx";

/// The key under which a JSON settings file lists its MCP servers.
#[derive(Debug, Clone, Copy, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub enum ServersKey {
    /// Most agents use this one.
    McpServers,
    /// VS Code uses this one.
    Servers,
    /// opencode uses this one, with entries of a different shape.
    Mcp,
}

/// An entry for a JSON settings file.
#[derive(Serialize)]
#[serde(untagged)]
pub enum JsonEntry {
    Standard { command: &'static str, args: Vec<&'static str> },
    Opencode { r#type: &'static str, command: Vec<&'static str> },
}

impl JsonEntry {
    pub fn new(key: ServersKey, profile: Profile) -> Self {
        let args = arguments(profile);
        match key {
            ServersKey::McpServers | ServersKey::Servers => Self::Standard { command: NAME, args },
            ServersKey::Mcp => {
                Self::Opencode { r#type: "local", command: [vec![NAME], args].concat() }
            }
        }
    }
}

/// Who wrote an existing entry named `aictx`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Author {
    Aictx(Profile),
    PythonTool,
    /// The user wrote or changed it, so it is never touched.
    User,
}

impl Author {
    /// `keys` are those of the entry, and `words` are the strings of its `command` and `args`.
    pub fn identify(keys: &[&str], words: &[&str]) -> Self {
        let has_only_our_keys = keys.iter().all(|key| ["type", "command", "args"].contains(key));
        // The first release wrote no `--text`.
        let words = Vec::from_iter(words.iter().copied().filter(|word| *word != "--text"));
        match &words[..] {
            ["aictx", "mcp-server", "--repo", ".", "--profile", _, "--agent-id", ..] => {
                Self::PythonTool
            }
            ["aictx", "mcp-server"] if has_only_our_keys => Self::Aictx(Profile::Core),
            ["aictx", "mcp-server", "--profile", name] if has_only_our_keys => {
                Profile::named(name).map_or(Self::User, Self::Aictx)
            }
            _ => Self::User,
        }
    }
}

/// The profile that was asked for, else that of our existing entry, else `core`.
pub fn choose_profile(asked: Option<Profile>, existing: Option<Author>) -> Profile {
    match (asked, existing) {
        (Some(profile), _) | (None, Some(Author::Aictx(profile))) => profile,
        (None, _) => Profile::Core,
    }
}

pub fn arguments(profile: Profile) -> Vec<&'static str> {
    match profile {
        Profile::Core => vec!["mcp-server", "--text"],
        other => vec!["mcp-server", "--text", "--profile", other.name()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_with_any_addition_is_the_users() {
        let author =
            |keys: &[&str], line: &str| Author::identify(keys, &Vec::from_iter(line.split(' ')));
        let keys = ["command", "args"];
        assert_eq!(author(&keys, "aictx mcp-server"), Author::Aictx(Profile::Core));
        assert_eq!(author(&keys, "aictx mcp-server --profile full"), Author::Aictx(Profile::Full));
        assert_eq!(author(&keys, "aictx mcp-server --profile mine"), Author::User);
        assert_eq!(author(&["command", "args", "env"], "aictx mcp-server"), Author::User);
        assert_eq!(
            author(&keys, "aictx mcp-server --repo . --profile full --agent-id claude"),
            Author::PythonTool
        );
    }

    #[test]
    fn an_existing_profile_stays_unless_another_is_asked_for() {
        let existing = Some(Author::Aictx(Profile::Full));
        assert_eq!(choose_profile(None, existing), Profile::Full);
        assert_eq!(choose_profile(Some(Profile::Readonly), existing), Profile::Readonly);
        assert_eq!(choose_profile(None, Some(Author::PythonTool)), Profile::Core);
    }
}
