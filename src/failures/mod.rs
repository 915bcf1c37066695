//! Failures: recording those that a command shows, and settling them when it passes later.
//!
//! Start at `record::record_run`, which takes a finished command and writes all the rows that it
//! leads to.
//!
//! These files bring runs to it, and keep one run from being recorded twice:
//!
//! - `live`: follows a command while it runs, and records each round of a watcher.
//! - `reports`: finds the report files that a run has left.
//! - `sightings`: the failures that have just been recorded, and how each reached us.
//!
//! These files make the record of a failure:
//!
//! - `describe`: turns each problem in the output into an occurrence.
//! - `signature`: the id by which two occurrences are one failure.
//! - `locate`, `tested_code`: find the test and the frames of its trace in the code.
//! - `passes`: what the code was when tests last passed.
//! - `reach`, `calls`: what a test can reach, and what it calls itself.
//! - `suspects`, `ranking`, `other_tests`: gather the candidates to blame, and choose one.
//! - `incident`: which failures share a cause.
//! - `past`: the same for a run from a transcript, whose code is gone.
//! - `seen_before`: the earlier failures that a new one repeats.
//!
//! These files end it:
//!
//! - `settle`: marks known failures as resolved or flaky after a run that passes.
//! - `coverage`: whether a run proves that a known failure is gone.
//! - `skips`: whether a test may have been skipped without being named.
//! - `fix`: which of the changes since the failure fixed it.
//! - `pending`: follows a fix, or any other change, until it is committed or taken back.
//! - `verdict`: the rows that say so. `finalize` and `memory` use these too.

mod calls;
mod coverage;
mod describe;
mod fix;
mod incident;
pub mod live;
mod locate;
mod other_tests;
pub mod passes;
pub mod past;
pub mod pending;
mod ranking;
mod reach;
pub mod record;
pub mod reports;
mod seen_before;
mod settle;
pub mod sightings;
pub mod signature;
mod skips;
mod suspects;
pub mod tested_code;
pub mod verdict;
