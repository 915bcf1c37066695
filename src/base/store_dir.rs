//! Paths under `.aictx/`. A pull can put a symbolic link there, so none is ever followed.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{Error, IoContext, RepoPath, Result, file_name, fs, platform};

pub const STORE_FOLDER: &str = ".aictx";
/// The folder under git's own that holds the journals.
pub const JOURNALS: &str = "aictx";
/// The folders that stay out of git in every mode.
const PRIVATE: [&str; 2] = ["cache", "local"];
pub const IGNORE_EVERYTHING: &str = "# Written by aictx, to keep this folder out of git.\n*\n";

pub fn path(root: &Path, relative: &str) -> PathBuf {
    super::path::join(&root.join(STORE_FOLDER), relative)
}

/// The path of something that exists, with no link on the way to it.
pub fn existing(root: &Path, relative: &str) -> Option<PathBuf> {
    RepoPath::new(&format!("{STORE_FOLDER}/{relative}"))?.on_disk(root)
}

/// A name that is safe as one part of a path.
pub fn check_name<'a>(what: &str, name: &'a str) -> Result<&'a str> {
    let is_plain = name.len() <= 128
        && name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    is_plain.then_some(name).ok_or_else(|| {
        Error::invalid(
            format!("`{name}` cannot be {what}"),
            "use up to 128 letters, digits, `_` and `-`",
        )
    })
}

/// Makes a folder and those above it.
pub fn make_folder(root: &Path, relative: &str) -> Result<PathBuf> {
    let mut path = root.to_owned();
    let parts = std::iter::once(STORE_FOLDER).chain(relative.split('/').filter(|p| !p.is_empty()));
    for (depth, part) in parts.enumerate() {
        path.push(part);
        check_usable(&path, part)?;
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => {}
            Ok(_) => {
                return Err(Error::invalid(
                    format!("{} is a link or a file where aictx needs a folder", path.display()),
                    "move it away and try again",
                ));
            }
            Err(_) => match std::fs::create_dir(&path) {
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
                made => {
                    made.cannot("create", &path)?;
                    if !relative.starts_with("cache") {
                        fs::sync_folder(fs::folder_of(&path))?;
                    }
                }
            },
        }
        if depth == 1 && PRIVATE.contains(&part) {
            keep_out_of_git(&path)?;
        }
    }
    Ok(path)
}

/// Makes the folder of a file, and gives the file's path.
pub fn make_room_for(root: &Path, relative: &str) -> Result<PathBuf> {
    let (folder, name) = relative.rsplit_once('/').unwrap_or(("", relative));
    let path = make_folder(root, folder)?.join(name);
    check_usable(&path, name).map(|()| path)
}

/// Refuses a name that this system would take for a device, or for another file.
fn check_usable(path: &Path, name: &str) -> Result<()> {
    let problem = match file_name::other_spelling(path, name) {
        Some(other) => format!("`{name}` differs only in case from `{other}`, which exists"),
        None if platform::HAS_RESERVED_NAMES && file_name::is_reserved(name) => {
            format!("`{name}` is the name of a device on Windows")
        }
        None => return Ok(()),
    };
    Err(Error::invalid(problem, "choose another name"))
}

/// Writes a `.gitignore` that ignores the whole folder, unless it has one.
pub fn keep_out_of_git(folder: &Path) -> Result<()> {
    let rules = folder.join(".gitignore");
    if rules.symlink_metadata().is_ok_and(|found| found.len() > 0) {
        return Ok(());
    }
    fs::replace(&rules, IGNORE_EVERYTHING.as_bytes())
}
