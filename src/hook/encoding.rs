//! Keeps text whole on its way through PowerShell, which may read it in a code page of Windows.

use std::fmt::Write;

use encoding_rs::WINDOWS_1252;
use serde_json::Value;

/// JSON with an escape for each character that is not ASCII.
pub fn ascii_json(value: &Value) -> String {
    let mut text = String::new();
    for unit in value.to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => text.push(byte.into()),
            _ => drop(write!(text, "\\u{unit:04x}")),
        }
    }
    text
}

/// Cursor has PowerShell read the event from a file, and pipe it with a byte order mark. Version 5.1
/// takes the file's UTF-8 for the system's code page. This undoes that for the Western one.
pub fn restored(event: Vec<u8>) -> Vec<u8> {
    let misread = str::from_utf8(&event).ok().and_then(|text| text.strip_prefix('\u{feff}'));
    let original = misread.and_then(|text| {
        let (bytes, _, has_other_characters) = WINDOWS_1252.encode(text);
        (!has_other_characters && str::from_utf8(&bytes).is_ok()).then(|| bytes.into_owned())
    });
    original.unwrap_or(event)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_ascii_and_means_the_same() {
        let reply = Value::from("é \\金 😀");
        let text = ascii_json(&reply);
        assert!(text.is_ascii());
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), reply);
    }

    #[test]
    fn only_an_event_that_was_misread_is_changed() {
        let misread = WINDOWS_1252.decode("é 金额 Á".as_bytes()).0;
        assert_eq!(restored(format!("\u{feff}{misread}").into()), "é 金额 Á".as_bytes());
        for whole in ["\u{feff}café", "\u{feff}金额", "Ã©"] {
            assert_eq!(restored(whole.into()), whole.as_bytes());
        }
    }
}
