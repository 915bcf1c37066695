//! The history of each open file, read in the background, because git may take a second over it.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::editor::Message;
use super::project::Project;
use crate::base::{RepoPath, locked};
use crate::changes::history::History;
use crate::workspace::Context;

/// How long the first request for a file waits. Most histories are there by then.
const PATIENCE: Duration = Duration::from_millis(150);
const MOST_FILES: usize = 64;

#[derive(Default)]
pub struct Histories {
    files: Mutex<FxHashMap<RepoPath, Slot>>,
    arrived: Condvar,
}

#[derive(Default)]
struct Slot {
    /// After a commit the earlier history is shown until the new one is read.
    known: Option<Arc<History>>,
    is_being_read: bool,
}

impl Histories {
    pub fn of(project: &Arc<Project>, context: &Context, path: &RepoPath) -> Option<Arc<History>> {
        let head = context.head().commit.as_ref()?;
        let mut files = locked(&project.histories.files);
        if files.len() > MOST_FILES {
            files.retain(|_, slot| slot.is_being_read);
        }
        let slot = files.entry(path.clone()).or_default();
        if slot.is_being_read || slot.known.as_ref().is_some_and(|known| known.head == *head) {
            return slot.known.clone();
        }
        slot.is_being_read = true;
        let (owner, file) = (project.clone(), path.clone());
        std::thread::spawn(move || Self::read(&owner, file));
        let waiting = |files: &mut FxHashMap<RepoPath, Slot>| {
            files.get(path).is_some_and(|slot| slot.is_being_read)
        };
        let (files, _) =
            project.histories.arrived.wait_timeout_while(files, PATIENCE, waiting).ok()?;
        files.get(path)?.known.clone()
    }

    fn read(project: &Project, path: RepoPath) {
        let known = project
            .glance(Default::default())
            .ok()
            .map(|context| Arc::new(History::of(&context, &path)));
        let has_revert = known.as_ref().is_some_and(|history| history.has_revert());
        locked(&project.histories.files).insert(path, Slot { known, is_being_read: false });
        project.histories.arrived.notify_all();
        if has_revert {
            project.editor.send(Message::RefreshLenses);
        }
    }
}
