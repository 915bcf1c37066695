//! A record together with where its code is today, and how it is shown.

use std::fmt::Write;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::anchor::Place;
use crate::base::text::counted;
use crate::base::{Time, text};
use crate::store::{Record, Status};
use crate::workspace::Context;

/// An open failure whose code has changed is stale once it has not been seen for this long.
const STALE_DAYS: i64 = 14;

#[derive(Debug, Clone)]
pub struct Recalled {
    pub record: Record,
    pub places: Vec<Place>,
    pub status: Option<Status>,
    pub now: Time,
}

impl Recalled {
    pub fn new(context: &Context, record: Record) -> Self {
        let mut places: Vec<Place> = Vec::new();
        for place in record.latest.anchors.iter().map(|anchor| context.place(anchor)) {
            if !places.iter().any(|seen| seen.is_at(&place)) {
                places.push(place);
            }
        }
        Self { status: status(context, &record), record, places, now: context.now }
    }

    /// Whether it has anchors and every one is lost.
    pub fn is_lost(&self) -> bool {
        !self.places.is_empty() && self.places.iter().all(Place::is_lost)
    }

    pub fn living_places(&self) -> impl Iterator<Item = &Place> {
        self.places.iter().filter(|place| !place.is_lost())
    }

    /// What has become of its code, in one word.
    pub fn code_state(&self) -> Option<&'static str> {
        let edited = self.places.iter().any(|place| place.edited);
        let word = if edited { "changed" } else { "unchanged" };
        (!self.places.is_empty()).then_some(if self.is_lost() { "gone" } else { word })
    }

    /// Its kind, status, count and age: `failure, open, seen 2 times, 3 days ago`.
    pub fn caption(&self) -> String {
        let record = &self.record;
        let mut parts = vec![record.latest.kind.name().to_owned()];
        parts.extend(self.status.map(|status| status.name().to_owned()));
        if self.status.is_some() && record.occurrences > 1 {
            parts.push(format!("seen {}", counted(record.occurrences, "time")));
        }
        if record.passes > 0 {
            parts.push(format!("passed {} unchanged", counted(record.passes, "time")));
        }
        parts.push(record.last_seen.ago(self.now));
        parts.join(", ")
    }

    /// The facts beyond its summary, each with a label.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let entry = &self.record.latest;
        let mut facts = Vec::new();
        let mut add = |label, value: &str| {
            if !value.is_empty() && value != entry.summary {
                facts.push((label, value.to_owned()));
            }
        };
        add("task", &entry.goal);
        add("detail", &entry.detail);
        if let Some(fix) = &self.record.fix {
            add(
                if self.status == Some(Status::Resolved) { "fix" } else { "earlier fix" },
                &fix.summary,
            );
        }
        entry.next_steps.iter().for_each(|step| add("next", step));
        add("command", self.commands().first().map_or("", |command| command));
        facts
    }

    pub fn commands(&self) -> Vec<&String> {
        crate::base::distinct(self.record.latest.tests.iter().chain(&self.record.latest.commands))
    }

    /// For a terminal. Each text is cut to `limit` bytes; with no limit the diff of its fix is shown too.
    pub fn to_text(&self, limit: usize) -> String {
        let mut out = format!(
            "{}\n  {} · {}\n",
            text::line(&self.record.latest.summary, limit),
            self.caption(),
            self.record.id
        );
        for place in &self.places {
            let _ = writeln!(out, "  at {place}");
        }
        for (label, value) in self.facts() {
            let _ = writeln!(out, "  {label}: {}", text::line(&value, limit));
        }
        if limit == usize::MAX { out + &self.fix_as_text() } else { out }
    }

    pub fn fix_as_text(&self) -> String {
        self.record
            .fix
            .iter()
            .flat_map(|fix| fix.excerpt.lines())
            .map(|line| format!("    {line}\n"))
            .collect()
    }

    fn to_json(&self) -> Value {
        let Record { id, latest: entry, fix, .. } = &self.record;
        let mut shown = json!({"id": id, "kind": entry.kind, "scope": entry.scope});
        if self.status.is_some() {
            shown["status"] = json!(self.status);
            shown["occurrences"] = json!(self.record.occurrences);
            shown["fix"] = json!(fix);
            shown["passes"] = json!(self.record.passes);
            shown["test"] = json!(
                entry
                    .failure
                    .as_ref()
                    .filter(|c| !c.name.is_empty())
                    .map(|c| c.name.clone() + &c.case)
            );
        }
        let rest = json!({
            "summary": entry.summary, "detail": entry.detail, "task": entry.goal,
            "source": entry.source, "timestamp": self.record.last_seen.to_string(),
            "commands": self.commands(), "files": entry.files, "anchors": self.places,
            "branch": entry.origin.branch, "commit": entry.origin.commit, "worktree": entry.origin.worktree,
        });
        crate::base::json::merged(shown, rest)
    }
}

/// The shape that `docs/records.md` gives.
impl Serialize for Recalled {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json().serialize(serializer)
    }
}

/// A record's status today. Only an unresolved one needs its code looked at.
pub fn status(context: &Context, record: &Record) -> Option<Status> {
    if !matches!(record.status, Some(Status::Open | Status::Flaky)) {
        return record.status;
    }
    if record.test_anchor().is_some_and(|test| context.place(test).is_lost()) {
        return Some(Status::Stale);
    }
    let unseen = record.last_seen.days_until(context.now) >= STALE_DAYS;
    let changed = || record.latest.anchors.iter().any(|anchor| context.place(anchor).edited);
    if unseen && changed() { Some(Status::Stale) } else { record.status }
}
