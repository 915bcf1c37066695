//! Carrying work from one sitting to the next: `resume` opens it and `finalize` closes it.

pub mod capsule;
pub mod finish;
pub mod layout;
pub mod observe;
pub mod remember;
mod runs;
mod settle;
mod sitting;
pub mod task_type;
mod test_command;
