//! `/memory` in a chat: the `memory` operations, with the chat's session as their caller.

use serde_json::json;

use super::input::first_word;
use super::state::Chat;
use crate::base::{Error, Result};

/// How many records a list shows.
const SHOWN: usize = 20;

pub fn run(chat: &mut Chat, text: &str) -> Result<()> {
    let (name, parameters) = match first_word(text) {
        ("" | "list", "") => ("memory list", json!({"limit": SHOWN})),
        (verb @ ("add" | "save" | "show" | "forget" | "search"), "") => {
            let hint = "type /memory add TEXT, search TEXT, show ID or forget ID";
            return Err(Error::usage(format!("nothing follows /memory {verb}"), hint));
        }
        ("add" | "save", rest) => {
            let (scope, note) = match first_word(rest) {
                (flag @ ("--user" | "--session"), note) => (&flag[2..], note),
                ("--scope", rest) => first_word(rest),
                _ => ("repo", rest),
            };
            if scope == "session" {
                chat.session_for("chat")?;
            }
            ("memory add", json!({"text": note, "scope": scope}))
        }
        ("show", id) => ("memory show", json!({"id": id})),
        ("resolve", id) if id.contains("::") => ("memory resolve", json!({"id": id})),
        ("delete" | "remove" | "rm", id) if id.contains("::") => {
            ("memory forget", json!({"id": id}))
        }
        ("forget", id) => ("memory forget", json!({"id": id})),
        ("search", query) => ("memory search", json!({"query": query, "limit": SHOWN})),
        _ => ("memory search", json!({"query": text, "limit": SHOWN})),
    };
    chat.call(name, parameters)
}
