//! Cutting text to a length in bytes.

use super::printable::printable;
use crate::base::redact;

/// How far past a cut the end of a secret is looked for.
const LOOKAHEAD_BYTES: usize = 1000;

/// At most `limit` bytes, ending in an ellipsis where something was cut. Text that is cut is redacted
/// first, since half of a secret is no longer recognised.
pub fn cut(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let seen = text.floor_char_boundary(limit.saturating_add(LOOKAHEAD_BYTES));
    let is_seen_whole = seen == text.len();
    let text = redact::text(&text[..seen]);
    if is_seen_whole && text.len() <= limit {
        return text.into_owned();
    }
    let end = text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()));
    format!("{}…", text[..end].trim_end())
}

/// One printable line of at most `limit` bytes, with each run of white space made one space.
pub fn line(text: &str, limit: usize) -> String {
    let mut joined = String::new();
    for word in printable(text).split_whitespace() {
        if joined.len() > limit.saturating_add(LOOKAHEAD_BYTES) {
            break;
        }
        if !joined.is_empty() {
            joined.push(' ');
        }
        joined.push_str(word);
    }
    cut(&joined, limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_between_characters() {
        assert_eq!(cut("ééééé", 8), "éé…");
        assert_eq!(cut("short", 5), "short");
    }

    #[test]
    fn a_cut_leaves_no_part_of_a_secret() {
        let message = "cannot reach postgres://me:Zq8f3a91c7be5d20@db.example/a/long/path";
        assert!((0..message.len()).all(|limit| !line(message, limit).contains("Zq")));
    }

    #[test]
    fn a_line_holds_no_terminal_controls() {
        assert_eq!(line("\x1b[31mred\x1b[0m\r\n\x1b]0;title\x07 next\u{202e}\x08", 80), "red next");
    }
}
