//! The title of some imported work. Weeks later, a prompt such as "do the same for the other one" tells
//! nobody anything, so a title has to stand on its own and fit the code that it led to.

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::landing::Landed;
use crate::base::words::{self, Term, is_in};
use crate::failures::pending;

/// What stands before a request and is no part of it.
const OPENERS: &[&str] = &[
    "can you",
    "could you",
    "would you",
    "can we",
    "could we",
    "let's",
    "lets",
    "please",
    "also",
    "just",
    "now",
    "ok",
    "so",
    "and",
    "then",
    "yes",
    "yeah",
    "first",
    "i want to",
    "i want you to",
    "i would like to",
    "i'd like to",
    "we need to",
    "we should",
    "implementation plan:",
];
/// The verbs with which a change is asked for.
const REQUESTS: &str = "add allow avoid change convert consolidate create delete disable drop enable extract fix \
    handle implement improve include introduce invert keep let make merge migrate move prevent refactor remove \
    rename replace restore return rewrite show simplify skip sort split stop store support track update use write";
/// A text that begins so asks a question, or asks for no change.
const NO_REQUEST: &str = "what what's why how where when which who is are was were do does did should would will \
    have has isn't don't doesn't didn't check review explain look tell investigate analyze read compare no but \
    wait question q if for";
/// Words of a chat, or that point at something which only the chat knows.
const CHATTER: &str = "i i'm i'd i'll me my you you've your we we'll we're us our it's let's that's this these those them \
    same above again back here maybe perhaps feedback comments suggestions issues pr";
/// Words that any task may have.
const GENERIC: &str = "add fix test simple change update use make code error file function new more some lint \
    failing fail failure build commit branch review address implement check issue bug";
const MOST_BYTES: usize = 160;

/// What is known of a goal besides its words.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    /// Whether it opened its conversation, and so cannot lean on an earlier prompt.
    pub is_first: bool,
    /// Whether a test failed and then passed in its course.
    pub has_fixed_a_test: bool,
}

/// The goal without its opener, if it is a sentence that can be understood outside its chat.
pub fn standing_alone(goal: &str) -> Option<&str> {
    let title = without_openers(goal);
    let is_polite = title.len() < goal.len() && is_in(REQUESTS, plain_words(title).first()?);
    let title = if is_polite { title.trim_end_matches('?') } else { title };
    let plain = plain_words(title);
    let points = plain.iter().take(3).any(|word| ["it", "this", "that"].contains(&word.as_str()));
    if points
        || title.len() > MOST_BYTES
        || !title.starts_with(|c: char| c.is_alphabetic() || c == '`')
        || title.contains(['?', '…'])
        || title.contains(" /")
        || title.ends_with(':')
        || is_in(NO_REQUEST, plain.first()?)
        || plain.iter().any(|word| is_in(CHATTER, word))
    {
        return None;
    }
    Some(title)
}

/// The same, if it also fits the code.
pub fn of_goal(goal: &str, standing: Standing, landed: &[&Landed]) -> Option<String> {
    let title = standing_alone(goal)?;
    let plain = plain_words(title);
    let asked = telling_terms(title);
    let shared = |texts: Vec<String>| {
        let known: FxHashSet<Term> = texts.iter().flat_map(|text| telling_terms(text)).collect();
        asked.iter().filter(|term| known.contains(term)).count()
    };
    let subjects = landed.iter().filter_map(|it| Some(it.commit.as_ref()?.summary.clone()));
    let with_names = shared(landed.iter().map(|it| it.site.name()).chain(subjects).collect());
    let with_lines = shared(landed.iter().flat_map(|it| it.lines.clone()).collect());
    let functions = landed.iter().filter_map(|it| Some(it.site.symbol()?.name())).collect_vec();
    let is_identifier =
        |word: &&str| word.contains('_') || word.chars().skip(1).any(char::is_uppercase);
    let names_a_function =
        words::names(title).filter(is_identifier).any(|it| functions.contains(&it));
    let is_request = is_in(REQUESTS, &plain[0]);
    let fits = (names_a_function && plain.len() > 1)
        || (is_request && with_names >= 2)
        || (standing.is_first && asked.len() >= 2 && with_names + with_lines >= 2)
        || (standing.is_first
            && standing.has_fixed_a_test
            && (asked.len() >= 2 || !title.is_ascii()));
    fits.then(|| title.to_owned())
}

/// The subject of the commit that has the work, if it speaks of that code.
pub fn of_commit(landed: &[&Landed]) -> Option<String> {
    let subject = pending::words_of(landed.first()?.commit.as_ref()?)?;
    let of_code = landed.iter().flat_map(|it| it.lines.iter().cloned().chain([it.site.name()]));
    let of_code: FxHashSet<Term> = of_code.flat_map(|text| telling_terms(&text)).collect();
    let shared = telling_terms(&subject).iter().filter(|term| of_code.contains(term)).count();
    let is_chatter = plain_words(&subject).iter().any(|word| is_in(CHATTER, word));
    (shared >= 3 && !is_chatter).then_some(subject)
}

fn telling_terms(text: &str) -> Vec<Term> {
    static GENERIC_TERMS: LazyLock<Vec<Term>> = LazyLock::new(|| terms(GENERIC).collect());
    terms(text).filter(|term| !GENERIC_TERMS.contains(term)).collect()
}

fn terms(text: &str) -> impl Iterator<Item = Term> {
    words::query_words(text).into_iter().map(|word| word.term)
}

fn plain_words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_'".contains(c));
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn without_openers(mut goal: &str) -> &str {
    let after = |text: &str, opener: &str| {
        let (start, rest) = text.split_at_checked(opener.len())?;
        (start.eq_ignore_ascii_case(opener) && rest.starts_with([' ', ','])).then_some(opener.len())
    };
    while let Some(length) = OPENERS.iter().find_map(|opener| after(goal, opener)) {
        goal = goal[length..].trim_start_matches([' ', ',']);
    }
    goal
}
