//! `upgrade`, on a link to the real program. A script stands in for a later release, which does not
//! exist. Windows runs no scripts, so the tests for all systems install the real program again.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::io::{Cursor, Write};
use std::path::PathBuf;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::{IS_WINDOWS, Repo, aictx_path};

const VERSION: &str = env!("CARGO_PKG_VERSION");

struct Installed {
    repo: Repo,
    path: PathBuf,
    _scratch: tempfile::TempDir,
}

impl Installed {
    fn new() -> Self {
        Self::in_folder("bin")
    }

    fn in_folder(folder: &str) -> Self {
        let scratch =
            tempfile::tempdir_in(std::path::absolute(env!("CARGO_TARGET_TMPDIR")).unwrap())
                .unwrap();
        let path = scratch.path().join(folder).join(program_name());
        std::fs::create_dir_all(scratch.path().join(folder)).unwrap();
        // Windows cannot delete a link to a program that other tests run. Linux cannot run a copy
        // while another test's child still has it open for writing.
        if IS_WINDOWS {
            std::fs::copy(aictx_path(), &path).unwrap();
        } else {
            std::fs::hard_link(aictx_path(), &path).unwrap();
        }
        Self { repo: Repo::plain(), path, _scratch: scratch }
    }

    fn say(&self, line: &str) -> String {
        let output = self.repo.program(&self.path).args(line.split(' ')).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    }

    fn upgrade(&self, line: &str) -> String {
        let reply: Value =
            serde_json::from_str(&self.say(&format!("--json upgrade {line}"))).unwrap();
        reply["status"].as_str().or(reply["error"]["message"].as_str()).unwrap().to_owned()
    }

    fn has_leftovers(&self) -> bool {
        let entries = self.path.parent().unwrap().read_dir().unwrap();
        // On Windows another process deletes the old program, once `upgrade` has ended.
        entries
            .filter(|it| !it.as_ref().unwrap().path().to_string_lossy().ends_with("__.exe"))
            .count()
            > 1
    }

    /// Adds an archive for this system to the folder `dist`.
    fn publish(&self, version: &str, program: &[u8]) {
        let (extension, archive) = if IS_WINDOWS {
            ("zip", zip_of(&program_name(), program))
        } else {
            ("tar.gz", tar_of(program))
        };
        let name = format!("aictx-{version}-{ARCH}-{OS}.{extension}");
        self.repo.append("dist/SHA256SUMS", format!("{}  {name}\r\n", checksum(&archive)));
        self.repo.write(&format!("dist/{name}"), archive);
    }
}

fn program_name() -> String {
    format!("aictx{EXE_SUFFIX}")
}

fn checksum(content: &[u8]) -> String {
    Sha256::digest(content).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn tar_of(program: &[u8]) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_size(program.len() as u64);
    let encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    let mut archive = tar::Builder::new(encoder);
    archive.append_data(&mut header, "any/aictx", program).unwrap();
    archive.into_inner().unwrap().finish().unwrap()
}

fn zip_of(name: &str, content: &[u8]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    archive.start_file(format!("any/{name}"), stored).unwrap();
    archive.write_all(content).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_zip_with_any_name_and_a_tagged_checksum_replaces_the_running_program() {
    let installed = Installed::new();
    let archive = zip_of(&program_name(), &std::fs::read(aictx_path()).unwrap());
    installed.repo.write("dist/SHA256SUMS", format!("SHA256 (new one) = {}\n", checksum(&archive)));
    installed.repo.write("dist/new one", archive);
    let url = url::Url::from_file_path(installed.repo.path("dist/new one")).unwrap();
    let modified = || installed.path.metadata().unwrap().modified().unwrap();
    let before = modified();
    assert_eq!(installed.upgrade(&format!("apply --force --source {url}")), "updated");
    assert_ne!(modified(), before);
    assert_eq!(installed.say("--version"), format!("aictx {VERSION}\n"));
    assert!(!installed.has_leftovers());
}

#[test]
fn a_bad_release_leaves_the_old_program() {
    let installed = Installed::new();
    let fails = |line: &str, fault: &str| {
        let said = installed.upgrade(line);
        assert!(said.contains(fault), "{line}: {said}");
    };
    fails("check", "where to find its releases");
    fails("check --source http://releases.invalid", "not an https URL");
    installed.publish("9.0.0", b"\0 no program");
    fails("apply --source dist", "the new program does not run");

    let archive = zip_of("README.md", b"text");
    installed.repo.write("other/a.zip", &archive);
    let apply = format!("apply --source other{}a.zip", std::path::MAIN_SEPARATOR);
    fails(&apply, "no checksum for a.zip");
    installed.repo.write("other/SHA256SUMS", format!("{}  a.zip", checksum(&archive)));
    fails(&apply, "it holds no aictx");
    installed.repo.write("other/a.zip.sha256", "0".repeat(64));
    fails(&apply, "the checksum of a.zip is");
    assert_eq!(installed.say("--version"), format!("aictx {VERSION}\n"));
    assert!(!installed.has_leftovers());
}

#[test]
fn a_program_in_a_package_is_left_to_its_installer() {
    let installed = Installed::in_folder("aictx.aictx-0.1.0/bin");
    let said = installed.say("--json upgrade apply --force --source dist");
    assert!(said.contains("belongs to the VS Code extension"), "{said}");
    assert!(said.contains("code --install-extension"), "{said}");
}

#[cfg(unix)]
mod with_scripts {
    use super::Installed;

    fn publish(installed: &Installed, version: &str, script: &str) {
        installed.publish(version, format!("#!/bin/sh\n{script}\n").as_bytes());
    }

    #[test]
    fn the_newest_release_takes_the_programs_place() {
        let installed = Installed::new();
        publish(&installed, "0.0.1", "echo aictx 0.0.1");
        assert_eq!(installed.upgrade("apply --source dist"), "up_to_date");
        publish(&installed, "10.0.0", "echo aictx 10.0.0");
        publish(&installed, "9.0.0", "echo aictx 9.0.0");
        assert_eq!(installed.upgrade("check --source dist"), "available");
        let said = installed.say("upgrade check --source file://dist");
        assert!(said.contains("`aictx upgrade apply --source file://dist` installs it"), "{said}");
        let said = installed.say("upgrade apply --source dist");
        assert!(said.contains("keep the old version until you restart"), "{said}");
        assert_eq!(installed.say("--version"), "aictx 10.0.0\n");
        assert!(!installed.has_leftovers());
    }

    #[test]
    fn a_check_names_the_installers_command() {
        let installed = Installed::in_folder("aictx.aictx-0.1.0/bin");
        publish(&installed, "9.0.0", "echo aictx 9.0.0");
        let said = installed.say("upgrade check --source dist");
        assert!(said.contains("has 9.0.0") && said.contains("code --install-extension"), "{said}");
    }

    #[test]
    fn a_program_that_misbehaves_is_not_kept() {
        let installed = Installed::new();
        let old = installed.say("--version");
        for (version, script, fault) in [
            ("9.0.1", "exit 3", "does not run: it exits with status 3"),
            ("9.0.2", "echo other 1.0.0", "prints `other 1.0.0`"),
            (
                "9.0.3",
                "case $0 in */aictx) exit 1;; esac; echo aictx 9.0.3",
                "does not run in its place",
            ),
        ] {
            publish(&installed, version, script);
            assert!(installed.upgrade("apply --source dist").contains(fault), "{script}");
            assert_eq!(installed.say("--version"), old);
        }
        assert!(!installed.has_leftovers());
    }

    #[test]
    fn a_program_is_not_run_before_it_is_verified() {
        let installed = Installed::new();
        installed.repo.write("aictx", "#!/bin/sh\ntouch ran\n");
        assert!(installed.upgrade("apply --source aictx").contains("no checksum"));
        installed.repo.write("aictx.sha256", "0".repeat(64));
        assert!(installed.upgrade("apply --source ./aictx").contains("the checksum of aictx is"));
        assert!(!installed.repo.path("ran").exists());
    }
}
