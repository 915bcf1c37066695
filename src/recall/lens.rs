//! Which lenses a file gets, and their titles.

use std::ops::Range;

use super::file::{AtSpot, Spot};
use crate::base::text::counted;
use crate::base::{Time, text};
use crate::store::{Class, Kind, Status};

/// More than this in one file and people stop reading them.
const MOST_LENSES: usize = 8;
const QUOTE_BYTES: usize = 72;
/// How many records one lens opens.
const MOST_RECORDS: usize = 10;

/// How long the failure of a committed test keeps its lens once it is fixed, and a revert has one.
const FIXED_DAYS: i64 = 30;
const REVERT_DAYS: i64 = 365;

/// Which lenses are wanted.
#[derive(Debug, Clone, PartialEq)]
pub struct Selection {
    pub kinds: Vec<Kind>,
    /// The most in one file.
    pub limit: usize,
}

impl Default for Selection {
    fn default() -> Self {
        Self { kinds: Kind::ALL.into(), limit: MOST_LENSES }
    }
}

pub struct Lens {
    pub name_range: Range<usize>,
    pub title: String,
    pub is_open: bool,
    /// The most relevant first.
    pub records: Vec<String>,
    /// The one-based line whose history it stands for, if it is a revert's.
    pub history: Option<u32>,
}

/// A symbol, or a file that has none, with a commit that was taken back there.
pub struct Revert<'a> {
    pub name_range: Range<usize>,
    pub line: u32,
    pub summary: &'a str,
    pub time: Time,
}

/// One lens for each kind at each spot, in order of their lines.
pub fn lenses(spots: &[Spot], reverts: &[Revert], wanted: &Selection, now: Time) -> Vec<Lens> {
    let mut lenses = Vec::new();
    for spot in spots {
        for kind in Kind::ALL.into_iter().filter(|kind| wanted.kinds.contains(kind)) {
            let shown = spot
                .records
                .iter()
                .filter(|at| at.record.latest.kind == kind && has_lens(at, spot, now));
            let mut shown: Vec<&AtSpot> = shown.collect();
            shown.sort_by_key(|at| at.status);
            let Some(first) = shown.first() else { continue };
            let urgency = match first.status {
                Some(Status::Open) => 0,
                Some(Status::Flaky) => 1,
                None if kind != Kind::Strategy => 1,
                _ => 2,
            };
            let lens = Lens {
                name_range: spot.name_range.clone(),
                title: title(&shown),
                is_open: first.status == Some(Status::Open),
                records: shown.iter().take(MOST_RECORDS).map(|at| at.record.id.clone()).collect(),
                history: None,
            };
            lenses.push((urgency, first.record.last_seen, lens));
        }
    }
    for revert in reverts.iter().filter(|revert| revert.time.days_until(now) < REVERT_DAYS) {
        let subject =
            revert.summary.strip_prefix("Revert \"").and_then(|quoted| quoted.strip_suffix('"'));
        let title = format!(
            "↶ reverted {}: {}",
            revert.time.ago(now),
            text::line(subject.unwrap_or(revert.summary), QUOTE_BYTES)
        );
        let lens = Lens {
            name_range: revert.name_range.clone(),
            title,
            is_open: false,
            records: Vec::new(),
            history: Some(revert.line),
        };
        lenses.push((3, revert.time, lens));
    }
    lenses.sort_by_key(|(urgency, time, _)| (*urgency, std::cmp::Reverse(*time)));
    lenses.truncate(wanted.limit);
    lenses.sort_by_key(|(urgency, _, lens)| (lens.name_range.start, *urgency));
    lenses.into_iter().map(|(.., lens)| lens).collect()
}

fn has_lens(at: &AtSpot, spot: &Spot, now: Time) -> bool {
    let record = at.record;
    match (at.status, &record.latest.failure) {
        (Some(Status::Stale), _) => false,
        (Some(Status::Flaky), Some(check)) => {
            let test = record.test_anchor().and_then(|anchor| anchor.symbol.as_deref());
            spot.symbol.as_deref() == test
                || spot.symbol.as_ref().is_some_and(|name| name.ends_with(&check.name))
        }
        (Some(Status::Resolved), None) => record.latest.kind == Kind::Failure,
        (Some(Status::Resolved), Some(check)) => match check.class {
            Class::Compile | Class::Lint => false,
            _ if record.came_back => true,
            // The first red of a new test is how tests are written, and no warning to anybody.
            Class::Test if !check.committed_test => false,
            Class::Test => {
                record.is_reported
                    || record.resolved_at.is_some_and(|at| at.days_until(now) < FIXED_DAYS)
            }
            _ => record.is_reported,
        },
        _ => record.latest.kind != Kind::Handoff,
    }
}

fn title(shown: &[&AtSpot]) -> String {
    let first = shown[0];
    let entry = &first.record.latest;
    let alike = shown.iter().filter(|at| at.status == first.status);
    let times: usize = alike.map(|at| at.record.occurrences).sum();
    let several =
        |noun: &str| if shown.len() > 1 { counted(shown.len(), noun) } else { noun.to_owned() };
    let more = if shown.len() > 1 { format!(" (+{})", shown.len() - 1) } else { String::new() };
    let label = match (entry.kind, first.status) {
        (Kind::Failure, Some(Status::Resolved)) => {
            format!("↺ {}, fixed", counted(times, "failure"))
        }
        (Kind::Failure, Some(Status::Flaky)) => {
            format!(
                "≈ flaky, {} and {}",
                counted(times, "failure"),
                counted(first.record.passes, "pass")
            )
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
