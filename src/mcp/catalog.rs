//! The tools of each profile.

use super::tool::{Form, Tool};
use crate::ops::OPERATIONS;
use crate::setup::Profile;
use crate::setup::Profile::{Full, Readonly, Standard};
use crate::store::Kind;
use crate::think::moves::MOVES;

/// The tools in the order in which they are listed. A name that differs from the operation's is
/// the Python tool's.
const TOOLS: &[Tool] = &[
    Tool::new("resume", Readonly).core(),
    Tool::new("finalize", Standard).core(),
    Tool::new("map query", Readonly).core(),
    Tool::new("map context", Readonly).core(),
    Tool::new("map affected", Readonly).core(),
    Tool::new("why", Readonly).core(),
    Tool::new("memory add", Standard).core(),
    Tool::new("memory search", Readonly).core(),
    Tool::new("memory show", Readonly),
    Tool::new("think step", Standard).named("think").with(Form::Think).core(),
    Tool::new("memory resolve", Standard).core(),
    Tool::new("memory forget", Standard).core(),
    Tool::new("task start", Standard).core(),
    Tool::new("task update", Standard).core(),
    Tool::new("memory list", Readonly),
    Tool::new("prepare", Readonly).named("prepare_task_context"),
    Tool::new("report lifecycle", Readonly).named("lifecycle_status"),
    Tool::new("report quality", Readonly).named("continuity_quality"),
    Tool::new("guard", Readonly).named("continuity_guard"),
    Tool::new("steer", Readonly).named("steer_guard"),
    Tool::new("view", Readonly).with(Form::ViewWithoutFiles),
    Tool::new("next", Readonly),
    Tool::new("doctor", Readonly),
    Tool::new("task list", Readonly),
    Tool::new("task show", Readonly),
    Tool::new("map refs", Readonly),
    Tool::new("map outline", Readonly),
    Tool::new("map status", Readonly),
    Tool::new("portability status", Readonly),
    Tool::new("messages status", Readonly),
    Tool::new("report real-usage", Readonly),
    Tool::new("observe", Standard),
    Tool::new("task resume", Standard),
    Tool::new("task close", Standard),
    Tool::new("view", Standard).named("continuity_view_generate"),
    Tool::new("memory add", Full).named("record_decision").with(Form::Record(Kind::Decision)),
    Tool::new("memory add", Full).named("record_handoff").with(Form::Record(Kind::Handoff)),
    Tool::new("memory add", Full).named("record_failure").with(Form::Record(Kind::Failure)),
    Tool::new("suggest", Full).named("strategy_suggest"),
    Tool::new("map refresh", Full),
    Tool::new("portability compact", Full),
    Tool::new("messages mute", Full).named("messages_set").with(Form::MessageMode),
];

/// The `full` profile also has the operations on sessions, jobs and recipes, and a tool for each
/// reasoning move.
pub fn tools_in(profile: Profile) -> Vec<Tool> {
    let agent_work = OPERATIONS
        .iter()
        .filter(|operation| operation.is_agent_work)
        .map(|operation| Tool::new(operation.name, Full));
    let moves = MOVES
        .iter()
        .map(|known| Tool::new("think step", Full).named(known.name).with(Form::Move(known)));
    let all = TOOLS.iter().copied().chain(agent_work).chain(moves);
    all.filter(|tool| tool.is_in(profile)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops;

    #[test]
    fn the_readonly_profile_has_only_reads() {
        for tool in tools_in(Readonly) {
            let reads = ops::named(tool.operation).unwrap().access == ops::Access::Read;
            assert!(reads || matches!(tool.form, Form::ViewWithoutFiles), "{}", tool.name());
        }
    }
}
