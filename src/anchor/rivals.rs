//! The look-alikes and namesakes that exist when an anchor is made. None of them is ever its
//! successor, and the anchor itself must say so where there is no git to ask.
//!
//! Each is stored as a mark: a hash of as little of its address as tells it from the original, so
//! that it is still known after its folder has moved.

use super::profile::{Profile, Sought};
use crate::base::{RepoPath, hash};
use crate::map::{Outline, Source, Symbol};
use crate::store::Anchor;

const DIGITS: usize = 6;
/// For the anchor's own file and for the others each, the closest first. It bounds a row's size.
const MOST: usize = 24;
/// Ends the marks of code so common that they do not list all of its look-alikes.
const CROWDED: char = '+';

fn mark(place: &str, parts: &[u32]) -> String {
    let sum = parts.iter().fold(hash::of(place), |sum, part| hash::mix(sum, (*part).into()));
    hash::hex(sum)[..DIGITS].to_owned()
}

/// `c.py`, `b/c.py` and `a/b/c.py`.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[at + 1..]).chain([path])
}

fn address(place: &str, outline: &Outline, symbol: Option<&Symbol>, rival: &Profile) -> String {
    match symbol.is_some_and(|symbol| outline.named(&symbol.qualified).count() > 1) {
        true => mark(place, &[rival.owner, rival.name, rival.signature]),
        false => mark(place, &[rival.owner, rival.name]),
    }
}

fn closest(mut marks: Vec<(f32, String)>) -> String {
    marks.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    marks.into_iter().take(MOST).map(|(_, mark)| mark).collect()
}

/// The marks of the rivals in a symbol's own file.
pub fn beside(source: &Source, symbol: &Symbol) -> String {
    let Source { path, outline, .. } = source;
    let ours = Profile::of(path, outline, Some(symbol));
    let marks =
        outline.symbols.iter().filter(|other| other.range != symbol.range).filter_map(|other| {
            let rival = Profile::of(path, outline, Some(other));
            // Below what `may_become` asks of another name in the same file.
            let is_close = ours.likeness(other.body, &other.sketch).share >= 0.4;
            let mut marks = match rival.is_declared_like(&ours) {
                true => mark("body", &[other.body as u32]),
                false => address("", outline, Some(other), &rival),
            };
            // This one still holds when the class is renamed.
            if (rival.name, rival.signature) != (ours.name, ours.signature) {
                marks += &mark("member", &[rival.name, rival.signature]);
            }
            (rival.family == ours.family && (is_close || rival.name == ours.name))
                .then(|| (ours.fit(&rival), marks))
        });
    closest(marks.collect())
}

/// The marks of the rivals in other files.
pub fn elsewhere<'a>(
    anchor: &Anchor,
    files: impl Iterator<Item = (&'a RepoPath, &'a Outline)>,
) -> String {
    let sought = Sought::new(anchor);
    let mut marks = Vec::new();
    for (path, outline) in files.filter(|(path, _)| **path != anchor.path) {
        for symbol in sought.candidates(path, outline) {
            let is_telling = |ending: &&str| endings(&anchor.path).all(|ours| ours != *ending);
            let whole = format!("/{path}");
            let place = endings(path).find(is_telling).unwrap_or(&whole);
            let rival = Profile::of(path, outline, symbol);
            marks.push((sought.profile.fit(&rival), address(place, outline, symbol, &rival)));
        }
    }
    let crowded = (marks.len() > MOST).then_some(CROWDED);
    closest(marks).chars().chain(crowded).collect()
}

pub fn is_crowded(anchor: &Anchor) -> bool {
    anchor.rivals.ends_with(CROWDED)
}

/// Whether this code was there, as something else, when the anchor was made.
pub fn include(anchor: &Anchor, path: &RepoPath, new: &Profile, at_home: bool) -> bool {
    let has = |place: &str, parts: &[u32]| {
        let mark = mark(place, parts);
        anchor.rivals.as_bytes().chunks(DIGITS).any(|known| known == mark.as_bytes())
    };
    let whole = format!("/{path}");
    let mut places = endings(path).chain(["", &whole]);
    places.any(|place| {
        has(place, &[new.owner, new.name]) || has(place, &[new.owner, new.name, new.signature])
    }) || has("body", &[new.body.unwrap_or_default() as u32])
        || (at_home && has("member", &[new.name, new.signature]))
}
