//! What the user typed, without the text that an editor or an agent's program puts around it.

/// Codex's editor extension lists the open files between these two.
const CODEX_CONTEXT: (&str, &str) = ("# Context from my IDE setup:", "## My request for Codex:");
/// The tags whose content the user typed.
const TYPED_TAGS: [&str; 3] = ["user_query", "command-name", "command-args"];

pub fn typed(prompt: &str) -> String {
    let mut rest = prompt.trim();
    let mut kept = Vec::new();
    while let Some((name, content, after)) = element_at_start(rest) {
        kept.extend(TYPED_TAGS.contains(&name).then_some(content.trim()));
        rest = after.trim_start();
    }
    if rest.starts_with(CODEX_CONTEXT.0) {
        rest = rest.rsplit_once(CODEX_CONTEXT.1).map_or("", |(_, request)| request.trim_start());
    }
    while let Some(before) = without_element_at_end(rest) {
        rest = before.trim_end();
    }
    kept.push(rest);
    kept.join(" ").trim().to_owned()
}

/// Whether a text opens with a tag of an agent's program. Those have a `-` or `_` in their names, and
/// the markup that a user asks about seldom has.
pub fn starts_with_tag(text: &str) -> bool {
    tag_name(text).is_some()
}

fn tag_name(text: &str) -> Option<&str> {
    let name = text.strip_prefix('<')?.split(['>', ' ']).next()?;
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    (is_name && name.contains(['-', '_'])).then_some(name)
}

/// The name and content of the element that a text opens with, and the text after it.
fn element_at_start(text: &str) -> Option<(&str, &str, &str)> {
    let name = tag_name(text)?;
    let (content, after) = text.split_once('>')?.1.split_once(&format!("</{name}>"))?;
    Some((name, content, after))
}

fn without_element_at_end(text: &str) -> Option<&str> {
    let (_, name) = text.strip_suffix('>')?.rsplit_once("</")?;
    let start = text.rfind(&format!("\n<{name}>"))?;
    tag_name(&text[start + 1..]).map(|_| &text[..start])
}

#[cfg(test)]
mod tests {
    use super::typed;

    #[test]
    fn only_what_the_user_typed_is_left() {
        for prompt in [
            "<ide_opened_file>a.py is open.</ide_opened_file>\n<ide_selection>x</ide_selection>Fix it",
            "<hook_context>notes\n</hook_context>\n\nFix it",
            "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nFix it\n",
            "<user_query>\nFix it\n</user_query>",
            "Fix it\n<system-reminder>x</system-reminder>",
        ] {
            assert_eq!(typed(prompt), "Fix it", "{prompt}");
        }
        let command = "<command-message>x</command-message>\n<command-name>/plan</command-name>\n<command-args>Fix it</command-args>";
        assert_eq!(typed(command), "/plan Fix it");
        assert_eq!(typed("<b>Total</b> is bold"), "<b>Total</b> is bold");
        assert_eq!(typed("<local-command-stdout>ok</local-command-stdout>"), "");
    }
}
