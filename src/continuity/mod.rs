//! Carrying work from one sitting to the next: `resume` opens it and `finalize` closes it.

mod aftermath;
pub mod area;
pub mod banner;
pub mod capsule;
pub mod context;
pub mod contract;
mod digest;
pub mod finish;
pub mod guard;
pub mod layout;
pub mod observe;
pub mod remember;
mod runs;
mod settle;
mod sitting;
pub mod task_type;
mod test_command;
pub mod work;

/// The logs under `metrics/`.
const COMPLIANCE_LOG: &str = "contract_compliance";
const EXECUTION_LOG: &str = "execution_logs";
