//! Finds the right file in a source of releases, verifies it, and unpacks the program from it.

use std::borrow::Cow;
use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::path::{Path, is_separator};

use percent_encoding::percent_decode_str;
use semver::Version;
use url::Url;

use super::checksums::{Checksum, LIST};
use super::fetch::{fetch, is_url};
use super::{archive, checksums};
use crate::base::{Error, Result};

/// A source, split so that the locations of other files can be built from it.
struct Source<'a> {
    whole: &'a str,
    /// Without the query and any final separator.
    base: &'a str,
    /// A URL's query with its `?`. It is added to every request.
    query: &'a str,
}

/// An archive or a program that has not been verified yet.
struct Download {
    name: String,
    content: Vec<u8>,
    checksums: Vec<Checksum>,
}

/// Returns the verified program. `source` is the path or URL of a folder of releases, of one
/// archive, or of the program itself.
pub fn fetch_program(source: &str) -> Result<Vec<u8>> {
    let source = path_of_file_url(source).unwrap_or(source.into());
    let source = Source::new(&source);
    // A URL does not show whether it is a folder, except by having a list of checksums in it.
    let Download { name, content, checksums } = match checksums::fetch_list(&source.child(LIST)) {
        Ok(list) => source.fetch_newest(list)?,
        Err(error) if source.is_clearly_folder() => return Err(error),
        Err(_) => source.fetch_file()?,
    };
    checksums::verify(&name, &content, &checksums)?;
    archive::unpack(content, &program_name()).map_err(|cause| {
        Error::invalid(
            format!("cannot unpack {name}: {cause}"),
            "name an archive of a release; nothing was changed",
        )
    })
}

impl<'a> Source<'a> {
    fn new(whole: &'a str) -> Self {
        let query_start = whole.find('?').filter(|_| is_url(whole)).unwrap_or(whole.len());
        let (base, query) = whole.split_at(query_start);
        Self { whole, base: base.trim_end_matches(is_separator), query }
    }

    fn child(&self, name: &str) -> String {
        format!("{}/{name}{}", self.base, self.query)
    }

    fn is_clearly_folder(&self) -> bool {
        self.whole.ends_with(is_separator) || Path::new(self.whole).is_dir()
    }

    /// For a folder: fetches the newest release that its list names.
    fn fetch_newest(&self, checksums: Vec<Checksum>) -> Result<Download> {
        let suffix = archive_suffix();
        let names = Vec::from_iter(checksums.iter().map(|checksum| checksum.file.as_str()));
        let Some(name) = newest(&names, &suffix) else {
            return Err(Error::not_found(
                format!("{}/{LIST} lists no aictx-VERSION{suffix}", self.base),
                "name a source that has a release for this system",
            ));
        };
        Ok(Download { name: name.to_owned(), content: fetch(&self.child(name))?, checksums })
    }

    /// For one file: fetches it, and the checksums in `NAME.sha256`, else in its folder's list.
    fn fetch_file(&self) -> Result<Download> {
        let Self { whole, base, query } = *self;
        let (folder, name) = base.rsplit_once(is_separator).unwrap_or((".", base));
        let content = fetch(whole)?;
        let checksums = checksums::fetch_list(&format!("{base}.sha256{query}"))
            .or_else(|_| checksums::fetch_list(&format!("{folder}/{LIST}{query}")))
            .unwrap_or_default();
        Ok(Download { name: name.to_owned(), content, checksums })
    }
}

/// The path that a `file://` URL names. On Unix it may be relative, as in `file://dist`.
fn path_of_file_url(source: &str) -> Option<Cow<'_, str>> {
    let rest = source.strip_prefix("file://")?;
    // Only Windows needs more than decoding: `/C:/dist` is `C:\dist`, and a host is a share.
    let native = (OS == "windows").then(|| Url::parse(source).ok()?.to_file_path().ok()).flatten();
    Some(match native {
        Some(path) => path.to_string_lossy().into_owned().into(),
        None => percent_decode_str(rest).decode_utf8_lossy(),
    })
}

fn program_name() -> String {
    format!("aictx{EXE_SUFFIX}")
}

/// How the name of an archive for this system ends.
fn archive_suffix() -> String {
    format!("-{ARCH}-{OS}.{}", if OS == "windows" { "zip" } else { "tar.gz" })
}

/// The archive with the highest version among those with this suffix, else the bare program.
fn newest<'a>(names: &[&'a str], suffix: &str) -> Option<&'a str> {
    let version =
        |name: &str| Version::parse(name.strip_prefix("aictx-")?.strip_suffix(suffix)?).ok();
    match names.iter().filter_map(|name| Some((version(name)?, *name))).max() {
        Some((_, archive)) => Some(archive),
        None => names.iter().copied().find(|name| *name == program_name()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_version_for_this_system_is_chosen() {
        let program = program_name();
        let names = [&program, "aictx-9.0.0-a.tgz", "aictx-10.0.0-a.tgz", "aictx-11.0.0-b.tgz"];
        assert_eq!(newest(&names, "-a.tgz"), Some("aictx-10.0.0-a.tgz"));
        assert_eq!(newest(&names, "-c.tgz"), Some(program.as_str()));
        assert_eq!(newest(&names[1..], "-c.tgz"), None);
    }

    #[test]
    fn only_a_url_has_a_query() {
        let child = |source| Source::new(source).child("x");
        assert_eq!(
            child("https://releases.invalid/dist/?v=1"),
            "https://releases.invalid/dist/x?v=1"
        );
        assert_eq!(child("dist?v=1"), "dist?v=1/x");
    }
}
