//! Sorts a command's arguments into those that last, those that choose tests, and those of one run.

use itertools::Itertools;

use super::Purpose;
use crate::commands::step::{Step, says_test};
use crate::commands::{identity, selection};

/// Flags that serve one look at a failure. A pass with them would be a pass without.
const DEBUGGING_FLAGS: &str = "--verbose --exitfirst --failfast -failfast --fail-fast --bail --pdb --nocapture \
    --no-capture --show-output --showlocals --full-trace --ff --failed-first --nf --new-first --stacktrace --debug \
    --no-fail-fast --tb= --maxfail= --durations= --capture= --log-cli-level= --verbosity= -count= --count= \
    --junitxml= --junit-xml= --log-junit=";
/// Flags with which a run depends on an earlier one, changes files, or does not end.
const ONE_OFF_FLAGS: &str = "--lf --last-failed --sw --stepwise --only-failures --next-failure --onlyFailures \
    --onlyChanged --changed --rerun-failed \
    --watch --watchAll --fix --unsafe-fixes --write --deselect=";
/// Flags that choose tests. A `=` marks one that takes a value, joined to it or as the next word.
const CHOOSING_FLAGS: &str = "-k= -run= -skip= -Dtest= --tests= --grep= --testNamePattern= --test-name-pattern= \
    --testPathPattern= --testPathPatterns= --example= --gtest_filter= --exact --shard= --ignored";
/// Parts of the names of flags with which a run rewrites what its tests expect.
const REWRITING_WORDS: &[&str] = &["update", "regen", "record-mode", "bless", "accept"];
/// Operands that stand for all the tests.
const ALL_TESTS: &[&str] = &[".", "./...", "test", "tests", "spec", "src"];
/// The operands of these programs are jobs of the project's, and choose no tests.
const JOB_RUNNERS: &[&str] = &[
    "make", "just", "task", "rake", "tox", "nox", "mvn", "mvnw", "gradle", "gradlew", "nx", "turbo",
];

/// A step's arguments, sorted by how long they matter.
#[derive(Default)]
pub struct Arguments {
    pub lasting: Vec<String>,
    /// Those, and the choice of tests, in their order.
    pub with_choice: Vec<String>,
    pub choice: Vec<String>,
    pub is_one_off: bool,
    pub is_partial: bool,
}

impl Arguments {
    pub fn sort(step: &Step, purpose: Purpose) -> Self {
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
            let flag = word.split('=').next().filter(|it| it.starts_with('-')).unwrap_or_default();
            let updates = REWRITING_WORDS.iter().any(|it| flag.to_lowercase().contains(it))
                || (word == "-u" && own.contains("-t="));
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
            } else if purpose == Purpose::Test
                && word.split_once('=').is_some_and(|(name, _)| is_choosing(name))
            {
                sorted.choose(std::slice::from_ref(word));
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

/// Whether a variable on the line of `make` or its like may choose tests, as `ARGS` and `TEST` do.
fn is_choosing(name: &str) -> bool {
    ["TEST", "ARG", "SPEC", "FILE", "PKG", "RUN", "FILTER", "OPTS"]
        .iter()
        .any(|it| name.contains(it))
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
