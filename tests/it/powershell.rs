//! PowerShell's commands and Windows' output in hooks and transcripts. With `real-tools`, also the
//! hooks' command lines in each real shell, and `shell-init` in a real PowerShell.

use serde_json::{Value, json};

use crate::support::{FAILED, MONEY, PASSED, Repo, places};

fn enabled_ledger() -> Repo {
    let repo = Repo::ledger();
    repo.text("init --agent none");
    repo
}

fn failed_on_windows() -> String {
    FAILED
        .replace("tests/test_money.py", r"C:\Users\Jo Doe\ledger\tests\test_money.py")
        .replace('\n', "\r\n")
}

#[test]
fn a_failure_from_windows_is_the_one_from_linux_and_is_settled_there() {
    let failure_after = |tool: &str, command: &str, output: &str| {
        let repo = enabled_ledger();
        repo.replace(MONEY, "sign = -1 if", "sign = 1 if");
        let error = format!("Exit code 1\n{output}");
        let call = json!({"tool_name": tool, "tool_input": {"command": command}, "error": error});
        repo.chat("one").send("PostToolUseFailure", call);
        let failure = repo.records("--kind failure").remove(0);
        (repo, (failure["id"].clone(), places(&failure)))
    };
    let command =
        r"cd src; cd ..; & '.venv\Scripts\python.exe' -m unittest 2>&1 | Select-Object -Last 40";
    let (repo, on_windows) = failure_after("PowerShell", command, &failed_on_windows());
    assert_eq!(on_windows, failure_after("Bash", "python3 -m unittest", FAILED).1);
    repo.replace(MONEY, "sign = 1 if", "sign = -1 if");
    repo.chat("two").ran("python3 -m unittest", PASSED);
    assert_eq!(repo.statuses(), ["resolved"]);
}

#[test]
fn a_log_that_powershell_5_redirected_is_read() {
    let repo = enabled_ledger();
    let text = format!("\u{feff}{}", failed_on_windows());
    repo.write("../log.txt", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    repo.text("observe ../log.txt");
    let failure = repo.records("--kind failure").remove(0);
    assert!(places(&failure).iter().any(|it| it.contains("tests/test_money.py")), "{failure}");
}

#[test]
fn the_user_is_asked_before_a_powershell_tool_destroys() {
    let repo = enabled_ledger();
    for (hook, tool) in [("claude PreToolUse", "PowerShell"), ("copilot preToolUse", "powershell")]
    {
        let decision = |command: &str| {
            let call =
                json!({"cwd": repo.root, "tool_name": tool, "tool_input": {"command": command}});
            repo.hook(hook, call.to_string())["hookSpecificOutput"]["permissionDecision"].clone()
        };
        assert_eq!(decision("ri src -r"), "ask");
        assert_eq!(decision("rm src -Recurse -WhatIf"), Value::Null);
    }
}

#[test]
fn import_learns_a_command_of_the_powershell_tool() {
    let repo = enabled_ledger();
    let input = json!({"command": "$env:TZ='UTC'; py -3 -m unittest | select -Last 30"});
    let blocks = [
        ("user", json!({"type": "text", "text": "Run the tests of the ledger"})),
        ("assistant", json!({"type": "tool_use", "id": "a", "name": "PowerShell", "input": input})),
        ("user", json!({"type": "tool_result", "tool_use_id": "a", "content": PASSED})),
    ];
    let rows = blocks.map(|(kind, block)| {
        json!({"type": kind, "cwd": repo.root, "message": {"content": [block]}}).to_string()
    });
    repo.write("../chats/one.jsonl", rows.join("\n"));
    repo.text("import --yes --from ../chats");
    let told = repo.chat("one").start();
    assert!(told.contains("UTC") && told.contains("py -3 -m unittest"), "{told}");
}

#[test]
fn init_replaces_the_hooks_of_the_release() {
    let repo = Repo::ledger();
    let file = ".github/hooks/aictx.json";
    let old = json!({"type": "command", "command": "aictx hook copilot preToolUse || true", "timeout": 10});
    repo.write(file, json!({"version": 1, "hooks": {"preToolUse": [old]}}).to_string());
    let doctor = repo.aictx("doctor").output().unwrap().stdout;
    assert!(String::from_utf8_lossy(&doctor).contains("out of date in its hooks"));
    repo.text("init --agent copilot cursor codex");
    let settings: Value = serde_json::from_str(&repo.read(file)).unwrap();
    let entries = settings["hooks"]["preToolUse"].as_array().unwrap();
    assert!(entries.len() == 1 && entries[0]["powershell"].is_string(), "{settings}");
    repo.text("clean --yes");
    assert_eq!(repo.git("status --short"), "");
}

#[test]
fn init_offers_powershells_line_and_doctor_finds_it_in_the_profile() {
    let repo = Repo::ledger().env("PSModulePath", "modules");
    let line = "aictx shell-init powershell | Out-String | Invoke-Expression";
    assert!(repo.text("init --agent none").contains(&format!("add this line to $PROFILE: {line}")));
    repo.write("../home/Documents/WindowsPowerShell/Microsoft.PowerShell_profile.ps1", line);
    assert!(!repo.text("init --agent none").contains(line));
    assert_eq!(repo.text("shell-init pwsh"), repo.text("shell-init"));
}

#[cfg(feature = "real-tools")]
mod real {
    use std::fs::File;
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::process::Command;

    use super::*;
    use crate::support::tty::Tty;
    use crate::tools::with_runners;

    const NOTE: &str = "Beträge in 円 are never rounded";

    fn installed(program: &str) -> String {
        format!("{}/{program}", std::env::var("AICTX_RUNNERS").expect("run tests/tools/run"))
    }

    fn pwsh(repo: &Repo) -> Command {
        let mut command = repo.program(installed("pwsh/bin/pwsh"));
        command.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off");
        command.arg("-NoLogo");
        command
    }

    /// Runs a hook's line as an agent does, with `@` in `wrapping` standing for the line.
    fn reply(repo: &Repo, shell: &str, wrapping: &str, line: &str, event: &Value) -> String {
        repo.write("../event.json", event.to_string());
        let mut command = match shell {
            "pwsh" => pwsh(repo),
            "fish" => repo.program(installed("bin/fish")),
            _ => repo.program(shell),
        };
        if shell == "pwsh" {
            command.args(["-NoProfile", "-NonInteractive"]);
        }
        if !wrapping.contains("EVENT") && !wrapping.contains("event.json") {
            command.stdin(File::open(repo.path("../event.json")).unwrap());
        }
        let script = wrapping.replace("EVENT", &event.to_string()).replace('@', line);
        let output = command.args(["-c", &script]).output().unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{shell}: {script}: {output:?}"
        );
        String::from_utf8(output.stdout).unwrap()
    }

    #[test]
    fn each_hook_works_in_its_shells_and_is_harmless_without_aictx() {
        let gemini = "@; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }";
        let piped = "$OutputEncoding = [Text.Encoding]::UTF8; Get-Content ../event.json -Raw | & { $input | @ }";
        let appended = "@ <<'END'\nEVENT\nEND";
        let claude = (".claude/settings.json", "/SessionStart/0/hooks/0/command");
        let cursor = (".cursor/hooks.json", "/sessionStart/0/command");
        let guard = (".cursor/hooks.json", "/beforeShellExecution/0/command");
        let cases = [
            (claude, "dash bash zsh pwsh", "@"),
            (claude, "pwsh", piped),
            ((".gemini/settings.json", claude.1), "bash", "@"),
            ((".gemini/settings.json", claude.1), "pwsh", gemini),
            ((".codex/hooks.json", claude.1), "dash zsh", "@"),
            ((".codex/hooks.json", "/SessionStart/0/hooks/0/commandWindows"), "pwsh", "@"),
            ((".github/hooks/aictx.json", cursor.1), "bash", "@"),
            ((".github/hooks/aictx.json", "/sessionStart/0/powershell"), "pwsh", "@"),
            (cursor, "bash fish", "@"),
            (cursor, "dash bash zsh", appended),
            (cursor, "pwsh", piped),
            (guard, "dash bash zsh", appended),
            (guard, "pwsh", piped),
        ];
        let repo = Repo::ledger();
        repo.text("init --agent claude codex gemini cursor copilot");
        repo.text(&format!("memory add --kind decision --pin --text '{NOTE}'"));
        repo.write("../python/aictx", "#!/bin/sh\necho 'usage: aictx' >&2\nexit 2\n");
        std::fs::set_permissions(repo.path("../python/aictx"), PermissionsExt::from_mode(0o755))
            .unwrap();
        std::fs::create_dir(repo.path("../ours")).unwrap();
        symlink(env!("CARGO_BIN_EXE_aictx"), repo.path("../ours/aictx")).unwrap();
        for (index, ((file, pointer), shells, wrapping)) in cases.into_iter().enumerate() {
            let settings: Value = serde_json::from_str(&repo.read(file)).unwrap();
            let line = settings["hooks"].pointer(pointer).unwrap().as_str().unwrap();
            let is_guard = (file, pointer) == guard;
            for shell in shells.split(' ') {
                // The folder's name shows that the event arrived whole.
                let folder = repo.path("größe 円");
                std::fs::create_dir_all(&folder).unwrap();
                let event = json!({"session_id": format!("{shell}{index}"), "cwd": folder, "command": "git reset --hard"});
                let with = |folder: &str| {
                    let path = format!("{}:/usr/bin:/bin", repo.path(folder).display());
                    reply(&repo.env("PATH", &path), shell, wrapping, line, &event)
                };
                let answer =
                    serde_json::from_str::<Value>(&with("../ours")).expect(line).to_string();
                assert!(
                    answer.contains(if is_guard { "\"ask\"" } else { NOTE }),
                    "{shell}: {line}: {answer}"
                );
                for folder in ["../none", "../python"] {
                    assert_eq!(
                        with(folder).trim(),
                        if is_guard { "{}" } else { "" },
                        "{shell}: {line}"
                    );
                }
            }
        }
    }

    /// An interactive PowerShell that has loaded the line twice. Its prompt has `$?`, the last status,
    /// and the number of errors so far.
    struct Terminal {
        tty: Tty,
        lines: usize,
    }

    impl Terminal {
        fn start(repo: &Repo, aictx: &str) -> Self {
            let load = format!("{aictx} shell-init powershell | Out-String | Invoke-Expression");
            let prompt = "function prompt { \"[$? $LASTEXITCODE $($Error.Count)] ready$((Get-History -Count 1 | % Id))>\" }";
            let profile = format!(
                "Set-StrictMode -Version Latest\n{load}\n{load}\nSet-Alias t pytest\n{prompt}\n"
            );
            repo.write("../home/.config/powershell/profile.ps1", profile);
            let mut terminal = Self { tty: Tty::start(pwsh(repo)), lines: 0 };
            terminal.tty.expect("ready>");
            terminal
        }

        /// Types a line, and gives what is shown up to the next prompt.
        fn enter(&mut self, line: &str) -> String {
            self.lines += 1;
            // The line editor asks where the cursor is when it starts to read.
            self.tty.expect("\x1b[6n");
            self.tty.press(&format!("{line}\r"));
            self.tty.expect(&format!("ready{}>", self.lines))
        }
    }

    #[test]
    fn a_typed_test_run_is_recorded_and_keeps_its_status() {
        let repo = with_runners(enabled_ledger()).env("PYTHONPATH", ".");
        let mut shell = Terminal::start(&repo, "aictx");
        repo.replace(MONEY, "sign = -1 if", "sign = 1 if");
        let shown = shell.enter("t -q");
        assert!(shown.contains("\x1b[31m") && shown.contains("[False 1 0]"), "{shown}");
        assert_eq!(repo.statuses(), ["open"]);
        assert!(shell.enter("\"was$?\"").contains("wasFalse"));
        repo.replace(MONEY, "sign = 1 if", "sign = -1 if");
        let shown = shell.enter("cd src; cd ..; pytest -q | Select-Object -Last 1 | % ToUpper");
        assert!(shown.contains("PASSED") && shown.contains("[True 0 0]"), "{shown}");
        assert_eq!(repo.statuses(), ["resolved"]);
        let history =
            repo.read("../home/.local/share/powershell/PSReadLine/ConsoleHost_history.txt");
        assert!(history.starts_with("t -q") && !history.contains("aictx"), "{history}");
        repo.write("fail.py", "1 / 0\n");
        assert!(shell.enter("python3 fail.py").contains("[False 1 0]"));
        assert_eq!(repo.statuses(), ["resolved"]);
    }

    #[test]
    fn a_program_gets_the_same_arguments_and_input_with_aictx_and_after_it_is_gone() {
        let repo = with_runners(enabled_ledger());
        let copy = repo.path("../it's größer/aictx");
        std::fs::create_dir(copy.parent().unwrap()).unwrap();
        std::fs::copy(env!("CARGO_BIN_EXE_aictx"), &copy).unwrap();
        repo.write(
            "lint.sh",
            "#!/bin/sh\nprintf '<%s>' \"$@\" \"$(cat)\" > ../given\necho 'error: no'\nexit 3\n",
        );
        std::fs::set_permissions(repo.path("lint.sh"), PermissionsExt::from_mode(0o755)).unwrap();
        let mut shell = Terminal::start(&repo, "& \"../it's größer/aictx\"");
        for is_there in [true, false] {
            let shown =
                shell.enter(r#"'in' | & './lint.sh' 'a b' '"c"' '' -d:e -- --f=1,2 $(1 + 1)"#);
            assert!(shown.contains("[False 3 0]"), "{shown}");
            assert_eq!(repo.read("../given"), r#"<a b><"c"><><-d:e><--><--f=1,2><2><in>"#);
            assert_eq!(repo.records("--kind failure")[0]["occurrences"], 1);
            if is_there {
                std::fs::remove_file(&copy).unwrap();
                repo.remove("../given");
            }
        }
    }
}
