//! Records in full, for an editor's hover or for the window that a click on a lens opens.
//!
//! A record's text is always escaped, so it never becomes markup.

use std::fmt::Write;
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use super::record::Fact;
use super::{commit, record};
use crate::anchor::Place;
use crate::base::{Time, text};
use crate::changes::history::Commit;
use crate::recall::Recalled;
use crate::store::Status;

/// What an editor shows when it is asked for records that no longer exist.
pub const NOTHING: &str = "Nothing is on record here.";

const TEXT_BYTES: usize = 600;
const MOST_COMMITS: usize = 5;
/// A click on the lens that counts a function's fixes shows this many of them.
const MOST_COUNTED_FIXES: usize = 30;

/// The records and commits of one place in the code.
pub struct Details<'a> {
    pub records: Vec<Recalled>,
    /// How many more records the place has.
    pub left_out: usize,
    /// Fixes and reverts, the newest first.
    pub commits: Vec<&'a Commit>,
    /// Those of them that a lens counts, which are then listed apart.
    pub counted_fixes: Vec<&'a Commit>,
    pub now: Time,
}

/// Some commits under one title.
struct CommitList<'a> {
    title: String,
    commits: Vec<&'a Commit>,
}

/// For a plugin that draws its own window. Every text is one printable line, except the diff.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Card {
    Record {
        id: String,
        title: String,
        caption: String,
        facts: Vec<Fact>,
        places: Vec<CardPlace>,
        diff: String,
        can_resolve: bool,
        /// The id that resolves or forgets all the failures that the card stands for.
        incident: Option<String>,
        rerun: Option<Rerun>,
    },
    Commits {
        title: String,
        caption: &'static str,
        facts: Vec<Fact>,
        places: [CardPlace; 0],
    },
}

/// The command that runs a failure's tests again.
#[derive(Serialize)]
pub struct Rerun {
    pub command: String,
    /// An absolute path.
    pub folder: String,
    /// Whether it was run in this work tree. Any other came with a record, and must be shown first.
    pub ran_here: bool,
}

/// A place that a plugin can jump to, unless `file` is `None`.
#[derive(Serialize)]
pub struct CardPlace {
    label: String,
    file: Option<String>,
    line: u32,
}

impl Details<'_> {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.commits.is_empty()
    }

    pub fn markdown(&self) -> String {
        let mut parts: Vec<String> = self.records.iter().map(record_markdown).collect();
        if self.left_out > 0 {
            parts.push(record::more_at_symbol(self.left_out) + "\n");
        }
        for CommitList { title, commits } in self.commit_lists() {
            let item = |commit| format!("- {}\n", escape(&commit::line(commit, self.now)));
            parts.push(format!("**{title}**\n\n{}", commits.into_iter().map(item).join("")));
        }
        parts.join("\n---\n\n")
    }

    /// Some editors turn `[text](target)` into a link even in plain text, so that is broken up.
    pub fn plain_text(&self) -> String {
        let records = self.records.iter().map(|recalled| record::text(recalled, TEXT_BYTES));
        let commits = self.commit_lists().into_iter().flat_map(|list| list.commits);
        let commits = commits.map(|commit| commit::line(commit, self.now));
        text::printable(&records.chain(commits).join("\n")).replace("](", "] (")
    }

    /// One card for each record, and one for each list of commits. `root` is the repository's folder.
    pub fn cards(&self, root: &Path, rerun: impl Fn(&Recalled) -> Option<Rerun>) -> Vec<Card> {
        let mut cards =
            Vec::from_iter(self.records.iter().map(|it| record_card(it, root, rerun(it))));
        for CommitList { title, commits } in self.commit_lists() {
            let fact = |commit: &&Commit| {
                (commit.kind.name(), line(&commit::without_kind(commit, self.now)))
            };
            cards.push(Card::Commits {
                title,
                caption: "from git's history",
                facts: commits.iter().map(fact).collect(),
                places: [],
            });
        }
        cards
    }

    fn commit_lists(&self) -> Vec<CommitList<'_>> {
        let fixes = &self.counted_fixes;
        let counted = CommitList {
            title: format!("Fixed {} times in two years", fixes.len()),
            commits: fixes.iter().copied().take(MOST_COUNTED_FIXES).collect(),
        };
        let others = self.commits.iter().filter(|it| fixes.iter().all(|fix| fix.id != it.id));
        let title = match fixes.is_empty() {
            true => "Fixes and reverts here",
            false => "Other fixes and reverts here",
        };
        let others = CommitList {
            title: title.into(),
            commits: others.copied().take(MOST_COMMITS).collect(),
        };
        [counted, others].into_iter().filter(|list| !list.commits.is_empty()).collect()
    }
}

fn record_card(recalled: &Recalled, root: &Path, rerun: Option<Rerun>) -> Card {
    let place = |place: &Place| {
        let file = place.path.on_disk(root).filter(|_| !place.is_lost());
        let file = file.map(|file| file.to_string_lossy().into_owned());
        CardPlace { label: line(&place.to_string()), file, line: place.line }
    };
    let facts = record::facts(recalled).into_iter();
    Card::Record {
        id: recalled.record.id.clone(),
        title: line(&recalled.record.latest.summary),
        caption: record::editor_caption(recalled),
        facts: facts.map(|(label, value)| (label, line(&value))).collect(),
        places: recalled.places.iter().map(place).collect(),
        diff: printable_diff(recalled),
        can_resolve: recalled.status.is_some_and(|status| status != Status::Resolved),
        incident: recalled.record.incident().filter(|_| recalled.record.latest.failure.is_some()),
        rerun,
    }
}

fn record_markdown(recalled: &Recalled) -> String {
    let summary = escape(&recalled.record.latest.summary);
    let mut out = format!("**{summary}**\n\n{}\n\n", record::editor_caption(recalled));
    for (label, value) in record::facts(recalled) {
        let _ = writeln!(out, "- {label}: {}", escape(&value));
    }
    for place in &recalled.places {
        let _ = writeln!(out, "- at {}", escape(&place.to_string()));
    }
    let _ = writeln!(out, "- id: {}", escape(&recalled.record.id));
    let diff = printable_diff(recalled);
    if !diff.is_empty() {
        // The diff cannot close a fence that is longer than its own longest run of backticks.
        let longest_run = diff.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        let _ = writeln!(out, "\n{fence}diff\n{diff}\n{fence}");
    }
    out
}

fn printable_diff(recalled: &Recalled) -> String {
    let fix = recalled.record.fix.as_ref();
    fix.map(|fix| text::printable(&fix.excerpt).into_owned()).unwrap_or_default()
}

fn line(text: &str) -> String {
    text::line(text, TEXT_BYTES)
}

fn escape(text: &str) -> String {
    text::markdown(text, TEXT_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recall::samples::{recalled, record};
    use crate::store::{Fix, Kind};

    #[test]
    fn text_stays_text() {
        assert_eq!(escape("parse_amount: 150 != -150"), "parse_amount: 150 != -150");
        assert_eq!(escape("![a](b)\n<img> `c` __d__"), r"!\[a\]\(b) \<img> \`c\` \_\_d\_\_");
    }

    #[test]
    fn a_diff_cannot_close_its_fence() {
        let mut failure = record(Kind::Failure, "a", "boom");
        failure.fix = Some(Fix { excerpt: "+```".into(), ..Fix::default() });
        assert_eq!(
            record_markdown(&recalled(failure, Vec::new())),
            "**boom**\n\nfailure, open, 2 days ago\n\n- id: failure::a\n\n````diff\n+```\n````\n"
        );
    }
}
