//! What differs between Linux, macOS and Windows: paths, case, line ends, open files and batch files.

use serde_json::json;

use crate::support::shop::{FAULT, LIB, PARSE, TEST, mend, shop};
use crate::support::{Client, FAILED, IS_WINDOWS, MONEY, PASSED, Repo, places, slashed, strings};

fn ignores_case(repo: &Repo) -> bool {
    repo.path("readme.MD").exists()
}

#[test]
fn a_failure_gets_its_lens_then_its_fix_and_is_seen_before_through_the_server() {
    let repo = shop();
    repo.text("init --agent none");
    let mut client = Client::start(&repo);
    client.open(LIB);
    let observe = |client: &mut Client| {
        let output = repo.program("sh").args(["-c", &format!("{TEST} 2>&1")]).output().unwrap();
        let run = json!({
            "repo": client.uri(""),
            "command": TEST,
            "exit_code": output.status.code(),
            "output": String::from_utf8_lossy(&output.stdout),
        });
        client.request("aictx/observe", run)
    };
    assert_eq!(observe(&mut client)["recorded"], json!([]));

    repo.replace(LIB, FAULT.0, FAULT.1);
    repo.commit("Simplify");
    assert!(!repo.run(TEST).0);
    client.open(LIB);
    client.await_lenses(LIB, &["1 ✗ 1 test fails: 150 != -150"]);
    mend(&repo);
    client.open(LIB);
    assert_eq!(places(&observe(&mut client)["resolved"][0])[0], format!("fresh {LIB}:1 parse"));
    repo.commit("Keep the sign");
    client.await_lenses(LIB, &["1 ↺ fixed here: Keep the sign"]);

    repo.write(LIB, PARSE.replace("sign * ", "sign * sign * "));
    client.open(LIB);
    assert_eq!(observe(&mut client)["seen_before"][0]["fix"]["summary"], "Keep the sign");
}

#[test]
#[cfg_attr(unix, ignore = "drive letters are Windows' own")]
fn every_spelling_of_a_drive_is_one_file() {
    let repo = Repo::ledger();
    repo.text(&format!("memory add --text Cents --at '{}:5'", repo.path(MONEY).display()));
    let mut client = Client::start(&repo);
    let path = slashed(repo.path(MONEY));
    let (upper, lower, rest) = (&path[..1], path[..1].to_lowercase(), &path[2..]);
    client.open_as(&format!("file:///{upper}:{rest}"), &format!("\n{}", repo.read(MONEY)));
    for drive in
        [format!("{upper}:"), format!("{lower}:"), format!("{lower}%3A"), format!("{upper}%3a")]
    {
        let lenses = client.raw_lenses(&format!("file:///{drive}{rest}"));
        assert_eq!(lenses[0]["range"]["start"]["line"], 4, "{drive}");
    }
    let long_form = format!(r"\\?\{}", repo.root.display());
    let output = repo.aictx("--json").args(["--repo", &long_form]).output().unwrap();
    let overview: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(overview["repo"], json!(repo.root));
    let in_git_bash = format!("/{lower}{rest}:5");
    for place in [r"src\ledger\money.py:5", r".\SRC\Ledger\money.py#parse_amount", &in_git_bash] {
        assert_eq!(repo.summaries(&format!("why '{place}'")), ["Cents"], "{place}");
    }
}

#[test]
fn a_pulled_record_with_a_windows_path_stays_and_leads_nowhere() {
    let repo = Repo::ledger();
    repo.write("../outside.py", "def secret(): pass\n");
    let outside = repo.beside("outside.py").root;
    let paths =
        json!([r"..\outside.py", r"src\..\..\outside.py", r"C:\outside.py", outside, MONEY]);
    let row = json!({"decision": "Pulled", "related_paths": paths});
    repo.write(".aictx/continuity/decisions.jsonl", format!("{row}\n"));
    assert_eq!(places(&repo.records("")[0]), [format!("fresh {MONEY}:1")]);
    for place in [r"..\outside.py", r"C:\outside.py"] {
        assert!(
            repo.error(&format!("map outline '{place}'"), 1).contains("outside the repository")
        );
    }
}

#[test]
fn a_checkout_with_crlf_shares_records_with_one_without() {
    let unix = Repo::ledger();
    unix.text("init --agent none --portable-continuity");
    unix.text(&format!("memory add --text 'Whole cents' --at {MONEY}:5"));
    unix.commit("Share");
    unix.git("clone -q -c core.autocrlf=true . ../windows");
    let windows = unix.beside("windows");
    assert!(windows.read(MONEY).contains("\r\n"));
    assert_eq!(windows.records(""), unix.records(""));
    assert_eq!(windows.json("map affected")["total"], 0);
    assert_eq!(windows.git("status --porcelain"), "");

    let observe = |exit_code: u8, output: &str| {
        windows.write("../out.log", output.replace('\n', "\r\n"));
        let command = "--command 'python3 -m unittest' --output ../out.log";
        windows.json(&format!("observe {command} --exit-code {exit_code}"))
    };
    windows.replace(MONEY, "return sign * (", "return (");
    assert_eq!(
        places(&observe(1, FAILED)["recorded"][0])[0],
        format!("fresh {MONEY}:4 parse_amount")
    );
    windows.commit("Simplify");
    windows.replace(MONEY, "return (", "return sign * (");
    let fix = observe(0, PASSED)["resolved"][0]["fix"].take();
    assert_eq!(fix["symbols"], json!(["parse_amount"]));
    assert!(
        fix["excerpt"].as_str().is_some_and(|it| it.lines().count() == 2 && !it.contains('\r'))
    );
    windows.text("finalize --status success --summary 'Kept the sign'");
    windows.commit("Keep the sign");

    unix.git("pull -q ../windows main");
    assert!(!unix.read(MONEY).contains('\r'));
    let shown = |repo: &Repo| {
        Vec::from_iter(repo.records("").iter().map(|it| (it["id"].clone(), places(it))))
    };
    assert_eq!(shown(&unix), shown(&windows));
}

#[test]
fn ignore_rules_ignore_case_where_git_does() {
    let repo = Repo::with(&[(".gitignore", "build/\n")]);
    repo.write("Build/made.py", "def zebra(): pass\n");
    for (setting, found) in [("false", 1), ("true", 0), ("false", 1)] {
        repo.git(&format!("config core.ignoreCase {setting}"));
        assert_eq!(repo.git("status --porcelain").lines().count(), found);
        assert_eq!(strings(&repo.json("map query zebra"), "path").len(), found, "{setting}");
    }
}

#[test]
fn a_record_follows_a_rename_that_changes_only_the_case() {
    let repo = Repo::ledger();
    repo.text(&format!("memory add --text Cents --at {MONEY}:5"));
    // Wine renames no file to another case of its own name.
    repo.git(&format!("mv {MONEY} between.py"));
    repo.git("mv between.py src/ledger/Money.py");
    repo.commit("Rename");
    assert_eq!(places(&repo.records("")[0]), ["moved src/ledger/Money.py:4 parse_amount"]);
    assert_eq!(repo.summaries("why src/ledger/Money.py:5"), ["Cents"]);

    // Git takes no notice of such a rename where case is ignored.
    for (from, to) in [("src/ledger/Money.py", "between.py"), ("between.py", MONEY)] {
        std::fs::rename(repo.path(from), repo.path(to)).unwrap();
    }
    let is_clean = repo.git("status --porcelain").is_empty();
    assert_eq!(is_clean, ignores_case(&repo));
    assert!(!is_clean || repo.json("map affected")["total"] == 0);
    assert_eq!(
        strings(&repo.json("map query parse_amount"), "path")
            .iter()
            .filter(|it| it.eq_ignore_ascii_case(MONEY))
            .count(),
        1
    );
}

#[test]
fn ids_that_a_system_would_confuse_are_refused_and_never_chosen() {
    let repo = Repo::ledger();
    repo.text("task start First --task-id sign");
    let second = "task start Second --task-id Sign";
    match ignores_case(&repo) {
        true => assert!(repo.error(second, 1).contains("differs only in case")),
        false => drop(repo.text(second)),
    }
    assert_eq!(repo.json("task show sign")["goal"], "First");
    assert!(repo.json("task start Aux")["task_id"].as_str().unwrap().starts_with("aux-"));
    if IS_WINDOWS {
        for line in ["task start Third --task-id nul", "recipe add con --prompt x"] {
            assert!(repo.error(line, 1).contains("the name of a device"), "{line}");
        }
    }
}

#[test]
fn a_file_with_a_long_path_or_an_accent_is_one_file() {
    let repo = Repo::ledger();
    let long = format!("{}deep.py", "a-folder-with-a-long-name/".repeat(12));
    for (path, name) in [(&*long, "zebra"), ("caf\u{e9}.py", "okapi")] {
        repo.write(path, format!("def {name}(): pass\n"));
        assert_eq!(strings(&repo.json(&format!("map query {name}")), "path"), [path]);
        let record = repo.json(&format!("memory add --text Note --at {path}:1"));
        assert_eq!(places(&record), [format!("fresh {path}:1 {name}")]);
    }
}

#[test]
fn a_server_keeps_no_file_from_being_replaced_and_no_folder_from_being_renamed() {
    let repo = Repo::ledger();
    repo.text(&format!("memory add --text First --at {MONEY}:5"));
    let mut client = Client::start(&repo);
    assert_eq!(client.lenses(MONEY), ["4 ✎ note: First"]);
    // The server may be writing there.
    crate::support::wait_for(|| std::fs::remove_dir_all(repo.path(".aictx/cache")).ok());
    repo.text(&format!("memory forget {}", repo.records("")[0]["id"]));
    repo.text("portability compact --apply");
    repo.text(&format!("memory add --text Second --at {MONEY}:5"));
    client.await_lenses(MONEY, &["4 ✎ note: Second"]);
    std::fs::rename(repo.path("src"), repo.path("lib")).unwrap();
    let hits = client.request("aictx/mapQuery", json!({"query": "parse_amount", "limit": 1}));
    assert_eq!(strings(&hits, "path"), ["lib/ledger/money.py"]);
}

#[test]
fn a_file_is_replaced_once_its_reader_has_let_go() {
    let repo = Repo::ledger();
    repo.text("finalize --status success --summary First");
    let reader = std::fs::File::open(repo.path(".aictx/continuity/handoff.json")).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| repo.text("finalize --status success --summary Second"));
        // The row is written just before the file.
        crate::support::wait_for(|| repo.read(".aictx/continuity/handoffs.jsonl").find("Second"));
        drop(reader);
    });
    assert!(repo.read(".aictx/continuity/handoff.json").contains("Second"));
}

#[test]
#[cfg_attr(unix, ignore = "batch files are Windows' own")]
fn run_finds_a_batch_file_and_passes_on_a_large_exit_code() {
    let repo = Repo::ledger();
    repo.write("../bin/check.cmd", "@echo off\r\necho %1\r\nexit /b %2\r\n");
    repo.write("tools/local.bat", "@exit /b 3\r\n");
    let repo = repo.env("PATH", &crate::support::path_with(&repo.beside("bin").root));
    for (line, shown, code) in [
        ("run -- check 'a&b' 0", "\"a&b\"\r\n", 0),
        ("run -- check a 256", "a\r\n", 256),
        ("run --auto -- check a 512", "a\r\n", 512),
        ("run --repo tools -- ./local", "", 3),
    ] {
        let output = repo.aictx(line).output().unwrap();
        assert_eq!((str::from_utf8(&output.stdout), output.status.code()), (Ok(shown), Some(code)));
    }
}

#[test]
#[cfg_attr(unix, ignore = "batch files are Windows' own")]
fn a_provider_behind_an_npm_shim_gets_an_argument_with_line_breaks() {
    let repo = Repo::ledger();
    let bin = repo.beside("bin");
    bin.write("agent.cmd", "@ECHO off\r\n\"%dp0%\\node_modules\\agent.exe\"   %*\r\n");
    bin.write("other.cmd", "@agent %*\r\n");
    bin.write("node_modules/agent.exe", std::fs::read(crate::support::aictx_path()).unwrap());
    let words = |program: &str| json!({"command": [program, "memory", "add", "--text", "One", "--detail", "two\nlines"]});
    let settings = json!({"providers": {"agent": words("agent"), "other": words("other")}, "fallback_providers": []});
    repo.beside("home").write(".aictx/config.json", settings.to_string());
    let repo = repo.env("PATH", &crate::support::path_with(&bin.root));
    repo.text("session run --provider agent Go");
    assert_eq!(repo.records("--kind note")[0]["detail"], "two\nlines");
    assert!(repo.error("session run --provider other Go", 1).contains("other.cmd"));
}

#[test]
#[cfg(windows)]
fn hooks_run_in_the_shells_of_windows_and_are_silent_without_aictx() {
    use std::os::windows::process::CommandExt;
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;

    let repo = Repo::ledger();
    repo.text("init --agent claude codex copilot");
    repo.text("memory add --kind decision --pin --text 'Beträge are never rounded'");
    let powershell = which::which("pwsh").or(which::which("powershell")).unwrap();
    let with_aictx = crate::support::path_with(crate::support::aictx_path().parent().unwrap());
    let without_aictx = repo.root.to_str().unwrap();
    for (file, pointer, is_cmd) in [
        (".claude/settings.json", "/SessionStart/0/hooks/0/command", false),
        (".github/hooks/aictx.json", "/sessionStart/0/powershell", false),
        (".codex/hooks.json", "/SessionStart/0/hooks/0/commandWindows", true),
    ] {
        let settings: serde_json::Value = serde_json::from_str(&repo.read(file)).unwrap();
        let line = settings["hooks"].pointer(pointer).unwrap().as_str().unwrap();
        repo.write("../hook.cmd", format!("@{line}\r\n"));
        for path in [&*with_aictx, without_aictx] {
            let program = if is_cmd { repo.path("../hook.cmd") } else { powershell.clone() };
            let mut shell = repo.env("PATH", path).program(program);
            if !is_cmd {
                shell.args(["-NoProfile", "-NonInteractive", "-Command", line]);
            }
            repo.write("../event.json", json!({"session_id": file, "cwd": repo.root}).to_string());
            shell.stdin(std::fs::File::open(repo.path("../event.json")).unwrap());
            // PowerShell needs a console, and a test has none under Wine.
            let output = shell.creation_flags(CREATE_NO_WINDOW).output().unwrap();
            let reply: Option<serde_json::Value> = serde_json::from_slice(&output.stdout).ok();
            let has_note = reply.is_some_and(|it| it.to_string().contains("Beträge are never"));
            assert!(output.status.success(), "{line}: {output:?}");
            assert!(
                if path == with_aictx { has_note } else { output.stdout.is_empty() },
                "{line}: {output:?}"
            );
        }
    }
}
