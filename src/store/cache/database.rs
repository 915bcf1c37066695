//! Opening the record cache and bringing it up to date.
//!
//! A manifest beside the database says how far each log has been read, and holds the database
//! file's stamp. The database is used only while it has that stamp. Damage, a kill in the middle of
//! an update and a file from somebody else therefore all lead to a rebuild, and SQLite needs no
//! journal of its own. Where `cache/` cannot be written, the database lives in memory.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::{Connection, OpenFlags};

use super::manifest::{JournalLines, Manifest, Problem, Sources};
use super::reader::Reader;
use super::tables;
use crate::base::fs::{ChecksummedFile, Lock};
use crate::base::platform::{CAN_DELETE_OPEN_FILES, SQLITE_WITHOUT_LOCKS, Stamp};
use crate::base::{Error, ErrorKind, Result, fs, hash, store_dir};
use crate::store::record::Row;

/// How much of each log is read in one step, where time or memory is short.
const STEP_BYTES: u64 = 2 << 20;
/// Less than this is read even after the deadline, since it takes a few milliseconds.
const LITTLE_BYTES: u64 = 128 << 10;
/// How long to wait for another work tree's cache.
const COPY_WAIT: Duration = Duration::from_millis(200);

/// An open record cache.
pub struct Cache {
    db: Connection,
    manifest: Manifest,
    is_on_disk: bool,
}

/// Where a cache is kept.
#[derive(Clone, Copy)]
pub enum Storage<'a> {
    /// Under `cache/`. What has been built by the deadline is kept for the next process.
    Files {
        files: &'a CacheFiles,
        deadline: Option<Instant>,
    },
    Memory,
    /// A file of SQLite's own that ends with this process. It takes little memory.
    Temporary,
}

impl<'a> Storage<'a> {
    fn files(self) -> Option<&'a CacheFiles> {
        if let Self::Files { files, .. } = self { Some(files) } else { None }
    }
}

/// The cache's files, locked against other processes for as long as this lives.
pub struct CacheFiles {
    database: PathBuf,
    manifest: PathBuf,
    _lock: Lock,
}

impl CacheFiles {
    const FOLDER: &str = "cache/records";

    pub fn lock(root: &Path) -> Result<Self> {
        Self::lock_in(&store_dir::make_folder(root, Self::FOLDER)?, Lock::TIMEOUT)
    }

    fn lock_in(folder: &Path, timeout: Duration) -> Result<Self> {
        let _lock = Lock::take(&folder.join("lock"), timeout)?;
        Ok(Self { database: folder.join("index.sqlite"), manifest: folder.join("seal"), _lock })
    }

    pub fn remove(&self) {
        for file in [&self.manifest, &self.database] {
            let _ = fs::remove(file);
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.manifest.exists()
    }

    /// Starts as a copy of another work tree's cache, if that fits.
    pub fn copy_from(&self, other_root: &Path, sources: &Sources) -> Option<()> {
        let other =
            Self::lock_in(&store_dir::existing(other_root, Self::FOLDER)?, COPY_WAIT).ok()?;
        let mut manifest = other.valid_manifest().filter(|manifest| manifest.fits(sources))?;
        self.remove();
        std::fs::copy(&other.database, &self.database).ok()?;
        std::fs::File::options()
            .write(true)
            .open(&self.database)
            .and_then(|copy| copy.sync_data())
            .ok()?;
        manifest.database = Stamp::read(&self.database)?;
        manifest.save(&self.manifest).ok()
    }

    fn valid_manifest(&self) -> Option<Manifest> {
        Manifest::load(&self.manifest).filter(|it| Some(it.database) == Stamp::read(&self.database))
    }
}

impl Cache {
    /// Returns a cache that is up to date, reusing `held` if it is still valid.
    pub fn refresh(held: Option<Self>, storage: Storage, sources: &Sources) -> Result<Self> {
        let known = match storage.files() {
            None => held.filter(|held| !held.is_on_disk),
            Some(files) => Self::reopen(held, files),
        };
        if let Some(mut cache) = known.filter(|cache| cache.manifest.fits(sources))
            && cache.ingest_new_rows(storage, sources)?
        {
            return Ok(cache);
        }
        let mut cache = Self::create(storage, sources)?;
        cache.ingest_new_rows(storage, sources)?;
        Ok(cache)
    }

    pub fn is_on_disk(&self) -> bool {
        self.is_on_disk
    }

    /// Whether it may stay open while the lock is free. On Windows it would keep other processes from
    /// rebuilding the cache, and the user from deleting it.
    pub fn may_stay_open(&self) -> bool {
        CAN_DELETE_OPEN_FILES || !self.is_on_disk
    }

    pub fn generation(&self) -> u64 {
        self.manifest.generation
    }

    pub fn problems(&self) -> &[Problem] {
        &self.manifest.problems
    }

    pub fn read<T>(&self, session: &str, query: impl Fn(&Reader) -> Result<T>) -> Result<T> {
        // Without a transaction, SQLite checks its file again for each statement.
        let transaction = self.db.unchecked_transaction()?;
        query(&Reader::new(&transaction, session))
    }

    fn reopen(held: Option<Self>, files: &CacheFiles) -> Option<Self> {
        let manifest = files.valid_manifest()?;
        held.filter(|held| held.manifest == manifest).or_else(|| {
            let db = connect(Storage::Files { files, deadline: None }).ok()?;
            Some(Self { db, manifest, is_on_disk: true })
        })
    }

    fn create(storage: Storage, sources: &Sources) -> Result<Self> {
        if let Some(files) = storage.files() {
            files.remove();
        }
        let db = connect(storage)?;
        db.execute_batch(tables::SCHEMA)?;
        Ok(Self { db, manifest: Manifest::new(sources), is_on_disk: storage.files().is_some() })
    }

    /// Adds what is new in the logs. Returns `false` if a log was rewritten, in which case the cache
    /// must be rebuilt.
    fn ingest_new_rows(&mut self, storage: Storage, sources: &Sources) -> Result<bool> {
        let (step_bytes, deadline) = match storage {
            Storage::Files { deadline: None, .. } | Storage::Memory => (u64::MAX, None),
            Storage::Files { deadline, .. } => (STEP_BYTES, deadline),
            Storage::Temporary => (STEP_BYTES, None),
        };
        let mut journal = JournalLines::default();
        loop {
            let is_late = deadline.is_some_and(|at| at < Instant::now());
            if is_late && self.manifest.unread_bytes(sources.logs) > LITTLE_BYTES {
                return Err(Error::new(
                    ErrorKind::Limit,
                    "the record cache is not complete yet",
                    "run any aictx command to finish it, or wait for later hooks to",
                ));
            }
            let mut manifest = self.manifest.clone();
            manifest.worktree = sources.worktree.into();
            let Some(rows) = manifest.advance(sources, step_bytes, &mut journal)? else {
                return Ok(false);
            };
            if manifest == self.manifest {
                return Ok(true);
            }
            manifest.generation = hash::digest(hash::random_id());
            self.commit(storage.files(), rows, manifest)?;
            if self.manifest.unread_bytes(sources.logs) == 0 {
                return Ok(true);
            }
        }
    }

    /// The manifest is removed first, so that a kill during the update leads to a rebuild.
    fn commit(
        &mut self,
        files: Option<&CacheFiles>,
        rows: Vec<Row>,
        mut manifest: Manifest,
    ) -> Result<()> {
        if let Some(files) = files {
            let _ = fs::remove(&files.manifest);
        }
        let transaction = self.db.transaction()?;
        if manifest.worktree != self.manifest.worktree {
            tables::refold_uncommitted(&transaction, &manifest.worktree)?;
        }
        tables::ingest(&transaction, rows, &manifest.worktree)?;
        transaction.commit()?;
        if let Some(files) = files {
            if !CAN_DELETE_OPEN_FILES {
                // The connection will not be kept, and closing it may move the file's times.
                self.db = connect(Storage::Files { files, deadline: None })?;
            }
            manifest.database = Stamp::read(&files.database).unwrap_or_default();
            manifest.save(&files.manifest)?;
        }
        self.manifest = manifest;
        Ok(())
    }
}

fn connect(storage: Storage) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::default() | OpenFlags::SQLITE_OPEN_NOFOLLOW;
    let db = match storage {
        // Our own lock is held, so SQLite's would only cost system calls.
        Storage::Files { files, .. } => {
            Connection::open_with_flags_and_vfs(&files.database, flags, SQLITE_WITHOUT_LOCKS)?
        }
        Storage::Memory => Connection::open_in_memory()?,
        Storage::Temporary => Connection::open("")?,
    };
    // Without the sync, a power failure could leave a valid manifest and unwritten pages.
    db.execute_batch(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16000",
    )?;
    db.set_prepared_statement_cache_capacity(32);
    // Without this, a statement with `LIMIT ?` is compiled again each time that it runs.
    db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(db)
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        let message = format!("the record cache failed: {cause}");
        Self::new(ErrorKind::Io, message, "delete .aictx/cache, which loses nothing, and try again")
    }
}
