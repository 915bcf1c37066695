//! One turn of a chat: sends a message, shows what the provider does, and puts its questions about
//! permission to the person.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use console::style;
use rustc_hash::FxHashSet;

use super::screen::Screen;
use super::state::{Chat, note};
use super::{editor, tool_calls};
use crate::base::settings::Mode;
use crate::base::text::counted;
use crate::base::{Error, Result, locked, text};
use crate::cli::output::print;
use crate::runner::provider::{Activity, ToolCall, Watcher};
use crate::runner::sessions::{Launch, LaunchStatus, Message};

const TICK: Duration = Duration::from_millis(80);
/// How many of the changed files the line after a turn names.
const NAMED_FILES: usize = 3;

/// The person, as the provider's call sees them.
struct Person {
    screen: Mutex<Screen>,
    provider: String,
    mode: Mode,
    allowed_tools: Arc<Mutex<FxHashSet<String>>>,
    is_cancelled: Arc<AtomicBool>,
}

impl Watcher for Person {
    fn see(&self, activity: Activity) {
        locked(&self.screen).show(activity);
    }

    fn permits(&self, call: &ToolCall) -> bool {
        if self.is_cancelled.load(Ordering::Relaxed) {
            return false;
        }
        let danger = call.danger();
        let is_allowed = danger.is_none() && locked(&self.allowed_tools).contains(&call.name);
        if self.mode == Mode::Standard || is_allowed {
            return true;
        }
        let name = text::line(&call.name, 100);
        let mut request =
            format!("{} wants to use {name}:\n{}", self.provider, tool_calls::input(call));
        let question = match &danger {
            Some(danger) => {
                request += &format!("{} {danger}\n", style("Careful:").yellow());
                "Allow it? [y/N] ".into()
            }
            None => format!("Allow it? [y/N, or a to allow {name} in this chat] "),
        };
        let answer =
            locked(&self.screen).pause(|| print(&request).ok().and(editor::ask(&question)));
        match answer.as_deref().map(str::to_lowercase).as_deref() {
            Some("y" | "yes") => true,
            Some("a" | "always") if danger.is_none() => {
                locked(&self.allowed_tools).insert(call.name.clone());
                true
            }
            Some(other) => {
                // It was meant for the next prompt, or is a reason that the agent should get.
                if other.contains(' ') {
                    locked(&self.screen).keep_typed(answer.as_deref().unwrap_or_default());
                }
                false
            }
            None => {
                self.is_cancelled.store(true, Ordering::Relaxed);
                false
            }
        }
    }

    fn mode(&self) -> Mode {
        self.mode
    }
}

/// Sends a message, and returns when the provider has answered, failed or been stopped.
pub fn send(chat: &mut Chat, text: &str) -> Result<()> {
    let session = chat.session_for(text)?;
    let provider = chat.provider.name.clone();
    let person = Arc::new(Person {
        screen: Screen::new(chat.root.clone(), &provider, chat.tool_calls.is_unfolded).into(),
        provider,
        mode: chat.mode,
        allowed_tools: chat.allowed_tools.clone(),
        is_cancelled: chat.is_cancelled.clone(),
    });
    let (commands, model) = (&chat.commands, chat.model.as_deref());
    let message = Message { text, commands, model, watcher: person.clone() };
    let launch = std::thread::scope(|scope| {
        let (_working, ended) = mpsc::channel::<()>();
        let screen = &person.screen;
        scope.spawn(move || {
            while ended.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout) {
                locked(screen).tick();
            }
        });
        chat.with_context(|context| session.send(context, &chat.provider, &message))
    });
    let (tool_calls, typed) = locked(&person.screen).finish();
    let is_silent = tool_calls.ended.is_empty();
    chat.tool_calls = tool_calls;
    chat.typed_ahead = format!("{}\n{typed}", chat.typed_ahead);
    let launch = launch?;
    if launch.status == LaunchStatus::Completed {
        chat.commands.clear();
        if is_silent && launch.summary.is_empty() {
            note(&format!("{} gave no answer.", launch.provider))?;
        }
    }
    report(&launch)
}

/// Says what the turn changed and used, and how it ended if that was not well.
fn report(launch: &Launch) -> Result<()> {
    let mut parts = Vec::new();
    if launch.status == LaunchStatus::Cancelled {
        parts.push("Stopped; the session is kept".to_owned());
    }
    match &launch.files[..] {
        [] => {}
        files if files.len() <= NAMED_FILES => {
            parts.push(format!("changed {}", itertools::join(files, ", ")));
        }
        files => parts.push(format!("changed {}", counted(files.len(), "file"))),
    }
    let usage = launch.usage;
    if usage.input_tokens > 0 {
        let input = counted(usage.input_tokens as usize, "token");
        parts.push(format!("{input} in, {} out", usage.output_tokens));
    }
    if !parts.is_empty() {
        note(&parts.join(" · "))?;
    }
    match launch.failure() {
        Some(error) => Err(Error::invalid(
            format!("{} did not finish: {error}", launch.provider),
            "send the message again, or go on with another agent through /provider",
        )),
        None => Ok(()),
    }
}
