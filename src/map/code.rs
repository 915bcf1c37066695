//! The code as one request sees it: open buffers in place of their files on disk.

use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::graph::Graph;
use super::search::{Hit, Together};
use super::{Buffers, FileEntry, Map, Mapper, Outline, Refresh, Role, Source, search};
use crate::base::control::Control;
use crate::base::platform::Stamp;
use crate::base::{RepoPath, Result, Time, fs, hash, locked};

/// How current a request needs the map to be.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Freshness {
    /// Check every file, as commands and diffs do.
    #[default]
    Checked,
    /// Scan only if the watcher saw a change.
    Watched,
    /// Never scan and never wait, and show half-typed code as it last stood. Lenses do this.
    Instant,
}

/// The files as they were before the latest edits.
pub struct EarlierCode {
    map: Arc<Map>,
    /// The files that differed from the commit.
    pub dirty: Vec<RepoPath>,
    /// Each file that has changed since, or `None` if it did not exist.
    pub sources: FxHashMap<RepoPath, Option<Arc<Source>>>,
}

impl EarlierCode {
    pub fn new(map: Arc<Map>, dirty: Vec<RepoPath>) -> Self {
        Self { map, dirty, sources: FxHashMap::default() }
    }
}

/// One request's view of the code. It scans at most once, and only if asked for the whole map.
pub struct Code<'a> {
    mapper: &'a Mapper,
    pub buffers: Buffers,
    freshness: Freshness,
    control: Control,
    map: OnceLock<Arc<Map>>,
    unsaved: OnceLock<Buffers>,
    /// If set, it stands for the disk.
    pub earlier: Option<EarlierCode>,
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
            unsaved: OnceLock::new(),
            earlier: None,
            outlines: Mutex::default(),
        }
    }

    /// Makes this a view of earlier code.
    pub fn rewound(self, earlier: EarlierCode) -> Self {
        let map = OnceLock::from(earlier.map.clone());
        Self { map, earlier: Some(earlier), outlines: Mutex::default(), ..self }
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

    /// Whether any code or file of settings has been written since a time. In doubt, some has.
    pub fn has_changed_since(&self, time: Time) -> bool {
        let matters = |file: &&FileEntry| {
            let is_setting = ["toml", "ini", "cfg", "yaml", "yml", "mod"]
                .contains(&file.path.extension())
                || ["package.json", "Makefile"].contains(&file.path.name());
            file.role.is_code() || (is_setting && file.role == Role::Other)
        };
        let is_newer =
            |file: &FileEntry| file.stamp == Stamp::default() || file.stamp.changed() > time;
        self.map().map_or(true, |map| map.files.iter().filter(matters).any(is_newer))
    }

    pub fn is_instant(&self) -> bool {
        self.freshness == Freshness::Instant
    }

    /// The map, if asking for it would not start a scan.
    pub fn map_without_scan(&self) -> Option<&Arc<Map>> {
        if self.is_instant() { self.map().ok() } else { self.map.get() }
    }

    /// The map, if this request has brought it up to date.
    pub fn scanned(&self) -> Option<&Arc<Map>> {
        self.map.get().filter(|_| !self.is_instant())
    }

    /// Whether a file is open or on disk. An instant view asks the map and not the disk.
    pub fn has(&self, path: &RepoPath) -> bool {
        self.buffers.contains_key(path)
            || match self.map_without_scan().filter(|_| self.is_instant()) {
                Some(map) => map.file(path).is_some(),
                None => path.stamp(&self.mapper.root.path).is_some(),
            }
    }

    /// The buffers that differ from their files. A buffer of an ignored file is left out.
    pub fn unsaved(&self) -> Result<&Buffers> {
        let map = self.map()?;
        Ok(self.unsaved.get_or_init(|| {
            let mut buffers = self.buffers.clone();
            buffers.retain(|path, buffer| match map.file(path) {
                Some(file) => file.content != Some(hash::digest(&*buffer.text)),
                None => !self.mapper.root.path.join(&**path).exists(),
            });
            buffers
        }))
    }

    /// Who uses what, unsaved edits included.
    pub fn graph(&self) -> Result<Graph<'_>> {
        Ok(Graph::new(self.map()?, self.unsaved()?))
    }

    /// The same for the files on disk.
    pub fn saved_graph(&self) -> Result<Graph<'_>> {
        static NONE: LazyLock<Buffers> = LazyLock::new(Buffers::default);
        Ok(Graph::new(self.map()?, &NONE))
    }

    /// Searches the map and the unsaved buffers.
    pub fn search(&self, text: &str, limit: usize) -> Result<Vec<Hit>> {
        Ok(search::search(&self.mapper.root, self.map()?, self.unsaved()?, text, limit))
    }

    /// The other files that share a recent commit with one of these, the most strongly tied first.
    pub fn changed_with(&self, paths: &[RepoPath]) -> Result<Vec<Together>> {
        Ok(search::changed_with(&self.mapper.root, self.map()?, paths))
    }

    /// The files that may define a symbol of this name: every open buffer, and each file of the map
    /// that has it in the name of a symbol. The caller checks their outlines.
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
        let stamp = path.stamp(&self.mapper.root.path)?;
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
        self.earlier_source(path).cloned().unwrap_or_else(|| self.mapper.saved_source(path))
    }

    /// A file's text, unsaved edits included.
    pub fn text(&self, path: &RepoPath) -> Option<Arc<str>> {
        let open = self.buffers.get(path).map(|buffer| buffer.text.clone());
        open.or_else(|| self.saved_text(path).map(Arc::from))
    }

    /// A file's text as it is on disk.
    pub fn saved_text(&self, path: &RepoPath) -> Option<String> {
        match self.earlier_source(path) {
            Some(source) => source.as_ref().map(|source| source.text.to_string()),
            None => fs::read_text(&path.on_disk(&self.mapper.root.path)?),
        }
    }

    fn earlier_source(&self, path: &RepoPath) -> Option<&Option<Arc<Source>>> {
        self.earlier.as_ref()?.sources.get(path)
    }
}
