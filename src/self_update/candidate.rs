//! Tests a new program, and installs it in place of this one.

use std::cmp::Ordering;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use semver::Version;
use tempfile::TempDir;

use super::release;
use crate::base::process::limited;
use crate::base::process::limited::{End, RunLimits};
use crate::base::{Error, IoContext, Result, fs, hash, platform, text};

/// How long a new program may take to print its version.
const VERSION_TIMEOUT: Duration = Duration::from_secs(10);
/// How much of a new program's output an error quotes.
const MOST_QUOTED: usize = 200;
/// The names of the new program, and of the backup of this one, in the temporary folder.
const NEW: &str = "new";
const BACKUP: &str = "old";

/// A release whose checksum is right, and which runs on this system.
pub struct Candidate {
    pub version: Version,
    /// How it compares with this program. Another build of the same version counts as newer.
    pub order: Ordering,
    /// The path of this program.
    pub target: PathBuf,
    folder: TempDir,
}

impl Candidate {
    /// Fetches a release into a temporary folder, and runs it with `--version`.
    pub fn fetch_and_test(source: &str) -> Result<Self> {
        let program = release::fetch_program(source)?;
        let target = platform::own_program()?;
        // A rename is atomic only from beside the target. Any folder does for `upgrade check`.
        let folder = TempDir::with_prefix_in(".aictx-upgrade", fs::folder_of(&target))
            .or_else(|_| TempDir::new())
            .cannot("write beside", &target)?;
        let path = program_in(&folder, NEW);
        fs::replace(&path, &program)?;
        target
            .metadata()
            .and_then(|old| std::fs::set_permissions(&path, old.permissions()))
            .cannot("write", &path)?;
        let version = run_for_version(&path).map_err(|problem| {
            Error::invalid(
                format!("the new program does not run: {problem}"),
                "get a release for this system; nothing was changed",
            )
        })?;
        let current = Version::parse(env!("CARGO_PKG_VERSION")).map_err(Error::internal)?;
        let order = version.cmp(&current).then_with(|| {
            let is_same_build = fs::read_whole(&target).is_ok_and(|old| old == program);
            if is_same_build { Ordering::Equal } else { Ordering::Greater }
        });
        Ok(Self { version, order, target, folder })
    }

    pub fn is_newer(&self) -> bool {
        self.order == Ordering::Greater
    }

    /// Replaces this program, and restores it if the new one does not run there. At every moment
    /// the target is the whole old program or the whole new one, except that on Windows it is
    /// missing while the new one is copied.
    pub fn install(self) -> Result<()> {
        let target = &self.target;
        let backup = program_in(&self.folder, BACKUP);
        if fs::folder_of(self.folder.path()) != fs::folder_of(target) {
            return Err(Error::io("replace", target, &std::io::ErrorKind::PermissionDenied.into()));
        }
        // Not a hard link: Windows cannot delete any name of a program that is running.
        std::fs::copy(target, &backup).cannot("keep a copy of", target)?;
        let new = program_in(&self.folder, NEW);
        // Windows refuses the rename, but lets a running program be moved aside.
        let replaced = std::fs::rename(&new, target).or_else(|_| self_replace::self_replace(&new));
        let problem = match replaced {
            Ok(()) => match run_for_version(target) {
                Ok(_) => return fs::sync_folder(fs::folder_of(target)),
                Err(problem) => format!("the new program does not run in its place: {problem}"),
            },
            Err(cause) if target.exists() => return Err(Error::io("replace", target, &cause)),
            Err(cause) => format!("cannot replace {}: {cause}", target.display()),
        };
        if std::fs::rename(&backup, target).is_ok() {
            return Err(Error::invalid(problem, "the old one is back"));
        }
        let _ = self.folder.keep();
        Err(Error::invalid(problem, format!("put the old one back from {}", backup.display())))
    }
}

fn program_in(folder: &TempDir, name: &str) -> PathBuf {
    folder.path().join(format!("{name}{EXE_SUFFIX}"))
}

/// Runs a program with `--version`. An error says what the program did instead of printing one.
fn run_for_version(program: &Path) -> Result<Version, String> {
    let mark = hash::random_id();
    let limits = RunLimits {
        mark: &mark,
        deadline: Some(Instant::now() + VERSION_TIMEOUT),
        is_cancelled: &|| false,
    };
    let mut output = String::new();
    let on_line = |line: &str| output = text::line(&format!("{output} {line}"), MOST_QUOTED);
    let mut command = Command::new(program);
    command.arg("--version");
    let (end, errors) =
        limited::run(command, String::new(), &limits, on_line).map_err(|error| error.message)?;
    match end {
        End::Exited(0) => parse_version(&output).ok_or(format!("its --version prints `{output}`")),
        End::Exited(code) => {
            let problem =
                format!("it exits with status {code} {}", text::line(&errors, MOST_QUOTED));
            Err(problem.trim_end().into())
        }
        End::TimedOut | End::Cancelled => {
            Err(format!("it gives no version within {} s", VERSION_TIMEOUT.as_secs()))
        }
    }
}

fn parse_version(output: &str) -> Option<Version> {
    Version::parse(output.strip_prefix("aictx ")?.split(' ').next()?).ok()
}
