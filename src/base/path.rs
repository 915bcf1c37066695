//! Paths inside a repository.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};

/// A path below the root, with `/` between its parts and no `.` or `..` among them. The empty
/// path is the root itself.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct RepoPath(Arc<str>);

impl RepoPath {
    /// Normalises a relative path. One that is absolute or climbs out gives `None`.
    pub fn new(text: &str) -> Option<Self> {
        if text.starts_with('/') || text.contains('\0') {
            return None;
        }
        // Loading the map checks every path in it, and nearly all pass this quick test.
        let pairs = text.bytes().zip(text.bytes().skip(1));
        let has_odd_part =
            pairs.fold(false, |found, (a, b)| found | (a == b'/') & (b == b'/' || b == b'.'));
        if !has_odd_part && !text.starts_with('.') && !text.ends_with('/') {
            return Some(Self(text.into()));
        }
        let mut parts = Vec::new();
        for part in text.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()?),
                _ => parts.push(part),
            }
        }
        Some(Self(parts.join("/").into()))
    }

    /// The place of `path` below `root`, which must be canonical. `path` need not exist.
    pub fn within(root: &Path, path: &Path) -> Option<Self> {
        Self::new(resolve(path).strip_prefix(root).ok()?.to_str()?)
    }

    /// Appends a name read from a folder, or any other path that is already normal.
    pub fn child(&self, name: &str) -> Self {
        Self(if self.is_empty() { name.into() } else { format!("{self}/{name}").into() })
    }

    /// Follows a relative path from here. One that leaves the repository gives `None`.
    pub fn join(&self, relative: &str) -> Option<Self> {
        Self::new(&format!("./{self}/{relative}")).filter(|_| !relative.starts_with('/'))
    }

    pub fn parent(&self) -> Option<Self> {
        (!self.is_empty()).then(|| Self(self.folder().into()))
    }

    pub fn folder(&self) -> &str {
        self.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub fn name(&self) -> &str {
        self.rsplit_once('/').map_or(self, |(_, name)| name)
    }

    pub fn extension(&self) -> &str {
        self.name().rsplit_once('.').map_or("", |(_, extension)| extension)
    }

    /// Whether this is `folder` or lies below it.
    pub fn is_in(&self, folder: &str) -> bool {
        folder.is_empty()
            || self
                .strip_prefix(folder)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// The path as shown to a person: the root is `.`.
    pub fn shown(&self) -> &str {
        if self.is_empty() { "." } else { self }
    }

    /// The path on disk, if it exists and no symbolic link leads to it. A path from a record is
    /// opened only through this, so it never leads outside the repository.
    pub fn on_disk(&self, root: &Path) -> Option<PathBuf> {
        let mut path = root.to_owned();
        for part in self.split('/') {
            path.push(part);
            path.symlink_metadata().ok().filter(|found| !found.is_symlink())?;
        }
        Some(path)
    }
}

/// Follows symbolic links as far as the path exists, and normalises the rest.
pub fn resolve(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(component),
        }
        if let Ok(real) = resolved.canonicalize() {
            resolved = real;
        }
    }
    resolved
}

impl Deref for RepoPath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for RepoPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<'de> Deserialize<'de> for RepoPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl serde::de::Visitor<'_> for Visitor {
            type Value = RepoPath;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a path inside the repository")
            }

            fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<RepoPath, E> {
                RepoPath::new(text).ok_or_else(|| E::custom("the path leaves the repository"))
            }
        }
        deserializer.deserialize_str(Visitor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stays_inside() {
        assert_eq!(RepoPath::new("./a//b/../c/").as_deref(), Some("a/c"));
        for outside in ["../a", "a/../../b", "/etc/passwd"] {
            assert_eq!(RepoPath::new(outside), None);
        }
    }

    #[test]
    fn a_folder_holds_whole_names_only() {
        let path = RepoPath::new("src/app.rs").unwrap();
        assert_eq!(
            ["", "src", "sr", "src/app.rs"].map(|f| path.is_in(f)),
            [true, true, false, true]
        );
    }
}
