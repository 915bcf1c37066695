//! Failures: recording those that a command shows, and settling them when it passes later.
//!
//! Start at `record::record_run`.
//!
//! - `record`: takes a finished command, and writes all the rows that it leads to.
//! - `describe`: turns each problem in the output into an occurrence.
//! - `signature`: the id by which two occurrences are one failure.
//! - `locate`, `calls`, `tested_code`: find the test and the function to blame.
//! - `settle`: marks known failures as resolved or flaky after a run that passes.
//! - `coverage`: whether a run proves that a known failure is gone.
//! - `skips`: whether a test may have been skipped without being named.
//! - `fix`: which of the changes since the failure fixed it.
//! - `verdict`: the rows that say so. `finalize` and `memory` use these too.

mod calls;
mod coverage;
mod describe;
mod fix;
mod locate;
pub mod record;
mod settle;
pub mod signature;
mod skips;
mod tested_code;
pub mod verdict;
