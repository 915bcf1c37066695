//! Finds the records at a place in the code.

use std::cmp::Reverse;

use itertools::Itertools;

use super::FileMemory;
use crate::base::{RepoPath, Result, fs, words};
use crate::map::{Outline, Symbol};
use crate::store::{Anchor, Key, Kind, Record, Status};
use crate::workspace::Context;

/// A hook must be fast, so it looks at this many of the newest open problems, and as many decisions.
const MOST_RECENT: usize = 32;
/// It also looks at this many of the newest records that were made in the file itself.
const MOST_IN_FILE: usize = 512;

/// The records of a file, or of the symbol on a one-based line and of the symbols around it. A line
/// outside every symbol has the records of the file as a whole.
pub fn at_place(context: &Context, path: &RepoPath, line: Option<u32>) -> Result<Vec<Key>> {
    let Some(line) = line else {
        let memory = FileMemory::load(context, path)?;
        let spots = memory.spots(context);
        let placed = spots
            .iter()
            .flat_map(|spot| &spot.records)
            .sorted_by_key(|at| (!at.today.is_open(), Reverse(at.record.last_seen)));
        let all = placed.map(|at| at.record).chain(memory.lost(context));
        return Ok(all.map(Record::key).unique().collect());
    };
    let outline = context.code.outline(path).unwrap_or_default();
    at_symbol(context, path, &outline, outline.at_line(line))
}

/// The records of a symbol of an outline, of the symbols around it, and of the file as a whole.
pub fn at_symbol(
    context: &Context,
    path: &RepoPath,
    outline: &Outline,
    symbol: Option<&Symbol>,
) -> Result<Vec<Key>> {
    let memory = FileMemory::load(context, path)?;
    let mut spots = memory.spots(context);
    let enclosing = std::iter::successors(symbol, |inner| Some(&outline.symbols[inner.parent?]));
    let whole_file = 0..0;
    let mut names: Vec<_> = enclosing.map(|symbol| symbol.name_range.clone()).collect();
    names.push(whole_file);
    spots.retain(|spot| names.contains(&spot.name_range));
    let innermost_first = spots.iter().rev().flat_map(|spot| &spot.records);
    Ok(innermost_first.map(|at| at.record.key()).unique().collect())
}

/// The open problems, decisions and attempts that may be in a file. This is for a hook, so it does not
/// use the map. Of the records that were made in another file, it finds the recent ones whose
/// symbol has moved here under the same name.
pub fn problems_and_decisions_near(context: &Context, path: &RepoPath) -> Result<Vec<Record>> {
    let (mut own, mut recent) = context.read(|store| {
        let mut recent = store.newest(None, Some(Status::Open), MOST_RECENT)?;
        recent.extend(store.newest(Some(Kind::Decision), None, MOST_RECENT)?);
        let own = store.anchored_at(path, MOST_IN_FILE)?;
        Ok((store.records(own)?, store.records(recent)?))
    })?;
    own.retain(|record| {
        record.status == Some(Status::Open)
            || record.latest.kind == Kind::Decision
            || !record.attempts.is_empty()
    });
    let read = |path: &RepoPath| fs::read_text(&context.on_disk(path)?);
    let here = read(path).unwrap_or_default();
    let may_have_moved_here = |anchor: &Anchor| {
        let name = anchor.symbol.as_deref().and_then(|name| words::names(name).last());
        let Some(name) = name else {
            return anchor.path.name() == path.name() && context.on_disk(&anchor.path).is_none();
        };
        here.contains(name)
            && !read(&anchor.path).is_some_and(|there| there.contains(&anchor.signature))
    };
    recent.retain(|record| {
        !own.contains(record) && record.latest.anchors.iter().any(may_have_moved_here)
    });
    own.append(&mut recent);
    own.retain(|record| !record.is_superseded());
    Ok(own)
}
