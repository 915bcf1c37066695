//! A failure that was seen again, stored as its differences from an earlier row.

use serde::{Deserialize, Serialize};

use super::anchor::Anchor;
use super::occurrence::{Occurrence, Origin, Watched};

/// The name of the event that holds the repeats of one run.
pub const SEEN: &str = "seen";

/// One failure's part of a `seen` event.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Repeat {
    /// The id of the row that it repeats.
    pub of: String,
    pub execution: String,
    pub origin: Origin,
    /// Today's form of each anchor that has changed, for all the failures of the run.
    pub anchors: Vec<Anchor>,
    /// The same for watched functions.
    pub watched: Vec<Watched>,
}

impl Repeat {
    /// The occurrence that it stands for.
    pub fn applied_to(&self, earlier: &Occurrence) -> Occurrence {
        let mut occurrence = earlier.clone();
        (occurrence.execution, occurrence.origin) = (self.execution.clone(), self.origin.clone());
        for anchor in &mut occurrence.anchors {
            let is_same = |new: &&Anchor| {
                (&new.path, &new.symbol, new.order) == (&anchor.path, &anchor.symbol, anchor.order)
            };
            match self.anchors.iter().find(is_same) {
                Some(new) => *anchor = new.clone(),
                None if anchor.commit == earlier.origin.commit => {
                    anchor.commit = self.origin.commit.clone();
                }
                None => {}
            }
        }
        for watched in occurrence.failure.iter_mut().flat_map(|details| &mut details.watched) {
            let is_same =
                |new: &&Watched| (&new.path, &new.symbol) == (&watched.path, &watched.symbol);
            if let Some(new) = self.watched.iter().find(is_same) {
                *watched = new.clone();
            }
        }
        occurrence
    }

    /// Adds the changes that turn `earlier` into `now`, unless they differ in more than a repeat can
    /// hold. Returns whether it did.
    pub fn try_to_cover(&mut self, earlier: &Occurrence, now: &Occurrence) -> bool {
        let without = self.applied_to(earlier);
        let mut with = self.clone();
        with.anchors.extend(now.anchors.iter().filter(|it| !without.anchors.contains(it)).cloned());
        if let Some((old, new)) = without.failure.as_ref().zip(now.failure.as_ref()) {
            with.watched.extend(new.watched.iter().filter(|it| !old.watched.contains(it)).cloned());
        }
        let is_covered = with.applied_to(earlier) == *now;
        if is_covered {
            *self = with;
        }
        is_covered
    }
}
