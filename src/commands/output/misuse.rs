//! Recognising a command that failed for how it was typed or started, which says nothing of the code.

use super::clean;

/// An output with more lines than this comes from a build or a test that did start.
const MOST_LINES: usize = 15;
/// What is said of a program, a script or a flag that does not exist here.
const CANNOT_START: &[&str] = &[
    "unrecognized argument",
    "unrecognized option",
    "unrecognized command-line option",
    "unknown option",
    "unknown flag",
    "unexpected argument",
    "flag provided but not defined",
    "no such command",
    "missing script",
    "no makefile found",
    "could not read package.json",
    "could not find `cargo.toml`",
    "cannot find main module",
    "could not find a config file",
    "command not found",
    "is not recognized as ",
    "python was not found",
    "running scripts is disabled",
    "no rule to make target",
    "project is configured to use",
    "could not determine executable to run",
    "failed to spawn",
    "build constraints exclude all go files",
];
/// What is said of a choice of tests or files that matches none.
const NOTHING_CHOSEN: &[&str] = &[
    "file or directory not found",
    "no input files",
    "no tests ran",
    "no tests found",
    "no tests executed",
    "no test files found",
    " deselected in ",
];

pub fn is_misuse(output: &str) -> bool {
    let text = clean::clean(output);
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let is_usage = |line: &&str| line.to_lowercase().starts_with("usage:");
    let says_so = |line: &&str| says(line, CANNOT_START) || says(line, NOTHING_CHOSEN);
    lines.iter().take(2).any(is_usage)
        || (lines.len() <= MOST_LINES && lines.iter().any(|it| says_so(it) || lacks_module(it)))
        || lines.last().is_some_and(|line| line.contains("no tests ran"))
}

/// The line which says that `program` could not start, or does not know its script or a flag.
pub fn start_error(output: &str, program: &str) -> Option<String> {
    if output.len() > 200 * MOST_LINES {
        return None;
    }
    let text = clean::clean(output);
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let is_of_shell = |line: &str| {
        let says_missing = [": not found", ": No such file or directory", ": bad interpreter"];
        let is_shell = ["sh: ", "env: ", "timeout: "].iter().any(|it| line.contains(it));
        is_shell && says_missing.iter().any(|it| line.contains(it)) && !line.contains("cd: ")
    };
    let is_error = |line: &&&str| {
        says(line, CANNOT_START)
            || is_of_shell(line)
            || (lacks_module(line) && line.ends_with(program))
    };
    lines.iter().find(is_error).filter(|_| lines.len() <= MOST_LINES).map(|line| (*line).to_owned())
}

/// As `python -m` says it. An import that fails has the name in quotes.
fn lacks_module(line: &str) -> bool {
    line.contains(": No module named ") && !line.contains('\'')
}

fn says(line: &str, phrases: &[&str]) -> bool {
    let line = line.to_lowercase();
    phrases.iter().any(|phrase| line.contains(phrase))
}
