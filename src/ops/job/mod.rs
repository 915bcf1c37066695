//! The `job` operations. The work is in `runner/jobs`. Start at `run`.
//!
//! - `run` has `job run`, the options that it shares with `recipe run`, and the supervisor's command.
//! - `show` has `job show`, whose reply `job run` gives too.
//! - `list` has `job list`, `events` and `health`.
//! - `progress` has `job progress`.
//! - `manage` has `job cancel`, `apply` and `gc`.

mod list;
mod manage;
mod progress;
mod run;
mod show;

pub use self::list::{Events, Health, List};
pub use self::manage::{Apply, Cancel, Gc};
pub use self::progress::Progress;
pub use self::run::{Options, Run, Supervise};
pub use self::show::Show;
