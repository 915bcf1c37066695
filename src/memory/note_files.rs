//! Keeps a note on record for each entry of the Markdown files under `.aictx/memory/source/`, where
//! users of the Python tool write theirs. The files are only read.
//!
//! A note's id is a hash of its entry. So an edit forgets one note and adds another, and a note that
//! the user has forgotten stays so until its entry changes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ignore::WalkBuilder;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::add::anchor_to;
use super::note_text::{self, Entry};
use crate::base::fs::ChecksummedFile;
use crate::base::platform::Stamp;
use crate::base::{Result, Time, fs, hash, limits, path, redact, store_dir, text, words};
use crate::failures::verdict;
use crate::store::{Body, Kind, Occurrence, OccurrenceSource, Reader, Row, Verdict, VerdictKind};
use crate::workspace::Context;

const FOLDER: &str = "memory/source";
const STATE: &str = "note-files";
/// The Python tool reads no notes from files of these names.
const SKIPPED: [&str; 3] = ["README.md", "protocol.md", "change_journal.md"];
const MOST_FILES: usize = 500;
const MOST_NOTES: usize = 2000;
const NOTE_BYTES: usize = 4000;
/// A reader does not wait longer for another process that is doing the same.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// The files at the last look, and the ids of their notes.
#[derive(Default, Serialize, Deserialize)]
struct Known {
    stamps: Vec<(u64, Option<Stamp>)>,
    ids: Vec<String>,
}

impl ChecksummedFile for Known {
    const LAYOUT: u64 = 1;
    const SURVIVES_COPYING: bool = true;
}

/// Brings the notes up to date if a file has changed. An error is only logged, since the other
/// records can be read without this.
pub fn follow(context: &Context) {
    let files = files(context);
    let stamp = |file: &PathBuf| (hash::digest(path::slashed(file)), Stamp::read(file));
    let stamps = files.iter().map(stamp).collect_vec();
    let known: Known = context.store.load_local(STATE).unwrap_or_default();
    if known.stamps != stamps
        && let Err(error) = update(context, &files, stamps)
    {
        tracing::debug!("the notes under {FOLDER} were not read: {error}");
    }
}

/// No symbolic link is followed, since one could come through git and lead anywhere.
fn files(context: &Context) -> Vec<PathBuf> {
    let folder = store_dir::existing(&context.root.path, FOLDER);
    let Some(folder) = folder.filter(|_| !context.root.is_home()) else { return Vec::new() };
    let walk = WalkBuilder::new(folder).standard_filters(false).sort_by_file_name(Ord::cmp).build();
    let is_notes = |entry: &ignore::DirEntry| {
        entry.file_type().is_some_and(|kind| kind.is_file())
            && entry.path().extension().is_some_and(|extension| extension == "md")
            && !SKIPPED.iter().any(|name| entry.file_name() == *name)
    };
    walk.flatten().filter(is_notes).map(ignore::DirEntry::into_path).take(MOST_FILES).collect()
}

fn update(context: &Context, files: &[PathBuf], stamps: Vec<(u64, Option<Stamp>)>) -> Result<()> {
    let _lock = context.store.lock_local(STATE, LONGEST_WAIT)?;
    let known: Option<Known> = context.store.load_local(STATE);
    let (is_first_look, known) = (known.is_none(), known.unwrap_or_default());
    let mut is_all_read = true;
    let mut ids = Vec::new();
    let mut rows = Vec::new();
    for file in files {
        let bytes = fs::read_if_present(file, limits::SOURCE_FILE);
        is_all_read &= bytes.is_ok();
        let Ok(Some(bytes)) = bytes else { continue };
        // Text that was pasted from a web page has no-break spaces after its bullets.
        let source = text::printable(&text::decode_any(&bytes)).replace('\u{a0}', " ");
        let (entries, tags) = note_text::parse(&source);
        let name = path::shown_from(&store_dir::path(&context.root.path, FOLDER), file);
        for entry in entries.into_iter().take(MOST_NOTES - ids.len()) {
            let mut note = note(entry, &name, &tags);
            let id = Kind::Note.id(&hash::id_of(&[&note.summary, &note.detail]));
            if ids.contains(&id) {
                continue;
            }
            // At a first look, a note that has rows and no record is one that the user has forgotten.
            let is_new = |store: &Reader| {
                Ok(if is_first_look {
                    store.rows(&id)?.is_empty()
                } else {
                    store.by_id(&id)?.is_none()
                })
            };
            if !known.ids.contains(&id) && context.read(is_new)? {
                anchor_to_named_files(context, &mut note);
                note.origin.worktree = context.store.worktree_id()?;
                let body = Body::Occurrence(note.into());
                rows.push(Row::new(id.clone(), written(context, file), body));
            }
            ids.push(id);
        }
    }
    if !is_all_read {
        ids = ids.iter().chain(&known.ids).unique().cloned().collect();
    }
    for id in known.ids.iter().filter(|id| !ids.contains(id)) {
        let Some(record) = context.read(|store| store.by_id(id))? else { continue };
        let covers = verdict::row_ids(context, &record, |occurrences| occurrences.all.clone())?;
        rows.extend(verdict::rows(context, &record, covers, &Verdict::new(VerdictKind::Forgotten)));
    }
    // Git does not share these files, so it must not share their copies.
    context.store.append_private(&rows)?;
    context.store.save_local(STATE, &Known { stamps, ids })
}

fn note(entry: Entry, file: &str, tags: &str) -> Occurrence {
    let tags = (!tags.is_empty()).then(|| format!("[{tags}]"));
    let parts = [entry.heading].into_iter().chain(tags).chain([format!("({file})")]);
    let clean = |text: &str| text::cut(&redact::text(text.trim()), NOTE_BYTES);
    Occurrence {
        kind: Kind::Note,
        summary: clean(&entry.text),
        detail: clean(&parts.format(" ").to_string()),
        source: OccurrenceSource::NoteFile,
        ..Occurrence::default()
    }
}

fn anchor_to_named_files(context: &Context, note: &mut Occurrence) {
    let words = note.summary.split(|c| !words::is_name_char(c) && !"./-@+".contains(c));
    let words = words.map(|word| word.trim_end_matches('.')).filter(|word| word.contains('.'));
    let paths = words.filter_map(|word| context.root.locate(&context.root.path, word));
    let files = paths.filter(|path| context.exists(path)).unique().collect();
    anchor_to(context, note, None, None, files);
}

/// A note is as old as its file was when the note was first read.
fn written(context: &Context, file: &Path) -> Time {
    let modified = file.metadata().and_then(|found| found.modified());
    modified.map_or(context.now, Time::from_system).min(context.now)
}
