//! Ranking the files for a query, and then the symbols within each.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::candidates::{self, Candidate, Search};
use super::history::History;
use super::query::Query;
use super::shortlist::{self, Match};
use super::signals::Signals;
use super::{file_features, model, symbol_features, trace, weights};
use crate::base::root::Root;
use crate::base::{RepoPath, hash};
use crate::map::corpus::Corpus;
use crate::map::{Buffers, Map, Symbol, SymbolHeader};

/// How many files the model ranks. Any others follow in the order of the first stage.
const SHORTLIST: usize = 40;
const MOST_SYMBOLS: usize = 3;

// Commits have few queries of the next three sorts, so these are rules. Each is added to a logit.
/// A query that is nothing but a name or a path is looking for that, whatever the models say.
const SOLE_NAME: f32 = 12.0;
/// A title that asks for tests, documents or examples takes back about half of what their role costs.
const WANTED_ROLE: f32 = 1.5;
/// A symbol in which a trace or a link points at a line.
const FRAME: f32 = 2.0;

/// A score is this root of a probability, so a file with 0.8 of the best score has a third of its chance.
const SCORE_ROOT: f32 = 5.0;
const HIGHEST_SCORE: f32 = 10.0;

/// A file that matches a query.
pub struct Hit {
    pub path: RepoPath,
    /// From 0 to 10. It compares the hits of one query, and does not say whether any is good.
    pub score: f32,
    /// The share of the query's first line, by the rarity of its words, that the file holds.
    pub coverage: f32,
    /// Whether the query matches its path or a name in it, and not only its text.
    pub is_direct: bool,
    /// The symbols that match, the best first.
    pub symbols: Vec<Symbol>,
    /// For each of `symbols`, the estimated probability that it is the one to change, of those in all hits.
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
    let signals = Signals::measure(&corpus, &query);
    let matches = shortlist::matches(&corpus, &query, &signals);
    let best = shortlist::best(&corpus, matches.clone(), limit.max(SHORTLIST));
    let (shortlist, rest) = best.split_at(best.len().min(SHORTLIST));
    let history = history.unwrap_or_default();
    let candidates = candidates::gather(&corpus, &query, shortlist, &matches, &history);

    let search = Search { corpus: &corpus, query: &query, signals: &signals };
    let mut ranked = search.rank_files(candidates);
    if let (Some((_, least)), Some(last)) = (ranked.last(), shortlist.last()) {
        let scale = least / last.score.max(f32::MIN_POSITIVE);
        ranked.extend(rest.iter().map(|found| (Candidate::new(*found), found.score * scale)));
    }
    ranked.iter().take(limit).map(|(candidate, chance)| search.hit(candidate, *chance)).collect()
}

impl Search<'_> {
    /// Each candidate with its probability, the likeliest first.
    fn rank_files(&self, candidates: Vec<Candidate>) -> Vec<(Candidate, f32)> {
        let features = file_features::measure(self, &candidates);
        trace::files(candidates.iter().map(|candidate| self.file(candidate).path), &features);
        let logits = candidates.iter().zip(&features).map(|(candidate, features)| {
            weights::FILES.logit(features)
                + SOLE_NAME * self.sole_name_match(candidate.found)
                + WANTED_ROLE * f32::from(self.query.wants(self.file(candidate).role))
        });
        let chances = model::softmax(logits.collect());
        candidates.into_iter().zip(chances).sorted_by(|a, b| b.1.total_cmp(&a.1)).collect()
    }

    /// How plainly a query of one name asks for this file: 1 if the file defines it, and more
    /// if it is the file's path or the end of that.
    fn sole_name_match(&self, found: Match) -> f32 {
        let Query { text, spellings, .. } = self.query;
        let path = self.corpus.files[found.file].path;
        let defines = |header: &SymbolHeader| {
            header.name.get() == hash::short(text)
                || spellings.has_qualified(header.qualified.get())
        };
        if !self.query.is_one_name() {
            0.0
        } else if **path == **text {
            3.0
        } else if path.strip_suffix(text).is_some_and(|folder| folder.ends_with('/')) {
            2.0
        } else {
            f32::from(self.corpus.symbol_headers(found.file).iter().any(defines))
        }
    }

    fn hit(&self, candidate: &Candidate, chance: f32) -> Hit {
        let file = candidate.found.file;
        let path = self.corpus.files[file].path;
        let (symbols, symbol_scores): (Vec<Symbol>, Vec<f32>) = self
            .rank_symbols(candidate)
            .into_iter()
            .map(|(symbol, share)| (symbol, share * chance))
            .unzip();
        let spellings = &self.query.spellings;
        let mut reasons = Vec::new();
        if spellings.has_path(path) {
            reasons.push("the query names this file".to_owned());
        }
        let named = symbols.first().filter(|s| spellings.name(hash::short(s.name())).is_some());
        reasons.extend(named.map(|symbol| format!("defines {}", symbol.qualified)));
        reasons.extend(self.signals.reasons(file, candidate.history.words));
        Hit {
            path: path.clone(),
            score: HIGHEST_SCORE * chance.powf(SCORE_ROOT.recip()),
            coverage: self.signals.coverage(file),
            is_direct: self.signals.is_direct(file),
            symbols,
            symbol_scores,
            reasons,
        }
    }

    /// The likeliest symbols of a file, each with its probability within the file. Of several
    /// with one name, such as overloads, only the best is given.
    fn rank_symbols(&self, candidate: &Candidate) -> Vec<(Symbol, f32)> {
        let outline = self.corpus.outline(candidate.found.file);
        let features = symbol_features::measure(self, candidate.found.file, &outline);
        let path = self.file(candidate).path;
        trace::symbols(path, &outline, &features);
        let Query { text, spellings, .. } = self.query;
        let framed = spellings.lines_in(path).filter_map(|line| outline.at_line(line));
        let framed: FxHashSet<usize> = framed.map(|symbol| symbol.range.start).collect();
        let logits = features.iter().map(|(index, features)| {
            let symbol = &outline.symbols[*index];
            let is_sought = self.query.is_one_name()
                && (symbol.name() == *text || spellings.has_with_owner(symbol));
            weights::SYMBOLS.logit(features)
                + SOLE_NAME * f32::from(is_sought)
                + FRAME * f32::from(framed.contains(&symbol.range.start))
        });
        let symbols = features.iter().map(|(index, _)| &outline.symbols[*index]);
        let ranked =
            symbols.zip(model::softmax(logits.collect())).sorted_by(|a, b| b.1.total_cmp(&a.1));
        let best = ranked.unique_by(|(symbol, _)| &symbol.qualified).take(MOST_SYMBOLS);
        best.map(|(symbol, share)| (symbol.clone(), share)).collect()
    }
}
