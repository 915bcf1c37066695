//! Turning the statements of PowerShell or cmd into the commands that a POSIX shell would have.

use itertools::Itertools;

use super::lexer::{self, KEYWORDS, Kind, Statement, Syntax, Word};
use super::{cmdlets, paths};
use crate::base::words::is_in;
use crate::commands::quoting::quoted;
use crate::map::syntax::shell::Command;

/// The conditions that stand for `&&` and `||`, in lower case and without spaces.
const HAS_PASSED: &str = "($?) ($lastexitcode-eq0) (!$lastexitcode) (-not$lastexitcode)";
const HAS_FAILED: &str = "(!$?) (-not$?) ($lastexitcode-ne0) ($lastexitcode)";
/// Each variable is copied to every later command, so their number is bounded.
const MOST_VARIABLES: usize = 32;

/// In the order of `shell::commands`. `None` if the script is too complex to read.
pub fn commands(script: &str, syntax: Syntax) -> Option<Vec<Command>> {
    let mut translator =
        Translator { syntax, variables: Vec::new(), loop_variables: Vec::new(), done: Vec::new() };
    translator.list(&lexer::statements(script, syntax)?, false);
    Some(translator.done)
}

struct Translator {
    syntax: Syntax,
    /// The `NAME=value` words that earlier statements have put in the environment.
    variables: Vec<String>,
    /// The variables of `foreach` loops, in lower case. Each is read as `$_`.
    loop_variables: Vec<String>,
    done: Vec<Command>,
}

impl Translator {
    /// A value that `is_argument` is passed to a command, and not printed.
    fn list(&mut self, statements: &[Statement], is_argument: bool) {
        for pipeline in statements.split_inclusive(|it| it.separator != "|") {
            match pipeline {
                [only] if self.sets_variable(only) || self.tests_status(only) => {}
                _ => self.pipeline(pipeline, is_argument),
            }
        }
    }

    fn pipeline(&mut self, statements: &[Statement], is_argument: bool) {
        let mut commands = Vec::new();
        let mut input = None;
        for statement in statements {
            let is_piped = statement.separator == "|";
            let mut own = match &statement.words[..] {
                [text] if text.kind == Kind::HereString && is_piped => {
                    input = Some(text.value.clone());
                    continue;
                }
                [group] if group.kind == Kind::Group => {
                    let start = self.done.len();
                    self.list(&group.inner, is_argument && !is_piped);
                    self.done.split_off(start)
                }
                _ => {
                    let is_shown = is_piped || (!is_argument && statement.assigns.is_none());
                    Vec::from_iter(self.command(statement, is_shown))
                }
            };
            let redirections = self.redirections(statement);
            if let Some(last) = own.last_mut() {
                last.redirections.extend(redirections);
                last.separator = statement.separator.into();
                if let Some(input) = input.take() {
                    last.input = input;
                    last.redirections.push("<<".into());
                }
            }
            commands.extend(own);
        }
        // A block and `iex` succeed whatever the program in them does, and so do brackets in 5.1.
        let hides_status = |statement: &Statement| match &statement.words[..] {
            [group] if group.kind == Kind::Group => true,
            [name, ..] if name.value == "." => {
                statement.words.last().is_some_and(|it| it.kind == Kind::Group)
            }
            [name, ..] => is_in("iex invoke-expression", &name.value.to_lowercase()),
            [] => false,
        };
        if self.syntax == Syntax::PowerShell
            && !is_argument
            && statements.iter().any(hides_status)
            && let Some(last) = commands.last_mut()
        {
            let separator = std::mem::replace(&mut last.separator, ";".into());
            let words = vec!["echo".to_owned()];
            commands.push(Command {
                text: words[0].clone(),
                words,
                separator,
                ..Command::default()
            });
        }
        self.done.extend(commands);
    }

    /// Takes `$env:NAME = 'value'`, or cmd's `set NAME=value`.
    fn sets_variable(&mut self, statement: &Statement) -> bool {
        let variable = match (self.syntax, &statement.assigns, &statement.words[..]) {
            (Syntax::PowerShell, Some(name), [value])
                if name.to_lowercase().starts_with("env:") && is_expression(value) =>
            {
                format!("{}={}", &name["env:".len()..], self.argument(value))
            }
            (Syntax::Cmd, _, [set, variable])
                if set.value.eq_ignore_ascii_case("set") && variable.value.contains('=') =>
            {
                variable.value.clone()
            }
            _ => return false,
        };
        let (name, value) = variable.split_once('=').unwrap_or_default();
        self.variables.retain(|it| it.split('=').next() != Some(name));
        if !["", "$null"].contains(&value) && self.variables.len() < MOST_VARIABLES {
            self.variables.push(variable);
        }
        true
    }

    /// Takes the statements with which PowerShell 5.1 does without `&&` and `||`.
    fn tests_status(&mut self, statement: &Statement) -> bool {
        let is = |word: &Word, text: &str| word.value.eq_ignore_ascii_case(text);
        let (condition, block) = match &statement.words[..] {
            [exit, status] => return is(exit, "exit") && is(status, "$LASTEXITCODE"),
            [keyword, condition, block] if is(keyword, "if") && block.kind == Kind::Group => {
                (condition.value.to_lowercase().replace(' ', ""), &block.inner[..])
            }
            _ => return false,
        };
        // A bare `exit` reports success.
        let is_failure = |status: &Word| {
            is(status, "$LASTEXITCODE") || status.value.parse::<i32>().is_ok_and(|it| it != 0)
        };
        let only_exits = matches!(block, [only]
            if matches!(&only.words[..], [exit, status] if is(exit, "exit") && is_failure(status)));
        let (operator, block) = match (is_in(HAS_PASSED, &condition), is_in(HAS_FAILED, &condition))
        {
            (true, _) => ("&&", block),
            (_, true) if only_exits => ("&&", &[][..]),
            (_, true) => ("||", block),
            _ => return false,
        };
        if let Some(last) = self.done.last_mut() {
            last.separator = operator.into();
        }
        self.list(block, false);
        true
    }

    /// `None` for an expression whose value is not shown.
    fn command(&mut self, statement: &Statement, is_shown: bool) -> Option<Command> {
        if let [keyword, head, _] = &statement.words[..]
            && keyword.value.eq_ignore_ascii_case("foreach")
            && self.loop_variables.len() < MOST_VARIABLES
        {
            let variable = head.inner.first().and_then(|it| it.words.first());
            self.loop_variables.extend(variable.map(|it| it.value.to_lowercase()));
        }
        let mut values = statement.words.iter().map(|word| self.argument(word)).collect_vec();
        let start = match self.syntax {
            Syntax::Cmd => cmd_start(&values),
            Syntax::PowerShell => {
                usize::from(values.len() > 1 && values[0].eq_ignore_ascii_case("return"))
            }
        };
        let words = statement.words.get(start..)?;
        values.drain(..start);
        let first = words.first()?;
        let name = first.value.trim_start_matches('@').to_lowercase();
        let is_value = self.syntax == Syntax::PowerShell && is_expression(first);
        let is_compound = is_in(KEYWORDS, &name) && (name != "foreach" || words.len() > 2);
        let mut redirections = Vec::new();
        if is_value && !statement.is_call {
            // A method that deletes counts as a program, so that the guard sees it.
            let deletes = name.contains(".delete(") || name.contains("::delete(");
            if !deletes || first.kind != Kind::Bare {
                values.insert(0, is_shown.then(|| "echo".to_owned())?);
            }
        } else if is_compound || first.kind == Kind::Group {
            values = vec!["done".into()];
        } else if let Some(twin) = cmdlets::twin(&name, &words[1..], &values[1..], self.syntax) {
            values = twin.words;
            redirections.extend(twin.redirection);
        } else if paths::is_activation(&name) {
            values.insert(0, ".".into());
        } else if name != "." {
            // Windows ignores the case of a program's name.
            if !name.contains(['/', '\\']) && !cmdlets::is_cmdlet(&first.value) {
                values[0] = name;
            }
            values.splice(..0, self.variables.iter().cloned());
        }
        let values = paths::with_slashes_in_folders(&values);
        let text = values.iter().map(|word| quoted(word)).join(" ");
        Some(Command { text, words: values, redirections, ..Command::default() })
    }

    /// A word's value. The commands in its brackets are added, and it then reads as a substitution.
    fn argument(&mut self, word: &Word) -> String {
        let variable = word.value.split('.').next().unwrap_or_default();
        if word.inner.is_empty() && self.loop_variables.contains(&variable.to_lowercase()) {
            return format!("$_{}", &word.value[variable.len()..]);
        }
        let before = self.done.len();
        self.list(&word.inner, true);
        if self.done.len() > before { format!("$({})", word.value) } else { word.value.clone() }
    }

    fn redirections(&mut self, statement: &Statement) -> Vec<String> {
        let mut all = Vec::new();
        for (operator, target) in &statement.redirections {
            let target = self.argument(target).replace('\\', "/");
            let is_discarded = is_in("$null nul", &target.to_lowercase());
            let operator = operator.replace("*>&", "2>&").replace('*', "&");
            all.push(operator + if is_discarded { "/dev/null" } else { &target });
        }
        // Output that goes to a variable is as unseen as that in a file.
        all.extend(statement.assigns.as_ref().map(|name| format!(">${name}")));
        all
    }
}

fn is_expression(word: &Word) -> bool {
    word.kind != Kind::Bare
        || word.value.starts_with(['$', '[', '(', '-', '!'])
        || word.value.parse::<f64>().is_ok()
}

/// Where the program is in a statement of cmd: after `call`, a condition, or the head of a loop.
fn cmd_start(words: &[String]) -> usize {
    let is = |at: usize, list: &str| {
        words.get(at).is_some_and(|it| is_in(list, &it.trim_start_matches('@').to_lowercase()))
    };
    let mut start = 0;
    while start < words.len() {
        start += if is(start, "call") {
            1
        } else if is(start, "if") {
            let test = (start + 1..words.len()).find(|at| !is(*at, "/i not")).unwrap_or(start);
            test - start + if is(test, "exist defined errorlevel") { 2 } else { 1 }
        } else if is(start, "for") {
            (start..words.len()).position(|at| is(at, "do")).unwrap_or(words.len()) + 1
        } else {
            break;
        };
    }
    start
}
