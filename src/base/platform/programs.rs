//! Finding programs: one on `PATH`, this one, and the user's browser.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::process::{Pid, setpriority_process};

use crate::base::{Error, IoContext, Result};

/// The file that starting a program by this name would run.
pub fn find_program(name: &str) -> Option<PathBuf> {
    // `which` expands a `~` in `PATH`, but the system does not when it starts a program.
    let folders = env::var_os("PATH").and_then(|path| {
        let usable =
            Vec::from_iter(env::split_paths(&path).filter(|folder| !folder.starts_with("~")));
        if usable.is_empty() { None } else { env::join_paths(usable).ok() }
    });
    which::which_in(name, folders, "").ok()
}

/// The path of this program, without the suffix that Linux adds once the file has been replaced.
pub fn own_program() -> Result<PathBuf> {
    let path = env::current_exe().map_err(Error::internal)?;
    let replaced = path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(Into::into);
    Ok(replaced.unwrap_or(path))
}

const LOWEST_PRIORITY: i32 = 19;

/// Starts this program again at low priority, to finish some work after this process has ended.
pub fn start_own_program(arguments: &[&str], folder: &Path) -> Result<()> {
    let program = own_program()?;
    let mut command = Command::new(&program);
    command.args(arguments).current_dir(folder);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let child = super::process::isolate(&mut command).spawn().cannot("run", &program)?;
    // This fails only if the work is already done.
    let _ = setpriority_process(Some(Pid::from_child(&child)), LOWEST_PRIORITY);
    Ok(())
}

/// Starts the program in `BROWSER`, or else the system's default, and does not wait for it.
pub fn open_browser(url: &str) -> Result<()> {
    let usual = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let program =
        env::var("BROWSER").ok().filter(|program| !program.is_empty()).unwrap_or(usual.into());
    let started = Command::new(&program)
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
