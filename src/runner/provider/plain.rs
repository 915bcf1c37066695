//! Reads the output of a provider that answers in plain text.

use crate::base::capture::Capture;

/// Each of the first lines is an event of its own. All later lines together make one more event.
const MOST_LINES_PASSED_ON: usize = 200;
const LONGEST_LINE_PASSED_ON: usize = 4096;

/// Collects the lines of one call.
#[derive(Default)]
pub struct PlainReader {
    whole: Capture,
    held_back: Capture,
    lines_passed_on: usize,
    is_holding_back: bool,
}

/// All the output of one call.
pub struct PlainOutput {
    /// The lines that were not passed on as they came.
    pub held_back: Option<String>,
    pub whole: String,
}

impl PlainReader {
    /// Returns the line if it can be passed on now.
    pub fn read(&mut self, line: &str) -> Option<String> {
        self.whole.push(line.as_bytes());
        // A private key spans lines, and can be redacted only while it is in one piece.
        self.is_holding_back |= line.contains("-----BEGIN")
            || line.len() > LONGEST_LINE_PASSED_ON
            || self.lines_passed_on == MOST_LINES_PASSED_ON;
        if self.is_holding_back {
            self.held_back.push(line.as_bytes());
            return None;
        }
        self.lines_passed_on += 1;
        Some(line.to_owned()).filter(|line| !line.trim().is_empty())
    }

    pub fn finish(self) -> PlainOutput {
        PlainOutput {
            held_back: Some(self.held_back.into_text()).filter(|text| !text.trim().is_empty()),
            whole: self.whole.into_text().trim().to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_pass_at_once_and_a_key_stays_whole() {
        let mut reader = PlainReader::default();
        let lines = ["one\n", "\n", "-----BEGIN KEY-----\n", "abc\n"];
        assert_eq!(lines.map(|line| reader.read(line)), [Some("one\n".into()), None, None, None]);
        let output = reader.finish();
        assert_eq!(output.held_back.unwrap(), "-----BEGIN KEY-----\nabc\n");
        assert_eq!(output.whole, "one\n\n-----BEGIN KEY-----\nabc");
    }
}
