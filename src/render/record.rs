//! A record's caption and facts, and its text in a terminal.

use std::fmt::Write;

use crate::base::git::object_id;
use crate::base::text::counted;
use crate::base::{Time, limits, text};
use crate::recall::{CodeState, Recalled, Standing, TestCount};
use crate::store::{Attempt, Basis, EXCERPT_LINES, Record, Status, may_be_cut};

/// A label and its text. It serializes as a list of the two.
pub type Fact = (&'static str, String);

/// The labels of facts that the viewer shows as links, code or sections.
pub const SUPERSEDED_BY: &str = "superseded by";
pub const COMMAND: &str = "command";
const TRIED: &str = "tried and taken back";
/// What the viewer says of the code of a record that a job made, until the job is applied.
pub const IN_UNAPPLIED_JOB: &str = "in a job that is not applied yet";

/// Its kind, status, count and age: `failure, open, seen 2 times, 3 days ago`.
pub fn caption(recalled: &Recalled) -> String {
    let record = &recalled.record;
    let mut parts = vec![record.latest.kind.name().to_owned()];
    if let Some(status) = status(recalled) {
        parts.push(status.to_owned());
        parts.extend(tests(recalled.incident_tests).filter(|tests| tests != "1 test"));
        if record.occurrences > 1 {
            parts.push(format!("seen {}", counted(record.occurrences, "time")));
        }
    }
    if record.is_superseded() {
        parts.push("superseded".into());
    } else if record.is_pinned() {
        parts.push("pinned".into());
    }
    if record.passes > 0 {
        parts.push(format!("passed {} unchanged", counted(record.passes, "time")));
    }
    parts.push(record.last_seen.ago(recalled.now));
    parts.join(", ")
}

/// A problem's status. An open failure is called so only if today's code confirms it.
pub fn status(recalled: &Recalled) -> Option<&'static str> {
    Some(match (recalled.status?, recalled.standing) {
        (Status::Open, Standing::Changed) => "unconfirmed",
        (Status::Open, Standing::Elsewhere) => "on another branch",
        (status, _) => status.name(),
    })
}

/// `2 tests`, or `20+ tests` where more failed than were recorded. `None` if there are none.
pub fn tests(count: TestCount) -> Option<String> {
    let TestCount { tests, is_partial } = count;
    (tests > 0).then(|| if is_partial { format!("{tests}+ tests") } else { counted(tests, "test") })
}

/// What was tried, where, and why it was taken back.
pub fn attempt(attempt: &Attempt) -> String {
    let place = attempt.patches.first().map(|patch| patch.symbol.as_deref().unwrap_or(&patch.path));
    let mut out = format!("{} in {}", tried_code(attempt), place.unwrap_or_default());
    if attempt.still_failed {
        out += ", which still failed";
    }
    if attempt.reason.is_empty() { out } else { format!("“{}”: {out}", attempt.reason) }
}

/// An attempt's code. It has no diff's sign, so that it is never mistaken for a fix to apply.
pub fn tried_code(attempt: &Attempt) -> String {
    match key_line(&attempt.excerpt).split_at_checked(2) {
        Some(("- ", code)) => format!("removing `{code}`"),
        Some((_, code)) => format!("`{code}`"),
        None => "an edit".into(),
    }
}

/// The first line that a diff adds, or else the first that it removes.
pub fn key_line(excerpt: &str) -> String {
    let line =
        ['+', '-'].iter().find_map(|sign| excerpt.lines().find(|line| line.starts_with(*sign)));
    line.map(|line| format!("{} {}", &line[..1], line[1..].trim_start())).unwrap_or_default()
}

/// The caption for an editor, which always says what has happened to the code.
pub fn editor_caption(recalled: &Recalled) -> String {
    let caption = caption(recalled);
    match recalled.code_state() {
        Some(CodeState::Gone) => format!("{caption} · its code is gone"),
        Some(state) => format!("{caption} · code {state} since"),
        None => caption,
    }
}

/// The caption for the viewer, which mentions the code only if it has changed or is gone.
pub fn viewer_caption(recalled: &Recalled) -> String {
    let caption = caption(recalled);
    match recalled.code_state() {
        None | Some(CodeState::Unchanged) => caption,
        Some(state) => format!("{caption} · code {state} since"),
    }
}

/// What a record says beyond its summary.
pub fn facts(recalled: &Recalled) -> Vec<Fact> {
    let label = fix_label(recalled);
    facts_with(recalled, recalled.record.fix.as_ref().map(|fix| (label, fix.summary.as_str())))
}

fn fix_label(recalled: &Recalled) -> &'static str {
    if recalled.status == Some(Status::Resolved) { "fix" } else { "earlier fix" }
}

/// The facts on a record's page in the viewer, without those that the page shows in its own way.
pub fn viewer_facts(recalled: &Recalled) -> Vec<Fact> {
    let latest = &recalled.record.latest;
    let mut facts = facts_with(recalled, None);
    facts.retain(|(label, _)| ![SUPERSEDED_BY, COMMAND, TRIED].contains(label));
    let errors = latest.errors.iter().filter(|error| **error != latest.summary);
    facts.extend(errors.map(|error| ("error", error.clone())));
    facts
}

/// What a list in the viewer says below a record: its fix, and its first attempt.
pub fn viewer_outcome(recalled: &Recalled) -> Vec<Fact> {
    let record = &recalled.record;
    let fix = record.fix.iter().map(|fix| (fix_label(recalled), fix.summary.clone()));
    let tried = record.attempts.first().map(|first| match record.attempts.len() - 1 {
        0 => (TRIED, attempt(first)),
        more => (TRIED, format!("{}, and {more} more", attempt(first))),
    });
    fix.chain(tried).collect()
}

/// The link from a failure to its incident.
pub fn incident_size(failures: usize) -> String {
    format!("one of {failures} failures in an incident")
}

/// The test that failed, as its runner names it.
pub fn test_name(record: &Record) -> Option<String> {
    let details = record.latest.failure.as_ref().filter(|details| !details.name.is_empty())?;
    Some(format!("{}{}", details.name, details.case))
}

/// Leaves out a fact that is empty or repeats the summary.
fn facts_with(recalled: &Recalled, fix: Option<(&'static str, &str)>) -> Vec<Fact> {
    let latest = &recalled.record.latest;
    let mut facts = vec![("task", latest.goal.as_str()), ("detail", latest.detail.as_str())];
    facts.extend(fix);
    facts.extend(recalled.record.superseded_by.as_deref().map(|id| (SUPERSEDED_BY, id)));
    facts.extend(latest.next_steps.iter().map(|step| ("next", step.as_str())));
    facts.extend(recalled.commands().first().copied().map(|command| (COMMAND, command.as_str())));
    facts.retain(|(_, value)| !value.is_empty() && *value != latest.summary);
    let facts = facts.into_iter().map(|(label, value)| (label, value.to_owned()));
    let record = &recalled.record;
    let untested = record.untested_fix.iter().flat_map(|verdict| &verdict.fix);
    let untested = untested.map(|fix| ("changed since, with no run", fix.summary.clone()));
    let attempts = record.attempts.iter().map(|it| (TRIED, attempt(it)));
    facts.chain(candidates(recalled)).chain(untested).chain(attempts).collect()
}

/// Why a failure is blamed on its suspect, or which code it may be in if none stood out.
fn candidates(recalled: &Recalled) -> Option<Fact> {
    let details = recalled.record.latest.failure.as_ref().filter(|_| recalled.is_open())?;
    let name = |address: &String| match address.rsplit_once('#') {
        Some((path, "")) => path.to_owned(),
        Some((_, symbol)) => symbol.to_owned(),
        None => address.clone(),
    };
    let why = match details.basis {
        Basis::SincePass => "changed since the test last passed",
        Basis::Uncommitted => "edited and not committed",
        Basis::RecentCommit => "changed in a recent commit",
        Basis::Called => "called by the test",
        Basis::Trace | Basis::Unstated => return None,
    };
    let names = Vec::from_iter(details.candidates.iter().map(name));
    match names.split_first()? {
        _ if details.suspect.is_empty() => {
            Some(("candidates", format!("{}; {why}", names.join(", "))))
        }
        (suspect, []) => Some(("suspect", format!("{suspect}, {why}"))),
        (suspect, others) => {
            Some(("suspect", format!("{suspect}, {why}; or else {}", others.join(", "))))
        }
    }
}

/// The heading above a record's facts in the viewer.
pub fn facts_heading(record: &Record) -> &'static str {
    if record.latest.kind.is_problem() { "What went wrong" } else { "What is known" }
}

/// The heading above a problem's fix in the viewer.
pub fn fix_heading(recalled: &Recalled) -> &'static str {
    let came_back = recalled.record.fix.is_some() && recalled.status != Some(Status::Resolved);
    if came_back { "What fixed it before" } else { "What fixed it" }
}

/// A record in a terminal, without the diff of its fix. Each text is cut to `limit` bytes.
pub fn text(recalled: &Recalled, limit: usize) -> String {
    laid_out(recalled, |value| text::line(value, limit))
}

/// The same with nothing cut, and with the line breaks of each text.
pub fn uncut_text(recalled: &Recalled) -> String {
    // The indent keeps a line of the text from passing for a fact.
    laid_out(recalled, |value| text::printable(value).trim().replace('\n', "\n    "))
}

fn laid_out(recalled: &Recalled, shown: impl Fn(&str) -> String) -> String {
    let record = &recalled.record;
    let summary = shown(&record.latest.summary);
    let mut out = format!("{summary}\n  {} · {}\n", caption(recalled), record.id);
    for place in &recalled.places {
        let _ = writeln!(out, "  at {place}");
    }
    for (label, value) in facts(recalled) {
        let _ = writeln!(out, "  {label}: {}", shown(&value));
    }
    out
}

/// A record in a terminal with nothing cut, followed by the diff of its fix.
pub fn full_text(recalled: &Recalled) -> String {
    uncut_text(recalled) + &fix_diff(&recalled.record)
}

/// The diff of a record's fix, indented. It is empty if there is none.
pub fn fix_diff(record: &Record) -> String {
    whole_fix_diff(record).lines().map(|line| format!("    {line}\n")).collect()
}

/// All that is stored of the diff of a record's fix.
pub fn whole_fix_diff(record: &Record) -> String {
    let Some(fix) = &record.fix else { return String::new() };
    whole_diff(&fix.excerpt, &record.fix_details.diff, &record.fix_details.commit)
}

/// All that is stored of the diff of an attempt.
pub fn attempt_diff(attempt: &Attempt) -> String {
    whole_diff(&attempt.excerpt, &attempt.diff, "")
}

/// Earlier versions stored only the excerpt. One that may be cut ends in a line that says so.
fn whole_diff(excerpt: &str, diff: &str, commit: &str) -> String {
    if !diff.is_empty() {
        return diff.to_owned();
    }
    if !may_be_cut(excerpt) {
        return excerpt.to_owned();
    }
    let rest = object_id(commit).map(|id| format!("; `git show {id:.12}` has all of it"));
    format!(
        "{excerpt}\n… there may be more: this record has only an excerpt of up to {EXCERPT_LINES} lines{}",
        rest.unwrap_or_default()
    )
}

/// What a `memory` command has just done to a record.
#[derive(Clone, Copy)]
pub enum Change {
    Remembered,
    Resolved,
    Forgotten,
}

/// What stands before the record's text in the reply of such a command.
pub fn change_prefix(change: Change) -> &'static str {
    match change {
        Change::Remembered => "Remembered: ",
        Change::Resolved => "Resolved: ",
        Change::Forgotten => "Forgotten: ",
    }
}

/// For a decision that has just been added where an older one stands.
pub fn rival_decision(older: &Record) -> String {
    let (text, id) = (text::line(&older.latest.summary, limits::ECHO), &older.id);
    format!(
        "An older decision also stands: “{text}”. If the new one replaces it, add the new one again with `--supersedes {id}`."
    )
}

pub fn too_many_rules() -> String {
    format!(
        "The pinned rules are now over {} bytes, so the oldest are left out. See `aictx memory list --pinned`, and join some with `--supersedes` or forget one.",
        limits::RULES
    )
}

/// One line, for a list that a person picks a record from.
pub fn choice(record: &Record, now: Time) -> String {
    let latest = &record.latest;
    format!("{}, {}: {}", latest.kind.name(), record.last_seen.ago(now), latest.summary)
}

/// The last line of a list of a symbol's records that was cut short. The command is in backticks.
pub fn more_at_symbol(count: usize) -> String {
    format!("{count} more; `aictx why` lists them")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::anchor::State;
    use crate::recall::samples::{place, recalled, record};
    use crate::store::{Fix, Kind};

    fn reopened(state: State) -> Recalled {
        let mut failure = Record { occurrences: 2, ..record(Kind::Failure, "a", "sign lost") };
        failure.latest.detail = "sign lost".into();
        failure.latest.tests = vec!["pytest".into()];
        failure.fix =
            Some(Fix { summary: "keep it".into(), excerpt: "-a\n+b".into(), ..Fix::default() });
        recalled(failure, vec![place(state)])
    }

    #[test]
    fn only_the_full_text_has_the_diff() {
        let failure = reopened(State::Changed);
        let expected = "sign lost\n  failure, open, seen 2 times, 2 days ago · failure::a\n  \
            at src/money.py:3 parse (changed)\n  earlier fix: keep it\n  command: pytest\n";
        assert_eq!(text(&failure, usize::MAX), expected);
        assert_eq!(full_text(&failure), format!("{expected}    -a\n    +b\n"));
    }

    #[test]
    fn only_the_full_text_keeps_line_breaks() {
        let note = recalled(record(Kind::Note, "a", "Steps:\r\n1. round\n"), Vec::new());
        assert!(text(&note, 80).starts_with("Steps: 1. round\n  note"));
        assert!(full_text(&note).starts_with("Steps:\n    1. round\n  note"));
    }

    #[test]
    fn an_excerpt_with_no_whole_diff_says_that_it_may_be_cut() {
        let (long, commit) = (["+ a"; EXCERPT_LINES].join("\n"), "ab".repeat(20));
        assert_eq!(whole_diff("+ a", "", &commit), "+ a");
        assert_eq!(whole_diff(&long, "+ all", &commit), "+ all");
        let marked = whole_diff(&long, "", &commit);
        assert!(marked.ends_with("up to 12 lines; `git show abababababab` has all of it"));
    }

    #[test]
    fn the_viewer_does_not_mention_unchanged_code() {
        let failure = reopened(State::Fresh);
        assert_eq!(viewer_caption(&failure), caption(&failure));
        assert_eq!(editor_caption(&failure), caption(&failure) + " · code unchanged since");
    }
}
