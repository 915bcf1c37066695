//! How `HEAD` got from a baseline to now: which commits the caller made, and whether anything
//! else, such as a pull, moved it too.

use super::Baseline;
use super::history::Commit;
use crate::base::git::{Git, object_id};
use crate::base::{Result, fs};

/// How far back the reflog is read. Commits before that are not counted as the caller's.
const MOST_ENTRIES: &str = "--max-count=200";
const OWN_ACTIONS: [&str; 5] =
    ["commit:", "commit (amend)", "commit (initial)", "cherry-pick", "revert"];

/// What moved `HEAD`.
#[derive(Default)]
pub struct HeadMoves {
    /// The caller's commits.
    pub own: Vec<OwnCommit>,
    /// Whether work by others came in.
    pub foreign: bool,
    /// The other side of a merge that is not committed yet.
    pub merging: Option<String>,
}

/// A commit that the caller made.
pub struct OwnCommit {
    /// The commit that `HEAD` was on before it.
    pub before: Option<String>,
    pub id: String,
}

struct ReflogEntry<'a> {
    commit: &'a str,
    seconds: i64,
    action: &'a str,
}

impl HeadMoves {
    pub fn since(git: &Git, baseline: &Baseline, head: &str) -> Result<Self> {
        let first_id =
            |file| fs::read_text(&git.folder.join(file))?.split_whitespace().find_map(object_id);
        let merging = first_id("MERGE_HEAD").or_else(|| first_id("SQUASH_MSG"));
        let mut moves = Self { own: Vec::new(), foreign: merging.is_some(), merging };
        if baseline.commit.as_deref() == Some(head) {
            return Ok(moves);
        }
        let reflog = reflog(git)?;
        let entries: Vec<ReflogEntry> = reflog.lines().filter_map(entry).collect();
        if entries.is_empty() {
            return Self::by_author(git, baseline, head);
        }
        let entries_since_baseline =
            baseline.reflog_size.map_or(0, |size| git.reflog_entries_after(size));
        for (index, &ReflogEntry { commit, seconds, action }) in entries.iter().enumerate() {
            let was_there = baseline.commit.as_deref() == Some(commit);
            // Work on a branch often ends with a return to where it began, and a merge.
            if was_there && action.starts_with("checkout:") && index < entries_since_baseline {
                continue;
            }
            if was_there || seconds < baseline.time.seconds() {
                moves.foreign |= !was_there;
                break;
            }
            if is_own(action) {
                let before = entries.get(index + 1).map(|before| before.commit.to_owned());
                moves.own.push(OwnCommit { before, id: commit.to_owned() });
            } else {
                moves.foreign = true;
            }
        }
        Ok(moves)
    }

    /// Without a reflog, the caller's commits are those that carry the caller's address.
    fn by_author(git: &Git, baseline: &Baseline, head: &str) -> Result<Self> {
        let address = git.line(&["config", "user.email"]).unwrap_or_default();
        let since = format!("--since=@{}", baseline.time.seconds());
        let log = git.text(&[
            "log",
            "--no-merges",
            MOST_ENTRIES,
            &since,
            "--format=%H %P %ae",
            head,
            "--",
        ])?;
        let own = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            [commit, parent, author]
                if author == address && baseline.commit.as_deref() != Some(commit) =>
            {
                let before = (!parent.is_empty()).then(|| parent.to_owned());
                Some(OwnCommit { before, id: commit.to_owned() })
            }
            _ => None,
        };
        Ok(Self { own: log.lines().filter_map(own).collect(), foreign: true, merging: None })
    }
}

/// The commit at which a merge, a pull or a squash brought back a commit that the caller had made,
/// on another branch, since the baseline.
pub fn merge_of_own_work(git: &Git, baseline: &Baseline) -> Option<String> {
    let reflog = reflog(git).ok()?;
    let entries = reflog.lines().filter_map(entry);
    let entries = Vec::from_iter(entries.take_while(|it| it.seconds >= baseline.time.seconds()));
    entries.iter().enumerate().find_map(|(index, merge)| {
        let earlier = &entries[index + 1..];
        let own = earlier.iter().find(|entry| is_own(entry.action))?.commit;
        let is_merge = merge.action.starts_with("merge") || merge.action.starts_with("pull");
        let may_be_squash = merge.action.starts_with("commit:") && !is_own(earlier[0].action);
        let brings_it = (is_merge || may_be_squash)
            && baseline.commit.as_deref().is_none_or(|start| !git.is_ancestor(own, start))
            && !git.is_ancestor(own, earlier[0].commit)
            && (git.is_ancestor(own, merge.commit) || has_files_of(git, merge.commit, own));
        brings_it.then(|| merge.commit.to_owned())
    })
}

/// Whether one commit has each file that another changed, exactly as that one left it.
fn has_files_of(git: &Git, commit: &str, other: &str) -> bool {
    let parent = git.commit(&format!("{other}^"));
    let changed = git.changed_between(parent.as_deref(), other).unwrap_or_default();
    git.changed_between(Some(other), commit).is_ok_and(|differing| {
        !changed.is_empty() && !changed.iter().any(|path| differing.contains(path))
    })
}

/// The subjects of the latest commits that were made in this work tree, as a `Commit` has them.
pub fn own_subjects(git: &Git) -> Vec<String> {
    let reflog = reflog(git).unwrap_or_default();
    let own = reflog.lines().filter_map(entry).filter(|entry| is_own(entry.action));
    own.filter_map(|entry| Some(Commit::summarise(entry.action.split_once(": ")?.1))).collect()
}

fn is_own(action: &str) -> bool {
    let is_squash = action.starts_with("commit: Squashed commit of");
    !is_squash && OWN_ACTIONS.iter().any(|own| action.starts_with(own))
}

fn reflog(git: &Git) -> Result<String> {
    let format = "--format=%H%x00%gd%x00%gs";
    git.text(&["log", "--walk-reflogs", MOST_ENTRIES, "--date=unix", format, "HEAD", "--"])
}

/// Reads a line such as `abc␀HEAD@{1700000000}␀commit: Fix`.
fn entry(line: &str) -> Option<ReflogEntry<'_>> {
    let mut fields = line.split('\0');
    let commit = fields.next()?;
    let seconds = fields.next()?.rsplit_once('{')?.1.trim_end_matches('}').parse().ok()?;
    Some(ReflogEntry { commit, seconds, action: fields.next()? })
}
