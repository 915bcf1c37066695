//! Splitting a script of PowerShell or cmd into statements and words. Expressions are not parsed,
//! but every bracket is searched for commands.

use crate::base::words::is_in;

/// How deep brackets may nest.
const DEEPEST_GROUP: usize = 16;
/// The words that start or continue a compound statement.
pub const KEYWORDS: &str =
    "if elseif else for foreach while do until switch try catch finally trap function";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    PowerShell,
    Cmd,
}

/// One command or expression, up to the next operator or line end.
#[derive(Default)]
pub struct Statement {
    /// The variable that gets its value, without the `$`.
    pub assigns: Option<String>,
    /// Whether `&` comes first, which makes a command of a string.
    pub is_call: bool,
    pub words: Vec<Word>,
    /// Each operator with its target, which is empty for `2>&1`.
    pub redirections: Vec<(String, Word)>,
    pub separator: &'static str,
}

#[derive(Default)]
pub struct Word {
    /// Without quotes and escapes. A bracket's text stays as it was written.
    pub value: String,
    pub kind: Kind,
    /// The statements in its brackets.
    pub inner: Vec<Statement>,
    /// The offsets in `value` of the commas that make it a list.
    commas: Vec<usize>,
}

/// How a word starts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Bare,
    Quoted,
    HereString,
    /// The whole word is one pair of brackets.
    Group,
}

impl Word {
    /// The items of a list, or else the word itself.
    pub fn items(&self) -> Vec<String> {
        let starts = [0].into_iter().chain(self.commas.iter().map(|comma| comma + 1));
        let ends = self.commas.iter().copied().chain([self.value.len()]);
        starts.zip(ends).map(|(start, end)| self.value[start..end].to_owned()).collect()
    }
}

/// `None` if the brackets nest too deep.
pub fn statements(script: &str, syntax: Syntax) -> Option<Vec<Statement>> {
    Lexer { rest: script, syntax, depth: 0 }.list()
}

struct Lexer<'a> {
    rest: &'a str,
    syntax: Syntax,
    depth: usize,
}

impl Lexer<'_> {
    /// The statements up to a closing bracket, which is taken too.
    fn list(&mut self) -> Option<Vec<Statement>> {
        let mut list = Vec::new();
        let mut open = Statement::default();
        loop {
            self.skip_blanks();
            let is_start = open.words.is_empty() && !open.is_call;
            let is_end = self.rest.is_empty() || (self.depth > 0 && self.take_closing_bracket());
            let separator = if is_end { Some("") } else { self.separator(is_start) };
            if let Some(separator) = separator {
                if !is_start {
                    list.push(Statement { separator, ..std::mem::take(&mut open) });
                } else if let Some(last) = list.last_mut().filter(|_| separator == "|") {
                    // PowerShell 7 lets a line start with the pipe that continues the one above.
                    last.separator = separator;
                }
                if is_end {
                    return Some(list);
                }
            } else if is_start && self.take("&") {
                open.is_call = true;
            } else if is_start && let Some(name) = self.assignment() {
                open.assigns = Some(name);
            } else if let Some(operator) = self.redirection() {
                self.skip_blanks();
                let target = if operator.contains('&') { Word::default() } else { self.word()? };
                open.redirections.push((operator, target));
            } else {
                let before = self.rest.len();
                let word = self.word()?;
                if self.rest.len() < before {
                    open.words.push(word);
                } else {
                    self.next();
                }
            }
        }
    }

    fn is_powershell(&self) -> bool {
        self.syntax == Syntax::PowerShell
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn take(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn take_closing_bracket(&mut self) -> bool {
        self.take(")") || (self.is_powershell() && self.take("}"))
    }

    /// Takes the text up to `end`, and that too.
    fn take_through(&mut self, end: &str) -> &str {
        let (text, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = rest;
        text
    }

    /// Passes over spaces, comments and continued lines.
    fn skip_blanks(&mut self) {
        let continued = if self.is_powershell() { ["`\n", "`\r\n"] } else { ["^\n", "^\r\n"] };
        loop {
            self.rest = self.rest.trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
            if self.is_powershell() && self.take("<#") {
                self.take_through("#>");
            } else if self.is_powershell() && self.rest.starts_with('#') {
                self.rest = self.rest.trim_start_matches(|c| c != '\n');
            } else if !continued.iter().any(|mark| self.take(mark)) {
                return;
            }
        }
    }

    fn separator(&mut self, is_start: bool) -> Option<&'static str> {
        if let Some(operator) = ["&&", "||", "|"].into_iter().find(|it| self.take(it)) {
            return Some(operator);
        }
        let then = if self.is_powershell() { ";" } else { "&" };
        if self.take("\n") || self.take(then) {
            return Some(";");
        }
        (!is_start && self.take("&")).then_some("&")
    }

    /// Takes `$name =`.
    fn assignment(&mut self) -> Option<String> {
        let variable = self.rest.strip_prefix('$').filter(|_| self.is_powershell())?;
        let after = variable.trim_start_matches(|c: char| c.is_alphanumeric() || "_:".contains(c));
        self.rest = after.trim_start_matches([' ', '\t']).strip_prefix('=')?;
        Some(variable[..variable.len() - after.len()].to_owned())
    }

    fn redirection(&mut self) -> Option<String> {
        let after_stream = self.rest.strip_prefix(|c: char| c.is_ascii_digit() || c == '*');
        let arrow = after_stream.unwrap_or(self.rest);
        let after = [">&1", ">&2", ">>", ">", "<"].iter().find_map(|it| arrow.strip_prefix(it))?;
        let operator = self.rest[..self.rest.len() - after.len()].to_owned();
        self.rest = after;
        Some(operator)
    }

    fn word(&mut self) -> Option<Word> {
        if self.is_powershell() { self.powershell_word() } else { self.cmd_word() }
    }

    fn cmd_word(&mut self) -> Option<Word> {
        let mut word = Word::default();
        if self.rest.starts_with('(') {
            self.group(&mut word, 1)?;
            return Some(Word { kind: Kind::Group, ..word });
        }
        let is_nested = self.depth > 0;
        let ends = |c: char| c.is_whitespace() || "&|<>".contains(c) || (is_nested && c == ')');
        while self.rest.starts_with(|c| !ends(c)) {
            match self.next()? {
                '"' => word.value += self.take_through("\""),
                '^' => word.value.extend(self.next()),
                c => word.value.push(c),
            }
        }
        Some(word)
    }

    fn powershell_word(&mut self) -> Option<Word> {
        let mut word = Word::default();
        for (start, end) in [("@'", "\n'@"), ("@\"", "\n\"@")] {
            if self.take(&format!("{start}\n")) || self.take(&format!("{start}\r\n")) {
                let value = self.take_through(end).replace("\r\n", "\n");
                let value = format!("{}\n", value.trim_end_matches('\r'));
                return Some(Word { value, kind: Kind::HereString, ..word });
            }
        }
        if let Some(opening) = self.opening() {
            self.group(&mut word, opening)?;
            if !self.rest.starts_with(['.', '[', ',', '\\', '/']) {
                return Some(Word { kind: Kind::Group, ..word });
            }
        } else if self.rest.starts_with(['\'', '"']) {
            word.kind = Kind::Quoted;
        } else if self.take("–") || self.take("—") {
            // PowerShell takes these for the dash of a parameter.
            word.value.push('-');
        }
        while self.rest.starts_with(|c: char| !c.is_whitespace() && !";|&)}".contains(c)) {
            if let Some(opening) = self.opening() {
                let name = word.value.to_lowercase();
                if is_in(KEYWORDS, &name) || is_in("% ? foreach-object where-object iex", &name) {
                    break;
                }
                self.group(&mut word, opening)?;
                continue;
            }
            match self.next()? {
                '\'' => self.single_quoted(&mut word),
                '"' => self.double_quoted(&mut word)?,
                '`' if self.take("\n") || self.take("\r\n") => break,
                '`' => word.value.extend(self.next()),
                ',' => {
                    word.commas.push(word.value.len());
                    word.value.push(',');
                    self.rest = self.rest.trim_start_matches(' ');
                }
                '$' => self.variable(&mut word),
                c => word.value.push(c),
            }
        }
        Some(word)
    }

    /// The length of the opening bracket that comes next.
    fn opening(&self) -> Option<usize> {
        ["(", "{", "$(", "@(", "@{"].iter().find(|it| self.rest.starts_with(*it)).map(|it| it.len())
    }

    fn group(&mut self, word: &mut Word, opening: usize) -> Option<()> {
        let start = self.rest;
        self.rest = &start[opening..];
        self.depth += 1;
        if self.depth > DEEPEST_GROUP {
            return None;
        }
        word.inner.extend(self.list()?);
        self.depth -= 1;
        word.value += &start[..start.len() - self.rest.len()];
        Some(())
    }

    /// Follows a `$`. A variable of the environment is written as a POSIX shell would have it.
    fn variable(&mut self, word: &mut Word) {
        word.value.push('$');
        if self.rest.get(..4).is_some_and(|drive| drive.eq_ignore_ascii_case("env:")) {
            self.rest = &self.rest[4..];
        } else if self.rest.starts_with('{') {
            word.value.extend([self.take_through("}"), "}"]);
        }
    }

    fn single_quoted(&mut self, word: &mut Word) {
        word.value += self.take_through("'");
        while self.take("'") {
            word.value.extend(["'", self.take_through("'")]);
        }
    }

    fn double_quoted(&mut self, word: &mut Word) -> Option<()> {
        loop {
            if self.rest.starts_with("$(") {
                self.group(word, 2)?;
                continue;
            }
            match self.next() {
                Some('"') if self.take("\"") => word.value.push('"'),
                Some('"') | None => return Some(()),
                Some('`') if self.take("n") => word.value.push('\n'),
                Some('`') if self.take("t") => word.value.push('\t'),
                Some('`') => word.value.extend(self.next()),
                Some('$') => self.variable(word),
                Some(c) => word.value.push(c),
            }
        }
    }
}
