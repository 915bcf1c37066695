//! What makes two command lines the same command, and what of a line can be offered to run again.

use itertools::Itertools;

use super::pipeline::{self, Operator, Part};
use super::shell::{self, Step};
use super::windows::paths;
use crate::base::hash;
use crate::base::path::has_drive;

/// Programs that only prepare files or the shell, where they come before the command itself.
const SET_UP: &[&str] = &["mkdir", "touch", "cp", "chmod", "set", "sleep"];
const DISPLAY_VARIABLES: &[&str] = &[
    "NO_COLOR",
    "FORCE_COLOR",
    "CARGO_TERM_COLOR",
    "PY_COLORS",
    "TERM",
    "COLUMNS",
    "RUST_BACKTRACE",
    "PYTHONUNBUFFERED",
    "PYTHONDONTWRITEBYTECODE",
];
/// Flags that change only how a known tool reports. Each may have a value after `=`.
const DISPLAY_FLAGS: &[&str] = &[
    "--quiet",
    "--verbose",
    "--silent",
    "--color",
    "--colors",
    "--no-color",
    "--no-colors",
    "--no-header",
    "--no-summary",
    "--no-progress",
    "--nocapture",
    "--no-capture",
    "--show-output",
    "--disable-warnings",
    "--showlocals",
    "--locals",
    "--buffer",
    "--full-trace",
    "--noStackTrace",
    "--pretty",
    "--testdox",
    "--stacktrace",
    "--info",
    "--batch-mode",
    "--no-transfer-progress",
];
/// The same for flags whose value may also be the next word.
const DISPLAY_OPTIONS: &[&str] = &[
    "--tb",
    "--capture",
    "--show-capture",
    "--durations",
    "--verbosity",
    "--reporter",
    "--reporters",
    "--test-reporter",
    "--message-format",
    "--output-format",
    "--status-level",
    "--console",
];
const COLOUR_CHOICES: &[&str] = &["always", "never", "auto", "yes", "no", "true", "false"];

/// Equal for lines that run the same thing, however they show its output. It keeps the filters and
/// selectors, and the variables that may change what happens.
pub fn identity(line: &str) -> String {
    let parts = pipeline::parts(line);
    let mut working = working_parts(&parts);
    if working.is_empty() {
        working.extend(parts.iter().map(|part| (part, part.operator())));
    }
    let mut identity = joined(&working, |part| {
        let is_display = |variable: &&String| {
            variable.split_once('=').is_some_and(|(name, _)| DISPLAY_VARIABLES.contains(&name))
        };
        let variables = part.variables.iter().filter(|variable| !is_display(variable)).cloned();
        let words = variables.chain([program(part)]).chain(arguments(&part.step));
        words.map(|word| if word.contains(' ') { format!("{word:?}") } else { word }).join(" ")
    });
    // A here-document that a program reads, as in `python3 - <<END`, is what runs.
    let input = working.iter().flat_map(|(part, _)| part.input.lines()).collect_vec();
    if !input.is_empty() {
        identity += &format!(" <<{}", hash::id_of(&input));
    }
    identity
}

/// The line without its pipes, redirections and set-up, if all that is left only runs tests.
pub fn rerunnable(line: &str) -> Option<String> {
    let parts = pipeline::parts(line);
    let working = working_parts(&parts);
    // Without its brackets, a subshell's `cd` would reach the parts after it.
    let needs_brackets = working.iter().rev().skip(1).any(|(part, _)| part.ends_subshell());
    let reads_input =
        working.iter().flat_map(|(part, _)| &part.redirections).any(|word| word.starts_with('<'));
    let plain = joined(&working, |part| part.text.clone());
    let is_plain =
        !needs_brackets && !reads_input && !parts.iter().any(|part| part.has_hidden_effects);
    (is_plain && shell::only_tests(&plain)).then_some(plain)
}

/// The parts that do a line's work, without the set-up before them and the viewers of their output.
/// Each comes with the operator that joins it to the next of these.
fn working_parts(parts: &[Part]) -> Vec<(&Part, Operator)> {
    let mut working: Vec<(&Part, Operator)> = Vec::new();
    for pipeline in parts.split_inclusive(|part| part.operator() != Operator::Pipe) {
        let is_early = working.iter().all(|(part, _)| part.step.program == "cd");
        let is_idle = |part: &Part| part.step.is_viewer() || (is_early && is_set_up(&part.step));
        // What is piped into a working part is its input, so it stays.
        let end = pipeline.iter().rposition(|part| !is_idle(part)).map_or(0, |last| last + 1);
        working.extend(pipeline[..end].iter().map(|part| (part, part.operator())));
        if let Some(((_, operator), last)) = working.last_mut().zip(pipeline.last())
            && (end > 0 || !is_early)
        {
            *operator = last.operator();
        }
    }
    working
}

fn is_set_up(step: &Step) -> bool {
    let activates = ["source", "."].contains(&step.program.as_str())
        && step.arguments.first().is_some_and(|it| paths::is_activation(it));
    activates || SET_UP.contains(&step.program.as_str())
}

fn joined(parts: &[(&Part, Operator)], text: impl Fn(&Part) -> String) -> String {
    let mut line = String::new();
    let mut separator = "";
    for (part, operator) in parts {
        line.extend([separator, &text(part)]);
        separator = match operator {
            Operator::Pipe => " | ",
            Operator::Or => " || ",
            Operator::And => " && ",
            Operator::Background | Operator::Then => "; ",
        };
    }
    line
}

/// An installed program goes by its name, and a script of the project's by its path.
fn program(part: &Part) -> String {
    let is_in_bin = ["bin/", "env/Scripts/"].iter().any(|folder| part.path.contains(folder));
    let is_installed = (is_in_bin && (part.step.is_known_tool() || part.path.starts_with('/')))
        || has_drive(&part.path)
        || !part.step.has_folder;
    match part.step.program.as_str() {
        "py.test" => "pytest",
        "py" => "python",
        name if name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == "python" => {
            "python"
        }
        name if is_installed => name,
        _ => paths::without_extension(&part.path).unwrap_or(&part.path).trim_start_matches("./"),
    }
    .to_owned()
}

/// The arguments without display flags. What a flag means to an unknown program is unknown.
pub(super) fn arguments(step: &Step) -> Vec<String> {
    if !step.is_known_tool() {
        return step.arguments.clone();
    }
    let program = step.program.as_str();
    let is_pytest = ["pytest", "py.test"].contains(&program);
    let mut kept: Vec<String> = Vec::new();
    let mut words = step.arguments.iter().map(String::as_str).peekable();
    while let Some(word) = words.next() {
        let flag = word.split('=').next().unwrap_or(word);
        let is_display = DISPLAY_FLAGS.contains(&flag)
            || DISPLAY_OPTIONS.contains(&flag)
            || (is_pytest && word.starts_with("-r"));
        if DISPLAY_OPTIONS.contains(&word) || (is_pytest && word == "-r") {
            words.next();
        } else if ["--color", "--pretty"].contains(&word) {
            words.next_if(|next| COLOUR_CHOICES.contains(next));
        } else if word == "-p" && is_pytest {
            let plugin = words.next_if(|next| ["no:cacheprovider", "no:warnings"].contains(next));
            kept.extend(plugin.is_none().then(|| word.to_owned()));
        } else if !is_display {
            kept.extend(without_display_letters(program, word));
        }
    }
    kept.pop_if(|last| last == "--");
    if ["npm", "pnpm", "yarn"].contains(&program) && kept.first().is_some_and(|it| it == "run") {
        kept.remove(0);
    }
    kept
}

/// Short flags differ by program: `-s` is a folder to unittest, and `-v` is the version to Jest.
fn without_display_letters(program: &str, word: &str) -> Option<String> {
    let (display, others) = match program {
        "pytest" | "py.test" => ("qvsl", "x"),
        "unittest" => ("qvb", "f"),
        "mvn" | "mvnw" => ("qBe", ""),
        "gradle" | "gradlew" => ("qis", ""),
        "make" | "npm" => ("s", ""),
        "cargo" | "go" | "tox" | "nox" | "ruff" | "mypy" => ("qv", ""),
        _ => ("", ""),
    };
    without_letters(word, display, others)
}

/// A group of short flags without those in `dropped`, if each of the rest is among `others`.
pub(super) fn without_letters(word: &str, dropped: &str, others: &str) -> Option<String> {
    let letters = word.strip_prefix('-').filter(|letters| {
        !letters.is_empty() && letters.chars().all(|c| dropped.contains(c) || others.contains(c))
    });
    let Some(letters) = letters else { return Some(word.to_owned()) };
    let kept = letters.replace(|c| dropped.contains(c), "");
    (!kept.is_empty()).then(|| format!("-{kept}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn how_output_is_shown_does_not_change_a_command() {
        for (line, expected) in [
            ("python3 -m pytest -q --tb=short -rA 2>&1 | tail -20", "pytest"),
            (".venv/bin/pytest -xvs --tb line -p no:cacheprovider a.py", "pytest -x a.py"),
            ("source .venv/bin/activate && NO_COLOR=1 pytest &> log; cat log", "pytest"),
            ("pytest -k 'a > b' >log 2>&1; echo $?", "pytest -k \"a > b\""),
            ("bash -c 'cargo test -q --color never -- --nocapture |& less'", "cargo test"),
            ("(npm run test -- --reporter=dot) 2>&1 | tee log | grep FAIL", "npm test"),
            ("python -m unittest discover -v -s tests", "unittest discover -s tests"),
            ("cat > t.py <<'END'\nimport a; a.b()\nEND\nA=1 python3 ./t.py | head", "A=1 t.py"),
            ("cat notes | grep x", "cat notes | grep x"),
        ] {
            assert_eq!(identity(line), expected, "{line}");
        }
    }

    #[test]
    fn what_runs_changes_a_command() {
        for (one, other) in [
            ("pytest -k a", "pytest -k b"),
            ("pytest", "pytest -p no:randomly"),
            ("DB=pg pytest", "pytest"),
            ("DB=pg sh -c pytest", "pytest"),
            ("jest", "jest -v"),
            ("python3 a/run.py", "python3 b/run.py"),
            ("python3 run.py", "python3 run.py -v"),
            ("echo 1 | python3 run.py", "echo 2 | python3 run.py"),
            ("python3 - <<END\n1 / 0\nEND", "python3 - <<END\n1\nEND"),
            ("git stash && pytest", "pytest"),
        ] {
            assert_ne!(identity(one), identity(other), "{one}");
        }
    }

    #[test]
    fn only_the_tests_of_a_line_are_run_again() {
        for (line, expected) in [
            ("cd web && CI=1 npm test 2>&1 | tail -5", Some("cd web && CI=1 npm test")),
            (
                "cat > a.py <<'END'\n$(x)\nEND\npytest -q 'a.py' > log || true",
                Some("pytest -q 'a.py'"),
            ),
            ("pytest a | tail; pytest b | tail", Some("pytest a; pytest b")),
            ("(cd a && pytest) && pytest", None),
            ("pytest | sh", None),
            ("pytest && git push", None),
            ("pytest $(cat list)", None),
            ("sudo sh -c pytest", None),
            ("cat log", None),
        ] {
            assert_eq!(rerunnable(line).as_deref(), expected, "{line}");
        }
    }
}
