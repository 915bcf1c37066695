//! Watches folders for changes, and wakes the threads of `background.rs`.
//!
//! A project has one watcher, and each thread listens to a set of folders. On Linux each folder is
//! watched alone, so that an ignored one costs nothing. On macOS that would be slow, and on Windows it
//! would keep folders from being renamed, so there one watch covers the repository.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use notify::event::{EventKind, ModifyKind};
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;

use crate::base::{locked, platform};

/// Changes come in bursts. One is over after this long without a change, or after `LONGEST_BURST`.
pub const QUIET: Duration = Duration::from_millis(30);
const LONGEST_BURST: Duration = Duration::from_millis(300);
/// The watch of a tree can lose events unannounced, so it is polled too, this many times less often.
const RARE_POLL: u32 = 10;

/// Why a thread is woken. Each reason needs more to be sent to the editor than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wake {
    /// Nothing was reported, and it is time to look.
    Poll,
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

/// The system's watcher for one project.
pub struct DiskWatcher {
    /// `None` when the system has refused a watch. Changes are then polled for.
    watcher: Mutex<Option<RecommendedWatcher>>,
    /// The folders that are watched with all that lies below them.
    trees: Vec<PathBuf>,
    listeners: Arc<Mutex<Vec<Weak<Listener>>>>,
}

/// What one thread wants to hear of.
struct Listener {
    folders: Mutex<FxHashSet<PathBuf>>,
    matters: Box<dyn Fn(&Path) -> bool + Send + Sync>,
    wake: Sender<Wake>,
}

/// Reports changes to the entries of a set of folders.
pub struct FolderWatch {
    disk: Arc<DiskWatcher>,
    listener: Arc<Listener>,
    pub wake: Sender<Wake>,
}

impl Watchers {
    pub fn document_changed(&self) {
        let _ = self.store.wake.send(Wake::Edited);
    }

    pub fn settings_changed(&self) {
        let _ = self.store.wake.send(Wake::Configured);
    }

    /// Waits until the event of every earlier change to a file has been handled, and says whether
    /// that is certain. On Linux the loop that reads events also serves calls to the watcher, so after
    /// two calls it has made a full round. The watch of a tree gives no such order.
    pub fn catch_up(&self) -> bool {
        let disk = &self.files.disk;
        if !disk.trees.is_empty() {
            return false;
        }
        if let Some(watcher) = locked(&disk.watcher).as_mut() {
            for _ in 0..2 {
                let _ = watcher.configure(notify::Config::default());
            }
        }
        true
    }
}

impl DiskWatcher {
    pub fn new(trees: Vec<PathBuf>) -> Arc<Self> {
        let listeners: Arc<Mutex<Vec<Weak<Listener>>>> = Arc::default();
        let shared = listeners.clone();
        let on_event = move |event: notify::Result<notify::Event>| {
            let listeners = Vec::from_iter(locked(&shared).iter().filter_map(Weak::upgrade));
            for listener in listeners {
                listener.hear(event.as_ref().ok());
            }
        };
        let must_poll = std::env::var_os("AICTX_POLL").is_some();
        let watcher = if must_poll { None } else { notify::recommended_watcher(on_event).ok() };
        let disk = Self { watcher: Mutex::new(watcher), trees, listeners };
        disk.watch_trees();
        Arc::new(disk)
    }

    /// The receiver gets a `Wake` for each event with a path that `matters`.
    pub fn listen(
        self: &Arc<Self>,
        matters: impl Fn(&Path) -> bool + Send + Sync + 'static,
    ) -> (Arc<FolderWatch>, Receiver<Wake>) {
        let (wake, wakes) = channel();
        let listener =
            Listener { folders: Mutex::default(), matters: Box::new(matters), wake: wake.clone() };
        let listener = Arc::new(listener);
        locked(&self.listeners).push(Arc::downgrade(&listener));
        (Arc::new(FolderWatch { disk: self.clone(), listener, wake }), wakes)
    }

    fn watch_trees(&self) {
        let mut held = locked(&self.watcher);
        for tree in &self.trees {
            let Some(watcher) = held.as_mut() else { return };
            let _ = watcher.unwatch(tree);
            if let Err(cause) = watcher.watch(tree, RecursiveMode::Recursive) {
                tracing::warn!("cannot watch {}: {cause}; polling instead", tree.display());
                self.start_polling(&mut held);
            }
        }
    }

    /// Each thread is woken, since it may be waiting for an event with no time limit.
    fn start_polling(&self, watcher: &mut Option<RecommendedWatcher>) {
        *watcher = None;
        for listener in locked(&self.listeners).iter().filter_map(Weak::upgrade) {
            let _ = listener.wake.send(Wake::Changed);
        }
    }

    /// Says whether the folder is watched now.
    fn watch_folder(&self, folder: &Path) -> bool {
        let mut held = locked(&self.watcher);
        let Some(watcher) = held.as_mut() else { return false };
        if self.trees.iter().any(|tree| folder.starts_with(tree)) {
            return folder.is_dir();
        }
        match watcher.watch(folder, RecursiveMode::NonRecursive) {
            Err(notify::Error { kind: notify::ErrorKind::MaxFilesWatch, .. }) => {
                tracing::warn!("the system has no more file watches; polling instead");
                self.start_polling(&mut held);
                false
            }
            watched => watched.is_ok(),
        }
    }
}

impl Drop for DiskWatcher {
    /// The last reference may end in the watcher's own thread, which on macOS would wait for itself.
    fn drop(&mut self) {
        let watcher = locked(&self.watcher).take();
        let _ = std::thread::Builder::new().spawn(move || drop(watcher));
    }
}

impl FolderWatch {
    /// Watches the folders that exist and are not watched yet, and says whether there were any.
    pub fn add(&self, folders: impl Iterator<Item = PathBuf>) -> bool {
        let known = &self.listener.folders;
        let mut added = false;
        for folder in folders.filter(|folder| !locked(known).contains(&*key(folder))) {
            added |=
                self.disk.watch_folder(&folder) && locked(known).insert(key(&folder).into_owned());
        }
        added
    }

    pub fn is_polling(&self) -> bool {
        locked(&self.disk.watcher).is_none()
    }

    /// How long to wait for an event before looking anyway. `usual` is for when nothing is watched.
    pub fn poll_interval(&self, usual: Duration) -> Option<Duration> {
        match self.is_polling() {
            true => Some(usual),
            false => (!self.disk.trees.is_empty()).then_some(RARE_POLL * usual),
        }
    }

    /// Starts the watch of each tree anew. On Windows a flood of events ends one without notice.
    pub fn renew(&self) {
        self.disk.watch_trees();
    }
}

impl Listener {
    /// `None` stands for an error of the watcher.
    fn hear(&self, event: Option<&notify::Event>) {
        if self.changed_paths(event).iter().any(|path| (self.matters)(path)) {
            let _ = self.wake.send(Wake::Changed);
        }
    }

    /// Those of our paths that an event may have changed. The folders that need a new watch are
    /// forgotten.
    fn changed_paths(&self, event: Option<&notify::Event>) -> Vec<PathBuf> {
        let mut folders = locked(&self.folders);
        let Some(event) = event.filter(|event| !event.need_rescan()) else {
            // Events were lost, so anything may have changed.
            return folders.drain().collect();
        };
        if event.kind.is_access() {
            return Vec::new();
        }
        let is_ours =
            |path: &&PathBuf| path.ancestors().take(2).any(|it| folders.contains(&*key(it)));
        // Windows reports a folder as modified with each change in it, in an ignored one too.
        let is_news =
            |path: &&PathBuf| event.kind != EventKind::Modify(ModifyKind::Any) || !path.is_dir();
        let paths = Vec::from_iter(event.paths.iter().filter(is_ours).filter(is_news).cloned());
        // A watch moves or ends with its folder, so a new folder of the same name needs a new one.
        if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))) {
            for path in paths.iter().map(|path| key(path)) {
                if folders.contains(&*path) {
                    folders.retain(|folder| !folder.starts_with(&path));
                }
            }
        }
        paths
    }
}

/// One spelling for a folder. macOS reports an accent as the disk has it, and the map as git has it.
fn key(path: &Path) -> Cow<'_, Path> {
    match path.to_str().filter(|text| platform::MAY_IGNORE_CASE && !text.is_ascii()) {
        Some(text) => PathBuf::from(text.nfc().collect::<String>()).into(),
        None => path.into(),
    }
}

/// Waits for a burst of wakes to end, or for the `poll` interval to pass, and returns the greatest
/// reason. `None` means that the project has been closed.
pub fn wait(wakes: &Receiver<Wake>, poll: Option<Duration>) -> Option<Wake> {
    let mut greatest = match wakes.recv_timeout(poll.unwrap_or(Duration::MAX)) {
        Ok(wake) => wake,
        Err(RecvTimeoutError::Timeout) => Wake::Poll,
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_thread_is_woken_to_poll_when_the_watcher_is_given_up() {
        let disk = DiskWatcher::new(Vec::new());
        let (watch, wakes) = disk.listen(|_| true);
        assert_eq!(watch.poll_interval(QUIET), None);
        disk.start_polling(&mut locked(&disk.watcher));
        assert!(wakes.try_recv().is_ok() && watch.poll_interval(QUIET) == Some(QUIET));
    }

    #[test]
    fn under_one_watch_of_a_tree_each_listener_hears_only_of_its_own_folders() {
        let scratch = tempfile::tempdir().unwrap();
        let root = crate::base::path::canonical(scratch.path()).unwrap();
        for folder in ["src/deep", "target"] {
            std::fs::create_dir_all(root.join(folder)).unwrap();
        }
        let disk = DiskWatcher::new(vec![root.clone()]);
        let (sender, heard) = channel();
        let (watch, _wakes) = disk.listen(move |path| sender.send(path.to_owned()).is_ok());
        assert!(watch.add([root.join("src/deep")].into_iter()));
        assert!(!watch.add(["src/deep", "missing"].map(|it| root.join(it)).into_iter()));
        watch.renew();
        // Wine reports only on folders that have been opened, as a scan opens them.
        assert!(["target", "src", "src/deep"].iter().all(|it| root.join(it).read_dir().is_ok()));
        for file in ["target/a.o", "src/a.rs", "src/deep/b.rs"] {
            std::fs::write(root.join(file), "text").unwrap();
        }
        let first_file = std::iter::from_fn(|| heard.recv_timeout(Duration::from_secs(60)).ok())
            .find(|path| path.extension().is_some());
        assert_eq!(first_file, Some(root.join("src/deep/b.rs")));
    }
}
