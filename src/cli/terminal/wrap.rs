//! Wraps a line to the terminal's width.

/// Wraps one line, and starts each further line with `indent`. A long word, such as an id, is never
/// split.
pub fn wrapped(line: &str, indent: &str, width: usize) -> String {
    let options = textwrap::Options::new(width)
        .subsequent_indent(indent)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(line, options) + "\n"
}
