//! Masks for what differs from run to run, and line breaks that make long JSON readable in a diff.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::support::{IS_WINDOWS, slashed};

/// A run of hexadecimal digits. The decimals of a number are matched too, so that they are skipped.
pub static HEX: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b\d\.\d+\b|[0-9a-f]{7,}").unwrap());

/// Measured durations. A whole number and a fraction get different masks.
static DURATIONS: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
    [
        (r#"("provider":"\w+","seconds":)\d+(\.\d+(e-\d+)?|e-\d+)"#, r#"$1"<fraction>""#),
        (r#"("duration_ms": ?)\d+"#, r#"$1"<integer>""#),
        (r"(Read \d+ files? in )\d+ ms", "$1<integer> ms"),
    ]
    .map(|(pattern, mask)| (Regex::new(pattern).unwrap(), mask))
});

/// A list or an object that is longer than this is broken into lines.
const WIDTH: usize = 120;

/// The ids and hashes in a text.
pub fn ids(text: &str) -> HashSet<&str> {
    let found = HEX.find_iter(text).map(|found| found.as_str());
    found.filter(|id| [12, 16, 32, 40, 64].contains(&id.len()) && !id.contains('.')).collect()
}

/// Masks a path however a system writes it, in text, in JSON or in a URI. What follows it gets `/`.
pub fn mask_path(text: &str, path: &Path, mask: &str) -> String {
    if !IS_WINDOWS {
        return text.replace(path.to_str().unwrap(), mask);
    }
    let parts = Vec::from_iter(slashed(path).split('/').map(regex::escape));
    // A separator is one backslash in text and more in JSON, where one alone starts an escape.
    let mut text = text.to_owned();
    for separator in [r"\\{4}", r"\\{2}", r"\\", "/"] {
        let start = parts.join(separator).replacen(':', "(?::|%3A)", 1);
        let found = Regex::new(&format!(r"(?i)/?{start}((?:(?:/|{separator})[\w.-]+)*)")).unwrap();
        let slashes = Regex::new(separator).unwrap();
        let masked = |it: &Captures| format!("{mask}{}", slashes.replace_all(&it[1], "/"));
        text = found.replace_all(&text, masked).into_owned();
    }
    text
}

/// Numbers the `random` ids in the order of their first appearance, and masks durations.
pub fn normalize(text: &str, random: &HashSet<&str>) -> String {
    let mut numbered = Vec::new();
    let text = HEX.replace_all(text, |found: &Captures| {
        let shown = &found[0];
        let Some(id) = random.iter().filter(|id| id.starts_with(shown)).max_by_key(|id| id.len())
        else {
            return shown.to_owned();
        };
        if !numbered.contains(id) {
            numbered.push(*id);
        }
        let number = numbered.iter().position(|known| known == id).unwrap() + 1;
        match shown.len() {
            16 => format!("<id{number}>"),
            length => format!("<id{number}:{length}>"),
        }
    });
    let mut text = text.replace(env!("CARGO_PKG_VERSION"), "<version>").replace('\x1b', "␛");
    if IS_WINDOWS {
        // Windows has its own words for a missing file, and in PowerShell `rm` is an alias.
        let missing = Regex::new(r"program not found|[A-Z][a-z ]+\. \(os error 2\)").unwrap();
        text = missing.replace_all(&text, "No such file or directory (os error 2)").into_owned();
        text = text.replace("`Remove-Item` here", "`rm` here");
    }
    for (pattern, mask) in &*DURATIONS {
        text = pattern.replace_all(&text, *mask).into_owned();
    }
    text.split('\n').map(break_json).collect::<Vec<_>>().join("\n")
}

/// Only adds line breaks and indentation, so the order of keys and the form of numbers are kept.
fn break_json(line: &str) -> String {
    if !line.starts_with(['{', '[']) || serde_json::from_str::<serde::de::IgnoredAny>(line).is_err()
    {
        return line.to_owned();
    }
    let mut broken = String::new();
    push_item(line, 0, &mut broken);
    broken
}

/// Adds one value, with its key if it has one. Short neighbours share a line.
fn push_item(item: &str, depth: usize, broken: &mut String) {
    let cuts = cuts(item);
    if item.len() <= WIDTH || cuts.is_empty() {
        return broken.push_str(item);
    }
    broken.push_str(&item[..cuts[0]]);
    let mut used = WIDTH;
    for pair in cuts.windows(2) {
        let child = &item[pair[0]..pair[1]];
        if used + child.len() > WIDTH {
            broken.push('\n');
            broken.push_str(&" ".repeat(depth + 1));
            used = 0;
        }
        used += child.len();
        push_item(child, depth + 1, broken);
    }
    broken.push_str(&item[cuts[cuts.len() - 1]..]);
}

/// The offsets at which the children of the outermost list or object begin, and where the last ends.
fn cuts(item: &str) -> Vec<usize> {
    let (mut cuts, mut depth, mut is_quoted, mut is_escaped) = (Vec::new(), 0, false, false);
    for (offset, byte) in item.bytes().enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'{' | b'[' => {
                depth += 1;
                cuts.extend((depth == 1).then_some(offset + 1));
            }
            b'}' | b']' => {
                depth -= 1;
                cuts.extend((depth == 0).then_some(offset));
            }
            b',' if depth == 1 => cuts.push(offset + 1),
            _ => {}
        }
    }
    cuts
}
