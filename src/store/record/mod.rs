//! The types that the store holds. Start with `row.rs`.
//!
//! - `row.rs`: a [`Row`], one line of a log. It holds an occurrence or a [`Verdict`].
//! - `occurrence.rs`: an [`Occurrence`], one report of a failure, a decision, a note and so on.
//! - `folded.rs`: a [`Record`], the result of folding all the rows of one id.
//! - `anchor.rs`: an [`Anchor`], the code that a record is about.
//! - `kind.rs`: a record's [`Kind`], [`Scope`] and [`Status`].
//!
//! The record cache stores these types with postcard, which depends on the order of their fields
//! and variants. Raise `Manifest::LAYOUT` when one of them changes.

mod anchor;
mod folded;
mod kind;
mod occurrence;
mod row;

pub use self::anchor::{Anchor, MOST_ANCHORS};
pub(super) use self::folded::key_of;
pub use self::folded::{Key, Record, goal_key};
pub use self::kind::{Kind, Scope, Status};
pub use self::occurrence::{Class, FailureDetails, Occurrence, OccurrenceSource, Origin};
pub use self::row::{Body, Fix, Row, UNKNOWN_CAUSE, Verdict, VerdictKind};
