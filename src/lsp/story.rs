//! Records told in full, for a hover or a window. A record's text never becomes markup.

use std::fmt::Write;
use std::path::Path;

use serde_json::{Value, json};

use crate::base::{Time, text};
use crate::changes::history::Commit;
use crate::recall::Recalled;
use crate::store::Status;

const TEXT_BYTES: usize = 600;

const MOST_COMMITS: usize = 5;
const COMMITS_TITLE: &str = "Fixes and reverts here";

pub struct Story<'a> {
    pub records: Vec<Recalled>,
    /// How many records are left untold.
    pub more: usize,
    /// Fixes and reverts, the newest first.
    pub commits: Vec<&'a Commit>,
    pub now: Time,
}

impl Story<'_> {
    pub fn markdown(&self) -> String {
        let mut parts: Vec<String> = self.records.iter().map(one).collect();
        if self.more > 0 {
            parts.push(format!("{} more; `aictx why` lists them\n", self.more));
        }
        if !self.commits.is_empty() {
            let lines: String =
                self.commit_lines().map(|line| format!("- {}\n", escape(&line))).collect();
            parts.push(format!("**{COMMITS_TITLE}**\n\n{lines}"));
        }
        parts.join("\n---\n\n")
    }

    /// For a message, in which some editors turn `[text](target)` into a link all the same.
    pub fn plain(&self) -> String {
        let told = self.records.iter().map(|record| record.to_text(TEXT_BYTES));
        text::printable(&told.chain(self.commit_lines()).collect::<Vec<_>>().join("\n"))
            .replace("](", "] (")
    }

    /// For a plugin that draws its own window. Every text is one printable line, but for the diff.
    pub fn cards(&self, root: &Path) -> Vec<Value> {
        let fact = |commit: &&Commit| {
            let told =
                format!("{} ({:.8}, {})", commit.summary, commit.id, commit.time.ago(self.now));
            (commit.kind.name(), line(&told))
        };
        let facts: Vec<_> = self.commits.iter().take(MOST_COMMITS).map(fact).collect();
        let commits = (!facts.is_empty()).then(|| {
            json!({"title": COMMITS_TITLE, "caption": "from git's history", "facts": facts, "places": []})
        });
        self.records.iter().map(|recalled| card(recalled, root)).chain(commits).collect()
    }

    fn commit_lines(&self) -> impl Iterator<Item = String> {
        let line = |commit: &&Commit| {
            format!(
                "{}, {}: {} ({:.8})",
                commit.kind.name(),
                commit.time.ago(self.now),
                commit.summary,
                commit.id
            )
        };
        self.commits.iter().take(MOST_COMMITS).map(line)
    }
}

fn card(recalled: &Recalled, root: &Path) -> Value {
    let record = &recalled.record;
    let facts = recalled.facts().into_iter().map(|(label, value)| (label, line(&value)));
    let places = recalled.places.iter().map(|place| {
        let file = place.path.on_disk(root).filter(|_| !place.is_lost());
        let file = file.as_deref().map(Path::to_string_lossy);
        json!({"label": line(&place.to_string()), "file": file, "line": place.line})
    });
    json!({
        "id": record.id, "title": line(&record.latest.summary), "caption": caption(recalled),
        "facts": Vec::from_iter(facts), "places": Vec::from_iter(places),
        "diff": record.fix.as_ref().map_or("".into(), |fix| text::printable(&fix.excerpt)),
        "can_resolve": recalled.status.is_some_and(|status| status != Status::Resolved),
    })
}

fn caption(recalled: &Recalled) -> String {
    match recalled.code_state() {
        Some("gone") => format!("{} · its code is gone", recalled.caption()),
        Some(state) => format!("{} · code {state} since", recalled.caption()),
        None => recalled.caption(),
    }
}

fn one(recalled: &Recalled) -> String {
    let record = &recalled.record;
    let mut out = format!("**{}**\n\n{}\n\n", escape(&record.latest.summary), caption(recalled));
    for (label, value) in recalled.facts() {
        let _ = writeln!(out, "- {label}: {}", escape(&value));
    }
    for place in &recalled.places {
        let _ = writeln!(out, "- at {}", escape(&place.to_string()));
    }
    let _ = writeln!(out, "- id: {}", escape(&record.id));
    if let Some(excerpt) =
        record.fix.as_ref().map(|fix| text::printable(&fix.excerpt)).filter(|text| !text.is_empty())
    {
        // A fence longer than any run of backticks inside cannot be closed from there.
        let fence =
            "`".repeat(excerpt.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        let _ = writeln!(out, "\n{fence}diff\n{excerpt}\n{fence}");
    }
    out
}

fn line(text: &str) -> String {
    text::line(text, TEXT_BYTES)
}

fn escape(text: &str) -> String {
    text::markdown(text, TEXT_BYTES)
}

#[cfg(test)]
mod tests {
    use super::escape;

    #[test]
    fn text_stays_text() {
        assert_eq!(escape("parse_amount: 150 != -150"), "parse_amount: 150 != -150");
        assert_eq!(escape("![a](b)\n<img> `c` __d__"), r"!\[a\]\(b) \<img> \`c\` \_\_d\_\_");
    }
}
