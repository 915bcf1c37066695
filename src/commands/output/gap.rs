//! Gaps: the places where an agent, a pager or `grep -C` left out part of an output and said so.

use super::scan::{GAP, number};

/// A notice has one of these words, and besides them only `OTHER_WORDS` and numbers. So a line that
/// merely mentions truncation is no notice.
const CUT_WORDS: &[&str] = &["truncated", "omitted", "dropped", "elided", "snipped", "snip"];
const OTHER_WORDS: &str = "additional b been bytes character characters chars content due exceeded \
    first fit for from has is kb kib last length limit line lines long max mb middle more of output \
    remaining removed rest showing size the to tokens too total was";

/// The lines of a text, with `GAP` in place of each notice. A cut may fall inside a line, so the
/// lines on both sides of a notice are left out too.
pub fn lines(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut follows_notice = false;
    for line in text.lines() {
        if is_notice(line) {
            while lines.pop_if(|last: &mut &str| last.is_empty()).is_some() {}
            lines.pop_if(|last| *last != GAP);
            lines.push(GAP);
            follows_notice = true;
        } else if follows_notice {
            follows_notice = line.is_empty();
        } else {
            // PHPUnit has grep's mark between its lists, with an empty line on each side.
            if line.starts_with("There w") && lines.ends_with(&["", GAP, ""]) {
                lines.remove(lines.len() - 2);
            }
            // This is what grep puts between groups of whole lines.
            lines.push(if line == "--" { GAP } else { line });
        }
    }
    lines
}

/// Whether a line is like `... [120 characters truncated] ...`, or has `…120 tokens truncated…` in it.
pub fn is_notice(line: &str) -> bool {
    if let Some((before, _)) = line.split_once(" truncated…") {
        return before.rsplit_once('…').is_some_and(|(_, amount)| number(amount).is_some());
    }
    let words = || line.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    let is_cut_word = |word: &str| CUT_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word));
    let is_other =
        |word: &str| OTHER_WORDS.split(' ').any(|known| known.eq_ignore_ascii_case(word));
    line.starts_with(['.', '…', '[', '<', '(', '-'])
        && words().any(is_cut_word)
        && words().all(|word| is_cut_word(word) || is_other(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_notice_takes_the_broken_lines_around_it() {
        for notice in [
            "\n... [1200 characters truncated] ...\n",
            "[... omitted 12 of 400 lines ...]",
            "... [CONTENT TRUNCATED] ...",
            "<output too long - dropped 90 characters from the middle>",
            "ab…512 tokens truncated…cd",
        ] {
            assert_eq!(lines(&format!("one\ntw\n{notice}\nee\nfour\n")), ["one", GAP, "four"]);
        }
    }

    #[test]
    fn a_tools_own_words_are_no_notice() {
        for line in [
            "--- FAIL: TestTruncated (0.00s)",
            "---- truncated stdout ----",
            "E         ...Full output truncated (5 lines hidden), use '-vv' to show",
            "[WARNING] output truncated",
            "      [... omitted 1 frame ...]",
        ] {
            assert!(!is_notice(line), "{line}");
        }
    }
}
