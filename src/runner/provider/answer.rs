//! What comes back from a provider, in the same form for all of them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::process::limited::End;

/// How many opening braces of an answer are tried as the start of a JSON object.
const MOST_BRACES: usize = 1000;

/// Something that a provider reports while it works.
#[derive(Debug, Clone, PartialEq)]
pub enum ProviderEvent {
    Text { text: String },
    Command { command: String, output: String, exit_code: Option<i32> },
    Edit { path: String },
}

/// The tokens and money that one or more calls took.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Includes the tokens that were read from a cache.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Zero unless the provider states it.
    pub cost_usd: f64,
}

impl Usage {
    pub fn add(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cost_usd += more.cost_usd;
    }
}

/// Why a call failed.
#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    pub message: String,
    /// True for a rate limit or an expired login, where another provider may still succeed.
    pub allows_fallback: bool,
}

impl Fault {
    pub(super) fn without_fallback(message: impl Into<String>) -> Self {
        Self { message: message.into(), allows_fallback: false }
    }
}

/// The result of one call.
pub struct Answer {
    pub end: End,
    /// The provider's last message.
    pub text: String,
    pub usage: Usage,
    /// The provider's own id of the conversation, with which a later call can resume it.
    pub conversation: Option<String>,
    /// `None` if the call succeeded.
    pub fault: Option<Fault>,
}

impl Answer {
    /// The last JSON object in the text that has this key. It may be in a code fence or among prose.
    pub fn object_with(&self, key: &str) -> Option<Value> {
        self.object_with_all(&[key])
    }

    /// The same for any number of keys.
    pub fn object_with_all(&self, keys: &[&str]) -> Option<Value> {
        last_object_with(&self.text, keys)
    }
}

fn last_object_with(text: &str, keys: &[&str]) -> Option<Value> {
    let mut found = None;
    let mut rest = text;
    for _ in 0..MOST_BRACES {
        let Some(start) = rest.find('{') else { break };
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        match values.next() {
            Some(Ok(object)) if keys.iter().all(|key| object.get(key).is_some()) => {
                found = Some(object);
                rest = &rest[start + values.byte_offset()..];
            }
            _ => rest = &rest[start + 1..],
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_object_with_the_key_counts() {
        let text = "First {\"verdict\": 1}, {oops, then\n```\n{\"verdict\": 2}\n``` {\"other\": 3}";
        assert_eq!(last_object_with(text, &["verdict"]).unwrap()["verdict"], 2);
        assert_eq!(last_object_with(text, &["verdict", "other"]), None);
        assert_eq!(last_object_with(text, &[]).unwrap()["other"], 3);
    }
}
