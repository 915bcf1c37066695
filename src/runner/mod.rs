//! Running agents: `aictx session`, `aictx job` and `aictx recipe`.
//!
//! Start at `provider`, which starts an agent and reads its events. `sessions` and `jobs` are built on
//! it, and a recipe is a saved job. `recorder` writes the records that the agent's hooks would have.

pub mod jobs;
pub mod provider;
pub mod recipes;
mod recorder;
pub mod sessions;
