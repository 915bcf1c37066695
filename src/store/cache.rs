//! The record cache: a database that follows the logs, and a seal that says how far it has got.
//!
//! The database is believed only while its stamp is the one in the seal. Damage, a kill in the
//! middle of an update and a file from a stranger therefore all end the same way, in a rebuild,
//! and SQLite needs no journal of its own. Where `cache/` cannot be written it lives in memory.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rusqlite::{Connection, OpenFlags};
use serde::{Deserialize, Serialize};

use super::decode::Reading;
use super::location::LogFile;
use super::log::{Appended, Cursor};
use super::{Row, decode, fields, log, tables};
use crate::base::fs::{ChecksummedFile, Lock};
use crate::base::platform::Stamp;
use crate::base::{Error, ErrorKind, Result, hash, store_dir};

/// A log of garbage should not fill the seal, which every command reads.
const MOST_PROBLEMS: usize = 100;

/// A line that was skipped. It stays in its log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub file: String,
    pub line: usize,
    pub cause: String,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{} is skipped: {}", self.file, self.line, self.cause)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    database: Stamp,
    /// Changes whenever the content may have.
    pub generation: u64,
    /// The hash of whatever else decides how rows are read.
    context: u64,
    logs: Vec<(String, Cursor)>,
    pub problems: Vec<Problem>,
}

impl ChecksummedFile for Manifest {
    const LAYOUT: u64 = 4;
}

pub struct Cache {
    pub db: Connection,
    pub manifest: Manifest,
    in_memory: bool,
}

/// What the cache has to reflect.
pub struct Sources<'a> {
    pub root: &'a Path,
    pub worktree: &'a str,
    pub logs: &'a [(LogFile, Stamp)],
    pub own: &'a [Appended],
}

impl Sources<'_> {
    fn context(&self) -> u64 {
        hash::chain(hash::of(self.worktree), self.root.as_os_str().as_encoded_bytes())
    }
}

/// The cache's files, held against other processes for as long as this lives.
pub struct Files {
    database: PathBuf,
    manifest: PathBuf,
    _lock: Lock,
}

impl Files {
    pub fn lock(root: &Path) -> Result<Self> {
        let folder = store_dir::make_folder(root, "cache/records")?;
        let _lock = Lock::take(&folder.join("lock"), Lock::PATIENCE)?;
        Ok(Self { database: folder.join("index.sqlite"), manifest: folder.join("seal"), _lock })
    }

    pub fn discard(&self) {
        for file in [&self.manifest, &self.database] {
            let _ = std::fs::remove_file(file).or_else(|_| std::fs::remove_dir_all(file));
        }
    }
}

impl Cache {
    /// The cache brought up to date, reusing `held` if it is still the one to use.
    pub fn current(held: Option<Self>, files: Option<&Files>, sources: &Sources) -> Result<Self> {
        let known = match files {
            None => held.filter(|held| held.in_memory),
            Some(files) => Self::reopen(held, files),
        };
        if let Some(mut cache) = known.filter(|cache| cache.manifest.context == sources.context())
            && cache.catch_up(files, sources)?
        {
            return Ok(cache);
        }
        let mut cache = Self::create(files, sources)?;
        cache.catch_up(files, sources)?;
        Ok(cache)
    }

    pub fn is_on_disk(&self) -> bool {
        !self.in_memory
    }

    fn reopen(held: Option<Self>, files: &Files) -> Option<Self> {
        let manifest = Manifest::load(&files.manifest)
            .filter(|s| Some(s.database) == Stamp::read(&files.database))?;
        held.filter(|held| held.manifest == manifest)
            .or_else(|| Some(Self { db: connect(Some(files)).ok()?, manifest, in_memory: false }))
    }

    fn create(files: Option<&Files>, sources: &Sources) -> Result<Self> {
        files.inspect(|files| files.discard());
        let db = connect(files).map_err(Error::from)?;
        db.execute_batch(tables::SCHEMA).map_err(Error::from)?;
        let manifest = Manifest { context: sources.context(), ..Manifest::default() };
        Ok(Self { db, manifest, in_memory: files.is_none() })
    }

    /// Reads what is new in the logs. `false` means that one was rewritten, or is gone.
    fn catch_up(&mut self, files: Option<&Files>, sources: &Sources) -> Result<bool> {
        let mut manifest = self.manifest.clone();
        if !manifest
            .logs
            .iter()
            .all(|(name, _)| sources.logs.iter().any(|(log, _)| log.name == *name))
        {
            return Ok(false);
        }
        let mut rows = Vec::new();
        for (log, stamp) in sources.logs {
            let known = manifest.logs.iter().position(|(name, _)| *name == log.name);
            if known.is_some_and(|index| manifest.logs[index].1.stamp == *stamp) {
                continue;
            }
            let cursor = known.map(|index| manifest.logs.remove(index).1).unwrap_or_default();
            let Some(unread) = log::read_on(&log.path, &cursor, sources.own)? else {
                return Ok(false);
            };
            let reading = Reading { log: log.log, root: sources.root, is_users: log.is_users };
            let (new_rows, faults) = parse(&unread.bytes, reading);
            rows.extend(new_rows);
            manifest
                .problems
                .retain(|problem| problem.file != log.name || problem.line <= cursor.lines);
            manifest.problems.extend(faults.into_iter().map(|(index, cause)| Problem {
                file: log.name.clone(),
                line: cursor.lines + index + 1,
                cause,
            }));
            manifest.logs.push((log.name.clone(), unread.cursor));
        }
        if manifest == self.manifest {
            return Ok(true);
        }
        manifest.problems.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        manifest.problems.truncate(MOST_PROBLEMS);
        manifest.generation = hash::of(hash::random_id());
        self.commit(files, rows, manifest, sources.worktree)?;
        Ok(true)
    }

    fn commit(
        &mut self,
        files: Option<&Files>,
        rows: Vec<Row>,
        mut manifest: Manifest,
        worktree: &str,
    ) -> Result<()> {
        if let Some(files) = files {
            let _ = std::fs::remove_file(&files.manifest);
        }
        let transaction = self.db.transaction().map_err(Error::from)?;
        tables::ingest(&transaction, rows, worktree)
            .and_then(|()| transaction.commit())
            .map_err(Error::from)?;
        if let Some(Files { database, manifest: path, .. }) = files {
            manifest.database = Stamp::read(database).unwrap_or_default();
            manifest.save(path)?;
        }
        self.manifest = manifest;
        Ok(())
    }
}

fn connect(files: Option<&Files>) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::default() | OpenFlags::SQLITE_OPEN_NOFOLLOW;
    let db = match files {
        // Our own lock is held, so SQLite's would only cost system calls.
        Some(files) => Connection::open_with_flags_and_vfs(
            &files.database,
            flags,
            crate::base::platform::SQLITE_WITHOUT_LOCKS,
        )?,
        None => Connection::open_in_memory()?,
    };
    // The sync keeps a loss of power from leaving a seal over pages that were never written.
    db.execute_batch(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16000",
    )?;
    db.set_prepared_statement_cache_capacity(32);
    // Else a statement with `LIMIT ?` is compiled again each time that it runs.
    db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(db)
}

/// The rows in some lines, and the faults with the zero-based line of each.
fn parse(bytes: &[u8], reading: Reading) -> (Vec<Row>, Vec<(usize, String)>) {
    let lines: Vec<&[u8]> = bytes.split(|byte| *byte == b'\n').collect();
    let read = |line: &&[u8]| {
        let (objects, mut fault) = fields::objects(line);
        let decoded = objects.into_iter().map(|object| decode::row(object, reading));
        let rows = decoded.filter_map(|row| row.map_err(|cause| fault = Some(cause)).ok()?);
        (rows.collect::<Vec<Row>>(), fault)
    };
    let (rows, faults): (Vec<_>, Vec<_>) = lines.par_iter().with_min_len(256).map(read).unzip();
    let faults = faults.into_iter().enumerate().filter_map(|(index, fault)| Some((index, fault?)));
    (rows.into_iter().flatten().collect(), faults.collect())
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        let message = format!("the record cache failed: {cause}");
        Self::new(ErrorKind::Io, message, "delete .aictx/cache, which loses nothing, and try again")
    }
}
