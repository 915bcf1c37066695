//! Text on which a grammar's scanner, which is written in C, would crash, hang or crawl. Each function
//! returns the bytes to overwrite before parsing, and is named in its language's row.

use std::ops::Range;

use crate::base::words;

/// Some bytes of a text, and the byte that the parser gets in place of each.
pub struct Hazard {
    pub range: Range<usize>,
    pub filler: u8,
}

impl Hazard {
    fn mask(range: Range<usize>) -> Self {
        Self { range, filler: b'_' }
    }
}

/// The scanner looks up whatever follows `{` or `..` in the C library's table of 256 characters.
pub fn bash(text: &str) -> Vec<Hazard> {
    let is_digit = |c: char| c.is_ascii_digit();
    let in_range = |at: usize| text[..at].trim_end_matches(is_digit).ends_with(['{', '.']);
    let wide = text.char_indices().filter(|(at, c)| *c > '\u{ff}' && in_range(*at));
    wide.map(|(at, c)| Hazard::mask(at..at + c.len_utf8())).collect()
}

/// The scanner keeps the length of a heredoc's name in one byte. After an unclosed quote the name
/// can be much longer.
pub fn ruby(text: &str) -> Vec<Hazard> {
    let is_long = |at: &usize| {
        let mut name = text[at + 2..].trim_start_matches(['-', '~']).chars().peekable();
        let quote = name.next_if(|c| "'\"`".contains(*c));
        let goes_on = |c: &char| quote.map_or(words::is_name_char(*c), |q| *c != q);
        name.take_while(goes_on).nth(255).is_some()
    };
    let marks = memchr::memchr_iter(b'<', text.as_bytes());
    let openers = marks.filter(|at| text[*at..].starts_with("<<"));
    openers.filter(is_long).map(|at| Hazard::mask(at..at + 2)).collect()
}

/// The scanner keeps every open indent in a buffer that has room for 380 or more. A backslash
/// carries an indent on to the next line.
pub fn python(text: &str) -> Vec<Hazard> {
    const WIDEST: usize = 360;
    let bytes = text.as_bytes();
    let mut found = python_comments(text);
    let mut carried = 0;
    for end in memchr::memchr3_iter(b'\n', b'\r', b'\x0c', bytes) {
        let mut at = end + 1;
        let mut width = carried;
        while let Some(blank @ (b' ' | b'\t')) = bytes.get(at) {
            width += if *blank == b' ' { 1 } else { 8 };
            if width > WIDEST {
                found.push(Hazard::mask(at..at + 1));
                break;
            }
            at += 1;
        }
        carried = if bytes.get(at) == Some(&b'\\') || bytes[end..].starts_with(b"\r\n") {
            width
        } else {
            0
        };
    }
    found
}

/// At each line of a comment the scanner reads all the lines that follow it. So all but the last
/// lines of a long comment are blanked, apart from one that may end a string.
fn python_comments(text: &str) -> Vec<Hazard> {
    const MOST_LINES: usize = 200;
    let mut found = Vec::new();
    let (mut end, mut lines) = (text.len(), 0);
    for line in text.rsplit('\n') {
        let comment = line.trim_ascii_start();
        if comment.starts_with('#') {
            lines += 1;
            if lines > MOST_LINES && !comment.contains("\"\"\"") && !comment.contains("'''") {
                found.push(Hazard { range: end - comment.len()..end, filler: b' ' });
            }
        } else if !comment.is_empty() {
            lines = 0;
        }
        end = end.saturating_sub(line.len() + 1);
    }
    found
}

/// The scanner skips an annotation up to the next space, or within brackets up to the next line end,
/// and does not stop at the end of the text.
pub fn kotlin(text: &str) -> Vec<Hazard> {
    let mut found = Vec::new();
    // Whether skipping from here reaches the end, when outside brackets and when inside them.
    let (mut outside, mut inside) = (true, true);
    for (at, byte) in text.bytes().enumerate().rev().take_while(|(_, byte)| *byte != b'\n') {
        match byte {
            b'(' => outside = inside,
            b')' => inside = outside,
            b' ' | b'\t' => outside = false,
            b'@' if outside && text[..at].ends_with(char::is_whitespace) => {
                found.push(Hazard::mask(at..at + 1))
            }
            _ => {}
        }
    }
    found
}
