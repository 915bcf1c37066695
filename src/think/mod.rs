//! `aictx think`: reasoning in steps, in which each piece of cited evidence is checked.
//!
//! Only the steps are stored. Objections and the limit on confidence are worked out again on each
//! call from the steps, the code and the store, so an objection ends as soon as its cause is gone.
//!
//! Start at [`Thinking`] in `thinking`.
//!
//! - `thinking` starts and loads a think session, adds steps, and records its answer.
//! - `step` has one step, and its inputs.
//! - `moves` is the table of the kinds of step.
//! - `requirements` says what inputs a move needs, and when its steps are complete.
//! - `compute` has the calculations that some moves do on their inputs.
//! - `cite` checks one reference against the code and the store.
//! - `passage` has the text of each kind of evidence, and `overlap` compares a claim with it.
//! - `support` finds the evidence that an answer rests on.
//! - `objections` finds what speaks against the evidence of the steps.
//! - `review` decides from all that whether an answer can be accepted.

mod cite;
mod compute;
pub mod moves;
mod objections;
mod overlap;
mod passage;
mod requirements;
mod review;
mod step;
mod support;
mod thinking;

pub use self::cite::{Citation, CitationStatus};
pub use self::compute::Computed;
pub use self::objections::Objection;
pub use self::review::{AnswerGate, Review, StepGate};
pub use self::thinking::{NewStep, Thinking};
