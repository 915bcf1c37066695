//! The structure of a command line: its parts, their redirections, and the operators between them.

use super::launchers::{self, Launch};
use super::step::Step;
use super::windows::{dialect, paths};
use crate::map::syntax::shell::Command;

/// How deep `sh -c` and `eval` may nest.
const DEEPEST_SCRIPT: usize = 8;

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
    /// All its words, without their quotes.
    pub words: Vec<String>,
    /// The `NAME=value` words before the program.
    pub variables: Vec<String>,
    /// The program with its folder.
    pub path: String,
    pub step: Step,
    /// Each without spaces, as in `2>&1` or `>log`. A here-document or here-string is just `<<`.
    pub redirections: Vec<String>,
    /// The text of its here-documents and here-strings.
    pub input: String,
    /// Whether it does more than its step shows: it substitutes a command, or runs as another user.
    pub has_hidden_effects: bool,
    /// The operators and brackets that follow it.
    separator: String,
}

impl Part {
    fn new(command: &Command, launch: &Launch) -> Self {
        let path = launch.words.first().cloned().unwrap_or_default();
        let step = Step::new(&path, launch.words.get(1..).unwrap_or_default());
        let substitutes = ["`", "$(", "<(", ">("].iter().any(|mark| command.text.contains(mark));
        Self {
            text: command.text.clone(),
            words: command.words.clone(),
            variables: launch.variables.clone(),
            path,
            step: Step { started_in: launch.folder.clone(), ..step },
            redirections: command.redirections.clone(),
            input: command.input.clone(),
            has_hidden_effects: substitutes || launch.changes_user,
            separator: command.separator.clone(),
        }
    }

    /// This part of a script, with what it inherits from the shell that runs the script.
    fn inside(mut self, shell: &Self) -> Self {
        for variable in shell.variables.iter().rev() {
            let (name, value) = variable.split_once('=').unwrap_or_default();
            let value = shlex::try_quote(value).unwrap_or_default();
            self.text = format!("{name}={value} {}", self.text);
            self.variables.insert(0, variable.clone());
            self.words.insert(0, variable.clone());
        }
        self.has_hidden_effects |= shell.has_hidden_effects;
        self
    }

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

/// The parts of a line, in order. `sh -c`, `pwsh -c` and `eval` give way to the parts of their script. A line
/// that is too complex to read has none.
pub fn parts(line: &str) -> Vec<Part> {
    try_parts(line).unwrap_or_default()
}

/// Like `parts`, but `None` for a line that is too complex to read.
pub fn try_parts(line: &str) -> Option<Vec<Part>> {
    parts_at_depth(dialect::read(line)?.1, 0)
}

/// The same for a line that is read as Bash, whatever it looks like.
pub fn try_posix_parts(line: &str) -> Option<Vec<Part>> {
    parts_at_depth(dialect::Dialect::Posix.commands(line)?, 0)
}

fn parts_at_depth(commands: Vec<Command>, depth: usize) -> Option<Vec<Part>> {
    if depth > DEEPEST_SCRIPT {
        return None;
    }
    let mut parts = Vec::new();
    for mut command in commands {
        let script =
            launchers::inline_script(launchers::read(&command.words).words, &command.input);
        command.words = paths::with_slashes(&command.words);
        let outer = Part::new(&command, &launchers::read(&command.words));
        let inner = match script {
            Some((dialect, script)) => parts_at_depth(dialect.commands(&script)?, depth + 1)?,
            None => Vec::new(),
        };
        let mut inner = Vec::from_iter(inner.into_iter().map(|part| part.inside(&outer)));
        match inner.last_mut() {
            Some(last) => {
                last.redirections.extend(outer.redirections);
                last.separator += &outer.separator;
            }
            None => inner.push(outer),
        }
        parts.extend(inner);
    }
    Some(parts)
}
