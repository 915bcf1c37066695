//! The scripts of a Vue or Svelte component. The parser gets the file with its markup blanked, so
//! every offset in the tree is an offset in the file.

use std::ops::Range;

use memchr::memmem;

const OPENER: &str = "<script";
const CLOSER: &str = "</script";

/// The bytes between each `<script>` and its end tag, if they are JavaScript or TypeScript.
pub fn scripts(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let last_comment_end = text.rfind("-->");
    let mut at = 0;
    while let Some(offset) = text[at..].find('<') {
        let tag = at + offset;
        at = tag + 1;
        // A comment that is never closed is still being typed, and hides nothing.
        if text[tag..].starts_with("<!--") && last_comment_end > Some(tag) {
            at = text[tag..].find("-->").map_or(at, |end| tag + end);
        } else if opens_script(text, tag) {
            let Some(length) = tag_length(&text[tag..]) else { break };
            let attributes = &text[tag + OPENER.len()..tag + length - 1];
            at = tag + length;
            if attributes.ends_with('/') {
                continue;
            }
            let end = text[at..].find(CLOSER).map_or(text.len(), |end| at + end);
            if is_javascript(attributes) {
                found.push(at..end);
            }
            at = end;
        }
    }
    found
}

/// The text with spaces for its markup, and its line ends kept.
pub fn blank_markup(text: &str) -> String {
    let mut blanked = String::with_capacity(text.len());
    let blank = |byte: u8| if matches!(byte, b'\n' | b'\r') { char::from(byte) } else { ' ' };
    for script in scripts(text) {
        blanked.extend(text[blanked.len()..script.start].bytes().map(blank));
        blanked.push_str(&text[script]);
        // This ends the last statement or comment, where the next script is on the same line.
        if blanked.len() < text.len() {
            blanked.push('\n');
        }
    }
    blanked.extend(text[blanked.len()..].bytes().map(blank));
    blanked
}

/// Whether some of a component's text has markup, as opposed to being an excerpt of a script.
pub fn has_markup(text: &str) -> bool {
    text.trim_start().starts_with(['<', '{'])
        || memmem::find(text.as_bytes(), CLOSER.as_bytes()).is_some()
}

/// A tag counts at the start of a line or after another tag, and so not in an attribute or a string.
/// Following the quotes of the markup instead would lose the script while one of them is unclosed.
fn opens_script(text: &str, tag: usize) -> bool {
    let ends_name = |rest: &str| rest.starts_with(|c: char| c == '>' || c.is_ascii_whitespace());
    text[tag..].strip_prefix(OPENER).is_some_and(ends_name) && {
        let before = text[..tag].trim_end_matches([' ', '\t', '\u{feff}']);
        before.is_empty() || before.ends_with(['\n', '\r', '>'])
    }
}

/// Up to the first `>` that is not in quotes, as the one in `generic="T extends A<B>"` is.
fn tag_length(tag: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        at += tag[at..].find(['>', '"', '\''])?;
        match &tag[at..=at] {
            ">" => return Some(at + 1),
            quote => at += tag[at + 1..].find(quote)? + 2,
        }
    }
}

fn is_javascript(attributes: &str) -> bool {
    let known =
        ["js", "jsx", "ts", "tsx", "javascript", "typescript", "module", "babel", "ecmascript"];
    attributes
        .split_ascii_whitespace()
        .filter_map(|word| word.strip_prefix("lang=").or(word.strip_prefix("type=")))
        .filter_map(|value| value.trim_matches(['"', '\'']).rsplit('/').next())
        .all(|name| known.contains(&name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_scripts_are_found() {
        for (text, wanted) in [
            ("<script>a</script><script setup>b</script >", &["a", "b"][..]),
            ("\u{feff}<script\r\n  generic='T extends A<\"b\">'\r\n>a</script>", &["a"]),
            ("<!--\n<script>a</script>\n--><script>b</script>", &["b"]),
            ("<!-- open\n<p class=\"\n<script>a</script>", &["a"]),
            ("<script>'<!--'</script>\n<script>'-->'</script>", &["'<!--'", "'-->'"]),
            ("<script src=\"a.js\" />\n<script>a", &["a"]),
            ("<script type=\"application/ld+json\">{}</script>\n<script lang=coffee>a", &[]),
            ("{@html `<script>a</script>`}\n<script-list>b</script-list>", &[]),
            ("<script lang=\"ts", &[]),
        ] {
            let found: Vec<&str> = scripts(text).into_iter().map(|range| &text[range]).collect();
            assert_eq!(found, wanted, "{text}");
        }
    }

    #[test]
    fn blanking_keeps_every_offset() {
        assert_eq!(blank_markup("é\r\n<script>é</script>\n"), "  \r\n        é\n        \n");
    }
}
