//! The figures of `reflect` and `report real-usage`, in the Python tool's shapes. The Python tool writes
//! to the same logs of metrics, so their rows are read leniently. Start at `report`.
//!
//! - `report` puts the reply of `report real-usage` together.
//! - `compliance` has the figures of contract checks.
//! - `evaluated` says how many executions each figure rests on, and words the figures for a person.
//! - `reflection` judges the latest execution for `reflect`.
//! - `arithmetic` has the counts, rates and rounding that they share.

mod arithmetic;
mod compliance;
mod evaluated;
mod reflection;
mod report;

pub use self::reflection::Reflection;
pub use self::report::RealUsageReport;
