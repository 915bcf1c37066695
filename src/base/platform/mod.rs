//! The calls that exist on Unix alone.

pub mod process_tree;
pub mod tee;

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fs::{AtFlags, FileType, OFlags};
use serde::{Deserialize, Serialize};

pub const SQLITE_WITHOUT_LOCKS: &str = "unix-none";

/// What the file system says of a file. Equal stamps mean equal content, because no program can
/// write to a file without moving its change time. The default stamp equals that of no file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    pub inode: u64,
    changed_ns: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Node {
    File(Stamp),
    Folder(Stamp),
    /// A symbolic link, pipe, socket or device.
    Other,
}

impl Stamp {
    /// The stamp of a regular file. A symbolic link is not followed.
    pub fn read(path: &Path) -> Option<Self> {
        match node(&rustix::fs::lstat(path).ok()?) {
            Node::File(stamp) => Some(stamp),
            _ => None,
        }
    }

    pub fn of_open(file: &File) -> io::Result<Self> {
        Ok(Self::from_stat(&rustix::fs::fstat(file)?))
    }

    pub fn changed(self) -> super::Time {
        super::Time(self.changed_ns / 1_000_000)
    }

    /// The stamp to remember for content that is about to be read. A file that changed in the
    /// current tick of the file system's clock can change again with no new stamp, so it gets
    /// the default one and is read again next time.
    pub fn settled(self) -> Self {
        let whole_seconds = self.changed_ns % 1_000_000_000 == 0;
        let tick_ns: i64 = if whole_seconds { 2_000_000_000 } else { 12_000_000 };
        let now =
            SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i64;
        if (now - self.changed_ns).abs() < tick_ns { Self::default() } else { self }
    }

    // The width of these fields differs between systems.
    #[allow(clippy::unnecessary_cast)]
    fn from_stat(stat: &rustix::fs::Stat) -> Self {
        let changed_ns = stat.st_ctime as i64 * 1_000_000_000 + stat.st_ctime_nsec as i64;
        Self { size: stat.st_size as u64, inode: stat.st_ino as u64, changed_ns }
    }
}

fn node(stat: &rustix::fs::Stat) -> Node {
    match FileType::from_raw_mode(stat.st_mode) {
        FileType::RegularFile => Node::File(Stamp::from_stat(stat)),
        FileType::Directory => Node::Folder(Stamp::from_stat(stat)),
        _ => Node::Other,
    }
}

/// Looks up a path relative to an open folder, which spares the kernel the walk from `/`.
pub fn node_in(folder: &File, path: &str) -> Option<Node> {
    let path = if path.is_empty() { "." } else { path };
    rustix::fs::statat(folder, path, AtFlags::SYMLINK_NOFOLLOW).ok().map(|stat| node(&stat))
}

/// Opens a regular file. A symbolic link is refused, and a pipe is refused without waiting on it.
pub fn open_regular(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    let file =
        options.custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32).open(path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(file)
}

/// The permissions that a new file has before the umask applies.
pub fn default_permissions() -> std::fs::Permissions {
    std::fs::Permissions::from_mode(0o666)
}

/// Ctrl-C and its like set the flag, and no longer end this process.
pub fn raise_on_signals(flag: &std::sync::Arc<std::sync::atomic::AtomicBool>) {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        let _ = signal_hook::flag::register(signal, flag.clone());
    }
}

pub fn process_exists(id: u32) -> bool {
    let pid = i32::try_from(id).ok().and_then(rustix::process::Pid::from_raw);
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

pub fn in_own_group(command: &mut std::process::Command) -> &mut std::process::Command {
    std::os::unix::process::CommandExt::process_group(command, 0)
}

/// Does nothing if the child has been waited for, since its id may then be another's.
pub fn kill_group_of_child(id: u32) {
    use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let child = Pid::from_raw(id as i32).filter(|pid| waitid(WaitId::Pid(*pid), peek).is_ok());
    let _ = child.map(|pid| kill_process_group(pid, Signal::KILL));
}

/// Whether this process's standard input is that very file.
pub fn is_standard_input(path: &Path) -> bool {
    let identity = |stat: rustix::fs::Stat| (stat.st_dev, stat.st_ino);
    rustix::fs::fstat(io::stdin())
        .ok()
        .map(identity)
        .is_some_and(|own| rustix::fs::stat(path).ok().map(identity) == Some(own))
}

/// 128 bits from the system's source of randomness, in hexadecimal.
pub fn secret() -> super::Result<String> {
    let (source, mut bytes) = (Path::new("/dev/urandom"), [0; 16]);
    super::IoContext::cannot(
        File::open(source).and_then(|mut file| io::Read::read_exact(&mut file, &mut bytes)),
        "read",
        source,
    )?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}

pub fn signal_of(status: std::process::ExitStatus) -> Option<i32> {
    std::os::unix::process::ExitStatusExt::signal(&status)
}
