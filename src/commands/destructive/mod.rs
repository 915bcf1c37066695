//! Recognising commands that cannot be undone. This file finds every command that a line would run,
//! and `programs` and `windows` judge each. Start at `find`.

mod programs;
mod windows;

use std::fmt;

use itertools::Itertools;

use self::programs::{destroys, git_command};
use super::launchers::is_shell;
use super::pipeline::{self, Operator, Part};
use super::step::Step;
use super::windows::{dialect, wrappers};
use crate::base::text;

/// Programs whose later arguments are a command, which they run many times or somewhere else.
const RUNNERS: &[&str] = &[
    "xargs", "parallel", "find", "fd", "watch", "flock", "chroot", "ssh", "su", "trap", "docker",
    "podman", "kubectl", "pnpm", "wsl",
];
/// Programs whose arguments are never a command. A runner's search for its command ends at one.
const HARMLESS: &[&str] = &["git", "which", "type", "ls", "man", "test", "stat"];
/// How many of a runner's arguments are tried as the start of its command.
const MOST_STARTS: usize = 64;
/// How deep the scripts that are given to runners may nest.
const DEEPEST_SCRIPT: usize = 4;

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
    find_in_parts(&parts, depth).or_else(|| {
        let may_be_bash = dialect::is_guessed_powershell(line);
        find_in_parts(&may_be_bash.then(|| pipeline::try_posix_parts(line))??, depth)
    })
}

fn find_in_parts(parts: &[Part], depth: usize) -> Option<Danger> {
    parts.iter().enumerate().find_map(|(index, part)| {
        let writer = parts[..index].last().filter(|before| before.operator() == Operator::Pipe);
        let input = part.input.clone() + &writer.map(printed_by).unwrap_or_default();
        if windows::calls_delete(&part.words) {
            return Some(Danger::Program("Delete".into()));
        }
        if destroys(&part.step, &input)
            || windows::destroys(&part.step, writer.is_some())
            || runs_what_destroys(&part.step, &input)
        {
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
    let runs_shell = RUNNERS.contains(&program) && step.arguments.iter().any(|it| is_shell(it));
    let logs_in = program == "ssh" && !step.arguments.iter().any(|it| it.contains(' '));
    if wrappers::is_powershell(program) && !input.is_empty() {
        scripts.push(dialect::as_powershell(&input));
    }
    if program == "Start-Process" {
        scripts.push(dialect::as_powershell(&step.arguments.join(" ")));
    }
    if (is_shell(program) || runs_shell || logs_in) && !input.is_empty() {
        scripts.push(input);
    }
    if let Some(("submodule", [_, script @ ..])) = git_command(step) {
        scripts.push(script.iter().skip_while(|word| word.starts_with('-')).join(" "));
    }
    if program == "forfiles" {
        scripts.extend(step.arguments.iter().filter(|word| word.contains(' ')).cloned());
    }
    if RUNNERS.contains(&program) {
        let takes_scripts = ["ssh", "watch", "trap", "parallel"].contains(&program);
        let mut before = "";
        for word in &step.arguments {
            let follows_flag = (runs_shell || ["su", "flock"].contains(&program))
                && before.starts_with('-')
                && before.ends_with('c');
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
fn runs_what_destroys(step: &Step, input: &str) -> bool {
    let arguments = &step.arguments;
    let program = step.program.as_str();
    let first = match program {
        "find" => arguments.iter().position(|it| it.starts_with("-exec") || it.starts_with("-ok")),
        "fd" => arguments.iter().position(|it| ["-x", "-X", "--exec"].contains(&it.as_str())),
        "docker" | "podman" | "kubectl" | "pnpm" => {
            arguments.iter().position(|it| it == "exec" || it == "run")
        }
        _ => RUNNERS.contains(&program).then_some(0),
    };
    let is_repeated = ["xargs", "parallel", "find", "fd"].contains(&program);
    let starts = first.into_iter().flat_map(|first| first..arguments.len()).take(MOST_STARTS);
    for start in starts {
        let inner = Step::new(&arguments[start], &arguments[start + 1..]);
        if (is_repeated && inner.program == "rm") || destroys(&inner, input) {
            return true;
        }
        // `find` may have another `-exec`.
        let ends = inner.is_viewer() || HARMLESS.contains(&inner.program.as_str());
        if ends && program != "find" {
            break;
        }
    }
    false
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
            "time for d in a; do rm -rf $d; done",
            "timeout $LIMIT git clean -fd",
            "docker exec -i db psql <<END\nDROP TABLE a;\nEND",
            "docker exec -i web sh <<END\nrm -rf build\nEND",
            "docker run --rm alpine rm -rf /data",
            "git submodule foreach 'git reset --hard'",
            "git -C api checkout HEAD a.py",
            "git switch --discard-changes main",
            "git push --force-with-lease",
            "git push origin :old",
            "rm src/*",
            "rsync -a --delete a/ b/",
            "cat <<A <<B\na\nA\nb\nB\necho `a` `rm -rf build`",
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
            "git log --grep restore",
            "git checkout -b restore main",
            "git stash push -m drop",
            "git clean -fdn",
            "find . | xargs grep -c 'rm -rf'",
            "git ls-files -i | xargs git rm --cached",
            "ssh host 'cat > a.sh' <<'END'\nrm -rf build\nEND",
            "dd if=/dev/urandom count=1 | base64",
            "sqlite3 a.db 'select backdrop from movies'",
        ] {
            assert_eq!(find(line), None, "{line}");
        }
    }

    #[test]
    fn a_line_that_cannot_be_read_is_a_danger() {
        assert_eq!(find(&"eval ".repeat(20)), Some(Danger::Unreadable));
    }
}
