//! Whether a claim and a piece of evidence are about the same thing, judged by the words that they
//! share. That is all that can be checked without a model: it does not show that a claim is true.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::base::words::{self, Term, Word};
use crate::base::{RepoPath, hash};

/// Shared words count together only within so many lines. Evidence that is longer has many words
/// by chance, and must share more of them.
pub const SHORT_LINES: usize = 40;
/// No evidence needs to share more words than this, however long the claim is.
const MOST_NEEDED: usize = 4;
/// A long line counts as one line for each so many bytes.
const LINE_BYTES: usize = 120;
/// Words in Cyrillic or Greek letters change their endings, so only so many letters are compared.
const STEM_LETTERS: usize = 4;

/// Words that are in texts on any subject: more of English, those of most code, and the commonest of
/// some other languages.
const COMMON_WORDS: &str = "according always already actually answer another anything cause caused claim \
    clearly done else evidence every fine get gets goes got know like look looks made make makes many may \
    might much must need needs never new okay one per really right said say says see seems seen show shows since \
    still sure take takes thing things think two use used uses using way well without yes yet \
    class code const def false file func function import let line none null pub return returns self true var \
    aber auch das dem den der die ein eine für ist mit nicht sich sind und von weil wird \
    avec car dans des elle est les mais par pas pour que qui sont sur une \
    com como con del está esta este las los não para pero por porque son uma una che della non per sono \
    een het niet van voor для как она они при так что это";

/// The text of one piece of evidence.
#[derive(Default)]
pub struct Passage {
    pub text: String,
    /// The file that it is from.
    pub path: Option<RepoPath>,
    /// Whether it is a whole file or a part of a document, which may touch on any subject.
    pub is_broad: bool,
    /// Names of the code that it defines. To name one of them is enough, however long it is.
    pub names: Vec<String>,
}

/// What a step or an answer says, as the words that tell its subject.
pub struct Statement {
    words: Vec<Word>,
}

impl Statement {
    /// The names of files are left out: to name a file says nothing about it.
    pub fn new(text: &str) -> Self {
        let mut rest = String::new();
        for token in text.split(|c| !words::is_name_char(c) && !"./\\#-".contains(c)) {
            let (path, symbol) = token.trim_end_matches('.').split_once('#').unzip();
            let path = path.unwrap_or(token.trim_end_matches('.'));
            if is_file_name(path) {
                rest.extend([symbol.unwrap_or_default(), " "]);
            } else {
                rest.extend([token, " "]);
            }
        }
        let common = terms(COMMON_WORDS);
        let mut words = words_of(&rest);
        words.retain(|word| is_telling(word) && !common.contains(&word.term));
        Self { words }
    }

    /// The same, but a text with no subject of its own, such as "Yes" or "See a.py", has that of the
    /// question.
    pub fn in_reply_to(question: &str, text: &str) -> Self {
        let own = Self::new(text);
        if own.words.is_empty() { Self::new(question) } else { own }
    }

    /// The words that tie it to a passage. It is empty if there are too few for that passage's size.
    pub fn shared_with(&self, passage: &Passage) -> Vec<String> {
        let file_name = passage.path.as_ref().map_or("", |path| path.name());
        // A file often mentions its own name. The last term of a name stands for the whole of it.
        let names = passage.names.iter().filter_map(|name| Some(words_of(name).pop()?.term));
        let names: FxHashSet<Term> = names.collect();
        let of_file = terms(file_name);
        let is_own = |word: &&Word| names.contains(&word.term) || !of_file.contains(&word.term);
        let own = self.words.iter().filter(is_own).collect_vec();

        let lines = lines_of(&passage.text);
        let found = |line: &&str| {
            let terms = terms(line);
            own.iter().positions(|word| terms.contains(&word.term)).collect_vec()
        };
        let found = lines.iter().map(found).collect_vec();
        let near = found.windows(SHORT_LINES.min(found.len()).max(1));
        let near = near.map(|lines| lines.iter().flatten().copied().unique().collect_vec());
        let mut shared = near.max_by_key(Vec::len).unwrap_or_default();
        let needed = match lines.len() > SHORT_LINES {
            true => (own.len() / 2 + 1).max(2),
            false if passage.is_broad => own.len().div_ceil(2),
            false => 1,
        };
        if shared.len() < needed.min(MOST_NEEDED) {
            shared.clear();
        }
        shared.extend(own.iter().positions(|word| names.contains(&word.term)));
        shared.into_iter().sorted().dedup().map(|index| own[index].text.clone()).collect()
    }

    /// Its words that are in none of these passages.
    pub fn missing_from(&self, passages: &[Passage]) -> Vec<String> {
        let known = passages.iter().flat_map(|passage| terms(&passage.text));
        let known: FxHashSet<Term> = known.collect();
        let missing = self.words.iter().filter(|word| !known.contains(&word.term));
        missing.map(|word| word.text.clone()).collect()
    }
}

fn is_file_name(word: &str) -> bool {
    let Some((stem, extension)) = word.rsplit_once('.') else { return false };
    let has_language = || {
        RepoPath::new(word)
            .is_some_and(|path| crate::map::syntax::language::Language::from_path(&path).is_some())
    };
    !stem.is_empty()
        && (word.contains(['/', '\\'])
            || words::is_in("txt rst toml json yaml yml cfg ini lock", extension)
            || has_language())
}

/// Whether a word can tell one subject from another. Most words of two letters cannot, and nor can
/// one Chinese character or a Japanese ending.
fn is_telling(word: &Word) -> bool {
    let is_hiragana = |c| ('\u{3040}'..='\u{309F}').contains(&c);
    let letters = word.text.chars().count();
    match word.text.starts_with(words::is_unspaced) {
        true => letters > 1 && !word.text.chars().all(is_hiragana),
        false => letters > 2 && !words::is_stop_word(word.term),
    }
}

fn words_of(text: &str) -> Vec<Word> {
    let mut words = words::query_words(text);
    for word in words.iter_mut().filter(|word| word.text.starts_with(is_cyrillic_or_greek)) {
        let stem: String = word.text.to_lowercase().chars().take(STEM_LETTERS).collect();
        word.term = hash::digest(stem);
    }
    words.into_iter().unique_by(|word| word.term).collect()
}

fn is_cyrillic_or_greek(letter: char) -> bool {
    ('\u{0370}'..='\u{052F}').contains(&letter)
}

fn terms(text: &str) -> FxHashSet<Term> {
    words_of(text).into_iter().map(|word| word.term).collect()
}

/// The lines that are not blank, with a long one as several.
fn lines_of(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    for mut line in text.lines().filter(|line| !line.trim().is_empty()) {
        while let Some(end) = line.bytes().skip(LINE_BYTES).position(|byte| byte == b' ') {
            let (start, rest) = line.split_at(LINE_BYTES + end);
            lines.push(start);
            line = rest;
        }
        lines.push(line);
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shared(claim: &str, text: &str) -> Vec<String> {
        let passage =
            Passage { text: text.into(), path: RepoPath::new("README.md"), ..Passage::default() };
        Statement::new(claim).shared_with(&passage)
    }

    #[test]
    fn spelling_and_language_do_not_matter() {
        for (claim, text) in [
            ("parseAmounts drops it", "def parse_amount(text):"),
            ("The retries never end", "retry = 0"),
            ("El signo se pierde en parse_amount", "def parse_amount(text):"),
            ("parse_amount丢失了负号", "def parse_amount(text):"),
            ("金额的负号丢失", "# 解析金额"),
            ("Теряется знак суммы", "# сумма со знаком"),
        ] {
            assert!(!shared(claim, text).is_empty(), "{claim}");
        }
    }

    #[test]
    fn common_words_and_the_name_of_the_file_tie_nothing() {
        for (claim, text) in [
            ("The moon is made of cheese", "It is made of the parts below"),
            ("The moon is cheese, as README.md and the README say", "This README says little"),
            ("La luna es de queso para los ratones", "La suma es de los importes para todos"),
            ("月亮是奶酪的", "这是金额的解析"),
            ("The function returns cheese", "function f() { return 1 }"),
        ] {
            assert_eq!(shared(claim, text), [""; 0], "{claim}");
        }
    }

    #[test]
    fn one_word_of_many_does_not_tie_a_claim_to_a_whole_file() {
        let passage = Passage { text: "Apps grow".into(), is_broad: true, ..Passage::default() };
        assert_eq!(Statement::new("Bananas grow on tall trees").shared_with(&passage), [""; 0]);
        assert_eq!(Statement::new("It grows slowly").shared_with(&passage), ["grows"]);
    }

    #[test]
    fn long_evidence_needs_two_words_close_together() {
        let filler = "nothing here\n".repeat(SHORT_LINES);
        assert_eq!(shared("The moon is cheese", &format!("moon\n{filler}cheese")), [""; 0]);
        assert_eq!(shared("The moon is cheese", &format!("{filler}moon\ncheese")).len(), 2);
    }
}
