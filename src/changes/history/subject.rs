//! A stricter reading of a commit's subject than its kind, for counting the bugs that were fixed.
//!
//! Many projects write `Fixed #123` for any ticket, a new feature's too, so those words prove
//! nothing. The rest of the subject has to say that something was wrong.

use std::sync::LazyLock;

use regex::Regex;

use super::commit::{Commit, CommitKind, FIX_WORDS};
use crate::base::words::{self, is_in};

/// `Fixed #123`, `[Fix owner/name#123]`, `(closes gh-123)` or `Refs #123, #456`.
static TICKET: LazyLock<Regex> = LazyLock::new(|| {
    let ticket = r"(?:[a-z0-9_/.-]*#|gh-)[0-9]+";
    let pattern = format!(r"(?:fix(?:e[sd])?|closes?|resolves?|refs):? {ticket}(?:, {ticket})*");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// A subject that starts with one of these, and closes a ticket, corrects something.
const CORRECTING_VERBS: &str = "avoid avoided correct ensure ensured escape escaped guard guarded \
    handle handled preserve preserved prevent prevented protect protected restore restored stop stopped";
/// Before a colon, as in `docs:` or `fix(types):`, these say that no behaviour was corrected.
const OTHER_PREFIXES: &str = "build chore ci deps doc docs feat perf refactor test tests types";
/// A subject that starts with one of these mentions a fix only in passing.
const OTHER_VERBS: &str = "add added amend apply applied doc document documented fixup merge \
    refactor refactored rename renamed run squash test";
/// What is fixed, where it is not the product's behaviour.
const OTHER_OBJECTS: &str = "annotation annotations build ci compilation doc docblock docblocks docs \
    docstrings documentation format grammar hint hints indentation javadoc phpdoc phpstan spec specs \
    test tests typing unnecessary warning warnings wording";
/// `Fix some flaky tests` has its object within this many words of the verb.
const OBJECT_WORDS: usize = 3;

/// Whether a commit's subject says that it corrects the product's behaviour.
pub fn is_bug_fix(commit: &Commit) -> bool {
    if commit.kind != CommitKind::Fix {
        return false;
    }
    let subject = commit.summary.to_lowercase();
    let subject = TICKET.replace_all(&subject, "");
    let subject = without_branch(&subject);
    let (prefix, rest) =
        subject.split_once(": ").filter(|(it, _)| !it.contains(' ')).unwrap_or(("", subject));
    if words::names(prefix).any(|word| is_in(OTHER_PREFIXES, word)) {
        return false;
    }
    let rest: Vec<&str> = words::names(rest).collect();
    let verb = rest.first().copied().unwrap_or("");
    let after_fix = rest.iter().position(|word| word.starts_with("fix")).map_or(0, |at| at + 1);
    if rest[after_fix..].iter().take(OBJECT_WORDS).any(|word| is_in(OTHER_OBJECTS, word)) {
        return false;
    }
    let is_fix_word = |word: &str| FIX_WORDS.contains(&word);
    words::names(prefix).any(is_fix_word)
        || is_in(CORRECTING_VERBS, verb)
        || (!is_in(OTHER_VERBS, verb) && rest.into_iter().any(is_fix_word))
}

/// What the commits of one fix have in common, such as a backport or a follow-up: the first ticket
/// that the subject names, or else its words.
pub fn identity(commit: &Commit) -> String {
    let mut tickets = commit.summary.split('#').skip(1).filter_map(|it| words::names(it).next());
    match tickets.find(|number| number.bytes().all(|byte| byte.is_ascii_digit())) {
        Some(number) => format!("#{number}"),
        None => words::normalise(without_branch(&commit.summary)),
    }
}

/// Leaves out a first word such as `[4.2.x]`.
fn without_branch(subject: &str) -> &str {
    let tagged = subject.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let branch = tagged.filter(|(tag, _)| tag.contains(|c: char| c.is_ascii_digit()));
    branch.map_or(subject, |(_, rest)| rest).trim_start()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commit(subject: &str) -> Commit {
        Commit::parse(&format!("0123abcd 0 {subject}")).unwrap()
    }

    #[test]
    fn a_bug_fix_says_that_something_was_wrong() {
        for subject in [
            "Fix the sign",
            "[FIX] keep the sign",
            "fix(money): add the missing sign",
            "money: Fix a crash when the suite has no tests",
            "[4.2.x] Fixed #12 -- Fixed rounding of refunds.",
            "Fixed #12, #13 -- Prevented a second refund.",
            "Fixed CVE-2026-1 -- Limited the length of amounts.",
        ] {
            assert!(is_bug_fix(&commit(subject)), "{subject}");
        }
        for subject in [
            "Fixed #12 -- Added refunds.",
            "[Fix #12] Support refunds",
            "api: List refunds (fixes shop/api#12)",
            "Fix some flaky tests",
            "Fix compiler warnings",
            "Fixed #12 -- Avoided an unnecessary query.",
            "fix(types): narrow the amount",
            "chore: fix a dead link",
            "Add a test for the regression",
            "Apply fixes from the checker",
            "fixup! Fix the sign",
            "Fix a typo",
        ] {
            assert!(!is_bug_fix(&commit(subject)), "{subject}");
        }
    }

    #[test]
    fn a_backport_and_a_follow_up_are_the_same_fix() {
        let of = |subject| identity(&commit(subject));
        assert_eq!(of("[4.2.x] Fix the sign."), of("Fix the sign"));
        assert_eq!(of("Fixed #12 -- Fixed the sign."), of("Refs #12 -- Fixed it for zero."));
        assert_ne!(of("Fix Money#parse"), of("Fix a crash in Money#parse"));
    }
}
