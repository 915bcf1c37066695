//! One line of the table of operations, and the trait that each request implements.
//!
//! A front door never tests an operation's name. What it needs to know is a property here.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::parameters::Signature;
use super::reply::Reply;
use crate::base::{Error, Result};
use crate::failures::pending;
use crate::memory::note_files;
use crate::workspace::Context;

/// The parameters of one operation, and its function.
pub(super) trait Request: DeserializeOwned + JsonSchema {
    /// The field that a command takes without a flag.
    const POSITIONAL: Option<&'static str> = None;
    /// The field that takes all the words after that.
    const TRAILING: Option<&'static str> = None;
    /// A text that a command takes with its flag, or as words without one.
    const WORDS: Option<&'static str> = None;
    /// What a person at a terminal may pick from if `id` is left out.
    const CHOICES: Option<Choices> = None;
    /// Flags of the Python tool that are accepted and have no effect here.
    const IGNORED_SWITCHES: &'static [&'static str] = &[];
    const IGNORED_TEXTS: &'static [&'static str] = &[];
    /// A parameter that holds JSON, and a JSON pointer to the repository's path in it.
    const REPO_IN: Option<(&'static str, &'static str)> = None;

    fn run(self, context: &Context) -> Result<impl Reply + 'static>;
}

/// Lists the ids that a person can pick from, each with a line that describes it.
pub type Choices = fn(&Context) -> Vec<(String, String)>;

/// What an operation may do. Front doors use it to decide which operations they offer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Changes no record, beyond noting what git shows to have become of one. It may write the
    /// cache, and this work tree's own state.
    Read,
    Write,
    /// Runs a program, or chooses the programs that are run.
    Exec,
}

/// A parameter of an earlier form of an operation, and the error that explains the current form.
#[derive(Clone, Copy)]
pub struct RetiredParameter {
    pub name: &'static str,
    pub error: fn() -> Error,
}

/// An operation, with all that a front door needs to offer it and to call it.
pub struct Operation {
    /// The words of its command.
    pub name: &'static str,
    pub access: Access,
    /// Whether it is left out of the first page of help.
    pub is_advanced: bool,
    /// Whether it deletes something that cannot be restored.
    pub is_destructive: bool,
    /// Whether it is about the agents that aictx runs: sessions, jobs, recipes and their usage.
    pub is_agent_work: bool,
    /// Whether its command prints JSON even without `--json`, and says so in its help.
    pub prints_json: bool,
    /// Whether its command shows a progress bar. It must not if an agent may use the terminal.
    pub shows_progress: bool,
    /// Whether its command first prints the warnings about the settings.
    pub warns_of_settings: bool,
    /// Whether its command takes `--open`, which starts the viewer instead.
    pub has_viewer: bool,
    /// Whether `aictx run` does the same for a command that it runs itself. The help lists the two
    /// together.
    pub has_run_command: bool,
    /// Whether the records are first brought up to date with the commits and edits since the last call.
    reads_records: bool,
    pub retired_parameter: Option<RetiredParameter>,
    /// See `Request::CHOICES`.
    pub choices: Option<Choices>,
    repo_in: Option<(&'static str, &'static str)>,
    describe: fn() -> Signature,
    call: fn(&Context, Value) -> Result<Box<dyn Reply>>,
}

/// Declaring an operation.
impl Operation {
    pub(super) const fn new<R: Request>(name: &'static str, access: Access) -> Self {
        Self {
            name,
            access,
            is_advanced: false,
            is_destructive: false,
            is_agent_work: false,
            prints_json: false,
            shows_progress: true,
            warns_of_settings: matches!(access, Access::Exec),
            has_viewer: false,
            has_run_command: false,
            reads_records: true,
            retired_parameter: None,
            choices: R::CHOICES,
            repo_in: R::REPO_IN,
            describe: describe::<R>,
            call: run::<R>,
        }
    }

    pub(super) const fn advanced(self) -> Self {
        Self { is_advanced: true, ..self }
    }

    pub(super) const fn destructive(self) -> Self {
        Self { is_destructive: true, ..self }
    }

    pub(super) const fn agent_work(self) -> Self {
        Self { is_agent_work: true, ..self }
    }

    pub(super) const fn printing_json(self) -> Self {
        Self { prints_json: true, ..self }
    }

    pub(super) const fn no_progress(self) -> Self {
        Self { shows_progress: false, ..self }
    }

    pub(super) const fn warning_of_settings(self) -> Self {
        Self { warns_of_settings: true, ..self }
    }

    pub(super) const fn with_viewer(self) -> Self {
        Self { has_viewer: true, ..self }
    }

    pub(super) const fn with_run_command(self) -> Self {
        Self { has_run_command: true, ..self }
    }

    pub(super) const fn without_records(self) -> Self {
        Self { reads_records: false, ..self }
    }

    pub(super) const fn rejecting(self, parameter: RetiredParameter) -> Self {
        Self { retired_parameter: Some(parameter), ..self }
    }
}

/// Using an operation.
impl Operation {
    pub fn signature(&self) -> Signature {
        (self.describe)()
    }

    /// `map_query` for `map query`.
    pub fn snake_name(&self) -> String {
        self.name.replace([' ', '-'], "_")
    }

    /// `mapQuery` for `map query`.
    pub fn camel_name(&self) -> String {
        let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
        let mut words = self.name.split([' ', '-']);
        words.next().map(str::to_owned).into_iter().chain(words.map(capital)).collect()
    }

    /// The repository's path, if the parameters hold one; see `Request::REPO_IN`.
    pub fn repo_named_in(&self, parameters: &Map<String, Value>) -> Option<String> {
        let (name, pointer) = self.repo_in?;
        let content: Value = serde_json::from_str(parameters.get(name)?.as_str()?).ok()?;
        Some(content.pointer(pointer)?.as_str()?.to_owned())
    }

    /// Checks the parameters, and runs the operation.
    pub fn call(
        &self,
        context: &Context,
        parameters: Map<String, Value>,
    ) -> Result<Box<dyn Reply>> {
        if let Some(retired) = self.retired_parameter
            && parameters.contains_key(retired.name)
        {
            return Err((retired.error)());
        }
        let parameters = self.signature().check(self.name, parameters)?;
        if self.reads_records {
            context.store.sync();
            pending::follow(context);
            note_files::follow(context);
        }
        (self.call)(context, parameters.into())
    }
}

fn describe<R: Request>() -> Signature {
    Signature::from_request::<R>(R::POSITIONAL, R::TRAILING, R::WORDS)
        .ignoring(R::IGNORED_SWITCHES, R::IGNORED_TEXTS)
}

fn run<R: Request>(context: &Context, parameters: Value) -> Result<Box<dyn Reply>> {
    let request = R::deserialize(parameters)
        .map_err(|cause| Error::usage(cause.to_string(), "see `aictx --help`"))?;
    Ok(Box::new(request.run(context)?))
}

/// The first words that several operations share, such as `memory`.
pub struct Group {
    pub name: &'static str,
    pub help: &'static str,
    /// A second name for its last word.
    pub alias: Option<&'static str>,
    /// Whether it is left out of the man page and the completions.
    pub is_internal: bool,
}

impl Group {
    pub(super) const fn new(name: &'static str, help: &'static str) -> Self {
        Self { name, help, alias: None, is_internal: false }
    }

    pub(super) const fn aliased(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    pub(super) const fn internal(self) -> Self {
        Self { is_internal: true, ..self }
    }
}
