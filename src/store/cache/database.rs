//! Opening the record cache and bringing it up to date.
//!
//! A manifest beside the database says how far each log has been read, and holds the database
//! file's stamp. The database is used only while it has that stamp. Damage, a kill in the middle of
//! an update and a file from somebody else therefore all lead to a rebuild, and SQLite needs no
//! journal of its own. Where `cache/` cannot be written, the database lives in memory.

use std::path::{Path, PathBuf};
use std::time::Instant;

use rayon::prelude::*;
use rusqlite::{Connection, OpenFlags};
use serde::{Deserialize, Serialize};

use super::reader::Reader;
use super::tables;
use crate::base::fs::{ChecksummedFile, Lock};
use crate::base::platform::{SQLITE_WITHOUT_LOCKS, Stamp};
use crate::base::{Error, ErrorKind, Result, hash, store_dir};
use crate::store::decode::LogContext;
use crate::store::fields::{ParsedLine, parse_line};
use crate::store::location::LogFile;
use crate::store::log::{Appended, Cursor};
use crate::store::record::Row;
use crate::store::{decode, log};

/// Every command reads the manifest, so a log full of garbage must not make it large.
const MOST_PROBLEMS: usize = 100;
/// How much of each log is read in one step, where there is a deadline.
const STEP_BYTES: usize = 2 << 20;
/// Less than this is read even after the deadline, since it takes a few milliseconds.
const LITTLE_BYTES: u64 = 128 << 10;

/// An open record cache, on disk or in memory.
pub struct Cache {
    db: Connection,
    manifest: Manifest,
    in_memory: bool,
}

/// What the cache is built from.
pub struct Sources<'a> {
    pub root: &'a Path,
    pub worktree: &'a str,
    pub logs: &'a [LogFile],
    /// The appends that this process has just made to those logs.
    pub appended: &'a [Appended],
    /// When to stop building a cache on disk. What has been built by then is kept.
    pub deadline: Option<Instant>,
}

impl Sources<'_> {
    /// The hash of everything besides the logs that decides how rows are read.
    fn context(&self) -> u64 {
        hash::chain(hash::digest(self.worktree), self.root.as_os_str().as_encoded_bytes())
    }
}

/// A line of a log, or a whole folder, that is skipped. It stays where it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub file: String,
    pub line: Option<usize>,
    pub cause: String,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line} is skipped: {}", self.file, self.cause)
    }
}

/// What the database holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Manifest {
    database: Stamp,
    /// Changes whenever the content may have changed.
    generation: u64,
    /// The value of `Sources::context` that the rows were read with.
    context: u64,
    logs: Vec<KnownLog>,
    problems: Vec<Problem>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct KnownLog {
    name: String,
    cursor: Cursor,
}

impl ChecksummedFile for Manifest {
    const LAYOUT: u64 = 7;
}

/// The cache's files, locked against other processes for as long as this lives.
pub struct CacheFiles {
    database: PathBuf,
    manifest: PathBuf,
    _lock: Lock,
}

impl CacheFiles {
    pub fn lock(root: &Path) -> Result<Self> {
        let folder = store_dir::make_folder(root, "cache/records")?;
        let _lock = Lock::take(&folder.join("lock"), Lock::TIMEOUT)?;
        Ok(Self { database: folder.join("index.sqlite"), manifest: folder.join("seal"), _lock })
    }

    pub fn remove(&self) {
        for file in [&self.manifest, &self.database] {
            let _ = std::fs::remove_file(file).or_else(|_| std::fs::remove_dir_all(file));
        }
    }
}

impl Cache {
    /// Returns a cache that is up to date, reusing `held` if it is still valid. Without `files`
    /// the cache is in memory.
    pub fn refresh(
        held: Option<Self>,
        files: Option<&CacheFiles>,
        sources: &Sources,
    ) -> Result<Self> {
        let known = match files {
            None => held.filter(|held| held.in_memory),
            Some(files) => Self::reopen(held, files),
        };
        if let Some(mut cache) = known.filter(|cache| cache.manifest.context == sources.context())
            && cache.ingest_new_rows(files, sources)?
        {
            return Ok(cache);
        }
        let mut cache = Self::create(files, sources)?;
        cache.ingest_new_rows(files, sources)?;
        Ok(cache)
    }

    pub fn is_on_disk(&self) -> bool {
        !self.in_memory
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
        let manifest = Manifest::load(&files.manifest)
            .filter(|manifest| Some(manifest.database) == Stamp::read(&files.database))?;
        held.filter(|held| held.manifest == manifest)
            .or_else(|| Some(Self { db: connect(Some(files)).ok()?, manifest, in_memory: false }))
    }

    fn create(files: Option<&CacheFiles>, sources: &Sources) -> Result<Self> {
        if let Some(files) = files {
            files.remove();
        }
        let db = connect(files)?;
        db.execute_batch(tables::SCHEMA)?;
        let manifest = Manifest { context: sources.context(), ..Manifest::default() };
        Ok(Self { db, manifest, in_memory: files.is_none() })
    }

    /// Adds what is new in the logs. Returns `false` if a log was rewritten or removed, in which
    /// case the cache must be rebuilt.
    fn ingest_new_rows(&mut self, files: Option<&CacheFiles>, sources: &Sources) -> Result<bool> {
        let exists = |known: &KnownLog| sources.logs.iter().any(|log| log.name == known.name);
        if !self.manifest.logs.iter().all(exists) {
            return Ok(false);
        }
        let deadline = sources.deadline.filter(|_| files.is_some());
        let step_bytes = if deadline.is_some() { STEP_BYTES } else { usize::MAX };
        loop {
            let is_late = deadline.is_some_and(|at| at < Instant::now());
            if is_late && self.manifest.unread_bytes(sources.logs) > LITTLE_BYTES {
                return Err(Error::new(
                    ErrorKind::Limit,
                    "the record cache is not complete yet",
                    "later hooks carry on with it, and any command finishes it",
                ));
            }
            let mut manifest = self.manifest.clone();
            let mut rows = Vec::new();
            for log in sources.logs {
                let Some(new) = manifest.advance(log, sources, step_bytes)? else {
                    return Ok(false);
                };
                rows.extend(new);
            }
            if manifest == self.manifest {
                return Ok(true);
            }
            manifest.problems.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
            manifest.problems.truncate(MOST_PROBLEMS);
            manifest.generation = hash::digest(hash::random_id());
            self.commit(files, rows, manifest, sources.worktree)?;
            let is_read = |known: &KnownLog| known.cursor.stamp != Stamp::default();
            if self.manifest.logs.iter().all(is_read) {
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
        worktree: &str,
    ) -> Result<()> {
        if let Some(files) = files {
            let _ = std::fs::remove_file(&files.manifest);
        }
        let transaction = self.db.transaction()?;
        tables::ingest(&transaction, rows, worktree)?;
        transaction.commit()?;
        if let Some(files) = files {
            manifest.database = Stamp::read(&files.database).unwrap_or_default();
            manifest.save(&files.manifest)?;
        }
        self.manifest = manifest;
        Ok(())
    }
}

impl Manifest {
    fn unread_bytes(&self, logs: &[LogFile]) -> u64 {
        let unread = |log: &LogFile| {
            let known = self.logs.iter().find(|known| known.name == log.name);
            known.map_or(log.stamp.size, |known| known.cursor.unread_bytes(log.stamp.size))
        };
        logs.iter().map(unread).sum()
    }

    /// Reads the new rows of one log, moves its cursor past them, and notes their problems.
    /// Returns `None` if the log was rewritten.
    fn advance(
        &mut self,
        log: &LogFile,
        sources: &Sources,
        most_bytes: usize,
    ) -> Result<Option<Vec<Row>>> {
        let cursor = match self.logs.iter().position(|known| known.name == log.name) {
            Some(index) if self.logs[index].cursor.stamp == log.stamp => {
                return Ok(Some(Vec::new()));
            }
            Some(index) => self.logs.remove(index).cursor,
            None => Cursor::default(),
        };
        let Some(unread) = log::read_after(&log.path, &cursor, sources.appended, most_bytes)?
        else {
            return Ok(None);
        };
        self.logs.push(KnownLog { name: log.name.clone(), cursor: unread.cursor });
        // An unfinished last line is read again, so its earlier problem is dropped.
        self.problems
            .retain(|problem| problem.file != log.name || problem.line <= Some(cursor.lines));

        let context =
            LogContext { log: log.log, root: sources.root, is_users: log.is_in_user_store };
        let mut rows = Vec::new();
        for (decoded, line) in decode_lines(&unread.bytes, context).into_iter().zip(1..) {
            rows.extend(decoded.rows);
            if let Some(cause) = decoded.problem {
                let line = Some(cursor.lines + line);
                self.problems.push(Problem { file: log.name.clone(), line, cause });
            }
        }
        Ok(Some(rows))
    }
}

struct DecodedLine {
    rows: Vec<Row>,
    problem: Option<String>,
}

fn decode_lines(bytes: &[u8], context: LogContext) -> Vec<DecodedLine> {
    let lines: Vec<&[u8]> = bytes.split(|byte| *byte == b'\n').collect();
    lines.par_iter().with_min_len(256).map(|line| decode_line(line, context)).collect()
}

fn decode_line(line: &[u8], context: LogContext) -> DecodedLine {
    let ParsedLine { objects, mut problem } = parse_line(line);
    let mut rows = Vec::with_capacity(objects.len());
    for object in objects {
        match decode::row(object, context) {
            Ok(row) => rows.extend(row),
            Err(cause) => problem = Some(cause),
        }
    }
    DecodedLine { rows, problem }
}

fn connect(files: Option<&CacheFiles>) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::default() | OpenFlags::SQLITE_OPEN_NOFOLLOW;
    let db = match files {
        // Our own lock is held, so SQLite's would only cost system calls.
        Some(files) => {
            Connection::open_with_flags_and_vfs(&files.database, flags, SQLITE_WITHOUT_LOCKS)?
        }
        None => Connection::open_in_memory()?,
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
