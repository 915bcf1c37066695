//! BM25 scores of every file and symbol, field by field.

use super::history::History;
use super::query::Query;
use crate::map::Role;
use crate::map::corpus::{Corpus, TermUse};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// A word in a symbol's name counts as this many in its body.
const NAME_COUNT: u32 = 3;

/// Each signal is divided by its best value, then weighted; `docs/ranking.md` has the evidence.
const WEIGHTS: [f32; SIGNALS] = [3.0, 0.5, 3.5, 1.5, 1.0, 2.0];
const TITLE: usize = 0;
const PATH: usize = 1;
const BEST_SYMBOL: usize = 2;
const NAMES: usize = 3;
const TITLE_PATH: usize = 4;
const HISTORY: usize = 5;
const SIGNALS: usize = 6;
/// History is divided by at least this, so that a chance word in a short log counts for little.
const HISTORY_FLOOR: f32 = 4.0;

/// The scores of one query.
pub struct Signals {
    files: Vec<FileSignals>,
    units: Vec<f32>,
    best: [f32; SIGNALS],
    /// The query's first words and their weights, for reasons and coverage.
    words: Vec<(String, f32)>,
    /// Which of them are in its first line.
    title: u64,
}

#[derive(Clone, Default)]
struct FileSignals {
    matches: bool,
    scores: [f32; SIGNALS],
    words: MatchedWords,
}

/// Which of the query's words a file has in each field, with one bit for each of `Signals::words`.
#[derive(Clone, Copy, Default)]
struct MatchedWords {
    path: u64,
    names: u64,
    anywhere: u64,
    commits: u64,
}

impl Signals {
    pub fn measure(corpus: &Corpus, query: &Query, history: Option<&History>) -> Self {
        let mut signals = Self {
            files: vec![FileSignals::default(); corpus.files.len()],
            units: vec![0.0; corpus.unit_count],
            best: [f32::MIN_POSITIVE; SIGNALS],
            words: Vec::new(),
            title: 0,
        };
        let means = Means::measure(corpus);
        let mut found = Vec::new();
        let mut title = Vec::new();
        for word in &query.words {
            corpus.term_uses(word.term, &mut found);
            let by_file = || found.chunk_by(|a, b| a.file == b.file);
            let counted = |uses: &&[TermUse]| means.counts(corpus.files[uses[0].file].role);
            let rarity = idf(means.files, by_file().filter(counted).count());
            let path_rarity = idf(
                means.files,
                by_file().filter(counted).filter(|uses| uses[0].usage.in_path()).count(),
            );
            let repeats = 1.0 + (word.repeats as f32).ln();
            let in_title = f32::from(query.title.contains(&word.term));
            let bit = 1u64.checked_shl(signals.words.len() as u32).unwrap_or(0);
            if bit != 0 {
                signals.words.push((word.text.clone(), rarity));
                signals.title |= bit * in_title as u64;
            }
            title.extend((in_title > 0.0).then_some((word.term, bit)));
            for uses in by_file() {
                let lengths = corpus.files[uses[0].file].lengths;
                let mut count = 0;
                let mut names = 0;
                for TermUse { unit, unit_length, usage, .. } in uses {
                    count += usage.count();
                    names += u32::from(usage.in_name());
                    let weighted = usage.count() + NAME_COUNT * u32::from(usage.in_name());
                    signals.units[*unit] +=
                        repeats * rarity * saturate(weighted, *unit_length, means.unit);
                }
                let in_path = u32::from(uses[0].usage.in_path());
                let body = rarity * saturate(count + in_path, lengths.body, means.body);
                let file = &mut signals.files[uses[0].file];
                file.scores[TITLE] += in_title * body;
                file.matches = true;
                let path = path_rarity * saturate(in_path, lengths.path, means.path);
                file.scores[PATH] += repeats * path;
                file.scores[TITLE_PATH] += in_title * path;
                file.scores[NAMES] +=
                    repeats * rarity * saturate(names, lengths.names, means.names);
                if in_path > 0 {
                    file.words.path |= bit;
                }
                if names > 0 {
                    file.words.names |= bit;
                }
                file.words.anywhere |= bit;
            }
        }
        let mentions = history.map(|history| history.mentions(&title)).unwrap_or_default();
        signals.best[HISTORY] = HISTORY_FLOOR;
        for (file, entry) in signals.files.iter_mut().zip(&corpus.files) {
            if file.matches {
                let units = &signals.units[entry.units.clone()];
                file.scores[BEST_SYMBOL] = units.iter().copied().fold(0.0, f32::max);
                (file.scores[HISTORY], file.words.commits) = mentions.for_file(entry.path);
                let prior = query.prior(entry.role);
                signals
                    .best
                    .iter_mut()
                    .zip(file.scores)
                    .for_each(|(best, s)| *best = best.max(s * prior));
            }
        }
        signals
    }

    /// The files that hold a word of the query, with their weighted scores.
    pub fn scores(&self) -> impl Iterator<Item = (usize, f32)> {
        let total = |file: &FileSignals| {
            (0..SIGNALS).map(|n| WEIGHTS[n] * file.scores[n] / self.best[n]).sum()
        };
        let matched = self.files.iter().enumerate().filter(|(_, file)| file.matches);
        matched.map(move |(index, file)| (index, total(file)))
    }

    pub fn symbol_scores(&self, corpus: &Corpus, file: usize) -> &[f32] {
        &self.units[corpus.files[file].units.clone()][1..]
    }

    pub fn coverage(&self, file: usize) -> f32 {
        let weight = |mask: u64| self.held(mask).map(|(_, weight)| weight).sum::<f32>();
        weight(self.files[file].words.anywhere & self.title)
            / weight(self.title).max(f32::MIN_POSITIVE)
    }

    pub fn is_direct(&self, file: usize) -> bool {
        self.files[file].scores[PATH] + self.files[file].scores[NAMES] > 0.0
    }

    /// The rarest words that match in each field, each given once, and those of its commits.
    pub fn reasons(&self, file: usize) -> Vec<String> {
        let listed = |field: &str, holds: u64| {
            let mut words: Vec<&(String, f32)> = self.held(holds).collect();
            words.sort_by(|a, b| b.1.total_cmp(&a.1));
            let words: Vec<&str> = words.iter().take(4).map(|(text, _)| text.as_str()).collect();
            (!words.is_empty()).then(|| format!("{field}: {}", words.join(", ")))
        };
        let MatchedWords { path, names, anywhere, commits } = self.files[file].words;
        let fields = [
            ("path", path),
            ("names", names & !path),
            ("text", anywhere & !path & !names),
            ("past commits", commits),
        ];
        fields.into_iter().filter_map(|(field, words)| listed(field, words)).collect()
    }

    fn held(&self, mask: u64) -> impl Iterator<Item = &(String, f32)> {
        self.words
            .iter()
            .enumerate()
            .filter(move |(bit, _)| mask >> bit & 1 == 1)
            .map(|(_, word)| word)
    }
}

/// The size of a typical file. Only the product's code counts where there is enough of it, so
/// that a thousand translations do not decide what is rare.
struct Means {
    only_code: bool,
    files: usize,
    body: f32,
    names: f32,
    path: f32,
    unit: f32,
}

impl Means {
    fn measure(corpus: &Corpus) -> Self {
        let only_code = corpus.files.iter().filter(|file| file.role == Role::Code).count() >= 10;
        let mut sums = [0u64; 5];
        for file in corpus.files.iter().filter(|file| !only_code || file.role == Role::Code) {
            let lengths = file.lengths;
            let sizes = [1, lengths.body, lengths.names, lengths.path, file.units.len() as u32];
            sums.iter_mut().zip(sizes).for_each(|(sum, size)| *sum += u64::from(size));
        }
        let [files, body, names, path, units] = sums.map(|sum| sum.max(1) as f32);
        let files = files as usize;
        let unit = body / units;
        let [body, names, path] = [body, names, path].map(|sum| sum / files as f32);
        Self { only_code, files, body, names, path, unit }
    }

    fn counts(&self, role: Role) -> bool {
        !self.only_code || role == Role::Code
    }
}

fn idf(all: usize, holding: usize) -> f32 {
    (1.0 + (all as f32 - holding as f32 + 0.5) / (holding as f32 + 0.5)).ln()
}

fn saturate(count: u32, length: u32, mean: f32) -> f32 {
    let count = count as f32;
    count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * length as f32 / mean))
}
