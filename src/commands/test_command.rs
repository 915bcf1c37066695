//! Finding the command that tests a file, and the folder to run it in. If no manifest or record
//! names one, none is guessed.

use serde::{Deserialize, Serialize};

use super::identity::rerunnable;
use super::invocation::{self, Form, Purpose};
use super::windows::system::System;
use super::{selection, shell};
use crate::base::{RepoPath, fs, platform};
use crate::map::syntax::language::Language;
use crate::store::{Occurrence, OccurrenceSource};
use crate::workspace::Context;

/// A shell line that runs tests or a build.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TestCommand {
    pub command: String,
    /// Relative to the root, which is `.`.
    pub folder: String,
    pub source: Source,
}

/// Where a test command was found. It is serialized by name in every format, because the binary
/// files of open work hold it as a string.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(into = "&'static str", try_from = "String")]
#[strum(serialize_all = "snake_case")]
pub enum Source {
    ProjectConvention,
    Makefile,
    /// It has passed on this machine.
    PreviousSuccessfulCommand,
    /// It has run some tests, or a record says that it passed, but it was not seen to pass here.
    PreviousCommand,
    /// The active task recommends it.
    ActiveWorkState,
}

impl TryFrom<String> for Source {
    type Error = strum::ParseError;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse()
    }
}

impl TestCommand {
    /// As a person would type it at the root.
    pub fn line(&self) -> String {
        System::current().typed(&self.posix_line())
    }

    pub fn posix_line(&self) -> String {
        match self.folder.as_str() {
            "." => self.command.clone(),
            folder => {
                format!("cd {} && {}", shlex::try_quote(folder).unwrap_or_default(), self.command)
            }
        }
    }
}

/// The command that builds the project in a folder, where testing it does not.
pub fn build(context: &Context, folder: &str) -> Option<TestCommand> {
    let project = Folder { context, path: RepoPath::new(folder)? };
    let manifest: serde_json::Value =
        serde_json::from_str(&project.text("package.json")).unwrap_or_default();
    let has_target = project.text("Makefile").lines().any(|line| line.starts_with("build:"));
    let command = manifest["scripts"]["build"]
        .as_str()
        .map(|_| "npm run build")
        .or(has_target.then_some("make build"))?;
    Some(TestCommand {
        command: command.into(),
        folder: folder.into(),
        source: Source::ProjectConvention,
    })
}

/// A folder that may be the top of a project.
struct Folder<'a> {
    context: &'a Context<'a>,
    path: RepoPath,
}

/// Gives the test command of one kind of project, if the folder is one.
type Convention = fn(&Folder) -> Option<String>;
/// Each convention, with the names of the languages that it is tried for.
const CONVENTIONS: &[(&[&str], Convention)] = &[
    (&["rust"], |folder| folder.has("Cargo.toml").then(|| "cargo test".into())),
    (&["go"], |folder| folder.has("go.mod").then(|| "go test ./...".into())),
    (&["python"], python),
    (&["javascript", "typescript", "tsx", "vue", "svelte"], node),
    (&["java", "kotlin", "scala"], jvm),
    (&["java", "scala"], |folder| folder.has("build.sbt").then(|| "sbt test".into())),
    (&["swift"], |folder| folder.has("Package.swift").then(|| "swift test".into())),
    (&["ruby"], |folder| {
        (folder.has("Gemfile") && folder.has("spec")).then(|| "bundle exec rspec".into())
    }),
    (&["php"], |folder| {
        (folder.has("phpunit.xml") || folder.has("phpunit.xml.dist"))
            .then(|| "vendor/bin/phpunit".into())
    }),
    (&["elixir"], |folder| folder.has("mix.exs").then(|| "mix test".into())),
    (&["dart"], dart),
    (&["zig"], |folder| {
        folder.text("build.zig").contains("step(\"test\"").then(|| "zig build test".into())
    }),
    (&["lua"], busted),
];

/// The test that a past success ran. Anything else that a record holds, which may have come from a
/// stranger, is never offered to be run. `has_run` says whether a form has run on this machine.
pub fn from_past(occurrence: &Occurrence, has_run: impl Fn(&Form) -> bool) -> Option<TestCommand> {
    let of_line = |line: &String| {
        let checks = invocation::of_line(line, occurrence.folder.clone());
        let test = checks.into_iter().rfind(|check| check.form.purpose == Purpose::Test)?;
        let chosen = test.with_choice?;
        if occurrence.verified && occurrence.tests.first() == Some(line) && has_run(&test.form) {
            let folder = test.form.folder.shown().into();
            let source = Source::PreviousSuccessfulCommand;
            return Some(TestCommand { command: chosen, folder, source });
        }
        // The Python tool's callers know its rows by this source.
        let source = match occurrence.source {
            OccurrenceSource::Python => Source::PreviousSuccessfulCommand,
            _ => Source::PreviousCommand,
        };
        let folder = occurrence.folder.shown().into();
        Some(TestCommand { command: rerunnable(line)?, folder, source })
    };
    occurrence.tests.iter().chain(&occurrence.commands).find_map(of_line)
}

/// Whether a line may test a file. If the line is typed in a project above the file's own, only a few
/// runners reach it.
pub fn suits(line: &str, file: &RepoPath, is_in_its_project: bool) -> bool {
    let Some(step) = shell::steps(line).pop() else { return false };
    let extensions = match step.program.as_str() {
        "npm" | "pnpm" | "yarn" | "bun" | "node" => {
            &["js", "jsx", "mjs", "cjs", "ts", "tsx", "vue", "svelte"]
        }
        _ => selection::extensions_of(&step),
    };
    if extensions.is_empty() || Language::from_code_path(file).is_none() {
        return is_in_its_project;
    }
    extensions.contains(&file.extension()) && (is_in_its_project || file.extension() == "py")
}

pub fn from_task(task: &crate::store::task::Task) -> Option<TestCommand> {
    let command = task.recommended_commands.iter().rev().find_map(|line| rerunnable(line))?;
    Some(TestCommand { command, folder: ".".into(), source: Source::ActiveWorkState })
}

/// The command of the nearest manifest above a file, or of the root's if there is no file.
pub fn from_manifest(context: &Context, file: Option<&RepoPath>) -> Option<TestCommand> {
    let language = file.and_then(Language::from_code_path).map(|language| language.name);
    let start = file.and_then(RepoPath::parent).unwrap_or_default();
    std::iter::successors(Some(start), RepoPath::parent).find_map(|path| {
        let folder = Folder { context, path };
        let fitting = CONVENTIONS
            .iter()
            .filter(|(names, _)| language.is_none_or(|name| names.contains(&name)));
        let by_convention = fitting.filter_map(|(_, find)| find(&folder)).next();
        let has_target = || folder.text("Makefile").lines().any(|line| line.starts_with("test:"));
        let (command, source) = match by_convention {
            Some(command) => {
                let is_found = |name: &str| platform::find_program(name).is_some();
                (System::current().with_own_program(&command, is_found), Source::ProjectConvention)
            }
            None => has_target().then(|| ("make test".to_owned(), Source::Makefile))?,
        };
        Some(TestCommand { command, folder: folder.path.shown().to_owned(), source })
    })
}

impl Folder<'_> {
    fn has(&self, name: &str) -> bool {
        self.context.on_disk(&self.path.child(name)).is_some()
    }

    fn text(&self, name: &str) -> String {
        self.context
            .on_disk(&self.path.child(name))
            .and_then(|file| fs::read_text(&file))
            .unwrap_or_default()
    }

    /// Lock files and wrappers sit at the top of a workspace.
    fn levels_up_to(&self, name: &str) -> Option<usize> {
        let mut folders = std::iter::successors(Some(self.path.clone()), RepoPath::parent);
        folders.position(|folder| self.context.on_disk(&folder.child(name)).is_some())
    }
}

fn python(folder: &Folder) -> Option<String> {
    let manifests = [
        "pyproject.toml",
        "setup.cfg",
        "setup.py",
        "tox.ini",
        "requirements.txt",
        "requirements-dev.txt",
    ];
    let is_in_project = || {
        let above = std::iter::successors(folder.path.parent(), RepoPath::parent);
        let mut above = above.map(|path| Folder { context: folder.context, path });
        above.any(|outer| manifests.iter().any(|name| outer.has(name)))
    };
    // Any folder of a project may have a `conftest.py`, and its tests still run from the top.
    let configured = folder.has("pytest.ini") || (folder.has("conftest.py") && !is_in_project());
    if !configured && !folder.has("manage.py") && !manifests.iter().any(|name| folder.has(name)) {
        return None;
    }
    let command = if configured
        || folder.has("tests/conftest.py")
        || folder.has("conftest.py")
        || manifests.iter().any(|m| folder.text(m).contains("pytest"))
    {
        "python3 -m pytest"
    } else if folder.has("tests/runtests.py") {
        "python3 tests/runtests.py"
    } else if folder.has("manage.py") {
        "python3 manage.py test"
    } else {
        return plain_python(folder);
    };
    Some(command.into())
}

/// With no runner named, the tests themselves say which one they need.
fn plain_python(folder: &Folder) -> Option<String> {
    let files = &folder.context.code.map().ok()?.files;
    let is_test = |path: &&RepoPath| {
        path.is_in(&folder.path) && path.name().starts_with("test") && path.extension() == "py"
    };
    let test = files.iter().map(|file| &file.path).find(is_test)?;
    if !fs::read_text(&folder.context.on_disk(test)?)?.contains("unittest") {
        return Some("python3 -m pytest".into());
    }
    let inside = test.folder()[folder.path.len()..].trim_start_matches('/');
    if inside.is_empty() || folder.has(&format!("{inside}/__init__.py")) {
        return Some("python3 -m unittest".into());
    }
    Some(format!("python3 -m unittest discover -s {}", shlex::try_quote(inside).ok()?))
}

fn node(folder: &Folder) -> Option<String> {
    let manifest: serde_json::Value = serde_json::from_str(&folder.text("package.json")).ok()?;
    manifest["scripts"]["test"].as_str().filter(|script| !script.contains("no test specified"))?;
    let locks =
        [("pnpm-lock.yaml", "pnpm test"), ("yarn.lock", "yarn test"), ("bun.lock", "bun run test")];
    let locked = locks.iter().find(|(lock, _)| folder.levels_up_to(lock).is_some());
    Some(locked.map_or("npm test", |(_, command)| command).into())
}

fn dart(folder: &Folder) -> Option<String> {
    let is_flutter = folder.text("pubspec.yaml").lines().any(|line| line.trim() == "sdk: flutter");
    folder.has("pubspec.yaml").then(|| if is_flutter { "flutter test" } else { "dart test" }.into())
}

/// Without settings, busted runs the `_spec.lua` files under `spec`.
fn busted(folder: &Folder) -> Option<String> {
    let spec = folder.path.child("spec");
    let is_spec = |path: &RepoPath| path.is_in(&spec) && path.ends_with("_spec.lua");
    let has_specs = || {
        folder.context.code.map().is_ok_and(|map| map.files.iter().any(|file| is_spec(&file.path)))
    };
    (folder.has(".busted") || (folder.has("spec") && has_specs())).then(|| "busted".into())
}

fn jvm(folder: &Folder) -> Option<String> {
    let is_gradle = folder.has("build.gradle") || folder.has("build.gradle.kts");
    let (program, wrapper) = if is_gradle {
        ("gradle", "gradlew")
    } else {
        folder.has("pom.xml").then_some(("mvn", "mvnw"))?
    };
    Some(match folder.levels_up_to(wrapper) {
        Some(0) => format!("./{wrapper} test"),
        Some(levels) => format!("{}{wrapper} test", "../".repeat(levels)),
        None => format!("{program} test"),
    })
}
