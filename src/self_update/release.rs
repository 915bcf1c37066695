//! Getting the program out of a release, with its checksum verified. Nothing else here uses the
//! network. It goes through curl, which knows the system's proxies and certificates.

use std::io::Read;
use std::path::Path;
use std::process::Command;

use percent_encoding::percent_decode_str;
use semver::Version;
use sha2::{Digest, Sha256};

use crate::base::{Error, ErrorKind, IoContext, Result, fs, hash, limits, path, process, text};

const SUMS: &str = "SHA256SUMS";
const ARCHIVE: &str = ".tar.gz";
const GZIP_MARK: &[u8] = b"\x1f\x8b";
const PROGRAM: &str = "aictx";

/// `source` is a folder of releases, one archive, or the program itself.
pub fn program_from(source: &str) -> Result<Vec<u8>> {
    let local =
        source.strip_prefix("file://").map(|path| percent_decode_str(path).decode_utf8_lossy());
    let source = local.as_deref().unwrap_or(source);
    let (place, query) =
        source.split_at(source.find('?').filter(|_| is_url(source)).unwrap_or(source.len()));
    let place = place.trim_end_matches('/');
    let at = |place: String| place + query;
    let (folder, name) = place.rsplit_once('/').unwrap_or((".", place));
    let listing = sums_at(&at(format!("{place}/{SUMS}")));
    // A URL does not tell what it is, except by what lies in it or beside it.
    let is_folder = listing.is_ok() || source.ends_with('/') || Path::new(source).is_dir();
    let (name, content, sums) = if is_folder {
        let sums = listing?;
        let none = || {
            Error::not_found(
                format!("{place}/{SUMS} lists no aictx-VERSION{}", ending()),
                "name a source that has a release for this system",
            )
        };
        let name = newest(&sums).ok_or_else(none)?.to_owned();
        (name.clone(), fetch(&at(format!("{place}/{name}")))?, sums)
    } else {
        let content = fetch(source)?;
        let sums = sums_at(&at(format!("{place}.sha256")))
            .or_else(|_| sums_at(&at(format!("{folder}/{SUMS}"))));
        (name.to_owned(), content, sums.unwrap_or_default())
    };
    verify(&name, &content, &sums)?;
    if content.starts_with(GZIP_MARK) { unpack(&name, &content) } else { Ok(content) }
}

fn verify(name: &str, content: &[u8], sums: &[(String, String)]) -> Result<()> {
    let actual = hash::hex_of(&Sha256::digest(content));
    let expected = sums
        .iter()
        .find(|(_, listed)| listed.is_empty() || listed.rsplit('/').next() == Some(name));
    match expected {
        Some((sum, _)) if sum.eq_ignore_ascii_case(&actual) => Ok(()),
        Some((sum, _)) => Err(Error::invalid(
            format!("the checksum of {name} is {actual}, and not {sum}"),
            "get the release again; nothing was changed",
        )),
        None => Err(Error::not_found(
            format!("there is no checksum for {name}"),
            format!(
                "put the output of `sha256sum` beside it, as {name}.sha256, or in {SUMS}; nothing was changed"
            ),
        )),
    }
}

fn is_url(source: &str) -> bool {
    source.contains("://")
}

/// How the name of an archive for this system ends.
fn ending() -> String {
    format!("-{}-{}{ARCHIVE}", std::env::consts::ARCH, std::env::consts::OS)
}

fn newest(sums: &[(String, String)]) -> Option<&str> {
    let version =
        |name: &str| Version::parse(name.strip_prefix("aictx-")?.strip_suffix(&ending())?).ok();
    let names = || sums.iter().map(|(_, name)| name.as_str());
    let archive =
        names().filter_map(|name| Some((version(name)?, name))).max().map(|(_, name)| name);
    archive.or(names().find(|name| *name == PROGRAM))
}

/// Each checksum with its file's name, as `sha256sum` writes them, with or without `--tag`.
fn sums_at(place: &str) -> Result<Vec<(String, String)>> {
    let pair = |line: &str| {
        let tagged = line.trim().strip_prefix("SHA256 (").and_then(|rest| rest.rsplit_once(") = "));
        let (sum, name) =
            tagged.map(|(name, sum)| (sum, name)).or(line.trim().split_at_checked(64))?;
        sum.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(())?;
        Some((
            sum.to_owned(),
            name.trim().trim_start_matches('*').trim_start_matches("./").to_owned(),
        ))
    };
    let sums =
        Vec::from_iter(text::decode(&fetch(place)?).unwrap_or_default().lines().filter_map(pair));
    let none = || {
        Error::invalid(
            format!("{place} holds no checksum"),
            "fill it with the output of `sha256sum`",
        )
    };
    Some(sums).filter(|sums| !sums.is_empty()).ok_or_else(none)
}

fn fetch(place: &str) -> Result<Vec<u8>> {
    if !is_url(place) {
        return fs::read(&path::resolve(place.as_ref()), limits::RELEASE)
            .cannot("read", place.as_ref());
    }
    // A checksum that came in the clear would prove nothing.
    let authority = place
        .strip_prefix("http://")
        .and_then(|rest| rest.split('/').next())
        .filter(|authority| !authority.contains('@'));
    let is_local = authority.is_some_and(|authority| {
        ["localhost", "127.0.0.1"].contains(&authority.split(':').next().unwrap_or_default())
    });
    if !is_local && !place.starts_with("https://") {
        return Err(Error::invalid(format!("{place} is not an https URL"), "use https, or a path"));
    }
    let mut curl = Command::new("curl");
    curl.args([
        "--fail",
        "--silent",
        "--show-error",
        "--location",
        "--globoff",
        "--proto-redir",
        "=https",
    ]);
    curl.args([
        "--connect-timeout",
        "15",
        "--speed-limit",
        "1000",
        "--speed-time",
        "30",
        "--max-filesize",
        &limits::RELEASE.to_string(),
        "--url",
        place,
    ]);
    let output = process::capture(&mut curl, &[]).map_err(|cause| {
        Error::not_found(
            format!("cannot run curl: {cause}"),
            "install it, or download the release and name its path",
        )
    })?;
    if !output.status.success() {
        return Err(Error::new(
            ErrorKind::Io,
            format!("cannot download {place}: {}", String::from_utf8_lossy(&output.stderr).trim()),
            "check the source and the network",
        ));
    }
    Ok(output.stdout)
}

/// Only the program's bytes are read, so no path in an archive is ever written to.
fn unpack(name: &str, archive: &[u8]) -> Result<Vec<u8>> {
    let search = || {
        for entry in tar::Archive::new(flate2::read::GzDecoder::new(archive)).entries()? {
            let (entry, mut program) = (entry?, Vec::new());
            if entry.header().entry_type().is_file() && entry.path()?.ends_with(PROGRAM) {
                return entry
                    .take(limits::RELEASE as u64)
                    .read_to_end(&mut program)
                    .map(|_| program);
            }
        }
        Err(std::io::Error::other("it holds no aictx"))
    };
    search().map_err(|cause| {
        Error::invalid(
            format!("cannot unpack {name}: {cause}"),
            "name an archive of a release; nothing was changed",
        )
    })
}
