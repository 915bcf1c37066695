//! Carrying work from one sitting to the next: `resume` opens it and `finalize` closes it.

mod aftermath;
pub mod area;
pub mod authorship;
pub mod banner;
pub mod capsule;
pub mod context;
pub mod contract;
pub mod conversation;
mod digest;
pub mod finish;
pub mod guard;
pub mod layout;
pub mod lifecycle;
pub mod observe;
pub mod preferences;
mod prompt;
pub mod remember;
pub mod runs;
mod settle;
mod sitting;
pub mod task_type;
pub mod test_command;
pub mod turn;
pub mod work;
