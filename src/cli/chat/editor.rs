//! Reads lines from the person, with editing, history and completion.

use std::io;
use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use console::style;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{
    Cmd, CompletionType, ConditionalEventHandler, Config, DefaultEditor, Event, EventContext,
    EventHandler, KeyCode, KeyEvent, Modifiers, RepeatCount,
};

use super::input::Command;
use crate::base::{Error, Result, limits, text};
use crate::store::Store;

/// A list of the latest lines, redacted.
const HISTORY: &str = "local/chat-history.json";
const MOST_HISTORY: usize = 500;
/// A longer line, such as a pasted log, is remembered only until the chat ends.
const LONGEST_SAVED_LINE: usize = limits::TEXT / 16;

/// What the person did at the prompt.
pub enum Typed {
    Line(String),
    /// Tab on an empty line.
    Tab,
    CtrlC,
    End,
}

/// The line editor of one chat.
pub struct Editor {
    editor: rustyline::Editor<Completion, DefaultHistory>,
    has_tab: Arc<AtomicBool>,
    /// The lines that are not in the store yet.
    unsaved: Vec<String>,
}

impl Editor {
    pub fn new(store: &Store) -> Result<Self> {
        let config = Config::builder().completion_type(CompletionType::List);
        let config = config.max_history_size(MOST_HISTORY).map_err(Error::internal)?.build();
        let mut editor = rustyline::Editor::with_config(config).map_err(Error::internal)?;
        editor.set_helper(Some(Completion));
        let has_tab = Arc::<AtomicBool>::default();
        let on_tab = EventHandler::Conditional(Box::new(TabOnEmptyLine(has_tab.clone())));
        editor.bind_sequence(KeyEvent::from('\t'), on_tab);
        editor.bind_sequence(KeyEvent::ctrl('J'), Cmd::Newline);
        editor.bind_sequence(KeyEvent(KeyCode::Enter, Modifiers::ALT), Cmd::Newline);
        for line in saved_lines(store) {
            let _ = editor.add_history_entry(line);
        }
        Ok(Self { editor, has_tab, unsaved: Vec::new() })
    }

    /// `begun` is what was typed while the agent worked.
    pub fn read(&mut self, prompt: &str, begun: &str) -> Result<Typed> {
        let prompt = (prompt, style(prompt).bold().to_string());
        match self.editor.readline_with_initial(&prompt, (begun, "")) {
            Ok(_) if self.has_tab.swap(false, Ordering::Relaxed) => Ok(Typed::Tab),
            Ok(line) => {
                let is_new = !line.trim().is_empty()
                    && self.editor.add_history_entry(&line).is_ok_and(|is_added| is_added);
                if is_new && line.len() <= LONGEST_SAVED_LINE && io::stdin().is_terminal() {
                    self.unsaved.push(line.clone());
                }
                Ok(Typed::Line(line))
            }
            Err(ReadlineError::Interrupted) => Ok(Typed::CtrlC),
            Err(ReadlineError::Eof) => Ok(Typed::End),
            Err(cause) => Err(Error::invalid(
                format!("cannot read the next line: {cause}"),
                "chat reads UTF-8 from a terminal or a pipe",
            )),
        }
    }

    /// Adds the new lines to those of other chats. A history alone never creates a store.
    pub fn save_history(&mut self, store: &Store) {
        if self.unsaved.is_empty() || !store.is_enabled() {
            return;
        }
        let mut lines = saved_lines(store);
        lines.append(&mut self.unsaved);
        if let Err(error) =
            store.save_json(HISTORY, &lines[lines.len().saturating_sub(MOST_HISTORY)..])
        {
            tracing::warn!("{error}");
        }
    }
}

fn saved_lines(store: &Store) -> Vec<String> {
    let lines: Vec<String> = store
        .json(HISTORY)
        .and_then(|lines| serde_json::from_value(lines).ok())
        .unwrap_or_default();
    lines.iter().map(|line| text::printable(line).into_owned()).collect()
}

/// Asks a question, and gives the answer. It is empty without a terminal, and
/// `None` after Ctrl-C.
pub fn ask(question: &str) -> Option<String> {
    if !io::stdin().is_terminal() {
        return Some(String::new());
    }
    match DefaultEditor::new().and_then(|mut editor| editor.readline(question)) {
        Err(ReadlineError::Interrupted) => None,
        answer => Some(answer.unwrap_or_default().trim().to_owned()),
    }
}

/// Ends the prompt, and sets the flag.
struct TabOnEmptyLine(Arc<AtomicBool>);

impl ConditionalEventHandler for TabOnEmptyLine {
    fn handle(&self, _: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        if !context.line().is_empty() {
            return None;
        }
        self.0.store(true, Ordering::Relaxed);
        Some(Cmd::AcceptLine)
    }
}

/// Completes the name of a command.
struct Completion;

impl Completer for Completion {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &rustyline::Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let names = Command::names().map(|name| format!("/{name}"));
        Ok((0, names.filter(|name| cursor > 0 && name.starts_with(&line[..cursor])).collect()))
    }
}

impl rustyline::hint::Hinter for Completion {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Completion {}
impl rustyline::validate::Validator for Completion {}
impl rustyline::Helper for Completion {}
