//! Escaping text for Markdown.

use super::truncate::line;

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_could_start_markup_is_escaped() {
        assert_eq!(
            markdown("parse_amount _x_ [a](b) (c)", 80),
            r"parse_amount \_x\_ \[a\]\(b) (c)"
        );
    }
}
