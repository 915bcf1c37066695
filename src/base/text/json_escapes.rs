//! Repairing the escapes in JSON that `serde_json` refuses.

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mends_lone_surrogates_only() {
        let mended = mend_json_escapes(r#""\ud83d \ud83d\ude00 \\ud83d \ude00""#);
        assert_eq!(mended, r#""\ufffd \ud83d\ude00 \\ud83d \ufffd""#);
    }
}
