//! One function before and after a change. A file with no symbols counts as one function.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::base::{redact, words};
use crate::changes::excerpt::excerpt;
use crate::changes::{Changes, lines, whole_diff};
use crate::failures::tested_code::Site;
use crate::map::Role;
use crate::map::syntax::tokens::{self, TokenKind};
use crate::store::patch::LineHash;
use crate::store::{Anchor, Patch};
use crate::workspace::Context;

/// The change to a longer function is not followed.
const MOST_BYTES: usize = 48 << 10;
/// The first words of a statement that only helps to debug.
const DEBUG_WORDS: &[&str] = &[
    "print",
    "pprint",
    "println",
    "eprintln",
    "printf",
    "fprintf",
    "puts",
    "console",
    "dbg",
    "debugger",
    "breakpoint",
    "pdb",
    "fmt",
    "log",
    "logger",
    "logging",
    "System",
    "var_dump",
];

/// Both versions are redacted.
#[derive(Clone, Serialize, Deserialize)]
pub struct FunctionEdit {
    /// Made on the version after the change.
    pub anchor: Anchor,
    pub(super) is_in_product: bool,
    /// Empty if the function is new.
    before: String,
    after: String,
}

impl FunctionEdit {
    /// The edit that `changes` made to a site. `None` if its old text was not kept.
    pub(in crate::failures) fn new(changes: &Changes, site: &Site, anchor: Anchor) -> Option<Self> {
        let old = Site::named(changes.old_source(site.path())?, anchor.symbol.as_deref());
        let edit = Self::anchored(anchor, old.as_ref(), site);
        (edit.before.len().max(edit.after.len()) <= MOST_BYTES).then_some(edit)
    }

    /// The edit of the symbol or the file that an anchor has just been made on.
    pub fn at_anchor(context: &Context, changes: &Changes, anchor: &Anchor) -> Option<Self> {
        let edit = Self::new(changes, &Site::of_anchor(context, anchor)?, anchor.clone())?;
        (edit.lines(&edit.before) != edit.lines(&edit.after)).then_some(edit)
    }

    /// An edit of the product's code that is known only by its two texts.
    pub fn of_texts(anchor: Anchor, before: &str, after: &str) -> Self {
        let [before, after] = [before, after].map(|text| redact::text(text).into_owned());
        Self { anchor, is_in_product: true, before, after }
    }

    pub(super) fn between(context: &Context, old: Option<&Site>, new: &Site) -> Self {
        Self::anchored(context.anchor(&new.source, new.symbol()), old, new)
    }

    fn anchored(anchor: Anchor, old: Option<&Site>, new: &Site) -> Self {
        Self {
            anchor,
            is_in_product: !new.is_test_code() && Role::from_path(new.path()) != Role::Doc,
            before: old.map(text_of).unwrap_or_default(),
            after: text_of(new),
        }
    }

    /// The same result, reached from another version.
    pub(in crate::failures) fn replacing(self, old: &Site) -> Self {
        Self { before: text_of(old), ..self }
    }

    /// The change from the same start to another result.
    pub(super) fn ending_in(&self, context: &Context, new: &Site) -> Self {
        if self.ends_in(new) && self.after == text_of(new) {
            return self.clone();
        }
        Self { before: self.before.clone(), ..Self::between(context, None, new) }
    }

    pub fn patch(&self) -> Patch {
        Patch {
            path: self.anchor.path.clone(),
            symbol: self.anchor.symbol.clone(),
            hunks: lines::hunks(&self.lines(&self.before), &self.lines(&self.after)),
        }
    }

    pub fn excerpt(&self) -> String {
        excerpt(&self.anchor.path, &self.before, &self.after, 0..u32::MAX)
    }

    /// The diff to store for some edits, beside the excerpt of the first.
    pub fn diff_of<'a>(edits: impl IntoIterator<Item = &'a Self>, excerpt: &str) -> String {
        let section = |Self { anchor, before, after, .. }: &Self| {
            whole_diff::section(
                &anchor.path,
                anchor.symbol.as_deref(),
                [before, after],
                0..u32::MAX,
            )
        };
        whole_diff::to_store(edits.into_iter().flat_map(section), excerpt)
    }

    pub fn is_new(&self) -> bool {
        self.before.is_empty()
    }

    /// Whether a version has the code from after the change, however it is laid out.
    pub(super) fn ends_in(&self, version: &Site) -> bool {
        version.has_code_of(&self.anchor)
    }

    /// Whether a version has the code from before the change.
    pub(super) fn starts_from(&self, version: &Site) -> bool {
        self.tokens(&self.before) == self.tokens(&text_of(version))
    }

    /// Whether a version has the lines that the change replaced, and nothing of the change.
    pub(super) fn is_reverted_in(&self, version: &Site) -> bool {
        self.starts_from(version) || self.patch().is_reverted(&self.lines(&text_of(version)))
    }

    /// Whether any of the change is left in a version. In doubt, some is.
    pub(super) fn remains_in(&self, version: &Site) -> bool {
        if self.ends_in(version) {
            return true;
        }
        let now = text_of(version);
        let [before, after, current] = [&self.before, &self.after, &now]
            .map(|text| self.telling_lines(text).into_iter().counts());
        let count = |counts: &std::collections::HashMap<LineHash, usize>, line| {
            counts.get(line).copied().unwrap_or(0)
        };
        let added =
            after.keys().filter(|line| count(&after, line) > count(&before, line)).collect_vec();
        let removed = || before.keys().filter(|line| count(&before, line) > count(&after, line));
        let is_left = match added.is_empty() {
            false => added.iter().any(|line| count(&current, line) > count(&before, line)),
            true if removed().next().is_some() => {
                removed().any(|line| count(&current, line) < count(&before, line))
            }
            // Lines were only moved.
            true => !self.is_reverted_in(version),
        };
        is_left || self.is_renamed_in(&now)
    }

    /// Whether some part of the change leads to lines that a version has.
    pub(super) fn restores_lines_of(&self, version: &Site) -> bool {
        let lines = self.lines(&text_of(version));
        self.ends_in(version) || self.patch().hunks.iter().any(|hunk| hunk.is_applied(&lines))
    }

    /// Whether the change does no more than add statements that print or log.
    pub(super) fn only_debugs(&self) -> bool {
        self.telling_lines(&self.before) == self.telling_lines(&self.after)
    }

    fn lines(&self, text: &str) -> Vec<LineHash> {
        lines::hashes(&self.anchor.path, text)
    }

    /// The lines of code, without those that only close a bracket or help to debug.
    fn telling_lines(&self, text: &str) -> Vec<LineHash> {
        let texts = text.lines().collect_vec();
        let tells = |line: &lines::CodeLine| {
            let first = texts.get(line.number as usize).and_then(|text| words::names(text).next());
            first.is_some_and(|word| !DEBUG_WORDS.contains(&word))
        };
        let all = lines::code_lines(&self.anchor.path, text);
        all.into_iter().filter(tells).map(|line| line.hash).collect()
    }

    fn tokens<'a>(&self, text: &'a str) -> Vec<(TokenKind, &'a str)> {
        let whole = 0..text.len();
        let all =
            tokens::tokenize(text, std::slice::from_ref(&whole), lines::lexis(&self.anchor.path));
        let code = all.into_iter().filter(|token| token.kind != TokenKind::Prose);
        code.map(|token| (token.kind, token.text)).collect()
    }

    /// Whether a text is the version after the change, but for the names of its variables.
    fn is_renamed_in(&self, now: &str) -> bool {
        let [after, now] = [&self.after, now].map(|text| self.tokens(text));
        let is_renamed = |at: usize| {
            let (kind, old) = after[at];
            let is_called = after.get(at + 1).is_some_and(|(_, next)| *next == "(");
            let is_variable = after.iter().filter(|(_, word)| *word == old).count() > 1;
            kind == TokenKind::Word
                && !is_called
                && is_variable
                && now.iter().all(|(_, word)| *word != old)
        };
        after.len() == now.len()
            && (0..after.len()).all(|at| after[at] == now[at] || is_renamed(at))
    }
}

fn text_of(site: &Site) -> String {
    redact::text(site.text()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{RepoPath, hash};
    use crate::map::Source;

    fn function(body: &str) -> Site {
        let text = format!("def total(xs):\n    {}\n", body.replace("; ", "\n    "));
        Site::named(
            Source::parse(RepoPath::new("a.py").unwrap(), text.into()).into(),
            Some("total"),
        )
        .unwrap()
    }

    fn edit(before: &str, after: &str) -> FunctionEdit {
        let after = function(after);
        let anchor = Anchor {
            path: after.path().clone(),
            body: hash::hex(after.body()),
            ..Anchor::default()
        };
        FunctionEdit {
            anchor,
            is_in_product: true,
            before: text_of(&function(before)),
            after: text_of(&after),
        }
    }

    #[test]
    fn a_change_remains_through_additions_layout_and_renames() {
        let edit = edit("return sum(xs[1:])", "n = sum(xs); return n");
        for kept in [
            "n = sum(xs); check(n); return n",
            "n = sum(;     xs,; ); return n",
            "k = sum(xs); return k",
        ] {
            assert!(edit.remains_in(&function(kept)), "{kept}");
        }
        for gone in ["return sum(xs[1:])", "return len(xs)"] {
            assert!(!edit.remains_in(&function(gone)), "{gone}");
        }
    }

    #[test]
    fn calling_another_function_is_no_rename() {
        assert!(!edit("return 0", "return len(xs)").remains_in(&function("return sum(xs)")));
    }

    #[test]
    fn a_deletion_remains_until_its_line_is_back() {
        let edit = edit("xs.pop(); return sum(xs)", "return sum(xs)");
        assert!(edit.remains_in(&function("return sum(xs) + 0")));
        assert!(!edit.remains_in(&function("xs.pop(); return sum(xs) + 0")));
    }

    #[test]
    fn a_print_is_no_change() {
        assert!(edit("return 0", "print(xs); return 0").only_debugs());
        assert!(!edit("return 0", "print(xs); return 1").only_debugs());
    }
}
