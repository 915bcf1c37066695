//! Removing terminal control characters from text.

use std::borrow::Cow;

/// The text without escape sequences, overrides of writing direction, and control characters other
/// than line feed and tab.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_control = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_control) {
        return Cow::Borrowed(text);
    }
    let plain = anstream::adapter::strip_str(text).to_string();
    Cow::Owned(plain.replace("\r\n", "\n").replace('\r', "\n").replace(is_control, ""))
}
