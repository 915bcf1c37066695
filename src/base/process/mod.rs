//! Running a helper program to its end.

pub mod limited;

use std::io;
use std::io::Write;
use std::process::{Child, Command, Output, Stdio};
use std::sync::Mutex;

use super::{locked, platform};

/// Once helpers are contained: the process group of each, and whether they have been ended.
static CONTAINED: Mutex<Option<(Vec<u32>, bool)>> = Mutex::new(None);

/// From now on each helper gets a process group of its own, so that `end_all` reaches what it starts.
pub fn contain() {
    *locked(&CONTAINED) = Some(Default::default());
}

/// Kills the contained helpers that still run, and lets no more start.
pub fn end_all() {
    if let Some((groups, has_ended)) = locked(&CONTAINED).as_mut() {
        groups.drain(..).for_each(platform::kill_group_of_child);
        *has_ended = true;
    }
}

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    let mut contained = locked(&CONTAINED);
    let Some((groups, has_ended)) = contained.as_mut() else {
        drop(contained);
        return command.spawn();
    };
    if *has_ended {
        return Err(io::ErrorKind::Interrupted.into());
    }
    platform::in_own_group(command).spawn().inspect(|child| groups.push(child.id()))
}

/// Feeds `input` to a program while both of its streams are drained, so neither side can block.
pub fn capture(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    let mut child = spawn(command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    std::thread::scope(|scope| {
        if let Some(mut stdin) = child.stdin.take() {
            // A child that stops reading says why through its status.
            scope.spawn(move || stdin.write_all(input));
        }
        child.wait_with_output()
    })
}

/// The file that a program's name stands for.
pub fn find(program: &str) -> Option<std::path::PathBuf> {
    let folders = if program.contains('/') { "".into() } else { std::env::var_os("PATH")? };
    std::env::split_paths(&folders)
        .map(|folder| folder.join(program))
        .find(|path| platform::is_executable(path))
}

/// The path of this program. Once it has been replaced, Linux adds a mark to that.
pub fn own_program() -> super::Result<std::path::PathBuf> {
    let path = std::env::current_exe().map_err(super::Error::internal)?;
    let replaced = path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(Into::into);
    Ok(replaced.unwrap_or(path))
}

/// With the program in `BROWSER`, else the system's own way.
pub fn open_browser(url: &str) -> super::Result<()> {
    let usual = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let program =
        std::env::var("BROWSER").ok().filter(|program| !program.is_empty()).unwrap_or(usual.into());
    let started = Command::new(&program)
        .arg(url)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    let mut child = started.map_err(|cause| {
        super::Error::not_found(
            format!("cannot run {program}: {cause}"),
            "open the URL yourself, or set BROWSER",
        )
    })?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// As a shell gives it: 128 and the number, for a signal.
pub fn exit_code(status: std::process::ExitStatus) -> i32 {
    status.code().or(super::platform::signal_of(status).map(|signal| 128 + signal)).unwrap_or(1)
}
