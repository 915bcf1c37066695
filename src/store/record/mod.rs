//! The types that the store holds. Start with `row.rs`.
//!
//! - `row.rs`: a [`Row`], one line of a log. It holds an occurrence or a [`Verdict`].
//! - `occurrence.rs`: an [`Occurrence`], one report of a failure, a decision, a note and so on.
//! - `repeat.rs`: a [`Repeat`], a failure that was seen again.
//! - `folded.rs`: a [`Record`], the result of folding all the rows of one id.
//! - `anchor.rs`: an [`Anchor`], the code that a record is about.
//! - `fix.rs`: a [`Fix`], and an [`Attempt`] that did not last.
//! - `same_diff.rs`: how the rows of one fix share its diff.
//! - `patch.rs`: a [`Patch`], by which either is recognised in today's code.
//! - `kind.rs`: a record's [`Kind`], [`Scope`] and [`Status`].
//!
//! The record cache stores these types with postcard, which depends on the order of their fields
//! and variants. Raise `Manifest::LAYOUT` when one of them changes.

mod anchor;
mod fix;
mod folded;
mod kind;
mod occurrence;
pub mod patch;
mod repeat;
mod row;
mod same_diff;

pub use self::anchor::{Anchor, MOST_ANCHORS};
pub use self::fix::{
    Attempt, EXCERPT_LINES, EXCERPT_REMOVED_LINES, Fix, FixDetails, FixKind, UNKNOWN_CAUSE,
    may_be_cut,
};
pub(super) use self::folded::key_of;
pub use self::folded::{INCIDENT_PREFIX, Key, Record, attempt_note_id, goal_key, incident_id};
pub use self::kind::{Kind, Scope, Status};
pub use self::occurrence::{
    Basis, Class, FailureDetails, Occurrence, OccurrenceSource, Origin, Watched,
};
pub use self::patch::Patch;
pub use self::repeat::{Repeat, SEEN};
pub use self::row::{Body, Row, Verdict, VerdictKind};
pub(super) use self::same_diff::{look_up_diff, name_repeated_diffs};
