//! Turning bytes into text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// Reads bytes as UTF-8, or as UTF-16 if a byte order mark says so. An invalid byte becomes U+FFFD.
pub fn decode_any(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// The same, but `None` for binary content. Like git, this goes by a NUL near the start.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let text = decode_any(bytes);
    memchr::memchr(0, &text.as_bytes()[..text.len().min(8000)]).is_none().then_some(text)
}

/// Whether bytes start with the byte order mark of UTF-16.
pub fn is_wide(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_is_honoured() {
        let wide = |unit: fn(u16) -> [u8; 2]| -> Vec<u8> {
            "\u{feff}def café".encode_utf16().flat_map(unit).collect()
        };
        for bytes in [
            "def café".as_bytes().to_vec(),
            "\u{feff}def café".as_bytes().to_vec(),
            wide(u16::to_le_bytes),
            wide(u16::to_be_bytes),
        ] {
            assert_eq!(decode(&bytes).as_deref(), Some("def café"));
        }
        assert_eq!(decode(b"caf\xe9 ok").as_deref(), Some("caf\u{fffd} ok"));
        assert_eq!(decode(b"\x89PNG\r\n\x1a\n\0\0"), None);
    }
}
