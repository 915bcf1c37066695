//! One append-only log file: appending to it, and reading what has been added since the last read.

use std::fs::{File, OpenOptions};
use std::io;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::platform::Stamp;
use crate::base::{IoContext, Result, fs, hash, platform, text};

/// A log's stamps before and after one of our own appends. If the log had the first when it was
/// last read and has the second now, nothing else in it has changed.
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
            // Windows shortens no file that is open for appending.
            let again = platform::open_regular(OpenOptions::new().write(true), path);
            let _ = again.and_then(|file| file.set_len(before.size));
            return Err(cause);
        }
        let open = Stamp::from_file(&file)?;
        drop(file);
        // Windows may set a file's times only when it is closed.
        let closed =
            Stamp::read(path).filter(|it| it.identity_and_size() == open.identity_and_size());
        io::Result::Ok(Appended { before, after: closed.unwrap_or(open) })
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
        size.saturating_sub(self.offset + self.tail_length as u64)
    }
}

/// Reads what follows a cursor, up to the first line end after `most` bytes. Returns `None` if the
/// log no longer starts with what was read.
pub fn read_after(
    path: &Path,
    cursor: &Cursor,
    appended: &[Appended],
    most: u64,
) -> Result<Option<Unread>> {
    let read = read_bytes(path, cursor, appended, most).cannot("read", path)?;
    let has_same_tail = |(_, bytes): &(Stamp, Vec<u8>)| {
        let tail = bytes.get(..cursor.tail_length);
        tail.is_some_and(|tail| tail.is_empty() || hash::digest(tail) == cursor.tail_hash)
    };
    let Some((stamp, bytes)) = read.filter(has_same_tail) else { return Ok(None) };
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

/// The lines before the cursor are hashed again, unless only our own append has changed the log.
fn read_bytes(
    path: &Path,
    cursor: &Cursor,
    appended: &[Appended],
    most: u64,
) -> io::Result<Option<(Stamp, Vec<u8>)>> {
    let file = match platform::open_regular(OpenOptions::new().read(true), path) {
        // A checkout has just removed the log, so it counts as empty for now.
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
            return Ok((cursor.offset == 0).then(Default::default));
        }
        opened => opened?,
    };
    let stamp = Stamp::from_file(&file)?;
    let only_ours = appended.iter().any(|ours| ours.before == cursor.stamp && ours.after == stamp);
    let mut file = BufReader::with_capacity(1 << 16, file);
    if only_ours || stamp == cursor.stamp {
        file.seek(SeekFrom::Start(cursor.offset))?;
    } else {
        let mut known = file.by_ref().take(cursor.offset);
        let (mut sum, mut line) = (0, Vec::new());
        while known.read_until(b'\n', &mut line)? > 0 {
            sum = hash_lines(sum, &line);
            line.clear();
        }
        if sum != cursor.hash {
            return Ok(None);
        }
    }
    let mut rest = file.take(stamp.size.saturating_sub(cursor.offset));
    let mut bytes = Vec::with_capacity(rest.limit().min(most) as usize);
    rest.by_ref().take(most).read_to_end(&mut bytes)?;
    rest.read_until(b'\n', &mut bytes)?;
    Ok(Some((stamp, bytes)))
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
        assert_eq!((&first.bytes[..], first.cursor.unread_bytes(18)), (&b"one\ntwo\n"[..], 10));
        let second = read(&first.cursor, 8);
        assert_eq!(second.bytes, b"three\ntorn");
        assert_eq!(second.cursor, read(&Cursor::default(), u64::MAX).cursor);
    }

    #[test]
    fn reads_only_what_is_new_and_notices_a_rewrite() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log.jsonl");
        std::fs::write(&path, "one\ntorn").unwrap();
        let first = read_after(&path, &Cursor::default(), &[], u64::MAX).unwrap().unwrap();
        assert_eq!((&first.bytes[..], first.cursor.lines), (&b"one\ntorn"[..], 1));

        let appended = append_unsynced(&path, "two\n").unwrap();
        for appended in [&[appended][..], &[]] {
            let second = read_after(&path, &first.cursor, appended, u64::MAX).unwrap().unwrap();
            assert_eq!((&second.bytes[..], second.cursor.lines), (&b"torn\ntwo\n"[..], 3));
        }

        std::fs::write(&path, "uno\ntorn\ntwo\n").unwrap();
        assert!(read_after(&path, &first.cursor, &[], u64::MAX).unwrap().is_none());
    }
}
