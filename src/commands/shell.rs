//! Splitting a command line into the programs that it runs, and classifying them by their words.
//! Nothing is run.

/// Programs that only start the program after them.
const LAUNCHERS: &[&str] = &[
    "env", "time", "nice", "sudo", "timeout", "npx", "bunx", "uvx", "xvfb-run", "exec", "command",
    "if", "then", "else", "do", "{", "!",
];
/// Programs whose `run` or `exec` starts the program after it.
const ENVIRONMENTS: &[&str] =
    &["uv", "poetry", "pipenv", "pdm", "hatch", "bundle", "conda", "coverage"];
const TEST_RUNNERS: &[&str] = &[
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
];
/// Programs that test when one of their arguments says so.
const BUILD_TOOLS: &[&str] = &[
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
];

const LINTERS: &[&str] = &["ruff", "mypy", "eslint", "tsc", "golangci-lint"];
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
const SCRIPT_RUNNERS: &[&str] =
    &["make", "just", "task", "npm", "pnpm", "yarn", "bun", "tox", "nox", "rake", "docker"];

/// One program of a command line, without the variables and launchers before it.
#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    /// Its file name; for `python -m x` or `sh x`, that of what they run.
    pub program: String,
    pub arguments: Vec<String>,
}

/// The programs that a line runs, in order. A word inside quotes is never taken for one.
pub fn steps(line: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    for part in split_at_operators(&without_heredocs(line)) {
        let words = words(part);
        let words = without_launchers(&words);
        if let Some(script) = inline_script(words) {
            steps.extend(self::steps(script));
        } else if let [program, arguments @ ..] = words {
            steps.push(Step::new(program, arguments));
        }
    }
    steps
}

/// Whether a line only shows what is there. What it prints is then no evidence, even if it is an old log.
pub fn only_looks(line: &str) -> bool {
    let viewers =
        "cd pwd ls tree find fd cat head tail sed nl less bat wc grep rg echo sort uniq diff which";
    steps(line).iter().all(|step| match step.program.as_str() {
        "git" => step.arguments.first().is_some_and(|job| {
            ["status", "log", "diff", "show", "blame", "grep"].contains(&job.as_str())
        }),
        program => viewers.split(' ').any(|viewer| viewer == program),
    })
}

/// The first words of the aictx commands in a line, such as `finalize`, and those of their flags' values.
pub fn aictx_words(line: &str) -> Vec<String> {
    let ours = line
        .contains("aictx")
        .then(|| steps(line))
        .into_iter()
        .flatten()
        .filter(|step| step.program == "aictx");
    ours.flat_map(|step| step.arguments.into_iter().filter(|word| !word.starts_with('-')).take(2))
        .collect()
}

/// Whether a line's output is that of aictx: records, or a run that it has already recorded.
pub fn is_ours(line: &str) -> bool {
    let words = aictx_words(line);
    let also_checks = || steps(line).iter().any(|step| step.is_test() || step.is_build_tool());
    !words.is_empty()
        && (words.iter().any(|word| word == "run" || word == "observe") || !also_checks())
}

/// Whether a line runs tests and does nothing else, so that it is safe to offer again.
pub fn only_tests(line: &str) -> bool {
    let steps = steps(line);
    !line.replace("2>&1", "").contains('>')
        && !has_hidden_effects(line)
        && steps.iter().any(Step::is_test)
        && steps.iter().all(|step| step.only_tests() || step.program == "cd")
}

/// Whether a line does more than its steps show: it substitutes a command, or runs as another user.
pub(super) fn has_hidden_effects(line: &str) -> bool {
    let mut words = line.split(|c: char| c.is_whitespace() || ";|&('\"".contains(c));
    ["`", "$(", "<(", ">("].iter().any(|opening| line.contains(opening))
        || words.any(|word| name(word) == "sudo")
}

impl Step {
    pub(super) fn new(path: &str, arguments: &[String]) -> Self {
        Self { program: name(path).into(), arguments: arguments.to_vec() }
    }

    /// Whether it shows or filters text, and does no work of its own.
    pub fn is_viewer(&self) -> bool {
        self.only_prints() || VIEWERS.contains(&self.program.as_str())
    }

    /// Whether it prints no more than its own arguments.
    pub(super) fn only_prints(&self) -> bool {
        ["echo", "printf", "true", ":", "clear"].contains(&self.program.as_str())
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
        SCRIPT_RUNNERS.contains(&self.program.as_str()) || self.program.ends_with(".sh")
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

    /// Whether what it does cannot be undone.
    pub fn is_destructive(&self) -> bool {
        let has = |words: &[&str]| self.arguments.iter().any(|word| words.contains(&word.as_str()));
        let has_flag = |letters: &[char]| {
            self.arguments.iter().any(|word| {
                word.starts_with('-') && !word.starts_with("--") && word.contains(letters)
            })
        };
        let forces = has_flag(&['f']) || has(&["--force"]);
        match self.program.as_str() {
            "rm" => forces || has_flag(&['r', 'R']) || has(&["--recursive"]),
            "xargs" => has(&["rm", "shred"]),
            "git" => {
                has(&["reset"]) && has(&["--hard"])
                    || has(&["clean", "push", "checkout"]) && forces
                    || has(&["branch"])
                        && (has_flag(&['D']) || forces && (has_flag(&['d']) || has(&["--delete"])))
                    || has(&["push"]) && self.arguments.iter().any(|word| word.starts_with('+'))
                    || has(&["stash"]) && has(&["drop", "clear"])
                    || has(&["checkout"]) && has(&["--", "."])
                    || has(&["restore"])
                        && (!has(&["--staged", "-S"]) || has(&["--worktree"]) || has_flag(&['W']))
            }
            "find" => has(&["-delete"]) || has(&["-exec"]) && has(&["rm"]),
            "psql" | "mysql" | "sqlite3" => self.arguments.iter().any(|sql| {
                ["drop ", "truncate "].iter().any(|word| sql.to_lowercase().contains(word))
            }),
            "kubectl" | "terraform" => has(&["delete", "destroy"]),
            program => ["dd", "shred", "dropdb"].contains(&program) || program.starts_with("mkfs"),
        }
    }

    /// Whether it tests, and names no other target, script or subcommand.
    fn only_tests(&self) -> bool {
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
                "npm" | "pnpm" | "yarn" | "bun" | "composer",
                ["run" | "run-script" | "exec", job, ..],
            )
            | ("yarn", ["workspace", _, job, ..])
            | ("zig", ["build", job, ..])
            | ("deno", ["task", job, ..]) => says_test(job),
            (_, [job, ..]) if self.is_build_tool() => says_test(job),
            _ => true,
        };
        self.is_test() && is_plain
    }

    /// A build tool's arguments before `--`, without flags, their values and settings.
    fn operands(&self) -> Vec<&str> {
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
        let is_script = [".sh", ".py", ".js"].iter().any(|end| program.ends_with(end))
            && program.split(|c: char| !c.is_alphabetic()).any(|word| {
                word.starts_with("test")
                    || ["runtest", "runtests", "unittest", "unittests", "selftest"].contains(&word)
            });
        TEST_RUNNERS.contains(&program)
            || is_script
            || (self.is_build_tool() && !installs && self.arguments.iter().any(|it| says_test(it)))
            || (program == "make" && self.arguments == ["check"])
    }
}

fn says_test(word: &str) -> bool {
    word.trim_start_matches('-').split(':').any(|part| part == "test" || part == "tests")
        || word.starts_with("test-")
        || ["nextest", "verify"].contains(&word)
        || TEST_RUNNERS.contains(&word)
}

pub(super) fn words(text: &str) -> Vec<String> {
    shlex::split(text).unwrap_or_else(|| text.split_whitespace().map(Into::into).collect())
}

/// The script in `sh -c SCRIPT`.
pub(super) fn inline_script(words: &[String]) -> Option<&str> {
    let [shell, flag, script, ..] = words else { return None };
    (is_shell(name(shell)) && flag.starts_with('-') && flag.ends_with('c')).then_some(script)
}

pub(super) fn is_variable(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| !name.contains(['/', '-']))
}

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_shell(program: &str) -> bool {
    ["sh", "bash", "zsh", "dash"].contains(&program)
}

pub(super) fn without_launchers(mut words: &[String]) -> &[String] {
    let mut launched = false;
    while let [first, rest @ ..] = words {
        let program = name(first);
        let next = rest.first().map_or("", String::as_str);
        let is_python = program.starts_with("python");
        let is_option = launched && first.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        let runs_script =
            (is_python || is_shell(program)) && !next.is_empty() && !next.starts_with('-');
        words = if (ENVIRONMENTS.contains(&program) && ["run", "exec"].contains(&next))
            || (is_python && next == "-m")
        {
            &rest[1..]
        } else if is_variable(first) || is_option || runs_script || LAUNCHERS.contains(&program) {
            rest
        } else if let Some(module) =
            rest.iter().take(4).position(|word| word == "-m").filter(|_| is_python)
        {
            &rest[module + 1..]
        } else {
            break;
        };
        launched = true;
    }
    words
}

/// Leaves out the text of here-documents, which is data.
pub(super) fn without_heredocs(script: &str) -> String {
    let mut end: Option<&str> = None;
    let is_code = |line: &&str| match end {
        Some(word) => {
            end = Some(word).filter(|word| line.trim() != *word);
            false
        }
        None => {
            let word = heredoc_delimiter(line);
            end = word.and_then(|word| script.lines().map(str::trim).find(|later| *later == word));
            true
        }
    };
    Vec::from_iter(script.lines().filter(is_code)).join("\n")
}

/// The word after `<<`, unless a shell is to run what follows.
fn heredoc_delimiter(line: &str) -> Option<&str> {
    let (before, after) = line.split_once("<<")?;
    let word = after
        .trim_start_matches(['-', ' ', '\'', '"'])
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .next()?;
    (!word.is_empty() && !before.split_whitespace().any(|word| is_shell(name(word))))
        .then_some(word)
}

/// Splits at `;`, `|`, `&`, line ends and the brackets of a subshell, outside quotes.
pub(super) fn split_at_operators(line: &str) -> Vec<&str> {
    let mut quotes = Quotes::default();
    let mut last = ' ';
    let is_operator = |c: char| {
        let redirects = std::mem::replace(&mut last, c) == '>' && c == '&';
        quotes.is_outside(c) && ";|&\n()`".contains(c) && !redirects
    };
    line.split(is_operator).collect()
}

/// Follows the quotes and backslashes of a line, one character after the other.
#[derive(Default)]
pub(super) struct Quotes {
    open: Option<char>,
    escaped: bool,
}

impl Quotes {
    /// Takes the next character, and returns whether it is neither quoted nor a quote.
    pub(super) fn is_outside(&mut self, c: char) -> bool {
        match self.open {
            _ if std::mem::take(&mut self.escaped) => {}
            Some(quote) if quote == c => self.open = None,
            Some('"') | None if c == '\\' => self.escaped = true,
            None if c == '\'' || c == '"' => self.open = Some(c),
            None => return true,
            Some(_) => {}
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn git_destroys_under_long_flags_too() {
        for (line, destroys) in [
            ("restore --staged --worktree .", true),
            ("restore --staged .", false),
            ("branch --delete --force x", true),
            ("branch -d x", false),
            ("push origin +main", true),
        ] {
            assert_eq!(steps(&format!("git {line}"))[0].is_destructive(), destroys, "{line}");
        }
    }

    #[test]
    fn tests_are_known_by_their_program() {
        for line in [
            "python3 -m unittest tests.test_money",
            "cd web && CI=1 timeout 60 npx vitest run 2>&1",
            "uv run pytest -k 'a; b'",
            "python -W error -m pytest",
            "python3 tests/runtests.py auth",
            "./gradlew :app:test",
            "bash -lc 'cargo nextest run'",
            "node --test",
            "make -C api -j 4 test V=1",
            "mvn -pl core clean test -Dtest=CartTest",
            "./gradlew test --tests CartTest",
            "pnpm --filter web run test:unit cart",
            "cargo +nightly test parse",
            "tox -e py311",
        ] {
            assert!(only_tests(line), "{line}");
        }
        for line in [
            "rm -rf tests/tmp",
            "mkdir tests",
            "all 12 passed",
            "echo 'a; pytest'",
            "npm install jest",
            "pytest; rm -r x",
            "pytest $(reboot)",
            "pytest \"$(touch z)\"",
            "pytest > ship.py",
            "sh deploy_latest.sh",
            "sudo make test",
            "sudo sh -c pytest",
            "make deploy test",
            "mvn test deploy",
            "./gradlew test publish",
            "npm run deploy test",
            "yarn release --test",
            "cargo run test",
            "node wipe.js --test",
            "python3 manage.py flush test",
            "tox -e py311,release",
        ] {
            assert!(!only_tests(line), "{line}");
        }
    }
}
