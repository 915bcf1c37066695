//! A commit in the history of a file or a symbol.

use std::fmt::Write;

use crate::base::Time;
use crate::base::text::counted;
use crate::changes::history::Commit;

/// `why` prints no more than this. Its JSON has as many as `limit` asks for.
const MOST_PRINTED: usize = 10;

/// The history that `why` prints below the records. `commits` is one page out of `total`.
pub fn history(commits: &[Commit], total: usize, now: Time) -> String {
    if commits.is_empty() {
        return String::new();
    }
    let mut out = format!("\nHistory ({})\n", counted(total, "commit"));
    for Commit { id, time, summary, kind } in commits.iter().take(MOST_PRINTED) {
        let _ = writeln!(out, "  {id:.8} {:6} {summary}, {}", kind.name(), time.ago(now));
    }
    out
}

/// For a hover: `fix, 3 days ago: Keep the sign (0123abcd)`.
pub fn line(commit: &Commit, now: Time) -> String {
    let Commit { id, time, summary, kind } = commit;
    format!("{}, {}: {summary} ({id:.8})", kind.name(), time.ago(now))
}

/// For a card, whose label gives the kind: `Keep the sign (0123abcd, 3 days ago)`.
pub fn without_kind(commit: &Commit, now: Time) -> String {
    format!("{} ({:.8}, {})", commit.summary, commit.id, commit.time.ago(now))
}
