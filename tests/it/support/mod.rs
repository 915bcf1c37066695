//! A scratch repository with a home of its own and a cleared environment.

mod chat;
mod client;
mod mcp;
mod pipe;
mod providers;
pub mod shop;
mod system;
#[cfg(unix)]
mod terminal;
#[cfg(unix)]
pub mod tty;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;

pub use chat::{Chat, FAILED, PASSED};
pub use client::Client;
pub use mcp::Session;
use serde_json::Value;
pub use system::{
    IS_WINDOWS, PYTHON, aictx_path, file_uri, kill, path_with, slashed, symlink, wait_for,
    was_killed, words, write_script,
};

pub const MONEY: &str = "src/ledger/money.py";
pub const REPORT: &str = "src/ledger/report.py";

pub fn project_path(relative: &str) -> PathBuf {
    std::path::absolute(Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)).unwrap()
}

/// A temporary repository and home, in which the real binary is run.
#[derive(Clone)]
pub struct Repo {
    pub root: PathBuf,
    pub home: PathBuf,
    environment: Vec<(String, String)>,
    scratch: Arc<tempfile::TempDir>,
}

impl Repo {
    /// An empty folder without git.
    pub fn plain() -> Self {
        let scratch = Arc::new(tempfile::tempdir().unwrap());
        let base = dunce::canonicalize(scratch.path()).unwrap();
        let root = base.join("repo");
        let home = base.join("home");
        fs::create_dir(&root).and(fs::create_dir(&home)).unwrap();
        let settings =
            "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n";
        fs::write(home.join(".gitconfig"), settings).unwrap();
        Self { root, home, environment: Vec::new(), scratch }
    }

    /// A git repository with these files in one commit.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let repo = Self::plain();
        files.iter().for_each(|(path, text)| repo.write(path, text));
        repo.git("init -q");
        repo.commit("Start");
        repo
    }

    /// A small project in Python and Rust.
    pub fn ledger() -> Self {
        let repo = Self::plain();
        copy(&project_path("tests/fixtures/ledger"), &repo.root);
        repo.git("init -q");
        repo.commit("Start");
        repo
    }

    /// The ledger with a store that a version of the Python tool wrote.
    pub fn ledger_with_store(version: &str) -> Self {
        let repo = Self::ledger().at_time("2026-12-25T05:00:00Z");
        copy(&project_path(&format!("tests/fixtures/store-{version}")), &repo.path(".aictx"));
        repo
    }

    /// The same home, with commands run in another folder, which need not exist yet.
    pub fn beside(&self, name: &str) -> Self {
        Self { root: dunce::canonicalize(self.scratch.path()).unwrap().join(name), ..self.clone() }
    }

    pub fn inside(&self, folder: &str) -> Self {
        Self { root: self.path(folder), ..self.clone() }
    }

    pub fn cloned(&self, name: &str) -> Self {
        self.git(&format!("clone -q . ../{name}"));
        self.beside(name)
    }

    pub fn env(&self, name: &str, value: &str) -> Self {
        let mut other = self.clone();
        other.environment.push((name.into(), value.into()));
        other
    }

    pub fn at_time(&self, time: &str) -> Self {
        self.env("AICTX_NOW", time)
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative.replace('/', std::path::MAIN_SEPARATOR_STR))
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), content).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn append(&self, relative: &str, content: impl AsRef<[u8]>) {
        let old = fs::read(self.path(relative)).unwrap_or_default();
        self.write(relative, [&old, content.as_ref()].concat());
    }

    #[track_caller]
    pub fn replace(&self, relative: &str, old: &str, new: &str) {
        let text = self.read(relative);
        assert!(text.contains(old), "{relative} does not hold {old}");
        self.write(relative, text.replace(old, new));
    }

    pub fn remove(&self, relative: &str) {
        fs::remove_file(self.path(relative))
            .or_else(|_| fs::remove_dir_all(self.path(relative)))
            .unwrap();
    }

    /// Moves git's folder out of the repository. Wine deletes no read-only file, as git's objects are.
    pub fn remove_git(&self) {
        fs::rename(self.path(".git"), self.root.with_extension("old-git")).unwrap();
    }

    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().stdin(Stdio::null());
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &self.home);
        for name in system::SYSTEM_VARIABLES {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        if IS_WINDOWS {
            // As in Git Bash, so that aictx offers the same command lines as elsewhere.
            command.env("USERPROFILE", &self.home).env("MSYSTEM", "MINGW64");
        }
        command.env("GIT_CONFIG_NOSYSTEM", "1").envs(self.environment.clone());
        command
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        succeeded(self.program("git").args(words(line)).output().unwrap())
    }

    pub fn commit(&self, message: &str) {
        self.git("add -A");
        self.git(&format!("commit -q --allow-empty -m '{message}'"));
    }

    /// `line` is split as a shell would split it.
    pub fn aictx(&self, line: &str) -> Command {
        let mut command = self.program(aictx_path());
        command.args(words(line));
        command
    }

    #[track_caller]
    pub fn text(&self, line: &str) -> String {
        succeeded(self.aictx(line).output().unwrap())
    }

    #[cfg(windows)]
    pub fn on_terminal(&self, _line: &str, _columns: u16, _keys: &str) -> String {
        panic!("only the tests on Unix have a pseudo-terminal")
    }

    /// Runs a command through `aictx run`, and gives whether it passed and the hints that followed.
    pub fn run(&self, command: &str) -> (bool, String) {
        let output = self.aictx(&format!("run -- {command}")).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        eprintln!("$ {command}\n{}{stderr}", String::from_utf8_lossy(&output.stdout));
        (
            output.status.success(),
            stderr.split_inclusive('\n').filter(|line| line.starts_with("aictx: ")).collect(),
        )
    }

    /// The status of each failure, the newest first.
    #[track_caller]
    pub fn statuses(&self) -> Vec<String> {
        strings(&self.records("--kind failure").into(), "status")
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("--json {line}"))).unwrap()
    }

    /// Checks the status of a command that fails, and gives the message of its error.
    #[track_caller]
    pub fn error(&self, line: &str, status: i32) -> String {
        let output = self.aictx(&format!("--json {line}")).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        let error = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["error"];
        assert!(
            error["kind"].is_string()
                && error["hint"].as_str().is_some_and(|hint| !hint.is_empty())
        );
        error["message"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn records(&self, filter: &str) -> Vec<Value> {
        self.json(&format!("memory list --limit 10000 {filter}"))["records"]
            .as_array()
            .unwrap()
            .clone()
    }

    #[track_caller]
    pub fn summaries(&self, line: &str) -> Vec<String> {
        strings(&self.json(line)["records"], "summary")
    }

    /// The content of every file in a folder, at any depth.
    pub fn files_under(&self, relative: &str) -> Vec<(PathBuf, Vec<u8>)> {
        let mut found = Vec::new();
        let mut pending = vec![self.path(relative)];
        while let Some(path) = pending.pop() {
            match path.read_dir() {
                Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => found.extend(fs::read(&path).ok().map(|content| (path, content))),
            }
        }
        found.sort();
        found
    }
}

#[track_caller]
fn succeeded(output: Output) -> String {
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{}\n{stdout}\n{stderr}", output.status);
    stdout
}

pub fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.file_type().unwrap().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

/// One field of each object in a list.
#[track_caller]
pub fn strings(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

/// A record's anchors, each as `state path:line symbol`.
#[track_caller]
pub fn places(record: &Value) -> Vec<String> {
    let place = |anchor: &Value| {
        let text = |key: &str| anchor[key].as_str().unwrap_or("");
        format!("{} {}:{} {}", text("state"), text("path"), anchor["line"], text("symbol"))
            .trim_end()
            .to_owned()
    };
    record["anchors"].as_array().unwrap().iter().map(place).collect()
}
