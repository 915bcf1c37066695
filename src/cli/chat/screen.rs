//! Shows a turn as it happens. What is final is printed once. Below it, the Markdown block that is
//! still growing and a spinner are drawn again and again.

use std::io;
use std::io::IsTerminal;

use console::{Key, Term};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::tool_calls;
use super::tool_calls::ToolCalls;
use crate::base::platform::Keys;
use crate::base::root::Root;
use crate::base::text;
use crate::cli::output::print;
use crate::cli::terminal::{self, markdown};
use crate::runner::provider::Activity;

/// The rows that the growing block leaves free, since what scrolls away cannot be drawn again.
const FREE_ROWS: usize = 4;

/// The terminal during one turn.
pub struct Screen {
    root: Root,
    provider: String,
    is_terminal: bool,
    bar: ProgressBar,
    keys: Option<Keys>,
    /// The end of the current message, which has not been printed.
    growing: String,
    /// Whether `growing` has changed since it was drawn.
    has_grown: bool,
    /// The title of the tool call that is under way.
    running: Option<String>,
    is_after_tool_call: bool,
    tool_calls: ToolCalls,
    typed: String,
}

impl Screen {
    pub fn new(root: Root, provider: &str, is_unfolded: bool) -> Self {
        let template = "{prefix}{spinner:.cyan} {elapsed:.dim} {wide_msg:.dim}";
        let style =
            ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_spinner());
        Self {
            root,
            provider: provider.into(),
            is_terminal: io::stdout().is_terminal(),
            bar: ProgressBar::with_draw_target(None, ProgressDrawTarget::stdout())
                .with_style(style),
            keys: Keys::watch(),
            growing: String::new(),
            has_grown: false,
            running: None,
            is_after_tool_call: false,
            tool_calls: ToolCalls { is_unfolded, ended: Vec::new() },
            typed: String::new(),
        }
    }

    pub fn show(&mut self, activity: Activity) {
        match activity {
            Activity::Text(piece) => {
                self.growing += &piece;
                self.has_grown = true;
            }
            Activity::MessageEnded => self.end_message(),
            Activity::ToolBegan(call) => {
                self.end_message();
                self.running = Some(tool_calls::title(&call, &self.root));
            }
            Activity::ToolEnded(call) => {
                self.end_message();
                self.running = None;
                let text = self.tool_calls.add(call, &self.root, terminal::width());
                self.print(&text);
                self.is_after_tool_call = true;
            }
        }
    }

    /// Takes the keys that were pressed, prints the blocks that are complete, and draws the rest.
    pub fn tick(&mut self) {
        self.take_keys();
        if std::mem::take(&mut self.has_grown) && self.is_terminal {
            let complete = markdown::complete_blocks(&self.growing).len();
            self.print_message(complete);
            self.bar.set_prefix(self.last_rows_of_growing_block());
        }
        let work = self.running.clone().unwrap_or_else(|| format!("{} is working", self.provider));
        self.bar.set_message(match self.typed.trim() {
            "" => format!("{work} · Tab for details, Ctrl-C to stop"),
            typed => format!("{work} · next: {}", text::line(typed, 400)),
        });
        self.bar.tick();
    }

    fn take_keys(&mut self) {
        while self.keys.as_ref().is_some_and(Keys::is_waiting) {
            let terminal = if self.is_terminal { Term::stdout() } else { Term::stderr() };
            match terminal.read_key() {
                Ok(Key::Tab) if self.typed.is_empty() => {
                    let text = self.tool_calls.toggle(&self.root, terminal::width());
                    self.print(&text);
                }
                Ok(Key::Tab) => self.typed.push('\t'),
                Ok(Key::Enter) => self.typed.push('\n'),
                Ok(Key::Backspace) => drop(self.typed.pop()),
                Ok(Key::Char(letter)) if !letter.is_control() => self.typed.push(letter),
                Ok(Key::Unknown) | Err(_) => break,
                Ok(_) => {}
            }
        }
    }

    fn last_rows_of_growing_block(&self) -> String {
        if self.growing.trim().is_empty() {
            return String::new();
        }
        let page = markdown::render_message(&self.growing, terminal::prose_width());
        let rows = usize::from(Term::stdout().size().0).saturating_sub(FREE_ROWS);
        let row = |line: &str| {
            let line = line.replace('\t', "    ");
            format!("{}\n", console::truncate_str(&line, terminal::width() - 1, "…"))
        };
        page.lines().skip(page.lines().count().saturating_sub(rows)).map(row).collect()
    }

    fn end_message(&mut self) {
        self.print_message(self.growing.len());
    }

    /// Prints the first bytes of the growing text for good.
    fn print_message(&mut self, length: usize) {
        let source: String = self.growing.drain(..length).collect();
        if source.trim().is_empty() {
            return;
        }
        let text = match self.is_terminal {
            true => markdown::render_message(&source, terminal::prose_width()),
            false => format!("{}\n", text::printable(source.trim_end())),
        };
        let gap = if std::mem::take(&mut self.is_after_tool_call) { "\n" } else { "" };
        self.bar.set_prefix("");
        self.print(&format!("{gap}{text}\n"));
    }

    fn print(&self, text: &str) {
        let _ = self.bar.suspend(|| print(text));
    }

    /// Gives the terminal to `ask`. Keys that were pressed before are not its answer.
    pub fn pause<T>(&mut self, ask: impl FnOnce() -> T) -> T {
        self.take_keys();
        self.end_message();
        self.bar.suspend(ask)
    }

    /// Keeps a line for the next prompt.
    pub fn keep_typed(&mut self, line: &str) {
        self.typed = format!("{}\n{line}", self.typed);
    }

    /// Prints what is left, and gives the turn's tool calls and what was typed during it.
    pub fn finish(&mut self) -> (ToolCalls, String) {
        self.take_keys();
        self.end_message();
        self.bar.finish_and_clear();
        self.keys = None;
        (std::mem::take(&mut self.tool_calls), self.typed.trim().to_owned())
    }
}
