//! Copying one file from one store to another, redacted, without losing what the other holds.

use std::path::Path;
use std::time::Instant;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::{IoContext, Result, fs, hash, redact};
use crate::store::fields::{parse_line, row_ids};
use crate::store::layout::{OUTBOX, SHARED_IDS};
use crate::store::location::StoreLocation;
use crate::store::python::secrets::hide_slugged_secrets;
use crate::store::{encode, log};

/// How many lines are appended at a time. A process that is ended keeps what it has appended.
const LINES_IN_A_STEP: usize = 2048;

/// A log gains the lines that it lacks, and any other file is replaced by a newer one. The caller
/// holds the lock of `to`. Returns `false` if it stopped at the deadline.
pub fn copy_file(
    (from, from_path): (&StoreLocation, &str),
    (to, to_path): (&StoreLocation, &str),
    deadline: Option<Instant>,
) -> Result<bool> {
    let Some(source) = from.existing(from_path).filter(|path| path.is_file()) else {
        return Ok(true);
    };
    let target = to.create_parents(to_path)?;
    if to_path.ends_with(".jsonl") {
        return add_missing_lines(&source, &target, redacted_rows, Wanted::All, deadline);
    }
    if [OUTBOX, SHARED_IDS].contains(&to_path) {
        let as_it_is = |line: &[u8]| format!("{}\n", String::from_utf8_lossy(line));
        return add_missing_lines(&source, &target, as_it_is, Wanted::All, deadline);
    }
    if fs::age(&target).is_some_and(|age| fs::age(&source).is_some_and(|other| age < other)) {
        return Ok(true);
    }
    let json = from.read_json(from_path).map(|mut value| {
        redact::json(&mut value);
        format!("{value:#}\n")
    });
    let content = json.or_else(|| Some(redact::text(&fs::read_text(&source)?).into_owned()));
    if let Some(content) = content.filter(|it| fs::read_text(&target).as_ref() != Some(it)) {
        fs::replace(&target, content.as_bytes())?;
    }
    Ok(true)
}

/// The same for only those rows of a log that `to` has in another form.
pub fn copy_edited_rows(from: &StoreLocation, to: &StoreLocation, path: &str) -> Result<()> {
    let Some((source, target)) = from.existing(path).zip(to.existing(path)) else { return Ok(()) };
    if path.ends_with(".jsonl") {
        add_missing_lines(&source, &target, redacted_rows, Wanted::Edited, None)?;
    }
    Ok(())
}

#[derive(PartialEq)]
enum Wanted {
    All,
    Edited,
}

/// `convert` gives the lines to write for one line of the source.
fn add_missing_lines(
    source: &Path,
    target: &Path,
    convert: fn(&[u8]) -> String,
    wanted: Wanted,
    deadline: Option<Instant>,
) -> Result<bool> {
    let (mut known, mut known_ids) = (FxHashSet::default(), FxHashSet::default());
    if target.exists() {
        for line in fs::read_lines(target).cannot("read", target)? {
            let line = line.cannot("read", target)?;
            known.insert(digest(&line));
            known_ids.extend(id_of(&line));
        }
    }
    let mut edited: FxHashMap<u64, FxHashSet<u64>> = FxHashMap::default();
    let mut is_whole = true;
    let mut lines = fs::read_lines(source).cannot("read", source)?.peekable();
    while is_whole && lines.peek().is_some() {
        let is_missing = |line: &std::io::Result<Vec<u8>>| {
            let Ok(line) = line else { return true };
            !known.contains(&digest(line))
                && (wanted == Wanted::All || id_of(line).is_some_and(|id| known_ids.contains(&id)))
        };
        let missing = lines.by_ref().filter(is_missing).take(LINES_IN_A_STEP);
        let missing: Vec<Vec<u8>> = missing.collect::<Result<_, _>>().cannot("read", source)?;
        let converted: Vec<String> =
            missing.par_iter().with_min_len(256).map(|line| convert(line.trim_ascii())).collect();
        let converted = converted.iter().flat_map(|lines| lines.split_inclusive('\n'));
        let new: String = converted.filter(|line| known.insert(digest(line.as_bytes()))).collect();
        if !new.is_empty() {
            log::append(target, &new)?;
            is_whole = lines.peek().is_none() || deadline.is_none_or(|at| Instant::now() < at);
        }
        for line in new.lines().map(str::as_bytes) {
            if let Some(id) = id_of(line).filter(|id| known_ids.contains(id)) {
                edited.entry(id).or_default().insert(digest(line));
            }
        }
    }
    if !edited.is_empty() {
        remove_old_versions(source, target, edited)?;
    }
    Ok(is_whole)
}

/// A row that a person has edited in place takes the place of its copy. `versions` has the hashes
/// of the new lines for each such row's id.
fn remove_old_versions(
    source: &Path,
    target: &Path,
    mut versions: FxHashMap<u64, FxHashSet<u64>>,
) -> Result<()> {
    for line in fs::read_whole(source).cannot("read", source)?.split(|byte| *byte == b'\n') {
        if let Some(current) = id_of(line).and_then(|id| versions.get_mut(&id)) {
            current.insert(digest(line));
        }
    }
    let is_current = |line: &&[u8]| {
        let current = id_of(line).and_then(|id| versions.get(&id));
        current.is_none_or(|current| current.contains(&digest(line)))
    };
    let old = fs::read_whole(target).cannot("read", target)?;
    let kept = Vec::from_iter(old.split_inclusive(|byte| *byte == b'\n').filter(is_current));
    fs::replace(target, &kept.concat())
}

fn digest(line: &[u8]) -> u64 {
    hash::digest(line.trim_ascii())
}

fn id_of(line: &[u8]) -> Option<u64> {
    row_ids(line).next().map(hash::digest)
}

/// A line that needs no change keeps its bytes, so that it is known again without being parsed.
fn redacted_rows(line: &[u8]) -> String {
    let parsed = parse_line(line);
    let is_alone = parsed.objects.len() == 1 && parsed.problem.is_none();
    let convert = |mut object| {
        let had_secret = !redact::findings(&mut object).is_empty();
        let had_slugs = hide_slugged_secrets(&mut object);
        match std::str::from_utf8(line) {
            Ok(line) if is_alone && !had_secret && !had_slugs => {
                format!("{}\n", line.trim_start_matches('\u{feff}'))
            }
            _ => encode::json_line(object),
        }
    };
    parsed.objects.into_iter().map(convert).collect()
}
