//! `finalize`: ending a piece of work. It always leaves a handoff. Success also leaves a strategy and
//! resolves the task's failures, and failure leaves a failure.
//!
//! Start at `end_work::finalize`.
//!
//! - `report`: what the caller says of the work, and what comes of it.
//! - `end_work`: finds the open work and its changes, has them recorded, and closes the work.
//! - `status`: decides whether the work succeeded, if the caller does not say.
//! - `observed`: the commands and failures that were seen during the work.
//! - `record`: `record_outcome` writes the rows. The hook at the end of a turn calls it too.
//! - `handoff`, `success`, `failure`: decide what those rows hold.
//! - `side_effects`: the steps after that, which may fail without failing the call.
//! - `reply`: the reply, within its budget of bytes.

mod end_work;
mod failure;
pub mod handoff;
pub mod observed;
pub mod record;
pub mod reply;
mod report;
pub mod side_effects;
mod status;
mod success;

pub use self::end_work::finalize;
pub use self::report::{Outcome, Report};
