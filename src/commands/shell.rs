//! What a whole command line does, judged by its programs. Nothing is run.

use super::pipeline::{self, Part};
pub use super::step::Step;
use crate::base::words;

/// The programs that a line runs, in order. A word inside quotes is never taken for one.
pub fn steps(line: &str) -> Vec<Step> {
    steps_of(&pipeline::parts(line))
}

/// A part that only sets variables runs no program.
pub(super) fn steps_of(parts: &[Part]) -> Vec<Step> {
    parts.iter().filter(|part| !part.path.is_empty()).map(|part| part.step.clone()).collect()
}

/// Whether a line only shows what is there. What it prints is then no evidence, even if it is an old log.
pub fn only_looks(line: &str) -> bool {
    let viewers =
        "cd pwd ls tree find fd cat head tail sed nl less bat wc grep rg echo sort uniq diff which";
    steps(line).iter().all(|step| match step.program.as_str() {
        "git" => step.arguments.first().is_some_and(|job| {
            ["status", "log", "diff", "show", "blame", "grep"].contains(&job.as_str())
        }),
        program => words::is_in(viewers, program),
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

/// Whether a line only tests, builds or lints, so that its exit status is theirs.
pub fn only_checks(line: &str) -> bool {
    let steps = steps(line);
    steps.iter().any(Step::checks) && steps.iter().all(|step| step.checks() || step.program == "cd")
}

/// Whether a line runs tests and does nothing else, so that it is safe to offer again.
pub fn only_tests(line: &str) -> bool {
    let parts = pipeline::parts(line);
    let is_plain = |part: &Part| {
        let redirects = part.redirections.iter().any(|it| it != "2>&1");
        !redirects && !part.has_hidden_effects
    };
    let steps = steps_of(&parts);
    parts.iter().all(is_plain)
        && steps.iter().any(Step::is_test)
        && steps.iter().all(|step| step.only_tests() || step.program == "cd")
}

#[cfg(test)]
mod tests {
    use super::*;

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
            "# it's quick\ntimeout -s KILL 60 uv run --with six pytest",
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
            "sudo -u ci make test",
            "command -v pytest",
            "for n in 1 2; do pytest; done",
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
