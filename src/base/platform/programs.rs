//! Finding and starting programs: one on `PATH`, this one, and the user's browser.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{shim, system};
use crate::base::{Error, Result};

/// How much of the processor a detached process gets.
#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    Normal,
    Low,
}

/// The file that starting a program by this name would run.
pub fn find_program(name: &str) -> Option<PathBuf> {
    find_from(name.as_ref(), "".as_ref())
}

fn find_from(name: &OsStr, folder: &Path) -> Option<PathBuf> {
    // `which` expands a `~` in `PATH`, but the system does not when it starts a program.
    let folders = env::var_os("PATH").and_then(|path| {
        let usable =
            Vec::from_iter(env::split_paths(&path).filter(|folder| !folder.starts_with("~")));
        if usable.is_empty() { None } else { env::join_paths(usable).ok() }
    });
    which::which_in(name, folders, folder).ok()
}

/// The command that runs a program of the user's choice in a folder. It finds the program as a shell
/// would: Windows itself tries only `.exe`, and not `.cmd`, and looks from our folder.
pub fn command(name: impl AsRef<OsStr>, folder: &Path) -> Command {
    let name = name.as_ref();
    let found = || find_from(name, &std::path::absolute(folder).ok()?);
    let program = if cfg!(windows) { found() } else { None };
    let mut command = Command::new(program.as_deref().map_or(name, Path::as_os_str));
    if folder != Path::new(".") {
        command.current_dir(folder);
    }
    command
}

/// The same for a program whose arguments may be long, or span lines.
pub fn command_without_shim(name: &str, folder: &Path) -> Command {
    let usual = command(name, folder);
    let Some(words) = shim::resolve(usual.get_program().as_ref()) else { return usual };
    let mut direct = command(&words[0], folder);
    direct.args(&words[1..]);
    direct
}

/// The path of this program, without the suffix that Linux adds once the file has been replaced.
pub fn own_program() -> Result<PathBuf> {
    let path = env::current_exe().map_err(Error::internal)?;
    let replaced = path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(Into::into);
    Ok(replaced.unwrap_or(path))
}

/// The command that runs this program again.
pub fn own_command(arguments: &[&str], folder: &Path) -> Result<Command> {
    let mut command = Command::new(own_program()?);
    command.args(arguments).current_dir(folder);
    Ok(command)
}

/// Starts the program in `BROWSER`, or else the system's default, and does not wait for it.
pub fn open_browser(url: &str) -> Result<()> {
    let chosen = env::var("BROWSER").ok().filter(|program| !program.is_empty());
    let words = chosen.as_deref().map_or(system::process::BROWSER.to_vec(), |it| vec![it]);
    let program = words[0];
    let started = Command::new(program)
        .args(&words[1..])
        .arg(url)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    let mut child = started.map_err(|cause| {
        Error::not_found(
            format!("cannot run {program}: {cause}"),
            "open the URL yourself, or set BROWSER",
        )
    })?;
    std::thread::spawn(move || child.wait());
    Ok(())
}
