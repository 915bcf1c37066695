//! Making a project's test command run only some tests.

use itertools::Itertools;

use super::step::Step;
use super::test_command::TestCommand;
use super::{selection, shell};
use crate::base::{RepoPath, fs};
use crate::workspace::Context;

/// A test to run.
pub struct Chosen<'a> {
    pub path: &'a RepoPath,
    /// Its name, after those of the classes, modules or blocks that it is in.
    pub names: &'a [String],
    pub line: u32,
    /// Whether it is enough to select it by its name.
    pub has_exact_name: bool,
}

/// Some tests, as seen from the folder that their command runs in.
struct Choice<'a> {
    tests: &'a [Chosen<'a>],
    folder: RepoPath,
}

/// `None` for a runner that is not known to take a choice of tests.
pub fn to_tests(context: &Context, usual: &TestCommand, tests: &[Chosen]) -> Option<TestCommand> {
    let step = shell::steps(&usual.command).pop()?;
    let choice = Choice { tests, folder: RepoPath::new(&usual.folder)? };
    if !tests.iter().all(|test| test.path.is_in(&choice.folder)) {
        return None;
    }
    let has = |word: &str| step.arguments.iter().any(|it| it == word);
    let dashes = || (!has("--")).then(|| "--".to_owned());
    let mut start = choice.without_folders(&usual.command, &step);
    let words: Vec<String> = match step.program.as_str() {
        "pytest" | "py.test" => {
            choice.each(|it| format!("{}::{}", choice.path(it), it.names.join("::")))
        }
        "unittest" if has("discover") => {
            repeated("-k", choice.each(|it| format!("*.{}", it.names.join("."))))
        }
        "unittest" | "manage.py" => choice.each(|it| dotted(&choice.path(it), it)),
        "runtests.py" => choice.each(|it| dotted(choice.path(it).trim_start_matches("tests/"), it)),
        "cargo" if has("nextest") => choice.each(|it| it.names.join("::")),
        "cargo" => dashes().into_iter().chain(choice.each(|it| it.names.join("::"))).collect(),
        "go" => {
            start = start.replace(" ./...", "");
            let packages = choice
                .each(|it| format!("./{}", choice.path(it).rsplit_once('/').map_or("", |it| it.0)));
            let filter = choice.pattern().map(|it| ["-run".into(), format!("^({it})$")]);
            packages.into_iter().chain(filter.into_iter().flatten()).collect()
        }
        "mvn" | "mvnw" => {
            let names = choice.each(|it| format!("{}#{}", it.owners().join("$"), it.name()));
            vec![
                format!("-Dtest={}", names.join(",")),
                "-Dsurefire.failIfNoSpecifiedTests=false".into(),
            ]
        }
        "gradle" | "gradlew" => repeated(
            "--tests",
            choice.each(|it| format!("*{}.{}", it.owners().join("$"), it.name())),
        ),
        "dotnet" => {
            let last_two = |it: &Chosen| it.names[it.names.len().saturating_sub(2)..].join(".");
            vec![
                "--filter".into(),
                choice.each(|it| format!("FullyQualifiedName~{}", last_two(it))).join("|"),
            ]
        }
        "rspec" | "mix" => choice.each(|it| format!("{}:{}", choice.path(it), it.line)),
        "phpunit" => vec![
            "--filter".into(),
            format!("/({})\\b/", choice.each(|it| escaped(&it.names.join("::"))).join("|")),
        ],
        "swift" => repeated("--filter", choice.each(|it| escaped(&it.names.join("/")))),
        "dart" | "flutter" => choice.files_with("--name"),
        "busted" => choice.each(|it| choice.path(it)),
        "npm" | "pnpm" | "yarn" | "bun" if step.runs_project_script() => {
            let words = choice.for_javascript(&script(context, &choice.folder, &step)?)?;
            dashes().filter(|_| step.program == "npm").into_iter().chain(words).collect()
        }
        _ => choice.for_javascript(&step)?,
    };
    let words = shlex::try_join(words.iter().map(String::as_str)).ok()?;
    Some(TestCommand { command: format!("{start} {words}"), ..usual.clone() })
}

impl Chosen<'_> {
    fn name(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    fn owners(&self) -> &[String] {
        &self.names[..self.names.len().saturating_sub(1)]
    }
}

impl Choice<'_> {
    fn each(&self, word: impl Fn(&Chosen) -> String) -> Vec<String> {
        self.tests.iter().map(word).unique().collect()
    }

    /// A command without the folders that it names and that hold the tests, since it would run all
    /// of those too.
    fn without_folders(&self, command: &str, step: &Step) -> String {
        let holds_tests = |word: &str| {
            self.folder
                .join(word)
                .is_some_and(|folder| self.tests.iter().any(|it| it.path.is_in(&folder)))
        };
        let before = std::iter::once("").chain(step.arguments.iter().map(String::as_str));
        let is_operand = |before: &str| {
            !before.starts_with('-')
                || !(selection::is_setting(before) || step.program == "unittest")
        };
        let folders = before
            .zip(&step.arguments)
            .filter(|(before, word)| is_operand(before) && holds_tests(word));
        let without =
            |line: String, (_, word): (_, &String)| match line.rsplit_once(&format!(" {word} ")) {
                Some((start, end)) => format!("{start} {end}"),
                None => line,
            };
        folders.fold(format!("{command} "), without).trim_end().into()
    }

    /// A name that starts with a dash must not be read as a flag.
    fn path(&self, test: &Chosen) -> String {
        let path = test.path[self.folder.len()..].trim_start_matches('/');
        if path.starts_with('-') { format!("./{path}") } else { path.into() }
    }

    /// A regular expression for the tests' own names. `None` if that might leave one out.
    fn pattern(&self) -> Option<String> {
        let is_template =
            |test: &Chosen| !test.has_exact_name || test.name().contains(['%', '$', '\\', '…']);
        (!self.tests.iter().any(is_template)).then(|| self.each(|it| escaped(it.name())).join("|"))
    }

    fn files_with(&self, flag: &str) -> Vec<String> {
        let filter = self.pattern().map(|pattern| format!("{flag}={pattern}"));
        filter.into_iter().chain(self.each(|it| self.path(it))).collect()
    }

    fn for_javascript(&self, runner: &Step) -> Option<Vec<String>> {
        let is_test_mode = runner.arguments.iter().any(|it| it == "--test" || it == "test");
        // Jest would read a path such as `app/[id]/a.test.js` as a regular expression.
        let by_path = (runner.program == "jest").then(|| "--runTestsByPath".to_owned());
        let files = self.files_with(match runner.program.as_str() {
            "jest" | "vitest" => "--testNamePattern",
            "mocha" => "--grep",
            "playwright" if is_test_mode => "--grep",
            // Node ignores a flag that follows a path.
            "node" | "bun"
                if is_test_mode
                    && runner.operands().len() <= usize::from(runner.program == "bun") =>
            {
                "--test-name-pattern"
            }
            _ => return None,
        });
        Some(by_path.into_iter().chain(files).collect())
    }
}

/// The last step of the script that a package manager runs, which is given any further arguments.
fn script(context: &Context, folder: &RepoPath, step: &Step) -> Option<Step> {
    let text = fs::read_text(&context.on_disk(&folder.child("package.json"))?)?;
    let manifest: serde_json::Value = serde_json::from_str(&text).ok()?;
    let name = step.operands().into_iter().find(|word| *word != "run")?;
    shell::steps(manifest["scripts"][name].as_str()?).pop()
}

fn dotted(path: &str, test: &Chosen) -> String {
    format!("{}.{}", path.trim_end_matches(".py").replace('/', "."), test.names.join("."))
}

fn repeated(flag: &str, values: Vec<String>) -> Vec<String> {
    values.into_iter().flat_map(|value| [flag.to_owned(), value]).collect()
}

/// Only the signs that every runner's regular expressions allow to be escaped.
fn escaped(name: &str) -> String {
    let escape = |c: char| ".^$*+?()[]{}|/\\".contains(c).then_some('\\').into_iter().chain([c]);
    name.chars().flat_map(escape).collect()
}
