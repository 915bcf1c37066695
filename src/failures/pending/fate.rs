//! Decides what has become of a pending change, from the work tree and from git. It writes nothing.

use itertools::Itertools;

use super::change::{PendingChange, Purpose, State, checked_out};
use super::commits::Versions;
use super::edit::FunctionEdit;
use crate::changes::history::{Commit, CommitKind};
use crate::failures::tested_code::Site;
use crate::workspace::Context;

/// What has happened to a change since it was last looked at.
pub enum Fate {
    /// Nothing, or nothing that can be seen from here.
    Waits,
    /// It is in the work tree, perhaps in another form.
    Uncommitted(Vec<FunctionEdit>),
    Committed {
        commit: Commit,
        edits: Vec<FunctionEdit>,
    },
    /// `replacement` is what stands in a fix's place, if its functions are not as they were.
    TakenBack {
        reason: String,
        replacement: Vec<FunctionEdit>,
    },
    /// Later work has rewritten it, and there is nothing more to say.
    Superseded,
}

/// An edit with its function on the disk, if that still exists.
struct Located<'a> {
    edit: &'a FunctionEdit,
    now: Option<Site>,
}

struct Inquiry<'a> {
    context: &'a Context<'a>,
    git: Option<&'a Versions<'a>>,
    change: &'a PendingChange,
    edits: Vec<Located<'a>>,
}

/// `git` is `None` where there is no commit.
pub fn of(context: &Context, git: Option<&Versions>, change: &PendingChange) -> Fate {
    let locate = |edit| Located { edit, now: Site::of_anchor(context, &edit.anchor) };
    let inquiry =
        Inquiry { context, git, change, edits: change.edits.iter().map(locate).collect() };
    match &change.state {
        State::Committed(commit) if context.has_commit(commit) => inquiry.after_commit(commit),
        State::TakenBack { .. } => inquiry.committed_unchanged().unwrap_or(Fate::Waits),
        State::Committed(_) | State::Uncommitted => inquiry.before_commit(),
    }
}

impl Located<'_> {
    /// The function in a revision, under its name of today or the one that it had.
    fn at(&self, git: &Versions, revision: &str) -> Option<Site> {
        let anchor = &self.edit.anchor;
        let by_new_name = self.now.as_ref().and_then(|now| {
            git.at(revision, now.path(), now.symbol().map(|symbol| symbol.qualified.as_str()))
        });
        by_new_name.or_else(|| git.at(revision, &anchor.path, anchor.symbol.as_deref()))
    }
}

impl Inquiry<'_> {
    fn remains_at(&self, git: &Versions, revision: &str) -> bool {
        self.edits
            .iter()
            .any(|it| it.at(git, revision).is_some_and(|site| it.edit.remains_in(&site)))
    }

    /// A commit stays a fix, whatever is done to its lines later, unless it is reverted.
    fn after_commit(&self, commit: &str) -> Fate {
        let Some((git, first)) = self.git.zip(self.edits.first()) else { return Fate::Waits };
        let later = git.since(Some(commit), &first.edit.anchor.path);
        let mut reverts = later.iter().filter(|it| it.kind == CommitKind::Revert);
        let undoes_it = |revert: &&Commit| {
            self.remains_at(git, &format!("{}^", revert.id)) && !self.remains_at(git, &revert.id)
        };
        match reverts.find(undoes_it).filter(|_| !self.remains_at(git, git.head)) {
            Some(revert) => {
                Fate::TakenBack { reason: git.reason_of(revert), replacement: Vec::new() }
            }
            None => Fate::Waits,
        }
    }

    fn before_commit(&self) -> Fate {
        if let Some(committed) =
            self.committed_unchanged().or_else(|| self.committed_in_other_form())
        {
            return committed;
        }
        let is_same_branch = self.change.seen_on == checked_out(self.context);
        let remains = |it: &Located| {
            it.now.as_ref().is_some_and(|now| {
                it.edit.ends_in(now) || (is_same_branch && it.edit.remains_in(now))
            })
        };
        if self.edits.iter().any(remains) {
            return Fate::Uncommitted(self.net_edits(|it| it.now.clone()));
        }
        // A function that cannot be found may be half typed, or on its way to another file.
        let is_unknown = |it: &Located| it.now.is_none() && !it.edit.is_new();
        if !is_same_branch || self.edits.iter().any(is_unknown) || self.is_put_aside() {
            return Fate::Waits;
        }
        let is_reverted =
            |it: &Located| it.now.as_ref().is_none_or(|now| it.edit.is_reverted_in(now));
        let reason = self.change.reason.clone();
        match self.change.purpose {
            Purpose::Work { .. } if reason.is_empty() && !self.edits.iter().all(is_reverted) => {
                Fate::Superseded
            }
            Purpose::Fix { .. } if !self.edits.iter().all(is_reverted) => {
                Fate::TakenBack { reason, replacement: self.net_edits(|it| it.now.clone()) }
            }
            _ => Fate::TakenBack { reason, replacement: Vec::new() },
        }
    }

    /// The first commit that has the most important function exactly as the change left it.
    fn committed_unchanged(&self) -> Option<Fate> {
        self.first_commit(|first, _, version| first.edit.ends_in(version))
    }

    /// The first commit that has some of the change, once nothing more of it is uncommitted.
    fn committed_in_other_form(&self) -> Option<Fate> {
        let git = self.git?;
        let is_clean = |it: &Located| {
            it.at(git, git.head).map(|it| it.body()) == it.now.as_ref().map(Site::body)
        };
        self.first_commit(|first, commit, version| {
            commit.time.seconds() >= self.change.time.seconds()
                && first.edit.remains_in(version)
                && is_clean(first)
        })
    }

    fn first_commit(&self, has_it: impl Fn(&Located, &Commit, &Site) -> bool) -> Option<Fate> {
        let git = self.git?;
        let first = self.edits.first()?;
        let path = first.now.as_ref().map_or(&first.edit.anchor.path, Site::path);
        let commits = git.since(self.change.base.as_deref(), path);
        let changed_version = |commit: &Commit| {
            let parent = first.at(git, &format!("{}^", commit.id));
            first
                .at(git, &commit.id)
                .filter(|version| parent.is_none_or(|it| it.body() != version.body()))
        };
        let found = commits.iter().position(|it| {
            changed_version(it).is_some_and(|version| has_it(first, it, &version))
        })?;
        // If a pull has rewritten the function since the user's own commit, the fix is still that one.
        let is_pulled = self.change.is_fix()
            && self.change.state == State::Uncommitted
            && !git.is_own(&commits[found]);
        let mut earlier = commits[..found].iter().rev().filter(|_| is_pulled);
        let own = earlier.find(|it| {
            git.is_own(it) && changed_version(it).is_some_and(|it| !first.edit.starts_from(&it))
        });
        let commit = own.unwrap_or(&commits[found]).clone();
        Some(Fate::Committed { edits: self.net_edits(|it| it.at(git, &commit.id)), commit })
    }

    /// Each edit as it ends in another version, without those that this version has undone.
    fn net_edits(&self, version: impl Fn(&Located) -> Option<Site>) -> Vec<FunctionEdit> {
        let net = |it: &Located| {
            let site = version(it).filter(|site| !it.edit.starts_from(site))?;
            Some(it.edit.ending_in(self.context, &site))
        };
        self.edits.iter().filter_map(net).collect_vec()
    }

    /// Whether the change is in a stash, or was committed on a branch that has been left since.
    fn is_put_aside(&self) -> bool {
        let is_kept = |git: &Versions, edit: &FunctionEdit| {
            let (path, symbol) = (&edit.anchor.path, edit.anchor.symbol.as_deref());
            let mut versions = git.stashed(path, symbol);
            versions.extend(git.on_other_branches(path, symbol, self.change.time));
            versions.iter().any(|version| edit.remains_in(version))
        };
        self.git.is_some_and(|git| self.edits.iter().any(|it| is_kept(git, it.edit)))
    }
}
