//! The map of one root, kept between requests.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, TryLockError};
use std::time::{Duration, Instant};

use lru::LruCache;

use super::file_map::Map;
use super::persist::Cache;
use super::refresh::{MANY_FILES, Refresh, RefreshReport};
use crate::base::platform::Stamp;
use crate::base::root::Root;
use crate::base::{RepoPath, Result, locked};
use crate::map::Source;
use crate::map::syntax::stalled;

/// A tree takes some twenty times the memory of its text, so only a few are kept.
const CLOSED_FILES: NonZeroUsize = NonZeroUsize::new(16).unwrap();
/// How long a server's request waits for a refresh that is under way before it takes the last map.
const BUSY_TIMEOUT: Duration = Duration::from_millis(250);

/// Keeps the map of one root between requests.
pub struct Mapper {
    pub(in crate::map) root: Root,
    cache: Cache,
    current: Mutex<Option<Arc<Map>>>,
    refreshing: Mutex<()>,
    /// How many changes a watcher has reported, plus one, and how many it had when its last scan
    /// began. While they are equal, the map is current.
    changes: AtomicU64,
    scanned: AtomicU64,
    is_watched: AtomicBool,
    closed: Mutex<LruCache<RepoPath, (Stamp, Arc<Source>)>>,
}

impl Mapper {
    pub fn new(root: Root, long_lived: bool) -> Self {
        stalled::track(&root.path);
        Self {
            cache: Cache::new(&root, long_lived),
            root,
            current: Mutex::default(),
            refreshing: Mutex::default(),
            changes: AtomicU64::new(1),
            scanned: AtomicU64::new(0),
            is_watched: AtomicBool::new(false),
            closed: Mutex::new(LruCache::new(CLOSED_FILES)),
        }
    }

    /// The last map that was made, here or by another process.
    pub fn last(&self) -> Arc<Map> {
        locked(&self.current)
            .get_or_insert_with(|| Arc::new(self.cache.load().unwrap_or_default()))
            .clone()
    }

    pub fn refresh(&self, refresh: &Refresh) -> Result<(Arc<Map>, RefreshReport)> {
        let _guard = locked(&self.refreshing);
        self.refresh_now(refresh)
    }

    /// Refreshes for a watcher, which reports every change through `invalidate`. `is_covered` says
    /// whether all of the new map was being watched before the scan began; so does the result.
    pub fn refresh_watched(
        &self,
        refresh: &Refresh,
        is_covered: impl FnOnce(&Map) -> bool,
    ) -> Result<bool> {
        self.is_watched.store(true, Ordering::SeqCst);
        let changes = self.changes.load(Ordering::SeqCst);
        let covered = is_covered(&self.refresh(refresh)?.0);
        self.scanned.store(if covered { changes } else { 0 }, Ordering::SeqCst);
        Ok(covered)
    }

    /// The repository's folders, found without reading a file or writing the cache.
    pub fn list_folders(&self) -> Result<Vec<RepoPath>> {
        let listing = super::scan::scan(&self.root, &Default::default(), std::iter::empty())?;
        Ok(listing.layout.folders.into_iter().map(|folder| folder.path).collect())
    }

    /// Whether the files have changed since the last map was saved. This brings it up to date.
    pub fn is_behind(&self) -> bool {
        let before = self.last();
        let identity = |map: &Map| {
            Vec::from_iter(map.files.iter().map(|file| (file.path.clone(), file.content)))
        };
        !self
            .refresh(&Refresh::default())
            .is_ok_and(|(now, _)| before.pending() == 0 && identity(&before) == identity(&now))
    }

    /// Records that a watcher saw a change.
    pub fn invalidate(&self) {
        self.changes.fetch_add(1, Ordering::SeqCst);
    }

    pub(in crate::map) fn saved_source(&self, path: &RepoPath) -> Option<Arc<Source>> {
        let file = path.on_disk(&self.root.path)?;
        let stamp = Stamp::read(&file)?;
        if let Some((_, source)) = locked(&self.closed).get(path).filter(|(s, _)| *s == stamp) {
            return Some(source.clone());
        }
        let stamp = stamp.settled();
        let source = Arc::new(Source::read(path.clone(), &file));
        locked(&self.closed).put(path.clone(), (stamp, source.clone()));
        Some(source)
    }

    fn is_current(&self) -> bool {
        self.scanned.load(Ordering::SeqCst) == self.changes.load(Ordering::SeqCst)
    }

    fn refresh_now(&self, refresh: &Refresh) -> Result<(Arc<Map>, RefreshReport)> {
        self.root.require_repository()?;
        let (map, report) = self.last().refreshed(&self.root, &self.cache, refresh)?;
        *locked(&self.current) = Some(map.clone());
        refresh.control.check()?;
        Ok((map, report))
    }

    /// The map for a server's request. It is refreshed only if a watcher has reported a change.
    pub(in crate::map) fn watched(&self, refresh: &Refresh) -> Result<Arc<Map>> {
        let start = Instant::now();
        let _guard = loop {
            match self.refreshing.try_lock() {
                Ok(guard) => break guard,
                Err(TryLockError::Poisoned(poisoned)) => break poisoned.into_inner(),
                Err(TryLockError::WouldBlock) => refresh.control.check()?,
            }
            let last = self.last();
            let overdue = refresh.deadline.is_some_and(|at| at < Instant::now());
            if overdue || (start.elapsed() > BUSY_TIMEOUT && !last.files.is_empty()) {
                return Ok(last);
            }
            std::thread::sleep(Duration::from_millis(1));
        };
        let last = self.last();
        if self.is_current() && last.pending() == 0 {
            return Ok(last);
        }
        // A change to many files, such as a branch switch, is left to the watcher.
        let can_defer = self.is_watched.load(Ordering::SeqCst) && !last.files.is_empty();
        let refresh = Refresh { most: can_defer.then_some(MANY_FILES), ..refresh.clone() };
        Ok(self.refresh_now(&refresh)?.0)
    }
}
