//! What a lens may claim of one record at one spot. Each claim is checked against today's code.

use std::cell::OnceCell;

use super::file::{AtSpot, Spot};
use super::standing::{Standing, is_on_other_branch};
use crate::base::{hash, redact};
use crate::changes::committed::CommittedFile;
use crate::changes::lines;
use crate::map::{Role, Source, Symbol, SymbolKind};
use crate::store::patch::LineHash;
use crate::store::{Anchor, Kind, OccurrenceSource, Origin, Patch, Record, Status};
use crate::workspace::Context;

/// How long a fix keeps its lens, unless its failure has returned.
const FIXED_DAYS: i64 = 30;

/// What a lens says of a record. Where one spot has several of a kind, the first here wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// A failure happens, or a finding applies.
    Open,
    /// The code has an uncommitted change, and no run has shown whether it still fails.
    Unconfirmed,
    Flaky,
    Fixed,
    /// A commit changed the suspect, and no run was seen after it.
    UntestedFix,
    /// A decision, a note or a strategy, which is quoted as it is.
    Stated,
}

/// Checks the claims about one version of one file.
pub struct Checker<'a> {
    context: &'a Context<'a>,
    source: &'a Source,
    committed: OnceCell<CommittedFile>,
}

/// One spot with its code.
struct Here<'a> {
    checker: &'a Checker<'a>,
    symbol: Option<&'a Symbol>,
    lines: OnceCell<Vec<LineHash>>,
}

impl<'a> Checker<'a> {
    pub fn new(context: &'a Context<'a>, source: &'a Source) -> Self {
        Self { context, source, committed: OnceCell::new() }
    }

    /// The claim of each of a spot's records, in their order. `None` means no lens.
    pub fn claims(&self, spot: &Spot) -> Vec<Option<Claim>> {
        let mut symbols = self.source.outline.symbols.iter().filter(|_| spot.symbol.is_some());
        let symbol = symbols.find(|symbol| symbol.name_range == spot.name_range);
        let here = Here { checker: self, symbol, lines: OnceCell::new() };
        spot.records.iter().map(|at| here.claim(at)).collect()
    }

    /// Whether a failure's code differs from `HEAD`'s, while that is still the code that failed, or
    /// the code that the failing edit was made on.
    fn is_uncommitted_change(
        &self,
        record: &Record,
        anchor: &Anchor,
        symbol: Option<&Symbol>,
    ) -> bool {
        let Some(head) = &self.context.head().commit else { return true };
        let load = || CommittedFile::load(self.context, &self.source.path);
        let committed = self.committed.get_or_init(load).body(symbol);
        let now = symbol.map_or(self.source.outline.body, |symbol| symbol.body);
        let is_as_it_failed = committed.is_some_and(|body| hash::hex(body) == anchor.body);
        committed != Some(now) && (is_as_it_failed || record.latest.origin.commit == *head)
    }
}

impl Here<'_> {
    fn claim(&self, at: &AtSpot) -> Option<Claim> {
        let record = at.record;
        match record.latest.kind {
            _ if record.is_superseded() => None,
            Kind::Failure => self.of_failure(at),
            Kind::Finding => at.today.is_open().then_some(Claim::Open),
            Kind::Strategy => self.is_place_of_work(at).then_some(Claim::Stated),
            Kind::Decision | Kind::Note => (!record.is_attempt()).then_some(Claim::Stated),
            Kind::Handoff => None,
        }
    }

    fn of_failure(&self, at: &AtSpot) -> Option<Claim> {
        let record = at.record;
        let is_here =
            |anchor: Option<&Anchor>| anchor.is_some_and(|it| it.address() == at.anchor.address());
        let is_suspect = is_here(record.suspect_anchor());
        let is_test = is_here(record.test_anchor());
        if let Some(untested) =
            record.untested_fix.as_ref().filter(|_| at.today.standing != Standing::Confirmed)
        {
            let details = &untested.fix_details;
            let is_there = is_here(untested.anchors.first())
                && untested.fix.as_ref().is_some_and(|fix| fix.is_worded())
                && self.is_product_function()
                && self.holds(details.patches.first(), || {
                    self.checker.context.has_commit(&details.commit)
                });
            return is_there.then_some(Claim::UntestedFix);
        }
        match (at.today.status?, at.today.standing) {
            (Status::Open, Standing::Confirmed) => (is_suspect || is_test).then_some(Claim::Open),
            (Status::Open, Standing::Changed) => {
                let is_edited = (is_suspect || is_test) && at.edited;
                (is_edited && self.is_uncommitted_change(at)).then_some(Claim::Unconfirmed)
            }
            (Status::Flaky, _) => is_test.then_some(Claim::Flaky),
            (Status::Resolved, _) => {
                let is_fixed_here = match record.fix.as_ref().filter(|fix| fix.has_known_cause())? {
                    // Someone has said what fixed it, and not where.
                    fix if fix.files.is_empty() => is_suspect && self.is_in_product(),
                    _ => is_here(record.fix_anchor()) && self.is_product_function(),
                };
                (is_fixed_here && self.still_has_fix(record)).then_some(Claim::Fixed)
            }
            (Status::Open | Status::Stale, _) => None,
        }
    }

    fn still_has_fix(&self, record: &Record) -> bool {
        let context = self.checker.context;
        let is_recent =
            record.resolved_at.is_some_and(|at| at.days_until(context.now) < FIXED_DAYS);
        let details = &record.fix_details;
        let is_in_history = || match details.commit.is_empty() {
            true => !is_on_other_branch(context, &record.latest.origin),
            false => context.has_commit(&details.commit),
        };
        !record.has_minor_fix()
            && (is_recent || record.came_back)
            && self.holds(details.patches.first(), is_in_history)
    }

    /// One piece of work has one lens, and only where its change is.
    fn is_place_of_work(&self, at: &AtSpot) -> bool {
        let latest = &at.record.latest;
        let is_by_hand = latest.source == OccurrenceSource::Manual;
        let main = if is_by_hand { latest.anchors.first() } else { main_anchor(&latest.anchors) };
        let patch = latest
            .patch
            .as_ref()
            .filter(|it| (&it.path, &it.symbol) == (&at.anchor.path, &at.anchor.symbol));
        let is_in_history = |origin: &Origin| !is_on_other_branch(self.checker.context, origin);
        main.is_some_and(|main| main.address() == at.anchor.address())
            && (is_by_hand || !self.symbol.is_some_and(|symbol| symbol.is_test))
            && (!at.edited || self.holds(patch, || is_in_history(&latest.origin)))
    }

    /// Whether the code here has a change. If its lines have been rewritten since, history decides.
    fn holds(&self, patch: Option<&Patch>, is_in_history: impl FnOnce() -> bool) -> bool {
        let source = self.checker.source;
        // A record's patch is made from redacted text.
        let text = || redact::text(source.lines_of(self.symbol));
        let lines = || self.lines.get_or_init(|| lines::hashes(&source.path, &text()));
        match patch {
            Some(patch) if patch.is_applied(lines()) => true,
            Some(patch) if patch.is_reverted(lines()) => false,
            _ => is_in_history(),
        }
    }

    fn is_uncommitted_change(&self, at: &AtSpot) -> bool {
        self.checker.is_uncommitted_change(at.record, at.anchor, self.symbol)
    }

    fn is_product_function(&self) -> bool {
        self.symbol.is_some_and(|symbol| self.checker.source.is_product_function(symbol))
    }

    fn is_in_product(&self) -> bool {
        Role::from_path(&self.checker.source.path) == Role::Code
            && !self.symbol.is_some_and(|it| it.is_test)
    }
}

/// Whether an unconfirmed failure is being worked on. If not, its code was stashed or taken back,
/// or a change to it was committed.
pub(super) fn is_being_edited(context: &Context, record: &Record) -> bool {
    let is_edited = |anchor: &Anchor| {
        let place = context.place(anchor);
        context.code.source(&place.path).filter(|_| place.edited && !place.is_lost()).is_some_and(
            |source| {
                let symbol =
                    source.outline.symbols.iter().find(|it| it.name_range == place.name_range);
                Checker::new(context, &source).is_uncommitted_change(record, anchor, symbol)
            },
        )
    };
    let mut blamed = record
        .suspect_anchor()
        .into_iter()
        .chain(record.candidate_anchors())
        .chain(record.test_anchor());
    blamed.any(is_edited)
}

/// The anchor that a piece of work is most about: its first function of the product, and failing
/// that a type or a whole file. A constant, a test or a document is never it.
pub fn main_anchor(anchors: &[Anchor]) -> Option<&Anchor> {
    let of_product = || {
        anchors.iter().filter(|it| matches!(Role::from_path(&it.path), Role::Code | Role::Example))
    };
    let kind = |anchor: &Anchor| SymbolKind::named(&anchor.kind);
    let is_function =
        |it: &&Anchor| kind(it).is_some_and(|kind| kind.is_callable() && kind != SymbolKind::Test);
    let is_larger = |it: &&Anchor| it.symbol.is_none() || kind(it).is_some_and(SymbolKind::is_type);
    of_product().find(is_function).or_else(|| of_product().find(is_larger))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recall::samples::path;

    #[test]
    fn work_is_shown_at_a_function_of_the_product_and_never_at_a_changelog() {
        let main = |anchors: &[(&str, &str)]| {
            let anchor = |&(file, kind): &(&str, &str)| Anchor {
                path: path(file),
                symbol: Some(kind.into()),
                kind: kind.into(),
                ..Anchor::default()
            };
            main_anchor(&Vec::from_iter(anchors.iter().map(anchor))).map(Anchor::address)
        };
        let lesser = [("CHANGES.md", "heading"), ("a.py", "constant"), ("test_a.py", "function")];
        assert_eq!(main(&lesser), None);
        assert_eq!(main(&[lesser[1], ("a.py", "class")]).unwrap(), "a.py#class");
        assert_eq!(main(&[("a.py", "class"), ("b.py", "method")]).unwrap(), "b.py#method");
    }
}
