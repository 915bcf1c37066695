//! Runs one hook. Whatever happens, it ends within two seconds, with status 0, and prints nothing but
//! a reply that its agent can parse. Errors go to a log in the store.

use std::io;
use std::io::{Read, Write};
use std::process::ExitCode;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::dialect::Message;
use super::encoding;
use crate::base::agent::Agent;
use crate::base::control::Control;
use crate::base::platform::RUN_MARK;
use crate::base::root::Root;
use crate::base::{Error, IoContext, Result, limits, path, process};
use crate::tracking::{Event, consent_reason, error_log, handle_event};
use crate::workspace::{Caller, SESSION_VARIABLE, Workspace};

/// How long the work may take. It leaves room to start and to end within two seconds.
const TIME_LIMIT: Duration = Duration::from_millis(1900);
/// A map that is not complete by then is used as it is, and the next hook continues it.
const INDEXING_TIME: Duration = Duration::from_millis(900);
/// The same for the record cache. Its last step must end before `TIME_LIMIT`, or all of it is lost.
const CACHING_TIME: Duration = Duration::from_millis(1100);

/// The work runs on a second thread, so that this one can give up on it.
pub fn serve(agent: String, event: String) -> ExitCode {
    let hook = format!("{agent} {event}");
    let root = Arc::new(OnceLock::new());
    let (sender, outcome) = mpsc::channel();
    process::contain();
    let shared_root = root.clone();
    let mut reply = Message::empty_reply(&agent, &event);
    let work = move || sender.send(answer(&agent, &event, &shared_root));
    let _ = std::thread::Builder::new().stack_size(limits::STACK).spawn(work);
    let error = match outcome.recv_timeout(TIME_LIMIT) {
        Ok(Ok(answer)) => {
            reply = answer.or(reply);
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
    if let Some(reply) = reply {
        let _ = writeln!(io::stdout(), "{}", encoding::ascii_json(&reply));
    }
    process::end_all();
    if let Some(error) = error
        && let Some(root) = root.get().cloned().or_else(|| Root::find(".".as_ref()).ok())
        && Workspace::for_command(root.clone()).store.is_enabled()
    {
        error_log::note(&root, &hook, &error);
    }
    ExitCode::SUCCESS
}

/// Handles the event on the standard input, and returns the reply to print, if any. It sets `root`
/// as soon as that is known, so that an error can be logged there.
fn answer(agent: &str, event_name: &str, root: &OnceLock<Root>) -> Result<Option<Value>> {
    let started = Instant::now();
    let control = Control::indexing_until(started + INDEXING_TIME);
    let payload = read_payload()?;
    let agent = Agent::named(agent).ok_or_else(|| {
        let known = Agent::ALL.map(Agent::name).join(", ");
        Error::usage("there is no such agent", format!("use one of {known}"))
    })?;
    let message = Message::read(agent, event_name, &payload);
    let Some(event) = message.event() else { return Ok(None) };

    let folder = message.folder();
    let Ok(found) = Root::find(&folder) else { return Ok(None) };
    // The process is about to end, and freeing a large map would only delay that.
    let workspace = Box::leak(Box::new(Workspace::for_command(root.get_or_init(|| found).clone())));
    if !workspace.store.is_enabled() {
        return Ok(None);
    }
    workspace.store.stop_building_cache_at(started + CACHING_TIME);
    let our_session = session_started_by_us();
    // If aictx has started the agent, it has briefed it already, and it records the end itself.
    let event = match event {
        event if our_session.is_none() => event,
        Event::Start { has_lost_context: false, .. } | Event::Prompt(_) => return Ok(None),
        Event::TurnEnd(last_message) => Event::Message(last_message),
        event => event,
    };
    let context = workspace.context(Caller {
        folder: path::canonical(&folder).ok(),
        session: Some(our_session.unwrap_or_else(|| message.session())),
        control,
        is_automatic: true,
        ..Caller::default()
    })?;
    // This comes before any write, so that a locked store cannot keep the user from being asked.
    if let Some(reason) = consent_reason(&context, &event)
        && let Some(question) = message.question(reason)
    {
        return Ok(Some(question));
    }
    workspace.store.sync();
    let delivery = message.delivery(&event);
    let note = handle_event(&context, event, &delivery, message.reply_reaches_model())?;
    Ok(note.map(|note| message.reply(note)))
}

/// The id of the session or job, if aictx has started the agent that runs this hook.
fn session_started_by_us() -> Option<String> {
    std::env::var_os(RUN_MARK)?;
    std::env::var(SESSION_VARIABLE).ok()
}

fn read_payload() -> Result<Value> {
    let mut bytes = Vec::new();
    let input = io::stdin().lock().take(limits::MESSAGE as u64 + 1).read_to_end(&mut bytes);
    let length = input.cannot("read", "the standard input".as_ref())?;
    limits::check("the event", length, limits::MESSAGE)?;
    let payload =
        crate::base::json::parse(&encoding::restored(bytes)).ok().filter(Value::is_object);
    payload.ok_or_else(|| {
        Error::invalid("the event is not a JSON object", "let the agent run the hook")
    })
}
