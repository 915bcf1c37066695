//! Edits our MCP server's entry in Codex's `config.toml`. Comments and layout stay as they are.

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};

use super::server;
use super::server::Author;
use super::wanted::Wanted;

/// Returns the text with the entry added or removed. An error says what is wrong with the file.
pub fn set_server(text: &str, wanted: Wanted) -> Result<String, String> {
    // A file that is broken stays untouched, even if only the Python tool's lines break it.
    parse(text)?;
    let text = without_python_lines(text);
    let mut document = parse(&text)?;
    let existing =
        document.get("mcp_servers").and_then(|servers| servers.get(server::NAME)).map(author);
    let new = match wanted {
        _ if existing == Some(Author::User) => return Ok(text),
        Wanted::Present { profile } => {
            let profile = server::choose_profile(profile, existing);
            if existing == Some(Author::Aictx(profile)) {
                return Ok(text);
            }
            let entry = servers(&mut document)?.entry(server::NAME).or_insert(Table::new().into());
            entry["command"] = value(server::NAME);
            entry["args"] = value(Array::from_iter(server::arguments(profile)));
            document.to_string()
        }
        Wanted::Absent if existing.is_none() => return Ok(text),
        Wanted::Absent => {
            let removed = servers(&mut document)?.remove(server::NAME);
            // Comments above the table are the user's, so they move to the end of the file.
            match removed.as_ref().and_then(comments_above) {
                Some(comments) => format!("{document}{comments}\n"),
                None => document.to_string(),
            }
        }
    };
    Ok(if text.contains("\r\n") { new.replace("\r\n", "\n").replace('\n', "\r\n") } else { new })
}

fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse::<DocumentMut>().map_err(|cause| format!("is not valid TOML: {}", cause.message()))
}

/// The table of all servers. A new one gets no header of its own.
fn servers(document: &mut DocumentMut) -> Result<&mut dyn TableLike, &'static str> {
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(implicit.into());
    servers.as_table_like_mut().ok_or("has an `mcp_servers` that is not a table")
}

fn author(entry: &Item) -> Author {
    let Some(table) = entry.as_table_like() else { return Author::User };
    let keys = Vec::from_iter(table.iter().map(|(key, _)| key));
    let mut words = Vec::new();
    for item in [table.get("command"), table.get("args")].into_iter().flatten() {
        match item.as_array() {
            Some(items) => words.extend(items.iter().filter_map(toml_edit::Value::as_str)),
            None => words.extend(item.as_str()),
        }
    }
    Author::identify(&keys, &words)
}

fn comments_above(entry: &Item) -> Option<&str> {
    let comments = entry.as_table()?.decor().prefix()?.as_str()?.trim();
    (!comments.is_empty()).then_some(comments)
}

/// Drops the Python tool's comments, and its setting that replaces Codex's own instructions.
fn without_python_lines(text: &str) -> String {
    let is_from_python = |line: &str| {
        line.starts_with("# <AICTX:")
            || line.starts_with("# AICTX managed ")
            || (line.starts_with("model_instructions_file") && line.contains("AICTX_Codex.md"))
    };
    text.split_inclusive('\n').filter(|line| !is_from_python(line)).collect()
}
