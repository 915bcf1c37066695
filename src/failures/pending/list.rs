//! The pending changes of this work tree, and bringing the records up to date with them.

use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::change::{PendingChange, Purpose, State, checked_out};
use super::commits::Versions;
use super::fate::{self, Fate};
use super::rows::{Batch, words_of};
use super::untested;
use crate::base::fs::ChecksummedFile;
use crate::base::platform::Stamp;
use crate::base::{RepoPath, Result, Time, limits, redact, text};
use crate::changes::history::{Commit, CommitKind};
use crate::store::{Anchor, FixKind};
use crate::workspace::Context;

const FILE: &str = "pending";
const MOST_CHANGES: usize = 64;
const DAY_MS: i64 = 86_400_000;
/// How long a change is followed. With no commits, any later edit would seem to take it back.
const FOLLOWED_MS: i64 = 30 * DAY_MS;
const FOLLOWED_IN_HEAD_MS: i64 = 365 * DAY_MS;
const FOLLOWED_WITHOUT_GIT_MS: i64 = DAY_MS / 2;
/// A reader does not wait longer for another process that is doing the same.
const READERS_WAIT: Duration = Duration::from_millis(500);
const WRITERS_WAIT: Duration = Duration::from_secs(10);

#[derive(Default, Serialize, Deserialize)]
struct Pending {
    /// `HEAD` at the last look.
    head: Option<String>,
    /// The stamps of the uncommitted changes' files at the last look.
    stamps: Vec<Option<Stamp>>,
    /// The oldest first.
    changes: Vec<PendingChange>,
}

impl ChecksummedFile for Pending {
    const LAYOUT: u64 = 2;
    const SURVIVES_COPYING: bool = true;
}

/// Looks at the pending changes, if `HEAD` or one of their files has changed. It writes nothing
/// otherwise. An error is only logged, since the records can be read without this.
pub fn follow(context: &Context) {
    follow_if(context, |pending| pending.stamps != pending.stamps_now(context));
}

/// The same only if `HEAD` has moved, for an editor, where files pass through many states.
pub fn follow_commits(context: &Context) {
    follow_if(context, |_| false);
}

fn follow_if(context: &Context, has_edits: impl Fn(&Pending) -> bool) {
    let is_due = |pending: &Pending| pending.head != context.head().commit || has_edits(pending);
    if context.store.load_local(FILE).is_some_and(|pending| is_due(&pending))
        && let Err(error) = update(context, READERS_WAIT, |_, _| Ok(()))
    {
        tracing::debug!("pending changes were not followed: {error}");
    }
}

/// Begins to follow these changes, and with them the open failures.
pub fn add(context: &Context, changes: Vec<PendingChange>) -> Result<()> {
    update(context, WRITERS_WAIT, |pending, _| {
        for change in changes {
            match pending.changes.iter_mut().find(|known| known.is_repeated_by(&change)) {
                Some(known) => {
                    known.claims.extend(change.claims);
                    if let (Purpose::Tried { records }, Purpose::Tried { records: more }) =
                        (&mut known.purpose, change.purpose)
                    {
                        *records = records.drain(..).chain(more).unique().collect();
                    }
                }
                None if change.edits.is_empty() => {}
                None => pending.changes.push(change),
            }
        }
        Ok(())
    })
}

/// Keeps a person's correction with what the caller has changed since a time.
pub fn note_correction(context: &Context, correction: &str, since: Time) -> Result<()> {
    if context.store.load_local::<Pending>(FILE).is_none() {
        return Ok(());
    }
    let reason = text::line(&redact::text(correction), limits::ECHO);
    update(context, WRITERS_WAIT, |pending, _| {
        let own =
            pending.changes.iter_mut().filter(|it| it.owner == context.owner() && it.time >= since);
        own.for_each(|change| change.reason = reason.clone());
        Ok(())
    })
}

/// Words the fixes since a time that no commit has worded yet.
pub fn word_fixes(context: &Context, summary: &str, since: Time) -> Result<()> {
    let is_meant = |change: &PendingChange| {
        change.is_fix() && change.time >= since && change.state == State::Uncommitted
    };
    if !context.store.load_local(FILE).is_some_and(|it: Pending| it.changes.iter().any(is_meant)) {
        return Ok(());
    }
    update(context, WRITERS_WAIT, |pending, batch| {
        for change in pending.changes.iter_mut().filter(|change| is_meant(change)) {
            batch.restate(change, context.now, |verdict| {
                verdict.fix.iter_mut().for_each(|fix| fix.summary = summary.into());
            })?;
        }
        Ok(())
    })
}

/// The main function of each fix since a time, the latest first.
pub fn fixed_since(context: &Context, since: Time) -> Vec<Anchor> {
    let pending: Pending = context.store.load_local(FILE).unwrap_or_default();
    let fixes = pending.changes.into_iter().rev().filter(|it| it.is_fix() && it.time >= since);
    let standing = fixes.filter(|change| !change.claims.is_empty());
    standing.filter_map(|change| Some(change.edits.first()?.anchor.clone())).collect()
}

/// Changes the list under its lock, looks at it, and appends the rows that follow.
fn update(
    context: &Context,
    wait: Duration,
    change: impl FnOnce(&mut Pending, &mut Batch) -> Result<()>,
) -> Result<()> {
    let _lock = context.store.lock_local(FILE, wait)?;
    let new = || Pending { head: context.head().commit.clone(), ..Pending::default() };
    let mut pending = context.store.load_local(FILE).unwrap_or_else(new);
    let mut batch = Batch { context, rows: Vec::new() };
    change(&mut pending, &mut batch)?;
    if !context.root.git.as_ref().is_some_and(|git| git.is_in_operation()) {
        pending.look(&mut batch)?;
    }
    context.store.append_unshared(&batch.rows)?;
    context.store.save_local(FILE, &pending)
}

impl Pending {
    fn stamps_now(&self, context: &Context) -> Vec<Option<Stamp>> {
        let uncommitted = self.changes.iter().filter(|change| change.state == State::Uncommitted);
        let paths = uncommitted.flat_map(|change| &change.edits).map(|edit| &edit.anchor.path);
        paths.map(|path| path.stamp(&context.root.path)).collect()
    }

    fn look(&mut self, batch: &mut Batch) -> Result<()> {
        let context = batch.context;
        let head = context.head().commit.as_deref();
        let git = context.root.git.as_ref().zip(head);
        let versions = git.map(|(git, head)| Versions::new(git, head));
        let has_moved = self.head.as_deref() != head;
        let moved: Vec<RepoPath> = match git.filter(|_| has_moved) {
            Some((git, head)) => {
                git.changed_between(self.head.as_deref(), head).unwrap_or_default()
            }
            None => Vec::new(),
        };
        let lifetime = if head.is_some() { FOLLOWED_MS } else { FOLLOWED_WITHOUT_GIT_MS };
        // An old change is looked at once more, since it may have been committed long ago.
        let is_old = |change: &PendingChange| {
            let age = context.now.0 - change.time.0;
            let is_in_head =
                || matches!(&change.state, State::Committed(commit) if context.has_commit(commit));
            age > lifetime && (age > FOLLOWED_IN_HEAD_MS || !is_in_head())
        };

        // Only a revert can end a committed change, and those up to the last look have been seen.
        let last_look = self.head.clone().filter(|last| has_moved && context.has_commit(last));
        let may_be_reverted = |change: &PendingChange| {
            let Some((git, last)) = versions.as_ref().zip(last_look.as_deref()) else {
                return true;
            };
            let paths = change.edits.first().map(|edit| &edit.anchor.path).into_iter();
            paths
                .flat_map(|path| git.since(Some(last), path))
                .any(|it| it.kind == CommitKind::Revert)
        };

        let mut kept = Vec::new();
        for mut change in std::mem::take(&mut self.changes) {
            let is_in_moved = change.edits.iter().any(|edit| moved.contains(&edit.anchor.path));
            let is_due = match &change.state {
                State::Uncommitted => head.is_some() || !is_old(&change),
                State::Committed(commit) => {
                    (has_moved && !context.has_commit(commit))
                        || (is_in_moved && may_be_reverted(&change))
                }
                State::TakenBack { .. } => is_in_moved,
            };
            let goes_on = !is_due || advance(batch, versions.as_ref(), &mut change)?;
            if goes_on && !is_old(&change) {
                kept.push(change);
            }
        }
        if let Some(versions) = versions.as_ref().filter(|_| !moved.is_empty()) {
            context.store.append_unshared(&std::mem::take(&mut batch.rows))?;
            kept.extend(untested::find(batch, versions, &moved)?);
        }
        kept.drain(..kept.len().saturating_sub(MOST_CHANGES));
        self.changes = kept;
        self.head = head.map(Into::into);
        self.stamps = self.stamps_now(context);
        Ok(())
    }
}

/// Brings one change up to date, and returns whether it is still to be followed. One look may find
/// several steps, such as a commit and then its revert.
fn advance(batch: &mut Batch, git: Option<&Versions>, change: &mut PendingChange) -> Result<bool> {
    let context = batch.context;
    for _ in 0..3 {
        match fate::of(context, git, change) {
            Fate::Waits => break,
            Fate::Superseded => return Ok(false),
            Fate::Uncommitted(edits) => {
                change.state = State::Uncommitted;
                change.seen_on = checked_out(context);
                // Any other change is remembered as it was tested.
                if change.is_fix() && !edits.is_empty() {
                    change.edits = edits;
                    batch.restate(change, context.now, |_| ())?;
                }
                break;
            }
            Fate::Committed { commit, edits } => {
                batch.restore(change)?;
                change.state = State::Committed(commit.id.clone());
                change.seen_on = checked_out(context);
                if change.is_fix() && !edits.is_empty() {
                    change.edits = edits;
                    word_by_commit(batch, git, change, &commit)?;
                }
            }
            Fate::TakenBack { reason, replacement } if replacement.is_empty() => {
                batch.take_back(change, &reason)?;
                break;
            }
            Fate::TakenBack { reason, replacement } => {
                batch.add_attempt(change, &reason)?;
                change.edits = replacement;
                change.state = State::Uncommitted;
                change.reason.clear();
            }
        }
    }
    Ok(true)
}

fn word_by_commit(
    batch: &mut Batch,
    git: Option<&Versions>,
    change: &mut PendingChange,
    commit: &Commit,
) -> Result<()> {
    let may_be_old_bug =
        change.purpose == Purpose::Fix { may_be_old_bug: true } && commit.kind == CommitKind::Fix;
    let anchor = &change.edits[0].anchor;
    let base = git.zip(change.base.as_ref()).filter(|_| may_be_old_bug);
    let committed =
        base.and_then(|(git, base)| git.at(base, &anchor.path, anchor.symbol.as_deref()));
    // A fix that brings a committed line back has mended the edit that removed it.
    let old_bug = committed.filter(|version| !change.edits[0].restores_lines_of(version));
    let is_old_bug = old_bug.is_some();
    if let Some(version) = old_bug {
        change.edits[0] = change.edits[0].clone().replacing(&version);
    }
    batch.restate(change, commit.time, |verdict| {
        let details = &mut verdict.fix_details;
        details.commit = commit.id.clone();
        if is_old_bug && details.kind == FixKind::Slip {
            details.kind = FixKind::Bug;
        }
        if let Some((fix, words)) = verdict.fix.as_mut().zip(words_of(commit)) {
            fix.summary = words;
        }
    })
}
