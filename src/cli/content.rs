//! Reading the files that a command names for their content: one file, a folder or a zip archive.

use std::fs::File;
use std::io;
use std::io::{BufRead, BufReader, Cursor, IsTerminal, Read, Seek};
use std::path::{Path, PathBuf};

use crate::base::capture::{Capture, FILE_SEPARATOR};
use crate::base::{Error, IoContext, Result};

/// In a folder or an archive, only files of these kinds are read.
const EXTENSIONS: &[&str] =
    &["xml", "trx", "sarif", "json", "jsonl", "log", "txt", "out", "zip", ""];
const MOST_FILES: usize = 5000;
/// Counts what is unpacked, too.
const MOST_BYTES: u64 = 512 << 20;
const ZIP_START: &[u8] = b"PK\x03\x04";

/// The texts that have been read so far.
struct Texts {
    all: Vec<String>,
    bytes_left: u64,
}

/// Reads a file, or the standard input for `-` or no file. The middle of a huge text is left out.
pub fn of_file(file: Option<&PathBuf>) -> Result<String> {
    let mut capture = Capture::default();
    let (mut reader, name) = open(file.map(PathBuf::as_path))?;
    io::copy(&mut reader, &mut capture).cannot("read", name)?;
    Ok(capture.into_text())
}

/// The same for any number of files, folders and archives, with `FILE_SEPARATOR` between the texts.
pub fn of_all(paths: &[&PathBuf]) -> Result<String> {
    let mut texts = Texts { all: Vec::new(), bytes_left: MOST_BYTES };
    if paths.is_empty() {
        texts.add_file(None)?;
    }
    for path in paths {
        let before = texts.all.len();
        if path.is_dir() {
            let walk = ignore::WalkBuilder::new(path)
                .standard_filters(false)
                .hidden(true)
                .sort_by_file_path(Path::cmp)
                .build();
            let files =
                walk.flatten().filter(|it| it.file_type().is_some_and(|kind| kind.is_file()));
            for file in files.filter(|file| is_wanted(file.path())) {
                texts.add_file(Some(file.path()))?;
            }
        } else {
            texts.add_file(Some(path))?;
        }
        if texts.all.len() == before {
            return Err(Error::not_found(
                format!("{} holds no log or report", path.display()),
                "name one with .log, .txt, .xml, .trx, .sarif or .json files",
            ));
        }
    }
    Ok(texts.all.join(FILE_SEPARATOR))
}

fn open(file: Option<&Path>) -> Result<(Box<dyn BufRead>, &Path)> {
    match file.filter(|file| file.as_os_str() != "-") {
        Some(file) => Ok((Box::new(BufReader::new(File::open(file).cannot("read", file)?)), file)),
        None if io::stdin().is_terminal() => {
            Err(Error::usage("there is no output to read", "pipe it in, or pass --output FILE"))
        }
        None => Ok((Box::new(io::stdin().lock()), "the standard input".as_ref())),
    }
}

fn is_wanted(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

impl Texts {
    fn add_file(&mut self, file: Option<&Path>) -> Result<()> {
        let (mut reader, name) = open(file)?;
        if !reader.fill_buf().cannot("read", name)?.starts_with(ZIP_START) {
            // One log of any size is read, as its middle is not kept.
            let most = if self.all.is_empty() { u64::MAX } else { self.bytes_left };
            return self.add_text(reader, most, name);
        }
        let mut bytes = Vec::new();
        reader.take(MOST_BYTES).read_to_end(&mut bytes).cannot("read", name)?;
        self.add_archive(Cursor::new(bytes), name)
    }

    /// Nothing is written to the disk. An archive inside an archive is left out.
    fn add_archive(&mut self, archive: impl Read + Seek, name: &Path) -> Result<()> {
        let damaged = |cause| {
            Error::invalid(
                format!("cannot unpack {}: {cause}", name.display()),
                "download it again, or unpack it and name the folder",
            )
        };
        let mut archive = zip::ZipArchive::new(archive).map_err(damaged)?;
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(damaged)?;
            let is_text =
                |path: PathBuf| is_wanted(&path) && path.extension().is_none_or(|it| it != "zip");
            if entry.is_file() && entry.enclosed_name().is_some_and(is_text) {
                self.add_text(entry, self.bytes_left, name)?;
            }
        }
        Ok(())
    }

    fn add_text(&mut self, reader: impl Read, most: u64, name: &Path) -> Result<()> {
        let mut capture = Capture::default();
        let length = io::copy(&mut reader.take(most), &mut capture).cannot("read", name)?;
        if length == most || self.all.len() == MOST_FILES {
            return Err(Error::invalid(
                format!("there are over {MOST_FILES} files or {} MiB to read", MOST_BYTES >> 20),
                "name only the folder with the reports, or the log of one job",
            ));
        }
        self.bytes_left = self.bytes_left.saturating_sub(length);
        self.all.push(capture.into_text());
        Ok(())
    }
}
