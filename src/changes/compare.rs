//! Comparing two versions of some files, symbol by symbol. This does no IO.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use imara_diff::{Algorithm, Diff, InternedInput};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::base::RepoPath;
use crate::map::syntax::outline::Renames;
use crate::map::{Fingerprint, Outline, Source, Symbol};

/// The name and fingerprint of each of a file's symbols, which is enough to tell later which of
/// them changed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Shape {
    /// The code outside every symbol has the empty name.
    parts: Vec<(String, Fingerprint)>,
}

impl Shape {
    pub fn from_outline(outline: &Outline) -> Self {
        let symbols = outline.symbols.iter().map(|symbol| (symbol.qualified.clone(), symbol.own));
        Self { parts: std::iter::once((String::new(), outline.rest)).chain(symbols).collect() }
    }

    /// The names whose code or comments differ between two shapes.
    pub fn differences(&self, other: &Self) -> FxHashSet<String> {
        let [ours, theirs] =
            [self, other].map(|shape| shape.parts.iter().collect::<FxHashSet<_>>());
        ours.symmetric_difference(&theirs).map(|(name, _)| name.clone()).collect()
    }
}

/// Two versions of one file.
pub struct Pair {
    pub path: RepoPath,
    pub old: Shape,
    pub old_text: Option<Arc<str>>,
    /// The old version, if it had to be parsed anyway.
    pub old_source: Option<Arc<Source>>,
    /// `None` if it has been deleted.
    pub new: Option<Arc<Source>>,
}

/// What changed in one file.
pub struct FileChange {
    pub path: RepoPath,
    pub old_text: Option<Arc<str>>,
    /// The old text is parsed at most once.
    pub old_source: OnceLock<Arc<Source>>,
    pub new: Option<Arc<Source>>,
    pub symbols: Vec<SymbolChange>,
    /// Whether code outside the symbols changed, or a symbol was deleted.
    pub rest: bool,
}

/// One symbol that changed.
pub struct SymbolChange {
    /// Its place in the new outline.
    pub index: usize,
    pub nature: Nature,
    /// How many lines were added and removed in it.
    pub lines: usize,
}

/// How a symbol changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nature {
    Edited,
    Added,
    /// Only its comments changed.
    Commented,
}

impl FileChange {
    pub fn symbol(&self, change: &SymbolChange) -> Option<&Symbol> {
        self.new.as_ref()?.outline.symbols.get(change.index)
    }
}

/// What changed in meaning. Code that was renamed, moved or reformatted does not count, nor
/// does code that only follows a rename.
pub fn compare(pairs: Vec<Pair>) -> Vec<FileChange> {
    let shapes: Vec<Shape> = pairs
        .iter()
        .map(|pair| {
            pair.new.as_ref().map(|new| Shape::from_outline(&new.outline)).unwrap_or_default()
        })
        .collect();
    let mut left = FxHashMap::default();
    let mut arrived = FxHashMap::default();
    for (pair, new) in pairs.iter().zip(&shapes) {
        left.extend(only_in(&pair.old, new));
        arrived.extend(only_in(new, &pair.old));
    }
    let short = |name: &str| name.rsplit('.').next().unwrap_or(name).to_owned();
    let moved = arrived.iter().filter_map(|(code, new)| Some((short(new), short(left.get(code)?))));
    let renames: Renames = moved.filter(|(new, old)| new != old).collect();

    let change = |(pair, shape): (&Pair, &Shape)| {
        let deleted = only_in(&pair.old, shape).any(|(code, _)| !arrived.contains_key(&code));
        let mut change = FileChange {
            path: pair.path.clone(),
            old_text: pair.old_text.clone(),
            old_source: pair.old_source.clone().map(OnceLock::from).unwrap_or_default(),
            new: pair.new.clone(),
            symbols: Vec::new(),
            rest: deleted,
        };
        let Some(new) = &pair.new else { return change };
        let mut old: FxHashMap<&str, Vec<Fingerprint>> = FxHashMap::default();
        pair.old.parts.iter().for_each(|(name, print)| old.entry(name).or_default().push(*print));
        let hunks = pair.old_text.as_deref().map(|old| hunks(old, &new.text)).unwrap_or_default();
        let code_renamed = new.code_renamed(&renames);
        for (part, (name, print)) in shape.parts.iter().enumerate() {
            let index = part.checked_sub(1);
            let before = old.get(name.as_str()).map_or(&[][..], Vec::as_slice);
            let had =
                |code: u64| before.iter().any(|old| old.code == code) || left.contains_key(&code);
            let nature = match before.iter().any(|old| old.code == print.code) {
                true if before.contains(print) => continue,
                true => Nature::Commented,
                false if had(print.code) => continue,
                false if !renames.is_empty() && had(code_renamed(index)) => continue,
                false if before.is_empty() => Nature::Added,
                false => Nature::Edited,
            };
            match index {
                Some(index) => {
                    let lines = lines_in(&new.outline.symbols[index], &hunks);
                    change.symbols.push(SymbolChange { index, nature, lines });
                }
                None => change.rest = true,
            }
        }
        change
    };
    pairs.iter().zip(&shapes).map(change).collect()
}

/// The code and name of each symbol of one shape whose name the other lacks.
fn only_in<'a>(shape: &'a Shape, other: &'a Shape) -> impl Iterator<Item = (u64, &'a str)> {
    let names: FxHashSet<&str> = other.parts.iter().map(|(name, _)| name.as_str()).collect();
    let symbols =
        shape.parts.iter().skip(1).filter(move |(name, _)| !names.contains(name.as_str()));
    symbols.map(|(name, print)| (print.code, name.as_str()))
}

/// The zero-based lines of each difference, in the old text and in the new.
pub fn hunks(old: &str, new: &str) -> Vec<(Range<u32>, Range<u32>)> {
    let mut input = InternedInput::default();
    input.update_before(old.lines());
    input.update_after(new.lines());
    Diff::compute(Algorithm::Histogram, &input)
        .hunks()
        .map(|hunk| (hunk.before, hunk.after))
        .collect()
}

fn lines_in(symbol: &Symbol, hunks: &[(Range<u32>, Range<u32>)]) -> usize {
    let span = symbol.first_line - 1..symbol.last_line;
    let later = &hunks[hunks.partition_point(|(_, new)| new.end < span.start)..];
    let touching = later.iter().take_while(|(_, new)| new.start <= span.end);
    let sizes = touching.map(|(old, new)| (old.len() + new.len()).min(2 * span.len()));
    sizes.sum::<usize>().max(1)
}
