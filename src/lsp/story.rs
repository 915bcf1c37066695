//! Records told in full, for a hover or a window. A record's text never becomes markup.

use std::fmt::Write;

use crate::base::{Time, text};
use crate::evidence::history::Commit;
use crate::recall::Recalled;

const TEXT_BYTES: usize = 600;

const MOST_COMMITS: usize = 5;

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
            parts.push(format!("**Fixes and reverts here**\n\n{lines}"));
        }
        parts.join("\n---\n\n")
    }

    /// For a message, in which some editors turn `[text](target)` into a link all the same.
    pub fn plain(&self) -> String {
        let told = self.records.iter().map(|record| record.to_text(TEXT_BYTES));
        text::printable(&told.chain(self.commit_lines()).collect::<Vec<_>>().join("\n"))
            .replace("](", "] (")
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

fn one(recalled: &Recalled) -> String {
    let record = &recalled.record;
    let mut out = format!("**{}**\n\n{}", escape(&record.entry.summary), recalled.caption());
    let _ = match recalled.code_state() {
        Some("gone") => writeln!(out, " · its code is gone\n"),
        Some(state) => writeln!(out, " · code {state} since\n"),
        None => writeln!(out, "\n"),
    };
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
