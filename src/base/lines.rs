//! Lines of a text. A line ends at LF, CRLF or a lone CR, as in the language server protocol.

use std::ops::Range;

/// Where each line of a text starts.
pub struct Lines {
    starts: Vec<usize>,
    length: usize,
}

impl Lines {
    pub fn new(text: &str) -> Self {
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'));
        Self {
            starts: std::iter::once(0).chain(ends.map(|at| at + 1)).collect(),
            length: text.len(),
        }
    }

    pub fn starts(&self) -> &[usize] {
        &self.starts
    }

    /// The zero-based line that holds a byte.
    pub fn line_of(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset) - 1
    }

    /// The bytes of a zero-based line, without its ending. Past the last line it is empty.
    pub fn span(&self, line: usize, text: &str) -> Range<usize> {
        let start = self.starts.get(line).copied().unwrap_or(self.length);
        let end = self.starts.get(line + 1).copied().unwrap_or(self.length);
        start..start + text[start..end].trim_end_matches(['\r', '\n']).len()
    }

    /// The number of lines that a person would count: a final line ending starts no new line.
    pub fn count(&self) -> usize {
        (self.starts.len() - usize::from(self.starts.last() == Some(&self.length))).max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_ending_ends_a_line() {
        let text = "a\r\nb\rc\nd\n";
        let lines = Lines::new(text);
        assert_eq!([0, 1, 2, 3, 9].map(|n| &text[lines.span(n, text)]), ["a", "b", "c", "d", ""]);
        assert_eq!((lines.count(), lines.line_of(2), lines.line_of(3)), (4, 0, 1));
    }
}
