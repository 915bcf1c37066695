//! Putting a new program in the place of this one.

pub mod release;

use std::cmp::Ordering;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use semver::Version;
use tempfile::TempDir;

use crate::base::process::limited;
use crate::base::process::limited::{End, RunLimits};
use crate::base::{Error, IoContext, Result, fs, hash, process, text};

const START_TIME: Duration = Duration::from_secs(10);

/// A release whose checksum is right and which runs here.
pub struct Candidate {
    pub version: Version,
    /// How it compares with this program. Another build of the same version counts as newer.
    pub order: Ordering,
    pub target: PathBuf,
    folder: TempDir,
}

impl Candidate {
    pub fn from(source: &str) -> Result<Self> {
        let (program, target) = (release::program_from(source)?, process::own_program()?);
        // Beside the target a rename is atomic. A check needs no right to write there.
        let folder = TempDir::with_prefix_in(".aictx-upgrade", fs::folder_of(&target))
            .or_else(|_| TempDir::new())
            .cannot("write beside", &target)?;
        let path = folder.path().join("new");
        fs::replace(&path, &program)?;
        target
            .metadata()
            .and_then(|old| std::fs::set_permissions(&path, old.permissions()))
            .cannot("write", &path)?;
        let version = version_of(&path).map_err(|fault| {
            Error::invalid(
                format!("the new program does not run: {fault}"),
                "get a release for this system; nothing was changed",
            )
        })?;
        let own = Version::parse(env!("CARGO_PKG_VERSION")).map_err(Error::internal)?;
        let is_same = || fs::read_whole(&target).is_ok_and(|old| old == program);
        let order = version
            .cmp(&own)
            .then_with(|| if is_same() { Ordering::Equal } else { Ordering::Greater });
        Ok(Self { version, order, target, folder })
    }

    /// At every moment the target is the whole old program or the whole new one.
    pub fn install(self) -> Result<()> {
        let ([new, old], target) =
            (["new", "old"].map(|name| self.folder.path().join(name)), &self.target);
        if fs::folder_of(self.folder.path()) != fs::folder_of(target) {
            return Err(Error::io("replace", target, &std::io::ErrorKind::PermissionDenied.into()));
        }
        std::fs::hard_link(target, &old)
            .or_else(|_| std::fs::copy(target, &old).map(drop))
            .cannot("keep a copy of", target)?;
        std::fs::rename(new, target).cannot("replace", target)?;
        let Err(fault) = version_of(target) else { return fs::sync_folder(fs::folder_of(target)) };
        let outcome = match std::fs::rename(&old, target) {
            Ok(()) => "the old one is back".into(),
            Err(_) => {
                format!("put the old one back from {}", self.folder.keep().join("old").display())
            }
        };
        Err(Error::invalid(format!("the new program does not run in its place: {fault}"), outcome))
    }
}

fn version_of(program: &Path) -> Result<Version, String> {
    let (mark, mut said) = (hash::random_id(), String::new());
    let leash = RunLimits {
        mark: &mark,
        deadline: Some(Instant::now() + START_TIME),
        is_cancelled: &|| false,
    };
    let hear = |line: &str| said = text::line(&format!("{said} {line}"), 200);
    match limited::run(Command::new(program).arg("--version"), String::new(), &leash, hear)
        .map_err(|error| error.message)?
    {
        (End::Exited(0), _) => said
            .strip_prefix("aictx ")
            .and_then(|rest| Version::parse(rest.split(' ').next()?).ok())
            .ok_or(format!("to --version it says `{said}`")),
        (End::Exited(code), errors) => {
            Err(format!("it exits with status {code} {}", text::line(&errors, 200))
                .trim_end()
                .into())
        }
        _ => Err(format!("it gives no version within {} s", START_TIME.as_secs())),
    }
}
