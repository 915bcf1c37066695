//! `import`: the records that hooks would have left, from the transcripts of past conversations.
//!
//! The code of that time is gone, so a record is made only for a change that can be found in git's
//! history or in today's files. Start at [`Import::gather`].
//!
//! - `sources`: finds the transcripts, and maps their paths to this repository.
//! - `replay`: follows one conversation through its tasks, failures and corrections.
//! - `landing`: finds the version of a file that first had an edit.
//! - `records`: makes the rows of a strategy, a fixed failure or an attempt.
//! - `title`: whether a prompt says enough to stand as the title of its work.

mod landing;
mod records;
mod replay;
mod sources;
mod title;

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::landing::Landings;
pub use self::records::{Found, FoundKind};
use self::replay::{Findings, Replay};
pub use self::sources::has_transcripts;
use self::sources::{Checkout, Source};
use crate::base::{ErrorKind, Result};
use crate::store::{Body, OccurrenceSource, Row, VerdictKind};
use crate::transcript;
use crate::work::known_commands::KnownCommands;
use crate::workspace::Context;

/// So many lines that were written in another folder, and that this repository has, show it to be a
/// clone of this one. If it also has this one's name, one line does.
const LINES_OF_A_CLONE: usize = 20;
/// Hooks that were running would have recorded the same within this time.
const SAME_EVENT_MS: u64 = 6 * 3_600_000;

/// What the transcripts hold that is not on record.
#[derive(Default)]
pub struct Import {
    /// How many transcripts are of this repository, and how many of others.
    pub transcripts: usize,
    pub of_other_repositories: usize,
    pub unreadable_rows: usize,
    /// The oldest first.
    pub new: Vec<Found>,
    /// How many records were there already, or have been forgotten.
    pub known: usize,
    pub commands: KnownCommands,
    /// Why some files could not be read.
    pub warnings: Vec<String>,
    /// The ids of the records that have been found so far.
    seen: FxHashSet<String>,
}

impl Import {
    /// Reads the transcripts under `from`, or else those in the user's home. It stores nothing.
    pub fn gather(context: &Context, from: Option<&Path>) -> Result<Self> {
        let mut import = Self::default();
        let sources = sources::find(context, from, &mut import.warnings)?;
        let landings = Landings::new(context);
        let by_checkout = sources.iter().enumerate().into_group_map_by(|(_, it)| &it.checkout);
        for (checkout, sources) in by_checkout.into_iter().sorted_by_key(|(_, it)| it[0].0) {
            let mut findings = Findings::default();
            for (_, source) in &sources {
                context.control.check()?;
                import.replay(&landings, source, &mut findings)?;
            }
            import.add(context, checkout, sources.len(), findings)?;
        }
        import.new.sort_by_key(|found| found.rows[0].time);
        Ok(import)
    }

    fn replay(
        &mut self,
        landings: &Landings,
        source: &Source,
        findings: &mut Findings,
    ) -> Result<()> {
        let mut replay = Replay::new(landings, &source.checkout, findings);
        match transcript::read(&source.path, |entry| replay.add(entry)) {
            Ok(unreadable) => self.unreadable_rows += unreadable,
            Err(error) if error.kind == ErrorKind::Io => self.warnings.push(error.message),
            Err(error) => return Err(error),
        }
        replay.finish();
        Ok(())
    }

    fn add(
        &mut self,
        context: &Context,
        checkout: &Checkout,
        count: usize,
        findings: Findings,
    ) -> Result<()> {
        let needed = match checkout {
            Checkout { is_here: true, .. } => 0,
            Checkout { has_our_name: true, .. } => 1,
            _ => LINES_OF_A_CLONE,
        };
        if findings.landed_lines.len() < needed {
            self.of_other_repositories += count;
            return Ok(());
        }
        self.transcripts += count;
        self.commands.merge(findings.commands);
        for found in findings.records {
            // A conversation that was resumed or forked repeats its rows in a new file.
            if !self.seen.insert(found.rows[0].record.clone()) {
                continue;
            }
            match is_on_record(context, &found)? {
                true => self.known += 1,
                false => self.new.push(found),
            }
        }
        Ok(())
    }

    /// Like a hook's, these rows stay out of git until a `finalize` shares them.
    pub fn save(&self, context: &Context) -> Result<()> {
        let worktree = context.store.worktree_id()?;
        let mut rows = Vec::new();
        for found in &self.new {
            rows.extend(found.rows.iter().cloned().update(|row| {
                if let (Body::Occurrence(occurrence), true) = (&mut row.body, found.is_from_here) {
                    occurrence.origin.worktree = worktree.clone();
                }
            }));
        }
        context.store.append_unshared(&rows)?;
        KnownCommands::add(context, self.commands.clone())
    }
}

/// Whether an earlier import has stored a record, someone has forgotten it, or a hook saw the same event.
fn is_on_record(context: &Context, found: &Found) -> Result<bool> {
    let new = &found.rows[0];
    let is_it = |row: &Row| match &row.body {
        Body::Verdict(verdict) => verdict.kind == VerdictKind::Forgotten,
        Body::Occurrence(it) if it.source == OccurrenceSource::Import => true,
        _ => row.time.0.abs_diff(new.time.0) < SAME_EVENT_MS,
    };
    let rows =
        context.read(|store| Ok([store.rows(&new.record)?, store.rows(&found.id_by_hooks)?]))?;
    Ok(rows.iter().flatten().any(is_it))
}
