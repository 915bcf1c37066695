//! `upgrade`, on a link to the real program. A script stands in for a later release, which does not exist.

use std::path::PathBuf;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::Repo;

struct Installed(Repo, tempfile::TempDir);

impl Installed {
    fn new() -> Self {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        std::fs::hard_link(env!("CARGO_BIN_EXE_aictx"), folder.path().join("aictx")).unwrap();
        Self(Repo::plain(), folder)
    }

    fn path(&self) -> PathBuf {
        self.1.path().join("aictx")
    }

    fn say(&self, line: &str) -> String {
        String::from_utf8(
            self.0.program(self.path()).args(line.split(' ')).output().unwrap().stdout,
        )
        .unwrap()
    }

    fn upgrade(&self, line: &str) -> String {
        let reply: Value =
            serde_json::from_str(&self.say(&format!("--json upgrade {line}"))).unwrap();
        reply["status"].as_str().or(reply["error"]["message"].as_str()).unwrap().to_owned()
    }

    fn publish(&self, version: &str, script: &str) {
        let (program, mut header) = (format!("#!/bin/sh\n{script}\n"), tar::Header::new_gnu());
        header.set_size(program.len() as u64);
        let mut archive =
            tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
        archive.append_data(&mut header, "any/aictx", program.as_bytes()).unwrap();
        let bytes = archive.into_inner().unwrap().finish().unwrap();
        let name =
            format!("aictx-{version}-{}-{}.tar.gz", std::env::consts::ARCH, std::env::consts::OS);
        let sum: String = Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        self.0.write(&format!("dist/{name}"), bytes);
        self.0.append("dist/SHA256SUMS", format!("{sum}  {name}\r\n"));
    }
}

#[test]
fn the_newest_release_takes_the_programs_place() {
    let installed = Installed::new();
    assert_eq!(installed.upgrade("check"), "no source of releases is set");
    installed.publish("0.0.1", "echo aictx 0.0.1");
    assert_eq!(installed.upgrade("apply --source dist"), "up_to_date");
    installed.publish("10.0.0", "echo aictx 10.0.0");
    installed.publish("9.0.0", "echo aictx 9.0.0");
    assert_eq!(installed.upgrade("check --source dist"), "available");
    assert!(
        installed
            .say("upgrade apply --source dist")
            .contains("keep the old version until you restart")
    );
    assert_eq!(installed.say("--version"), "aictx 10.0.0\n");
    assert_eq!(installed.1.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_bad_release_leaves_the_old_program() {
    let installed = Installed::new();
    let old = installed.say("--version");
    for (version, script, fault) in [
        ("9.0.1", "exit 3", "does not run: it exits with status 3"),
        ("9.0.2", "echo other 1.0.0", "it says `other 1.0.0`"),
        (
            "9.0.3",
            "case $0 in */aictx) exit 1;; esac; echo aictx 9.0.3",
            "does not run in its place",
        ),
    ] {
        installed.publish(version, script);
        assert!(installed.upgrade("apply --source dist").contains(fault), "{script}");
        assert_eq!(installed.say("--version"), old);
    }
    installed.0.write("aictx", "#!/bin/sh\ntouch ran\n");
    assert!(installed.upgrade("apply --source aictx").contains("no checksum"));
    installed.0.write("aictx.sha256", "0".repeat(64));
    assert!(installed.upgrade("apply --source ./aictx").contains("the checksum of aictx is"));
    assert!(
        installed.upgrade("check --source http://releases.invalid").contains("not an https URL")
    );
    assert!(
        !installed.0.path("ran").exists() && installed.1.path().read_dir().unwrap().count() == 1
    );
}

#[test]
fn an_archive_may_have_any_name_and_a_tagged_checksum() {
    let installed = Installed::new();
    installed.publish("9.0.0", "echo aictx 9.0.0");
    let listing = std::fs::read_to_string(installed.0.path("dist/SHA256SUMS")).unwrap();
    let (sum, name) = listing.trim().split_once("  ").unwrap();
    let archive = installed.0.path("dist/new one.tgz");
    std::fs::rename(installed.0.path(&format!("dist/{name}")), &archive).unwrap();
    installed.0.write("dist/SHA256SUMS", format!("SHA256 (new one.tgz) = {sum}\n"));
    let url = format!("file://{}", archive.display()).replace(' ', "%20");
    let said = installed.say(&format!("upgrade check --source {url}"));
    assert!(said.contains("has 9.0.0") && said.contains(&url), "{said}");
}
