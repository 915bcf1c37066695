//! Keeping a project current. One thread follows the store and one the files, so that a long scan
//! never delays a lens. Both sleep until the system reports a change, and poll if it cannot.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use notify::event::{EventKind, ModifyKind};
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use rustc_hash::FxHashSet;

use super::editor::Activity;
use super::project::Project;
use crate::base::root::STORE_FOLDER;
use crate::base::{limits, locked};
use crate::map::{Map, Refresh};

/// Changes come in bursts. One is over after this much quiet, or after `LONGEST_BURST`.
const QUIET: Duration = Duration::from_millis(30);
const LONGEST_BURST: Duration = Duration::from_millis(300);
const STORE_POLL: Duration = Duration::from_millis(400);
const FILES_POLL: Duration = Duration::from_secs(3);
/// An ignored log that is written without pause must not keep the scanner busy.
const LONGEST_REST: Duration = Duration::from_secs(4);

/// In rising order of how much must be drawn again, whatever the store says.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wake {
    Changed,
    Edited,
    Configured,
}

pub struct Watchers {
    store: Arc<Watch>,
    files: Arc<Watch>,
}

/// Watches on single folders. Ignored folders get none, however large they are.
struct Watch {
    /// `None` when the system has refused one, and changes are polled for.
    watcher: Mutex<Option<RecommendedWatcher>>,
    watched: Arc<Mutex<FxHashSet<PathBuf>>>,
    wake: Sender<Wake>,
}

impl Watchers {
    pub fn start(project: &Arc<Project>) -> Self {
        let in_store = |path: &Path| path.iter().any(|part| part == STORE_FOLDER);
        let (store, store_wakes) =
            Watch::new(move |path| in_store(path) && !path.ends_with("cache"));
        let weak = Arc::downgrade(project);
        let (files, file_wakes) = Watch::new(move |path| {
            let matters = !path.ends_with(STORE_FOLDER) && !path.ends_with("index.lock");
            // At once, and not on the thread below, so that the very next query looks for itself.
            weak.upgrade()
                .filter(|_| matters)
                .map(|project| project.workspace.mapper.invalidate())
                .is_some()
        });
        let (weak, watch, scanner) =
            (Arc::downgrade(project), Arc::downgrade(&store), files.wake.clone());
        std::thread::spawn(move || follow_store(&weak, &watch, &store_wakes, &scanner));
        let (weak, watch) = (Arc::downgrade(project), Arc::downgrade(&files));
        let follow = move || follow_files(&weak, &watch, &file_wakes);
        let _ = std::thread::Builder::new().stack_size(limits::STACK).spawn(follow);
        Self { store, files }
    }

    pub fn document_changed(&self) {
        let _ = self.store.wake.send(Wake::Edited);
    }

    pub fn redraw(&self) {
        let _ = self.store.wake.send(Wake::Configured);
    }

    /// Returns once every change made before now has been heard of. A call into the watcher is
    /// served by the loop that also reads events; after two, that loop has been all the way round.
    pub fn catch_up(&self) {
        if let Some(watcher) = locked(&self.files.watcher).as_mut() {
            (0..2).for_each(|_| drop(watcher.configure(notify::Config::default())));
        }
    }
}

impl Watch {
    fn new(matters: impl Fn(&Path) -> bool + Send + 'static) -> (Arc<Self>, Receiver<Wake>) {
        let (wake, wakes) = channel();
        let watched: Arc<Mutex<FxHashSet<PathBuf>>> = Arc::default();
        let (sender, known) = (wake.clone(), watched.clone());
        let on_event = move |event: notify::Result<notify::Event>| {
            let event = event.ok().filter(|event| !event.need_rescan());
            let paths = match &event {
                Some(event) if event.kind.is_access() => return,
                Some(event) => event.paths.clone(),
                // Events were lost, so anything may have changed.
                None => locked(&known).drain().collect(),
            };
            // A watch goes with its folder, and one of the same name needs a new one.
            if event.is_some_and(|e| {
                matches!(e.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)))
            }) {
                let mut known = locked(&known);
                for gone in paths.iter().filter(|path| known.contains(*path)).collect::<Vec<_>>() {
                    known.retain(|folder| !folder.starts_with(gone));
                }
            }
            if paths.iter().any(|path| matters(path)) {
                let _ = sender.send(Wake::Changed);
            }
        };
        let polls = std::env::var_os("AICTX_POLL").is_some();
        let watcher = (!polls).then(|| notify::recommended_watcher(on_event).ok()).flatten();
        (Arc::new(Self { watcher: Mutex::new(watcher), watched, wake }), wakes)
    }

    /// Watches the folders that exist and are not watched yet, and says whether there were any.
    fn cover(&self, folders: impl Iterator<Item = PathBuf>) -> bool {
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

    fn polls(&self) -> bool {
        locked(&self.watcher).is_none()
    }
}

/// Waits for a burst to end, and gives the most that happened in it. `None` means that the
/// project has been closed.
fn wait(wakes: &Receiver<Wake>, poll: Option<Duration>) -> Option<Wake> {
    let first = match wakes.recv_timeout(poll.unwrap_or(Duration::MAX)) {
        Err(RecvTimeoutError::Disconnected) => return None,
        first => first.ok(),
    };
    let start = Instant::now();
    let rest = std::iter::from_fn(|| {
        (start.elapsed() < LONGEST_BURST).then(|| wakes.recv_timeout(QUIET).ok())?
    });
    Some(first.into_iter().chain(rest).max().unwrap_or(Wake::Changed))
}

fn follow_store(
    project: &Weak<Project>,
    watch: &Weak<Watch>,
    wakes: &Receiver<Wake>,
    scanner: &Sender<Wake>,
) -> Option<()> {
    let (mut drawn, mut told, mut woken) = (None, None, Wake::Changed);
    loop {
        let (project, watch) = (project.upgrade()?, watch.upgrade()?);
        let store = &project.workspace.store;
        let mut folders = store.folders();
        let homes = folders
            .iter()
            .filter(|folder| folder.ends_with(STORE_FOLDER))
            .filter_map(|f| f.parent());
        folders.splice(0..0, homes.map(Path::to_owned).collect::<Vec<_>>());
        while watch.cover(folders.iter().cloned()) {}

        let (enabled, was_enabled) = project.check_enabled();
        if enabled && !was_enabled {
            project.update_status(|status| status.state = Activity::Indexing);
        }
        let generation =
            enabled.then(|| store.check_format().and_then(|()| store.generation()).ok());
        let tasks = enabled.then(|| store.tasks_generation());
        let tasks_changed = told.replace(tasks) != Some(tasks);
        if drawn.replace(generation) != Some(generation) || woken == Wake::Configured {
            project.redraw();
        } else {
            if woken == Wake::Edited {
                project.publish_diagnostics();
            }
            if tasks_changed {
                project.tell_change();
            }
        }
        if enabled {
            project.tell_active_task();
        }
        if enabled && !was_enabled {
            let _ = scanner.send(Wake::Changed);
        }
        let poll = watch.polls().then_some(STORE_POLL);
        drop((project, watch));
        woken = wait(wakes, poll)?;
    }
}

fn follow_files(
    project: &Weak<Project>,
    watch: &Weak<Watch>,
    wakes: &Receiver<Wake>,
) -> Option<()> {
    let (mut poll, mut rest) = (None, Duration::ZERO);
    let mut drawn: Option<Arc<Map>> = None;
    loop {
        wait(wakes, poll)?;
        let (project, watch) = (project.upgrade()?, watch.upgrade()?);
        let (root, mapper) = (&project.workspace.root, &project.workspace.mapper);
        if project.workspace.store.is_enabled() && project.workspace.store.check_format().is_ok() {
            let refresh = Refresh {
                control: project.control(mapper.last().files.is_empty()),
                ..Refresh::default()
            };
            // What changed in a folder between its scan and its watch needs one more scan.
            let cover = |map: &Map| {
                let git =
                    root.git.iter().flat_map(|git| [git.folder.clone(), git.common.join("info")]);
                watch.cover(map.folders().map(|folder| root.path.join(&**folder)).chain(git))
                    || watch.polls()
            };
            while let Ok(false) = mapper
                .refresh_watched(&refresh, |map| !cover(map))
                .inspect_err(|e| tracing::warn!("{e}"))
            {
                if watch.polls() {
                    break;
                }
            }
            let map = mapper.last();
            if drawn.replace(map.clone()).is_some_and(|drawn| drawn.files == map.files) {
                rest = (rest * 2 + QUIET).min(LONGEST_REST);
            } else {
                rest = Duration::ZERO;
                project.redraw();
            }
            poll = watch.polls().then_some(FILES_POLL);
        }
        crate::base::release_memory();
        project.update_status(|status| status.state = Activity::Idle);
        drop((project, watch));
        std::thread::sleep(rest);
    }
}
