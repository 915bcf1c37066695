//! The banner: the few lines that an agent shows its user after `resume`.

use itertools::Itertools;
use serde::Serialize;

use super::capsule::Capsule;
use super::size::Fit;
use crate::base::text;

const MOST_TEXT_BYTES: usize = 120;

/// The banner as text, and its parts for an agent that words it in another language.
#[derive(Serialize)]
pub struct Banner {
    header: Header,
    pub canonical_text: String,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Header {
    agent_label: String,
    session_count: u64,
    canonical_text: String,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Line {
    ActiveTask { canonical_text: String, goal: String, next_action: String },
    NoPreviousHandoff { canonical_text: String, message: String },
    LastProgress { canonical_text: String, progress: String },
    Blocked { canonical_text: String, blocker: String, status: &'static str },
}

impl Banner {
    /// The brief banner is its header alone, and a muted one is empty.
    pub(super) fn new(capsule: &Capsule, fit: &Fit) -> Self {
        let agent_label = text::line(&capsule.agent, 24);
        let session_count = capsule.work_number;
        let mut header = String::new();
        let mut lines = Vec::new();
        if !capsule.messages.is_muted() {
            let repository = text::line(&capsule.repository, 40);
            header = format!("{agent_label}@{repository} · session #{session_count} · awake");
            if !fit.is_brief() {
                lines = Line::all(capsule, fit.text_bytes.min(MOST_TEXT_BYTES));
            }
        }
        let banner = format!("{header}\n\n{}", lines.iter().map(Line::text).join("\n"));
        Self {
            header: Header { agent_label, session_count, canonical_text: header },
            canonical_text: banner.trim().to_owned(),
            lines,
        }
    }
}

impl Line {
    fn all(capsule: &Capsule, bytes: usize) -> Vec<Self> {
        let cut = |text: &str| text::line(text, bytes);
        let task = capsule.work.iter().map(|task| {
            let goal = cut(&task.goal);
            let next_action = cut(&task.next_action);
            Self::ActiveTask { canonical_text: format!("Active task: {goal}"), goal, next_action }
        });
        let last = match capsule.last.as_ref().map(|last| &last.latest) {
            None => {
                let message = cut(match capsule.has_records {
                    true => "No handoff is on record for this branch.",
                    false => "No earlier work is on record.",
                });
                Self::NoPreviousHandoff { canonical_text: message.clone(), message }
            }
            Some(last) if last.finished => {
                let progress = cut(&last.summary);
                Self::LastProgress {
                    canonical_text: format!("Last progress: {progress}"),
                    progress,
                }
            }
            Some(last) => {
                let blocker = cut(&last.summary);
                let canonical_text = format!("Left unfinished: {blocker}");
                Self::Blocked { canonical_text, blocker, status: "failed" }
            }
        };
        task.chain([last]).collect()
    }

    fn text(&self) -> &str {
        match self {
            Self::ActiveTask { canonical_text, .. }
            | Self::NoPreviousHandoff { canonical_text, .. }
            | Self::LastProgress { canonical_text, .. }
            | Self::Blocked { canonical_text, .. } => canonical_text,
        }
    }
}
