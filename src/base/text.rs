//! Decoding, cutting and cleaning text.

use std::borrow::Cow;

/// Decodes a file as people save them: UTF-8 or UTF-16 with or without a byte order mark, UTF-32 with
/// one, else Latin-1. Binary content gives `None`.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let text = from_utf32(bytes).map(Cow::Owned).unwrap_or_else(|| {
        let (encoding, skipped) = encoding_of(bytes);
        encoding.decode_without_bom_handling(&bytes[skipped..]).0
    });
    // Git's test: a NUL near the start.
    memchr::memchr(0, &text.as_bytes()[..text.len().min(8000)]).is_none().then_some(text)
}

/// Whether a file that starts so is UTF-16 or UTF-32. Eight bytes tell.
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

/// With the length of its mark.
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

/// One torn character must not turn a whole UTF-8 file into Latin-1.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    if std::str::from_utf8(bytes).is_ok() {
        return true;
    }
    let (mut good, mut bad) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        good += chunk.valid().bytes().filter(|byte| *byte >= 0xC0).count();
        bad += chunk.invalid().len();
    }
    good > bad
}

/// At most `limit` bytes, ending in an ellipsis where something was cut.
pub fn cut(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()));
    format!("{}…", text[..end].trim_end())
}

/// One printable line of at most `limit` bytes, with each run of white space made one space.
pub fn line(text: &str, limit: usize) -> String {
    let mut joined = String::new();
    for word in printable(text).split_whitespace() {
        if joined.len() > limit {
            break;
        }
        if !joined.is_empty() {
            joined.push(' ');
        }
        joined.push_str(word);
    }
    cut(&joined, limit)
}

/// The text without what a terminal would obey: escape sequences, control characters other than
/// line feed and tab, and overrides of writing direction.
pub fn printable(text: &str) -> Cow<'_, str> {
    let obeyed = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(obeyed) {
        return Cow::Borrowed(text);
    }
    let plain = anstream::adapter::strip_str(text).to_string();
    Cow::Owned(plain.replace("\r\n", "\n").replace('\r', "\n").replace(obeyed, ""))
}

/// One line that Markdown shows as it is. Only what could start markup is escaped, because some
/// editors show the backslashes.
pub fn markdown(text: &str, limit: usize) -> String {
    let chars: Vec<char> = line(text, limit).chars().collect();
    let mut escaped = String::new();
    for (index, &c) in chars.iter().enumerate() {
        let is_letter = |at: Option<usize>| {
            at.and_then(|at| chars.get(at)).is_some_and(|c| c.is_alphanumeric())
        };
        let inside_word = is_letter(index.checked_sub(1)) && is_letter(Some(index + 1));
        if "\\`*[]<&~".contains(c)
            || (c == '_' && !inside_word)
            || (c == '(' && escaped.ends_with(['$', ']']))
        {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// JSON with each half of a surrogate pair that stands alone turned into U+FFFD. JavaScript and
/// Python write such halves, and `serde_json` refuses them. Positions in UTF-16 do not move.
pub fn mend_json_escapes(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        mended.push_str(&rest[..at]);
        rest = &rest[at..];
        let (length, keep) = match unit(rest) {
            Some(0xD800..=0xDBFF) if matches!(unit(&rest[6..]), Some(0xDC00..=0xDFFF)) => {
                (12, true)
            }
            Some(0xD800..=0xDFFF) => (6, false),
            _ => (rest.ceil_char_boundary(2), true),
        };
        mended.push_str(if keep { &rest[..length] } else { "\\ufffd" });
        rest = &rest[length..];
    }
    mended + rest
}

/// The name that a misspelt one most likely stands for.
pub fn nearest<'a>(given: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let given = cut(given, 100).to_lowercase();
    let likeness =
        |name: &str| strsim::jaro_winkler(&given, name) + f64::from(name.contains(&given));
    known.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// `1 file`, `2 files`, `2 strategies`.
pub fn counted(count: usize, noun: &str) -> String {
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with('a')) {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{count} {stem}ies"),
        None if noun.ends_with(['s', 'x']) => format!("{count} {noun}es"),
        None => format!("{count} {noun}s"),
    }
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

    #[test]
    fn mends_lone_surrogates_only() {
        let mended = mend_json_escapes(r#""\ud83d \ud83d\ude00 \\ud83d \ude00""#);
        assert_eq!(mended, r#""\ufffd \ud83d\ude00 \\ud83d \ufffd""#);
    }

    #[test]
    fn cuts_between_characters() {
        assert_eq!(cut("ééééé", 8), "éé…");
        assert_eq!(cut("short", 5), "short");
    }

    #[test]
    fn a_line_holds_nothing_that_a_terminal_obeys() {
        assert_eq!(line("\x1b[31mred\x1b[0m\r\n\x1b]0;title\x07 next\u{202e}\x08", 80), "red next");
    }
}
