//! The paths and programs of Windows, spelled as on other systems. This goes by the text alone, since
//! a line or a log may come from another machine.

use crate::base::path::has_drive;
use crate::base::words::is_in;

/// The value of one of these flags is a pattern or a name, whose backslashes stay.
const PATTERN_FLAGS: &str = "-c -e -E -g -k -m -R -t -run -skip -Command --filter --grep --name \
    --testNamePattern --test-name-pattern";

/// Without the slash that a URL has before its drive.
pub fn from_url_path(path: &str) -> &str {
    path.strip_prefix('/').filter(|rest| has_drive(rest)).unwrap_or(path)
}

/// Whether a word is a path with backslashes, and could hardly be a pattern or text with escapes.
pub fn is_path(word: &str) -> bool {
    let is_rooted = has_drive(word) || word.starts_with(".\\") || word.starts_with("..\\");
    let file = word.split("::").next().unwrap_or(word);
    word.contains('\\') && (is_rooted || (has_extension(file) && may_be_path(file)))
}

fn has_extension(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(stem, extension)| {
        !stem.ends_with('\\')
            && extension.starts_with(char::is_alphabetic)
            && extension.chars().all(char::is_alphanumeric)
    })
}

/// Whether a word is names with backslashes between them.
fn may_be_path(word: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty()
            && !name.starts_with('-')
            && name.chars().all(|c| c.is_alphanumeric() || "_-.@*$".contains(c))
    };
    // In `a\.b` and `a\d`, the backslash is an escape.
    let is_escape = |name: &str| name.len() == 1 || (name.starts_with('.') && name != "..");
    let names = || word.trim_end_matches('\\').split('\\');
    word.contains('\\') && names().all(is_name) && !names().skip(1).any(is_escape)
}

/// The words of a command of any shell, with slashes in those that are surely paths.
pub fn with_slashes(words: &[String]) -> Vec<String> {
    respelled(words, is_path)
}

/// The same for a shell of Windows, in which `tests\unit` is a path too.
pub fn with_slashes_in_folders(words: &[String]) -> Vec<String> {
    respelled(words, |word| is_path(word) || may_be_path(word))
}

fn respelled(words: &[String], is_meant: fn(&str) -> bool) -> Vec<String> {
    let takes_patterns =
        words.first().is_some_and(|it| is_in("grep egrep rg sed awk tr echo printf", it));
    let before = std::iter::once("").chain(words.iter().map(String::as_str));
    let one = |(before, word): (&str, &String)| {
        let (flag, value) = word.split_once('=').unwrap_or((before, word));
        let is_pattern = is_in(PATTERN_FLAGS, flag) || (takes_patterns && !has_extension(value));
        if !is_meant(value) || is_pattern {
            return word.clone();
        }
        // What follows `::` is the name of a test.
        let (path, test) = word.split_at(word.find("::").unwrap_or(word.len()));
        path.replace('\\', "/") + test
    };
    before.zip(words).map(one).collect()
}

/// A program's path without the extension that Windows adds, if it has one. `test.bat` keeps it, since
/// `test` is another program.
pub fn without_extension(path: &str) -> Option<&str> {
    let (stem, extension) = path.rsplit_once('.')?;
    let name = stem.rsplit(['/', '\\']).next()?;
    match extension.to_lowercase().as_str() {
        "exe" => Some(stem),
        "cmd" | "bat" if name != "test" => Some(stem),
        _ => None,
    }
}

/// Whether a script is the one that activates a virtual environment of Python.
pub fn is_activation(script: &str) -> bool {
    let script = script.to_lowercase().replace('\\', "/");
    ["/activate", "/activate.ps1", "/activate.bat"].iter().any(|end| script.ends_with(end))
}
