//! What a query says: its words, and how much each counts in its title, its prose and the whole.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::parts::{ByPart, Line, Part, classify_lines};
use super::spellings::{self, Spellings};
use crate::base::words::{self, Splitter, Term, Word};
use crate::map::Role;

/// Words that any report or question may use, whatever it is about. Code seldom has them, so their
/// rarity alone would make them count for much.
const FILLER: &str = "actual actually add additional allow anything appear behavior behaviour believe \
    bug cause code com correct correctly currently describe description else etc example expect \
    feature fix following github happen hello hi however http https idea implementation improve \
    incorrect instead issue just know like logic look make maybe minimal need please possible \
    probably problem properly really reproduce reproduction see seem something step support sure \
    thank thing think try use want way work wrong www";
const FILLER_WEIGHT: f32 = 0.3;

/// A query, split into words.
pub struct Query<'a> {
    pub text: &'a str,
    /// Each word with its weight in each part, which is zero where it is absent.
    pub words: Vec<(Word, ByPart)>,
    pub spellings: Spellings<'a>,
    weights: FxHashMap<Term, ByPart>,
    wanted: Vec<Role>,
}

impl<'a> Query<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.trim();
        let title = text.lines().next().unwrap_or("");
        let lines = classify_lines(text);
        let words = weigh_words(title, &lines);
        let asks = |clues| words::names(title).any(|n| words::is_in(clues, &n.to_lowercase()));
        let wanted = [
            (Role::Test, asks("test tests")),
            (Role::Doc, asks("doc docs documentation readme changelog")),
            (Role::Example, asks("example examples")),
        ];
        Self {
            text,
            weights: words.iter().map(|(word, weights)| (word.term, *weights)).collect(),
            words,
            spellings: Spellings::new(&lines),
            wanted: wanted.into_iter().filter(|(_, asked)| *asked).map(|(role, _)| role).collect(),
        }
    }

    pub fn is_one_name(&self) -> bool {
        !self.text.contains(char::is_whitespace)
    }

    pub fn has_body(&self) -> bool {
        self.text.contains('\n')
    }

    pub fn has_term(&self, term: Term, part: Part) -> bool {
        self.weights.get(&term).is_some_and(|weights| weights[part] > 0.0)
    }

    /// Whether the title asks for files of this role, such as tests.
    pub fn wants(&self, role: Role) -> bool {
        self.wanted.contains(&role)
    }

    /// How likely a file of this role is to be the answer. Most changes are to the product's code.
    pub fn prior(&self, role: Role) -> f32 {
        match role {
            Role::Code => 1.0,
            _ if self.wants(role) => 0.8,
            Role::Vendored => 0.25,
            _ => 0.5,
        }
    }
}

fn weigh_words(title: &str, lines: &[Line]) -> Vec<(Word, ByPart)> {
    static FILLER_TERMS: LazyLock<FxHashSet<Term>> =
        LazyLock::new(|| words::query_words(FILLER).iter().map(|word| word.term).collect());
    let mut splitter = Splitter::default();
    let mut counts: FxHashMap<Term, [u32; 3]> = FxHashMap::default();
    let mut quoted = Vec::new();
    let mut count = |text: &str, part: Part| {
        splitter.each_term(text, |term| counts.entry(term).or_default()[part as usize] += 1);
    };
    count(title, Part::Title);
    for line in lines {
        count(line.text, Part::Whole);
        if !matches!(line.part, Part::Whole) {
            let no_links = line.text.split_whitespace().filter(|word| !word.contains("://"));
            no_links.for_each(|word| count(word, Part::Prose));
            quoted.extend(spellings::code_names(line.text));
        }
    }
    let quoted = splitter.query_terms(&quoted.join(" "));
    let weigh = |word: Word| {
        let counts = counts.get(&word.term).copied().unwrap_or_default();
        let is_filler = FILLER_TERMS.contains(&word.term) && !quoted.contains(&word.term);
        let factor = if is_filler { FILLER_WEIGHT } else { 1.0 };
        let weight = |count| if count == 0 { 0.0 } else { factor * (1.0 + (count as f32).ln()) };
        (word, ByPart(counts.map(weight)))
    };
    let kept = Vec::from_iter(lines.iter().map(|line| line.text)).join("\n");
    words::query_words(&kept).into_iter().map(weigh).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_is_read_part_by_part() {
        let query = Query::new(
            "Totals are negative\n<!-- Describe your\nplatform -->\nThe ledger calls `round` too early.\n\
             ```\nprint the invoice with tax\n```",
        );
        let words = |part| {
            let held = query.words.iter().filter(|(_, weights)| weights[part] > 0.0);
            Vec::from_iter(held.map(|(word, _)| &*word.text)).join(" ")
        };
        assert_eq!(words(Part::Title), "Totals negative");
        assert_eq!(words(Part::Prose), "Totals negative ledger calls round early");
        assert_eq!(words(Part::Whole), words(Part::Prose) + " print invoice tax");
    }
}
