//! How far each log has been read into the record cache, and reading on from there.

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::base::fs::ChecksummedFile;
use crate::base::platform::Stamp;
use crate::base::{Result, hash};
use crate::store::decode::LogContext;
use crate::store::fields::{ParsedLine, parse_line};
use crate::store::location::LogFile;
use crate::store::log::{Appended, Cursor};
use crate::store::record::Row;
use crate::store::{decode, log};

/// Every command reads the manifest, so a log full of garbage must not make it large.
const MOST_PROBLEMS: usize = 100;

/// What the cache is built from.
pub struct Sources<'a> {
    /// The main work tree, against which absolute paths in rows are read.
    pub root: &'a Path,
    pub worktree: &'a str,
    /// Those of the journal are first.
    pub logs: &'a [LogFile],
    /// The appends that this process has just made to those logs.
    pub appended: &'a [Appended],
}

/// A line of a log, or a whole folder, that is skipped. It stays where it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub file: String,
    pub line: Option<usize>,
    pub cause: String,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line} is skipped: {}", self.file, self.cause)
    }
}

/// What the database holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub database: Stamp,
    /// Changes whenever the content may have changed.
    pub generation: u64,
    /// The hash of the root that the rows were read with.
    root: u64,
    /// The work tree that the records were folded for.
    pub worktree: String,
    logs: Vec<KnownLog>,
    /// Each names its file by the whole path.
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct KnownLog {
    path: String,
    cursor: Cursor,
    /// Whether it has had a line that the journal was not seen to have. If not, git may rewrite or
    /// remove it, and the cache stays right.
    has_own_lines: bool,
}

impl ChecksummedFile for Manifest {
    const LAYOUT: u64 = 10;
}

/// The hashes of the journal's valid lines that this process has read. A copy of one is not decoded.
pub type JournalLines = FxHashSet<u64>;

impl Manifest {
    pub fn new(sources: &Sources) -> Self {
        let root = hash::digest(sources.root.as_os_str().as_encoded_bytes());
        Self { root, worktree: sources.worktree.into(), ..Self::default() }
    }

    /// Whether the database may be brought up to date with these sources, and need not be rebuilt.
    pub fn fits(&self, sources: &Sources) -> bool {
        let is_there = |known: &KnownLog| sources.logs.iter().any(|log| known.is(log));
        self.root == Self::new(sources).root
            && self.logs.iter().all(|known| !known.has_own_lines || is_there(known))
    }

    pub fn unread_bytes(&self, logs: &[LogFile]) -> u64 {
        let unread = |log: &LogFile| {
            let known = self.logs.iter().find(|known| known.is(log));
            known.map_or(log.stamp.size, |known| known.cursor.unread_bytes(log.stamp.size))
        };
        logs.iter().map(unread).sum()
    }

    /// Reads up to `most_bytes` more of each log. Returns `None` if one was rewritten.
    pub fn advance(
        &mut self,
        sources: &Sources,
        most_bytes: u64,
        journal: &mut JournalLines,
    ) -> Result<Option<Vec<Row>>> {
        let mut earlier = std::mem::take(&mut self.logs);
        let mut rows = Vec::new();
        for log in sources.logs {
            let index = earlier.iter().position(|known| known.is(log));
            let new = || KnownLog { path: log.path.display().to_string(), ..KnownLog::default() };
            let mut known = index.map_or_else(new, |index| earlier.swap_remove(index));
            if known.cursor.stamp != log.stamp || known.cursor.unread_bytes(log.stamp.size) > 0 {
                let read =
                    |from: &Cursor| log::read_after(&log.path, from, sources.appended, most_bytes);
                let mut unread = read(&known.cursor)?;
                if unread.is_none() && !known.has_own_lines {
                    known.cursor = Cursor::default();
                    unread = read(&known.cursor)?;
                }
                let Some(unread) = unread else { return Ok(None) };
                rows.extend(self.decode(log, &mut known, &unread.bytes, sources, journal));
                known.cursor = unread.cursor;
            }
            self.logs.push(known);
        }
        self.problems.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        self.problems.truncate(MOST_PROBLEMS);
        Ok(Some(rows))
    }

    /// Gives the rows in the bytes after a log's cursor, and notes their problems.
    fn decode(
        &mut self,
        log: &LogFile,
        known: &mut KnownLog,
        bytes: &[u8],
        sources: &Sources,
        journal: &mut JournalLines,
    ) -> Vec<Row> {
        let lines_before = known.cursor.lines;
        // An unfinished last line is read again, so its earlier problem is dropped.
        self.problems.retain(|it| it.file != known.path || it.line <= Some(lines_before));
        let is_users = log.is_in_user_store;
        let context = LogContext { log: log.log, root: sources.root, is_users };
        let digest = |line: &[u8]| hash::chain(log.log as u64, line.trim_ascii());
        let is_new = |line: &[u8]| is_users || !journal.contains(&digest(line));
        let lines = bytes.split(|byte| *byte == b'\n').zip(lines_before + 1..);
        let lines = Vec::from_iter(lines.filter(|(line, _)| !line.is_empty() && is_new(line)));
        known.has_own_lines |= !lines.is_empty();
        let decoded: Vec<DecodedLine> = lines
            .par_iter()
            .with_min_len(256)
            .map(|(line, _)| decode_line(line, context))
            .collect();
        let mut rows = Vec::new();
        for (DecodedLine { rows: of_line, problem }, (line, number)) in
            decoded.into_iter().zip(lines)
        {
            rows.extend(of_line);
            match problem {
                Some(cause) => {
                    self.problems.push(Problem {
                        file: known.path.clone(),
                        line: Some(number),
                        cause,
                    });
                }
                None if log.is_in_journal => drop(journal.insert(digest(line))),
                None => {}
            }
        }
        rows
    }
}

impl KnownLog {
    fn is(&self, log: &LogFile) -> bool {
        self.path == log.path.to_string_lossy()
    }
}

struct DecodedLine {
    rows: Vec<Row>,
    problem: Option<String>,
}

fn decode_line(line: &[u8], context: LogContext) -> DecodedLine {
    let ParsedLine { objects, mut problem } = parse_line(line);
    let mut rows = Vec::with_capacity(objects.len());
    for object in objects {
        match decode::rows(object, context) {
            Ok(of_object) => rows.extend(of_object),
            Err(cause) => problem = Some(cause),
        }
    }
    DecodedLine { rows, problem }
}
