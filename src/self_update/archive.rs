//! Takes the program out of a `.tar.gz` or a `.zip`. Only its bytes are read, so no path in an
//! archive is ever written to.

use std::io::{self, Cursor, Read};
use std::path::Path;

use crate::base::limits;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

/// Returns the file named `program`, in any folder. What is no archive is the program itself.
pub fn unpack(content: Vec<u8>, program: &str) -> io::Result<Vec<u8>> {
    let found = if content.starts_with(GZIP_MAGIC) {
        find_in_tar(&content, program)?
    } else if content.starts_with(ZIP_MAGIC) {
        find_in_zip(&content, program)?
    } else {
        Some(content)
    };
    found.ok_or_else(|| io::Error::other(format!("it holds no {program}")))
}

fn find_in_tar(archive: &[u8], program: &str) -> io::Result<Option<Vec<u8>>> {
    for entry in tar::Archive::new(flate2::read::GzDecoder::new(archive)).entries()? {
        let entry = entry?;
        if entry.header().entry_type().is_file() && entry.path()?.ends_with(program) {
            return read_limited(entry).map(Some);
        }
    }
    Ok(None)
}

fn find_in_zip(archive: &[u8], program: &str) -> io::Result<Option<Vec<u8>>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(archive))?;
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        if entry.is_file()
            && Path::new(&*String::from_utf8_lossy(entry.name_raw())).ends_with(program)
        {
            return read_limited(entry).map(Some);
        }
    }
    Ok(None)
}

fn read_limited(entry: impl Read) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    entry.take(limits::RELEASE as u64).read_to_end(&mut content)?;
    Ok(content)
}
