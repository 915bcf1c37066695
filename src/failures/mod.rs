//! Failures: recording those that a command shows, and settling them when it passes later.
//!
//! Start at `record::record_run`. It has `describe` turn each problem of the output into a record, with
//! `signature` for its id, and `locate`, `calls` and `tested_code` for the function to blame. It then
//! calls `settle`, which asks `coverage` whether the run proves that a known failure is gone, and `fix`
//! what changed.

mod calls;
mod coverage;
mod describe;
mod fix;
mod locate;
pub mod record;
mod settle;
pub mod signature;
mod tested_code;
