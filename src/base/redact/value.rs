//! Reading the value that follows a name or a flag, and judging whether it may be a secret.

use std::ops::Range;

use crate::base::words;

/// What takes the place of a secret starts with this.
pub const MARKER: &str = "[redacted:";
/// A value is judged by this much of its start. Reading all of each would take quadratic time on a
/// long line of pairs.
const JUDGED_BYTES: usize = 200;
const QUOTES: [&str; 6] = ["\"\"\"", "'''", "\\\"", "\"", "'", "`"];
/// What the mapped languages write before the quote of a string.
const STRING_PREFIXES: [&str; 16] =
    ["", "b", "r", "f", "u", "rb", "br", "B", "R", "L", "u8", "@", "$", "r#", "r##", "br#"];

/// A string in quotes, or a bare word.
pub struct Value<'a> {
    text: &'a str,
    start: usize,
    /// Empty for a bare word.
    quote: &'static str,
}

impl<'a> Value<'a> {
    /// The value that starts at a byte of the text, if one does.
    pub fn at(text: &'a str, at: usize) -> Option<Self> {
        let rest = text.get(at..)?;
        let opening = |prefix: &&str| {
            let string = rest.strip_prefix(prefix)?;
            let quote = QUOTES.into_iter().find(|quote| string.starts_with(quote))?;
            Some(Self { text, start: at + prefix.len() + quote.len(), quote })
        };
        let bare = || (!rest.starts_with('=')).then_some(Self { text, start: at, quote: "" });
        STRING_PREFIXES.iter().find_map(opening).or_else(bare).filter(|it| !it.head().is_empty())
    }

    pub fn is_quoted(&self) -> bool {
        !self.quote.is_empty()
    }

    /// Whether nothing but a comment follows it on its line.
    pub fn ends_line(&self) -> bool {
        let rest = &self.text[self.range_within(JUDGED_BYTES).end..];
        rest.is_empty() || rest.starts_with(['\r', '\n']) || rest.starts_with(" #")
    }

    /// Its start, without quotes.
    pub fn head(&self) -> &'a str {
        &self.text[self.range_within(JUDGED_BYTES)]
    }

    /// All of it, without quotes.
    pub fn range(&self) -> Range<usize> {
        self.range_within(self.text.len())
    }

    /// A bare word leaves out the punctuation of the sentence or call around it. A string that its
    /// line does not close is empty, since its quote more likely ends another.
    fn range_within(&self, most: usize) -> Range<usize> {
        let rest = &self.text[self.start..];
        let seen = &rest[..rest.floor_char_boundary(most)];
        if !self.is_quoted() {
            let word = seen.split([' ', '\t', '\r', '\n', '"', '\'', '`', ';', '&']).next();
            let word = word.unwrap_or(seen).trim_end_matches([',', ')', '}']);
            let length =
                word.strip_suffix(']').filter(|it| !it.contains('[')).unwrap_or(word).len();
            return self.start..self.start + length;
        }
        let closes = |(at, c): &(usize, char)| {
            *c == '\n' || (seen[*at..].starts_with(self.quote) && !is_escaped(&seen[..*at]))
        };
        let length = match seen.char_indices().find(closes) {
            Some((_, '\n')) => 0,
            Some((at, _)) => at,
            None if seen.len() < rest.len() => seen.len(),
            None => 0,
        };
        self.start..self.start + length
    }
}

fn is_escaped(before: &str) -> bool {
    before.ends_with('\\') && !before.ends_with("\\\\")
}

/// Whether a value only stands for a secret, as `$TOKEN`, `<key>` and `***` do.
pub fn is_placeholder(value: &str) -> bool {
    let variable = value.strip_prefix('$').is_some_and(|name| {
        let has = |test: fn(&u8) -> bool| name.as_bytes().iter().any(test);
        let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        name.starts_with(['{', '('])
            || (is_name && !(has(u8::is_ascii_digit) && has(u8::is_ascii_lowercase)))
    });
    // The version of a package such as `next-auth`.
    let numbers = value.trim_start_matches(['^', '~', '>', '=', 'v']);
    let is_version = numbers.split('.').count() == 3
        && numbers.split('.').all(|part| part.len() <= 4 && part.parse::<u16>().is_ok());
    variable
        || is_version
        || value.starts_with(MARKER)
        || value.starts_with(['<', '{'])
        || value.bytes().all(|byte| matches!(byte, b'*' | b'.' | b'\\'))
        || ["none", "null", "nil", "true", "false", "undefined"]
            .iter()
            .any(|word| value.eq_ignore_ascii_case(word))
}

/// Whether a value is unlike a word or a piece of code.
pub fn looks_random(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic) && value.len() >= 6;
    let long = words::names(value).any(|name| name.len() >= 20 && !name.contains('_'));
    (mixed || long) && !value.contains(['(', '[', '<']) && !value.starts_with(':')
}
