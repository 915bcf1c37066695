//! One test, build or lint of a command line, in the form in which it is worth running again: with
//! its folder, variables and lasting flags, and without pipes, one-off flags and the choice of tests.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::launchers::name;
use super::pipeline::{Operator, Part};
use super::run::Run;
use super::step::{Step, says_test};
use super::{identity, selection};
use crate::base::RepoPath;

/// Flags that serve one look at a failure. A pass with them would be a pass without.
const DEBUGGING_FLAGS: &str = "--verbose --exitfirst --failfast -failfast --fail-fast --bail --pdb --nocapture \
    --no-capture --show-output --showlocals --full-trace --ff --failed-first --nf --new-first --stacktrace --debug \
    --no-fail-fast --tb= --maxfail= --durations= --capture= --log-cli-level= --verbosity= -count=";
/// Flags with which a run depends on an earlier one, changes files, or does not end.
const ONE_OFF_FLAGS: &str = "--lf --last-failed --sw --stepwise --only-failures --next-failure --onlyFailures \
    --onlyChanged --changed --rerun-failed --update --updateSnapshot --update-snapshots --snapshot-update -update \
    --watch --watchAll --fix --unsafe-fixes --write --deselect=";
/// Flags that choose tests. A `=` marks one that takes a value, joined to it or as the next word.
const CHOOSING_FLAGS: &str = "-k= -run= -skip= -Dtest= --tests= --grep= --testNamePattern= --test-name-pattern= \
    --testPathPattern= --testPathPatterns= --example= --gtest_filter= --exact";
const DEBUGGING_VARIABLES: &[&str] = &["DEBUG", "LOG", "BACKTRACE", "VERBOSE"];
/// Operands that stand for all the tests.
const ALL_TESTS: &[&str] = &[".", "./...", "test", "tests", "spec", "src"];
/// The operands of these programs are jobs of the project's, and choose no tests.
const JOB_RUNNERS: &[&str] = &[
    "make", "just", "task", "rake", "tox", "nox", "mvn", "mvnw", "gradle", "gradlew", "nx", "turbo",
];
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
    /// The files that start it, as the line names them: a program's path, or a script that it sources.
    pub needs: Vec<String>,
    /// Whether `line` still names some files or tests, and so does not cover its project.
    pub is_partial: bool,
}

impl Form {
    pub fn line_at_root(&self) -> String {
        match self.folder.is_empty() {
            true => self.line.clone(),
            false => format!("cd {} && {}", quoted(&self.folder), self.line),
        }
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
    /// Each script that was sourced, with the folder in which that was done.
    sourced: Vec<(RepoPath, String)>,
    /// Such as `nvm use 22`.
    activations: Vec<String>,
    variables: Vec<String>,
    has_other_work: bool,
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
                setting.sourced.push((setting.folder.clone(), script.clone()))
            }
            ("conda" | "mamba" | "nvm", [verb, ..]) if verb == "activate" || verb == "use" => {
                setting.activations.push(part.text.clone())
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
        || (purpose == Purpose::Test && !step.only_tests())
    {
        return None;
    }

    let up = |from: &RepoPath, script: &String| match from.join(script) {
        Some(path) if *from != setting.folder && !script.starts_with(['/', '~', '$']) => {
            let depth = setting.folder.split('/').filter(|name| !name.is_empty()).count();
            format!("{}{path}", "../".repeat(depth))
        }
        _ => script.clone(),
    };
    let sourced = setting.sourced.iter().map(|(from, script)| up(from, script)).collect_vec();
    let set_up = sourced.iter().map(|script| format!(". {}", quoted(script)));
    let set_up = set_up.chain(setting.activations.iter().cloned()).collect_vec();
    let line = |arguments: &[String]| {
        let command = start.iter().chain(arguments).map(|word| quoted(word)).join(" ");
        set_up.iter().cloned().chain([command]).join(" && ")
    };
    let lasting = Step { arguments: arguments.lasting.clone(), ..step.clone() };
    let is_program = |word: &&String| word.contains('/') && !word.contains('=');
    let project = step.moves_to().and_then(|to| setting.folder.join(&to));
    Some(Invocation {
        form: Form {
            purpose,
            folder: setting.folder.clone(),
            project: project.unwrap_or_else(|| setting.folder.clone()),
            line: line(&arguments.lasting),
            key: line(&identity::arguments(&lasting)),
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
/// set if one of them updates snapshots.
fn lasting_start<'a>(mut words: impl Iterator<Item = &'a String>) -> (bool, Vec<String>) {
    let (mut is_one_off, mut kept) = (false, Vec::new());
    while let Some(word) = words.next() {
        let variable = word.split_once('=').map_or("", |(name, _)| name);
        if ["timeout", "gtimeout"].contains(&name(word)) {
            words.find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        } else if variable.contains("UPDATE") {
            is_one_off = true;
        } else if word != "time" && !variable.split('_').any(|it| DEBUGGING_VARIABLES.contains(&it))
        {
            kept.push(word.clone());
        }
    }
    (is_one_off, kept)
}

/// A step's arguments, sorted by how long they matter.
#[derive(Default)]
struct Arguments {
    lasting: Vec<String>,
    /// Those, and the choice of tests, in their order.
    with_choice: Vec<String>,
    choice: Vec<String>,
    is_one_off: bool,
    is_partial: bool,
}

impl Arguments {
    fn sort(step: &Step, purpose: Purpose) -> Self {
        let program = step.program.as_str();
        let mut sorted = Self::default();
        // The words up to a build tool's job, such as `run test`, say what it does.
        let mut is_past_job = !step.is_build_tool() || program == "node";
        let mut has_operand = false;
        let mut words = step.arguments.iter().peekable();
        while let Some(word) = words.next() {
            let own = choosing_flags(program, is_past_job);
            let mut take = |list: &str| {
                let takes_next = list.split_whitespace().find_map(|flag| matches(flag, word))?;
                let value = words.next_if(|_| takes_next);
                Some([word].into_iter().chain(value).cloned().collect_vec())
            };
            let updates = word == "-u" && ["jest", "vitest"].contains(&program);
            if take(ONE_OFF_FLAGS).is_some() || updates {
                sorted.is_one_off = true;
            } else if take(DEBUGGING_FLAGS).is_some() {
            } else if purpose == Purpose::Test
                && let Some(chosen) = take(CHOOSING_FLAGS).or_else(|| take(own))
            {
                sorted.choose(&chosen);
            } else if word.starts_with('-') {
                let kept = without_debugging_letters(program, word);
                let is_switch = word == "--" || kept.as_ref() != Some(word) || word == "-q";
                let is_value = |next: &&String| {
                    !is_switch
                        && !word.contains('=')
                        && !next.starts_with('-')
                        && (is_past_job || !says_test(next))
                        && (selection::is_setting(word) || names_no_test(word, next))
                };
                kept.iter().chain(words.next_if(is_value)).for_each(|word| sorted.keep(word));
                is_past_job |= word == "--";
            } else if !is_past_job || selection::SUBCOMMANDS.contains(&word.as_str()) {
                sorted.keep(word);
                is_past_job |= !JOB_RUNNERS.contains(&program)
                    && (says_test(word) || purpose != Purpose::Test);
            } else if ALL_TESTS.contains(&word.trim_end_matches('/')) || program_keeps(step, word) {
                sorted.keep(word);
                has_operand = true;
            } else if purpose == Purpose::Test && program != "unittest" {
                sorted.choose(std::slice::from_ref(word));
            } else {
                sorted.keep(word);
                sorted.is_partial |= purpose == Purpose::Test || word.contains(['/', '.']);
            }
        }
        for list in [&mut sorted.lasting, &mut sorted.with_choice] {
            list.pop_if(|last| last == "--");
        }
        // With no package, Go tests only the one in its folder.
        if program == "go" && purpose == Purpose::Test && !has_operand {
            sorted.is_partial = sorted.choice.is_empty();
            sorted.lasting.extend((!sorted.is_partial).then(|| "./...".into()));
        }
        sorted
    }

    fn keep(&mut self, word: &str) {
        self.lasting.push(word.into());
        self.with_choice.push(word.into());
    }

    fn choose(&mut self, words: &[String]) {
        self.choice.extend_from_slice(words);
        self.with_choice.extend_from_slice(words);
    }
}

/// The flags that choose tests for this program alone.
fn choosing_flags(program: &str, is_past_job: bool) -> &'static str {
    match program {
        "cargo" => "-p= --package= --test= --bin= --lib --doc -E=",
        "jest" | "vitest" | "mocha" | "playwright" => "-t= -g=",
        "npm" | "pnpm" | "yarn" | "bun" if is_past_job => "-t= -g=",
        "rspec" => "-e=",
        "ctest" => "-R=",
        "phpunit" | "dotnet" | "swift" => "--filter=",
        _ => "",
    }
}

/// `Some` if `word` is the listed flag, and then whether its value is the next word.
fn matches(listed: &str, word: &str) -> Option<bool> {
    match listed.strip_suffix('=') {
        Some(flag) if word == flag => Some(true),
        Some(_) => word.starts_with(listed).then_some(false),
        None => {
            (word.split('=').next() == Some(listed) && !word.ends_with("=false")).then_some(false)
        }
    }
}

/// The script that `node` runs, and the root of a build, are no choice of tests.
fn program_keeps(step: &Step, word: &str) -> bool {
    (step.program == "node" && !step.arguments.iter().any(|it| it == "--test"))
        || [".sln", "proj"].iter().any(|end| word.ends_with(end))
}

/// Whether the word after a flag that may take a value is that value, and not a test.
fn names_no_test(flag: &str, word: &str) -> bool {
    let is_place = word.contains("::")
        || word.starts_with("./")
        || (word.contains(['/', '.']) && (word.contains("test") || word.contains("spec")));
    !is_place || ["-s", "-t", "--settings", "--ds", "--ignore", "--exclude"].contains(&flag)
}

fn without_debugging_letters(program: &str, word: &str) -> Option<String> {
    let (debugging, others) = match program {
        "pytest" | "py.test" => ("xvsl", "q"),
        "unittest" => ("vf", "bq"),
        "go" | "cargo" => ("v", ""),
        _ => ("", ""),
    };
    identity::without_letters(word, debugging, others)
}

/// Quotes a word for a shell. `$HOME`, `~` and patterns of files keep their meaning.
fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:=,@%+~*".contains(c);
    let expands = word.contains('$') && word.chars().all(|c| is_plain(c) || "${}".contains(c));
    match word.split_once('=') {
        _ if !word.is_empty() && (expands || word.chars().all(is_plain)) => word.into(),
        Some((name, value)) if name.chars().all(is_plain) => format!("{name}={}", quoted(value)),
        _ => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only(line: &str) -> Invocation {
        of_line(line, RepoPath::default()).into_iter().exactly_one().ok().expect(line)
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
        for line in
            ["cd /other && pytest", "sudo pytest", "DB=$URL pytest", "make deploy test", "ls"]
        {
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
