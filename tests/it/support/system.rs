//! What the tests need from the operating system, in the same form on each.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

pub const IS_WINDOWS: bool = cfg!(windows);
/// The program in a test command that aictx guesses.
pub const PYTHON: &str = if IS_WINDOWS { "python" } else { "python3" };
/// The variables without which programs do not start on Windows, or find no compiler.
pub const SYSTEM_VARIABLES: &[&str] = if IS_WINDOWS {
    &["SystemRoot", "ComSpec", "PATHEXT", "TEMP", "TMP", "ProgramData", "ProgramFiles(x86)"]
} else {
    &[]
};

/// The program under test. Cargo's path for it has no drive when the tests were built for Wine.
pub fn aictx_path() -> PathBuf {
    std::path::absolute(env!("CARGO_BIN_EXE_aictx")).unwrap()
}

/// Splits a line as a POSIX shell would. A Windows path in it keeps its backslashes.
pub fn words(line: &str) -> Vec<String> {
    static WINDOWS_PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\b[A-Z]:\\[^\s'"]*"#).unwrap());
    let line = WINDOWS_PATH.replace_all(line, |path: &Captures| path[0].replace('\\', "\u{e000}"));
    shlex::split(&line).unwrap().iter().map(|word| word.replace('\u{e000}', "\\")).collect()
}

/// A path as text, with `/` between its parts. Every system's programs accept that.
pub fn slashed(path: impl AsRef<Path>) -> String {
    path.as_ref().to_str().unwrap().replace(std::path::MAIN_SEPARATOR, "/")
}

/// A path's URI as the server writes it, if no character needs an escape.
pub fn file_uri(path: impl AsRef<Path>) -> String {
    format!("file:///{}", slashed(path).trim_start_matches('/'))
}

/// A value for `PATH` with a folder in front of this process's own.
pub fn path_with(folder: &Path) -> String {
    let own = std::env::var_os("PATH").unwrap();
    let folders = std::iter::once(folder.to_owned()).chain(std::env::split_paths(&own));
    std::env::join_paths(folders).unwrap().into_string().unwrap()
}

/// Makes a symbolic link. On Windows, that to a folder is a junction, as people's links there are.
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) {
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, link).unwrap();
    #[cfg(windows)]
    match link.as_ref().parent().unwrap().join(&target) {
        folder if folder.is_dir() => junction::create(folder, link).unwrap(),
        _ => std::os::windows::fs::symlink_file(target, link).unwrap(),
    }
}

/// Writes a shell script that starts by this name. Windows needs a batch file beside it for that.
pub fn write_script(path: &Path, script: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    // Another thread's child could inherit a file that this process has open, and it would not start.
    let draft = path.with_extension("draft");
    std::fs::write(&draft, script).unwrap();
    let install = ["-c", r#"cat "$0" >"$1" && chmod +x "$1" && rm "$0""#];
    let mut sh = std::process::Command::new("sh");
    assert!(sh.args(install).args([&draft, path].map(slashed)).status().unwrap().success());
    if IS_WINDOWS {
        std::fs::write(path.with_extension("cmd"), "@sh \"%~dpn0\" %*\r\n").unwrap();
    }
}

/// Kills a process that the test has caused to start.
pub fn kill(id: u32) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_raw(id as i32).unwrap(), Signal::KILL).unwrap();
    }
    #[cfg(windows)]
    {
        let mut taskkill = std::process::Command::new("taskkill");
        assert!(taskkill.args(["/f", "/pid", &id.to_string()]).output().unwrap().status.success());
    }
}

/// Whether a child ended by `Child::kill`. On Windows that is an exit code like any other.
pub fn was_killed(status: std::process::ExitStatus) -> bool {
    status.code() == IS_WINDOWS.then_some(1)
}

/// Looks again and again until there is an answer. Only a test that is failing waits a minute.
#[track_caller]
pub fn wait_for<T>(mut look: impl FnMut() -> Option<T>) -> T {
    for _ in 0..3000 {
        if let Some(answer) = look() {
            return answer;
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    panic!("it never happened");
}
