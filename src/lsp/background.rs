//! The two threads that keep a project up to date.
//!
//! One follows the store and the other the files, so that a long scan never delays a lens. Both
//! sleep until the system reports a change, and poll if it cannot. They hold the project weakly,
//! and end when it is closed.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::extensions::Activity;
use super::project::Project;
use super::watch::{DiskWatcher, FolderWatch, QUIET, Wake, Watchers, wait};
use super::{publish, reports};
use crate::base::git::Git;
use crate::base::store_dir::{JOURNALS, STORE_FOLDER};
use crate::base::{limits, platform};
use crate::map::{Map, Refresh};
use crate::store::Store;

const STORE_POLL: Duration = Duration::from_millis(400);
const FILES_POLL: Duration = Duration::from_secs(3);
/// The pause after a scan that found no change doubles up to this. Otherwise an ignored log that
/// is written all the time would keep the scanner busy.
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

/// Starts a project's watches and threads.
pub fn start(project: &Arc<Project>) -> Watchers {
    let disk = DiskWatcher::new(trees(project));
    let (store, store_wakes) = disk.listen(|path| {
        let is_in_store = path.iter().any(|part| part == STORE_FOLDER);
        (is_in_store && !path.ends_with("cache")) || path.ends_with(JOURNALS)
    });
    let weak = Arc::downgrade(project);
    let (files, file_wakes) = disk.listen(move |path| {
        if path.ends_with(STORE_FOLDER) || path.ends_with("index.lock") {
            return false;
        }
        let Some(project) = weak.upgrade() else { return false };
        // This is done here and not on the files' thread, so that the very next query scans.
        project.workspace.mapper.invalidate();
        true
    });

    let weak = Arc::downgrade(project);
    let watch = Arc::downgrade(&store);
    let scanner = files.wake.clone();
    std::thread::spawn(move || follow_store(&weak, &watch, &store_wakes, &scanner));

    let reports = reports::start(project, &disk);
    let weak = Arc::downgrade(project);
    let watch = Arc::downgrade(&files);
    let finder = reports.wake.clone();
    let follow = move || follow_files(&weak, &watch, &file_wakes, &finder);
    let _ = std::thread::Builder::new().stack_size(limits::STACK).spawn(follow);
    Watchers { store, files, _reports: reports }
}

/// The folders to watch whole, where the system can: the root, and git's folder if that is elsewhere.
fn trees(project: &Project) -> Vec<PathBuf> {
    let root = &project.workspace.root;
    if !platform::WATCHES_TREES || root.is_home() {
        return Vec::new();
    }
    let git = root.git.iter().map(|git| git.common.clone());
    git.filter(|git| !git.starts_with(&root.path)).chain([root.path.clone()]).collect()
}

/// Tells the editor of each change to the store. `scanner` wakes the files' thread.
fn follow_store(
    project: &Weak<Project>,
    watch: &Weak<FolderWatch>,
    wakes: &Receiver<Wake>,
    scanner: &Sender<Wake>,
) -> Option<()> {
    let mut last_records = None;
    let mut last_tasks = None;
    let mut woken = Wake::Changed;
    loop {
        let project = project.upgrade()?;
        let watch = watch.upgrade()?;
        let store = &project.workspace.store;
        if store.check_format().is_ok() {
            store.sync();
        }
        let mut folders = store_folders(store);
        folders.extend(project.workspace.root.git.iter().map(|git| git.common.clone()));
        while watch.add(folders.iter().cloned()) {}

        let is_enabled = store.is_enabled();
        let was_enabled = project.published.is_enabled.swap(is_enabled, Ordering::SeqCst);
        let is_newly_enabled = is_enabled && !was_enabled;
        if is_newly_enabled {
            publish::status(&project, |status| status.state = Activity::Indexing);
        }
        let records =
            is_enabled.then(|| store.check_format().and_then(|()| store.generation()).ok());
        let tasks = is_enabled.then(|| store.tasks_generation());
        let records_changed = last_records.replace(records) != Some(records);
        let tasks_changed = last_tasks.replace(tasks) != Some(tasks);
        if records_changed || woken == Wake::Configured {
            publish::records(&project);
        } else {
            if woken == Wake::Edited {
                publish::edits(&project);
            }
            if tasks_changed {
                publish::change_notice(&project);
            }
        }
        if is_enabled {
            publish::active_task(&project);
        }
        let was_missed = woken == Wake::Poll && (records_changed || tasks_changed);
        if was_missed {
            watch.renew();
        }
        if is_newly_enabled || was_missed {
            let _ = scanner.send(Wake::Changed);
        }
        let poll = watch.poll_interval(STORE_POLL);
        drop((project, watch));
        woken = wait(wakes, poll)?;
    }
}

/// The store's folders, after those that contain an `.aictx`, where a new store would appear.
fn store_folders(store: &Store) -> Vec<PathBuf> {
    let folders = store.folders();
    let tops = folders.iter().filter(|folder| folder.ends_with(STORE_FOLDER));
    let mut all: Vec<PathBuf> = tops.filter_map(|top| top.parent()).map(Path::to_owned).collect();
    all.extend(folders);
    all
}

/// Refreshes the map after each change to the files, and tells the editor if the map has changed.
/// `finder` wakes the thread of the reports, whose places depend on the projects.
fn follow_files(
    project: &Weak<Project>,
    watch: &Weak<FolderWatch>,
    wakes: &Receiver<Wake>,
    finder: &Sender<Wake>,
) -> Option<()> {
    let mut poll = None;
    let mut pause = Duration::ZERO;
    let mut last_map: Option<Arc<Map>> = None;
    let mut last_head = None;
    loop {
        let woken = wait(wakes, poll)?;
        let project = project.upgrade()?;
        let watch = watch.upgrade()?;
        if woken == Wake::Poll {
            watch.renew();
        }
        project.workspace.notice_git_init();
        let store = &project.workspace.store;
        if store.is_enabled() && store.check_format().is_ok() {
            refresh_map(&project, &watch);
            let map = project.workspace.mapper.last();
            if last_map.as_ref().is_none_or(|last| last.files.len() != map.files.len()) {
                let _ = finder.send(Wake::Changed);
            }
            // A commit changes no file, but it ends a warning and words a fix.
            let head = project.workspace.root.git.as_ref().map(Git::head);
            let has_same_head = std::mem::replace(&mut last_head, head.clone()) == head;
            if last_map.replace(map.clone()).is_some_and(|last| last.files == map.files)
                && has_same_head
            {
                pause = (pause * 2 + QUIET).min(LONGEST_PAUSE);
            } else {
                pause = Duration::ZERO;
                publish::records(&project);
            }
            if !has_same_head {
                project.read_recent_commits();
            }
            poll = watch.poll_interval(FILES_POLL);
        }
        crate::base::release_memory();
        publish::status(&project, |status| status.state = Activity::Idle);
        drop((project, watch));
        std::thread::sleep(pause);
    }
}

/// Scans, and watches the folders that the scan finds. A folder may change between its scan and
/// the start of its watch, so this scans again until no watch is new.
fn refresh_map(project: &Project, watch: &FolderWatch) {
    let root = &project.workspace.root;
    let mapper = &project.workspace.mapper;
    let is_first_scan = mapper.last().files.is_empty();
    let refresh =
        Refresh { control: project.progress_control(is_first_scan), ..Refresh::default() };
    let was_all_watched = |map: &Map| {
        let folders = map.folders().map(|folder| root.path.join(&**folder));
        let git = root.git.iter().flat_map(|git| {
            let of_head = ["", "logs", "reftable"].map(|folder| git.folder.join(folder));
            of_head.into_iter().chain([git.common.join("info")])
        });
        !watch.add(folders.chain(git)) && !watch.is_polling()
    };
    loop {
        match mapper.refresh_watched(&refresh, was_all_watched) {
            Ok(false) if !watch.is_polling() => {}
            Ok(_) => return,
            Err(error) => return tracing::warn!("{error}"),
        }
    }
}
