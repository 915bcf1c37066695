//! The shapes and texts of dirty files, kept once for all the baselines that have them.
//!
//! A baseline's files are divided into groups by their paths. Each group is one file under `local/`,
//! named by the hash of its content. So an edit writes one group again, and a tree of thousands of
//! dirty files still makes few files.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::baseline::{Baseline, DirtyFile, KeptShape};
use super::compare::Shape;
use crate::base::fs::ChecksummedFile;
use crate::base::{RepoPath, Result, hash};
use crate::store::Limit;
use crate::workspace::Context;

const FOLDER: &str = "copies";
const GROUPS: u64 = 32;
/// Beyond this the groups that have been unused for longest are removed. A baseline that loses one
/// still knows which files changed, but not which of their symbols.
const LIMIT: Limit = Limit { files: 600, bytes: 12 << 20 };

/// Each file's path, shape and text.
#[derive(Serialize, Deserialize)]
struct Group(Vec<(RepoPath, Shape, Option<String>)>);

impl ChecksummedFile for Group {
    const LAYOUT: u64 = 1;
    const SURVIVES_COPYING: bool = true;
}

fn file_of(group: u64) -> String {
    format!("{FOLDER}/{}", hash::hex(group))
}

impl Baseline {
    /// The baseline as it should be saved, once its files have been. `in_use` gives the baselines
    /// whose files must stay if there are too many.
    pub fn with_shared_files(
        &self,
        context: &Context,
        in_use: impl FnOnce() -> Vec<Baseline>,
    ) -> Result<Self> {
        let mut saved = self.clone();
        let files =
            saved.dirty.iter_mut().filter_map(|(path, file)| Some((&*path, file.as_mut()?)));
        let inline = files.filter(|(_, file)| matches!(file.shape, KeptShape::Inline(_)));
        let mut has_grown = false;
        for mut members in
            inline.into_group_map_by(|it| hash::digest(&**it.0) % GROUPS).into_values()
        {
            let take = |(path, file): &mut (&RepoPath, &mut DirtyFile)| {
                let KeptShape::Inline(shape) = std::mem::take(&mut file.shape) else { return None };
                Some(((*path).clone(), shape, file.copy.take()))
            };
            let group = Group(members.iter_mut().filter_map(take).collect());
            let id = hash::digest(postcard::to_stdvec(&group).unwrap_or_default());
            if !context.store.touch_local(&file_of(id)) {
                context.store.save_local(&file_of(id), &group)?;
                has_grown = true;
            }
            members.iter_mut().for_each(|(_, file)| file.shape = KeptShape::InGroup(id));
        }
        if has_grown && context.store.is_local_over(FOLDER, LIMIT) {
            let in_use = in_use();
            let ids: FxHashSet<u64> =
                in_use.iter().chain([&saved]).flat_map(Self::groups).collect();
            for id in ids {
                context.store.touch_local(&file_of(id));
            }
            // Some room is made, so that the next baseline need not do this again.
            let limit = Limit { files: LIMIT.files * 3 / 4, bytes: LIMIT.bytes * 3 / 4 };
            context.store.trim_local(FOLDER, limit);
        }
        Ok(saved)
    }

    fn groups(&self) -> impl Iterator<Item = u64> {
        self.dirty.iter().filter_map(|(_, file)| match file.as_ref()?.shape {
            KeptShape::InGroup(id) => Some(id),
            _ => None,
        })
    }
}

impl DirtyFile {
    /// Its shape and its text, as far as they are known.
    pub(super) fn load(
        &self,
        context: &Context,
        path: &RepoPath,
    ) -> (Option<Shape>, Option<String>) {
        match &self.shape {
            KeptShape::Unknown => (None, self.copy.clone()),
            KeptShape::Inline(shape) => (Some(shape.clone()), self.copy.clone()),
            KeptShape::InGroup(id) => {
                let files = context.store.load_local(&file_of(*id)).map(|Group(files)| files);
                let file = files.into_iter().flatten().find(|(known, ..)| known == path);
                file.map_or((None, None), |(_, shape, text)| (Some(shape), text))
            }
        }
    }
}
