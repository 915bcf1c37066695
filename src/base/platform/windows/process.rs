//! Ctrl-C, exit codes, and processes that outlive us.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::ptr::null;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use windows_sys::Win32::Foundation::{STATUS_CONTROL_C_EXIT, WAIT_TIMEOUT};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW,
    CREATE_UNICODE_ENVIRONMENT, CreateProcessW, IDLE_PRIORITY_CLASS, OpenProcess,
    PROCESS_INFORMATION, PROCESS_SYNCHRONIZE, STARTF_USESTDHANDLES, STARTUPINFOW,
    WaitForSingleObject,
};

use super::checked;
use crate::base::platform::{Priority, find_program};

/// The program that opens a URL, with the arguments that come before it.
pub const BROWSER: &[&str] = &["rundll32", "url.dll,FileProtocolHandler"];

pub fn process_exists(id: u32) -> bool {
    // SAFETY: a handle that is not null is new, and nothing else owns it.
    unsafe {
        let handle = OpenProcess(PROCESS_SYNCHRONIZE, 0, id);
        let process = (!handle.is_null()).then(|| OwnedHandle::from_raw_handle(handle));
        process.is_some_and(|it| WaitForSingleObject(it.as_raw_handle(), 0) == WAIT_TIMEOUT)
    }
}

/// The signals, besides Ctrl-C, that ask a process to end.
pub const END_SIGNALS: &[i32] = &[signal_hook::consts::SIGBREAK];

/// From now on Ctrl-C and Ctrl-Break set the flag, and do not end this process.
pub fn set_on_interrupt(flag: &Arc<AtomicBool>) {
    for &signal in END_SIGNALS.iter().chain(&[signal_hook::consts::SIGINT]) {
        let _ = signal_hook::flag::register(signal, flag.clone());
    }
}

/// Runs the command and exits as it did, since Windows cannot replace a process. It returns only
/// the reason why the command did not start.
pub fn become_program(mut command: Command) -> io::Error {
    set_on_interrupt(&Arc::default());
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(cause) => cause,
    }
}

/// The exit code, with that of Ctrl-C as a Unix shell reports it.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().map_or(1, |code| if code == STATUS_CONTROL_C_EXIT { 130 } else { code })
}

/// The `sh` of Git for Windows, which is seldom on `PATH`.
pub fn posix_shell() -> Option<PathBuf> {
    let beside_git = || {
        let git = find_program("git")?;
        git.ancestors().take(4).map(|folder| folder.join("bin/sh.exe")).find(|sh| sh.is_file())
    };
    beside_git().or_else(|| find_program("sh"))
}

/// Starts a command that outlives us, and returns its process id. No argument may hold a quote or
/// end in a backslash.
///
/// `Command::spawn` would pass on every handle that we have inherited. Whoever reads our output
/// would then wait for that process too.
pub fn start_detached(command: Command, priority: Priority) -> io::Result<u32> {
    let mut line = OsString::new();
    for word in std::iter::once(command.get_program()).chain(command.get_args()) {
        line.extend([OsStr::new("\""), word, OsStr::new("\" ")]);
    }
    let folder = command.get_current_dir().map(|folder| terminated(folder.as_os_str()));
    let environment = environment_block(&command);
    let start = |flags: u32| {
        // Its three streams are given as null, or it could get copies of ours.
        let size = size_of::<STARTUPINFOW>() as u32;
        let startup =
            STARTUPINFOW { cb: size, dwFlags: STARTF_USESTDHANDLES, ..Default::default() };
        let mut started = PROCESS_INFORMATION::default();
        // SAFETY: each text ends in a zero and outlives the call, and the two new handles are ours.
        unsafe {
            checked(CreateProcessW(
                null(),
                terminated(&line).as_mut_ptr(),
                null(),
                null(),
                0,
                flags,
                environment.as_ptr().cast(),
                folder.as_ref().map_or(null(), Vec::as_ptr),
                &startup,
                &mut started,
            ))?;
            drop([started.hProcess, started.hThread].map(|it| OwnedHandle::from_raw_handle(it)));
        }
        Ok(started.dwProcessId)
    };
    // With a hidden console of its own, the programs that it starts open no windows.
    let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP | CREATE_UNICODE_ENVIRONMENT;
    let flags = if priority == Priority::Low { flags | IDLE_PRIORITY_CLASS } else { flags };
    // Our caller's job object may end with the caller, and may forbid leaving it.
    start(flags | CREATE_BREAKAWAY_FROM_JOB).or_else(|_: io::Error| start(flags))
}

/// Our environment with the command's changes, as `NAME=VALUE` texts in the order of their names.
fn environment_block(command: &Command) -> Vec<u16> {
    let own = std::env::vars_os().map(|(name, value)| (name, Some(value)));
    let changed = command.get_envs().map(|(name, value)| (name.into(), value.map(Into::into)));
    let entry = |(mut name, value): (OsString, Option<OsString>)| {
        let key = name.to_ascii_uppercase();
        let text = value.map(|value| {
            name.extend([OsStr::new("="), &value]);
            terminated(&name)
        });
        (key, text)
    };
    let entries = BTreeMap::from_iter(own.chain(changed).map(entry));
    entries.into_values().flatten().flatten().chain([0, 0]).collect()
}

fn terminated(text: &OsStr) -> Vec<u16> {
    text.encode_wide().chain([0]).collect()
}

/// No release has passed a lock to a supervisor here.
pub fn adopt_passed_lock(_: &Path) -> bool {
    false
}
