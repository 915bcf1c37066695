//! Telling code that a person wrote from huge or minified files, which are not parsed.

use crate::base::limits;

/// Whether a person wrote this text: it is not huge, and not minified. In minified code most
/// bytes are on lines of over 1,000 that hold few spaces; long paragraphs of prose hold many.
pub fn is_readable(text: &str) -> bool {
    let dense = |line: &&str| {
        line.len() > 1000
            && line.is_ascii()
            && line.bytes().filter(u8::is_ascii_whitespace).count() * 9 < line.len()
            || line.len() > 20_000 && !line.contains('\r')
    };
    text.len() <= limits::SOURCE_FILE
        && text.split('\n').filter(dense).map(str::len).sum::<usize>() * 10 <= text.len() * 8
}
