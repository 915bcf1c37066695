//! Ranks the records that are related to a task, by their words and by where their code is.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::claim::is_being_edited;
use super::file::keys_with_anchors;
use super::incident::with_test_count;
use super::relevance::{Fit, Scorer};
use super::standing::Standing;
use super::{Reason, Recalled, Scores, Signal};
use crate::anchor::Within;
use crate::base::{RepoPath, Result, hash, words};
use crate::map::search::Hit;
use crate::store::{Anchor, Class, FixKind, Kind, Reader, Record, Status};
use crate::workspace::Context;

/// A record that scores less is not mentioned.
const THRESHOLD: f32 = 0.33;
/// What a record gains at the task's own symbol or file. That alone passes the threshold.
const NEAR: f32 = 0.35;
/// What it gains elsewhere in a file that the map finds. It then needs words in common too.
const SAME_FILE: f32 = 0.15;
/// Only the first few hits of the map count, and only if they score nearly as well as the best.
const MOST_HITS: usize = 3;
const LEAST_HIT_SHARE: f32 = 0.8;
const MOST_MATCHES: usize = 24;

// These keep the cost of a request the same in a store of any size.
const DEPTH: usize = 64;
const MOST_FILES: usize = 10;
const CANDIDATES_OF_A_KIND: usize = 16;
const CANDIDATES_OF_A_FILE: usize = 16;

/// The task to find records for.
pub struct Asked<'a> {
    pub text: &'a str,
    /// Files that the caller has open.
    pub files: &'a [RepoPath],
    /// What the map finds for the text.
    pub hits: &'a [Hit],
    pub kinds: &'a [Kind],
}

/// A record that is related to the task.
pub struct Match {
    pub recalled: Recalled,
    pub score: f32,
    pub why: Vec<Reason>,
    pub signals: Scores,
}

/// A record that may become a `Match`.
struct Candidate {
    record: Record,
    fit: Fit,
    nearness: Option<Nearness>,
}

/// What a record gains by being anchored in the code that the task is about.
#[derive(Debug, PartialEq)]
struct Nearness {
    gain: f32,
    reason: Reason,
}

/// The file and symbol of an anchor today.
struct Location {
    path: RepoPath,
    symbol: Option<String>,
}

/// The related records, the best first. Of records that say nearly the same, only one is kept.
pub fn related(context: &Context, asked: &Asked) -> Result<Vec<Match>> {
    let hits = strong_hits(asked.hits);
    let paths = asked.files.iter().take(MOST_FILES).chain(hits.iter().map(|hit| &hit.path));
    let paths: Vec<RepoPath> = paths.cloned().collect();
    let moved_into = context.moved_into(Within::Files(&paths))?;
    let mut candidates = context.read(|store| candidates(store, asked, &paths, &moved_into))?;

    let moved: FxHashSet<u64> = moved_into.iter().map(Anchor::identity).collect();
    // Only an anchor that may be near is worth the cost of placing it.
    let locate = |anchor: &Anchor| {
        let is_in_hit = anchor.symbol.is_some() && hits.iter().any(|hit| hit.path == anchor.path);
        if is_in_hit || moved.contains(&anchor.identity()) {
            let place = context.place(anchor);
            return Location { path: place.path, symbol: place.symbol };
        }
        Location { path: anchor.path.clone(), symbol: anchor.symbol.clone() }
    };
    for candidate in &mut candidates {
        let locations = candidate.record.latest.anchors.iter().map(locate);
        candidate.nearness = nearness(&candidate.record, locations, asked.files, &hits);
    }
    candidates.retain(|candidate| !is_of_no_use(&candidate.record, asked.text));
    let mut matches = rank(candidates, |record| Recalled::new(context, record));
    matches.retain(|found| is_here(context, &found.recalled, asked.text));
    let firsts = matches.into_iter().unique_by(|found| found.recalled.record.item_key());
    firsts.map(|it| Ok(Match { recalled: with_test_count(context, it.recalled)?, ..it })).collect()
}

/// A slip, a first failure or a compiler's error that was fixed matters only if its error is back.
fn is_of_no_use(record: &Record, asked: &str) -> bool {
    // A row that does not say whether it was a slip is given the benefit of the doubt.
    let is_guess = record.fix_details.kind == FixKind::Unstated
        && record
            .latest
            .failure
            .as_ref()
            .is_some_and(|it| it.class == Class::Test && it.committed_test);
    if record.status != Some(Status::Resolved) || !record.has_minor_fix() || is_guess {
        return false;
    }
    !is_quoted(record, asked)
}

/// An observed failure whose code is no longer here is left out, unless it has something to teach.
fn is_here(context: &Context, recalled: &Recalled, asked: &str) -> bool {
    let record = &recalled.record;
    match recalled.standing {
        Standing::Confirmed => true,
        _ if is_quoted(record, asked) => true,
        Standing::Elsewhere => false,
        Standing::Changed => {
            record.is_reported
                || record.untested_fix.is_some()
                || !record.attempts.is_empty()
                || is_being_edited(context, record)
        }
    }
}

/// Whether a request holds most of the words of a failure's message.
fn is_quoted(record: &Record, asked: &str) -> bool {
    let asked: FxHashSet<_> = words::query_words(asked).into_iter().map(|word| word.term).collect();
    let error = words::query_words(&record.latest.summary);
    error.iter().filter(|word| asked.contains(&word.term)).count() * 3 >= error.len() * 2
}

fn strong_hits(hits: &[Hit]) -> Vec<&Hit> {
    let best = hits.first().map_or(0.0, |hit| hit.score);
    let first = hits.iter().take(MOST_HITS);
    first.filter(|hit| hit.is_direct && hit.score > LEAST_HIT_SHARE * best).collect()
}

/// Loads the records that share words with the task or are anchored in one of `paths`.
fn candidates(
    store: &Reader,
    asked: &Asked,
    paths: &[RepoPath],
    moved_into: &[Anchor],
) -> Result<Vec<Candidate>> {
    let mut scorer = Scorer::for_store(store, asked.text)?;
    let mut keys = Vec::new();
    for kind in asked.kinds {
        let by_words = scorer.candidates(store, *kind, DEPTH)?;
        keys.extend(by_words.iter().take(CANDIDATES_OF_A_KIND).map(|candidate| candidate.key));
    }
    for path in paths {
        keys.extend(store.anchored_at(path, CANDIDATES_OF_A_FILE)?);
    }
    keys.extend(keys_with_anchors(store, moved_into, DEPTH)?);
    let mut candidates = Vec::new();
    for record in store.records(keys.into_iter().unique())? {
        if asked.kinds.contains(&record.latest.kind) && !record.is_superseded() {
            candidates.push(Candidate { fit: scorer.fit(&record)?, record, nearness: None });
        }
    }
    Ok(candidates)
}

/// The best gain among a record's locations. An open problem, a note or a decision on a whole file
/// matters to any work in that file; a past task needs some words in common too.
fn nearness(
    record: &Record,
    locations: impl Iterator<Item = Location>,
    named_files: &[RepoPath],
    hits: &[&Hit],
) -> Option<Nearness> {
    let still_applies = record.status == Some(Status::Open)
        || matches!(record.latest.kind, Kind::Note | Kind::Decision);
    let gains = locations.filter_map(|Location { path, symbol }| {
        let hit = hits.iter().find(|hit| hit.path == path);
        let matching = hit.and_then(|hit| hit.symbols.first()).map(|symbol| &symbol.qualified);
        let trust = hit.map_or(0.0, |hit| (0.75 + hit.coverage).min(1.0));
        let (gain, reason) = match symbol {
            Some(name) if matching == Some(&name) => (NEAR * trust, Reason::AtMatchingSymbol(name)),
            _ if named_files.contains(&path) => (NEAR, Reason::InNamedFile(path)),
            _ if hit.is_none() => return None,
            None if still_applies => (NEAR * trust, Reason::InMatchingFile(path)),
            _ => (SAME_FILE * trust, Reason::InMatchingFile(path)),
        };
        Some(Nearness { gain, reason })
    });
    gains.max_by(|a, b| a.gain.total_cmp(&b.gain))
}

/// Orders the candidates, and leaves out the weak ones and the near duplicates. `recall` places a
/// record's anchors, which is costly, so it is called only for a record that may be kept.
fn rank(mut candidates: Vec<Candidate>, recall: impl Fn(Record) -> Recalled) -> Vec<Match> {
    candidates.retain(|candidate| candidate.score() >= THRESHOLD);
    candidates.sort_by(|a, b| {
        let newer_first =
            (b.record.last_seen, &b.record.id).cmp(&(a.record.last_seen, &a.record.id));
        b.score().total_cmp(&a.score()).then(newer_first)
    });
    let mut matches: Vec<Match> = Vec::new();
    let mut headlines: Vec<Headline> = Vec::new();
    for candidate in candidates {
        if matches.len() == MOST_MATCHES {
            break;
        }
        let headline = Headline::new(&candidate);
        if headlines.iter().any(|seen| seen.is_nearly(&headline)) {
            continue;
        }
        headlines.push(headline);
        let found = candidate.into_match(&recall);
        if found.score >= THRESHOLD {
            matches.push(found);
        }
    }
    matches.sort_by(|a, b| b.score.total_cmp(&a.score));
    matches
}

impl Candidate {
    fn gain(&self) -> f32 {
        self.nearness.as_ref().map_or(0.0, |nearness| nearness.gain)
    }

    fn score(&self) -> f32 {
        self.fit.score + self.gain()
    }

    fn into_match(self, recall: impl Fn(Record) -> Recalled) -> Match {
        let score = self.score();
        let signals = Scores(vec![(Signal::Text, self.fit.score), (Signal::Files, self.gain())]);
        let mut why = Vec::new();
        if !self.fit.shared_words.is_empty() {
            why.push(Reason::SharedWords(self.fit.shared_words));
        }
        why.extend(self.nearness.map(|nearness| nearness.reason));
        let recalled = recall(self.record);
        Match { score: score * status_factor(&recalled), recalled, why, signals }
    }
}

/// An open problem counts for more. A stale one, or a record whose code is gone, counts for less.
fn status_factor(recalled: &Recalled) -> f32 {
    let factor = match recalled.status {
        _ if recalled.is_open() => 1.15,
        Some(Status::Stale) => 0.7,
        _ => 1.0,
    };
    if recalled.is_lost() { factor * 0.6 } else { factor }
}

/// What is compared to find near duplicates.
struct Headline {
    kind: Kind,
    terms: FxHashSet<words::Term>,
}

impl Headline {
    fn new(candidate: &Candidate) -> Self {
        let latest = &candidate.record.latest;
        let terms = match latest.kind {
            // One small word, such as `before` or `not`, can reverse a rule. So the whole summary
            // is one term, and only an exact repeat is a duplicate.
            Kind::Decision | Kind::Note => {
                FxHashSet::from_iter([hash::digest(words::normalise(&latest.summary))])
            }
            _ => candidate.fit.headline.iter().copied().collect(),
        };
        Self { kind: latest.kind, terms }
    }

    /// Whether the two are of one kind and have four fifths of their terms in common.
    fn is_nearly(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.terms.intersection(&other.terms).count() * 5
                >= self.terms.union(&other.terms).count() * 4
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::anchor::{Place, State};
    use crate::recall::samples::{NOW, path, place, recalled, record};

    /// The id and the score, in percent, of each match.
    fn ranked(request: &str, records: Vec<Record>, places: &[Place]) -> Vec<String> {
        let mut scorer = Scorer::new(request, 100, |_| Ok(1)).unwrap();
        let candidate =
            |record| Candidate { fit: scorer.fit(&record).unwrap(), record, nearness: None };
        let candidates = records.into_iter().map(candidate).collect();
        let matches = rank(candidates, |record| recalled(record, places.to_vec()));
        let line =
            |found: Match| format!("{} {:.0}", found.recalled.record.id, found.score * 100.0);
        matches.into_iter().map(line).collect()
    }

    #[test]
    fn an_open_failure_leads_and_a_weak_match_is_left_out() {
        let records = vec![
            record(Kind::Strategy, "same", "fix ledger"),
            record(Kind::Strategy, "weak", "fix deploy"),
            record(Kind::Failure, "open", "fix ledger"),
        ];
        assert_eq!(ranked("fix ledger", records, &[]), ["failure::open 115", "strategy::same 100"]);
    }

    #[test]
    fn a_record_whose_code_is_gone_needs_a_better_fit() {
        let records = vec![
            record(Kind::Strategy, "whole", "ledger currency"),
            record(Kind::Strategy, "half", "ledger deploy"),
        ];
        let lost = [place(State::Lost)];
        assert_eq!(ranked("ledger currency", records, &lost), ["strategy::whole 60"]);
    }

    #[test]
    fn the_newest_near_duplicate_is_kept_but_rules_that_differ_both_stay() {
        let pair = |kind| {
            let newer = Record { last_seen: NOW, ..record(kind, "new", "ledger, not currency") };
            ranked("ledger currency", vec![record(kind, "old", "ledger currency"), newer], &[])
        };
        assert_eq!(pair(Kind::Strategy), ["strategy::new 100"]);
        assert_eq!(pair(Kind::Decision), ["decision::new 100", "decision::old 100"]);
    }

    #[test]
    fn nearness_depends_on_the_kind_and_the_place() {
        let hit = Hit {
            path: path("hit.py"),
            score: 1.0,
            coverage: 1.0,
            is_direct: true,
            symbols: Vec::new(),
            symbol_scores: Vec::new(),
            reasons: Vec::new(),
        };
        let near = |kind, file: &str, symbol: Option<&str>| {
            let location = Location { path: path(file), symbol: symbol.map(str::to_owned) };
            nearness(&record(kind, "a", ""), [location].into_iter(), &[path("named.py")], &[&hit])
        };
        let in_hit = |gain| Some(Nearness { gain, reason: Reason::InMatchingFile(path("hit.py")) });
        assert_eq!(near(Kind::Note, "hit.py", None), in_hit(0.35));
        assert_eq!(near(Kind::Note, "hit.py", Some("other")), in_hit(0.15));
        assert_eq!(near(Kind::Strategy, "hit.py", None), in_hit(0.15));
        assert_eq!(
            near(Kind::Strategy, "named.py", Some("any")),
            Some(Nearness { gain: 0.35, reason: Reason::InNamedFile(path("named.py")) })
        );
        assert_eq!(near(Kind::Note, "elsewhere.py", None), None);
    }
}
