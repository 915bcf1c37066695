//! Recovering the lines that a tool wrote, from what a terminal or a wrapper made of them.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::scan::{number, starts_with_any};
use super::{gap, go_json, windows};

/// Plain lines without prefixes. Where a wrapper interleaves several programs, the lines of each
/// are brought together.
pub fn clean(output: &str) -> String {
    // With no line feed at all, a carriage return ends a line and is no progress display.
    let output = if output.trim_end().contains('\n') {
        Cow::Borrowed(output)
    } else {
        output.replace('\r', "\n").into()
    };
    let shown = shown_lines(&output);
    let mut streams = vec![String::with_capacity(output.len())];
    let mut labels: FxHashMap<&str, usize> = FxHashMap::default();
    // A cut takes lines from every stream, so each that goes on after a notice gets a copy of it.
    let mut notice = "";
    let mut notified = FxHashSet::default();
    for line in &shown {
        let line = without_time(line.trim_start_matches('\u{feff}'));
        let announced = announced_package(line);
        let known = line.split_once(": ").or_else(|| Some((line.strip_suffix(':')?, "")));
        let known = known.filter(|(label, _)| labels.contains_key(label));
        let (stream, line) = match announced.or(known).or_else(|| container(line)) {
            Some((label, rest)) => {
                (*labels.entry(label).or_insert(streams.len()), without_time(rest))
            }
            None => (0, line),
        };
        if stream == streams.len() {
            streams.push(String::new());
        }
        if stream == 0 && gap::is_notice(line) {
            notice = line;
            notified = FxHashSet::from_iter([0]);
        } else if !notice.is_empty() && notified.insert(stream) {
            streams[stream].extend([notice, "\n"]);
        }
        // A progress display writes over itself, so the last version is what was seen.
        let line = line.rsplit('\r').find(|part| !part.is_empty()).unwrap_or("");
        streams[stream].push_str(line.strip_prefix("##[error]").unwrap_or(line).trim_end());
        streams[stream].push('\n');
    }
    windows::as_on_unix(go_json::unwrap(streams.concat()))
}

/// Whether make, a package manager or a CI step says that what it ran has failed.
pub fn is_wrapper_failure(line: &str) -> bool {
    let starts = ["npm error", "npm ERR!", "ELIFECYCLE", "Process completed with exit code "];
    (line.starts_with("make") && line.contains(": *** "))
        || starts_with_any(line.trim_start(), &starts)
}

/// Without escape sequences, and without the lines that a live status display erased.
fn shown_lines(output: &str) -> Vec<Cow<'_, str>> {
    const ERASE_ABOVE: [&str; 3] = ["\x1b[1A\x1b[K", "\x1b[K\r\x1b[1A", "\x1b[2K\x1b[1A"];
    let mut shown = Vec::new();
    for line in output.lines().map(|line| line.trim_end_matches('\r')) {
        if !line.contains('\x1b') {
            shown.push(Cow::Borrowed(line));
            continue;
        }
        if let Some(rows) = padded_rows(line) {
            shown.extend(rows.into_iter().map(Cow::Owned));
            continue;
        }
        let erased = ERASE_ABOVE.iter().map(|erase| line.matches(erase).count()).max();
        shown.truncate(shown.len().saturating_sub(erased.unwrap_or(0)));
        // Moving up or to the left starts the line afresh, as a carriage return does.
        let moves = |(at, _): &(usize, &str)| {
            number(&line[at + 2..]).is_some_and(|(_, rest)| rest.starts_with(['A', 'D', 'G']))
        };
        let start = line.rmatch_indices("\x1b[").find(moves).map_or(0, |(at, _)| at);
        shown.push(Cow::Owned(anstream::adapter::strip_str(&line[start..]).to_string()));
    }
    shown
}

/// While nextest shows its progress bar it writes no line feeds, but pads each line to the edge of
/// the terminal. The bar alone fills one row, which gives the width.
fn padded_rows(line: &str) -> Option<Vec<String>> {
    if !line.contains("\r\x1b[2K") || !line.contains("running") {
        return None;
    }
    let plain = anstream::adapter::strip_str(line).to_string();
    let bars = plain.split('\r').filter(|draw| draw.contains(" [ 00:"));
    let width = bars.map(|bar| bar.chars().count()).min()?;
    let mut lines = Vec::new();
    for draw in plain.split('\r') {
        let mut line = String::new();
        for row in draw.chars().collect::<Vec<_>>().chunks(width) {
            line.extend(row);
            // A row without padding is the start of a longer line.
            if line.ends_with("  ") {
                lines.push(std::mem::take(&mut line));
            }
        }
        lines.extend(Some(line).filter(|line| !line.is_empty()));
    }
    Some(lines)
}

/// Drops a timestamp of GitHub Actions, Docker or Jenkins, and the columns of `gh run view --log`.
fn without_time(line: &str) -> &str {
    let after_columns = line.splitn(3, '\t').nth(2).map(|it| it.trim_start_matches('\u{feff}'));
    after_columns.and_then(after_time).or_else(|| after_time(line)).unwrap_or(line)
}

pub fn after_time(line: &str) -> Option<&str> {
    let opened = line.strip_prefix('[').unwrap_or(line);
    let rest = after_shape(after_shape(opened, "0000-00-00T").unwrap_or(opened), "00:00:00")?;
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || ".Z]".contains(c));
    rest.strip_prefix(' ').or(rest.is_empty().then_some(rest))
}

/// In `shape`, a zero stands for any digit.
fn after_shape<'a>(text: &'a str, shape: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(shape.len())?;
    let fits = |(is, wanted): (u8, u8)| is == wanted || (wanted == b'0' && is.is_ascii_digit());
    head.bytes().zip(shape.bytes()).all(fits).then_some(rest)
}

/// The prefixes of pnpm and turbo look like any `label: text`, so they count only once the line
/// with which they start a task has been seen.
fn announced_package(line: &str) -> Option<(&str, &str)> {
    let (first, rest) = line.split_once(' ')?;
    if starts_with_any(rest, &["cache miss, ", "cache hit, ", "cache bypass, "]) {
        return Some((first.strip_suffix(':')?, ""));
    }
    let script = rest.split_once(' ')?.0.strip_suffix('$')?;
    (!first.is_empty() && !script.is_empty()).then(|| (&line[..first.len() + 1 + script.len()], ""))
}

/// Splits compose's `web-1  | ` or BuildKit's `#8 1.23 ` into a label and the rest.
fn container(line: &str) -> Option<(&str, &str)> {
    let (label, rest) = line.split_once(' ')?;
    let stem = label.trim_end_matches(|c: char| c.is_ascii_digit());
    let rest = if stem.len() == label.len() {
        return None;
    } else if stem == "#" {
        number(number(rest)?.1.strip_prefix('.')?)?.1
    } else if stem.ends_with(['-', '_']) && stem.starts_with(char::is_alphabetic) {
        rest.trim_start_matches(' ').strip_prefix('|')?
    } else {
        return None;
    };
    Some((label, rest.strip_prefix(' ').unwrap_or(rest)))
}
