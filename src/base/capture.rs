//! Keeping the start and the end of an output of any size.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::{platform, text};

/// Compilers put the cause first, and test runners their summary last.
const HEAD_BYTES: usize = 6 << 20;
const TAIL_BYTES: usize = 2 << 20;
/// Lines are limited too, because parsing takes memory for each line, however short.
const HEAD_LINES: usize = 40_000;
const TAIL_LINES: usize = 20_000;
/// Stands for what is left out, so that no reader takes the lines around it for one report.
pub const NOTICE: &str = "\n[... truncated ...]\n";

/// Stands between the texts of several files that are passed as one: ASCII's file separator, on a
/// line of its own.
pub const FILE_SEPARATOR: &str = "\n\x1c\n";

/// A program's output, without its middle once it exceeds the limits.
#[derive(Clone, Default)]
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    is_cut: bool,
}

impl Capture {
    pub fn push(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(HEAD_BYTES - self.head.len()));
        self.head.extend_from_slice(head);
        let excess = (self.tail.len() + rest.len()).saturating_sub(TAIL_BYTES);
        self.is_cut |= excess > 0;
        self.tail.drain(..excess.min(self.tail.len()));
        self.tail.extend(&rest[rest.len().saturating_sub(TAIL_BYTES)..]);
    }

    /// A whole output, within the limits.
    pub fn text_of(output: &str) -> String {
        let mut capture = Self::default();
        capture.push(output.as_bytes());
        capture.into_text()
    }

    /// The start and the end of a regular file. Its middle is never read.
    pub fn of_file(path: &Path) -> io::Result<Self> {
        let mut file = platform::open_regular(File::options().read(true), path)?;
        let mut capture = Self::default();
        io::copy(&mut file.by_ref().take(HEAD_BYTES as u64), &mut capture)?;
        let tail_start = file.metadata()?.len().saturating_sub(TAIL_BYTES as u64);
        if tail_start > HEAD_BYTES as u64 {
            capture.is_cut = true;
            file.seek(SeekFrom::Start(tail_start))?;
        }
        io::copy(&mut file.take(TAIL_BYTES as u64), &mut capture)?;
        Ok(capture)
    }

    /// Binary output is read as far as it is text.
    pub fn into_text(mut self) -> String {
        if self.is_cut {
            // Two bytes, so that UTF-16 stays aligned.
            let notice = if text::is_wide(&self.head) { "" } else { NOTICE };
            self.head.extend("\n\n".bytes().chain(notice.bytes()));
        }
        self.head.extend(self.tail);
        let mut text = text::decode_any(&self.head).replace('\0', "");
        let first_line = text.trim_start().lines().next().unwrap_or_default();
        let is_report = first_line.starts_with('<') || first_line.trim_end() == "{";
        let first = memchr::memchr_iter(b'\n', text.as_bytes()).nth(HEAD_LINES);
        let last = memchr::memrchr_iter(b'\n', text.as_bytes()).nth(TAIL_LINES);
        if let Some((first, last)) =
            first.zip(last).filter(|(first, last)| first < last && (self.is_cut || !is_report))
        {
            text.replace_range(first..last, NOTICE);
        }
        text
    }
}

impl io::Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_report_stays_whole_whatever_its_line_ends() {
        for (start, end) in [("", "\n"), ("", "\r\n"), ("\u{feff}", "\r\n")] {
            let report = format!("{{{end}{}}}", format!("1,{end}").repeat(100_000));
            let mut capture = Capture::default();
            capture.push(format!("{start}{report}").as_bytes());
            assert!(capture.into_text() == report);
        }
    }

    #[test]
    fn the_middle_of_a_long_output_goes() {
        let mut capture = Capture::default();
        capture.push(b"first");
        (0..20).for_each(|_| capture.push(&[b'x'; 1 << 20]));
        capture.push(b"last");
        let text = capture.into_text();
        assert!(text.starts_with("first") && text.ends_with("last"));
        assert_eq!(text.len(), HEAD_BYTES + TAIL_BYTES + 2 + NOTICE.len());
    }
}
