//! BM25 scores of every file and symbol, for each field of a file and each part of the query.

use super::parts::{ByPart, Part};
use super::query::Query;
use crate::map::Role;
use crate::map::corpus::{Corpus, TermUse};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// A word in a symbol's name counts as this many in its body.
const NAME_COUNT: u32 = 3;
/// The uses of a word at which a file of the usual length has about half of its `density`.
const DENSE_COUNT: f32 = 5.0;

/// The scores of one query.
pub struct Signals {
    pub files: Vec<FileSignals>,
    /// For each unit of the corpus, its place in `units`. Most match nothing, and share the first.
    places: Vec<u32>,
    units: Vec<UnitSignals>,
    /// The query's first words and their rarities, for reasons and coverage.
    words: Vec<(String, f32)>,
    /// Which of them are in its first line.
    title: u64,
}

/// How a file matches.
#[derive(Clone, Default)]
pub struct FileSignals {
    pub matches: bool,
    pub body: ByPart,
    /// The same with more regard to its length, and to how often it repeats a word.
    pub density: ByPart,
    pub path: ByPart,
    /// The names that it defines.
    pub names: ByPart,
    pub best_unit: ByPart,
    /// The best match of one symbol's name.
    pub best_name: ByPart,
    words: MatchedWords,
}

/// How a symbol matches, or the code outside every symbol.
#[derive(Clone, Copy, Default)]
pub struct UnitSignals {
    pub body: ByPart,
    /// The same, where a word counts less as more of the file's symbols have it.
    pub local: ByPart,
    pub name: ByPart,
    /// How many terms of its name are in the query.
    pub name_terms: u32,
    /// The number of its terms, or zero if it holds no word of the query.
    pub length: u32,
    /// Which of the query's words it has.
    words: u64,
}

/// Which of the query's words a file has in each field, with one bit for each of `Signals::words`.
#[derive(Clone, Copy, Default)]
struct MatchedWords {
    path: u64,
    names: u64,
    anywhere: u64,
}

/// One word of the query, with its rarity in the corpus.
struct Weighed {
    weights: ByPart,
    rarity: f32,
    path_rarity: f32,
    name_rarity: f32,
    bit: u64,
}

impl Signals {
    pub fn measure(corpus: &Corpus, query: &Query) -> Self {
        let mut signals = Self {
            files: vec![FileSignals::default(); corpus.files.len()],
            places: vec![0; corpus.unit_count],
            units: vec![UnitSignals::default()],
            words: Vec::new(),
            title: 0,
        };
        let means = Means::measure(corpus);
        let mut found = Vec::new();
        for (word, weights) in &query.words {
            corpus.term_uses(word.term, &mut found);
            let by_file = || found.chunk_by(|a, b| a.file == b.file);
            let (mut anywhere, mut in_path, mut in_name) = (0, 0, 0);
            for uses in by_file().filter(|uses| means.counts(corpus.files[uses[0].file].role)) {
                anywhere += 1;
                in_path += usize::from(uses[0].usage.in_path());
                in_name += usize::from(uses.iter().any(|found| found.usage.in_name()));
            }
            let weighed = Weighed {
                weights: *weights,
                rarity: idf(means.files, anywhere),
                path_rarity: idf(means.files, in_path),
                name_rarity: idf(means.files, in_name),
                bit: word_bit(signals.words.len()),
            };
            if weighed.bit != 0 {
                signals.words.push((word.text.clone(), weighed.rarity));
                signals.title |= if weights[Part::Title] > 0.0 { weighed.bit } else { 0 };
            }
            by_file().for_each(|uses| signals.add(corpus, &means, &weighed, uses));
        }
        signals
    }

    /// Adds the uses of one word in one file.
    fn add(&mut self, corpus: &Corpus, means: &Means, word: &Weighed, uses: &[TermUse]) {
        let Weighed { weights, rarity, bit, .. } = *word;
        let file = &mut self.files[uses[0].file];
        let mut count = 0;
        let mut names = 0;
        let spread = (uses.len() as f32).sqrt();
        for TermUse { unit, unit_length, usage, .. } in uses {
            if self.places[*unit] == 0 {
                self.places[*unit] = self.units.len() as u32;
                self.units.push(UnitSignals { length: *unit_length, ..UnitSignals::default() });
            }
            let unit = &mut self.units[self.places[*unit] as usize];
            count += usage.count();
            let weighted = usage.count() + NAME_COUNT * u32::from(usage.in_name());
            let score = rarity * saturate(weighted, *unit_length, means.unit);
            unit.body.add_scaled(weights, score);
            unit.local.add_scaled(weights, score / spread);
            unit.words |= bit;
            file.best_unit = file.best_unit.max(unit.body);
            if usage.in_name() {
                names += 1;
                unit.name_terms += 1;
                unit.name.add_scaled(weights, word.name_rarity);
                file.best_name = file.best_name.max(unit.name);
            }
        }
        let lengths = corpus.files[uses[0].file].lengths;
        let in_path = u32::from(uses[0].usage.in_path());
        file.matches = true;
        file.body.add_scaled(weights, rarity * saturate(count + in_path, lengths.body, means.body));
        let usual = DENSE_COUNT * (0.2 + lengths.body as f32 / means.body);
        file.density
            .add_scaled(weights, rarity * DENSE_COUNT * count as f32 / (count as f32 + usual));
        file.words.anywhere |= bit;
        if in_path > 0 {
            file.path.add_scaled(weights, word.path_rarity * saturate(1, lengths.path, means.path));
            file.words.path |= bit;
        }
        if names > 0 {
            file.names.add_scaled(weights, rarity * saturate(names, lengths.names, means.names));
            file.words.names |= bit;
        }
    }

    /// The code outside every symbol, and then each symbol.
    pub fn units(&self, corpus: &Corpus, file: usize) -> impl Iterator<Item = &UnitSignals> {
        let places = &self.places[corpus.files[file].units.clone()];
        places.iter().map(|place| &self.units[*place as usize])
    }

    /// The share of the title, by the rarity of its words, that the file holds.
    pub fn coverage(&self, file: usize) -> f32 {
        self.title_share(self.rarity(self.files[file].words.anywhere & self.title))
    }

    /// The same for its path and the names that it defines.
    pub fn name_coverage(&self, file: usize) -> f32 {
        let MatchedWords { path, names, .. } = self.files[file].words;
        self.title_share(self.rarity((path | names) & self.title))
    }

    /// The same for its path and one of its units.
    pub fn unit_coverage(&self, file: usize, unit: &UnitSignals) -> f32 {
        self.title_share(self.rarity((self.files[file].words.path | unit.words) & self.title))
    }

    fn title_share(&self, rarity: f32) -> f32 {
        rarity / self.rarity(self.title).max(f32::MIN_POSITIVE)
    }

    fn rarity(&self, mask: u64) -> f32 {
        self.held(mask).map(|(_, rarity)| rarity).sum()
    }

    pub fn is_direct(&self, file: usize) -> bool {
        self.files[file].path[Part::Whole] + self.files[file].names[Part::Whole] > 0.0
    }

    /// The rarest words that match in each field, each given once, and those in the mask `commits`.
    pub fn reasons(&self, file: usize, commits: u64) -> Vec<String> {
        let listed = |field: &str, holds: u64| {
            let mut words: Vec<&(String, f32)> = self.held(holds).collect();
            words.sort_by(|a, b| b.1.total_cmp(&a.1));
            let words: Vec<&str> = words.iter().take(4).map(|(text, _)| text.as_str()).collect();
            (!words.is_empty()).then(|| format!("{field}: {}", words.join(", ")))
        };
        let MatchedWords { path, names, anywhere } = self.files[file].words;
        let fields = [
            ("path", path),
            ("names", names & !path),
            ("text", anywhere & !path & !names),
            ("past commits", commits),
        ];
        fields.into_iter().filter_map(|(field, words)| listed(field, words)).collect()
    }

    fn held(&self, mask: u64) -> impl Iterator<Item = &(String, f32)> {
        let rests = std::iter::successors(Some(mask), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|rest| *rest != 0).map(|rest| &self.words[rest.trailing_zeros() as usize])
    }
}

/// The bit that stands for a word of the query in a mask. Only the first 64 words have one.
pub fn word_bit(place: usize) -> u64 {
    1u64.checked_shl(place as u32).unwrap_or(0)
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
