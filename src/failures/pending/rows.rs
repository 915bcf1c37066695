//! The rows that follow from a change's fate: a fix in new words, an attempt, or a withdrawal.

use itertools::Itertools;

use super::change::{PendingChange, Purpose, RowId, State};
use super::edit::FunctionEdit;
use crate::base::{Result, Time, hash, words};
use crate::changes::history::Commit;
use crate::store::fold::verdicts_of_kind;
use crate::store::{
    Anchor, Attempt, Body, Fix, Kind, MOST_ANCHORS, Occurrence, OccurrenceSource, Row, Verdict,
    VerdictKind, attempt_note_id,
};
use crate::workspace::Context;

/// A subject of only these words says nothing of a fix.
const EMPTY_WORDS: &[&str] = &[
    "wip", "fix", "fixes", "fixed", "fixup", "update", "updates", "changes", "tmp", "temp", "save",
    "x", "it",
];

/// A resolution whose fix is these edits, at these anchors.
pub fn fix_verdict(anchors: Vec<Anchor>, edits: &[FunctionEdit], only_adds: bool) -> Verdict {
    let mut fix = Fix {
        files: anchors.iter().map(|anchor| anchor.path.clone()).unique().collect(),
        symbols: anchors.iter().filter_map(|anchor| anchor.symbol.clone()).unique().collect(),
        excerpt: edits.first().map(FunctionEdit::excerpt).unwrap_or_default(),
        summary: String::new(),
    };
    fix.summary = fix.default_summary(only_adds);
    let diff = FunctionEdit::diff_of(edits, &fix.excerpt);
    let mut verdict = Verdict::resolved(fix, anchors);
    verdict.fix_details.diff = diff;
    verdict.fix_details.patches = edits.iter().map(FunctionEdit::patch).collect();
    verdict
}

/// The same for a fix that these edits describe in full.
pub fn fix_of(edits: &[FunctionEdit]) -> Verdict {
    let anchors = edits.iter().map(|edit| edit.anchor.clone()).collect();
    fix_verdict(anchors, edits, edits.iter().all(FunctionEdit::is_new))
}

/// A commit's subject as the words of a fix, unless it says nothing.
pub fn words_of(commit: &Commit) -> Option<String> {
    let mut subject = commit.summary.as_str();
    while let Some(rest) =
        ["fixup! ", "squash! ", "amend! "].iter().find_map(|it| subject.strip_prefix(it))
    {
        subject = rest;
    }
    let says_nothing =
        |word: &str| EMPTY_WORDS.iter().any(|empty| word.eq_ignore_ascii_case(empty));
    (!words::names(subject).all(says_nothing)).then(|| subject.to_owned())
}

/// The rows of one look at the pending changes. They are appended together.
pub struct Batch<'a> {
    pub context: &'a Context<'a>,
    pub rows: Vec<Row>,
}

impl Batch<'_> {
    /// Replaces each verdict of a fix with one for its edits as they are now. `adjust` sees the new
    /// verdict, which has the old one's words and kind.
    pub fn restate(
        &mut self,
        change: &mut PendingChange,
        time: Time,
        adjust: impl Fn(&mut Verdict),
    ) -> Result<()> {
        let mut kept = Vec::new();
        for old in self.standing(&change.claims)? {
            let Some(before) = old.verdict() else {
                kept.push(old);
                continue;
            };
            let mut verdict = Verdict {
                kind: before.kind,
                covers: before.covers.clone(),
                ..fix_of(&change.edits)
            };
            verdict.fix_details.kind = before.fix_details.kind;
            if let Some((fix, worded)) =
                verdict.fix.as_mut().zip(before.fix.as_ref().filter(|it| it.is_worded()))
            {
                fix.summary = worded.summary.clone();
            }
            adjust(&mut verdict);
            if verdict == *before {
                kept.push(old);
                continue;
            }
            // A release that knows no withdrawals takes the later verdict.
            let time = time.min(self.context.now).max(Time(old.time.0 + 1));
            let new = Row::new(old.record.clone(), time, Body::Verdict(verdict.into()));
            self.cancel(&old);
            self.rows.push(new.clone());
            kept.push(new);
        }
        change.claims = RowId::of_all(&kept);
        Ok(())
    }

    /// Withdraws what was claimed of a change, and records it as an attempt.
    pub fn take_back(&mut self, change: &mut PendingChange, reason: &str) -> Result<()> {
        let claims = self.standing(&change.claims)?;
        let is_forgotten = claims.is_empty() && !change.claims.is_empty();
        let attempts = if is_forgotten { Vec::new() } else { self.add_attempt(change, reason)? };
        change.claims.clear();
        claims.iter().for_each(|claim| self.cancel(claim));
        change.state = State::TakenBack { claims, attempts };
        Ok(())
    }

    /// Undoes `take_back`, if that was done.
    pub fn restore(&mut self, change: &mut PendingChange) -> Result<()> {
        let State::TakenBack { claims, attempts } = &change.state else { return Ok(()) };
        self.standing(attempts)?.iter().for_each(|attempt| self.cancel(attempt));
        let copies =
            claims.iter().map(|row| Row { id: hash::random_id(), ..row.clone() }).collect_vec();
        change.claims = RowId::of_all(&copies);
        self.rows.extend(copies);
        Ok(())
    }

    /// An attempt goes on the failures that it was made against, or on a note for its task.
    pub fn add_attempt(&mut self, change: &PendingChange, reason: &str) -> Result<Vec<RowId>> {
        let edits = change.edits.iter().filter(|edit| !edit.only_debugs()).collect_vec();
        let Some(first) = edits.first() else { return Ok(Vec::new()) };
        let excerpt = first.excerpt();
        let attempt = Attempt {
            time: change.time,
            diff: FunctionEdit::diff_of(edits.iter().copied(), &excerpt),
            excerpt,
            reason: reason.into(),
            still_failed: matches!(change.purpose, Purpose::Tried { .. }),
            patches: edits.iter().take(MOST_ANCHORS).map(|edit| edit.patch()).collect(),
        };
        let start = self.rows.len();
        let records = match &change.purpose {
            Purpose::Tried { records } => records.clone(),
            Purpose::Fix { .. } => {
                change.claims.iter().map(|it| it.record.clone()).unique().collect()
            }
            Purpose::Work { goal } => vec![self.add_note(goal, &edits)?],
        };
        for record in records {
            let mut rows = self.rows_of(&record)?;
            rows.retain(|row| row.occurrence().is_some());
            let covers = rows.iter().max_by_key(|row| row.time).map(|row| row.id.clone());
            let verdict = Verdict {
                covers: Vec::from_iter(covers),
                attempt: Some(attempt.clone()),
                ..Verdict::new(VerdictKind::Attempted)
            };
            if !verdict.covers.is_empty() {
                self.rows.push(Row::new(record, self.context.now, Body::Verdict(verdict.into())));
            }
        }
        Ok(RowId::of_all(&self.rows[start..]))
    }

    /// Returns the note's id, which is the same for all the attempts of one goal.
    fn add_note(&mut self, goal: &str, edits: &[&FunctionEdit]) -> Result<String> {
        let id = attempt_note_id(goal);
        let anchors = edits.iter().take(MOST_ANCHORS).map(|edit| edit.anchor.clone()).collect_vec();
        let note = Occurrence {
            kind: Kind::Note,
            summary: format!("Tried and taken back: {goal}"),
            source: OccurrenceSource::Hook,
            origin: self.context.origin()?,
            files: anchors.iter().map(|anchor| anchor.path.clone()).unique().collect(),
            anchors,
            ..Occurrence::default()
        };
        self.rows.push(Row::new(id.clone(), self.context.now, Body::Occurrence(note.into())));
        Ok(id)
    }

    /// A verdict is withdrawn, and an occurrence is forgotten.
    fn cancel(&mut self, row: &Row) {
        let kind =
            if row.verdict().is_some() { VerdictKind::Withdrawn } else { VerdictKind::Forgotten };
        let verdict = Verdict { covers: vec![row.id.clone()], ..Verdict::new(kind) };
        self.rows.push(Row::new(
            row.record.clone(),
            self.context.now,
            Body::Verdict(verdict.into()),
        ));
    }

    /// The rows among these that have been neither withdrawn nor forgotten.
    fn standing(&self, ids: &[RowId]) -> Result<Vec<Row>> {
        let mut found = Vec::new();
        for id in ids {
            let rows = self.rows_of(&id.record)?;
            let cancelled = [VerdictKind::Withdrawn, VerdictKind::Forgotten]
                .map(|kind| verdicts_of_kind(&rows, kind));
            let cancelled =
                cancelled.into_iter().flatten().flat_map(|(_, it)| &it.covers).collect_vec();
            let is_of_nothing = |it: &Verdict| it.covers.iter().all(|id| cancelled.contains(&id));
            let stands = |row: &&Row| {
                !cancelled.contains(&&row.id) && !row.verdict().is_some_and(is_of_nothing)
            };
            found.extend(rows.iter().find(|row| row.id == id.row).filter(stands).cloned());
        }
        Ok(found)
    }

    fn rows_of(&self, record: &str) -> Result<Vec<Row>> {
        let mut rows = self.context.read(|store| store.rows(record))?;
        rows.extend(self.rows.iter().filter(|row| row.record == record).cloned());
        Ok(rows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_words_a_fix_only_if_it_says_something() {
        let words = |subject: &str| words_of(&Commit::parse(&format!("abc 1 {subject}")).unwrap());
        assert_eq!(words("fixup! fixup! Keep the sign").as_deref(), Some("Keep the sign"));
        assert_eq!([words("WIP"), words("fix it."), words("")], [None, None, None]);
    }
}
