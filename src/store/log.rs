//! The append-only logs: their names, appending to one, and reading what is new in one.

use std::fs::{File, OpenOptions};
use std::io;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Body, Kind, Row};
use crate::base::platform::Stamp;
use crate::base::{IoContext, Result, fs, hash, platform, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Log {
    Strategies,
    Failures,
    Handoffs,
    Decisions,
    /// What the Python tool has no log for.
    Events,
}

impl Log {
    pub const ALL: [Self; 5] =
        [Self::Strategies, Self::Failures, Self::Handoffs, Self::Decisions, Self::Events];

    pub fn of(row: &Row) -> Self {
        match &row.body {
            Body::Occurrence(entry) => Self::of_kind(entry.kind),
            Body::Verdict(_) => Self::Events,
        }
    }

    pub fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Strategy => Self::Strategies,
            Kind::Failure => Self::Failures,
            Kind::Handoff => Self::Handoffs,
            Kind::Decision => Self::Decisions,
            Kind::Note | Kind::Finding => Self::Events,
        }
    }

    /// Its path under `.aictx/`.
    pub fn path(self) -> &'static str {
        match self {
            Self::Strategies => "strategy_memory/strategies.jsonl",
            Self::Failures => "failure_memory/failure_patterns.jsonl",
            Self::Handoffs => "continuity/handoffs.jsonl",
            Self::Decisions => "continuity/decisions.jsonl",
            Self::Events => "records/events.jsonl",
        }
    }

    /// The path of its twin in the journal, which git never touches.
    pub fn journal_path(self) -> String {
        format!("local/journal/{}", self.path().rsplit('/').next().unwrap_or_default())
    }
}

/// A log's stamps around one of our own appends, which prove that nothing else in it changed.
#[derive(Debug, Clone, Copy)]
pub struct Appended {
    pub before: Stamp,
    pub after: Stamp,
}

/// Appends whole lines and syncs them. The caller holds the store's lock.
pub fn append(path: &Path, lines: &str) -> Result<Appended> {
    let appended = append_then(path, lines, File::sync_data)?;
    if appended.before.size == 0 {
        fs::sync_folder(fs::folder_of(path))?;
    }
    Ok(appended)
}

/// For what a loss of power may take.
pub fn append_unsynced(path: &Path, lines: &str) -> Result<Appended> {
    append_then(path, lines, |_| Ok(()))
}

fn append_then(path: &Path, lines: &str, finish: fn(&File) -> io::Result<()>) -> Result<Appended> {
    let write = || {
        let mut file =
            platform::open_regular(OpenOptions::new().create(true).read(true).append(true), path)?;
        let before = Stamp::of_open(&file)?;
        let fresh_line = if before.size == 0 { "" } else { fresh_line(&mut file)? };
        let written = file.write_all([fresh_line, lines].concat().as_bytes());
        if let Err(cause) = written.and_then(|()| finish(&file)) {
            // A full disk takes part of a write. None of it was acknowledged, so none should stay.
            let _ = file.set_len(before.size);
            return Err(cause);
        }
        io::Result::Ok(Appended { before, after: Stamp::of_open(&file)? })
    };
    write().cannot("write", path)
}

/// What to write first: a writer that was killed may have left half a line.
fn fresh_line(file: &mut File) -> io::Result<&'static str> {
    let (mut start, mut last) = (Vec::new(), [0]);
    file.take(8).read_to_end(&mut start)?;
    if text::is_wide(&start) {
        // Our line would turn into noise when the file is converted.
        return Err(io::Error::other("it was saved as UTF-16 or UTF-32, and must be UTF-8"));
    }
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(if last == [b'\n'] { "" } else { "\n" })
}

/// How far a log has been read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub stamp: Stamp,
    /// The bytes and the number of the whole lines read, and the hash of those lines.
    offset: u64,
    pub lines: usize,
    hash: u64,
    /// The length and hash of a last line that had no ending. It is read again next time.
    tail: (usize, u64),
}

/// What follows a cursor, and the cursor after it.
pub struct Unread {
    pub bytes: Vec<u8>,
    pub cursor: Cursor,
}

/// Reads on from a cursor. `None` means that the log no longer starts with what was read.
pub fn read_on(path: &Path, cursor: &Cursor, own: &[Appended]) -> Result<Option<Unread>> {
    let read = || {
        let mut file = platform::open_regular(OpenOptions::new().read(true), path)?;
        let stamp = Stamp::of_open(&file)?;
        let only_ours = own.iter().any(|own| (own.before, own.after) == (cursor.stamp, stamp));
        let skipped = if only_ours { file.seek(SeekFrom::Start(cursor.offset))? } else { 0 };
        let mut bytes = Vec::with_capacity((stamp.size - skipped) as usize);
        file.take(stamp.size - skipped).read_to_end(&mut bytes)?;
        io::Result::Ok((stamp, bytes, (cursor.offset - skipped) as usize))
    };
    let (stamp, mut bytes, known) = match read() {
        // A checkout has just taken it away, so it is empty for now.
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
            (Stamp::default(), Vec::new(), cursor.offset as usize)
        }
        read => read.cannot("read", path)?,
    };
    let same_prefix =
        known == 0 || bytes.get(..known).is_some_and(|old| chain(0, old) == cursor.hash);
    let tail = bytes.get(known..known + cursor.tail.0);
    if !same_prefix || tail.is_none_or(|tail| !tail.is_empty() && hash::of(tail) != cursor.tail.1) {
        return Ok(None);
    }
    bytes.drain(..known);
    let (whole, tail) = bytes.split_at(memchr::memrchr(b'\n', &bytes).map_or(0, |at| at + 1));
    let cursor = Cursor {
        stamp,
        offset: cursor.offset + whole.len() as u64,
        lines: cursor.lines + memchr::memchr_iter(b'\n', whole).count(),
        hash: chain(cursor.hash, whole),
        tail: (tail.len(), hash::of(tail)),
    };
    Ok(Some(Unread { bytes, cursor }))
}

/// Hashes line by line, so that the hash of a longer log follows from that of a shorter.
fn chain(before: u64, lines: &[u8]) -> u64 {
    let mut start = 0;
    memchr::memchr_iter(b'\n', lines).fold(before, |before, end| {
        hash::chain(before, &lines[std::mem::replace(&mut start, end + 1)..end])
    })
}
