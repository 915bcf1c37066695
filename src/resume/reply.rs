//! The reply of `resume`: a capsule, shortened until its JSON is within the budget.

use serde::{Serialize, Serializer};

use super::body::Body;
use super::capsule::Capsule;
use super::size::{Fit, Size};
use super::text;
use crate::base::json;

/// Texts are not cut shorter than this, even if the reply is then over its budget.
const LEAST_TEXT_BYTES: usize = 8;
/// The line ending, and the digits that `budget` may gain once the size is known.
const SLACK_BYTES: usize = 4;

/// A capsule with what did not fit taken out. It serializes as its `body`.
pub struct ResumeReply {
    pub capsule: Capsule,
    fit: Fit,
    /// The size of the JSON, which the JSON itself reports.
    bytes: usize,
}

impl ResumeReply {
    pub fn new(capsule: Capsule, size: Size) -> Self {
        let mut reply = Self { capsule, fit: Fit::new(size), bytes: 1000 };
        loop {
            reply.bytes = serde_json::to_vec(&reply).map_or(0, |json| json.len());
            if reply.bytes + SLACK_BYTES <= size.bytes() || reply.fit.text_bytes < LEAST_TEXT_BYTES
            {
                return reply;
            }
            if reply.drop_least_useful() {
                reply.fit.dropped += 1;
            } else {
                reply.fit.text_bytes /= 2;
            }
        }
    }

    /// Records and entry points go from the ends of their lists, in turn. The affected tests go
    /// before the best of each, and warnings go last.
    fn drop_least_useful(&mut self) -> bool {
        let Capsule { records, hits, warnings, area, affected, .. } = &mut self.capsule;
        if hits.len().max(records.len()) <= 1 && affected.take().is_some() {
            return true;
        }
        if hits.len() < records.len() {
            return records.pop().is_some();
        }
        hits.pop().is_some() || area.take().is_some() || warnings.pop().is_some()
    }

    pub fn body(&self) -> Body<'_> {
        Body::new(&self.capsule, &self.fit, self.bytes)
    }

    pub fn to_text(&self) -> String {
        text::render(&self.capsule, &self.fit)
    }
}

/// The brief form also leaves out every key whose value is empty.
impl Serialize for ResumeReply {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if !self.fit.is_brief() {
            return self.body().serialize(out);
        }
        let mut brief = json::value(self.body());
        json::prune(&mut brief);
        brief.serialize(out)
    }
}
