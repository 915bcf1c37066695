//! All wording of a record or a task. The functions here take plain data and return text.

pub mod run_hint;
pub mod task;
