//! A block that we manage inside somebody else's file. Every other byte stays as it is.

use std::ops::Range;
use std::path::Path;

use super::{Error, IoContext, Result, fs, limits};

/// The lines that open and close our block.
pub struct Markers {
    pub start: &'static str,
    pub end: &'static str,
}

/// A file as it is and as it should be; `None` is no file.
pub struct Edit {
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
}

impl Markers {
    /// The edit that makes the block hold `body`, or with `None` takes it out.
    pub fn plan(&self, path: &Path, body: Option<&str>) -> Result<Edit> {
        let old = fs::read_if_present(path, limits::SOURCE_FILE).cannot("read", path)?;
        let text = old.as_deref().unwrap_or_default();
        let refuse = |fault| {
            Error::invalid(format!("{} {fault}", path.display()), "correct that file and try again")
        };
        let new = self.set(text, body).map_err(refuse)?;
        let new = if new == text { old.clone() } else { Some(new).filter(|new| !new.is_empty()) };
        Ok(Edit { old, new })
    }

    /// The text with the block set to `body`, or removed. An error says what is wrong with the
    /// text.
    pub fn set(&self, text: &[u8], body: Option<&str>) -> Result<Vec<u8>, String> {
        let found =
            self.find(text).map_err(|()| format!("has `{}` with no `{}`", self.start, self.end))?;
        let ending = if memchr::memmem::find(text, b"\r\n").is_some() { "\r\n" } else { "\n" };
        let block = body.map(|body| {
            format!("{}\n{}\n{}", self.start, body.trim_end(), self.end).replace('\n', ending)
        });
        Ok(match (found, block) {
            (_, Some(_)) if text.contains(&0) => return Err("is not UTF-8".into()),
            (None, None) => text.to_vec(),
            (Some(span), Some(block)) => {
                [&text[..span.start], block.as_bytes(), &text[span.end..]].concat()
            }
            // A file with no final line ending keeps having none, so taking the block out restores it.
            (None, Some(block)) if !text.is_empty() && !text.ends_with(b"\n") => {
                [text, ending.as_bytes(), block.as_bytes()].concat()
            }
            (None, Some(block)) => [text, block.as_bytes(), ending.as_bytes()].concat(),
            (Some(span), None) => {
                let before = &text[..span.start];
                let after = &text[span.end..];
                match after.strip_prefix(b"\r\n").or(after.strip_prefix(b"\n")) {
                    Some(after) => [before, after].concat(),
                    None => {
                        [before.strip_suffix(ending.as_bytes()).unwrap_or(before), after].concat()
                    }
                }
            }
        })
    }

    pub fn is_in(&self, path: &Path) -> bool {
        fs::read(path, limits::SOURCE_FILE).is_ok_and(|text| self.find(&text) != Ok(None))
    }

    fn find(&self, text: &[u8]) -> Result<Option<Range<usize>>, ()> {
        let Some(start) = memchr::memmem::find(text, self.start.as_bytes()) else {
            return Ok(None);
        };
        let end = memchr::memmem::find(&text[start..], self.end.as_bytes()).ok_or(())?;
        Ok(Some(start..start + end + self.end.len()))
    }
}

impl Edit {
    pub fn changes(&self) -> bool {
        self.old != self.new
    }

    /// Writes or removes the file, if the edit changes it.
    pub fn apply(&self, path: &Path) -> Result<()> {
        match &self.new {
            _ if !self.changes() => Ok(()),
            Some(new) => fs::replace(path, new),
            None => fs::remove(path).cannot("remove", path),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adding_changing_and_removing_a_block_restores_every_byte() {
        let markers = Markers { start: "# START", end: "# END" };
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        for original in [&b"a\n"[..], b"a", b"\xef\xbb\xbfa\r\n\r\n", b"caf\xe9\r\nb"] {
            std::fs::write(&path, original).unwrap();
            for body in [Some("one"), Some("two\nthree"), None] {
                markers.plan(&path, body).unwrap().apply(&path).unwrap();
                assert!(std::fs::read(&path).unwrap().starts_with(original));
                assert!(!markers.plan(&path, body).unwrap().changes());
            }
            assert_eq!(std::fs::read(&path).unwrap(), original);
        }
        std::fs::write(&path, "# START\nmine\n").unwrap();
        assert!(markers.plan(&path, Some("one")).is_err());
    }
}
