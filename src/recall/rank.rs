//! The records that bear on a task: by their words, and by lying in the code that the task is about.

use rustc_hash::FxHashSet;

use super::Recalled;
use super::file::holders;
use super::relevance::{Fit, Scorer};
use crate::anchor::Within;
use crate::base::{RepoPath, Result, distinct, hash, words};
use crate::map::search::Hit;
use crate::store::{Anchor, Kind, Link, Record, Status};
use crate::workspace::Context;

/// A record that scores less is not mentioned.
const THRESHOLD: f32 = 0.33;
/// These three keep the cost of a request the same in a store of any size.
const DEPTH: usize = 64;
const CANDIDATES_OF_A_KIND: usize = 16;
const CANDIDATES_OF_A_FILE: usize = 16;
const MOST_MATCHES: usize = 24;

pub struct Asked<'a> {
    pub text: &'a str,
    /// Files that the caller has open.
    pub files: &'a [RepoPath],
    /// What the map finds for the text.
    pub hits: &'a [Hit],
    pub kinds: &'a [Kind],
}

pub struct Match {
    pub recalled: Recalled,
    pub score: f32,
    pub reasons: Vec<String>,
    /// What each signal gave.
    pub parts: Vec<(&'static str, f32)>,
}

/// The best first. Of records that say nearly the same, only one.
pub fn related(context: &Context, asked: &Asked) -> Result<Vec<Match>> {
    let best = asked.hits.first().map_or(0.0, |hit| hit.score);
    let hits: Vec<&Hit> =
        asked.hits.iter().take(3).filter(|hit| hit.is_direct && hit.score > 0.8 * best).collect();
    let paths = asked.files.iter().take(10).chain(hits.iter().map(|hit| &hit.path));
    let paths: Vec<RepoPath> = paths.cloned().collect();
    let moved_into = context.moved_into(Within::Files(&paths))?;
    let fitted = context.read(|store| {
        let mut scorer = Scorer::new(store, asked.text)?;
        let mut keys = Vec::new();
        for kind in asked.kinds {
            let candidates =
                scorer.candidates(*kind, DEPTH)?.into_iter().take(CANDIDATES_OF_A_KIND);
            keys.extend(candidates.map(|(key, _)| key));
        }
        for path in &paths {
            keys.extend(store.linked(Link::Anchor(path), CANDIDATES_OF_A_FILE)?);
        }
        keys.extend(holders(store, &moved_into, DEPTH)?);
        let mut fitted = Vec::new();
        for record in store.records(distinct(keys))? {
            if asked.kinds.contains(&record.latest.kind) {
                fitted.push((scorer.fit(&record)?, record));
            }
        }
        Ok(fitted)
    })?;
    let arrived: FxHashSet<u64> = moved_into.iter().map(Anchor::identity).collect();
    // Only an anchor that may be near is worth the cost of placing it.
    let today = |anchor: &Anchor| {
        let is_hit = anchor.symbol.is_some() && hits.iter().any(|hit| hit.path == anchor.path);
        if is_hit || arrived.contains(&anchor.identity()) {
            let place = context.place(anchor);
            return (place.path, place.symbol);
        }
        (anchor.path.clone(), anchor.symbol.clone())
    };
    let near = |(fit, record): (Fit, Record)| {
        (
            fit,
            nearness(&record, record.latest.anchors.iter().map(today), asked.files, &hits),
            record,
        )
    };
    let mut scored: Vec<_> = fitted.into_iter().map(near).collect();
    let total = |fit: &Fit, near: &Option<(f32, String)>| {
        fit.score + near.as_ref().map_or(0.0, |near| near.0)
    };
    scored.retain(|(fit, near, _)| total(fit, near) >= THRESHOLD);
    scored.sort_by(|a, b| {
        total(&b.0, &b.1)
            .total_cmp(&total(&a.0, &a.1))
            .then((b.2.last_seen, &b.2.id).cmp(&(a.2.last_seen, &a.2.id)))
    });

    let mut matches: Vec<Match> = Vec::new();
    let mut headlines: Vec<(Kind, FxHashSet<_>)> = Vec::new();
    for (fit, near, record) in scored {
        // A rule may turn on one small word, such as `before` or `not`, so only its repeat says the same.
        let headline = match record.latest.kind {
            kind @ (Kind::Decision | Kind::Note) => {
                (kind, FxHashSet::from_iter([hash::of(words::normalise(&record.latest.summary))]))
            }
            kind => (kind, fit.headline.iter().copied().collect()),
        };
        if matches.len() == MOST_MATCHES
            || headlines.iter().any(|seen| says_the_same(seen, &headline))
        {
            continue;
        }
        headlines.push(headline);
        let recalled = Recalled::new(context, record);
        let score = total(&fit, &near) * standing(&recalled);
        let words =
            (!fit.shared.is_empty()).then(|| format!("shares the words {}", fit.shared.join(", ")));
        let parts = vec![("text", fit.score), ("files", near.as_ref().map_or(0.0, |near| near.0))];
        let reasons = words.into_iter().chain(near.map(|near| near.1)).collect();
        matches.extend((score >= THRESHOLD).then_some(Match { recalled, score, reasons, parts }));
    }
    matches.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(matches)
}

/// What a record gains by lying where the task does, and the reason. A warning or a rule matters
/// to any work in its file; a past task needs some words in common too.
fn nearness(
    record: &Record,
    places: impl Iterator<Item = (RepoPath, Option<String>)>,
    files: &[RepoPath],
    hits: &[&Hit],
) -> Option<(f32, String)> {
    let is_live = record.status == Some(Status::Open)
        || matches!(record.latest.kind, Kind::Note | Kind::Decision);
    let gains = places.filter_map(|(path, name)| {
        let hit = hits.iter().find(|hit| hit.path == path);
        let symbol = hit.and_then(|hit| hit.symbols.first()).map(|symbol| &symbol.qualified);
        let trust = hit.map_or(0.0, |hit| (0.75 + hit.coverage).min(1.0));
        match &name {
            Some(name) if symbol == Some(name) => {
                Some((0.35 * trust, format!("is about {name}, which matches the task")))
            }
            _ if files.contains(&path) => Some((0.35, format!("is about {path}, which you named"))),
            whole_file => {
                let gain = if is_live && whole_file.is_none() { 0.35 } else { 0.15 };
                hit.map(|_| (gain * trust, format!("is in {path}, which matches the task")))
            }
        }
    });
    gains.max_by(|a, b| a.0.total_cmp(&b.0))
}

/// Live problems count for more than history, and records whose code is gone for less.
fn standing(recalled: &Recalled) -> f32 {
    let status = match recalled.status {
        Some(Status::Open) => 1.15,
        Some(Status::Stale) => 0.7,
        _ => 1.0,
    };
    if recalled.is_lost() { status * 0.6 } else { status }
}

fn says_the_same<T: Eq + std::hash::Hash>(
    a: &(Kind, FxHashSet<T>),
    b: &(Kind, FxHashSet<T>),
) -> bool {
    a.0 == b.0 && a.1.intersection(&b.1).count() * 5 >= a.1.union(&b.1).count() * 4
}
