//! The command lines of hooks.
//!
//! Settings are shared by teammates on every system, and some have no aictx, or the Python one. Its
//! status 2 would block the agent, and some agents show the shell's complaint. So each line ends quietly
//! with status 0, in every shell that its agent may give it to. PowerShell 5.1 has no `||`, and Windows
//! has no `/dev/null`. PowerShell's `trap` takes the error of a missing program, wherever it stands.

use crate::base::agent::Agent;

/// What followed the program in earlier releases.
const OLD_ENDINGS: [&str; 4] = [" 2>/dev/null || true", " 2>/dev/null || echo {}", " || true", ""];
const POWERSHELL_ENDING: &str = "2>$null; exit 0; trap {exit}";

/// The line for an entry's `command`.
pub fn for_any_system(agent: Agent, event: &str) -> String {
    let call = call(agent, event);
    match agent {
        // These have another field for Windows.
        Agent::Codex | Agent::Copilot => format!("{call} 2>/dev/null || true"),
        Agent::Cursor => for_cursor(&call, event),
        // To `sh` the target is a variable with a default. To PowerShell it is one with no value, as
        // `$null` is.
        _ => format!("{call} 2>${{null-/dev/null}}; exit 0; trap {{exit}}"),
    }
}

pub fn for_powershell(agent: Agent, event: &str) -> String {
    format!("{} {POWERSHELL_ENDING}", call(agent, event))
}

/// cmd takes PowerShell's ending for an argument in quotes, and PowerShell takes cmd's for a comment.
/// `aictx hook` ignores further arguments.
pub fn for_powershell_or_cmd(agent: Agent, event: &str) -> String {
    format!("{} '\"' {POWERSHELL_ENDING} #\" 2>nul & exit 0", call(agent, event))
}

/// Cursor pipes the event into the first command on Windows. Elsewhere it may append a here-document,
/// which goes to the last. So the line has a half for each.
///
/// In PowerShell, `echo -ov "\"` passes its input on, and the line ends at `exit`. In other shells `\"`
/// does not end the string, so the first half is only printed to nowhere.
fn for_cursor(call: &str, event: &str) -> String {
    // Cursor is reported to block a command on an empty reply.
    let (powershell, posix) = match event {
        "beforeShellExecution" => ("if ($LASTEXITCODE) {'{}'}; trap {'{}'; exit}", "echo {}"),
        _ => ("trap {exit}", "true"),
    };
    format!(
        r#"echo -ov "\" | {call} 2>$null; {powershell}; exit; '"\' >/dev/null; /bin/sh -c '{call} 2>/dev/null || {posix}'"#
    )
}

fn call(agent: Agent, event: &str) -> String {
    format!("aictx hook {} {event}", agent.name())
}

/// Whether an entry's `command` was written by `init` for this agent, or by the Python tool.
pub fn is_ours(command: &str, agent: Agent) -> bool {
    let is_for_an_event = command.split_once(&call(agent, "")).is_some_and(|(before, rest)| {
        let ending = rest.trim_start_matches(char::is_alphabetic);
        let event = &rest[..rest.len() - ending.len()];
        (before.is_empty() && OLD_ENDINGS.contains(&ending))
            || command == for_any_system(agent, event)
    });
    is_for_an_event || command.replace('\\', "/").contains("/.claude/hooks/aictx_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_the_user_changed_is_not_ours() {
        for agent in Agent::ALL {
            let command = for_any_system(agent, "stop");
            assert!(is_ours(&command, agent) && !is_ours(&format!("{command}; notify"), agent));
        }
        assert!(is_ours("aictx hook claude Stop || true", Agent::Claude));
        assert!(is_ours("aictx hook claude Stop 2>/dev/null || true", Agent::Claude));
        assert!(is_ours("python3 ./.claude/hooks/aictx_session_start.py", Agent::Claude));
        assert!(!is_ours("aictx hook claude Stop && notify", Agent::Claude));
        assert!(!is_ours("nice aictx hook claude Stop", Agent::Claude));
        assert!(!is_ours("aictx hook codex Stop || true", Agent::Claude));
    }
}
