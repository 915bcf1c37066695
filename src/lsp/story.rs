//! Records told in full, for a hover or a window. A record's text never becomes markup.

use std::fmt::Write;

use crate::base::text;
use crate::recall::Recalled;

const TEXT_BYTES: usize = 600;

pub fn markdown(records: &[Recalled], more: usize) -> String {
    let mut parts: Vec<String> = records.iter().map(one).collect();
    if more > 0 {
        parts.push(format!("{more} more; `aictx why` lists them\n"));
    }
    parts.join("\n---\n\n")
}

fn one(recalled: &Recalled) -> String {
    let record = &recalled.record;
    let mut out = format!("**{}**\n\n{}", escape(&record.entry.summary), recalled.caption());
    let _ = match recalled.code_state() {
        Some("gone") => writeln!(out, " · its code is gone\n"),
        Some(state) => writeln!(out, " · code {state} since\n"),
        None => writeln!(out, "\n"),
    };
    for (label, value) in recalled.facts() {
        let _ = writeln!(out, "- {label}: {}", escape(&value));
    }
    for place in &recalled.places {
        let _ = writeln!(out, "- at {}", escape(&place.to_string()));
    }
    let _ = writeln!(out, "- id: {}", escape(&record.id));
    out
}

/// For a message, in which some editors turn `[text](target)` into a link all the same.
pub fn plain(records: &[Recalled]) -> String {
    let told: Vec<String> = records.iter().map(|record| record.to_text(TEXT_BYTES)).collect();
    text::printable(&told.join("\n")).replace("](", "] (")
}

/// One line that Markdown shows as it is. Only what could start markup is escaped, because some
/// editors show the backslashes.
fn escape(text: &str) -> String {
    let chars: Vec<char> = text::line(text, TEXT_BYTES).chars().collect();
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

#[cfg(test)]
mod tests {
    use super::escape;

    #[test]
    fn text_stays_text() {
        assert_eq!(escape("parse_amount: 150 != -150"), "parse_amount: 150 != -150");
        assert_eq!(escape("![a](b)\n<img> `c` __d__"), r"!\[a\]\(b) \<img> \`c\` \_\_d\_\_");
    }
}
