//! Search terms: identifiers split into words, in any script.
//!
//! `parseAmounts` gives the stems `pars` and `amount` and the whole name `parseamounts`, so a
//! query matches by words and an exact name matches best. Scripts that put no spaces between words
//! give each character and each pair of neighbours.

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::hash;

/// The hash of a normalised word. Indexes hold these alone, so they hold no text to redact.
pub type Term = u64;

/// A longer run of ASCII letters is a digest or encoded data.
const LONGEST_NAME: usize = 100;

/// English function words, which say nothing of a subject.
const STOP_WORDS: &str = "a about after again all also am an and any are as at be because been before \
    being both but by can could did do does doing don each for from had has have having he her \
    here him his how i if in into is it its just me more most my no nor not now of on once only \
    or other our out own same she should so some such than that the their them then there these \
    they this those through to too under until up us very was we were what when where which while \
    who why will with would you your";

static STOP_TERMS: LazyLock<FxHashSet<Term>> =
    LazyLock::new(|| STOP_WORDS.split(' ').map(stem).collect());

/// One distinct term of a query.
#[derive(Debug, Clone)]
pub struct Word {
    pub term: Term,
    /// As first written, for telling a person why something matched.
    pub text: String,
    pub repeats: u32,
}

/// The distinct terms of a query, in order. Stop words are left out, unless there is nothing else.
pub fn query_words(text: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let mut places: FxHashMap<Term, usize> = FxHashMap::default();
    for name in names(text) {
        split(name, &mut |term, text| {
            let place = *places.entry(term).or_insert_with(|| {
                words.push(Word { term, text: text.to_owned(), repeats: 0 });
                words.len() - 1
            });
            words[place].repeats += 1;
        });
    }
    if words.iter().any(|word| !STOP_TERMS.contains(&word.term)) {
        words.retain(|word| !STOP_TERMS.contains(&word.term));
    }
    words
}

/// A goal without its case, spacing and the punctuation of a sentence. Other signs stay, since
/// `C++` is not `C#`, and `x < 0` is not `x > 0`.
pub fn normalise(text: &str) -> String {
    let text = text.nfkc().collect::<String>().to_lowercase();
    let bare = |word| {
        str::trim_matches(word, ['"', '\'', '`'])
            .trim_end_matches(['.', ',', ';', ':', '!', '?', '。'])
    };
    text.split_whitespace().map(bare).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Turns much text into terms. It remembers each name that it has split, since code repeats them.
#[derive(Default)]
pub struct Splitter {
    known: FxHashMap<u64, (u32, u32)>,
    terms: Vec<Term>,
}

impl Splitter {
    /// Bounds the memory of a splitter that lives as long as a server.
    const CAPACITY: usize = 200_000;

    /// The terms that `query_words` gives.
    pub fn query_terms(&mut self, text: &str) -> Vec<Term> {
        let mut terms = Vec::new();
        self.each_term(text, |term| terms.extend((!terms.contains(&term)).then_some(term)));
        if terms.iter().any(|term| !STOP_TERMS.contains(term)) {
            terms.retain(|term| !STOP_TERMS.contains(term));
        }
        terms
    }

    pub fn each_term(&mut self, text: &str, mut emit: impl FnMut(Term)) {
        if self.known.len() > Self::CAPACITY {
            *self = Self::default();
        }
        for name in names(text) {
            let (start, end) = *self.known.entry(hash::digest(name)).or_insert_with(|| {
                let start = self.terms.len() as u32;
                split(name, &mut |term, _| self.terms.push(term));
                (start, self.terms.len() as u32)
            });
            self.terms[start as usize..end as usize].iter().copied().for_each(&mut emit);
        }
    }
}

pub fn is_stop_word(term: Term) -> bool {
    STOP_TERMS.contains(&term)
}

/// Whether a character is of a script that puts no spaces between words.
pub fn is_unspaced(c: char) -> bool {
    class(c) == Class::Unspaced
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || c == '_'
        || (!c.is_ascii() && (c.is_alphanumeric() || is_combining_mark(c)))
}

/// The runs of letters, digits and underscores.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_name_char(c)).filter(|name| !name.is_empty())
}

/// How many words a name has: `parseAmount` has two.
pub fn part_count(name: &str) -> usize {
    parts(name).len()
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Upper,
    Lower,
    Digit,
    Unspaced,
    Gap,
}

fn class(c: char) -> Class {
    match c {
        '_' => Class::Gap,
        '0'..='9' => Class::Digit,
        // Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, whose particles join their words.
        '\u{0E00}'..='\u{0EFF}'
        | '\u{1000}'..='\u{109F}'
        | '\u{1780}'..='\u{17FF}'
        | '\u{3040}'..='\u{9FFF}'
        | '\u{AC00}'..='\u{D7AF}'
        | '\u{F900}'..='\u{FAFF}'
        | '\u{20000}'..='\u{3FFFF}' => Class::Unspaced,
        _ if c.is_uppercase() => Class::Upper,
        _ => Class::Lower,
    }
}

/// Emits each term of one name, with its text.
fn split(name: &str, emit: &mut dyn FnMut(Term, &str)) {
    let composed: String;
    let name = match name.is_ascii() {
        true if name.len() > LONGEST_NAME => return,
        true => name,
        false => {
            composed = name.nfkc().collect();
            &composed
        }
    };
    let parts = parts(name);
    let mut spaced = true;
    for part in &parts {
        if part.starts_with(|c| class(c) == Class::Unspaced) {
            spaced = false;
            let bounds: Vec<usize> =
                part.char_indices().map(|(at, _)| at).chain([part.len()]).collect();
            for window in bounds.windows(2).chain(bounds.windows(3)) {
                let gram = &part[window[0]..window[window.len() - 1]];
                emit(hash::digest(gram), gram);
            }
        } else if part.len() > 1 || parts.len() == 1 {
            emit(stem(part), part);
        }
    }
    if parts.len() > 1 && spaced {
        // Stemmed too, so that `QuerySet` matches `queryset` and `querysets`.
        emit(stem(&parts.concat()), name);
    }
}

fn parts(name: &str) -> Vec<&str> {
    let chars: Vec<(usize, Class)> = name.char_indices().map(|(at, c)| (at, class(c))).collect();
    let mut parts = Vec::new();
    let mut start = 0;
    for (index, &(at, class)) in chars.iter().enumerate().skip(1) {
        let boundary = match (chars[index - 1].1, class) {
            (Class::Upper, Class::Lower) => false,
            // The last capital of `HTTPServer` starts a word; that of `URLs` does not.
            (Class::Upper, Class::Upper) => {
                let lower = |n| matches!(chars.get(index + n), Some((_, Class::Lower)));
                lower(1) && (lower(2) || !name[chars[index + 1].0..].starts_with('s'))
            }
            (before, _) => before != class,
        };
        if boundary {
            parts.push(&name[start..at]);
            start = at;
        }
    }
    parts.push(&name[start..]);
    parts.retain(|part| !part.starts_with('_'));
    parts
}

fn stem(word: &str) -> Term {
    let mut word = word.to_lowercase();
    if !word.is_ascii() {
        word = word.nfd().filter(|c| !('\u{300}'..='\u{36F}').contains(c)).collect();
    }
    if word.len() > 3 && word.is_ascii() {
        return hash::digest(&*Stemmer::create(Algorithm::English).stem(&word));
    }
    hash::digest(word)
}

/// Whether a word is in a list that is written with spaces between its words.
pub fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(query: &str) -> Vec<String> {
        query_words(query).into_iter().map(|word| word.text).collect()
    }

    fn terms(query: &str) -> Vec<Term> {
        query_words(query).into_iter().map(|word| word.term).collect()
    }

    #[test]
    fn names_split_into_words() {
        assert_eq!(texts("the HTTPServer"), ["HTTP", "Server", "HTTPServer"]);
        assert_eq!(texts("__init__ listURLs"), ["init", "list", "URLs", "listURLs"]);
        assert_eq!(texts("修复金额"), ["修", "复", "金", "额", "修复", "复金", "金额"]);
    }

    #[test]
    fn spellings_of_one_name_match() {
        assert_eq!(terms("parse_amount"), terms("parseAmounts"));
        assert_eq!(terms("Café"), terms("cafe\u{301}"));
        assert_eq!(terms("ОШИБКА"), terms("ошибка"));
    }

    #[test]
    fn goals_differ_by_their_signs_but_not_their_full_stops() {
        assert_eq!(normalise(" Support  `C++`\n"), normalise("support c++."));
        assert_ne!(normalise("Support C++"), normalise("Support C#"));
        assert_ne!(normalise("Allow x < 0"), normalise("Allow x > 0"));
    }

    #[test]
    fn stop_words_alone_are_still_a_query() {
        assert_eq!(texts("then"), ["then"]);
    }
}
