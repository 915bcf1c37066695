//! The answer of a provider that speaks plain text.

use crate::base::capture::Capture;

/// Each is an event of its own; what follows them is one more.
const MOST_LINES_PASSED_ON: usize = 200;
const LONGEST_LINE_PASSED_ON: usize = 4096;

#[derive(Default)]
pub struct Reader {
    whole: Capture,
    unsaid: Capture,
    lines: usize,
}

impl Reader {
    /// Gives the line, if it can be passed on now.
    pub fn read(&mut self, line: &str) -> Option<String> {
        self.whole.push(line.as_bytes());
        // A key spans lines, and is redacted only while it is in one piece.
        let must_wait = line.contains("-----BEGIN") || line.len() > LONGEST_LINE_PASSED_ON;
        self.lines = if must_wait { usize::MAX } else { self.lines.saturating_add(1) };
        if self.lines > MOST_LINES_PASSED_ON {
            self.unsaid.push(line.as_bytes());
            return None;
        }
        Some(line.to_owned()).filter(|line| !line.trim().is_empty())
    }

    /// What was not passed on, and the whole answer.
    pub fn finish(self) -> (Option<String>, String) {
        let unsaid = Some(self.unsaid.into_text()).filter(|text| !text.trim().is_empty());
        (unsaid, self.whole.into_text().trim().to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_pass_at_once_and_a_key_stays_whole() {
        let mut reader = Reader::default();
        let said = ["one\n", "\n", "-----BEGIN KEY-----\n", "abc\n"].map(|line| reader.read(line));
        assert_eq!(said, [Some("one\n".into()), None, None, None]);
        let (unsaid, whole) = reader.finish();
        assert_eq!(unsaid.unwrap(), "-----BEGIN KEY-----\nabc\n");
        assert_eq!(whole, "one\n\n-----BEGIN KEY-----\nabc");
    }
}
