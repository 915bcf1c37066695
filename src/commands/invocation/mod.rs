//! One test, build or lint of a command line, in the form in which it is worth running again: with
//! its folder, variables and lasting flags, and without pipes, one-off flags and the choice of tests.

mod arguments;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use self::arguments::Arguments;
use super::launchers::name;
use super::pipeline::{Operator, Part};
use super::quoting::quoted;
use super::run::Run;
use super::step::Step;
use super::windows::system::System;
use super::{identity, selection};
use crate::base::{RepoPath, redact};

const DEBUGGING_VARIABLES: &[&str] = &["DEBUG", "LOG", "BACKTRACE", "VERBOSE"];
const CHOOSING_VARIABLES: &[&str] = &["PYTEST_ADDOPTS", "TESTOPTS", "TEST", "TESTS", "SPEC"];
const LINT_JOBS: &[&str] = &["lint", "clippy", "vet", "check", "analyze", "credo", "dialyzer"];

/// What a command is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Test,
    Lint,
    Build,
}

/// A command in its lasting form.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Form {
    pub purpose: Purpose,
    /// Where it is typed.
    pub folder: RepoPath,
    /// The folder that it works on, which a flag such as `make -C` may name.
    pub project: RepoPath,
    pub line: String,
    /// Equal for lines that differ only in how they report. It keeps the interpreter and launchers.
    pub key: String,
    pub job: Job,
    /// The variables, and the arguments that do not only change how it reports.
    pub settings: Vec<String>,
    /// The files that start it, as the line names them: a program's path, or a script that it sources.
    pub needs: Vec<String>,
    /// Whether `line` still names some files or tests, and so does not cover its project.
    pub is_partial: bool,
}

/// What a command runs, whichever interpreter or package manager starts it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// Such as `pytest`, `go test`, or `test:e2e` for a script or a target.
    pub name: String,
    /// Whether it is a script or a target, which the project has to define.
    pub is_script: bool,
    /// The extension of the files that it tests. It is empty if that is not known.
    language: String,
}

impl Job {
    fn of(step: &Step, lasting: &[String]) -> Self {
        let program = step.program.as_str();
        let lasting = Step { arguments: lasting.to_vec(), ..step.clone() };
        let operands = lasting.operands();
        let mut words =
            operands.iter().copied().filter(|it| !["run", "exec", "clean"].contains(it));
        let is_script = step.is_build_tool() && step.runs_project_script();
        let name = match program {
            _ if is_script => words.join(" "),
            _ if step.is_build_tool() => format!("{program} {}", words.next().unwrap_or_default()),
            _ => program.to_owned(),
        };
        let language = match program {
            "npm" | "pnpm" | "yarn" | "bun" | "node" => "js",
            _ => selection::extensions_of(step).first().unwrap_or(&""),
        };
        Self {
            name: name.replace("mvnw", "mvn").replace("gradlew", "gradle"),
            is_script,
            language: language.into(),
        }
    }

    /// Whether it is a first guess at a project's tests, for which `other` may be the right way.
    pub fn is_guess_at(&self, other: &Self) -> bool {
        let guesses = ["test", "pytest", "unittest", "jest", "vitest", "mocha", "node "];
        let is_unknown = self.language.is_empty() || other.language.is_empty();
        guesses.contains(&self.name.as_str()) && (is_unknown || self.language == other.language)
    }
}

impl Form {
    pub fn line_at_root(&self) -> String {
        System::current().typed(&match self.folder.is_empty() {
            true => self.line.clone(),
            false => format!("cd {} && {}", quoted(&self.folder), self.line),
        })
    }
}

/// One such command as it was run.
#[derive(Debug, Clone)]
pub struct Invocation {
    pub form: Form,
    /// The line with its choice of tests. `None` if it had a one-off flag.
    pub with_choice: Option<String>,
    /// The words that chose some tests.
    pub choice: Vec<String>,
    pub step: Step,
    /// Whether the line would have ended here had this failed.
    pub guards_the_rest: bool,
    /// Whether some other work came before it in its line, which may have prepared for it.
    pub follows_other_work: bool,
}

impl Invocation {
    /// Whether a pass of it is a pass of `form.line`.
    pub fn is_whole(&self) -> bool {
        self.with_choice.is_some() && self.choice.is_empty()
    }
}

/// What the earlier parts of a line have prepared.
#[derive(Default)]
struct Setting {
    folder: RepoPath,
    set_up: Vec<SetUp>,
    variables: Vec<String>,
    has_other_work: bool,
}

enum SetUp {
    /// A script that was sourced, with the folder in which that was done.
    Script(RepoPath, String),
    /// Such as `nvm use 22` or `set -a`.
    Command(String),
}

/// The checks of a run's line, in order. `locate` turns the argument of a `cd` into a folder of the
/// repository. Nothing after a `cd` that leaves it is listed.
pub fn of_run(run: &Run, locate: impl Fn(&RepoPath, &str) -> Option<RepoPath>) -> Vec<Invocation> {
    let mut setting = Setting { folder: run.folder.clone(), ..Setting::default() };
    let mut found = Vec::new();
    for (index, part) in run.parts.iter().enumerate() {
        let Step { program, arguments, .. } = &part.step;
        match (program.as_str(), &arguments[..]) {
            ("cd" | "pushd", [target]) => match locate(&setting.folder, target) {
                Some(folder) => setting.folder = folder,
                None => break,
            },
            ("source" | ".", [script]) => {
                setting.set_up.push(SetUp::Script(setting.folder.clone(), script.clone()))
            }
            ("conda" | "mamba" | "nvm", [verb, ..]) if verb == "activate" || verb == "use" => {
                setting.set_up.push(SetUp::Command(part.text.clone()))
            }
            ("set", [flag]) if flag == "-a" || flag == "+a" => {
                setting.set_up.push(SetUp::Command(part.text.clone()))
            }
            ("export", variables) if !part.has_hidden_effects => {
                setting.variables.extend(variables.iter().filter(|it| it.contains('=')).cloned())
            }
            ("export", _) => break,
            _ if part.step.checks() => {
                let mut rest = run.parts[index..].iter().rev().skip(1);
                let mut before_last_pipeline =
                    rest.by_ref().skip_while(|part| part.operator() == Operator::Pipe);
                let guards = before_last_pipeline.all(|part| part.operator() == Operator::And);
                found.extend(read(part, &setting, guards));
                setting.has_other_work = true;
            }
            _ => setting.has_other_work |= !part.step.is_viewer() && program != "set",
        }
        if part.ends_subshell() {
            break;
        }
    }
    found
}

/// The checks of a line that is typed in `folder`.
pub fn of_line(line: &str, folder: RepoPath) -> Vec<Invocation> {
    let locate = |from: &RepoPath, to: &str| from.join(to).filter(|_| !to.starts_with(['/', '~']));
    of_run(&Run::new(line, folder, locate), locate)
}

fn read(part: &Part, setting: &Setting, guards_the_rest: bool) -> Option<Invocation> {
    let step = &part.step;
    let purpose = purpose_of(step);
    let (start, _) = part.words.split_at(part.words.len().checked_sub(step.arguments.len())?);
    let (is_one_off, start) = lasting_start(setting.variables.iter().chain(start));
    let arguments = Arguments::sort(step, purpose);
    let is_one_off = is_one_off || arguments.is_one_off;
    let has_own_variable = |word: &String| {
        word.split('$').skip(1).any(|rest| {
            let name = rest.trim_start_matches('{');
            !["PWD", "HOME", "PATH", "PYTHONPATH"].iter().any(|known| name.starts_with(known))
                && name.starts_with(char::is_alphabetic)
        })
    };
    if part.has_hidden_effects
        || !part.input.is_empty()
        || start.iter().chain(&arguments.lasting).any(has_own_variable)
        || step.runs_no_test()
        || !(if purpose == Purpose::Test { step.only_tests() } else { step.only_checks() })
    {
        return None;
    }
    // A secret is not stored, so whoever runs the command has to supply it.
    let without_secret = |word: &String| match word.split_once('=') {
        Some((name, _)) if redact::text(word) != *word => format!("{name}=${name}"),
        _ => word.clone(),
    };
    let is_one_off = is_one_off || start.iter().any(|word| without_secret(word) != *word);
    let start = start.iter().map(without_secret).collect_vec();

    let up = |from: &RepoPath, script: &String| match from.join(script) {
        Some(path) if *from != setting.folder && !script.starts_with(['/', '~', '$']) => {
            let depth = setting.folder.split('/').filter(|name| !name.is_empty()).count();
            format!("{}{path}", "../".repeat(depth))
        }
        // `sh` looks for a bare name on the PATH alone.
        _ if !script.contains('/') => format!("./{script}"),
        _ => script.clone(),
    };
    let (mut set_up, mut sourced) = (Vec::new(), Vec::new());
    for step in &setting.set_up {
        match step {
            SetUp::Command(text) => set_up.push(text.clone()),
            SetUp::Script(from, script) => {
                set_up.push(format!(". {}", quoted(&up(from, script))));
                sourced.push(up(from, script));
            }
        }
    }
    let line = |arguments: &[String]| {
        let command = start.iter().chain(arguments).map(|word| quoted(word)).join(" ");
        set_up.iter().cloned().chain([command]).join(" && ")
    };
    let lasting =
        identity::arguments(&Step { arguments: arguments.lasting.clone(), ..step.clone() });
    let variables = start.iter().filter(|word| word.contains('='));
    let is_program = |word: &&String| word.contains('/') && !word.contains('=');
    let project = step.moves_to().and_then(|to| setting.folder.join(&to));
    Some(Invocation {
        form: Form {
            purpose,
            folder: setting.folder.clone(),
            project: project.unwrap_or_else(|| setting.folder.clone()),
            line: line(&arguments.lasting),
            key: line(&lasting),
            job: Job::of(step, &arguments.lasting),
            settings: variables.chain(&lasting).filter(|word| *word != "run").cloned().collect(),
            needs: sourced.iter().chain(start.iter().filter(is_program)).cloned().collect(),
            is_partial: arguments.is_partial,
        },
        with_choice: (!is_one_off).then(|| line(&arguments.with_choice)),
        choice: arguments.choice,
        step: step.clone(),
        guards_the_rest,
        follows_other_work: setting.has_other_work,
    })
}

fn purpose_of(step: &Step) -> Purpose {
    let lints = |word: &&str| LINT_JOBS.iter().any(|job| word.contains(job));
    if step.is_test() {
        Purpose::Test
    } else if step.is_linter() || lints(&&*step.program) || step.operands().iter().any(lints) {
        Purpose::Lint
    } else {
        Purpose::Build
    }
}

/// The variables, launchers and program, without time limits and variables for debugging. The flag is
/// set if one of them updates snapshots or chooses tests.
fn lasting_start<'a>(mut words: impl Iterator<Item = &'a String>) -> (bool, Vec<String>) {
    let (mut is_one_off, mut kept) = (false, Vec::new());
    while let Some(word) = words.next() {
        let variable = word.split_once('=').map_or("", |(name, _)| name);
        if ["timeout", "gtimeout"].contains(&name(word).as_str()) {
            words.find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        } else if variable.contains("UPDATE") || CHOOSING_VARIABLES.contains(&variable) {
            is_one_off = true;
        } else if word != "time" && !variable.split('_').any(|it| DEBUGGING_VARIABLES.contains(&it))
        {
            kept.push(word.clone());
        }
    }
    (is_one_off, kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only(line: &str) -> Invocation {
        of_line(line, RepoPath::default()).into_iter().exactly_one().expect(line)
    }

    #[test]
    fn a_command_keeps_its_folder_variables_and_lasting_flags() {
        for (line, folder, lasting, is_whole) in [
            ("cd web && CI=1 pnpm test 2>&1 | tail", "web", "CI=1 pnpm test", true),
            ("timeout 60 uv run pytest -xq --tb short", "", "uv run pytest -q", true),
            (
                ".venv/bin/pytest --lf -p no:cacheprovider",
                "",
                ".venv/bin/pytest -p no:cacheprovider",
                false,
            ),
            ("pytest -q tests/test_a.py::test_b -k 'x or y'", "", "pytest -q", false),
            (
                "pytest --asyncio-mode auto -m 'not slow' tests/",
                "",
                "pytest --asyncio-mode auto -m 'not slow' tests/",
                true,
            ),
            ("pytest --no-header tests/test_a.py", "", "pytest --no-header", false),
            (
                "source .venv/bin/activate && cd api && pytest",
                "api",
                ". ../.venv/bin/activate && pytest",
                true,
            ),
            (
                "export A='b c'; RUST_LOG=debug cargo test -p x parse -- --nocapture",
                "",
                "A='b c' cargo test",
                false,
            ),
            (
                "PYTHONPATH=$PWD/src python3 -S -m pytest",
                "",
                "PYTHONPATH=$PWD/src python3 -S -m pytest",
                true,
            ),
            (
                "go test -tags=e2e ./cmd/x -run TestA -v -count=1",
                "",
                "go test -tags=e2e ./...",
                false,
            ),
            ("go test -race ./...", "", "go test -race ./...", true),
            ("npm run test:unit -- src/a.test.ts -t adds", "", "npm run test:unit", false),
            ("pnpm --filter web test", "", "pnpm --filter web test", true),
            ("mise run fmt && mise run test:ci", "", "mise run test:ci", true),
            (
                "python tests/runtests.py --settings=test_sqlite auth",
                "",
                "python tests/runtests.py --settings=test_sqlite",
                false,
            ),
            (
                "python3 -m unittest discover -v -s tests",
                "",
                "python3 -m unittest discover -s tests",
                true,
            ),
            ("./gradlew :app:test --tests CartTest", "", "./gradlew :app:test", false),
            ("INSTA_UPDATE=always cargo test", "", "cargo test", false),
            ("npx vitest run -u", "", "npx vitest run", false),
            (
                "set -a; source .env; set +a; pytest",
                "",
                "set -a && . ./.env && set +a && pytest",
                true,
            ),
            ("make test V=1 ARGS='-k a'", "", "make test V=1", false),
            ("PYTEST_ADDOPTS='-k a' pytest --junitxml=/tmp/a.xml", "", "pytest", false),
            ("npm test -- -u", "", "npm test", false),
            ("pytest --force-regen", "", "pytest", false),
            ("API_KEY=hunter2hunter2 pytest", "", "API_KEY=$API_KEY pytest", false),
            ("ruff check --fix .", "", "ruff check .", false),
        ] {
            let found = only(line);
            assert_eq!((&*found.form.folder, &*found.form.line), (folder, lasting), "{line}");
            assert_eq!((found.is_whole(), found.form.is_partial), (is_whole, false), "{line}");
        }
    }

    #[test]
    fn a_command_that_cannot_drop_its_files_is_partial() {
        for line in ["python3 -m unittest tests.test_a", "ruff check a.py", "gcc a.c", "go test"] {
            let form = only(line).form;
            assert_eq!((&*form.line, form.is_partial), (line, true));
        }
    }

    #[test]
    fn the_key_ignores_how_a_run_reports_and_keeps_how_it_starts() {
        let key = |line| only(line).form.key;
        assert_eq!(key("python3 -m pytest -q a/test_b.py | tail"), key("python3 -m pytest"));
        assert_ne!(key("python3 -S -m pytest"), key("python3 -m pytest"));
        assert_ne!(key("npm test"), key("pnpm test"));
    }

    #[test]
    fn nothing_is_learned_of_a_line_that_depends_on_more_than_it_shows() {
        for line in [
            "cd /other && pytest",
            "sudo pytest",
            "DB=$URL pytest",
            "make deploy test",
            "make build push",
            "pytest --collect-only",
            "make -n test",
            "ls",
        ] {
            assert!(of_line(line, RepoPath::default()).is_empty(), "{line}");
        }
    }

    #[test]
    fn a_check_guards_the_rest_of_its_line_only_through_and() {
        let guards = |line| {
            Vec::from_iter(of_line(line, RepoPath::default()).iter().map(|it| it.guards_the_rest))
        };
        assert_eq!(guards("make lint && make test | tail"), [true, true]);
        assert_eq!(guards("make lint | tail && make test"), [false, true]);
        assert_eq!(guards("make lint; make test"), [false, true]);
    }
}
