//! `aictx hook AGENT EVENT`. Whatever happens, it ends soon, with status 0, and prints nothing but
//! a reply that its agent can parse.

pub mod dialect;
mod tools;

use std::io;
use std::io::{Read, Write};
use std::process::ExitCode;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};

use serde_json::Value;

use self::dialect::Message;
use crate::base::agent::Agent;
use crate::base::control::Control;
use crate::base::platform::process_tree;
use crate::base::root::Root;
use crate::base::{Error, IoContext, Result, limits, process};
use crate::tracking::{Event, consent_reason, error_log, handle_event};
use crate::workspace::{Caller, Workspace};

/// Leaves room to start and to end within two seconds.
const PATIENCE: Duration = Duration::from_millis(1900);
/// A map that is not whole by then is used as it is, and the next hook carries it on.
const INDEXING_TIME: Duration = Duration::from_millis(900);

pub fn serve(agent: String, event: String) -> ExitCode {
    let (hook, root) = (format!("{agent} {event}"), Arc::new(OnceLock::new()));
    let (sender, outcome) = mpsc::channel();
    process::contain();
    let found = root.clone();
    let work = move || sender.send(answer(&agent, &event, &found));
    let _ = std::thread::Builder::new().stack_size(limits::STACK).spawn(work);
    let fault = match outcome.recv_timeout(PATIENCE) {
        Ok(Ok(reply)) => {
            let _ = reply.map(|reply| writeln!(io::stdout(), "{reply}"));
            None
        }
        Ok(Err(error)) => Some(error.to_string()),
        Err(mpsc::RecvTimeoutError::Timeout) => {
            Some("it gave up after 2 s; the store may be locked, or the disk slow".into())
        }
        Err(mpsc::RecvTimeoutError::Disconnected) => {
            Some(Error::internal("it crashed").to_string())
        }
    };
    process::end_all();
    if let Some(fault) = fault {
        let root = root.get().cloned().or_else(|| Root::find(".".as_ref()).ok());
        let enabled = root.filter(|root| Workspace::for_command(root.clone()).store.is_enabled());
        enabled.inspect(|root| error_log::note(root, &hook, &fault));
    }
    ExitCode::SUCCESS
}

/// Sets `root` as soon as it is known, so that a fault can be logged there.
fn answer(agent: &str, event: &str, root: &OnceLock<Root>) -> Result<Option<Value>> {
    let control = Control::indexing_until(Instant::now() + INDEXING_TIME);
    let payload = read_payload()?;
    let known = Agent::ALL.map(Agent::name).join(", ");
    let agent = Agent::named(agent)
        .ok_or_else(|| Error::usage("there is no such agent", format!("there are {known}")))?;
    let message = Message::read(agent, event, &payload);
    let Some(event) = message.event() else { return Ok(None) };

    let folder = message.folder();
    let Ok(found) = Root::find(&folder) else { return Ok(None) };
    // The process is about to end, and freeing a large map would only delay that.
    let workspace = Box::leak(Box::new(Workspace::for_command(root.get_or_init(|| found).clone())));
    if !workspace.store.is_enabled() {
        return Ok(None);
    }
    // Where aictx has started the agent, it has briefed it, and it records the end itself.
    let own = std::env::var(crate::workspace::SESSION_VARIABLE)
        .ok()
        .filter(|_| std::env::var_os(process_tree::MARK).is_some());
    let event = match event {
        Event::Start { has_lost_context: false, .. } | Event::Prompt(_) if own.is_some() => {
            return Ok(None);
        }
        Event::TurnEnd(message) if own.is_some() => Event::Said(message),
        event => event,
    };
    let (folder, session) = (folder.canonicalize().ok(), own.or_else(|| Some(message.session())));
    let context = workspace.context(Caller {
        folder,
        session,
        control,
        is_automatic: true,
        ..Caller::default()
    })?;
    if let Some(question) =
        consent_reason(&context, &event).and_then(|reason| message.question(reason))
    {
        // Not even a store that is stuck may keep the user from being asked.
        return Ok(Some(question));
    }
    let delivery = message.delivery(&event);
    Ok(handle_event(&context, event, &delivery, message.can_tell())?
        .map(|text| message.reply(text)))
}

fn read_payload() -> Result<Value> {
    let mut bytes = Vec::new();
    let input = io::stdin().lock().take(limits::MESSAGE as u64 + 1).read_to_end(&mut bytes);
    limits::check(
        "the event",
        input.cannot("read", "the standard input".as_ref())?,
        limits::MESSAGE,
    )?;
    let payload = crate::base::json::parse(&bytes).ok().filter(Value::is_object);
    payload.ok_or_else(|| {
        Error::invalid("the event is not a JSON object", "let the agent run the hook")
    })
}
