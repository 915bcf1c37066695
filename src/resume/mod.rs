//! `resume`: what an agent is told when it begins a task.
//!
//! Start at `capsule::gather`, which collects the records and the code that concern the task.
//! `proposal` turns those into a contract, and `reply` fits it all into the byte budget. `banner` and
//! `loaded_context` are two parts of that reply, and `area` is what is known of the task's folder.

pub mod area;
pub mod banner;
pub mod capsule;
pub mod loaded_context;
mod proposal;
pub mod reply;
