//! Reads a file from a path or a URL. Downloads go through curl, which knows the system's proxies
//! and certificates.
//!
//! A URL is never normalised: curl gets it, and errors quote it, exactly as the user wrote it.

use std::net::Ipv4Addr;
use std::process::Command;

use url::Host;

use crate::base::{Error, ErrorKind, IoContext, Result, fs, limits, path, process};

/// The only hosts that may be reached without TLS.
const LOCAL_HOSTS: [Host<&str>; 2] = [Host::Domain("localhost"), Host::Ipv4(Ipv4Addr::LOCALHOST)];

pub fn is_url(location: &str) -> bool {
    location.contains("://")
}

pub fn fetch(location: &str) -> Result<Vec<u8>> {
    if !is_url(location) {
        let file = location.as_ref();
        return fs::read(&path::resolve(file), limits::RELEASE).cannot("read", file);
    }
    // A checksum that crossed a network without TLS would prove nothing.
    if !location.starts_with("https://") && !is_local_http(location) {
        return Err(Error::invalid(
            format!("{location} is not an https URL"),
            "use https, or a path",
        ));
    }
    run_curl(location)
}

/// The host must be written in its plain form, with no user name before it. `Url::parse` is more
/// tolerant, and can find a different host in an odd URL than curl does.
fn is_local_http(url: &str) -> bool {
    let Some(rest) = url.strip_prefix("http://") else { return false };
    let authority = rest.split('/').next().unwrap_or_default();
    let host = authority.split(':').next().unwrap_or_default();
    !authority.contains('@') && LOCAL_HOSTS.iter().any(|local| local.to_string() == host)
}

fn run_curl(url: &str) -> Result<Vec<u8>> {
    let mut curl = Command::new("curl");
    curl.args(["--fail", "--silent", "--show-error", "--location", "--globoff"]);
    curl.args(["--proto-redir", "=https"]);
    curl.args(["--connect-timeout", "15", "--speed-limit", "1000", "--speed-time", "30"]);
    curl.args(["--max-filesize", &limits::RELEASE.to_string(), "--url", url]);
    let output = process::capture(&mut curl, &[]).map_err(|cause| {
        Error::not_found(
            format!("cannot run curl: {cause}"),
            "install it, or download the release and name its path",
        )
    })?;
    if !output.status.success() {
        return Err(Error::new(
            ErrorKind::Io,
            format!("cannot download {url}: {}", String::from_utf8_lossy(&output.stderr).trim()),
            "check the source and the network",
        ));
    }
    Ok(output.stdout)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_only_for_this_machine() {
        assert!(is_local_http("http://localhost/dist"));
        assert!(is_local_http("http://127.0.0.1:8000/a@b"));
        assert!(!is_local_http("http://releases.invalid/localhost"));
        assert!(!is_local_http("http://localhost.invalid/"));
        assert!(!is_local_http("http://localhost:80@releases.invalid/"));
    }
}
