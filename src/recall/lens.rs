//! Which lenses a file gets, and their titles.

use std::ops::Range;

use super::file::{AtSpot, Spot};
use crate::base::text::{self, counted};
use crate::store::{Kind, Status};

/// More than this in one file and people stop reading them.
const MOST_LENSES: usize = 8;
const QUOTE_BYTES: usize = 72;
/// How many records one lens opens.
const MOST_RECORDS: usize = 10;

pub struct Lens {
    pub name_range: Range<usize>,
    pub title: String,
    pub is_open: bool,
    /// The most relevant first.
    pub records: Vec<String>,
}

/// One lens for each kind at each spot, in order of their lines.
pub fn lenses(spots: &[Spot]) -> Vec<Lens> {
    let mut groups = Vec::new();
    for spot in spots {
        for kind in Kind::ALL {
            let shown =
                spot.records.iter().filter(|at| at.record.entry.kind == kind && has_lens(at));
            let shown: Vec<&AtSpot> = shown.collect();
            if let Some(first) = shown.first() {
                let urgency = match first.status {
                    Some(Status::Open) => 0,
                    None if kind != Kind::Strategy => 1,
                    _ => 2,
                };
                groups.push((
                    (urgency, std::cmp::Reverse(first.record.last_seen), kind),
                    spot,
                    shown,
                ));
            }
        }
    }
    groups.sort_by_key(|(priority, ..)| *priority);
    groups.truncate(MOST_LENSES);
    groups.sort_by_key(|((urgency, _, kind), spot, _)| (spot.name_range.start, *urgency, *kind));
    let lens = |(_, spot, shown): (_, &Spot, Vec<&AtSpot>)| Lens {
        name_range: spot.name_range.clone(),
        title: title(&shown),
        is_open: shown[0].status == Some(Status::Open),
        records: shown.iter().take(MOST_RECORDS).map(|at| at.record.id.clone()).collect(),
    };
    groups.into_iter().map(lens).collect()
}

fn has_lens(at: &AtSpot) -> bool {
    match at.status {
        Some(Status::Stale) => false,
        Some(Status::Resolved) => at.record.entry.kind == Kind::Failure,
        _ => at.record.entry.kind != Kind::Handoff,
    }
}

fn title(shown: &[&AtSpot]) -> String {
    let first = shown[0];
    let entry = &first.record.entry;
    let alike = shown.iter().filter(|at| at.status == first.status);
    let times: usize = alike.map(|at| at.record.occurrences).sum();
    let several =
        |noun: &str| if shown.len() > 1 { counted(shown.len(), noun) } else { noun.to_owned() };
    let more = if shown.len() > 1 { format!(" (+{})", shown.len() - 1) } else { String::new() };
    let label = match (entry.kind, first.status) {
        (Kind::Failure, Some(Status::Resolved)) => {
            format!("↺ {}, fixed", counted(times, "failure"))
        }
        (Kind::Failure, _) => format!("✗ {}", counted(times, "failure")),
        (Kind::Finding, _) => format!("⚑ {}", several("finding")),
        (Kind::Decision, _) => format!("◆ {}", several("decision")),
        (Kind::Strategy, _) if entry.verified => format!("✓ worked before{more}"),
        (Kind::Strategy, _) => format!("✓ done before{more}"),
        (Kind::Note | Kind::Handoff, _) => format!("✎ {}", several("note")),
    };
    let changed = if first.edited { " · code changed since" } else { "" };
    format!("{label}: {}{changed}", text::line(&entry.summary, QUOTE_BYTES))
}
