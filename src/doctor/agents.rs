//! What `doctor` says of the agents' set-up.

use crate::base::agent::Agent;
use crate::base::root::{Root, STORE_FOLDER};
use crate::base::text::counted;
use crate::base::{Time, fs};
use crate::setup::{Plan, Reach, detect, in_place};
use crate::tracking::error_log;

pub struct Health {
    /// Those whose hooks or server are in place, here or for the user.
    pub agents: Vec<&'static str>,
    /// Each fault with its fix.
    pub wiring: Vec<(String, String)>,
    pub hooks: Vec<(String, String)>,
}

impl Health {
    pub fn of(root: &Root, now: Time) -> Self {
        let (mut agents, mut wiring) = (Vec::new(), Vec::new());
        let here = detect(Some(&root.path), None);
        for agent in Agent::ALL {
            let init = format!("run `aictx init --agent {}`", agent.name());
            let own = in_place(&Reach::Repository(&root.path), agent);
            let users = root
                .home
                .as_ref()
                .map(|home| in_place(&Reach::User(home), agent))
                .unwrap_or_default();
            let has_hooks = own.iter().chain(&users).any(|(_, part, _)| part.is_hooks());
            if has_hooks {
                agents.push(agent.name());
            } else if here.contains(&agent) {
                wiring.push((
                    format!("{} is used here, and has no aictx hooks", agent.name()),
                    init.clone(),
                ));
            }
            let install = format!("run `aictx install --agent {}`", agent.name());
            for (parts, fix) in [(own, init), (users, install)] {
                let outdated = parts
                    .into_iter()
                    .filter(|(.., is_current)| !is_current && (has_hooks || here.contains(&agent)));
                wiring.extend(outdated.map(|(path, part, _)| {
                    (
                        format!("{} is out of date in its {}", root.shown(&path), part.name()),
                        fix.clone(),
                    )
                }));
            }
        }
        let refused = Plan::set_up(Reach::Repository(&root.path), &here, |_| true, None).refused;
        wiring.extend(refused.into_iter().map(|(path, fault)| {
            (format!("{} {fault}", root.shown(&path)), "mend it, then run `aictx init`".into())
        }));
        wiring.extend(
            program_fault()
                .filter(|_| !agents.is_empty())
                .map(|fault| (fault, "put this aictx first on PATH".into())),
        );

        let faults = error_log::recent(root, now);
        let hooks = faults.first().map(|last| {
            let fault =
                format!("hooks gave up {} this week; last {last}", counted(faults.len(), "time"));
            (
                fault,
                format!(
                    "read {STORE_FOLDER}/{}, and delete it once the cause is gone",
                    error_log::LOG
                ),
            )
        });
        Self { agents, wiring: crate::base::distinct(wiring), hooks: Vec::from_iter(hooks) }
    }
}

/// Agents start `aictx` by its name.
pub fn program_fault() -> Option<String> {
    let Some(found) = crate::base::process::find("aictx") else {
        return Some("no aictx is on PATH, so agents cannot start it".into());
    };
    let script =
        found.canonicalize().ok().and_then(|path| fs::read(&path, 4096).ok()).unwrap_or_default();
    let is_python =
        script.starts_with(b"#!") && String::from_utf8_lossy(&script).contains("from aictx");
    is_python.then(|| format!("{} is first on PATH, and is the Python tool", found.display()))
}
