//! The features by which the model ranks files. None depends on a project's own words.

use itertools::Itertools;

use super::candidates::{Candidate, Search};
use super::model::Features;
use super::parts::Part::{self, Title, Whole};
use super::query::Query;
use super::spellings::{NameUse, folder_and_stem, is_index};
use crate::base::RepoPath;
use crate::base::words::{self, Word};
use crate::map::Role;

/// No score is divided by less, so that a chance match does not become the best by being alone.
const LEAST_BEST: f32 = 1.0;
/// The shortest abbreviation that matches the start of a word, as `auth` does.
const SHORTEST_PREFIX: usize = 3;
/// About the logarithm of the number of terms in a usual file.
const USUAL_LENGTH: f32 = 7.0;
/// Folders and files whose code keeps old callers working, or is written by a program.
const LEGACY: &str =
    "compat compatibility legacy deprecated polyfill polyfills shim shims generated gen";

/// The features of each candidate. Those whose names start with `history` come from commits.
pub fn measure(search: &Search, candidates: &[Candidate]) -> Vec<Features> {
    let mut all = candidates.iter().map(|candidate| scores(search, candidate)).collect_vec();
    let priors = candidates.iter().map(|c| search.query.prior(search.file(c).role)).collect_vec();
    divide_by_best(&mut all, &priors);
    add_definitions(search, candidates, &mut all);
    add_paths(search, candidates, &mut all);
    let has_history = candidates.iter().any(|candidate| candidate.history.commits > 0.0);
    for (place, (features, candidate)) in all.iter_mut().zip(candidates).enumerate() {
        add_matches(search, candidate, features);
        add_nature(search, candidate, features);
        features.extend([
            ("place", (place as f32).ln_1p()),
            ("history_exists", f32::from(has_history)),
            ("history_commits", candidate.history.commits.ln_1p()),
            ("history_recent", candidate.history.recent_commits.ln_1p()),
            ("history_together", candidate.history.together.ln_1p()),
        ]);
    }
    all
}

/// The features that mean something only beside those of the other candidates.
fn scores(search: &Search, candidate: &Candidate) -> Features {
    let file = &search.signals.files[candidate.found.file];
    let history = &candidate.history;
    vec![
        ("body_title", file.body[Title]),
        ("body_whole", file.body[Whole]),
        ("density_title", file.density[Title]),
        ("density_whole", file.density[Whole]),
        ("path_title", file.path[Title]),
        ("path_whole", file.path[Whole]),
        ("names_title", file.names[Title]),
        ("names_whole", file.names[Whole]),
        ("unit_title", file.best_unit[Title]),
        ("unit_whole", file.best_unit[Whole]),
        ("name_title", file.best_name[Title]),
        ("name_whole", file.best_name[Whole]),
        ("history_title", history.subjects[Title]),
        ("history_whole", history.subjects[Whole]),
        ("history_best_whole", history.best_subject),
        ("history_similar_title", history.similar.powf(0.25)),
    ]
}

/// Divides each feature by its best value, for which a file counts by its prior.
fn divide_by_best(all: &mut [Features], priors: &[f32]) {
    for column in 0..all.first().map_or(0, Vec::len) {
        let scaled = all.iter().zip(priors).map(|(features, prior)| features[column].1 * prior);
        let best = scaled.fold(LEAST_BEST, f32::max);
        all.iter_mut().for_each(|features| features[column].1 /= best);
    }
}

/// The names of the query that each file defines. A name is shared among the files that define it.
fn add_definitions(search: &Search, candidates: &[Candidate], all: &mut [Features]) {
    let spellings = &search.query.spellings;
    let headers = |candidate: &Candidate| search.corpus.symbol_headers(candidate.found.file);
    let defined = |candidate| {
        let names = headers(candidate).iter().map(|header| header.name.get());
        let used = names.filter_map(|name| Some((name, spellings.name(name)?)));
        used.unique_by(|(name, _)| *name).collect_vec()
    };
    let defined = candidates.iter().map(defined).collect_vec();
    let definers = defined.iter().flatten().counts_by(|(name, _)| *name);
    for ((features, candidate), defined) in all.iter_mut().zip(candidates).zip(&defined) {
        let defines = |counts: fn(&NameUse) -> bool| {
            let counted = defined.iter().filter(|(_, usage)| counts(usage));
            counted.map(|(name, _)| 1.0 / definers[name] as f32).sum::<f32>().ln_1p()
        };
        let mut qualified = headers(candidate).iter().map(|header| header.qualified.get());
        features.extend([
            ("defines_title", defines(|usage| usage.in_title)),
            ("defines_title_code", defines(|usage| usage.in_title && usage.is_code)),
            ("defines_code", defines(|usage| usage.is_code)),
            ("defines_member", f32::from(qualified.any(|name| spellings.has_qualified(name)))),
        ]);
    }
}

/// How the query matches each path. A spelled path counts less as more are spelled, as in a trace.
fn add_paths(search: &Search, candidates: &[Candidate], all: &mut [Features]) {
    let query = search.query;
    let paths = candidates.iter().map(|candidate| search.file(candidate).path).collect_vec();
    let shared = |is_spelled: &dyn Fn(&RepoPath) -> bool| {
        let spelled = paths.iter().map(|path| f32::from(is_spelled(path))).collect_vec();
        let count = spelled.iter().sum::<f32>().max(1.0);
        spelled.iter().map(|spelled| spelled / count.sqrt()).collect_vec()
    };
    let modules = shared(&|path| query.spellings.has_module(path));
    let file_names = shared(&|path| query.spellings.has_file_name(path));
    let top = candidates.iter().map(|c| c.found.score).fold(f32::MIN_POSITIVE, f32::max);
    let folders = paths.iter().map(|path| path.folder()).collect_vec();
    for (place, features) in all.iter_mut().enumerate() {
        let (folder, stem) = folder_and_stem(paths[place]);
        let stem = words::query_words(stem);
        let folder = words::query_words(folder.rsplit('/').next().unwrap_or(""));
        let is_beside = |other: &usize| *other != place && folders[*other] == folders[place];
        let strength = |other: usize| candidates[other].found.score / top;
        let nearby: f32 = (0..paths.len()).filter(is_beside).map(|o| strength(o).powi(3)).sum();
        let has_whole_stem = stem.last().is_some_and(|word| query.has_term(word.term, Whole));
        features.extend([
            ("stem_title", share_in(query, &stem, Title)),
            ("stem_whole", share_in(query, &stem, Whole)),
            ("whole_stem_whole", f32::from(has_whole_stem)),
            ("stem_prefix", share(&stem, |word| is_abbreviated(query, word))),
            ("stem_words", (stem.len() as f32).ln_1p()),
            ("folder_title", share_in(query, &folder, Title)),
            ("folder_whole", share_in(query, &folder, Whole)),
            ("module", modules[place]),
            ("file_name", file_names[place]),
            ("nearby", nearby.ln_1p()),
        ]);
    }
}

/// How much of the title a file holds, and how well its tests match.
fn add_matches(search: &Search, candidate: &Candidate, features: &mut Features) {
    let (signals, file) = (search.signals, candidate.found.file);
    let units = signals.units(search.corpus, file).map(|unit| signals.unit_coverage(file, unit));
    features.extend([
        ("coverage", signals.coverage(file)),
        ("name_coverage", signals.name_coverage(file)),
        ("unit_coverage", units.fold(0.0, f32::max)),
        ("named_partner", candidate.named_partner),
    ]);
}

/// What sort of file it is, whatever the query's words are.
fn add_nature(search: &Search, candidate: &Candidate, features: &mut Features) {
    let file = search.file(candidate);
    let path = file.path;
    let length = (file.lengths.body as f32).ln_1p();
    let has_body = f32::from(search.query.has_body());
    let references = search.corpus.references(candidate.found.file).references.len();
    let is_header = words::is_in("h hpp hh pyi", path.extension()) || path.ends_with(".d.ts");
    let is_legacy = path.split(['/', '.', '_', '-']).any(|name| words::is_in(LEGACY, name));
    features.extend([
        ("length", length),
        ("has_body", has_body),
        // A long file holds more of a long query's words by chance.
        ("body_length", has_body * (length - USUAL_LENGTH)),
        ("references", (references as f32).ln_1p()),
        ("depth", (path.matches('/').count() as f32).ln_1p()),
        ("is_header", f32::from(is_header)),
        ("is_index", f32::from(is_index(path))),
        ("is_legacy", f32::from(is_legacy)),
        ("is_test", f32::from(file.role == Role::Test)),
        ("is_doc", f32::from(file.role == Role::Doc)),
        ("is_not_code", f32::from(file.role != Role::Code)),
        ("is_vendored", f32::from(file.role == Role::Vendored)),
    ]);
}

/// The share of a name's words that pass a test. The whole compound, which comes last, is left out.
fn share(name: &[Word], passes: impl Fn(&Word) -> bool) -> f32 {
    let simple = if name.len() > 2 { &name[..name.len() - 1] } else { name };
    simple.iter().filter(|word| passes(word)).count() as f32 / simple.len().max(1) as f32
}

fn share_in(query: &Query, name: &[Word], part: Part) -> f32 {
    share(name, |word| query.has_term(word.term, part))
}

/// Whether the title has a word, a longer one that starts with it, or its start.
fn is_abbreviated(query: &Query, word: &Word) -> bool {
    let mut title = query.words.iter().filter(|(_, weights)| weights[Title] > 0.0);
    title.any(|(other, _)| {
        let length = word.text.len().min(other.text.len());
        let [one, two] = [word, other].map(|word| &word.text.as_bytes()[..length]);
        word.term == other.term || (length >= SHORTEST_PREFIX && one.eq_ignore_ascii_case(two))
    })
}
