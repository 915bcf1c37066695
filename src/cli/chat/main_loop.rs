//! The `chat` command: opens or resumes a session, then reads each line and acts on it.

use std::io;
use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Arg, ArgMatches};
use console::{Term, style};
use itertools::Itertools;

use super::editor::{Editor, Typed};
use super::input::{Command, Input};
use super::state::{Chat, note};
use super::{input, insights, memory, shell, tasks, turn};
use crate::base::platform::Interrupts;
use crate::base::root::Root;
use crate::base::settings::{Mode, Settings};
use crate::base::text::counted;
use crate::base::{Error, IoContext, Result, path, text};
use crate::cli::output::{fail, print, warn_of_settings};
use crate::cli::terminal::{self, markdown};
use crate::runner::provider::{Need, Provider};
use crate::runner::sessions::Session;
use crate::workspace::{Caller, Context, Workspace};

/// How many turns of a session are shown again when it is resumed.
const RECALLED_TURNS: usize = 3;

pub fn grammar() -> clap::Command {
    let flag = |name: &'static str| Arg::new(name).long(name).value_name(name.to_uppercase());
    clap::Command::new("chat")
        .about("Talk to an agent in the terminal, in a session that can be resumed")
        .arg(
            Arg::new("session").value_name("SESSION").help("The id or name of a session to resume"),
        )
        .arg(
            flag("provider")
                .help("The agent [default: the session's last, else the first installed]"),
        )
        .arg(flag("model").help("The provider's model"))
        .arg(
            flag("name")
                .conflicts_with("session")
                .help("A name for a new session [default: its first message]"),
        )
}

/// From a pipe, the exit status is 1 if any line failed.
pub fn run(matches: &ArgMatches) -> Result<ExitCode> {
    if matches.get_flag("json") {
        return Err(Error::usage("a chat has no JSON form", "use `aictx session run --json`"));
    }
    let folder = matches.get_one::<PathBuf>("repo").cloned().unwrap_or_else(|| ".".into());
    let workspace = Workspace::for_command(Root::find(&folder)?);
    let folder = path::canonical(&folder).cannot("read", &folder)?;
    let mut chat = open(&workspace.context(Caller::default())?, folder, matches)?;
    let is_terminal = io::stdin().is_terminal();
    let interrupts = Interrupts::catch(is_terminal);
    let mut editor = Editor::new(&workspace.store)?;
    let (mut has_failed, mut is_after_ctrl_c) = (false, false);
    while !interrupts.must_end() {
        let prompt = if is_terminal { format!("{}> ", chat.provider.name) } else { String::new() };
        let typed = editor.read(&prompt, &input::take_next(&mut chat.typed_ahead))?;
        let was_ctrl_c = std::mem::replace(&mut is_after_ctrl_c, matches!(typed, Typed::CtrlC));
        let line = match typed {
            Typed::Line(line) => line,
            Typed::Tab => {
                print(&chat.tool_calls.toggle(&chat.root, terminal::width()))?;
                continue;
            }
            Typed::CtrlC if !was_ctrl_c => {
                chat.typed_ahead.clear();
                note("To leave, press Ctrl-C again or Ctrl-D.")?;
                continue;
            }
            Typed::CtrlC | Typed::End => break,
        };
        let flow = interrupts.during(|is_cancelled| {
            chat.is_cancelled = is_cancelled.clone();
            act(&mut chat, &line)
        });
        editor.save_history(&workspace.store);
        match flow {
            Ok(ControlFlow::Break(())) => break,
            Ok(ControlFlow::Continue(())) => {}
            Err(error) => {
                fail(&error, false);
                has_failed = true;
            }
        }
    }
    say_how_to_resume(&chat)?;
    Ok(ExitCode::from(u8::from(interrupts.must_end() || (has_failed && !is_terminal))))
}

fn open(context: &Context, folder: PathBuf, matches: &ArgMatches) -> Result<Chat> {
    let given = |name| matches.get_one::<String>(name).cloned();
    context.root.require_repository()?;
    warn_of_settings(context.root);
    let settings = Settings::load(context.root)?;
    let session = given("session").map(|id| Session::find(context, &id)).transpose()?;
    let last_provider = session.as_ref().map(|session| session.summary(context).latest_provider);
    let name = given("provider").or(last_provider).filter(|name| !name.is_empty());
    let last_model = || session.as_ref()?.last_model(context, name.as_deref()?);
    let model = given("model").or_else(last_model);
    if let Some(taken) = given("name").filter(|name| Session::find(context, name).is_ok()) {
        let hint = "give the name without --name to resume it, or choose another";
        return Err(Error::invalid(format!("there is a session `{taken}` already"), hint));
    }
    let chat = Chat {
        root: context.root.clone(),
        folder,
        session,
        name: given("name"),
        provider: Provider::choose(
            &settings,
            name.as_deref(),
            &Need::of_options(model.as_deref(), None),
        )?,
        model,
        mode: settings.mode,
        allowed_tools: Default::default(),
        tool_calls: Default::default(),
        commands: Vec::new(),
        typed_ahead: String::new(),
        is_cancelled: Default::default(),
    };
    if io::stdin().is_terminal() {
        let provider = [&chat.provider.name].into_iter().chain(&chat.model).join(", ");
        let mode = chat.mode;
        note(&format!("A chat with {provider}, in {mode} mode. /help lists the commands."))?;
        warn_if_cannot_ask(&chat)?;
        if let Some(session) = &chat.session {
            show_last_turns(context, session)?;
        }
    }
    Ok(chat)
}

/// Safe mode must not seem to promise more than the provider allows.
fn warn_if_cannot_ask(chat: &Chat) -> Result<()> {
    if chat.mode == Mode::Standard || chat.provider.can_ask() {
        return Ok(());
    }
    note(&format!(
        "{} cannot ask you here: it runs what its own settings allow.",
        chat.provider.name
    ))
}

fn show_last_turns(context: &Context, session: &Session) -> Result<()> {
    let launches = session.launches(context);
    let events = session.events(context);
    let (name, turns) = (text::line(&session.name, 80), counted(launches.len(), "turn"));
    note(&format!("Resuming \"{name}\", after {turns}."))?;
    for launch in launches.iter().tail(RECALLED_TURNS) {
        let prompt = style(format!("{}>", text::line(&launch.provider, 40))).bold();
        let said = launch.messages_among(&events).join("\n\n");
        let said = if said.is_empty() { &launch.summary } else { &said };
        let answer = markdown::render_message(said, terminal::prose_width());
        print(&format!("{prompt} {}\n{answer}\n", text::printable(launch.asked())))?;
    }
    Ok(())
}

fn say_how_to_resume(chat: &Chat) -> Result<()> {
    let Some(session) = &chat.session else { return Ok(()) };
    note(&format!("Resume this chat with `aictx chat {}`.", session.session_id))
}

fn act(chat: &mut Chat, line: &str) -> Result<ControlFlow<()>> {
    match input::parse(line)? {
        Input::Nothing => {}
        Input::Message(text) => turn::send(chat, text)?,
        Input::Shell(line) => shell::run(chat, line)?,
        Input::Command(command, text) => match command {
            Command::Quit => return Ok(ControlFlow::Break(())),
            Command::Help => print(&input::help())?,
            Command::Tasks => tasks::run(chat, text)?,
            Command::Memory => memory::run(chat, text)?,
            Command::Insights => insights::show(chat)?,
            Command::Provider => change_provider(chat, text)?,
            Command::Safe => {
                chat.mode = Mode::Safe;
                chat.allowed_tools = Default::default();
                note("Safe mode: you are asked before a destructive command.")?;
                warn_if_cannot_ask(chat)?;
            }
            Command::Standard => {
                chat.mode = Mode::Standard;
                note("Standard mode: commands run unasked, until /safe or the end of this chat.")?;
            }
            Command::New => {
                say_how_to_resume(chat)?;
                (chat.session, chat.commands) = (None, Vec::new());
                note("Your next message starts a new session.")?;
            }
            Command::Clear if io::stdout().is_terminal() => drop(Term::stdout().clear_screen()),
            Command::Clear => {}
        },
    }
    Ok(ControlFlow::Continue(()))
}

/// `text` is a provider's name, and perhaps a model.
fn change_provider(chat: &mut Chat, text: &str) -> Result<()> {
    let settings = Settings::load(&chat.root)?;
    let (name, model) = input::first_word(text);
    if name.is_empty() {
        let installed = Provider::all(&settings).into_iter().filter(Provider::is_installed);
        let names = installed.map(|provider| provider.name).join(", ");
        return note(&format!("Installed: {names}. /provider NAME [MODEL] goes on with one."));
    }
    let model = Some(model).filter(|model| !model.is_empty());
    chat.provider = Provider::choose(&settings, Some(name), &Need::of_options(model, None))?;
    chat.model = model.map(Into::into);
    note(&format!("Your next message goes to {name}."))?;
    warn_if_cannot_ask(chat)
}
