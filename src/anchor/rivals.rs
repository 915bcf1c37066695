//! An anchor's rivals: the similar or same-named code that exists when it is made. None of that can
//! be what the anchor's code later becomes. The anchor lists its rivals itself, because there may
//! be no git to ask.
//!
//! Each rival is stored as a mark: a short hash of its name and of as little of its path as tells
//! it from the original, so that it is still recognised after its folder has moved.

use super::profile::{AnchorQuery, Profile};
use crate::base::{RepoPath, hash};
use crate::map::{Outline, Source, Symbol};
use crate::store::Anchor;

const DIGITS: usize = 6;
/// How many rivals an anchor keeps from its own file, and how many from the others. It bounds a
/// row's size.
const MOST_RIVALS: usize = 24;
/// Ends the marks of code that has more rivals than `MOST_RIVALS`.
const TRUNCATED: char = '+';

fn mark(place: &str, parts: &[u32]) -> String {
    let sum = parts.iter().fold(hash::digest(place), |sum, part| hash::mix(sum, (*part).into()));
    hash::hex(sum)[..DIGITS].to_owned()
}

/// `c.py`, `b/c.py` and `a/b/c.py`.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[at + 1..]).chain([path])
}

fn rival_mark(place: &str, outline: &Outline, symbol: Option<&Symbol>, rival: &Profile) -> String {
    match symbol.is_some_and(|symbol| outline.named(&symbol.qualified).count() > 1) {
        true => mark(place, &[rival.owner, rival.name, rival.signature]),
        false => mark(place, &[rival.owner, rival.name]),
    }
}

fn closest(mut marks: Vec<(f32, String)>) -> String {
    marks.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    marks.into_iter().take(MOST_RIVALS).map(|(_, mark)| mark).collect()
}

/// The marks of the rivals in a symbol's own file.
pub fn in_own_file(source: &Source, symbol: &Symbol) -> String {
    let Source { path, outline, .. } = source;
    let ours = Profile::from_outline(path, outline, Some(symbol));
    let marks =
        outline.symbols.iter().filter(|other| other.range != symbol.range).filter_map(|other| {
            let rival = Profile::from_outline(path, outline, Some(other));
            // This is less than `may_become` asks, so no symbol that it would accept is missed.
            let is_close = ours.similarity(other.body, &other.sketch).share >= 0.4;
            let mut marks = match rival.is_declared_like(&ours) {
                true => mark("body", &[other.body as u32]),
                false => rival_mark("", outline, Some(other), &rival),
            };
            // This one still holds when the class is renamed.
            if (rival.name, rival.signature) != (ours.name, ours.signature) {
                marks += &mark("member", &[rival.name, rival.signature]);
            }
            (rival.family == ours.family && (is_close || rival.name == ours.name))
                .then(|| (ours.match_score(&rival), marks))
        });
    closest(marks.collect())
}

/// The marks of the rivals in other files.
pub fn in_other_files<'a>(
    anchor: &Anchor,
    files: impl Iterator<Item = (&'a RepoPath, &'a Outline)>,
) -> String {
    let query = AnchorQuery::new(anchor);
    let mut marks = Vec::new();
    for (path, outline) in files.filter(|(path, _)| **path != anchor.path) {
        for symbol in query.candidates(path, outline) {
            let is_distinct = |ending: &&str| endings(&anchor.path).all(|ours| ours != *ending);
            let whole = format!("/{path}");
            let place = endings(path).find(is_distinct).unwrap_or(&whole);
            let rival = Profile::from_outline(path, outline, symbol);
            marks.push((
                query.profile.match_score(&rival),
                rival_mark(place, outline, symbol, &rival),
            ));
        }
    }
    let truncated = (marks.len() > MOST_RIVALS).then_some(TRUNCATED);
    closest(marks).chars().chain(truncated).collect()
}

pub fn are_truncated(anchor: &Anchor) -> bool {
    anchor.rivals.ends_with(TRUNCATED)
}

/// Whether this code already existed, as something else, when the anchor was made.
pub fn is_rival(anchor: &Anchor, path: &RepoPath, new: &Profile, in_own_file: bool) -> bool {
    let has = |place: &str, parts: &[u32]| {
        let mark = mark(place, parts);
        anchor.rivals.as_bytes().chunks(DIGITS).any(|known| known == mark.as_bytes())
    };
    let whole = format!("/{path}");
    let mut places = endings(path).chain(["", &whole]);
    places.any(|place| {
        has(place, &[new.owner, new.name]) || has(place, &[new.owner, new.name, new.signature])
    }) || has("body", &[new.body.unwrap_or_default() as u32])
        || (in_own_file && has("member", &[new.name, new.signature]))
}
