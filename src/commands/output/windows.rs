//! Undoing what Windows changes in a tool's output, so that the readers need know only one form.

use super::Problem;
use super::scan::{has_extension, number, place};
use crate::base::RepoPath;
use crate::base::path::has_drive;
use crate::commands::windows::paths;
use crate::map::syntax::language::Language;

/// What ends a path in a line of text.
const AROUND_PATHS: &str = " \t\n\"'`()[]<>,;=";
const C_SOURCES: &[&str] = &["c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"];
/// What PowerShell 5.1 shows for an empty line of a program's errors.
const EMPTY_ERROR: &str = "System.Management.Automation.RemoteException";

/// Other output comes back unchanged.
pub fn as_on_unix(text: String) -> String {
    let text = if has_error_record(&text) { without_error_records(&text) } else { text };
    let text = if is_of_windows(&text) { with_slashes(&text) } else { text };
    if !text.contains("): ") {
        return text;
    }
    let mut is_in_test = false;
    let mut respelled = String::with_capacity(text.len());
    for line in text.lines() {
        if line.starts_with('[') {
            is_in_test = line.starts_with("[ RUN      ]");
        }
        respelled.extend([with_gcc_position(line, is_in_test).as_deref().unwrap_or(line), "\n"]);
    }
    respelled
}

/// For the problems of a report, whose text cannot be respelled before it is parsed.
pub fn with_slashes_in_message(problem: Problem) -> Problem {
    let is_of_windows = problem.frames.iter().any(|frame| has_drive(&frame.path));
    if is_of_windows {
        Problem { message: with_slashes(&problem.message), ..problem }
    } else {
        problem
    }
}

/// Whether PowerShell 5.1 has made an error of its own out of a program's standard error, as it does
/// under `2>&1`.
pub fn has_error_record(output: &str) -> bool {
    output.contains("FullyQualifiedErrorId : NativeCommandError")
}

/// Such a record is `python : TEXT`, and below it the place in the script and the kind of error.
fn without_error_records(text: &str) -> String {
    let mut lines: Vec<&str> = Vec::new();
    // Where the last record ended, so that no line is searched twice.
    let mut searched = 0;
    for line in text.lines() {
        if !has_error_record(line) {
            lines.push(if line == EMPTY_ERROR { "" } else { line });
            continue;
        }
        let is_position = |it: &&str| it.starts_with("At ") && it.contains(" char:");
        if let Some(position) = lines[searched..].iter().rposition(is_position) {
            lines.truncate(searched + position);
            let named = lines[searched..].iter_mut().rev().find_map(|line| {
                let (program, rest) = line.split_once(" :")?;
                (!program.contains(' ')).then_some((line, rest))
            });
            if let Some((line, rest)) = named {
                *line = rest.strip_prefix(' ').unwrap_or(rest);
            }
        }
        searched = lines.len();
    }
    lines.join("\n") + "\n"
}

/// Whether a tool gives a position in a file by a path of Windows. A path that is only a value in a
/// message is no sign, so a failure on another system keeps its text.
fn is_of_windows(text: &str) -> bool {
    let is_position = |word: &str| {
        let path = word.split(':').take(1 + usize::from(has_drive(word)));
        let length = path.map(|part| part.len() + 1).sum::<usize>() - 1;
        let has_more = word[length..].starts_with("::") || place(word).is_some();
        paths::is_path(&word[..length]) && has_more
    };
    let shows_it = |line: &str| {
        let start = line.trim_start();
        let first = start.split([' ', '(']).next().unwrap_or(start).trim_end_matches(':');
        let starts = ["File \"", "at ", "rootdir: ", "FAIL ", "PASS ", "Running ", "--> "];
        let named = starts.iter().find_map(|it| start.strip_prefix(it)).unwrap_or_default();
        let is_code = || Language::from_code_path(&RepoPath::new(first.rsplit('\\').next()?)?);
        (has_drive(start) && place(start).is_some())
            || (paths::is_path(first) && is_code().is_some())
            || named.split(|c| AROUND_PATHS.contains(c)).any(paths::is_path)
            || line.split(|c| AROUND_PATHS.contains(c)).any(is_position)
    };
    text.contains('\\') && text.lines().filter(|line| line.contains('\\')).any(shows_it)
}

fn with_slashes(text: &str) -> String {
    let mut respelled = String::with_capacity(text.len());
    // A path with a drive may go on after a space, as `C:\Program Files\Go` does.
    let mut may_go_on = false;
    for word in text.split_inclusive(|c| AROUND_PATHS.contains(c)) {
        if !word.contains('\\') {
            may_go_on = false;
            respelled += word;
            continue;
        }
        // A string in quotes has its backslashes doubled.
        let single = word.replace("\\\\", "\\");
        let bare = single.trim_end_matches(|c| AROUND_PATHS.contains(c));
        let file = if has_drive(bare) { bare } else { bare.split(':').next().unwrap_or(bare) };
        let is_path = may_go_on || paths::is_path(file);
        let (path, test) = single.split_at(single.find("::").unwrap_or(single.len()));
        if is_path {
            respelled.extend([&path.replace('\\', "/"), test]);
        } else {
            respelled += word;
        }
        may_go_on = is_path && word.ends_with(' ') && !file.contains('.');
    }
    respelled
}

/// Under MSVC, clang-cl, GoogleTest and Catch2 write `cart.cpp(12)` for `cart.cpp:12`. MSVC's own
/// errors have a code, and are read with those of MSBuild.
fn with_gcc_position(line: &str, is_in_test: bool) -> Option<String> {
    let (position, rest) = line.split_once("): ")?;
    let (path, numbers) = position.rsplit_once('(')?;
    number(numbers).filter(|_| has_extension(path, C_SOURCES))?;
    let position = format!("{path}:{}", numbers.replace(',', ":"));
    match rest.strip_prefix("error: ") {
        Some(message) if is_in_test => Some(format!("{position}: Failure\n{message}")),
        _ => ["error: ", "fatal error: ", "FAILED:"]
            .iter()
            .any(|start| rest.starts_with(start))
            .then(|| format!("{position}: {rest}")),
    }
}
