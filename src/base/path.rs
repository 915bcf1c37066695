//! Paths on disk, and the ways in which each system writes them.

use std::io;
use std::path::{Component, MAIN_SEPARATOR_STR, Path, PathBuf, Prefix};

/// Whether a text starts from a root or a drive, on any system.
pub fn is_absolute_anywhere(text: &str) -> bool {
    // `a:b` is on a drive only on Windows, and elsewhere is a name like any other.
    text.starts_with(['/', '\\']) || has_drive(text) || prefix(text.as_ref()).is_some()
}

/// Whether a text starts as `C:\` and `c:/` do.
pub fn has_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [letter, b':', b'\\' | b'/', ..] if letter.is_ascii_alphabetic())
}

/// The path that a user or an agent means by `given` in a folder. Git Bash writes `C:/` as `/c/`.
pub fn typed_in(folder: &Path, given: &str) -> PathBuf {
    match given.as_bytes() {
        [b'/', letter, b'/', ..] if letter.is_ascii_alphabetic() && prefix(folder).is_some() => {
            format!("{}:{}", char::from(*letter), &given[2..]).into()
        }
        _ => folder.join(given),
    }
}

/// Whether a path names another machine or a device, as `\\server\share` does on Windows.
pub fn is_on_network(path: &Path) -> bool {
    prefix(path).is_some_and(|it| !matches!(it, Prefix::Disk(_) | Prefix::VerbatimDisk(_)))
}

/// The drive or share that a path starts with. Only on Windows is there one.
pub(super) fn prefix(path: &Path) -> Option<Prefix<'_>> {
    match path.components().next()? {
        Component::Prefix(prefix) => Some(prefix.kind()),
        _ => None,
    }
}

/// The absolute path with no link in it. On Windows it has `\\?\` in front only if it needs that,
/// since git and people do not expect it.
pub fn canonical(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    let path = dunce::canonicalize(path)?;
    // dunce leaves the long form of a path on a share as it is.
    let on_share = path.to_str().and_then(|text| text.strip_prefix(r"\\?\UNC\"));
    Ok(on_share.map(|rest| format!(r"\\{rest}").into()).unwrap_or(path))
}

/// A folder and a path below it that has `/` between its parts, as this system writes paths.
pub fn join(folder: &Path, relative: &str) -> PathBuf {
    folder.join(relative.replace('/', MAIN_SEPARATOR_STR))
}

/// A path as text, with `/` between its parts on every system.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR_STR, "/")
}

/// A path as shown to a person: from `folder` if it lies below it, and else whole.
pub fn shown_from(folder: &Path, path: &Path) -> String {
    path.strip_prefix(folder).map_or_else(|_| path.display().to_string(), slashed)
}

/// Follows symbolic links as far as the path exists, and normalises the rest.
pub fn resolve(path: &Path) -> PathBuf {
    if let Ok(real) = canonical(path) {
        return real;
    }
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(component),
        }
        if let Ok(real) = canonical(&resolved) {
            resolved = real;
        }
    }
    resolved
}
