//! Sorts what a user says in the midst of a task, by its English phrases.

use serde::Serialize;

use crate::base::words;
use crate::tracking::goal::is_correction;

/// What a message does to the task. The names are the Python tool's.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    SideComment,
    ScopeConstraint,
    ValidationChange,
    Cancellation,
    StrategyChange,
    Clarification,
    RiskWarning,
    AgentCorrection,
    NewRequirement,
    Unknown,
}

/// The first class with a phrase in the message wins. In a phrase, `a/b` is either word, `*` is up to
/// four words, and `^` and `$` are the start and the end of a clause.
const PHRASES: &[(Class, &str)] = &[
    (Class::SideComment, "just an/a idea/thought|side note|ignore that/this $"),
    (
        Class::ScopeConstraint,
        "dont/never touch/edit/modify/change|stop/avoid/without touching/editing/modifying/changing|\
         ^ leave * alone/untouched|stay/keep out of|hands off|avoid * file/files/folder/path|\
         no changes/edits to/in",
    ),
    (
        Class::ValidationChange,
        "dont/skip/stop/only * test/tests/suite $|dont/stop/only run/running|run only|skip * test/tests/suite|\
         targeted test/tests|no need to test/run|^ run * test/tests/suite",
    ),
    (
        Class::Cancellation,
        "^ stop/pause/wait/halt/cancel/abort $|^ stop/pause/cancel/abort it/that/this/now/here/everything/working/for|\
         ^ wait a/for/until|^ hold on/off|dont continue/proceed|dont go on",
    ),
    (Class::SideComment, "never mind|nevermind"),
    (
        Class::StrategyChange,
        "instead|rather than|simpler/simplest|another/different approach/way|start over",
    ),
    (Class::Clarification, "i mean/meant|to clarify|to be clear|clarification"),
    (Class::RiskWarning, "careful/carefully/risky/risk/dangerous/beware|watch out|dont break"),
    (Class::AgentCorrection, "wrong/incorrect/misunderstood|not that/what|^ no $ * not"),
    (Class::SideComment, "fyi|for later"),
    (
        Class::NewRequirement,
        "also/additionally|as well|too $|^ add/include/update/document|make sure|dont forget",
    ),
];

/// Words that may open a clause without changing what it asks.
const OPENERS: &str = "please ok okay and now just hey oh actually";

pub fn classify(message: &str) -> Class {
    let tokens = tokens(message);
    let is_said = |phrase: &str| {
        let phrase = Vec::from_iter(phrase.split_whitespace());
        (0..tokens.len()).any(|start| starts_with(&tokens[start..], &phrase))
    };
    let found = PHRASES.iter().find(|(_, phrases)| phrases.split('|').any(is_said));
    match found.map(|(class, _)| *class) {
        // "Wait, that's wrong" asks for a change, and not for a pause.
        None | Some(Class::Cancellation | Class::NewRequirement) if is_correction(message) => {
            Class::AgentCorrection
        }
        class => class.unwrap_or(Class::Unknown),
    }
}

/// The words of a message in lower case, with an empty one at each end of a clause.
fn tokens(message: &str) -> Vec<String> {
    let text = message.to_lowercase().replace(['\'', '’'], "").replace("do not ", "dont ");
    let mut tokens = vec![String::new()];
    for word in text.split_whitespace() {
        let bare = word.trim_matches(|c| !words::is_name_char(c));
        let opens_clause = tokens.last().is_some_and(String::is_empty);
        let is_filler = bare == "please" || (opens_clause && words::is_in(OPENERS, bare));
        if !bare.is_empty() && !is_filler {
            tokens.push(bare.into());
        }
        if word.ends_with(['.', ',', ';', ':', '!', '?']) {
            tokens.push(String::new());
        }
    }
    tokens.push(String::new());
    tokens
}

fn starts_with(tokens: &[String], phrase: &[&str]) -> bool {
    let Some((&first, rest)) = phrase.split_first() else { return true };
    if first == "*" {
        let within_clause = tokens.iter().take(4).take_while(|token| !token.is_empty()).count();
        return (0..=within_clause).any(|skipped| starts_with(&tokens[skipped..], rest));
    }
    let fits = |token: &String| match first {
        "^" | "$" => token.is_empty(),
        _ => first.split('/').any(|word| word == token),
    };
    tokens.first().is_some_and(fits) && starts_with(&tokens[1..], rest)
}

#[cfg(test)]
mod tests {
    use super::Class::*;
    use super::classify;

    #[test]
    fn a_word_counts_by_where_it_stands() {
        for (message, class) in [
            ("Please stop.", Cancellation),
            ("never mind, stop", Cancellation),
            ("hold on, let me look", Cancellation),
            ("Add a stop button", NewRequirement),
            ("Stop editing src/a.py", ScopeConstraint),
            ("Don’t touch the parser", ScopeConstraint),
            ("leave setup.py alone", ScopeConstraint),
            ("Do not run the full suite", ValidationChange),
            ("Wait, that's wrong", AgentCorrection),
            ("No, the tax is not rounded there", AgentCorrection),
            ("revert that", AgentCorrection),
            ("Never mind, we can add it later", SideComment),
            ("Use a map instead", StrategyChange),
            ("The build is green", Unknown),
            ("停一下", Unknown),
        ] {
            assert_eq!(classify(message), class, "{message}");
        }
    }
}
