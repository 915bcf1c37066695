//! Calls one operation with what was typed, and prints its reply.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ArgMatches;
use serde_json::{Map, Value};

use super::arguments;
use super::context::with_context;
use super::output::{print_reply, warn_of_settings};
use super::terminal::progress::Progress;
use super::terminal::prompt;
use crate::base::Result;
use crate::base::control::Control;
use crate::ops::Operation;
use crate::workspace::Context;

/// The parameters that say what an operation is to work on. With any of them, no id is asked for.
const SUBJECTS: [&str; 3] = ["id", "session", "from"];

pub fn call(operation: &Operation, matches: &ArgMatches) -> Result<ExitCode> {
    let mut parameters = arguments::parameters(operation, matches)?;
    let as_json = matches.get_flag("json");
    let named_repo = operation.repo_named_in(&parameters).map(PathBuf::from);
    let progress = Progress::new(!as_json && operation.shows_progress);
    let control = progress.sink().map(Control::reporting_to).unwrap_or_default();
    with_context(operation.name, matches, named_repo, control, |context| {
        if operation.warns_of_settings {
            warn_of_settings(context.root);
        }
        ask_for_missing_id(operation, context, &mut parameters)?;
        let mut reply = progress.during(|| operation.call(context, parameters.clone()))?;
        print_reply(context, &*reply, as_json)?;
        if reply.needs_yes() && !as_json && prompt::confirm() {
            parameters.insert("yes".into(), true.into());
            reply = operation.call(context, parameters)?;
            print_reply(context, &*reply, as_json)?;
        }
        Ok(ExitCode::from(reply.status()))
    })
}

/// Lets a person at a terminal pick the `id`, if the operation offers choices for it.
fn ask_for_missing_id(
    operation: &Operation,
    context: &Context,
    parameters: &mut Map<String, Value>,
) -> Result<()> {
    let has_subject = SUBJECTS.iter().any(|key| parameters.get(*key).is_some_and(Value::is_string));
    if let Some(choices) = operation.choices
        && context.has_terminal
        && !has_subject
    {
        parameters.insert("id".into(), prompt::pick(choices(context), &context.control)?.into());
    }
    Ok(())
}
