//! One append-only log file: appending to it, and reading what has been added since the last read.

use std::fs::{File, OpenOptions};
use std::io;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::platform::Stamp;
use crate::base::{IoContext, Result, fs, hash, platform, text};

/// A log's stamps before and after one of our own appends. If the log had the first when it was
/// last read and has the second now, nothing else in it has changed.
#[derive(Debug, Clone, Copy)]
pub struct Appended {
    before: Stamp,
    after: Stamp,
}

/// Appends whole lines and syncs them. The caller holds the store's lock.
pub fn append(path: &Path, lines: &str) -> Result<Appended> {
    let appended = append_then(path, lines, File::sync_data)?;
    if appended.before.size == 0 {
        fs::sync_folder(fs::folder_of(path))?;
    }
    Ok(appended)
}

/// Appends lines that we can afford to lose in a power failure.
pub fn append_unsynced(path: &Path, lines: &str) -> Result<Appended> {
    append_then(path, lines, |_| Ok(()))
}

fn append_then(path: &Path, lines: &str, finish: fn(&File) -> io::Result<()>) -> Result<Appended> {
    let write = || {
        let mut file =
            platform::open_regular(OpenOptions::new().create(true).read(true).append(true), path)?;
        let before = Stamp::from_file(&file)?;
        let separator = if before.size == 0 { "" } else { missing_line_ending(&mut file)? };
        let written = file.write_all([separator, lines].concat().as_bytes());
        if let Err(cause) = written.and_then(|()| finish(&file)) {
            // A full disk takes part of a write. None of it was acknowledged, so none should stay.
            let _ = file.set_len(before.size);
            return Err(cause);
        }
        io::Result::Ok(Appended { before, after: Stamp::from_file(&file)? })
    };
    write().cannot("write", path)
}

/// The line ending to write first if a writer was killed in the middle of a line.
fn missing_line_ending(file: &mut File) -> io::Result<&'static str> {
    let mut start = Vec::new();
    file.take(8).read_to_end(&mut start)?;
    if text::is_wide(&start) {
        // Our UTF-8 line would be garbled when somebody converts the file.
        return Err(io::Error::other("it was saved as UTF-16, and must be UTF-8"));
    }
    let mut last = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(if last == [b'\n'] { "" } else { "\n" })
}

/// How far a log has been read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub stamp: Stamp,
    /// The length in bytes of the whole lines that were read.
    offset: u64,
    /// The number of those lines.
    pub lines: usize,
    /// The hash of those lines.
    hash: u64,
    /// The length of a last line that had no ending. That line is read again next time.
    tail_length: usize,
    tail_hash: u64,
}

/// The bytes that follow a cursor, and the cursor after them.
pub struct Unread {
    pub bytes: Vec<u8>,
    pub cursor: Cursor,
}

impl Cursor {
    /// How many bytes follow it in a log of this size.
    pub fn unread_bytes(&self, size: u64) -> u64 {
        size.saturating_sub(self.offset)
    }
}

/// Reads what follows a cursor, up to the first line end after `most` bytes. Returns `None` if the
/// log no longer starts with what was read.
pub fn read_after(
    path: &Path,
    cursor: &Cursor,
    appended: &[Appended],
    most: usize,
) -> Result<Option<Unread>> {
    let Content { mut stamp, mut bytes, start } =
        read_content(path, cursor, appended).cannot("read", path)?;
    let known = (cursor.offset - start) as usize;
    let has_same_lines =
        known == 0 || bytes.get(..known).is_some_and(|old| hash_lines(0, old) == cursor.hash);
    let has_same_tail = bytes
        .get(known..known + cursor.tail_length)
        .is_some_and(|tail| tail.is_empty() || hash::digest(tail) == cursor.tail_hash);
    if !has_same_lines || !has_same_tail {
        return Ok(None);
    }
    bytes.drain(..known);
    let end =
        bytes.get(most..).and_then(|rest| memchr::memchr(b'\n', rest)).map(|at| most + at + 1);
    if let Some(end) = end.filter(|end| *end < bytes.len()) {
        bytes.truncate(end);
        // The default stamp is that of no file, so the log is read on next time.
        stamp = Stamp::default();
    }
    let (whole, tail) = bytes.split_at(memchr::memrchr(b'\n', &bytes).map_or(0, |at| at + 1));
    let cursor = Cursor {
        stamp,
        offset: cursor.offset + whole.len() as u64,
        lines: cursor.lines + memchr::memchr_iter(b'\n', whole).count(),
        hash: hash_lines(cursor.hash, whole),
        tail_length: tail.len(),
        tail_hash: hash::digest(tail),
    };
    Ok(Some(Unread { bytes, cursor }))
}

/// A log's bytes from `start` to its end.
#[derive(Default)]
struct Content {
    stamp: Stamp,
    bytes: Vec<u8>,
    start: u64,
}

/// Reads from the cursor if only our own append has changed the log, and else from the start.
fn read_content(path: &Path, cursor: &Cursor, appended: &[Appended]) -> io::Result<Content> {
    let mut file = match platform::open_regular(OpenOptions::new().read(true), path) {
        // A checkout has just removed the log, so it counts as empty for now.
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Content::default()),
        opened => opened?,
    };
    let stamp = Stamp::from_file(&file)?;
    let only_ours = appended.iter().any(|ours| ours.before == cursor.stamp && ours.after == stamp);
    let start = if only_ours { file.seek(SeekFrom::Start(cursor.offset))? } else { 0 };
    let mut bytes = Vec::with_capacity((stamp.size - start) as usize);
    file.take(stamp.size - start).read_to_end(&mut bytes)?;
    Ok(Content { stamp, bytes, start })
}

/// Hashes line by line, so that the hash of a longer log follows from that of a shorter one.
fn hash_lines(mut sum: u64, lines: &[u8]) -> u64 {
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', lines) {
        sum = hash::chain(sum, &lines[start..end]);
        start = end + 1;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reading_in_steps_ends_where_reading_at_once_does() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log.jsonl");
        std::fs::write(&path, "one\ntwo\nthree\ntorn").unwrap();
        let read = |cursor: &Cursor, most| read_after(&path, cursor, &[], most).unwrap().unwrap();
        let first = read(&Cursor::default(), 5);
        assert_eq!((&first.bytes[..], first.cursor.stamp), (&b"one\ntwo\n"[..], Stamp::default()));
        let second = read(&first.cursor, 8);
        assert_eq!(second.bytes, b"three\ntorn");
        assert_eq!(second.cursor, read(&Cursor::default(), usize::MAX).cursor);
    }

    #[test]
    fn reads_only_what_is_new_and_notices_a_rewrite() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log.jsonl");
        std::fs::write(&path, "one\ntorn").unwrap();
        let first = read_after(&path, &Cursor::default(), &[], usize::MAX).unwrap().unwrap();
        assert_eq!((&first.bytes[..], first.cursor.lines), (&b"one\ntorn"[..], 1));

        let appended = append_unsynced(&path, "two\n").unwrap();
        for appended in [&[appended][..], &[]] {
            let second = read_after(&path, &first.cursor, appended, usize::MAX).unwrap().unwrap();
            assert_eq!((&second.bytes[..], second.cursor.lines), (&b"torn\ntwo\n"[..], 3));
        }

        std::fs::write(&path, "uno\ntorn\ntwo\n").unwrap();
        assert!(read_after(&path, &first.cursor, &[], usize::MAX).unwrap().is_none());
    }
}
