//! The prompts, which a user picks in an agent's menu.

/// A prompt without arguments.
pub struct Prompt {
    pub name: &'static str,
    pub description: &'static str,
    pub text: &'static str,
}

pub const PROMPTS: &[Prompt] = &[
    Prompt {
        name: "aictx_continue_task",
        description: "Go on with the work that was left open",
        text: "Read aictx://repo/current/work-state, and pass the active task's goal to aictx_resume. Begin at its next action, \
         and do not repeat what is on record as failed. Report the outcome through aictx_finalize.",
    },
    Prompt {
        name: "aictx_finalize_task",
        description: "Record how this task ended",
        text: "Give aictx_finalize the status of this task and a sentence or two on what worked or what stood in the way. \
         If work remains, list it in next_steps. The edited files are found for you.",
    },
    Prompt {
        name: "aictx_debug_failure",
        description: "Debug with what is known of a failure",
        text: "Pass the error's text to aictx_resume, and ask aictx_why about the function that fails. Check any earlier fix \
         against today's code before you use it. Report the cause through aictx_finalize.",
    },
    Prompt {
        name: "aictx_review_repo_continuity",
        description: "Sum up what this repository remembers",
        text: "Read aictx://repo/current/continuity-view, and tell me what is under way, what is failing and what has been \
         decided. Edit nothing.",
    },
    Prompt {
        name: "aictx_prepare_release",
        description: "Look for what should hold up a release",
        text: "Read aictx://repo/current/doctor and aictx://repo/current/failure-memory. List what is still open, and check \
         that the version, the docs and the changelog agree. Report the result through aictx_finalize.",
    },
];
