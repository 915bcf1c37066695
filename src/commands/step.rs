//! One program of a command line, classified by its words. Nothing is run.

use super::launchers::name;
use crate::base::words;

pub(super) const TEST_RUNNERS: &[&str] = &[
    "pytest",
    "py.test",
    "unittest",
    "tox",
    "nox",
    "jest",
    "vitest",
    "mocha",
    "ava",
    "rspec",
    "phpunit",
    "ctest",
    "bats",
    "gotestsum",
    "busted",
    "jasmine",
    "karma",
    "nose2",
    "paratest",
    "pest",
    "ptw",
    "pytest-watch",
];
/// Programs that test when one of their arguments says so.
pub(super) const BUILD_TOOLS: &[&str] = &[
    "cargo",
    "go",
    "npm",
    "pnpm",
    "yarn",
    "bun",
    "deno",
    "node",
    "make",
    "just",
    "task",
    "mise",
    "turbo",
    "nx",
    "poe",
    "mvn",
    "mvnw",
    "gradle",
    "gradlew",
    "dotnet",
    "swift",
    "mix",
    "rake",
    "rails",
    "bazel",
    "zig",
    "composer",
    "playwright",
    "manage.py",
    "artisan",
    "sbt",
    "mill",
    "dart",
    "flutter",
    "meson",
];

pub(super) const LINTERS: &[&str] = &[
    "ruff",
    "mypy",
    "pyright",
    "basedpyright",
    "ty",
    "flake8",
    "pylint",
    "eslint",
    "biome",
    "oxlint",
    "stylelint",
    "tsc",
    "vue-tsc",
    "svelte-check",
    "golangci-lint",
    "staticcheck",
    "rubocop",
    "phpstan",
    "psalm",
    "ktlint",
    "swiftlint",
    "clang-tidy",
    "luacheck",
    "shellcheck",
];
/// Programs that show or filter the output of others.
const VIEWERS: &[&str] = &[
    "tail", "head", "grep", "egrep", "fgrep", "rg", "tee", "less", "more", "cat", "bat", "sed",
    "awk", "cut", "sort", "uniq", "wc", "tr", "nl",
];
/// Flags of build tools whose next word is a value, and no target or subcommand.
const FLAGS_WITH_VALUES: &[&str] = &[
    "-C",
    "-f",
    "-p",
    "-P",
    "-pl",
    "-x",
    "-F",
    "--cwd",
    "--dir",
    "--directory",
    "--filter",
    "--import",
    "--loader",
    "--manifest-path",
    "--prefix",
    "--projects",
    "--require",
    "--test-reporter",
    "--tests",
    "--workspace",
];

/// Programs whose arguments name a script of the project's, which may run anything.
const SCRIPT_RUNNERS: &[&str] = &[
    "make", "just", "task", "mise", "turbo", "nx", "poe", "npm", "pnpm", "yarn", "bun", "tox",
    "nox", "rake", "docker",
];

/// The commands of git that change the work tree.
const CHANGE_FILES: &[&str] = &[
    "stash",
    "checkout",
    "switch",
    "restore",
    "reset",
    "revert",
    "apply",
    "pull",
    "merge",
    "rebase",
    "cherry-pick",
    "bisect",
];

/// One program of a command line, without the variables and launchers before it.
#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    /// Its file name; for `python -m x` or `sh x`, that of what they run.
    pub program: String,
    pub arguments: Vec<String>,
    /// Whether it is named by a path, as a project's own programs are.
    pub has_folder: bool,
    /// The folder that a launcher starts it in, as in `env -C api make`.
    pub started_in: Option<String>,
}

impl Step {
    pub(super) fn new(path: &str, arguments: &[String]) -> Self {
        Self {
            program: name(path),
            arguments: arguments.to_vec(),
            has_folder: path.contains('/'),
            started_in: None,
        }
    }

    /// Whether it shows or filters text, and does no work of its own.
    pub fn is_viewer(&self) -> bool {
        self.only_prints() || VIEWERS.contains(&self.program.as_str())
    }

    /// Whether it prints no more than its own arguments.
    pub(super) fn only_prints(&self) -> bool {
        ["echo", "printf", "true", ":", "clear"].contains(&self.program.as_str())
    }

    pub fn changes_files_with_git(&self) -> bool {
        let has = |words: &[&str]| self.arguments.iter().any(|it| words.contains(&it.as_str()));
        self.program == "git"
            && self.arguments.first().is_some_and(|it| CHANGE_FILES.contains(&it.as_str()))
            && !has(&["list", "show", "drop", "-b", "-c", "--staged", "--soft"])
    }

    /// Whether it only lists or compiles its tests, or prints what it would do.
    pub fn runs_no_test(&self) -> bool {
        let flags = "--collect-only --co --list -list --listTests --no-run --dry-run --setup-plan --fixtures";
        self.arguments.iter().any(|word| {
            words::is_in(flags, word)
                || (word == "-n" && ["make", "just"].contains(&self.program.as_str()))
        })
    }

    pub fn is_linter(&self) -> bool {
        LINTERS.contains(&self.program.as_str())
    }

    /// Whether it is a test runner, a build tool or a linter.
    pub fn is_known_tool(&self) -> bool {
        self.is_test() || self.is_build_tool() || self.is_linter()
    }

    pub fn is_build_tool(&self) -> bool {
        BUILD_TOOLS.contains(&self.program.as_str())
    }

    /// Whether it runs a script of the project's, which may run anything.
    pub fn runs_project_script(&self) -> bool {
        SCRIPT_RUNNERS.contains(&self.program.as_str())
            || [".sh", ".ps1", ".bat", ".cmd"].iter().any(|end| self.program.ends_with(end))
    }

    /// The program with its subcommand, if its first argument looks like one: `cargo clippy`.
    pub fn job(&self) -> (&str, &str) {
        let has_subcommands = self.is_build_tool() || self.program == "ruff";
        (
            &self.program,
            self.arguments.first().filter(|_| has_subcommands).map_or("", String::as_str),
        )
    }

    /// The folder that it changes to, by `cd` or by a flag such as `make -C`.
    pub fn moves_to(&self) -> Option<String> {
        if self.program == "cd" {
            return self.arguments.first().cloned();
        }
        if self.started_in.is_some() {
            return self.started_in.clone();
        }
        let words: Vec<&str> = self.arguments.iter().flat_map(|word| word.splitn(2, '=')).collect();
        words.windows(2).filter(|_| self.is_build_tool()).find_map(|pair| {
            match (pair[0], self.program.as_str()) {
                ("-C" | "--prefix" | "--dir" | "--cwd" | "--directory", _)
                | ("-p", "gradle" | "gradlew") => Some(pair[1].into()),
                ("--manifest-path", _) => Some(format!("{}/..", pair[1])),
                ("-f", "mvn" | "mvnw") => Some(pair[1].trim_end_matches("pom.xml").into()),
                _ => None,
            }
        })
    }

    /// Whether it tests, and names no other target, script or subcommand.
    pub(super) fn only_tests(&self) -> bool {
        let program = self.program.as_str();
        let operands = self.operands();
        let all_test = |besides: &[&str]| {
            let is_harmless =
                |word: &str| word.rsplit(':').next().is_some_and(|it| besides.contains(&it));
            operands.iter().all(|word| says_test(word) || is_harmless(word))
        };
        let is_plain = match (program, &operands[..]) {
            ("make", _) if self.arguments.iter().any(|it| it.starts_with("--eval")) => false,
            ("make" | "just" | "task" | "rake", _) => all_test(&["check"]),
            ("mvn" | "mvnw" | "gradle" | "gradlew", _) => all_test(&["clean", "compile", "check"]),
            ("tox" | "nox", _) => {
                let chosen = self.arguments.windows(2).filter(|it| it[0] == "-e" || it[0] == "-s");
                let mut names = chosen.flat_map(|pair| pair[1].split(','));
                names.all(|name| name.starts_with("py") || name.contains("test"))
            }
            ("node", _) => {
                let mut flags =
                    self.arguments.iter().take_while(|word| !operands.contains(&word.as_str()));
                flags.any(|flag| flag == "--test")
                    || operands.first().is_some_and(|it| says_test(it))
            }
            (
                "npm" | "pnpm" | "yarn" | "bun" | "composer" | "mise" | "turbo" | "nx",
                ["run" | "run-script" | "exec", job, ..],
            )
            | ("yarn", ["workspace", _, job, ..])
            | ("zig", ["build", job, ..])
            | ("deno", ["task", job, ..]) => says_test(job),
            (_, [job, ..]) if self.is_build_tool() => says_test(job) || *job == "t",
            _ => true,
        };
        self.is_test() && is_plain
    }

    /// A build tool's arguments before `--`, without flags, their values and settings.
    pub(super) fn operands(&self) -> Vec<&str> {
        let mut operands = Vec::new();
        let mut words = self.arguments.iter().map(String::as_str).take_while(|word| *word != "--");
        while let Some(word) = words.next() {
            if FLAGS_WITH_VALUES.contains(&word) {
                words.next();
            } else if !word.starts_with(|c: char| "-+".contains(c) || c.is_ascii_digit())
                && !word.contains('=')
            {
                operands.push(word);
            }
        }
        operands
    }

    pub fn is_test(&self) -> bool {
        let program = self.program.as_str();
        let installs = self.arguments.first().is_some_and(|first| {
            ["install", "add", "i", "remove", "new"].contains(&first.as_str())
        });
        let is_script = [".sh", ".py", ".js", ".ps1", ".bat", ".cmd"]
            .iter()
            .any(|end| program.ends_with(end))
            && program.split(|c: char| !c.is_alphabetic()).any(|word| {
                word.starts_with("test")
                    || ["runtest", "runtests", "unittest", "unittests", "selftest"].contains(&word)
            });
        let is_own_program = self.has_folder
            && program != "test"
            && program.split(['_', '-']).any(|word| ["test", "tests", "unittests"].contains(&word));
        let is_ruby_test = |file: &String| {
            let name = name(file);
            name.ends_with("_test.rb") || (name.starts_with("test_") && name.ends_with(".rb"))
        };
        TEST_RUNNERS.contains(&program)
            || is_script
            || is_own_program
            || (program == "ruby" && self.arguments.iter().any(is_ruby_test))
            || (self.is_build_tool() && !installs && self.arguments.iter().any(|it| says_test(it)))
            || (program == "make" && self.arguments == ["check"])
            || matches!(self.job(), ("cargo" | "npm" | "pnpm", "t"))
    }
}

pub(super) fn says_test(word: &str) -> bool {
    word.trim_start_matches('-').split(':').any(|part| part == "test" || part == "tests")
        || word.starts_with("test-")
        || ["nextest", "verify"].contains(&word)
        || TEST_RUNNERS.contains(&word)
}
