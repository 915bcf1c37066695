//! The operations, in the one table that every front door reads.
//!
//! An operation is a request type, a reply type and a function. The request's doc comment is its
//! help, and its fields are the flags of the command and the parameters of the other front doors.

mod finalize;
mod init;
mod map;
mod memory;
mod observe;
mod paging;
pub mod parameters;
mod resume;
mod suggest;
mod target;
mod why;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::Access::{Read, Write};
pub use self::observe::Observe;
use self::parameters::Signature;
use crate::base::{Error, Result};
use crate::workspace::Snapshot;

pub static OPERATIONS: &[Operation] = &[
    Operation::new::<resume::Resume>("resume", Read),
    Operation::new::<finalize::Finalize>("finalize", Write),
    Operation::new::<why::Why>("why", Read),
    Operation::new::<Observe>("observe", Write),
    Operation::new::<memory::Add>("memory add", Write),
    Operation::new::<memory::List>("memory list", Read),
    Operation::new::<memory::Search>("memory search", Read),
    Operation::new::<memory::Show>("memory show", Read),
    Operation::new::<memory::Resolve>("memory resolve", Write),
    Operation::new::<memory::Forget>("memory forget", Write),
    Operation::new::<map::Query>("map query", Read),
    Operation::new::<map::Status>("map status", Read),
    Operation::new::<map::Refresh>("map refresh", Read),
    Operation::new::<suggest::Suggest>("suggest", Read),
    Operation::new::<suggest::Reuse>("reuse", Read),
    Operation::new::<init::Init>("init", Write),
];

/// The help of each first word that several operations share.
pub const GROUPS: &[(&str, &str)] =
    &[("memory", "Add, find, resolve and forget records"), ("map", "Search the map of the code")];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Changes no record. It may write the cache, and this work tree's own state.
    Read,
    Write,
}

pub struct Operation {
    /// The words of its command.
    pub name: &'static str,
    pub access: Access,
    describe: fn() -> Signature,
    call: fn(&Snapshot, Value) -> Result<Box<dyn Reply>>,
}

trait Request: DeserializeOwned + JsonSchema {
    /// The field that a command takes without a flag.
    const POSITIONAL: Option<&'static str> = None;

    fn run(self, snapshot: &Snapshot) -> Result<impl Reply + 'static>;
}

pub trait Reply: Send {
    fn json(&self) -> Value;

    /// For a person. It may hold a record's text as it is; the terminal's front door cleans it.
    fn text(&self) -> String;

    /// What a person should know besides the answer.
    fn warnings(&self) -> &[String] {
        &[]
    }
}

impl Operation {
    const fn new<R: Request>(name: &'static str, access: Access) -> Self {
        Self { name, access, describe: || Signature::of::<R>(R::POSITIONAL), call: call::<R> }
    }

    pub fn signature(&self) -> Signature {
        (self.describe)()
    }

    /// `mapQuery` for `map query`.
    pub fn camel_name(&self) -> String {
        let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
        let mut words = self.name.split([' ', '-']);
        words.next().map(str::to_owned).into_iter().chain(words.map(capital)).collect()
    }

    pub fn call(
        &self,
        snapshot: &Snapshot,
        parameters: serde_json::Map<String, Value>,
    ) -> Result<Box<dyn Reply>> {
        (self.call)(snapshot, self.signature().check(self.name, parameters)?.into())
    }
}

fn call<R: Request>(snapshot: &Snapshot, parameters: Value) -> Result<Box<dyn Reply>> {
    let request = R::deserialize(parameters)
        .map_err(|cause| Error::usage(cause.to_string(), "see `aictx --help`"))?;
    Ok(Box::new(request.run(snapshot)?))
}
