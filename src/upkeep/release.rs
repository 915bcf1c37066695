//! Getting the program out of a release, with its checksum verified. Nothing else here uses the
//! network. It goes through curl, which knows the system's proxies and certificates.

use std::io::Read;
use std::path::Path;
use std::process::Command;

use semver::Version;
use sha2::{Digest, Sha256};

use crate::base::{Error, ErrorKind, IoContext, Result, fs, limits, path, process, text};

const SUMS: &str = "SHA256SUMS";
const ARCHIVE: &str = ".tar.gz";
const PROGRAM: &str = "aictx";

/// `source` is a folder of releases, one archive, or the program itself.
pub fn program_from(source: &str) -> Result<Vec<u8>> {
    let source = source.strip_prefix("file://").unwrap_or(source);
    let is_file = if is_url(source) {
        source.ends_with(ARCHIVE)
            || source.ends_with("/aictx") && sums_at(&format!("{source}/{SUMS}")).is_err()
    } else {
        !Path::new(source).is_dir()
    };
    let (folder, name, content, sums) = if is_file {
        let (folder, name) = source.rsplit_once('/').unwrap_or((".", source));
        let content = fetch(source)?;
        let sums =
            sums_at(&format!("{source}.sha256")).or_else(|_| sums_at(&format!("{folder}/{SUMS}")));
        let unsummed = |_| {
            Error::not_found(
                format!("there is no checksum for {source}"),
                format!(
                    "put the output of `sha256sum {name}` beside it, as {name}.sha256 or {SUMS}"
                ),
            )
        };
        (folder, name.to_owned(), content, sums.map_err(unsummed)?)
    } else {
        let folder = source.trim_end_matches('/');
        let sums = sums_at(&format!("{folder}/{SUMS}"))?;
        let none = || {
            Error::not_found(
                format!("{folder}/{SUMS} lists no aictx-VERSION{}", ending()),
                "name a source that has a release for this system",
            )
        };
        let name = newest(&sums).ok_or_else(none)?.to_owned();
        (folder, name.clone(), fetch(&format!("{folder}/{name}"))?, sums)
    };
    let actual: String =
        Sha256::digest(&content).iter().map(|byte| format!("{byte:02x}")).collect();
    let expected = sums
        .iter()
        .find(|(_, listed)| listed.is_empty() || listed.rsplit('/').next() == Some(&name));
    match expected {
        Some((sum, _)) if sum.eq_ignore_ascii_case(&actual) => {}
        Some((sum, _)) => {
            return Err(Error::invalid(
                format!("the checksum of {name} is {actual}, and not {sum}"),
                "get the release again; nothing was changed",
            ));
        }
        None => {
            return Err(Error::not_found(
                format!("the checksums in {folder} leave out {name}"),
                "add its line; nothing was changed",
            ));
        }
    }
    if name.ends_with(ARCHIVE) { unpack(&name, &content) } else { Ok(content) }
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

/// Each checksum with its file's name, as `sha256sum` writes them.
fn sums_at(place: &str) -> Result<Vec<(String, String)>> {
    let pair = |line: &str| {
        let (sum, name) = line.trim().split_at_checked(64)?;
        Some((
            sum.to_owned(),
            name.trim().trim_start_matches('*').trim_start_matches("./").to_owned(),
        ))
    };
    Ok(text::decode(&fetch(place)?).unwrap_or_default().lines().filter_map(pair).collect())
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
