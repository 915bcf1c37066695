//! One MCP tool: an operation, perhaps under another name or with some parameters changed.

use rmcp::model;
use rmcp::model::ToolAnnotations;
use serde_json::{Map, Value, json};

use super::{python, think};
use crate::base::{Result, json};
use crate::ops;
use crate::ops::parameters::Property;
use crate::ops::{Access, Operation, Reply};
use crate::setup::Profile;
use crate::store::Kind;
use crate::think::moves::Move;
use crate::workspace::Context;

/// The start of every tool's name.
pub const PREFIX: &str = "aictx_";
/// Gemini CLI adds this argument to every tool's schema, and passes it on.
const ADDED_BY_GEMINI: &str = "wait_for_previous";

/// A line of the table in `catalog.rs`.
#[derive(Clone, Copy)]
pub struct Tool {
    pub operation: &'static str,
    pub form: Form,
    /// Its name without the prefix, if that is not the operation's.
    alias: Option<&'static str>,
    /// The smallest of the profiles `readonly`, `standard` and `full` that has it.
    smallest_profile: Profile,
    /// Whether the default profile, `core`, has it.
    is_core: bool,
}

/// How a tool differs from its operation.
#[derive(Clone, Copy)]
pub enum Form {
    /// It has the operation's parameters and help.
    Same,
    /// `view`, returning the report and writing no file.
    ViewWithoutFiles,
    /// `memory add` for one kind. The tool for failures also takes a `resolution`.
    Record(Kind),
    /// `messages mute` or `messages unmute`, as the argument `mode` says.
    MessageMode,
    /// Any of the `think` operations, as the argument `action` says.
    Think,
    /// `think step` for one move.
    Move(&'static Move),
}

impl Form {
    /// The parameters that the tool sets itself, and so leaves out of its schema.
    fn fixed_parameters(self) -> Vec<(&'static str, Value)> {
        match self {
            Self::ViewWithoutFiles => vec![("mermaid", true.into()), ("output", Value::Null)],
            Self::Record(kind) => vec![("kind", kind.name().into())],
            _ => Vec::new(),
        }
    }
}

impl Tool {
    pub const fn new(operation: &'static str, smallest_profile: Profile) -> Self {
        Self { operation, form: Form::Same, alias: None, smallest_profile, is_core: false }
    }

    pub const fn core(self) -> Self {
        Self { is_core: true, ..self }
    }

    pub const fn named(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    pub const fn with(self, form: Form) -> Self {
        Self { form, ..self }
    }

    pub fn is_in(&self, profile: Profile) -> bool {
        match profile {
            Profile::Core => self.is_core,
            _ => self.smallest_profile as u8 <= profile as u8,
        }
    }

    pub fn name(&self) -> String {
        format!("{PREFIX}{}", self.short_name())
    }

    fn short_name(&self) -> String {
        self.alias.unwrap_or(self.operation).replace([' ', '-'], "_")
    }

    /// The tool as `tools/list` gives it.
    pub fn describe(&self) -> model::Tool {
        let operation = ops::named(self.operation);
        let mut signature = operation.map(Operation::signature).unwrap_or_default();
        for (fixed, _) in self.form.fixed_parameters() {
            signature.parameters.retain(|parameter| parameter.name != fixed);
        }
        let mut schema = signature.schema();
        schema.set("repo", Property::text("Another repository's path"));
        let help = match self.form {
            Form::Same => signature.help,
            Form::ViewWithoutFiles => "Give a report and a diagram of what is on record".into(),
            Form::Record(kind) => {
                format!("Remember a {}, at a place in the code if it has one", kind.name())
            }
            Form::MessageMode => {
                schema.set("mode", Property::choice(&["muted", "unmuted"]));
                schema.required = vec!["mode".into()];
                "Mute or unmute the banner and the final summary".into()
            }
            Form::Think => think::describe(&mut schema),
            Form::Move(known) => think::describe_move(known, &mut schema),
        };
        let schema = json::value(schema).as_object().cloned().unwrap_or_default();
        model::Tool::new(self.name(), help, schema).annotate(self.annotations(operation))
    }

    fn annotations(&self, operation: Option<&Operation>) -> ToolAnnotations {
        let access = operation.map(|operation| operation.access);
        let runs_program = access == Some(Access::Exec);
        let is_destructive = operation.is_some_and(|operation| operation.is_destructive);
        ToolAnnotations::new()
            .read_only(self.smallest_profile == Profile::Readonly || access == Some(Access::Read))
            .destructive(is_destructive || runs_program)
            .open_world(runs_program)
    }

    pub fn call(
        &self,
        context: &Context,
        mut arguments: Map<String, Value>,
    ) -> Result<Box<dyn Reply>> {
        arguments.retain(|name, _| !name.starts_with('_') && name != ADDED_BY_GEMINI);
        match self.form {
            Form::Think => think::call(context, arguments),
            Form::Move(known) => think::call_move(known, context, arguments),
            _ => self.call_operation(context, arguments),
        }
    }

    fn call_operation(
        &self,
        context: &Context,
        mut arguments: Map<String, Value>,
    ) -> Result<Box<dyn Reply>> {
        python::translate(&self.short_name(), &mut arguments)?;
        let operation = match self.form {
            Form::MessageMode => python::take_message_mode(&mut arguments)?,
            _ => self.operation,
        };
        // Every tool accepts this argument, and all but one ignore it.
        let resolution = arguments.remove("resolution");
        for (name, value) in self.form.fixed_parameters() {
            arguments.insert(name.into(), value);
        }
        let reply = ops::reply(operation, context, arguments.into())?;
        match (self.form, resolution) {
            (Form::Record(Kind::Failure), Some(Value::String(summary))) if !summary.is_empty() => {
                let parameters = json!({"id": reply.json().get("id"), "summary": summary});
                ops::reply("memory resolve", context, parameters)
            }
            _ => Ok(reply),
        }
    }
}
