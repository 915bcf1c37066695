//! The tests whose words are like those of some code. This finds tests that come to the code by a
//! way that no reference shows, and orders those that all enter by the same function.

use rustc_hash::FxHashMap;

use super::view::{Graph, Node};
use crate::base::RepoPath;
use crate::base::words::{Splitter, Term};
use crate::map::Role;
use crate::map::syntax::references::Family;
use crate::map::syntax::references::table::Category;

/// How much a word of each part of the code counts.
const OWN_NAME: f32 = 1.0;
const OWNER: f32 = 0.6;
const CHANGED_LINE: f32 = 0.5;
const BODY: f32 = 0.2;
const MOST_WORDS: usize = 48;
/// A word that more of the code than this share has says nothing.
const COMMON_SHARE: f32 = 0.1;
/// So many of the best matches are looked at.
const MOST_MATCHES: usize = 400;

/// How alike a test is, from 0 to 1.
#[derive(Debug, Clone, Copy, Default)]
pub struct Likeness {
    /// The share of a symbol's name, by the rarity of its words, that is in the test's name.
    pub name: f32,
    /// How well all its text matches, as a share of the best test's.
    pub code: f32,
}

impl Graph<'_> {
    /// The tests in the language of `file` that share words with some qualified names, with the
    /// lines that changed, or with the code around those.
    pub fn similar_tests(
        &self,
        file: &RepoPath,
        names: &[String],
        lines: &str,
        code: &str,
    ) -> Vec<(Node, Likeness)> {
        let Some(family) = self.file(file).map(|it| self.family(it)) else { return Vec::new() };
        let split = names.iter().map(|name| name.rsplit_once('.').unwrap_or(("", name)));
        let named = split.flat_map(|(owner, name)| [(name, OWN_NAME), (owner, OWNER)]);
        let mut splitter = Splitter::default();
        let mut weights: Vec<(Term, f32)> = Vec::new();
        for (text, weight) in named.chain([(lines, CHANGED_LINE), (code, BODY)]) {
            // In a name such as `parse_with`, every word counts.
            let mut terms = Vec::new();
            match weight == OWN_NAME {
                true => splitter.each_term(text, |term| terms.push(term)),
                false => terms = splitter.query_terms(text),
            }
            for term in terms {
                if weights.len() < MOST_WORDS && weights.iter().all(|(known, _)| *known != term) {
                    weights.push((term, weight));
                }
            }
        }
        let has_inline_tests = matches!(family, Family::Rust | Family::Zig);
        let may_have_tests =
            |role: Role| role == Role::Test || (has_inline_tests && role == Role::Code);
        let files = &self.corpus.files;
        let all: usize =
            files.iter().filter(|it| may_have_tests(it.role)).map(|it| it.units.len()).sum();

        let mut scores: FxHashMap<Node, Likeness> = FxHashMap::default();
        let mut whole_name = 0.0;
        let mut uses = Vec::new();
        for (term, weight) in weights {
            self.corpus.term_uses(term, &mut uses);
            uses.retain(|it| may_have_tests(files[it.file].role));
            let rarity = ((all + 1) as f32 / (uses.len() + 1) as f32).ln();
            let in_name = if weight >= OWNER && !uses.is_empty() { weight * rarity } else { 0.0 };
            whole_name += in_name;
            if uses.len() > MOST_MATCHES && uses.len() as f32 > COMMON_SHARE * all as f32 {
                continue;
            }
            for found in &uses {
                let unit = (found.unit - files[found.file].units.start) as u32;
                let score = scores.entry(Node { file: found.file as u32, unit }).or_default();
                let count = (found.usage.count() + 2 * u32::from(found.usage.in_name())) as f32;
                score.code += weight * rarity * count / (count + 1.0);
                score.name += in_name * f32::from(found.usage.in_name());
            }
        }
        let mut best = Vec::from_iter(scores);
        let order = |a: &(Node, Likeness), b: &(Node, Likeness)| {
            b.1.code.total_cmp(&a.1.code).then(a.0.cmp(&b.0))
        };
        if best.len() > MOST_MATCHES {
            best.select_nth_unstable_by(MOST_MATCHES, order);
            best.truncate(MOST_MATCHES);
        }
        best.retain(|(node, _)| {
            self.category(*node) == Some(Category::Test) && self.family(*node) == family
        });
        let most = best.iter().map(|(_, it)| it.code).fold(f32::MIN_POSITIVE, f32::max);
        // A test is about one of several changed symbols, and need not name them all.
        let one_name = (whole_name / (names.len() as f32).sqrt()).max(f32::MIN_POSITIVE);
        let scaled =
            |it: Likeness| Likeness { name: (it.name / one_name).min(1.0), code: it.code / most };
        best.into_iter().map(|(node, likeness)| (node, scaled(likeness))).collect()
    }
}
