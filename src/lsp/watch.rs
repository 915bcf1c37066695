//! Watches folders for changes, and wakes the threads of `background.rs`.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use notify::event::{EventKind, ModifyKind};
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use rustc_hash::FxHashSet;

use crate::base::locked;

/// Changes come in bursts. One is over after this long without a change, or after `LONGEST_BURST`.
pub const QUIET: Duration = Duration::from_millis(30);
const LONGEST_BURST: Duration = Duration::from_millis(300);

/// Why a thread is woken. Each reason needs more to be sent to the editor than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wake {
    /// Something on the disk may have changed.
    Changed,
    /// An open document has been edited.
    Edited,
    /// The editor's settings have changed.
    Configured,
}

/// The watches of a project. Dropping them ends its threads.
pub struct Watchers {
    pub store: Arc<FolderWatch>,
    pub files: Arc<FolderWatch>,
    /// Only held, to keep its thread alive.
    pub _reports: Arc<FolderWatch>,
}

/// Watches a set of folders without recursion, so that an ignored folder costs nothing.
pub struct FolderWatch {
    /// `None` when the system has refused a watch. Changes are then polled for.
    watcher: Mutex<Option<RecommendedWatcher>>,
    watched: Arc<Mutex<FxHashSet<PathBuf>>>,
    pub wake: Sender<Wake>,
}

impl Watchers {
    pub fn document_changed(&self) {
        let _ = self.store.wake.send(Wake::Edited);
    }

    pub fn settings_changed(&self) {
        let _ = self.store.wake.send(Wake::Configured);
    }

    /// Returns once the event of every earlier change to a file has been handled. The loop that
    /// reads events also serves calls to the watcher, so after two calls it has made a full round.
    pub fn catch_up(&self) {
        if let Some(watcher) = locked(&self.files.watcher).as_mut() {
            for _ in 0..2 {
                let _ = watcher.configure(notify::Config::default());
            }
        }
    }
}

impl FolderWatch {
    /// The receiver gets a `Wake` for each event with a path that `matters`.
    pub fn new(matters: impl Fn(&Path) -> bool + Send + 'static) -> (Arc<Self>, Receiver<Wake>) {
        let (wake, wakes) = channel();
        let watched: Arc<Mutex<FxHashSet<PathBuf>>> = Arc::default();
        let sender = wake.clone();
        let folders = watched.clone();
        let on_event = move |event: notify::Result<notify::Event>| {
            if changed_paths(event, &folders).iter().any(|path| matters(path)) {
                let _ = sender.send(Wake::Changed);
            }
        };
        let must_poll = std::env::var_os("AICTX_POLL").is_some();
        let watcher = if must_poll { None } else { notify::recommended_watcher(on_event).ok() };
        (Arc::new(Self { watcher: Mutex::new(watcher), watched, wake }), wakes)
    }

    /// Watches the folders that exist and are not watched yet, and says whether there were any.
    pub fn add(&self, folders: impl Iterator<Item = PathBuf>) -> bool {
        let mut added = false;
        for folder in folders.filter(|folder| !locked(&self.watched).contains(folder)) {
            let mut held = locked(&self.watcher);
            let Some(watcher) = held.as_mut() else { return false };
            match watcher.watch(&folder, RecursiveMode::NonRecursive) {
                Ok(()) => added |= locked(&self.watched).insert(folder),
                Err(notify::Error { kind: notify::ErrorKind::MaxFilesWatch, .. }) => {
                    tracing::warn!("the system has no more file watches; polling instead");
                    *held = None;
                }
                Err(_) => {}
            }
        }
        added
    }

    pub fn is_polling(&self) -> bool {
        locked(&self.watcher).is_none()
    }
}

/// The paths that an event may have changed. The folders that need a new watch leave `watched`.
fn changed_paths(
    event: notify::Result<notify::Event>,
    watched: &Mutex<FxHashSet<PathBuf>>,
) -> Vec<PathBuf> {
    let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
        // Events were lost, so anything may have changed.
        return locked(watched).drain().collect();
    };
    if event.kind.is_access() {
        return Vec::new();
    }
    // A watch moves or ends with its folder, so a new folder of the same name needs a new one.
    if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))) {
        let mut watched = locked(watched);
        let gone: Vec<_> = event.paths.iter().filter(|path| watched.contains(*path)).collect();
        for path in gone {
            watched.retain(|folder| !folder.starts_with(path));
        }
    }
    event.paths
}

/// Waits for a burst of wakes to end, or for the `poll` interval to pass, and returns the greatest
/// reason. `None` means that the project has been closed.
pub fn wait(wakes: &Receiver<Wake>, poll: Option<Duration>) -> Option<Wake> {
    let mut greatest = match wakes.recv_timeout(poll.unwrap_or(Duration::MAX)) {
        Ok(wake) => wake,
        Err(RecvTimeoutError::Timeout) => Wake::Changed,
        Err(RecvTimeoutError::Disconnected) => return None,
    };
    let start = Instant::now();
    while start.elapsed() < LONGEST_BURST
        && let Ok(wake) = wakes.recv_timeout(QUIET)
    {
        greatest = greatest.max(wake);
    }
    Some(greatest)
}
