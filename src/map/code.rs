//! Today's code: open buffers over the files on disk.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, TryLockError};
use std::time::{Duration, Instant};

use lru::LruCache;
use rustc_hash::FxHashMap;

use super::persist::Cache;
use super::search::{self, Hit};
use super::{Buffer, Map, Outline, Refresh, RefreshReport, Source};
use crate::base::control::Control;
use crate::base::root::Root;
use crate::base::unix::Stamp;
use crate::base::{RepoPath, Result, hash, locked};

/// A tree takes some twenty times the memory of its text, so only a few are kept.
const CLOSED_FILES: NonZeroUsize = NonZeroUsize::new(16).unwrap();
/// How long a server's request waits for a refresh that is under way before it takes the last map.
const BUSY_PATIENCE: Duration = Duration::from_millis(250);

pub type Buffers = FxHashMap<RepoPath, Arc<Buffer>>;

/// Keeps the map of one root between requests.
pub struct Mapper {
    root: Root,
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

/// How current a request needs the map to be.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Freshness {
    /// Look at every file. Commands and diffs do.
    #[default]
    Checked,
    /// Look only if the watcher saw a change.
    Watched,
    /// Never scan and never wait, and show half-typed code as it last stood. Lenses do this.
    Instant,
}

impl Mapper {
    pub fn new(root: Root, long_lived: bool) -> Self {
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
        let _only = locked(&self.refreshing);
        self.refresh_now(refresh)
    }

    /// Refreshes for a watcher, which reports every change through `distrust`. `is_covered` says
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

    pub fn distrust(&self) {
        self.changes.fetch_add(1, Ordering::SeqCst);
    }

    fn is_vouched_for(&self) -> bool {
        self.scanned.load(Ordering::SeqCst) == self.changes.load(Ordering::SeqCst)
    }

    fn refresh_now(&self, refresh: &Refresh) -> Result<(Arc<Map>, RefreshReport)> {
        self.root.require_repository()?;
        let (map, report) = self.last().refreshed(&self.root, &self.cache, refresh)?;
        *locked(&self.current) = Some(map.clone());
        refresh.control.check()?;
        Ok((map, report))
    }

    fn watched(&self, refresh: &Refresh) -> Result<Arc<Map>> {
        let start = Instant::now();
        let _only = loop {
            match self.refreshing.try_lock() {
                Ok(guard) => break guard,
                Err(TryLockError::Poisoned(poisoned)) => break poisoned.into_inner(),
                Err(TryLockError::WouldBlock) => refresh.control.check()?,
            }
            let last = self.last();
            let overdue = refresh.deadline.is_some_and(|at| at < Instant::now());
            if overdue || (start.elapsed() > BUSY_PATIENCE && !last.files.is_empty()) {
                return Ok(last);
            }
            std::thread::sleep(Duration::from_millis(1));
        };
        let last = self.last();
        if self.is_vouched_for() && last.pending() == 0 {
            return Ok(last);
        }
        // A branch switch is left to the watcher.
        let leaves_much = self.is_watched.load(Ordering::SeqCst) && !last.files.is_empty();
        Ok(self
            .refresh_now(&Refresh {
                most: leaves_much.then_some(super::index::MANY_FILES),
                ..refresh.clone()
            })?
            .0)
    }
}

/// One request's view of the code. It scans at most once, and only if asked for the whole map.
pub struct Code<'a> {
    mapper: &'a Mapper,
    pub buffers: Buffers,
    freshness: Freshness,
    control: Control,
    map: OnceLock<Arc<Map>>,
    outlines: Mutex<FxHashMap<RepoPath, Option<Arc<Outline>>>>,
}

impl<'a> Code<'a> {
    pub fn new(
        mapper: &'a Mapper,
        buffers: Buffers,
        freshness: Freshness,
        control: Control,
    ) -> Self {
        Self {
            mapper,
            buffers,
            freshness,
            control,
            map: OnceLock::new(),
            outlines: Mutex::default(),
        }
    }

    /// The map of the files on disk.
    pub fn map(&self) -> Result<&Arc<Map>> {
        self.map_by(None)
    }

    /// The map, with as much indexed as the deadline allows.
    pub fn map_by(&self, deadline: Option<Instant>) -> Result<&Arc<Map>> {
        if let Some(map) = self.map.get() {
            return Ok(map);
        }
        let deadline = deadline.into_iter().chain(self.control.indexing_ends).min();
        let refresh = Refresh { full: false, most: None, deadline, control: self.control.clone() };
        let map = match self.freshness {
            Freshness::Checked => self.mapper.refresh(&refresh)?.0,
            Freshness::Watched => self.mapper.watched(&refresh)?,
            Freshness::Instant => self.mapper.last(),
        };
        Ok(self.map.get_or_init(|| map))
    }

    pub fn is_instant(&self) -> bool {
        self.freshness == Freshness::Instant
    }

    /// The map, if asking for it would not start a scan.
    pub fn map_at_hand(&self) -> Option<&Arc<Map>> {
        if self.is_instant() { self.map().ok() } else { self.map.get() }
    }

    /// The map, if this request has brought it up to date.
    pub fn scanned(&self) -> Option<&Arc<Map>> {
        self.map.get().filter(|_| !self.is_instant())
    }

    /// Whether a file is open or on disk. An instant view takes the map's word for it.
    pub fn has(&self, path: &RepoPath) -> bool {
        self.buffers.contains_key(path)
            || match self.map_at_hand().filter(|_| self.is_instant()) {
                Some(map) => map.file(path).is_some(),
                None => Stamp::of(&self.mapper.root.path.join(&**path)).is_some(),
            }
    }

    /// Searches the map and the buffers that differ from it. A buffer of an ignored file is left out.
    pub fn search(&self, text: &str, limit: usize) -> Result<Vec<Hit>> {
        let map = self.map()?;
        let mut buffers = self.buffers.clone();
        buffers.retain(|path, buffer| match map.file(path) {
            Some(file) => file.content != Some(hash::of(&*buffer.text)),
            None => !self.mapper.root.path.join(&**path).exists(),
        });
        Ok(search::search(&self.mapper.root, map, &buffers, text, limit))
    }

    /// The files that may define a symbol of this name: every open buffer, and each file of the map
    /// that has it in the name of a symbol. Their outlines have the last word.
    pub fn files_defining(&self, name: &str) -> Result<Vec<RepoPath>> {
        let mut files = self.map()?.files_defining(name);
        files.extend(self.buffers.keys().cloned());
        files.sort();
        files.dedup();
        Ok(files)
    }

    /// The symbols of a file, or `None` if there is no such file.
    pub fn outline(&self, path: &RepoPath) -> Option<Arc<Outline>> {
        if let Some(known) = locked(&self.outlines).get(path) {
            return known.clone();
        }
        let outline = match self.buffers.contains_key(path) {
            true => self.source(path).map(|source| source.outline.clone()),
            false => self.saved_outline(path),
        };
        locked(&self.outlines).insert(path.clone(), outline.clone());
        outline
    }

    /// The symbols of a file as it is on disk.
    pub fn saved_outline(&self, path: &RepoPath) -> Option<Arc<Outline>> {
        self.indexed_outline(path).or_else(|| Some(self.saved_source(path)?.outline.clone()))
    }

    fn indexed_outline(&self, path: &RepoPath) -> Option<Arc<Outline>> {
        let map = self.map.get().cloned().unwrap_or_else(|| self.mapper.last());
        let stamp = Stamp::of(&self.mapper.root.path.join(&**path))?;
        map.outline(map.file(path).filter(|file| file.stamp == stamp)?).map(Arc::new)
    }

    /// A file's text and symbols, unsaved edits included.
    pub fn source(&self, path: &RepoPath) -> Option<Arc<Source>> {
        match self.buffers.get(path) {
            Some(buffer) if self.freshness == Freshness::Instant => Some(buffer.steady()),
            Some(buffer) => Some(buffer.exact()),
            None => self.saved_source(path),
        }
    }

    /// A file's text and symbols as they are on disk.
    pub fn saved_source(&self, path: &RepoPath) -> Option<Arc<Source>> {
        let file = path.on_disk(&self.mapper.root.path)?;
        let stamp = Stamp::of(&file)?;
        if let Some((_, source)) =
            locked(&self.mapper.closed).get(path).filter(|(s, _)| *s == stamp)
        {
            return Some(source.clone());
        }
        let stamp = stamp.settled();
        let source = Arc::new(Source::read(path.clone(), &file));
        locked(&self.mapper.closed).put(path.clone(), (stamp, source.clone()));
        Some(source)
    }
}
