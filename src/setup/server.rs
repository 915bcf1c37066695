//! The entry of our MCP server: whose one is, and Codex's, which is TOML.

use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::Profile;

/// Who wrote an entry named `aictx`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Entry {
    Ours(Profile),
    Python,
    /// It was written or changed by hand, and stays.
    Theirs,
}

impl Entry {
    pub fn of(entry: &Value) -> Self {
        let words = [&entry["command"], &entry["args"]]
            .map(|part| part.as_array().map_or(std::slice::from_ref(part), Vec::as_slice));
        let words = Vec::from_iter(words.into_iter().flatten().filter_map(Value::as_str));
        let is_plain = entry.as_object().is_some_and(|fields| {
            fields.keys().all(|key| ["type", "command", "args"].contains(&key.as_str()))
        });
        match words[..] {
            _ if entry["_aictx_managed"] == true => Self::Python,
            ["aictx", "mcp-server", "--repo", ".", "--profile", _, "--agent-id", ..] => {
                Self::Python
            }
            ["aictx", "mcp-server"] if is_plain => Self::Ours(Profile::Core),
            ["aictx", "mcp-server", "--profile", name] if is_plain => {
                Profile::named(name).map_or(Self::Theirs, Self::Ours)
            }
            _ => Self::Theirs,
        }
    }
}

pub fn arguments(asked: Option<Profile>, current: Option<Entry>) -> Vec<&'static str> {
    let kept = if let Some(Entry::Ours(profile)) = current { profile } else { Profile::Core };
    match asked.unwrap_or(kept) {
        Profile::Core => vec!["mcp-server"],
        other => vec!["mcp-server", "--profile", other.name()],
    }
}

/// As `json::set_server`, for `config.toml`.
pub fn set_in_toml(text: &str, profile: Option<Option<Profile>>) -> Result<String, String> {
    let parse = |text: &str| {
        text.parse::<DocumentMut>()
            .map_err(|cause| format!("is not valid TOML: {}", cause.message()))
    };
    parse(text)?;
    let text = without_python_lines(text);
    let mut document = parse(&text)?;
    let current =
        document.get("mcp_servers").and_then(|servers| servers.get("aictx")).map(|entry| {
            let plain = |item: &Item| match item.as_array() {
                Some(items) => json!(Vec::from_iter(items.iter().map(toml_edit::Value::as_str))),
                None => json!(item.as_str()),
            };
            let fields = entry.as_table_like().into_iter().flat_map(|table| table.iter());
            Entry::of(&fields.map(|(key, item)| (key, plain(item))).collect())
        });
    let is_right = |asked: Option<Profile>| matches!(current, Some(Entry::Ours(has)) if asked.is_none_or(|asked| asked == has));
    if current == Some(Entry::Theirs) || profile.map_or(current.is_none(), is_right) {
        return Ok(text);
    }
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(implicit.into());
    let servers = servers.as_table_like_mut().ok_or("has `mcp_servers` that are no table")?;
    let mut comments = String::new();
    match profile {
        Some(profile) => {
            let entry = servers.entry("aictx").or_insert(Table::new().into());
            (entry["command"], entry["args"]) =
                (value("aictx"), value(Array::from_iter(arguments(profile, current))));
        }
        // Comments above the table are not ours.
        None => {
            comments.extend(servers.remove("aictx").and_then(|old| {
                Some(old.as_table()?.decor().prefix()?.as_str()?.trim().to_owned())
            }))
        }
    }
    let new = document.to_string() + &if comments.is_empty() { comments } else { comments + "\n" };
    Ok(if text.contains("\r\n") { new.replace("\r\n", "\n").replace('\n', "\r\n") } else { new })
}

/// The Python tool's comments, and its setting that replaces Codex's own instructions.
fn without_python_lines(text: &str) -> String {
    let is_its = |line: &&str| {
        let is_comment =
            ["# <AICTX:", "# AICTX managed "].iter().any(|start| line.starts_with(start));
        is_comment
            || (line.starts_with("model_instructions_file") && line.contains("AICTX_Codex.md"))
    };
    text.split_inclusive('\n').filter(|line| !is_its(line)).collect()
}
