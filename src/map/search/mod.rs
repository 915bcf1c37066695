//! Ranked search over paths, names and bodies. A query is one name or a whole bug report.
//!
//! `corpus` lays the open buffers over the map, `signals` scores every file by the words that it
//! shares with the query, and this module weighs the best few by what the query names outright.

mod corpus;
mod query;
mod signals;

use self::corpus::Corpus;
use self::query::Query;
use self::signals::Signals;
use super::{Buffers, Map, Outline, Symbol};
use crate::base::RepoPath;

/// How many files are looked at closely, beyond those asked for.
const SHORTLIST: usize = 30;
/// The weight of a path that the query spells out, and of a name that the file defines.
const NAMED_PATH: f32 = 0.8;
const NAMED_SYMBOL: f32 = 0.6;
/// A query that is nothing but a name is looking for its definition.
const SOLE_NAME: f32 = 20.0;

pub struct Hit {
    pub path: RepoPath,
    pub score: f32,
    /// The share of the query's first line, by the rarity of its words, that the file holds.
    pub coverage: f32,
    /// Whether the query matches its path or a name in it, and not only its text.
    pub is_direct: bool,
    /// The symbols that match, the best first.
    pub symbols: Vec<Symbol>,
    pub reasons: Vec<String>,
}

pub(super) fn search(map: &Map, buffers: &Buffers, text: &str, limit: usize) -> Vec<Hit> {
    let query = Query::new(text);
    let corpus = Corpus::new(map, buffers);
    let signals = Signals::measure(&corpus, &query);
    let prior = |file: usize| query.prior(corpus.files[file].role);
    let mut ranked: Vec<(usize, f32)> = signals
        .scores()
        .map(|(file, score)| {
            let named = NAMED_PATH * query.names_path(&corpus.files[file].path);
            (file, (score + named) * prior(file))
        })
        .collect();
    ranked.sort_unstable_by(|a, b| {
        b.1.total_cmp(&a.1).then_with(|| corpus.files[a.0].path.cmp(&corpus.files[b.0].path))
    });
    ranked.truncate(limit.saturating_add(SHORTLIST));

    let examine = |(file, score): (usize, f32)| {
        let entry = &corpus.files[file];
        let outline = corpus.outline(file);
        let (symbols, named) = best_symbols(&outline, signals.symbol_scores(&corpus, file), &query);
        let mut reasons = Vec::new();
        if query.names_path(&entry.path) > 0.0 {
            reasons.push("the query names this file".to_owned());
        }
        reasons.extend(
            symbols.first().filter(|_| named > 0.0).map(|s| format!("defines {}", s.qualified)),
        );
        reasons.extend(signals.reasons(file));
        let weight = if query.is_one_name() { SOLE_NAME } else { NAMED_SYMBOL };
        let score = score + weight * named * prior(file);
        let (coverage, is_direct) = (signals.coverage(file), signals.is_direct(file));
        Hit { path: entry.path.clone(), score, coverage, is_direct, symbols, reasons }
    };
    let mut hits: Vec<Hit> = ranked.into_iter().map(examine).collect();
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits.truncate(limit);
    hits
}

/// Up to three symbols that match, and how plainly the query names the first.
fn best_symbols(outline: &Outline, scores: &[f32], query: &Query) -> (Vec<Symbol>, f32) {
    let best = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let mut ranked: Vec<(&Symbol, f32, f32)> = (outline.symbols.iter().zip(scores))
        .filter(|(_, score)| **score > 0.0)
        .map(|(symbol, score)| (symbol, query.names_symbol(symbol), score / best))
        .collect();
    ranked.sort_by(|a, b| (b.1 + b.2).total_cmp(&(a.1 + a.2)));
    let named = ranked.first().map_or(0.0, |first| first.1);
    (ranked.into_iter().take(3).map(|(symbol, ..)| symbol.clone()).collect(), named)
}
