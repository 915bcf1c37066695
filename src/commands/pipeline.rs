//! The structure of a command line: its parts, their redirections, and the operators between them.

use super::shell::{self, Step};

/// What joins a part to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Pipe,
    And,
    Or,
    Background,
    /// `;`, a line end, or the end of the command line.
    Then,
}

/// One program of a command line, as it was written.
#[derive(Debug, Clone)]
pub struct Part {
    /// Without its redirections.
    pub text: String,
    /// The `NAME=value` words before the program.
    pub variables: Vec<String>,
    /// The program with its folder.
    pub path: String,
    pub step: Step,
    /// Each without spaces, as in `2>&1` or `>log`.
    pub redirections: Vec<String>,
    /// The operators and brackets that follow it.
    separator: String,
}

impl Part {
    pub fn operator(&self) -> Operator {
        match self.separator.as_str() {
            text if text.contains("&&") => Operator::And,
            text if text.contains("||") => Operator::Or,
            text if text.contains('|') => Operator::Pipe,
            text if text.contains('&') => Operator::Background,
            _ => Operator::Then,
        }
    }

    pub fn ends_subshell(&self) -> bool {
        self.separator.contains(')')
    }

    /// Whether some of its output goes to a file.
    pub fn writes_file(&self) -> bool {
        self.redirections.iter().any(|word| word.contains('>') && !word.contains(">&"))
    }
}

/// The parts of a line, in order. `sh -c` gives way to the parts of its script.
pub fn parts(line: &str) -> Vec<Part> {
    let code = shell::without_heredocs(line);
    let mut parts: Vec<Part> = Vec::new();
    let mut end = 0;
    for piece in shell::split_at_operators(&code) {
        end += piece.len() + 1;
        let (text, redirections) = split_redirections(piece);
        let words = shell::words(&text);
        let command = shell::without_launchers(&words);
        let before = &words[..words.len() - command.len()];
        let variables: Vec<String> =
            before.iter().filter(|word| shell::is_variable(word)).cloned().collect();
        if let Some(script) = shell::inline_script(command) {
            parts.extend(self::parts(script).into_iter().map(|part| inherit(&variables, part)));
        } else if !words.iter().all(|word| ["{", "}"].contains(&word.as_str())) {
            let path = command.first().cloned().unwrap_or_default();
            let step = Step::new(&path, command.get(1..).unwrap_or_default());
            let (redirections, separator) = Default::default();
            parts.push(Part { text, variables, path, step, redirections, separator });
        }
        // What follows a closing bracket belongs to the last part inside it.
        if let Some(last) = parts.last_mut() {
            last.redirections.extend(redirections);
            let rest = code.get(end - 1..).filter(|rest| !rest.starts_with("&>"));
            last.separator.extend(rest.and_then(|rest| rest.chars().next()));
        }
    }
    parts
}

fn inherit(variables: &[String], mut part: Part) -> Part {
    for variable in variables.iter().rev() {
        let (name, value) = variable.split_once('=').unwrap_or_default();
        part.text = format!("{name}={} {}", shlex::try_quote(value).unwrap_or_default(), part.text);
        part.variables.insert(0, variable.clone());
    }
    part
}

/// The text without its redirections, and those.
fn split_redirections(piece: &str) -> (String, Vec<String>) {
    let mut text = String::new();
    let mut redirections = Vec::new();
    let mut rest = piece;
    while let Some(at) = find_unquoted(rest, |c| c == '<' || c == '>') {
        // A number that is a word of its own names the stream.
        let stem = rest[..at].trim_end_matches(|c: char| c.is_ascii_digit());
        let start = if stem.is_empty() || stem.ends_with(' ') { stem.len() } else { at };
        let target = rest[at..].trim_start_matches(['<', '>', '&', '-']);
        let operator = &rest[start..rest.len() - target.len()];
        let target = target.trim_start();
        let end = find_unquoted(target, |c| c.is_whitespace() || c == '<' || c == '>');
        let (target, after) = target.split_at(end.unwrap_or(target.len()));
        text.push_str(rest[..start].trim_end());
        redirections.push(format!("{operator}{target}"));
        rest = after;
    }
    text.push_str(rest);
    (text.trim().to_owned(), redirections)
}

fn find_unquoted(text: &str, wanted: impl Fn(char) -> bool) -> Option<usize> {
    let mut quotes = shell::Quotes::default();
    text.find(|c| quotes.is_outside(c) && wanted(c))
}
