//! Reading a file's stamp through a handle. A folder's listing would be quicker, but it lags behind
//! a file that is open.

use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};

use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_ATTRIBUTE_DIRECTORY, FILE_ATTRIBUTE_REPARSE_POINT,
    FILE_BASIC_INFO, FileBasicInfo, GetFileInformationByHandle, GetFileInformationByHandleEx,
};

use super::checked;
use super::files::THE_ENTRY_ITSELF;
use crate::base::Time;
use crate::base::platform::{Node, Stamp};

/// The longest time for which the clock of a file system with fine times stands still.
pub const TICK_NS: i64 = 20_000_000;
/// The start of 1970 in Windows' time, which counts steps of 100 ns from 1601.
const UNIX_EPOCH: i64 = 116_444_736_000_000_000;

/// A folder that paths are looked up from.
pub struct OpenFolder(PathBuf);

impl OpenFolder {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(path.to_owned()))
    }

    pub fn node(&self, path: &str) -> Option<Node> {
        of_path(&self.0.join(path))
    }
}

pub fn of_path(path: &Path) -> Option<Node> {
    // A handle with no access is granted even while another program has the file to itself.
    let file = File::options().access_mode(0).custom_flags(THE_ENTRY_ITSELF).open(path).ok()?;
    // A device has no such information.
    let Ok((attributes, stamp)) = read(&file) else { return Some(Node::Other) };
    // A file in a cloud folder is a reparse point too, and is no link.
    if attributes & FILE_ATTRIBUTE_REPARSE_POINT != 0 && file.metadata().ok()?.is_symlink() {
        return Some(Node::Other);
    }
    let is_folder = attributes & FILE_ATTRIBUTE_DIRECTORY != 0;
    Some(if is_folder { Node::Folder(stamp) } else { Node::File(stamp) })
}

pub fn of_file(file: &File) -> io::Result<Stamp> {
    read(file).map(|(_, stamp)| stamp)
}

/// A file's attributes and stamp.
fn read(file: &File) -> io::Result<(u32, Stamp)> {
    let mut about = BY_HANDLE_FILE_INFORMATION::default();
    let mut times = FILE_BASIC_INFO::default();
    // SAFETY: the handle is open, and each call gets the structure that it fills.
    unsafe {
        checked(GetFileInformationByHandle(file.as_raw_handle(), &mut about))?;
        checked(GetFileInformationByHandleEx(
            file.as_raw_handle(),
            FileBasicInfo,
            (&raw mut times).cast(),
            size_of::<FILE_BASIC_INFO>() as u32,
        ))?;
    }
    let nanoseconds = |time: i64| time.saturating_sub(UNIX_EPOCH).saturating_mul(100);
    let is_folder = about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY != 0;
    // FAT keeps no change time, and never moves a folder's times, so a folder always looks new.
    let changed_ns = match times.ChangeTime {
        0 if is_folder => Time::real().0 * 1_000_000,
        0 => nanoseconds(times.LastWriteTime),
        time => nanoseconds(time),
    };
    let wide = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let size = wide(about.nFileSizeHigh, about.nFileSizeLow);
    let index = wide(about.nFileIndexHigh, about.nFileIndexLow);
    Ok((about.dwFileAttributes, Stamp::new(size, index, changed_ns)))
}
