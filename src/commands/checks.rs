//! Which commands test, build or lint. Only those are watched without being asked for.

use super::launchers;
use super::step::{BUILD_TOOLS, LINTERS, Step, TEST_RUNNERS};

/// Programs that do nothing but build.
const COMPILERS: &[&str] = &[
    "cc",
    "c++",
    "gcc",
    "g++",
    "clang",
    "clang++",
    "rustc",
    "javac",
    "kotlinc",
    "scalac",
    "swiftc",
    "ninja",
    "msbuild",
    "xcodebuild",
];
/// A subcommand, target or script with one of these words in its name builds or lints.
const JOBS: &[&str] = &[
    "build",
    "compile",
    "assemble",
    "check",
    "typecheck",
    "lint",
    "clippy",
    "vet",
    "analyze",
    "verify",
    "credo",
    "dialyzer",
];
/// Subcommands whose arguments are no jobs, though they may be named like one.
const OTHER_SUBCOMMANDS: &[&str] = &[
    "add",
    "create",
    "get",
    "help",
    "i",
    "info",
    "init",
    "install",
    "list",
    "ls",
    "mod",
    "new",
    "publish",
    "remove",
    "rm",
    "search",
    "uninstall",
    "update",
    "upgrade",
    "view",
    "why",
];
/// These tools' `run` starts the product, and not a script that has a name.
const RUN_THE_PRODUCT: &[&str] = &["cargo", "go", "dotnet", "swift", "dart", "flutter", "zig"];

impl Step {
    /// Whether it tests, builds or lints.
    pub fn checks(&self) -> bool {
        let program = self.program.as_str();
        let operands = self.operands();
        let first = operands.first().copied().unwrap_or("");
        let has = |flags: &[&str]| self.arguments.iter().any(|it| flags.contains(&it.as_str()));
        match (program, first) {
            _ if has(&["--help", "--version"]) => false,
            ("mvn" | "mvnw", _)
                if operands.contains(&"install") || operands.contains(&"package") =>
            {
                true
            }
            ("make", "" | "all") => true,
            ("cmake", _) => has(&["--build"]),
            ("ruff" | "biome", "format") => has(&["--check"]),
            ("ruff" | "biome" | "ty", _) => ["check", "lint", "ci"].contains(&first),
            ("cargo", "b" | "c") => true,
            ("bacon", _) => has(&["--headless"]),
            ("cargo", "watch") => !self.arguments.iter().any(|word| word.starts_with("run")),
            ("node", _) => self.only_tests(),
            (_, "run") if RUN_THE_PRODUCT.contains(&program) => false,
            _ if self.is_build_tool() && OTHER_SUBCOMMANDS.contains(&first) => false,
            _ if self.is_test() || self.is_linter() || COMPILERS.contains(&program) => true,
            _ if self.is_build_tool() => {
                operands.iter().any(|word| names_job(word) || LINTERS.contains(word))
            }
            _ => self.is_script() && names_job(program),
        }
    }

    /// Whether it names no job besides those that build or lint, as `make build push` does.
    pub(super) fn only_checks(&self) -> bool {
        let harmless = ["all", "clean", "install", "package", "run", "fmt", "format"];
        let is_harmless = |word: &&str| names_job(word) || harmless.contains(word);
        let has_jobs = ["make", "just", "task", "rake", "mvn", "mvnw", "gradle", "gradlew"];
        let installs = self.program == "make" && self.operands().contains(&"install");
        !has_jobs.contains(&self.program.as_str())
            || (self.operands().iter().all(is_harmless) && !installs)
    }

    /// The same, or it is a script or a container, which may do so. `checkout@v4` is an action.
    pub fn may_check(&self) -> bool {
        let is_container = self.program.starts_with("docker")
            && self.arguments.iter().any(|it| ["run", "exec", "up", "build"].contains(&&**it));
        self.checks() || is_container || (self.is_script() && !self.program.contains('@'))
    }

    fn is_script(&self) -> bool {
        self.has_folder || [".sh", ".py", ".ps1"].iter().any(|end| self.program.ends_with(end))
    }
}

/// As `lint`, `build:web`, `type-check` and `compileJava` do.
fn names_job(name: &str) -> bool {
    let mut words = name.split(|c: char| !c.is_alphabetic());
    words.any(|word| {
        let first = word.split(char::is_uppercase).next().unwrap_or(word);
        JOBS.contains(&first) || (first == "test" && first != word)
    })
}

/// What a shell needs to rule out nearly every other command, without starting a program.
pub struct Candidates {
    /// Programs that may check whatever their arguments are.
    pub programs: Vec<&'static str>,
    /// Programs that check only if one of `words` is part of their arguments. A program whose own
    /// path has one of `words` in it may check too.
    pub drivers: Vec<&'static str>,
    pub words: Vec<&'static str>,
}

impl Candidates {
    pub fn new() -> Self {
        let programs = [TEST_RUNNERS, LINTERS, COMPILERS].concat();
        let others = ["test", "spec", "watch", "headless"];
        let mut words = [JOBS, &others, &programs].concat();
        // A shell matches part of a word, and two letters are part of too many.
        words.retain(|word| word.len() > 2);
        let all = words.clone();
        words.retain(|word| !all.iter().any(|other| other != word && word.contains(other)));
        let mut drivers = [BUILD_TOOLS, &["bacon", "cmake", "ruby"]].concat();
        drivers.extend(launchers::names());
        Self { programs: [&programs[..], &["mvn", "mvnw"]].concat(), drivers, words }
    }
}

#[cfg(test)]
mod tests {
    use crate::commands::shell::steps;

    #[test]
    fn commands_that_test_build_or_lint_are_told_from_the_rest() {
        let checks = |line: &str| steps(line).iter().any(|step| step.checks());
        for line in [
            ".venv/bin/pytest -q",
            "uv run python -m unittest",
            "pnpm test",
            "npm t",
            "cargo c",
            "make -C api",
            "npm run lint:css",
            "yarn tsc",
            "make",
            "make -j4 build",
            "./gradlew assembleDebug",
            "mvn -q install",
            "cargo clippy",
            "cargo watch -x test",
            "cmake --build build",
            "bundle exec rspec",
            "ruby -Itest test/cart_test.rb",
            "php vendor/bin/phpunit",
            "build/cart_test",
            "./build.sh",
            "scripts/lint",
            "mix test",
            "zig build",
            "busted",
        ] {
            assert!(checks(line), "{line}");
        }
        for line in [
            "ls tests",
            "git push",
            "git checkout test",
            "test -f x",
            "npm install jest",
            "pnpm why vitest",
            "npm run dev",
            "cargo run -- test",
            "cargo watch -x run",
            "python3 app.py",
            "node server.js --test",
            "make deploy",
            "ruff format",
            "ruff server",
            "pytest --version",
            "./deploy.sh",
            "speedtest",
            "docker-build",
        ] {
            assert!(!checks(line), "{line}");
        }
    }
}
