//! The tools of each profile. A tool is an operation, under its own name or the Python tool's.

use rmcp::model;
use rmcp::model::ToolAnnotations;
use serde_json::{Map, Value, json};

use crate::base::Result;
use crate::ops;
use crate::ops::Access;
use crate::setup::Profile;
use crate::think::moves::MOVES;
use crate::workspace::Context;

#[derive(Clone, Copy)]
pub struct Tool {
    operation: &'static str,
    alias: Option<&'static str>,
    /// Parameters that the tool sets itself, as JSON.
    fixed: &'static str,
    /// The least of the Python tool's profiles that has it.
    from: Profile,
    is_core: bool,
}

const fn tool(operation: &'static str, from: Profile) -> Tool {
    Tool { operation, alias: None, fixed: "{}", from, is_core: false }
}

/// The operation of `aictx_think`, and of each move's own tool.
const THINK: &str = "think step";

const TOOLS: &[Tool] = {
    use Profile::{Full, Readonly, Standard};
    &[
        tool("resume", Readonly).core(),
        tool("finalize", Standard).core(),
        tool("map query", Readonly).core(),
        tool("why", Readonly).core(),
        tool("memory add", Standard).core(),
        tool("memory search", Readonly).core(),
        tool("memory show", Readonly),
        tool(THINK, Standard).named("think").core(),
        tool("memory resolve", Standard).core(),
        tool("task start", Standard).core(),
        tool("task update", Standard).core(),
        tool("memory list", Readonly),
        tool("prepare", Readonly).named("prepare_task_context"),
        tool("report lifecycle", Readonly).named("lifecycle_status"),
        tool("report quality", Readonly).named("continuity_quality"),
        tool("guard", Readonly).named("continuity_guard"),
        tool("view", Readonly).with(r#"{"mermaid": true, "output": null}"#),
        tool("next", Readonly),
        tool("doctor", Readonly),
        tool("task list", Readonly),
        tool("task show", Readonly),
        tool("map status", Readonly),
        tool("portability status", Readonly),
        tool("messages status", Readonly),
        tool("report real-usage", Readonly),
        tool("observe", Standard),
        tool("task resume", Standard),
        tool("task close", Standard),
        tool("view", Standard).named("continuity_view_generate"),
        tool("memory add", Full).named("record_decision").with(r#"{"kind": "decision"}"#),
        tool("memory add", Full).named("record_handoff").with(r#"{"kind": "handoff"}"#),
        tool("memory add", Full).named("record_failure").with(r#"{"kind": "failure"}"#),
        tool("memory forget", Full),
        tool("suggest", Full).named("strategy_suggest"),
        tool("map refresh", Full),
        tool("portability compact", Full),
        tool("messages mute", Full).named("messages_set"),
    ]
};

pub fn of(profile: Profile) -> Vec<Tool> {
    let has = |tool: &&Tool| {
        if profile == Profile::Core { tool.is_core } else { tool.from as u8 <= profile as u8 }
    };
    let is_of_runs = |name: &&str| {
        ["session ", "job ", "recipe ", "report usage"].iter().any(|start| name.starts_with(start))
    };
    let runs = Vec::from_iter(
        ops::OPERATIONS
            .iter()
            .map(|operation| operation.name)
            .filter(is_of_runs)
            .map(|name| tool(name, Profile::Full)),
    );
    let moves =
        Vec::from_iter(MOVES.iter().map(|known| tool(THINK, Profile::Full).named(known.name)));
    TOOLS.iter().chain(&runs).chain(&moves).filter(has).copied().collect()
}

impl Tool {
    const fn core(self) -> Self {
        Self { is_core: true, ..self }
    }

    const fn named(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    const fn with(self, fixed: &'static str) -> Self {
        Self { fixed, ..self }
    }

    pub fn name(&self) -> String {
        format!("aictx_{}", self.alias.unwrap_or(self.operation).replace([' ', '-'], "_"))
    }

    fn fixed(&self) -> Map<String, Value> {
        serde_json::from_str(self.fixed).unwrap_or_default()
    }

    pub fn describe(&self) -> model::Tool {
        let (operation, fixed) = (ops::named(self.operation), self.fixed());
        let mut signature = operation.map(ops::Operation::signature).unwrap_or_default();
        signature.parameters.retain(|parameter| !fixed.contains_key(&parameter.name));
        let mut schema = signature.schema();
        schema["properties"]["repo"] =
            json!({"type": "string", "description": "Another repository's path"});
        let help = match (self.alias, fixed.get("kind").and_then(Value::as_str)) {
            (Some(name), _) if self.operation == THINK => super::think::describe(name, &mut schema),
            (_, Some(kind)) => format!("Remember a {kind}, at a place in the code if it has one"),
            (None, _) if self.operation == "view" => {
                "Give a report and a diagram of what is on record".into()
            }
            (Some("messages_set"), _) => {
                schema["properties"]["mode"] =
                    json!({"type": "string", "enum": ["muted", "unmuted"]});
                schema["required"] = json!(["mode"]);
                "Mute or unmute the banner and the final summary".into()
            }
            _ => signature.help.replace("; prints JSON", ""),
        };
        let only_reads = self.from == Profile::Readonly
            || operation.is_some_and(|operation| operation.access == Access::Read);
        let destroys =
            ["memory forget", "portability compact", "session gc", "job gc", "recipe delete"]
                .contains(&self.operation);
        let runs = operation.is_some_and(|operation| operation.access == Access::Exec);
        let schema = schema.as_object().cloned().unwrap_or_default();
        model::Tool::new(self.name(), help, schema).annotate(
            ToolAnnotations::new()
                .read_only(only_reads)
                .destructive(destroys || runs)
                .open_world(runs),
        )
    }

    pub fn call(&self, context: &Context, mut arguments: Map<String, Value>) -> Result<Value> {
        if let Some(name) = self.alias.filter(|_| self.operation == THINK) {
            return super::think::call(name, context, arguments);
        }
        let name = self.name();
        let operation = super::python::translate(&name["aictx_".len()..], &mut arguments)?
            .unwrap_or(self.operation);
        let resolution =
            arguments.remove("resolution").filter(|_| self.alias == Some("record_failure"));
        arguments.extend(self.fixed());
        let reply = ops::call(operation, context, arguments.into())?;
        match resolution.filter(|text| text.as_str().is_some_and(|text| !text.is_empty())) {
            Some(summary) => {
                ops::call("memory resolve", context, json!({"id": reply["id"], "summary": summary}))
            }
            None => Ok(reply),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_readonly_profile_has_only_reads() {
        for tool in of(Profile::Readonly) {
            let access = ops::named(tool.operation).unwrap().access;
            assert!(access == Access::Read || tool.fixed()["mermaid"] == true, "{}", tool.name());
        }
    }
}
