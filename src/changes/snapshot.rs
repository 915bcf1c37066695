//! The code at the start of a run, kept in memory so that the run can be recorded against it after
//! someone has gone on editing.

use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools};

use super::Baseline;
use crate::base::git::{Git, Head};
use crate::base::platform::Stamp;
use crate::base::{RepoPath, Result, Time, hash};
use crate::map::{EarlierCode, Map, Role, Source};
use crate::workspace::Context;

/// The work tree at one moment. Taking one writes nothing but the caches.
pub struct Snapshot {
    pub head: Head,
    map: Arc<Map>,
    baseline: Baseline,
}

/// How today's code stands to a snapshot.
pub enum Edits {
    None,
    /// With all that is needed to see the code as it was.
    Known(EarlierCode),
    /// Too much was uncommitted for its text to have been kept.
    Unknown,
}

impl Snapshot {
    /// `None` if code has changed after `time`, so that the moment has been missed.
    pub fn take(context: &Context, time: Time) -> Result<Option<Self>> {
        let baseline = Baseline::take(context)?;
        let is_missed = has_changed_since(context, time)?;
        let map = context.code.map()?.clone();
        Ok((!is_missed).then(|| Self { head: context.head().clone(), map, baseline }))
    }

    /// Equal for snapshots of the same code.
    pub fn digest(&self) -> u64 {
        code_digest(&self.map)
    }

    pub fn edits(&self, now: &Context) -> Result<Edits> {
        let is_code = |path: &&RepoPath| Role::from_path(path).is_code();
        let files =
            self.map.files.iter().merge_join_by(&now.code.map()?.files, |a, b| a.path.cmp(&b.path));
        let differing = files.filter_map(|pair| match pair {
            EitherOrBoth::Both(then, now)
                if then.version().same_as(now.version()) == Some(true) =>
            {
                None
            }
            EitherOrBoth::Both(file, _) | EitherOrBoth::Left(file) | EitherOrBoth::Right(file) => {
                Some(&file.path)
            }
        });
        let edited = differing.filter(is_code).collect_vec();
        if edited.is_empty() {
            return Ok(Edits::None);
        }
        let (dirty, clean): (Vec<_>, Vec<_>) = edited.into_iter().partition(|path| {
            self.baseline.dirty_file(path).is_some() || self.map.file(path).is_none()
        });
        let mut earlier = EarlierCode::new(self.map.clone(), self.baseline.dirty_paths());
        for path in dirty {
            let source = match self.baseline.dirty_file(path).flatten().map(|file| &file.copy) {
                Some(Some(text)) => Some(Source::parse(path.clone(), text.as_str().into())),
                Some(None) => return Ok(Edits::Unknown),
                None => None,
            };
            earlier.sources.insert(path.clone(), source.map(Arc::new));
        }
        if let Some((git, commit)) = now.root.git.as_ref().zip(self.head.commit.as_deref()) {
            let names = clean.iter().map(|path| Git::file_at(commit, path)).collect_vec();
            for (path, blob) in clean.into_iter().zip(git.blobs(&names)?) {
                let source = blob.map(|blob| Arc::new(Source::from_bytes(path.clone(), &blob)));
                earlier.sources.insert(path.clone(), source);
            }
        }
        Ok(Edits::Known(earlier))
    }
}

/// Equal for maps of the same code, whatever other files they have.
pub fn code_digest(map: &Map) -> u64 {
    let code = map.files.iter().filter(|file| Role::from_path(&file.path).is_code());
    code.fold(0, |sum, file| hash::mix(hash::chain(sum, &*file.path), file.content.unwrap_or(0)))
}

/// Whether any file of code was written after a time of the system's clock.
pub fn has_changed_since(context: &Context, time: Time) -> Result<bool> {
    Ok(context.code.map()?.files.iter().any(|file| {
        // The map keeps no stamp for a file that had only just changed.
        let stamp = match file.stamp == Stamp::default() {
            true => file.path.stamp(&context.root.path).unwrap_or_default(),
            false => file.stamp,
        };
        stamp.changed() > time && Role::from_path(&file.path).is_code()
    }))
}
