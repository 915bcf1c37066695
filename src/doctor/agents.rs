//! Checks of the agents' instructions, hooks and MCP server.

use itertools::Itertools;

use super::check::{Check, ExtraDetails, Finding, Severity};
use crate::base::agent::Agent;
use crate::base::root::Root;
use crate::base::store_dir::STORE_FOLDER;
use crate::base::text::counted;
use crate::base::{Time, fs};
use crate::setup;
use crate::setup::{InstalledPart, Plan, Scope};
use crate::tracking::error_log;

pub const COPILOT_INSTRUCTIONS: &str = ".github/copilot-instructions.md";
/// How many characters of its instructions Copilot's code review reads.
const COPILOT_REVIEW_LIMIT: usize = 4000;

/// Whether each agent in use has our hooks, and whether what is installed is up to date.
pub fn agent_wiring(root: &Root) -> Check {
    let in_use = setup::detect_agents(Some(&root.path), None);
    let mut with_hooks = Vec::new();
    let mut findings = Vec::new();
    for agent in Agent::ALL {
        let name = agent.name();
        let run_init = format!("run `aictx init --agent {name}`");
        let run_install = format!("run `aictx install --agent {name}`");
        let in_repository = setup::installed_parts(Scope::Repository(&root.path), agent);
        let in_home = match &root.home {
            Some(home) => setup::installed_parts(Scope::User(home), agent),
            None => Vec::new(),
        };
        if in_repository.iter().chain(&in_home).any(|found| found.part.is_hooks()) {
            with_hooks.push(name);
        } else if in_use.contains(&agent) {
            findings.push(Finding::new(
                format!("{name} is used here, and has no aictx hooks"),
                &run_init,
            ));
        } else {
            continue;
        }
        findings.extend(outdated_parts(root, &in_repository, &run_init));
        findings.extend(outdated_parts(root, &in_home, &run_install));
    }
    findings.extend(files_that_init_would_refuse(root, &in_use));
    let if_ok = if with_hooks.is_empty() {
        "no agent has aictx hooks".to_owned()
    } else {
        format!("hooks are set up for {}", with_hooks.join(", "))
    };
    if !with_hooks.is_empty()
        && let Some(problem) = setup::problem_with_path()
    {
        findings.push(Finding::new(problem, "put this aictx first on PATH"));
    }
    Check::new("agent_wiring", Severity::Warning, if_ok, findings.into_iter().unique())
        .with_details(ExtraDetails::Agents { agents: with_hooks })
}

fn outdated_parts(root: &Root, parts: &[InstalledPart], fix: &str) -> Vec<Finding> {
    let finding = |InstalledPart { path, part, .. }: &InstalledPart| {
        Finding::new(format!("{} is out of date in its {}", root.shown(path), part.name()), fix)
    };
    parts.iter().filter(|found| !found.is_current).map(finding).collect()
}

fn files_that_init_would_refuse(root: &Root, agents: &[Agent]) -> Vec<Finding> {
    let plan = Plan::for_install(Scope::Repository(&root.path), agents, |_| true, None);
    let mut findings = Vec::new();
    for refusal in plan.refusals() {
        let problem = format!("{} {}", root.shown(&refusal.path), refusal.reason);
        findings.push(Finding::new(problem, "correct it, then run `aictx init`"));
    }
    findings
}

/// Reports hooks that failed, since a hook never tells its agent.
pub fn hook_faults(root: &Root, now: Time) -> Check {
    let errors = error_log::recent(root, now);
    let finding = errors.first().map(|last| {
        Finding::new(
            format!("hooks gave up {} this week; last {last}", counted(errors.len(), "time")),
            format!("read {STORE_FOLDER}/{}, and delete it once the cause is gone", error_log::LOG),
        )
    });
    Check::new("hook_faults", Severity::Warning, "no hook has given up this week", finding)
}

/// Whether Copilot's code review reads far enough to reach what its instructions say of aictx.
pub fn copilot_instruction_hardening(root: &Root) -> Check {
    let text = fs::read_text(&root.path.join(COPILOT_INSTRUCTIONS)).unwrap_or_default();
    let if_ok = if text.is_empty() {
        "Copilot has no instructions here"
    } else {
        "Copilot's review reads all that its instructions say of aictx"
    };
    let is_too_late =
        text.find("aictx").is_some_and(|at| text[..at].chars().count() > COPILOT_REVIEW_LIMIT);
    let finding = is_too_late.then(|| {
        Finding::new(
            format!(
                "{COPILOT_INSTRUCTIONS} first mentions aictx after the {COPILOT_REVIEW_LIMIT} characters that Copilot's review reads"
            ),
            "move that part to the top of the file",
        )
    });
    Check::new("copilot_instruction_hardening", Severity::Warning, if_ok, finding)
}
