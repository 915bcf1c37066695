//! Blanking the bodies of Python functions, after which a file parses in a third of the time.
//!
//! An outline needs a body's extent and docstring, and takes its fingerprints from the text. So a
//! body that defines nothing can be one long name, of the same length. Other languages have too
//! many ways to define something inside a body.

use std::ops::Range;

/// A logical line, from its first token to the end of its last.
struct Line {
    indent: usize,
    span: Range<usize>,
}

/// The text with its bodies blanked, or `None` if its logical lines cannot be found for sure.
pub fn python(text: &str) -> Option<String> {
    let lines = logical_lines(text.as_bytes())?;
    let starts = |line: &Line, words: &[&str]| {
        words.iter().any(|word| text[line.span.clone()].starts_with(word))
    };
    let functions = ["def ", "async def "];
    let mut skimmed = String::with_capacity(text.len());
    for (index, header) in lines.iter().enumerate().filter(|(_, line)| starts(line, &functions)) {
        let rest = &lines[index + 1..];
        let body = &rest[..rest.iter().take_while(|line| line.indent > header.indent).count()];
        if body.iter().any(|line| starts(line, &functions) || starts(line, &["class "])) {
            continue;
        }
        let is_docstring = |line: &Line| {
            text[line.span.clone()]
                .trim_start_matches(|c| "rRuUbBfF".contains(c))
                .starts_with(['"', '\''])
        };
        let body = &body[usize::from(body.first().is_some_and(is_docstring))..];
        if let Some((first, last)) = body.first().zip(body.last()) {
            skimmed.push_str(&text[skimmed.len()..first.span.start]);
            skimmed.extend(std::iter::repeat_n('_', last.span.end - first.span.start));
        }
    }
    skimmed.push_str(&text[skimmed.len()..]);
    Some(skimmed)
}

fn logical_lines(bytes: &[u8]) -> Option<Vec<Line>> {
    let mut lines: Vec<Line> = Vec::new();
    let mut at = 0;
    let mut line_start = 0;
    let mut depth = 0usize;
    let mut is_open = false;
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            b' ' | b'\r' => continue,
            b'\t' | b'\x0c' if !is_open => return None,
            b'\t' | b'\x0c' => continue,
            b'\n' => {
                (line_start, is_open) = (at, is_open && depth > 0);
                continue;
            }
            b'#' => {
                at = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |end| at + end);
                continue;
            }
            b'\\' => at += memchr::memchr(b'\n', &bytes[at..]).filter(|gap| *gap < 2)? + 1,
            b'"' | b'\'' => at = string_end(bytes, start)?,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
            _ => {}
        }
        match lines.last_mut().filter(|_| is_open) {
            Some(line) => line.span.end = at,
            None => lines.push(Line { indent: start - line_start, span: start..at }),
        }
        is_open = true;
    }
    (depth == 0).then_some(lines)
}

fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mark = bytes[start];
    let quote = &[mark; 3][..if bytes[start..].starts_with(&[mark; 3]) { 3 } else { 1 }];
    let mut at = start + quote.len();
    loop {
        at += memchr::memchr3(mark, b'\\', b'\n', bytes.get(at..)?)?;
        match bytes[at] {
            b'\\' => at += if bytes[at..].starts_with(b"\\\r\n") { 3 } else { 2 },
            b'\n' if quote.len() == 1 => return None,
            _ if bytes[at..].starts_with(quote) => return Some(at + quote.len()),
            _ => at += 1,
        }
    }
}
