//! Reads the rows of a transcript. One row may hold a gigabyte of output, so the middle of each long
//! string is left out as it goes by.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde_json::Value;

use crate::base::{json, platform};

/// A row that is longer than this after its strings are shortened is skipped.
const MOST_ROW_BYTES: usize = 1 << 20;
/// A long string keeps this much of its start, and between this and twice this of its end.
const KEPT_BYTES: usize = 64 << 10;
/// `capture::NOTICE`, as JSON.
const NOTICE: &[u8] = br"\n[... truncated ...]\n";

pub struct Rows {
    file: BufReader<File>,
    /// How many rows so far were torn, too long or no JSON.
    pub unreadable: usize,
}

impl Rows {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = platform::open_regular(File::options().read(true), path)?;
        Ok(Self { file: BufReader::with_capacity(1 << 16, file), unreadable: 0 })
    }

    pub fn next(&mut self) -> io::Result<Option<Value>> {
        loop {
            let mut line = Vec::new();
            if self.read_part(&mut line)? == 0 {
                return Ok(None);
            }
            if line.len() == MOST_ROW_BYTES && !line.ends_with(b"\n") {
                line = self.shortened(line)?;
            }
            match json::parse::<Value>(&line) {
                Ok(row) if row.is_object() => return Ok(Some(row)),
                _ if line.trim_ascii().is_empty() => {}
                _ => {
                    self.unreadable += 1;
                    if let Some(row) = after_torn_row(&line) {
                        return Ok(Some(row));
                    }
                }
            }
        }
    }

    fn read_part(&mut self, part: &mut Vec<u8>) -> io::Result<usize> {
        self.file.by_ref().take(MOST_ROW_BYTES as u64).read_until(b'\n', part)
    }

    /// Reads the rest of the line that `part` begins.
    fn shortened(&mut self, mut part: Vec<u8>) -> io::Result<Vec<u8>> {
        let mut shortener = Shortener::default();
        loop {
            shortener.push(&part);
            if part.ends_with(b"\n") || part.is_empty() {
                return Ok(shortener.row);
            }
            part.clear();
            self.read_part(&mut part)?;
        }
    }
}

/// An agent that starts again after a crash writes its next row straight after the torn one.
fn after_torn_row(line: &[u8]) -> Option<Value> {
    let starts = [&b"{\"parentUuid\""[..], b"{\"timestamp\"", b"{\"type\""];
    let starts = starts.iter().flat_map(|start| memchr::memmem::find_iter(line, start).take(8));
    starts.filter(|at| *at > 0).find_map(|at| json::parse(&line[at..]).ok())
}

#[derive(Default)]
struct Shortener {
    row: Vec<u8>,
    string: Option<OpenString>,
}

/// A string whose closing quote has not come yet. Its offsets are in `Shortener::row`.
#[derive(Default)]
struct OpenString {
    /// Where the part that is being filled began.
    part_start: usize,
    /// Where its start, which is kept, ends.
    head_end: Option<usize>,
    is_after_backslash: bool,
    /// How many digits of a `\u` escape are still to come.
    digits_left: u8,
}

impl Shortener {
    fn push(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if self.row.len() > MOST_ROW_BYTES {
                return;
            }
            self.row.push(byte);
            let Some(string) = &mut self.string else {
                if byte == b'"' {
                    self.string =
                        Some(OpenString { part_start: self.row.len(), ..Default::default() });
                }
                continue;
            };
            match byte {
                _ if std::mem::take(&mut string.is_after_backslash) => {
                    string.digits_left = if byte == b'u' { 4 } else { 0 }
                }
                b'\\' => string.is_after_backslash = true,
                b'"' => self.string = None,
                _ => string.digits_left = string.digits_left.saturating_sub(1),
            }
            if let Some(string) = &mut self.string
                && self.row.len() - string.part_start >= KEPT_BYTES
                && !string.is_after_backslash
                && string.digits_left == 0
            {
                match string.head_end {
                    None => string.head_end = Some(self.row.len()),
                    Some(end) if end == string.part_start => {}
                    Some(end) => {
                        drop(self.row.splice(end..string.part_start, NOTICE.iter().copied()))
                    }
                }
                string.part_start = self.row.len();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_row_keeps_both_ends_of_its_strings_and_a_bad_one_is_counted() {
        let long = format!("first{}last", r#"é \u00e9\"\\\n"#.repeat(500_000));
        let numbers = "1,".repeat(MOST_ROW_BYTES);
        let text = format!(
            "{{\"a\":\"{long}\",\"b\":{{\"c\":\"{long}\"}}}}\n\n[{numbers}1]\n{{\"a\":\"to{{\"type\":\"whole\"}}\n{{\"torn"
        );
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let mut rows = Rows::open(file.path()).unwrap();
        let row = rows.next().unwrap().unwrap();
        for kept in [&row["a"], &row["b"]["c"]].map(|it| it.as_str().unwrap()) {
            assert!(kept.starts_with("firsté") && kept.ends_with("\"\\\nlast"));
            assert!(kept.len() < 3 * KEPT_BYTES && kept.matches("truncated").count() == 1);
        }
        assert_eq!(rows.next().unwrap().unwrap()["type"], "whole");
        assert_eq!((rows.next().unwrap(), rows.unreadable), (None, 3));
    }
}
