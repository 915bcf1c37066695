//! `portability.json`, which says whether git tracks the store, and the Python tool's snapshots,
//! which git should not track.

use serde::Serialize;

use crate::store::handle::Store;
use crate::store::layout::{from_root, portable_logs, portable_patterns};

/// Files that the Python tool commits and we only export. Two clones would conflict over them.
const SNAPSHOTS: [&str; 3] =
    ["tasks/threads/*.json", "area_memory/areas/*.json", "continuity/semantic_repo/*.json"];
/// The other files that stay out of git in portable mode.
const LOCAL_FILES: [&str; 5] =
    ["cache/**", "local/**", "metrics/**", "tasks/active.json", "continuity/handoff.json"];

/// The content of `portability.json`.
#[derive(Serialize)]
pub struct PortabilityState {
    version: u8,
    enabled: bool,
    pub mode: Mode,
    pub policy_version: u8,
    /// `None` unless the store is portable.
    #[serde(flatten)]
    policy: Option<Policy>,
}

/// Whether git tracks the store.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    LocalOnly,
    PortableContinuity,
}

/// What git tracks in portable mode, and how it merges that.
#[derive(Serialize)]
pub struct Policy {
    profile: &'static str,
    pub portable_patterns: Vec<String>,
    pub local_only_patterns: Vec<String>,
    pub merge_policy: MergePolicy,
}

/// How the logs of two clones are merged.
#[derive(Serialize)]
pub struct MergePolicy {
    transport: &'static str,
    external_tool_required: bool,
    jsonl_merge_driver: &'static str,
    portable_jsonl_patterns: Vec<String>,
    managed_gitattributes: &'static str,
}

impl PortabilityState {
    pub fn new(portable: bool) -> Self {
        Self {
            version: 1,
            enabled: portable,
            mode: if portable { Mode::PortableContinuity } else { Mode::LocalOnly },
            policy_version: 2,
            policy: portable.then(Self::portable_policy),
        }
    }

    pub fn portable_policy() -> Policy {
        Policy {
            profile: "team-safe",
            portable_patterns: portable_patterns(),
            local_only_patterns: LOCAL_FILES.into_iter().chain(SNAPSHOTS).map(from_root).collect(),
            merge_policy: MergePolicy {
                transport: "git",
                external_tool_required: false,
                jsonl_merge_driver: "union",
                portable_jsonl_patterns: portable_logs(),
                managed_gitattributes: ".gitattributes",
            },
        }
    }
}

impl Store {
    /// Runs git to list the snapshots that it tracks, which the Python tool committed.
    pub fn tracked_snapshots(&self) -> Vec<String> {
        let Some(git) = &self.root.git else { return Vec::new() };
        let folders = SNAPSHOTS.map(|pattern| from_root(pattern.trim_end_matches("*.json")));
        let mut arguments = vec!["ls-files", "-z", "--"];
        arguments.extend(folders.iter().map(String::as_str));
        let tracked = git.paths(&arguments).into_iter().flatten();
        tracked.filter(|path| path.ends_with(".json")).map(|path| path.to_string()).collect()
    }
}

/// The command that stops git from tracking the snapshots, and leaves the files.
pub fn untrack_command() -> String {
    let patterns = SNAPSHOTS.map(|pattern| format!("'{}'", from_root(pattern)));
    format!("git rm --cached --ignore-unmatch {}", patterns.join(" "))
}
