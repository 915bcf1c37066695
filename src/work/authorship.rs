//! Which edits are whose, when several agents and a person share one work tree.

use serde::{Deserialize, Serialize};

use super::conversation::{Conversation, keep};
use crate::base::platform::Stamp;
use crate::base::{RepoPath, Time, fs, hash};
use crate::changes::Changes;
use crate::map::{Source, Symbol};
use crate::workspace::Context;

const MOST_CLAIMS: usize = 300;
const MOST_MARKS: usize = 64;
const MOST_COMMANDS: usize = 64;
/// The clock that stamps files lags by up to a tick.
const TICK_MS: i64 = 12;

/// What a conversation is known to have written, and when it may have written more.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Traces {
    claims: Vec<Claim>,
    /// These times are by the clock that stamps files.
    turn_began: Option<Time>,
    last_event: Time,
    commands: Vec<(Time, Time)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Claim {
    pub path: RepoPath,
    time: Time,
    /// Hashes of the lines that it wrote.
    marks: Vec<u64>,
}

impl Claim {
    /// `written` pairs each text that was replaced with its replacement.
    pub fn new(context: &Context, path: RepoPath, written: &[(String, String)]) -> Self {
        let read = || fs::read_text(&context.on_disk(&path)?);
        let text = (!written.is_empty()).then(read).flatten().unwrap_or_default();
        let mut marks = Vec::new();
        for (old, new) in written.iter().filter(|(_, new)| !new.trim().is_empty()) {
            // An edit may replace part of a line.
            let Some(at) = text.find(new.trim()) else { continue };
            let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
            let lines = text[start..].lines().take(new.trim().lines().count());
            let kept = |line: &str| old.lines().any(|before| before.trim() == line.trim());
            marks.extend(
                lines
                    .filter(|line| line.trim().len() > 3 && !kept(line))
                    .map(mark)
                    .take(MOST_MARKS),
            );
        }
        Self { path, time: context.now, marks }
    }
}

fn mark(line: &str) -> u64 {
    hash::of(line.trim())
}

impl Traces {
    pub fn begin_turn(&mut self) {
        self.turn_began = Some(Time::real());
    }

    pub fn note_event(&mut self) {
        self.last_event = Time::real();
    }

    /// Notes a command that has just ended, and gives the time at which it began at the earliest.
    pub fn end_command(&mut self) -> Time {
        let began = Time(self.last_event.0 - TICK_MS);
        if self.last_event.is_known() {
            keep(&mut self.commands, (began, Time::real()), MOST_COMMANDS);
            return began;
        }
        Time::real()
    }

    pub fn claim(&mut self, mut claim: Claim) {
        if let Some(index) = self.claims.iter().position(|known| known.path == claim.path) {
            claim.marks.extend(self.claims.remove(index).marks);
            claim.marks.truncate(4 * MOST_MARKS);
        }
        self.claims.drain(..(self.claims.len() + 1).saturating_sub(MOST_CLAIMS));
        self.claims.push(claim);
    }

    fn claim_on(&self, path: &RepoPath, since: Time) -> Option<&Claim> {
        self.claims.iter().find(|claim| claim.path == *path && claim.time >= since)
    }

    /// How long its shortest command ran, of those during which a file changed.
    fn command_around(&self, changed: Time) -> Option<i64> {
        let around =
            self.commands.iter().filter(|(began, ended)| (*began..=*ended).contains(&changed));
        around.map(|(began, ended)| ended.0 - began.0).min()
    }
}

/// Takes out what other conversations wrote since `began`. With `turn_only`, it takes out too what
/// nobody is known to have written and is older than the turn: a person's edits between turns.
pub fn keep_own(
    context: &Context,
    own: &Conversation,
    began: Time,
    turn_only: bool,
    changes: &mut Changes,
) {
    let mut others = Conversation::all(context);
    others.retain(|other| other.owner != own.owner && other.touched >= began);
    let theirs = |path: &RepoPath| {
        Vec::from_iter(others.iter().filter_map(|other| other.traces.claim_on(path, began)))
    };
    let changed = |path: &RepoPath| {
        Stamp::read(&context.root.path.join(&**path)).map_or_else(Time::real, Stamp::changed)
    };
    let is_of_turn = |path: &RepoPath| {
        own.traces.turn_began.is_some_and(|began| changed(path).0 >= began.0 - TICK_MS)
    };
    let is_own_file = |path: &RepoPath| {
        let changed = changed(path);
        let ours = own.traces.command_around(changed).unwrap_or(i64::MAX);
        own.traces.claim_on(path, began).is_some()
            || (theirs(path).is_empty()
                && (is_of_turn(path) || !turn_only)
                && others
                    .iter()
                    .filter_map(|other| other.traces.command_around(changed))
                    .all(|span| span >= ours))
    };
    let is_own_symbol = |source: &Source, symbol: &Symbol| {
        let lines = source
            .text
            .lines()
            .take(symbol.last_line as usize)
            .skip(symbol.first_line as usize - 1);
        // In a file that this turn has left alone, what the last turn did not change is a person's.
        if let Some(draft) =
            own.task.draft.as_ref().filter(|_| turn_only && !is_of_turn(&source.path))
        {
            return draft
                .symbols
                .iter()
                .any(|(path, name)| *path == source.path && *name == symbol.qualified);
        }
        let wrote = |claim: &Claim| lines.clone().any(|line| claim.marks.contains(&mark(line)));
        !theirs(&source.path).into_iter().any(wrote)
            || own.traces.claim_on(&source.path, began).is_some_and(wrote)
    };
    changes.retain(is_own_file, is_own_symbol);
}
