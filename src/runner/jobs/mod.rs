//! Jobs: an agent works unattended, in a git worktree of its own. Start at `submit`, which starts a
//! supervisor process, and go on to `supervisor`.
//!
//! The data:
//! - `spec` is what a job is asked to do, and `job` is its whole state.
//! - `results` holds the gate's result, a review's findings and a research report.
//! - `event` lists the events that a job logs.
//! - `files` has every path, lock and delete under `.aictx/local/jobs/`.
//! - `state` loads and saves a job, notices a crash, and waits for or cancels a job.
//!
//! In the supervisor process:
//! - `supervisor` queues the job, makes its worktree, and writes its last status.
//! - `worker` runs providers and programs for the job, within its time limit.
//! - `recent_results` ranks the providers that a job may fall back on.
//! - `modes` does the work of each mode. `research` and `review` have files of their own.
//! - `gate` runs the repository's build and tests on the job's edits.
//!
//! Around it:
//! - `git` has the git commands of jobs, `run_git` runs one, and `undo` restores files after a failed patch.
//! - `submodules` checks out the submodules of a worktree.
//! - `apply` puts a job's edits into the user's files, and `gc` deletes jobs.
//! - `health` reports on the providers and counts the jobs.

mod apply;
mod event;
mod files;
mod gate;
pub mod gc;
mod git;
pub mod health;
mod job;
pub mod modes;
mod recent_results;
mod research;
mod results;
mod review;
mod run_git;
mod spec;
mod state;
mod submit;
mod submodules;
pub mod supervisor;
mod undo;
mod worker;

pub use self::job::{Job, Status};
pub use self::results::{Finding, Gate, ResearchReport};
pub use self::spec::{JobSpec, Mode};
pub use self::state::POLL;
pub use self::submit::{Submitted, submit};
