//! A file's commits and their hunks, from one `git log`.

use std::ops::Range;

use super::commit::Commit;
use crate::base::git::Git;
use crate::base::{RepoPath, Result};

const MOST_COMMITS: &str = "--max-count=2000";

/// What one commit did to the file.
pub struct Patch {
    pub commit: Commit,
    /// Both are empty for a commit that only renamed the file.
    pub old_blob: String,
    pub new_blob: String,
    pub hunks: Vec<Hunk>,
}

/// The zero-based lines that were replaced, and those that replaced them.
pub struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
    /// Whether it only removes lines, the first of them indented.
    removes_inner_lines: bool,
}

impl Hunk {
    /// Whether it changes these new lines. A removal at their very end counts only if it was
    /// indented, since it is otherwise the removal of the next symbol.
    pub fn touches(&self, span: &Range<u32>) -> bool {
        match self.new.is_empty() {
            _ if span.is_empty() => false,
            true => {
                span.start < self.new.start
                    && (self.new.start < span.end
                        || self.new.start == span.end && self.removes_inner_lines)
            }
            false => self.new.start < span.end && span.start < self.new.end,
        }
    }
}

/// Runs `git log` for one file. The newest commit is first.
pub fn patches(git: &Git, head: &str, path: &RepoPath) -> Result<Vec<Patch>> {
    let format = format!("--format=%x00{}", Commit::FORMAT);
    let options = [
        "log",
        "--follow",
        "--patch",
        "--unified=0",
        "--inter-hunk-context=0",
        "--full-index",
        "--no-color",
        "--no-ext-diff",
        "--no-textconv",
        "--no-notes",
        "--root",
        &format,
        MOST_COMMITS,
    ];
    let log = git.text(&[&options[..], &[head, "--", path]].concat())?;
    Ok(log.split("\n\0").filter_map(patch).collect())
}

/// The same commits without their patches. This needs no version of the file, so it ends at a rename.
pub fn commits(git: &Git, head: &str, path: &RepoPath) -> Result<Vec<Commit>> {
    let format = format!("--format={}", Commit::FORMAT);
    let log =
        git.text(&["log", "--no-merges", "--no-notes", &format, MOST_COMMITS, head, "--", path])?;
    Ok(log.lines().filter_map(Commit::parse).collect())
}

fn patch(entry: &str) -> Option<Patch> {
    let mut lines = entry.trim_start_matches('\0').split('\n').peekable();
    let commit = Commit::parse(lines.next()?)?;
    let mut patch =
        Patch { commit, old_blob: String::new(), new_blob: String::new(), hunks: Vec::new() };
    while let Some(line) = lines.next() {
        if let Some((old, new)) =
            line.strip_prefix("index ").and_then(|ids| ids.split(' ').next()?.split_once(".."))
        {
            (patch.old_blob, patch.new_blob) = (old.into(), new.into());
        } else if let Some((old, rest)) =
            line.strip_prefix("@@ -").and_then(|ranges| ranges.split_once(" +"))
        {
            let first = lines.peek().and_then(|line| line.strip_prefix('-')).unwrap_or("");
            let removes_inner_lines = first.starts_with([' ', '\t']) && !first.trim().is_empty();
            patch.hunks.push(Hunk {
                old: range(old)?,
                new: range(rest.split(' ').next()?)?,
                removes_inner_lines,
            });
        }
    }
    Some(patch)
}

/// `3,2` is two lines from the third; `3,0` is the place after the third.
fn range(text: &str) -> Option<Range<u32>> {
    let (start, count) = text.split_once(',').unwrap_or((text, "1"));
    let start: u32 = start.parse().ok()?;
    let count: u32 = count.parse().ok()?;
    let start = start.checked_sub(u32::from(count > 0))?;
    Some(start..start + count)
}
