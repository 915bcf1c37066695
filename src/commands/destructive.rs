//! Recognising commands that cannot be undone.

use std::fmt;

use super::launchers::{self, is_shell};
use super::pipeline::{self, Operator, Part};
use super::step::Step;
use crate::base::text;

/// Programs whose later arguments are a command, which they run many times or somewhere else.
const RUNNERS: &[&str] = &[
    "xargs", "parallel", "find", "fd", "watch", "flock", "chroot", "ssh", "su", "trap", "docker",
    "podman", "kubectl",
];
/// How many of a runner's arguments are tried as the start of its command.
const MOST_STARTS: usize = 64;
/// How deep the scripts that are given to runners may nest.
const DEEPEST_SCRIPT: usize = 4;
const SQL_CLIENTS: &[&str] = &["psql", "mysql", "mariadb", "sqlite3"];

/// Why a command line may do lasting harm.
#[derive(Debug, PartialEq)]
pub enum Danger {
    Program(String),
    /// It is too complex to read, so nothing is known of it.
    Unreadable,
}

impl fmt::Display for Danger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Program(name) => write!(f, "`{}` here cannot be undone", text::line(name, 40)),
            Self::Unreadable => f.write_str("this command is too complex to check"),
        }
    }
}

/// The first danger in a command line.
pub fn find(line: &str) -> Option<Danger> {
    find_at_depth(line, 0)
}

fn find_at_depth(line: &str, depth: usize) -> Option<Danger> {
    let Some(parts) = pipeline::try_parts(line).filter(|_| depth <= DEEPEST_SCRIPT) else {
        return Some(Danger::Unreadable);
    };
    parts.iter().enumerate().find_map(|(index, part)| {
        let writer = parts[..index].last().filter(|before| before.operator() == Operator::Pipe);
        let input = part.input.clone() + &writer.map(printed_by).unwrap_or_default();
        if destroys(&part.step, &input) || runs_what_destroys(&part.step) {
            return Some(Danger::Program(part.step.program.clone()));
        }
        scripts_of(&part.step, input).iter().find_map(|script| find_at_depth(script, depth + 1))
    })
}

/// What a part prints, if that stands in the line itself.
fn printed_by(part: &Part) -> String {
    match part.step.program.as_str() {
        "echo" | "printf" => part.step.arguments.join(" "),
        "cat" => part.input.clone(),
        _ => String::new(),
    }
}

/// The texts that a step has a shell run.
fn scripts_of(step: &Step, input: String) -> Vec<String> {
    let program = step.program.as_str();
    let mut scripts = Vec::new();
    if (is_shell(program) || program == "ssh") && !input.is_empty() {
        scripts.push(input);
    }
    if RUNNERS.contains(&program) {
        let takes_scripts = ["ssh", "watch", "trap", "parallel"].contains(&program);
        let mut before = "";
        for word in &step.arguments {
            let follows_flag = before.starts_with('-') && before.ends_with('c');
            if word.contains(' ') && (takes_scripts || follows_flag) {
                scripts.push(word.clone());
            }
            before = word;
        }
    }
    scripts
}

/// A runner's own options vary too much to be skipped, so each argument is tried as a program. `rm`
/// needs no flag here, since it is run for many files.
fn runs_what_destroys(step: &Step) -> bool {
    let arguments = &step.arguments;
    let program = step.program.as_str();
    let first = match program {
        "find" => arguments.iter().position(|it| it.starts_with("-exec") || it.starts_with("-ok")),
        "fd" => arguments.iter().position(|it| ["-x", "-X", "--exec"].contains(&it.as_str())),
        "docker" | "podman" | "kubectl" => arguments.iter().position(|it| it == "exec"),
        _ => RUNNERS.contains(&program).then_some(0),
    };
    let is_repeated = ["xargs", "parallel", "find", "fd"].contains(&program);
    let starts = first.into_iter().flat_map(|first| first..arguments.len()).take(MOST_STARTS);
    starts.into_iter().any(|start| {
        (is_repeated && launchers::name(&arguments[start]) == "rm")
            || destroys(&Step::new(&arguments[start], &arguments[start + 1..]), "")
    })
}

fn destroys(step: &Step, input: &str) -> bool {
    let has = |words: &[&str]| step.arguments.iter().any(|word| words.contains(&word.as_str()));
    let has_flag = |letters: &[char]| {
        let mut words = step.arguments.iter();
        words.any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letters))
    };
    let forces = has_flag(&['f']) || has(&["--force"]);
    match step.program.as_str() {
        "rm" => forces || has_flag(&['r', 'R']) || has(&["--recursive"]),
        "git" => {
            has(&["reset"]) && has(&["--hard"])
                || has(&["clean", "push", "checkout"]) && forces
                || has(&["branch"])
                    && (has_flag(&['D']) || forces && (has_flag(&['d']) || has(&["--delete"])))
                || has(&["push"]) && step.arguments.iter().any(|word| word.starts_with('+'))
                || has(&["stash"]) && has(&["drop", "clear"])
                || has(&["checkout"]) && has(&["--", "."])
                || has(&["restore"])
                    && (!has(&["--staged", "-S"]) || has(&["--worktree"]) || has_flag(&['W']))
        }
        "find" => has(&["-delete"]),
        "kubectl" | "terraform" => has(&["delete", "destroy"]),
        client if SQL_CLIENTS.contains(&client) => {
            let mut statements = step.arguments.iter().map(String::as_str).chain([input]);
            statements.any(|sql| {
                ["drop ", "truncate "].iter().any(|word| sql.to_lowercase().contains(word))
            })
        }
        program => ["dd", "shred", "dropdb"].contains(&program) || program.starts_with("mkfs"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_destructive_command_is_found_wherever_a_shell_would_run_it() {
        for line in [
            "git restore --staged --worktree .",
            "git branch --delete --force x",
            "git push origin +main",
            "# it's stale\ncd src\nrm -rf build",
            "ls # don't\n\\rm -rf build",
            "rm >log -rf build",
            "rm \\\n -rf build",
            "nohup rm -rf build &",
            "sudo -u www rm -rf build",
            "sudo -Eu www -- /bin/rm -rf build",
            "timeout -s KILL 5 rm -rf build",
            "env -u A -C src B=1 nice -n 5 stdbuf -oL rm -rf build",
            "time { rm -rf build; }",
            "echo \"$(rm -rf build)\"",
            "echo \"`rm -rf build`\"",
            "a=$(rm -rf build)",
            "echo ${a:-$(rm -rf build)}",
            "diff <(rm -rf build) a",
            "[[ -n $(rm -rf build) ]]",
            "for d in a b; do rm -rf $d; done",
            "for ((n = 0; n < 2; n++)); do rm -rf $n; done",
            "while rm -rf build; do :; done",
            "if a; then b; elif rm -rf build; then c; fi",
            "case $a in b) rm -rf build ;; esac",
            "clean() { rm -rf build; }; clean",
            "cat <<END >a\nit's\nEND\nrm -rf build",
            "cat <<END; rm -rf build\na\nEND",
            "cat <<END\n$(rm -rf build)\nEND",
            "bash <<'END'\nrm -rf build\nEND",
            "cat <<'END' | sh\nrm -rf build\nEND",
            "echo 'rm -rf build' | sudo bash",
            "bash -euo pipefail -c 'rm -rf build'",
            "eval 'rm -rf build'",
            "trap 'rm -rf build' EXIT",
            "ls | xargs -n 1 rm",
            "ls | xargs -I {} sh -c 'rm -rf {}'",
            "find . -execdir rm {} +",
            "ssh -p 22 host 'cd a && rm -rf build'",
            "docker exec web rm -rf /data",
            "psql <<END\nDROP TABLE a;\nEND",
        ] {
            assert!(matches!(find(line), Some(Danger::Program(_))), "{line}");
        }
    }

    #[test]
    fn text_about_such_a_command_is_not_one() {
        for line in [
            "git restore --staged .",
            "git branch -d x",
            "ls # ; rm -rf build",
            "echo '$(rm -rf build)'",
            "git commit -m \"$(cat <<'END'\nDon't rm -rf build; ask\nEND\n)\"",
            "cat > a.sh <<'END'\n$(rm -rf build)\nEND",
            "for word in dd shred; do echo $word; done",
            "sudo -u dd ls",
            "command -v dd",
            "find . -name dd | xargs grep 'rm -rf'",
            "docker run --rm -it alpine",
        ] {
            assert_eq!(find(line), None, "{line}");
        }
    }

    #[test]
    fn a_line_that_cannot_be_read_is_a_danger() {
        assert_eq!(find(&"eval ".repeat(20)), Some(Danger::Unreadable));
    }
}
