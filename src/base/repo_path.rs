//! Paths inside a repository.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};

use super::file_name;
use super::path::{is_absolute_anywhere, is_on_network, prefix, resolve};
use super::platform::Stamp;

/// A path below the root, with `/` between its parts and no `.` or `..` among them. The empty
/// path is the root itself.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct RepoPath(Arc<str>);

impl RepoPath {
    /// Normalises a relative path. One that is absolute or climbs out gives `None`, and so does one
    /// that would on Windows, since a store moves between systems.
    pub fn new(text: &str) -> Option<Self> {
        if is_absolute_anywhere(text) || text.contains('\0') {
            return None;
        }
        // Loading the map checks every path in it, and nearly all pass this quick test.
        let pairs = text.bytes().zip(text.bytes().skip(1));
        let has_odd_part =
            pairs.fold(false, |found, (a, b)| found | (a == b'/') & (b == b'/' || b == b'.'));
        if !has_odd_part && !text.starts_with('.') && !text.ends_with('/') && !text.contains('\\') {
            return Some(Self(text.into()));
        }
        let normal = normal_parts(text.split(is_separator))?.join("/");
        // Windows drops the spaces at the end of a name.
        let on_windows = normal.split(['/', '\\']).map(|part| part.trim_end_matches(' '));
        normal_parts(on_windows)?;
        (!is_absolute_anywhere(&normal)).then(|| Self(normal.into()))
    }

    /// The place of `path` below `root`, which must be canonical. `path` need not exist.
    pub fn within(root: &Path, path: &Path) -> Option<Self> {
        // Looking at such a path would sign in to the server that it names.
        if is_on_network(path) && !is_on_network(root) {
            return None;
        }
        let path = resolve(path);
        // On Windows a long path keeps the `\\?\` that the root has been spared.
        let is_long_form = path.as_os_str().as_encoded_bytes().starts_with(br"\\?\");
        let long_root = is_long_form.then(|| root.canonicalize().ok()).flatten();
        let below = path.strip_prefix(root).ok().or_else(|| path.strip_prefix(long_root?).ok())?;
        Self::new(&file_name::composed(root, below.to_str()?))
    }

    /// Appends a name read from a folder, or any other path that is already normal.
    pub fn child(&self, name: &str) -> Self {
        Self(if self.is_empty() { name.into() } else { format!("{self}/{name}").into() })
    }

    /// Follows a relative path from here. One that leaves the repository gives `None`.
    pub fn join(&self, relative: &str) -> Option<Self> {
        Self::new(&format!("./{self}/{relative}")).filter(|_| !is_absolute_anywhere(relative))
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

    /// The path on disk, if it exists, is spelt in this case, and no symbolic link or junction leads
    /// to it. A path from a record is opened only through this, so it never leads outside the repository.
    pub fn on_disk(&self, root: &Path) -> Option<PathBuf> {
        let mut path = root.to_owned();
        for part in self.split('/') {
            // Pushing a name such as `C:` would replace the whole path.
            if prefix(part.as_ref()).is_some() {
                return None;
            }
            path.push(part);
            path.symlink_metadata().ok().filter(|found| !found.is_symlink())?;
        }
        file_name::other_spelling(&path, self).is_none().then_some(path)
    }

    /// The stamp of the regular file that is spelt in this case.
    pub fn stamp(&self, root: &Path) -> Option<Stamp> {
        let file = root.join(&**self);
        Stamp::read(&file).filter(|_| file_name::other_spelling(&file, self).is_none())
    }
}

/// The parts without `.` and `..`, or `None` if they climb out.
fn normal_parts<'a>(parts: impl Iterator<Item = &'a str>) -> Option<Vec<&'a str>> {
    let mut normal = Vec::new();
    for part in parts {
        match part {
            "" | "." => {}
            ".." => drop(normal.pop()?),
            _ => normal.push(part),
        }
    }
    Some(normal)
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
    fn what_would_leave_on_windows_is_refused_everywhere() {
        let outside = [r"C:\x", "c:/x", r"..\..\x", r"a\..\..\x", r"a/..\..\x", r"\x", "./C:/x"];
        for text in
            outside.into_iter().chain([r"\\host\share\x", r"\\?\C:\x", ".. /x", "a/../C:/x"])
        {
            assert_eq!(RepoPath::new(text), None, "{text}");
        }
        assert_eq!(RepoPath::new("a").unwrap().join(r"C:\x"), None);
    }

    #[test]
    fn a_backslash_and_a_colon_mean_what_they_do_on_this_system() {
        let is_windows = std::env::consts::OS == "windows";
        let expected = if is_windows { "src/a.py" } else { r"src\a.py" };
        assert_eq!(RepoPath::new(r"src\a.py").as_deref(), Some(expected));
        assert_eq!(RepoPath::new("a:b.py").is_none(), is_windows);
        assert_eq!(RepoPath::new("a/C:").unwrap().on_disk(&std::env::temp_dir()), None);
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
