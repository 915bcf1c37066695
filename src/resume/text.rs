//! The reply of `resume` as text for a person.

use std::fmt::Write;

use super::banner::Banner;
use super::capsule::Capsule;
use super::size::{Fit, Size};
use crate::recall::Match;
use crate::render::{self, agent_note};

pub(super) fn render(capsule: &Capsule, fit: &Fit) -> String {
    let banner = Banner::new(capsule, fit).canonical_text;
    let mut out = format!("{banner}\n\nTask: {}\n", fit.cut(&capsule.task));
    if let Some(task) = &capsule.work {
        let task = fit.with_detail(|detail| render::task::text(task, detail));
        let _ = write!(out, "\nActive task\n{task}");
    }
    let rules = &capsule.rules;
    let lines = Vec::from_iter(rules.fitting.iter().map(agent_note::rule).chain(rules.more()));
    if !lines.is_empty() {
        let _ = writeln!(out, "\nRules{}{}", agent_note::BULLET, lines.join(agent_note::BULLET));
    }
    let records = capsule.records.iter().filter(|found| !rules.has(&found.recalled.record.id));
    if records.clone().next().is_some() {
        out.push_str("\nOn record\n");
    }
    for Match { recalled, why, .. } in records {
        let record = match fit.size {
            Size::Full => render::record::full_text(recalled),
            Size::Brief | Size::Default => render::record::text(recalled, fit.text_bytes),
        };
        let _ = writeln!(out, "- {record}  why: {}", fit.cut(&render::reason::joined(why)));
    }
    let places = starting_places(capsule);
    if !places.is_empty() {
        out.push_str("\nStart here\n");
    }
    for place in places {
        let _ = writeln!(out, "- {place}");
    }
    if let Some(area) = capsule.area.as_ref().filter(|area| !area.fragile_areas.is_empty()) {
        let fragile = fit.cut(&area.fragile_areas.join("; "));
        let _ = writeln!(out, "\nFragile in {}: {fragile}", area.area_id);
    }
    if let Some(test) = &capsule.contract.test {
        let folder = if test.folder == "." { "the root" } else { &test.folder };
        let _ = writeln!(out, "\nTest with `{}` in {folder}", test.command);
    }
    if let Some(affected) = &capsule.affected {
        let _ = writeln!(
            out,
            "\nTest the uncommitted change with `{}`{}",
            affected.command,
            affected.share()
        );
    } else if capsule.contract.test.is_some() {
        out.push_str(
            "After an edit, `aictx map affected` names the tests that are likeliest to catch it.\n",
        );
    }
    if let Some(warning) = fit.dropped_warning() {
        let _ = writeln!(out, "\n{warning}");
    }
    for warning in &capsule.warnings {
        let _ = writeln!(out, "warning: {warning}");
    }
    out.trim_start().to_owned()
}

/// The contract's first file, unless that is the map's best hit, and then the hits.
fn starting_places(capsule: &Capsule) -> Vec<String> {
    let best = capsule.hits.first().map(|hit| &hit.path);
    let first = capsule.contract.first_file.iter().filter(|first| Some(*first) != best);
    let first = first.map(|first| format!("{first}  ({})", capsule.contract.reason));
    first.chain(capsule.hits.iter().map(render::hit::text)).collect()
}
