//! Which tests or files a command line picks.

use itertools::Itertools;

use super::identity;
use super::run::Run;
use super::shell::Step;
use crate::base::{RepoPath, words};
use crate::projects;
use crate::store::FailureDetails;
use crate::workspace::Context;

/// Flags that choose tests by something other than their place.
const FILTERS: &[&str] = &[
    "-k",
    "-m",
    "-t",
    "-g",
    "-run",
    "-skip",
    "-short",
    "-tags",
    "-Dtest",
    "-DskipTests",
    "-Dgroups",
    "--tests",
    "--tag",
    "--deselect",
    "--ignore",
    "--exclude",
    "--lf",
    "--last-failed",
    "--skip",
    "--grep",
    "--testNamePattern",
    "--testPath",
    "--test-name-pattern",
    "--test-skip-pattern",
    "--test-only",
    "--only",
    "--changed",
    "--shard",
    "--lib",
    "--bin",
    "--doc",
    "--no-run",
    "--co",
    "--collect-only",
    "--list",
    "-list",
    "--select",
    "--help",
    "--version",
];
/// Those of them whose value is a part of the names of the tests to run.
const NAME_FILTERS: &[&str] = &["-k", "-t", "-run", "--testNamePattern", "--test-name-pattern"];
pub(super) const SUBCOMMANDS: &[&str] = &[
    "test", "run", "discover", "check", "build", "vet", "clippy", "nextest", "clean", "verify",
    "compile", "watch",
];
/// The programs whose filters are all in `FILTERS`. Any flag of another may be one.
const KNOWN_PROGRAMS: &[&str] = &[
    "pytest",
    "py.test",
    "unittest",
    "runtests.py",
    "manage.py",
    "jest",
    "vitest",
    "node",
    "cargo",
    "go",
    "mvn",
    "mvnw",
    "gradle",
    "gradlew",
    "npm",
    "pnpm",
    "yarn",
    "make",
    "tox",
    "nox",
    "ruff",
    "mypy",
    "eslint",
    "tsc",
];
/// The starts of flags that leave no test out, whichever program has them.
const OTHER_FLAGS: &[&str] = &[
    "-v",
    "-I",
    "-j",
    "--watch",
    "--logger",
    "--no-build",
    "--no-restore",
    "--format",
    "--seed",
    "--output-on-failure",
    "--test-dir",
    "--log-junit",
    "--workers",
    "--retries",
    "--parallel",
    "--coverage",
];

/// Whether a command selects a test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Picks {
    Yes,
    No,
    Unknown,
}

/// Whether a flag narrows the tests, as `-k` does.
pub fn has_filter(step: &Step) -> bool {
    step.arguments.iter().any(|word| is_filter(word)) || has_unknown_flag(step)
}

/// Whether it has no argument that could choose among its tests.
pub fn selects_all(step: &Step) -> bool {
    identity::arguments(step).iter().all(|word| SUBCOMMANDS.contains(&word.as_str()))
}

fn has_unknown_flag(step: &Step) -> bool {
    let is_unknown = |word: &String| {
        word.starts_with('-') && word != "--" && !OTHER_FLAGS.iter().any(|it| word.starts_with(it))
    };
    !KNOWN_PROGRAMS.contains(&step.program.as_str())
        && identity::arguments(step).iter().any(is_unknown)
}

fn is_filter(word: &str) -> bool {
    FILTERS.iter().any(|flag| {
        word.starts_with(flag)
            && (flag.len() > 4
                || *flag == "-k"
                || !word[flag.len()..].starts_with(char::is_alphabetic))
    })
}

/// Whether any of a step's filters may leave a test out. Only a plain name is understood, or
/// several such joined by "or".
fn may_filter_out(step: &Step, file: &RepoPath, details: &FailureDetails) -> bool {
    let title = details.scope.iter().chain([&details.name]).join(" ");
    let is_in_title = |pattern: &str| {
        let name = pattern.trim_start_matches('^').trim_end_matches('$');
        let is_plain = !name.is_empty() && name.chars().all(|c| words::is_name_char(c) || c == ' ');
        match step.program.as_str() {
            _ if !is_plain => false,
            _ if name != pattern => name == details.name && step.program == "go",
            "pytest" => !name.contains(' ') && name != "not" && details.name.contains(name),
            "go" | "unittest" => details.name.contains(name),
            _ => title.contains(name),
        }
    };
    let separator = if step.program == "pytest" { " or " } else { "|" };
    let leaves_out = |(at, word): (usize, &String)| {
        let next = step.arguments.get(at + 1).map(String::as_str);
        let (flag, value) =
            word.split_once('=').map_or((word.as_str(), next), |(flag, it)| (flag, Some(it)));
        match flag {
            "--lib" if step.program == "cargo" => {
                !file.split('/').any(|part| part == "src") || details.case == "(doc)"
            }
            _ if NAME_FILTERS.contains(&flag) => !value
                .is_some_and(|it| !it.contains(['(', '/']) && it.split(separator).any(is_in_title)),
            _ => is_filter(word),
        }
    };
    step.arguments.iter().enumerate().any(leaves_out) || has_unknown_flag(step)
}

/// Whether a flag ends the run at a failure, which not every runner says in its output.
pub fn stops_at_failure(step: &Step) -> bool {
    let flags = [
        "--exitfirst",
        "--maxfail",
        "--stepwise",
        "--failfast",
        "-failfast",
        "--fail-fast",
        "--bail",
        "--stop-on-",
        "--abort",
        "--max-failures",
        "--next-failure",
    ];
    let has_letter = |word: &str, letter: char, others: &str| {
        let letters = word.strip_prefix('-').unwrap_or_default();
        letters.contains(letter) && letters.chars().all(|c| c == letter || others.contains(c))
    };
    step.arguments.iter().any(|word| {
        flags.iter().any(|flag| word.starts_with(flag))
            || (step.program == "pytest" && has_letter(word, 'x', "qvsl"))
            || (step.program == "unittest" && has_letter(word, 'f', "qvbc"))
    })
}

/// Whether a runner is one for the language of a test's file.
pub fn runs_language(step: &Step, file: &RepoPath) -> bool {
    extensions_of(step).contains(&file.extension())
}

/// Those of the files whose tests a runner runs. There are none for an unknown one.
pub(super) fn extensions_of(step: &Step) -> &'static [&'static str] {
    match step.program.as_str() {
        "pytest" | "py.test" | "unittest" => &["py"],
        "jest" | "vitest" | "mocha" => &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"],
        "mvn" | "mvnw" | "gradle" | "gradlew" => &["java", "kt", "scala"],
        "cargo" => &["rs"],
        "go" => &["go"],
        "dotnet" => &["cs"],
        "rspec" => &["rb"],
        "phpunit" => &["php"],
        _ => &[],
    }
}

/// Whether cargo is told to run one test binary, so that its tally is that of the run.
pub fn has_one_cargo_target(step: &Step) -> bool {
    let count = |flags: &[&str]| {
        let names = step.arguments.iter().filter_map(|word| word.split('=').next());
        names.filter(|name| flags.contains(name)).count()
    };
    let wider = ["--workspace", "--all", "--tests", "--bins", "--all-targets", "--no-fail-fast"];
    step.program == "cargo" && count(&["--test", "--lib", "--bin"]) == 1 && count(&wider) == 0
}

/// Whether a run selects a file, and the test in it if `details` names one.
pub fn picks(context: &Context, run: &Run, file: &RepoPath, details: &FailureDetails) -> Picks {
    let place = run.place();
    let owner = projects::containing(context, file);
    let Some(step) = run.main_step() else { return Picks::Unknown };
    let mut selectors = Vec::new();
    let mut packages = Vec::new();
    let mut before = "";
    for word in step.arguments.iter().take_while(|word| !word.contains('>')) {
        let looks_like_a_place = word.contains(['/', '.'])
            || place.join(word).and_then(|p| context.on_disk(&p)).is_some();
        let is_value =
            before.starts_with('-') && !["-s", "--", "-q", "-v", "-x", "--test"].contains(&before);
        match word.as_str() {
            _ if step.program == "cargo" && ["-p", "--package"].contains(&before) => {
                packages.push(word)
            }
            word if word.starts_with('-') || SUBCOMMANDS.contains(&word) => {}
            _ if is_value && (!looks_like_a_place || is_setting(before)) => {}
            word => selectors.push(word),
        }
        before = word;
    }
    let manifests = || projects::manifests(context, &owner);
    if !packages.is_empty()
        && !packages.iter().any(|name| manifests().contains(&format!("name = \"{name}\"")))
    {
        return Picks::No;
    }
    let is_script = step.runs_project_script();
    let selected =
        selectors.iter().any(|selector| selects(selector, &place, file, details, &step.program));
    let names_a_place = |selector: &&str| {
        place.join(path_of(selector)).and_then(|path| context.on_disk(&path)).is_some()
    };
    if selected {
        return if may_filter_out(step, file, details) { Picks::Unknown } else { Picks::Yes };
    }
    let is_same_project = || projects::containing(context, &place) == owner;
    // Cargo and a project's scripts reach the whole project from any folder in it.
    let reaches_project = step.program == "cargo" || is_script;
    if !file.is_in(&place) && (!is_same_project() || !reaches_project) {
        return Picks::No;
    }
    if !is_script && selectors.iter().any(names_a_place) {
        return Picks::No;
    }
    if is_script || may_filter_out(step, file, details) || !selectors.is_empty() {
        return Picks::Unknown;
    }
    if step.program == "go" && file.folder() != &*place {
        return Picks::No;
    }
    if is_same_project() { Picks::Yes } else { Picks::Unknown }
}

/// Whether a flag's value is a file of settings or a report, and no choice of tests.
pub(super) fn is_setting(flag: &str) -> bool {
    ["config", "manifest", "junit", "report", "output", "cov", "prefix", "dir"]
        .iter()
        .any(|word| flag.contains(word))
        || ["-c", "-C", "-o", "-f", "-p"].contains(&flag)
}

fn path_of(selector: &str) -> &str {
    // A project of .NET stands for its folder.
    if selector.ends_with("proj") || selector.ends_with(".sln") {
        return selector.rsplit_once('/').map_or(".", |(folder, _)| folder);
    }
    selector.split("::").next().unwrap_or_default().trim_end_matches("...")
}

/// Reads a selector as a path, with `::` and names after it, or as a dotted name.
fn selects(
    selector: &str,
    place: &RepoPath,
    file: &RepoPath,
    details: &FailureDetails,
    program: &str,
) -> bool {
    let own = format!("{}{}", details.name, details.case);
    let is_ours = |name: &str| {
        name == details.name
            || name == own
            || details.test_symbol.split('.').any(|part| part == name)
    };
    if let Some(path) = place.join(path_of(selector)).filter(|path| file.is_in(path)) {
        let one_package = program == "go" && !selector.ends_with("...");
        return selector.split("::").skip(1).all(is_ours)
            && (!one_package || file.folder() == &*path);
    }
    let module = file.strip_suffix(".py").unwrap_or("").replace('/', ".");
    let dotted = format!(".{module}.{}.", details.test_symbol);
    !module.is_empty() && file.is_in(place) && dotted.contains(&format!(".{selector}."))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::shell;

    #[test]
    fn a_filter_that_plainly_names_a_test_keeps_it() {
        let keeps = |line: &str, name: &str| {
            let details = FailureDetails {
                name: name.into(),
                scope: vec!["money".into()],
                ..Default::default()
            };
            !may_filter_out(&shell::steps(line)[0], &RepoPath::new("src/a.rs").unwrap(), &details)
        };
        assert!(
            keeps("pytest -q -k sign", "test_sign") && keeps("pytest -k 'x or sign'", "test_sign")
        );
        assert!(
            keeps("go test -run ^TestHalf$ .", "TestHalf")
                && keeps("vitest run -t money", "rounds")
        );
        assert!(keeps("cargo test --lib", "rounds"));
        for line in [
            "pytest -k total",
            "pytest -k 'sign and not neg'",
            "pytest -k sign -m slow",
            "go test -run sign/x",
        ] {
            assert!(!keeps(line, "test_sign"), "{line}");
        }
    }
}
