//! Real bash, zsh and fish on a terminal, with the line of `shell-init` in their profiles.

use crate::support::tty::Tty;
use crate::support::{Client, MONEY, Repo};
use crate::tools::with_runners;

const PROMPT: &str = "ready>";
const RED: &str = "4 ✗ 1 test fails: 150 != -150";

struct Shell {
    name: &'static str,
    repo: Repo,
    tty: Tty,
}

impl Shell {
    /// Starship draws the prompt, and shows the last status in it.
    fn start(name: &'static str, is_ours_first: bool) -> Self {
        let repo = with_runners(Repo::ledger()).env("PYTHONPATH", ".");
        repo.text("init --agent none");
        repo.append(".git/info/exclude", ".venv\n.pytest_cache\n");
        std::fs::create_dir_all(repo.path(".venv/bin")).unwrap();
        let pytest = format!("{}/bin/pytest", std::env::var("AICTX_RUNNERS").unwrap());
        std::os::unix::fs::symlink(pytest, repo.path(".venv/bin/pytest")).unwrap();
        let (profile, load, own) = match name {
            "bash" => (".bashrc", "eval \"$(@ bash)\"", "trap 'last=$BASH_COMMAND' DEBUG"),
            "zsh" => (".zshrc", "eval \"$(@ zsh)\"", "preexec() { last=$1 }"),
            _ => {
                (".config/fish/config.fish", "@ fish | source", "set fish_autosuggestion_enabled 0")
            }
        };
        let mut lines = ["starship init", "aictx shell-init"].map(|it| load.replace('@', it));
        if is_ours_first {
            lines.reverse();
        }
        let home = repo.inside("../home");
        home.write(profile, format!("{}\n{own}\nalias t='pytest -q'\n", lines.join("\n")));
        let format = "format = '$status$custom'\nadd_newline = false\ncommand_timeout = 60000\n";
        let status = "[status]\ndisabled = false\nformat = 'status $int '\n";
        let prompt = "[custom.mark]\nwhen = true\nformat = 'ready>'\nshell = ['sh']\n";
        home.write(".config/starship.toml", format!("{format}{status}{prompt}"));
        let mut tty = Tty::start(repo.program(name));
        tty.expect(PROMPT);
        Self { name, repo, tty }
    }

    /// Types a line, and gives what is shown up to the next prompt.
    fn enter(&mut self, line: &str) -> String {
        self.begin(line);
        self.prompt()
    }

    /// A line editor may draw its prompt again, so this waits until the line has been taken.
    fn begin(&mut self, line: &str) {
        self.tty.press(&format!("{line}\r"));
        self.tty.expect("\x1b[?2004l");
        if self.name == "fish" {
            self.tty.expect("\x1b]133;C");
        }
    }

    fn prompt(&mut self) -> String {
        self.tty.expect(PROMPT)
    }
}

fn a_break_becomes_a_lens_and_its_fix_settles_it(name: &'static str) {
    for (command, is_ours_first) in [("t", true), ("CI=1 .venv/bin/pytest", false)] {
        let mut shell = Shell::start(name, is_ours_first);
        let repo = shell.repo.clone();
        let mut editor = Client::start(&repo);
        repo.replace(MONEY, "sign = -1 if", "sign = 1 if");
        let shown = shell.enter(command);
        assert!(shown.contains("\x1b[31m") && shown.contains("status 1 "), "{shown}");
        editor.await_lenses(MONEY, &[RED]);
        repo.replace(MONEY, "sign = 1 if", "sign = -1 if");
        assert!(!shell.enter(&format!("cd src && cd .. && {command}")).contains("status 1"));
        assert_eq!(repo.statuses(), ["resolved"]);
        let history = shell.enter("history | cat");
        assert!(history.contains(command) && !history.contains("aictx"), "{history}");
        assert!(!shell.enter("type pytest").contains("function"));
    }
}

fn other_commands_and_other_repositories_are_left_alone(name: &'static str) {
    let mut shell = Shell::start(name, false);
    shell.repo.write("fail.py", "1 / 0\n");
    assert!(shell.enter("python3 fail.py").contains("status 1 "));
    assert!(shell.enter("ls no-such-test").contains("status 2 "));
    let other = shell.repo.cloned("other");
    other.replace(MONEY, "sign = -1 if", "sign = 1 if");
    assert!(shell.enter("cd ../other && pytest").contains("status 1 "));
    assert!(shell.repo.statuses().is_empty() && !other.path(".aictx").exists());
}

fn jobs_pagers_and_debuggers_work(name: &'static str) {
    let mut shell = Shell::start(name, false);
    let test = "import subprocess\n\ndef test_it():\n    breakpoint()\n    subprocess.run(['less', '-Ppaging', 'README.md'])\n    assert 1 == 2\n";
    shell.repo.write("test_it.py", test);
    shell.begin("pytest -s test_it.py");
    shell.tty.expect("(Pdb)");
    shell.tty.press("p 6 * 7\r");
    shell.tty.expect("42");
    shell.tty.expect("(Pdb)");
    shell.tty.press("\x1a");
    shell.prompt();
    let jobs = shell.enter("jobs");
    assert!(jobs.contains("pytest -s test_it.py"), "{jobs}");
    shell.begin("fg");
    shell.tty.press("c\r");
    shell.tty.expect("paging");
    shell.tty.press("q");
    assert!(shell.prompt().contains("1 failed"));
    assert_eq!(shell.repo.statuses(), ["open"]);

    shell.repo.write(
        "test_it.py",
        "import time\n\ndef test_slow():\n    print('asleep')\n    time.sleep(600)\n",
    );
    shell.begin("pytest -s test_it.py");
    shell.tty.expect("asleep");
    shell.tty.press("\x03");
    assert!(shell.prompt().contains("KeyboardInterrupt"));
    assert_eq!(shell.repo.records("").len(), 1);
}

fn lines_do_what_they_would_do_unobserved(name: &'static str) {
    let mut shell = Shell::start(name, false);
    let repo = shell.repo.clone();
    // Neither script has a `#!` line.
    repo.write("lint.sh", "kill -SEGV $$\n");
    let later = "(read line < ../go; echo late; echo outlived > ../done) &";
    assert!(shell.enter("chmod +x ./lint.sh && ./lint.sh").contains("status 139 "));
    assert_eq!(repo.statuses(), ["open"]);
    repo.write("build.sh", format!("{later}\n"));
    shell.enter("mkfifo ../go ../done; chmod +x ./build.sh; ./build.sh");
    assert!(shell.enter("echo > ../go; cat ../done").contains("outlived"));

    repo.write("Makefile", "test:\n\t@yes\n");
    assert!(shell.enter("make test | head -n 2 | tr y z").contains("z\r\nz\r\n"));
    // Not make, which sometimes answers Ctrl-C with status 2.
    repo.write("lint.sh", "#!/bin/sh\nexec cat lint.sh -\n");
    shell.begin("./lint.sh; touch ../went-on");
    shell.tty.expect("exec cat");
    shell.tty.press("\x03");
    shell.prompt();
    assert!(!repo.path("../went-on").exists());
    // In fish, `set` keeps the status that it finds.
    shell.enter("true");

    repo.replace(MONEY, "sign = -1 if", "sign = 1 if");
    let activate = match name {
        "fish" => "set PATH $PWD/.venv/bin $PATH",
        _ => "export PATH=$PWD/.venv/bin:$PATH",
    };
    let shown = shell.enter(&format!("{activate} && pytest"));
    assert_eq!(Client::start(&repo).lenses(MONEY), [RED], "{shown}");
}

macro_rules! in_each_shell {
    ($($shell:ident),*) => {$(
        mod $shell {
            #[test]
            fn a_break_becomes_a_lens_and_its_fix_settles_it() {
                super::a_break_becomes_a_lens_and_its_fix_settles_it(stringify!($shell));
            }

            #[test]
            fn other_commands_and_other_repositories_are_left_alone() {
                super::other_commands_and_other_repositories_are_left_alone(stringify!($shell));
            }

            #[test]
            fn lines_do_what_they_would_do_unobserved() {
                super::lines_do_what_they_would_do_unobserved(stringify!($shell));
            }

            #[test]
            fn jobs_pagers_and_debuggers_work() {
                super::jobs_pagers_and_debuggers_work(stringify!($shell));
            }
        }
    )*};
}

in_each_shell!(bash, zsh, fish);

#[test]
fn bash_keeps_the_users_own_trap_and_last_argument() {
    let mut shell = Shell::start("bash", true);
    assert!(shell.enter("true one; echo \"[$last]\"").contains("[echo \"[$last]\"]"));
    shell.enter("trap -- '__aictx_before \"$_\"' DEBUG");
    assert!(shell.enter("true one; echo \"[$_]\"").contains("[one]"));
}

#[test]
fn a_full_screen_program_gets_each_key_at_once() {
    let repo = with_runners(Repo::ledger());
    let program = "import curses\ndef main(screen):\n    screen.addstr('drawn')\n    return screen.getkey()\nprint('got', curses.wrapper(main), 'and', input())\n";
    repo.write("menu.py", program);
    let mut tty = Tty::start(repo.aictx("run -- python3 menu.py"));
    tty.expect("drawn");
    tty.press("j");
    tty.expect("\x1b[?1049l");
    tty.press("linx\x7fe\r");
    tty.expect("got j and line");
}

#[test]
fn init_offers_the_line_and_doctor_checks_it() {
    let repo = with_runners(Repo::ledger()).env("SHELL", "/bin/zsh");
    let advice = "add this line to ~/.zshrc: eval \"$(aictx shell-init zsh)\"";
    assert!(
        repo.text("init --agent none").contains(advice) && repo.text("doctor").contains(advice)
    );
    repo.inside("../home").write(".zshrc", "eval \"$(aictx shell-init zsh)\"\n");
    assert!(!repo.text("init --agent none").contains(advice));
    assert!(repo.text("doctor").contains("test runs are seen in each new zsh"));
}
