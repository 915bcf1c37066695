//! Detecting the character encoding of a file, and decoding it.

use std::borrow::Cow;

/// Decodes a file as people save them: UTF-8 or UTF-16 with or without a byte order mark, UTF-32 with
/// one, else Latin-1. Binary content gives `None`.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let text = from_utf32(bytes).map(Cow::Owned).unwrap_or_else(|| {
        let (encoding, skipped) = encoding_of(bytes);
        encoding.decode_without_bom_handling(&bytes[skipped..]).0
    });
    // Like git, take a NUL near the start to mean binary content.
    memchr::memchr(0, &text.as_bytes()[..text.len().min(8000)]).is_none().then_some(text)
}

/// Whether a file with these first bytes is UTF-16 or UTF-32. Eight bytes are enough to tell.
pub fn is_wide(start: &[u8]) -> bool {
    from_utf32(start).is_some() || !encoding_of(start).0.is_ascii_compatible()
}

fn from_utf32(bytes: &[u8]) -> Option<String> {
    let (mark, units) = bytes.as_chunks().0.split_first()?;
    let read =
        [u32::from_le_bytes, u32::from_be_bytes].into_iter().find(|read| read(*mark) == 0xFEFF)?;
    Some(
        units
            .iter()
            .map(|unit| char::from_u32(read(*unit)).unwrap_or(char::REPLACEMENT_CHARACTER))
            .collect(),
    )
}

/// The encoding, and the length of its byte order mark.
fn encoding_of(bytes: &[u8]) -> (&'static encoding_rs::Encoding, usize) {
    encoding_rs::Encoding::for_bom(bytes).unwrap_or_else(|| (unmarked_encoding(bytes), 0))
}

fn unmarked_encoding(bytes: &[u8]) -> &'static encoding_rs::Encoding {
    let ascii = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let opens_with = |low: usize| {
        bytes.len() >= 8
            && bytes.chunks_exact(2).take(4).all(|pair| ascii(pair[low]) && pair[1 - low] == 0)
    };
    if opens_with(0) {
        encoding_rs::UTF_16LE
    } else if opens_with(1) {
        encoding_rs::UTF_16BE
    } else if is_mostly_utf8(bytes) {
        encoding_rs::UTF_8
    } else {
        encoding_rs::WINDOWS_1252
    }
}

/// One truncated character must not make a whole UTF-8 file read as Latin-1.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    if std::str::from_utf8(bytes).is_ok() {
        return true;
    }
    let mut good = 0;
    let mut bad = 0;
    for chunk in bytes.utf8_chunks() {
        good += chunk.valid().bytes().filter(|byte| *byte >= 0xC0).count();
        bad += chunk.invalid().len();
    }
    good > bad
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_what_editors_save() {
        let wide = |bom: &[u8], unit: fn(u16) -> [u8; 2]| -> Vec<u8> {
            bom.iter().copied().chain("def café".encode_utf16().flat_map(unit)).collect()
        };
        for bytes in [
            "def café".as_bytes().to_vec(),
            "\u{feff}def café".as_bytes().to_vec(),
            b"def caf\xe9".to_vec(),
            wide(b"\xff\xfe", u16::to_le_bytes),
            wide(b"\xfe\xff", u16::to_be_bytes),
            wide(b"", u16::to_le_bytes),
        ] {
            assert_eq!(decode(&bytes).as_deref(), Some("def café"));
        }
        let log = [&[b'a'; 90_000][..], b"\xff", "● a ● b".as_bytes()].concat();
        assert!(decode(&log).unwrap().ends_with("● a ● b"));
        let utf32 = Vec::from_iter("\u{feff}é😀".chars().flat_map(|c| u32::from(c).to_le_bytes()));
        assert_eq!(decode(&utf32).as_deref(), Some("é😀"));
        assert_eq!(decode(b"\x89PNG\r\n\x1a\n\0\0"), None);
    }
}
