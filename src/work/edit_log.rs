//! The edits that one conversation is known to have made, and the times at which its commands may
//! have made more. `authorship` reads this to tell whose a change is.

use serde::{Deserialize, Serialize};

use super::recent::push_new;
use crate::base::{RepoPath, Time, fs, hash};
use crate::workspace::Context;

const MOST_FILES: usize = 300;
const MOST_LINES_OF_AN_EDIT: usize = 64;
const MOST_LINES_OF_A_FILE: usize = 256;
const MOST_COMMANDS: usize = 64;
/// The clock that gives files their times lags the real one by up to this much.
const TICK_MS: i64 = 12;

/// A conversation's edits and commands. Its times are real ones, since they are compared with those
/// of files.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct EditLog {
    edits: Vec<Edit>,
    turn_began: Option<Time>,
    last_event: Time,
    /// When each command began and ended.
    commands: Vec<(Time, Time)>,
}

/// A conversation's writes to one file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Edit {
    pub path: RepoPath,
    time: Time,
    /// The hashes of the lines that it wrote.
    lines: Vec<u64>,
}

impl Edit {
    /// `replacements` pairs each text that was replaced with its replacement. If there are any, this
    /// reads the file to find the whole lines.
    pub fn new(context: &Context, path: RepoPath, replacements: &[(String, String)]) -> Self {
        let read = || fs::read_text(&context.on_disk(&path)?);
        let text = (!replacements.is_empty()).then(read).flatten().unwrap_or_default();
        let lines = replacements.iter().flat_map(|(old, new)| written_lines(&text, old, new));
        Self { lines: lines.map(line_hash).collect(), path, time: context.now }
    }

    pub fn wrote(&self, line: &str) -> bool {
        self.lines.contains(&line_hash(line))
    }
}

/// The lines of `text` that came from replacing `old` with `new`. A very short line is left out,
/// since it is as likely to be another's.
fn written_lines<'a>(text: &'a str, old: &str, new: &str) -> Vec<&'a str> {
    let new = new.trim();
    let Some(at) = text.find(new).filter(|_| !new.is_empty()) else { return Vec::new() };
    // An edit may replace part of a line.
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    let was_there = |line: &str| old.lines().any(|before| before.trim() == line.trim());
    let lines = text[start..].lines().take(new.lines().count());
    let lines = lines.filter(|line| line.trim().len() > 3 && !was_there(line));
    lines.take(MOST_LINES_OF_AN_EDIT).collect()
}

fn line_hash(line: &str) -> u64 {
    hash::digest(line.trim())
}

impl EditLog {
    pub fn begin_turn(&mut self) {
        self.turn_began = Some(Time::real());
    }

    pub fn note_event(&mut self) {
        self.last_event = Time::real();
    }

    pub fn last_event(&self) -> Time {
        self.last_event
    }

    /// Notes a command that has just ended, and returns the earliest time at which it can have begun.
    pub fn end_command(&mut self) -> Time {
        if !self.last_event.is_known() {
            return Time::real();
        }
        let began = Time(self.last_event.0 - TICK_MS);
        push_new(&mut self.commands, (began, Time::real()), MOST_COMMANDS);
        began
    }

    /// Adds an edit, and merges into it an earlier one of the same file.
    pub fn add(&mut self, mut edit: Edit) {
        if let Some(index) = self.edits.iter().position(|known| known.path == edit.path) {
            edit.lines.extend(self.edits.remove(index).lines);
            edit.lines.truncate(MOST_LINES_OF_A_FILE);
        }
        self.edits.drain(..(self.edits.len() + 1).saturating_sub(MOST_FILES));
        self.edits.push(edit);
    }

    pub fn edit_since(&self, path: &RepoPath, since: Time) -> Option<&Edit> {
        self.edits.iter().find(|edit| edit.path == *path && edit.time >= since)
    }

    /// Whether a file's time of change lies in the current turn.
    pub fn is_in_turn(&self, changed: Time) -> bool {
        self.turn_began.is_some_and(|began| changed.0 >= began.0 - TICK_MS)
    }

    /// The milliseconds of the shortest command that was running at this time.
    pub fn shortest_command_at(&self, time: Time) -> Option<i64> {
        let running =
            self.commands.iter().filter(|(began, ended)| (*began..=*ended).contains(&time));
        running.map(|(began, ended)| ended.0 - began.0).min()
    }
}

#[cfg(test)]
mod tests {
    use super::written_lines;

    #[test]
    fn an_edit_wrote_the_whole_lines_that_it_changed() {
        let text = "def total(items):\n    price = sum(items)\n    return round(price)\n";
        assert_eq!(written_lines(text, "max", "sum"), ["    price = sum(items)"]);
        let old = "price = sum(items)\n    return price";
        let new = "price = sum(items)\n    return round(price)";
        assert_eq!(written_lines(text, old, new), ["    return round(price)"]);
        assert!(written_lines(text, "total", " ").is_empty());
        assert!(written_lines(text, "total", "not in the file").is_empty());
    }
}
