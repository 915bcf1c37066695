//! Ranking the files for a query: their BM25 signals, plus a bonus for a path or a symbol that the
//! query names exactly.

use super::history::History;
use super::query::Query;
use super::signals::Signals;
use crate::base::RepoPath;
use crate::base::root::Root;
use crate::map::corpus::Corpus;
use crate::map::{Buffers, Map, Outline, Symbol};

/// How many files are searched for the definition of a sole name, beyond those asked for.
const SHORTLIST: usize = 30;
/// The weight of a path that the query spells out.
const NAMED_PATH: f32 = 1.5;
/// A query that is nothing but a name is looking for its definition.
const SOLE_NAME: f32 = 20.0;

/// A file that matches a query.
pub struct Hit {
    pub path: RepoPath,
    pub score: f32,
    /// The share of the query's first line, by the rarity of its words, that the file holds.
    pub coverage: f32,
    /// Whether the query matches its path or a name in it, and not only its text.
    pub is_direct: bool,
    /// The symbols that match, the best first.
    pub symbols: Vec<Symbol>,
    /// One score for each of `symbols`, which can be compared with those of other hits.
    pub symbol_scores: Vec<f32>,
    pub reasons: Vec<String>,
}

pub(in crate::map) fn search(
    root: &Root,
    map: &Map,
    buffers: &Buffers,
    text: &str,
    limit: usize,
) -> Vec<Hit> {
    let query = Query::new(text);
    let corpus = Corpus::new(map, buffers);
    // A name needs no history to find its definition, and an unfinished map has used up its time.
    let history =
        (!query.is_one_name() && map.pending() == 0).then(|| History::current(root)).flatten();
    let signals = Signals::measure(&corpus, &query, history.as_ref());
    let prior = |file: usize| query.prior(corpus.files[file].role);
    let mut ranked: Vec<(usize, f32)> = signals
        .scores()
        .map(|(file, score)| {
            let named = NAMED_PATH * query.names_path(corpus.files[file].path);
            (file, (score + named) * prior(file))
        })
        .collect();
    let (spare, weight) = if query.is_one_name() { (SHORTLIST, SOLE_NAME) } else { (0, 0.0) };
    let order = |a: &(usize, f32), b: &(usize, f32)| {
        b.1.total_cmp(&a.1).then_with(|| corpus.files[a.0].path.cmp(corpus.files[b.0].path))
    };
    let wanted = limit.saturating_add(spare);
    if wanted < ranked.len() {
        ranked.select_nth_unstable_by(wanted, order);
        ranked.truncate(wanted);
    }
    ranked.sort_unstable_by(order);

    let examine = |(file, score): (usize, f32)| {
        let entry = &corpus.files[file];
        let outline = corpus.outline(file);
        let (symbols, named) = best_symbols(&outline, signals.symbol_scores(&corpus, file), &query);
        let mut reasons = Vec::new();
        if query.names_path(entry.path) > 0.0 {
            reasons.push("the query names this file".to_owned());
        }
        reasons.extend(
            symbols.first().filter(|_| named > 0.0).map(|s| format!("defines {}", s.qualified)),
        );
        reasons.extend(signals.reasons(file));
        let score = score + weight * named * prior(file);
        let coverage = signals.coverage(file);
        let is_direct = signals.is_direct(file);
        let symbol_scores = (1..=symbols.len()).map(|place| score / place as f32).collect();
        let path = entry.path.clone();
        Hit { path, score, coverage, is_direct, symbols, symbol_scores, reasons }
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
