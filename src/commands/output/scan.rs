//! Pieces of a line that many tools write alike. No regex is used, as compiling one takes longer
//! than reading a passing run.

use super::Frame;

/// The line that stands where part of the output was left out.
pub const GAP: &str = "\0";

/// Splits `path:line[:column]` from the start of `text`, and gives what follows it.
pub fn place(text: &str) -> Option<(Frame, &str)> {
    let head = &text[..text.floor_char_boundary(PATH_BYTES)];
    let (at, (line, rest)) =
        head.match_indices(':').find_map(|(at, _)| Some((at, number(&text[at + 1..])?)))?;
    let path = &text[..at];
    // A colon beyond a scheme or drive is grep's, or ends a label.
    let bare = path.strip_prefix("file://").unwrap_or(path);
    let colon = bare.rfind(':').is_some_and(|at| at > 2);
    if path.is_empty() || path.starts_with([' ', '\t', '<', '"']) || colon {
        return None;
    }
    let rest = rest.strip_prefix(':').and_then(number).map_or(rest, |(_, rest)| rest);
    Some((Frame::new(path, line), rest))
}

/// The same, but only with a column, which tells a compiler's line from a log's.
pub fn place_with_column(text: &str) -> Option<(Frame, &str)> {
    let (frame, rest) = place(text)?;
    let (before, _) = text[..text.len() - rest.len()].rsplit_once(':')?;
    (before.ends_with(|c: char| c.is_ascii_digit()) && frame.is_one_path()).then_some((frame, rest))
}

/// Splits the letters, digits and underscores from the start of `text`.
pub fn identifier(text: &str) -> Option<(&str, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    Some(text.split_at(text.len() - rest.len())).filter(|(name, _)| !name.is_empty())
}

/// The text after `3) `, in a line that is indented by `margin` or, for a longer number, less.
pub fn numbered(line: &str, margin: usize) -> Option<&str> {
    let fits = (margin.min(1)..=margin).contains(&indent(line));
    number(line.trim_start()).filter(|_| fits)?.1.strip_prefix(") ")
}

/// Longer than any path in practice.
const PATH_BYTES: usize = 1024;

/// Splits the digits from the start of `text`.
pub fn number(text: &str) -> Option<(u32, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

/// The sum of the numbers that stand before any of `words`, as in `3 failed, 2 passed`.
pub fn count(summary: &str, words: &[&str]) -> usize {
    let tokens = || summary.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
    let pairs = tokens().zip(tokens().skip(1)).filter(|(_, word)| words.contains(word));
    pairs.filter_map(|(count, _)| count.parse::<u32>().ok()).map(|count| count as usize).sum()
}

/// The number that follows `label`, as in `Skipped: 2`, or zero.
pub fn labelled(summary: &str, label: &str) -> usize {
    summary.split_once(label).and_then(|(_, rest)| number(rest)).map_or(0, |(it, _)| it as usize)
}

pub fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    text.strip_prefix(start)?.strip_suffix(end)
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

pub fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension))
}

/// The lines before the first that `ends`, or before a gap. To stay linear, a caller makes the line
/// that opens a block end one too.
pub fn until<'a, 'b>(lines: &'a [&'b str], ends: impl Fn(&str) -> bool) -> &'a [&'b str] {
    &lines[..lines.iter().position(|line| *line == GAP || ends(line)).unwrap_or(lines.len())]
}

/// Lines that belong together, such as the report of one failure.
#[derive(Clone, Copy, Default)]
pub struct Block<'a, 'b> {
    pub lines: &'a [&'b str],
    /// Whether a gap or the end of the output came before the line that would have ended it.
    pub is_cut: bool,
}

/// The same lines as `until` gives, and whether they are all there.
pub fn block<'a, 'b>(below: &'a [&'b str], ends: impl Fn(&str) -> bool) -> Block<'a, 'b> {
    let lines = until(below, ends);
    Block { lines, is_cut: below.get(lines.len()).is_none_or(|next| *next == GAP) }
}
