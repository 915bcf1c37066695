//! What each caller is working on. `resume`, `finalize` and the hooks all read and change this.
//!
//! Start at `open_work`: a caller's goal, baseline and `contract`. `tasks` are the long-lived tasks of
//! `aictx task`. `conversation` is what the hooks know of one agent, and `authorship` tells its edits
//! from those of others. `test_runs` remembers which tests ran when.

pub mod authorship;
pub mod contract;
pub mod conversation;
pub mod lifecycle;
pub mod open_work;
pub mod preferences;
pub mod task_type;
pub mod tasks;
pub mod test_runs;
