//! The things that aictx adds to an agent's files, and the edit that adds or removes each.

use super::server::ServersKey;
use super::wanted::Wanted;
use super::{json, toml};
use crate::base::agent::Agent;
use crate::base::managed_block::Markers;

/// The text for an agent's instructions file. Keep it under 15 lines with its markers.
const INSTRUCTIONS: &str = include_str!("instructions.md");
const INSTRUCTIONS_BLOCK: Markers =
    Markers { start: "<!-- AICTX:START -->", end: "<!-- AICTX:END -->" };
/// The front matter that the Python tool put above its block in files that it created.
const PYTHON_FRONT_MATTER: &str = "---\napplyTo: \"**/*\"\n---";
const OPENCODE_PLUGIN: &str = include_str!("opencode.js");
/// How every version of the plugin starts.
const PLUGIN_SIGNATURE: &str = "// Written by `aictx init`";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// One thing of ours in an agent's file. A file may hold several.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Part {
    /// A marked block in a Markdown file.
    Instructions,
    /// The MCP server's entry in a JSON file.
    JsonServer(ServersKey),
    /// The MCP server's entry in Codex's `config.toml`.
    TomlServer,
    /// Hook entries in a JSON file.
    Hooks(Agent),
    /// The whole plugin file that opencode has in place of hooks.
    Plugin,
    /// A whole file that the Python tool wrote. It is only ever removed.
    PythonFile,
}

impl Part {
    pub fn name(self) -> &'static str {
        match self {
            Self::Instructions => "instructions",
            Self::JsonServer(_) | Self::TomlServer => "MCP server",
            Self::Hooks(_) | Self::Plugin => "hooks",
            Self::PythonFile => "the Python tool's",
        }
    }

    pub fn is_server(self) -> bool {
        matches!(self, Self::JsonServer(_) | Self::TomlServer)
    }

    pub fn is_hooks(self) -> bool {
        matches!(self, Self::Hooks(_) | Self::Plugin)
    }

    /// Returns a file's content with this part added or removed. Empty content stands for no file.
    /// An error says what is wrong with the file, in words that can follow its name.
    pub(super) fn edited(self, old: &[u8], wanted: Wanted) -> Result<Vec<u8>, String> {
        let body = old.strip_prefix(BYTE_ORDER_MARK).unwrap_or(old);
        let byte_order_mark = &old[..old.len() - body.len()];
        let text = || str::from_utf8(body).map_err(|_| "is not UTF-8".to_owned());
        let new = match self {
            Self::Instructions => return edit_instructions(old, wanted),
            Self::Plugin => return edit_plugin(old, wanted),
            Self::JsonServer(key) => json::set_server(text()?, key, wanted)?,
            Self::TomlServer => toml::set_server(text()?, wanted)?,
            Self::Hooks(agent) => json::set_hooks(text()?, agent, wanted)?,
            Self::PythonFile => String::new(),
        };
        if new.is_empty() && !body.is_empty() {
            return Ok(Vec::new());
        }
        Ok([byte_order_mark, new.as_bytes()].concat())
    }
}

fn edit_instructions(old: &[u8], wanted: Wanted) -> Result<Vec<u8>, String> {
    let new = INSTRUCTIONS_BLOCK.set(old, wanted.is_present().then_some(INSTRUCTIONS))?;
    let only_front_matter_is_left =
        new != old && new.trim_ascii() == PYTHON_FRONT_MATTER.as_bytes();
    Ok(if only_front_matter_is_left { Vec::new() } else { new })
}

fn edit_plugin(old: &[u8], wanted: Wanted) -> Result<Vec<u8>, String> {
    let is_ours = old.is_empty() || old.starts_with(PLUGIN_SIGNATURE.as_bytes());
    match wanted {
        // Git may have checked it out with Windows' line ends.
        Wanted::Present { .. }
            if String::from_utf8_lossy(old).lines().eq(OPENCODE_PLUGIN.lines()) =>
        {
            Ok(old.to_vec())
        }
        Wanted::Present { .. } if is_ours => Ok(OPENCODE_PLUGIN.into()),
        Wanted::Present { .. } => Err("was not written by aictx".into()),
        Wanted::Absent if is_ours => Ok(Vec::new()),
        Wanted::Absent => Ok(old.to_vec()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRESENT: Wanted = Wanted::Present { profile: None };

    #[test]
    fn only_our_own_plugin_is_replaced_or_removed() {
        let ours = Part::Plugin.edited(b"", PRESENT).unwrap();
        assert_eq!(Part::Plugin.edited(&ours, Wanted::Absent).unwrap(), b"");
        let checked_out = String::from_utf8(ours).unwrap().replace('\n', "\r\n").into_bytes();
        assert_eq!(Part::Plugin.edited(&checked_out, PRESENT).unwrap(), checked_out);
        assert_eq!(Part::Plugin.edited(b"mine", Wanted::Absent).unwrap(), b"mine");
        assert_eq!(Part::Plugin.edited(b"mine", PRESENT).unwrap_err(), "was not written by aictx");
    }

    #[test]
    fn a_byte_order_mark_stays_until_the_file_is_empty() {
        let part = Part::JsonServer(ServersKey::McpServers);
        let added = part.edited("\u{feff}{}".as_bytes(), PRESENT).unwrap();
        assert!(added.starts_with(BYTE_ORDER_MARK));
        assert_eq!(part.edited(&added, Wanted::Absent).unwrap(), b"");
    }
}
