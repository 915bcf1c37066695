//! Lines of PowerShell and cmd beside their POSIX twins.

use super::dialect::{as_powershell, as_typed_in, is_powershell};
use super::system::System;
use crate::base::RepoPath;
use crate::commands::destructive::{self, Danger};
use crate::commands::filters::Filters;
use crate::commands::{Outcome, Run, identity, invocation, rerunnable, shell};

fn run(line: &str) -> Run {
    Run::new(line, RepoPath::default(), |from, to| from.join(to))
}

#[test]
fn a_line_is_the_same_command_as_its_posix_twin() {
    for (line, twin) in [
        (
            r"python.exe -m pytest tests\test_x.py::test_a",
            "python3 -m pytest tests/test_x.py::test_a",
        ),
        (r"py -3 -m pytest .\tests\unit -k 'a\d'", r"pytest ./tests/unit -k 'a\d'"),
        (r"py -3.12 tools\run.py", "python3 tools/run.py"),
        (r#"& "C:\Program Files\Python\Python.EXE" -m pytest 2>&1"#, "pytest 2>&1"),
        (r".venv\Scripts\pytest.exe -q", ".venv/bin/pytest -q"),
        (
            r".\.venv\Scripts\Activate.ps1; pytest tests\unit",
            ". .venv/bin/activate; pytest tests/unit",
        ),
        (r".\gradlew.bat test", "./gradlew test"),
        ("npm.cmd run test '--' -t 'it''s'", r#"npm test -- -t "it's""#),
        ("pytest -k \"a `\"b`\"\" `\n  -x", r#"pytest -k 'a "b"' -x"#),
        ("$env:DB='pg'; $env:NO_COLOR = 1; pytest", "DB=pg pytest"),
        ("$ErrorActionPreference = 'Stop'; pytest; exit $LASTEXITCODE", "pytest"),
        ("cd api; pytest", "cd api && pytest"),
        (r"Set-Location -LiteralPath 'apps\api'; if ($?) { pytest }", "cd apps/api && pytest"),
        ("ruff check; if ($LASTEXITCODE -ne 0) { exit 1 }; pytest", "ruff check && pytest"),
        ("pytest; Write-Host \"status $LASTEXITCODE\"", "pytest; echo $?"),
        ("pytest 2>&1 | Select-Object -Last 20", "pytest 2>&1 | tail -20"),
        ("pytest 2>&1 | select -l 50", "pytest 2>&1 | tail -50"),
        ("pytest | select -First 20", "pytest | head -20"),
        ("pytest | Select-Object -Skip 3 -First 50", "pytest | sed -n 4,53p"),
        ("pytest | Select-String 'FAILED', 'passed'", "pytest | grep -e FAILED -e passed"),
        ("pytest | findstr /i failed", "pytest | grep -i failed"),
        ("pytest | ? { $_ -match 'x' }", "pytest | awk /x/"),
        ("pytest *>&1 | %{ \"$_\" } | Out-String -Width 200", "pytest 2>&1 | cat"),
        ("pytest | Tee-Object -FilePath log", "pytest | tee log"),
        ("pytest | Out-Null", "pytest | cat >/dev/null"),
        ("pytest *> log; Get-Content log -Tail 5", "pytest &> log; tail -5 log"),
        ("$out = pytest; $out[-1]", "pytest > log; echo x"),
        ("@'\n1 / 0\n'@ | python -", "python3 - <<END\n1 / 0\nEND"),
        (
            r#"powershell.exe -NoProfile -ep Bypass -Command "pytest tests\a.py | select -Last 5""#,
            "pytest tests/a.py | tail -5",
        ),
        ("pwsh -enc cAB5AHQAZQBzAHQA", "pytest"),
        (r#"cmd /d /c "set DB=pg&& call .\mvnw.cmd test 2>nul""#, "DB=pg ./mvnw test 2>/dev/null"),
    ] {
        let meaning = |line: &str| {
            let run = run(line);
            let filters = Filters::new(run.main_parts(), 20);
            let cuts =
                (filters.cuts_start, filters.cuts_end, filters.rewrites, filters.picks_lines());
            (identity(&run.command), run.has_own_status(), cuts, run.folder)
        };
        assert_eq!(meaning(&as_powershell(line)), meaning(twin), "{line}");
    }
}

#[test]
fn a_line_that_succeeds_whatever_its_test_does_has_no_status() {
    for line in [
        "$b = { pytest }",
        "{ pytest }",
        "& { pytest *> $null }",
        ". { pytest }",
        "iex 'pytest -q'",
        "pytest *> $null; if ($LASTEXITCODE -ne 0) { exit }",
        "pytest; if (-not $?) { exit 0 }",
    ] {
        assert!(!run(&as_powershell(line)).has_own_status(), "{line}");
    }
    assert_eq!(identity(&run(&as_powershell("& { pytest } 2>$null")).command), "pytest");
}

#[test]
fn the_words_that_run_is_given_on_windows_are_the_same_command_too() {
    assert_eq!(identity(r"'.venv\Scripts\pytest.exe' 'tests\test_x.py'"), "pytest tests/test_x.py");
}

#[test]
fn select_string_lets_through_what_it_matches() {
    for (filter, shows) in [
        ("Select-String fail", true),
        ("sls -Pattern '^ok','^FAIL' -CaseSensitive", true),
        ("findstr \"ok FAIL\"", true),
        ("sls fail -Case", false),
        ("sls FAIL -NotMatch", false),
        ("sls 'ok|FAIL' -SimpleMatch", false),
        ("sls FAIL -Context 0,3", false),
        ("findstr /c:\"ok FAIL\"", false),
    ] {
        let parts = run(&as_powershell(&format!("go test | {filter}"))).parts;
        assert_eq!(Filters::new(&parts, 1).lets_through("FAIL\tshop\t0.1s"), shows, "{filter}");
    }
}

#[test]
fn a_line_is_marked_only_if_it_would_be_misread() {
    for line in
        ["pytest -q 2>&1", "pytest | Select-Object -Last 5", r"pytest tests\a.py", "$env:A=1; b"]
    {
        assert_eq!(as_powershell(line), line);
    }
    assert_eq!(as_powershell("rm a"), "rm a # PowerShell");
    assert_eq!(run(&as_powershell("cd api; pytest")).command, "pytest");
    assert_eq!(as_typed_in("/home/dev", "cd api; pytest"), "cd api; pytest");
    assert_eq!(as_typed_in(r"C:\shop", "cd api; pytest"), "cd api; pytest # PowerShell");
    assert_eq!(as_typed_in(r"C:\shop", "cd api; CI=1 pytest"), "cd api; CI=1 pytest");
}

#[test]
fn a_posix_line_that_mentions_powershell_stays_posix() {
    for line in [
        "grep -n '$env:PATH' Get-Item.ps1",
        "cat > a.ps1 <<'END'\nGet-Item x\nEND",
        r"grep a\.py log; printf a\nb",
        r"find . -name '*.py' -exec ls {} \;",
        "iex -S mix test",
        "add-apt-repository x",
    ] {
        assert!(!is_powershell(line), "{line}");
    }
}

#[test]
fn a_pattern_in_a_posix_line_keeps_its_backslashes() {
    for line in [r"jest 'add\sitem'", r"grep '.\d' log", r"phpunit --filter 'Tests\Cart.php'"] {
        assert_eq!(identity(line), line.replace('\'', ""));
    }
}

#[test]
fn only_plain_tests_are_offered_again() {
    let again = |line| rerunnable(&as_powershell(line));
    let line = r"$env:A='b c'; .\gradlew.bat test | select -Last 5";
    assert_eq!(again(line).as_deref(), Some("A='b c' ./gradlew.bat test"));
    for line in [
        "pytest (Get-Content list)",
        "pytest \"$(reboot)\"",
        "pytest | % { reboot }",
        "foreach ($n in 1,2) { pytest }",
        "pytest; ri x",
    ] {
        assert_eq!(again(line), None, "{line}");
    }
    let checks =
        invocation::of_line(r"cd api; .venv\Scripts\pytest.exe -x tests\a.py", RepoPath::default());
    assert_eq!(
        (&*checks[0].form.folder, &*checks[0].form.line),
        ("api", ".venv/Scripts/pytest.exe")
    );
    assert!(shell::only_looks(r"Get-ChildItem src; Get-Content src\a.py | Select-String x"));
}

#[test]
fn what_powershell_5_makes_of_standard_error_is_no_failure() {
    let output = "python : ...\nAt line:1 char:1\n+ python -m unittest 2>&1\n+ ~~~~~~~~~~~~~~~~~~~~~~~\n    \
        + CategoryInfo          : NotSpecified: (...:String) [], RemoteException\n    \
        + FullyQualifiedErrorId : NativeCommandError\n \n\
        ----------------------------------------------------------------------\nRan 3 tests in 0.001s\n\
        System.Management.Automation.RemoteException\nOK\n";
    let mut run = Run { exit_code: Some(1), ..run("python -m unittest 2>&1") };
    run.read(output);
    assert_eq!((run.outcome(), run.reading.ran), (Outcome::Passed, Some(3)));
}

#[test]
fn the_guard_knows_what_cannot_be_undone() {
    for line in [
        "Remove-Item -Recurse build",
        r"REMOVE-ITEM -LiteralPath 'C:\a b\' -rec",
        "rm -r -fo build",
        "rm -rfv build",
        "ri build –Force",
        "Remove-Item *.log",
        "Remove-Item build -Recurse -WhatIf:$false",
        "rmdir build -Recurse",
        "del /s /q build",
        "cmd /c RD /S/Q build",
        "cmd.exe /c \"cd a & if exist build rmdir /s /q build\"",
        "cmd /c \"if not exist a (echo no) else (rd /s a)\"",
        "cmd /c \"for /r %f in (*.o) do @del %f\"",
        "forfiles /s /c \"cmd /c del @file\"",
        "Get-ChildItem -Recurse -Filter *.pyc |\n  Remove-Item",
        "gci | %{ ri $_.FullName }",
        "gci | ForEach-Object { $_.Delete() }",
        "[IO.Directory]::Delete('a/b', $true)",
        "if(Test-Path a){Remove-Item a -Recurse}else{ls}",
        "foreach ($f in gci src) { Remove-Item $F.FullName }",
        "(gci -r *.py).Delete()",
        "return rm -r src",
        "Remove-Item @p",
        "try { ls } finally { rm a -r }",
        "$x = Remove-Item a -r",
        "echo \"$(rm a -r)\"",
        "echo 'a\\'; rm a -r",
        "Format-Volume -DriveLetter D",
        "format D: /q",
        "robocopy a b /MIR",
        "powershell -EncodedCommand cgBpACAALQByACAAYQA=",
        "iex 'ri -r a'",
        "'ri -r a' | Invoke-Expression",
        "Start-Process git -ArgumentList 'reset','--hard' -Wait",
        "git.exe reset --hard",
        "Git clean -fd",
        r"& 'C:\Program Files\Git\cmd\git.exe' push --force",
        "wsl rm -rf build",
        "Invoke-Sqlcmd -Query 'DROP TABLE a'",
    ] {
        let found = destructive::find(&as_powershell(line));
        assert!(matches!(found, Some(Danger::Program(_))), "{line}");
    }
    for line in [
        "pwsh -c 'ri -r a'",
        "Remove-Item -Recurse a",
        "cmd //c rd //s a",
        "rd /s a",
        "sls deploy; rm -rfd src",
        r"cat a\b.txt; rm -rfd src",
    ] {
        assert!(destructive::find(line).is_some(), "{line}");
    }
    assert_eq!(destructive::find(&as_powershell(&"(".repeat(99))), Some(Danger::Unreadable));
}

#[test]
fn the_guard_lets_ordinary_commands_pass() {
    for line in [
        "Remove-Item a.txt -ErrorAction SilentlyContinue",
        "rm a.txt -ErrorAction Ignore",
        "Remove-Item -Recurse -Force build -WhatIf",
        "gci | ri -wi",
        "Remove-Item a -Recurse:$false",
        "Remove-Item Env:DEBUG -Force",
        "del a.txt",
        "Remove-Item (Join-Path src a.txt)",
        "\"x.Delete(`$true)\" | Out-File a.cs",
        "rmdir /srv/empty",
        "Get-ChildItem -Recurse -Force | Format-Table",
        "Write-Host \"run `\"rm -rf build`\" later\"",
        "ls # ; ri -r a",
        "<# ri -r a #> ls",
        "@'\nRemove-Item -Recurse a\n'@ | Set-Content clean.ps1",
        "git commit -m 'Remove-Item -Recurse; del /s'",
        "Select-String 'rm -rf' *.sh",
        "Get-Help Remove-Item -Full",
        "cmd /c \"echo rd /s a ^& del /s b\"",
        "robocopy a b /MIR /L",
        "dotnet format",
    ] {
        assert_eq!(destructive::find(&as_powershell(line)), None, "{line}");
    }
}

#[test]
fn a_line_is_offered_as_powershell_takes_it() {
    for (line, typed) in [
        ("cargo test", "cargo test"),
        (
            "cd 'a b' && TZ=UTC npm test -- -t 'it'\\''s'",
            "cd 'a b'; $env:TZ = 'UTC'; npm test '--' -t 'it''s'",
        ),
        (
            "./mvnw.cmd test '-Dtest=A$B#c' -Da.b=false",
            "./mvnw.cmd test '-Dtest=A$B#c' '-Da.b=false'",
        ),
        (
            "KEY=$KEY P=$PWD/src 'a b/pytest'",
            "$env:KEY = \"$env:KEY\"; $env:P = \"$PWD/src\"; & 'a b/pytest'",
        ),
        (
            "(cd a && pytest) && go test",
            "pushd a; pytest; popd; if ($LASTEXITCODE -eq 0) { go test }",
        ),
    ] {
        assert_eq!(System::Windows.typed(line), typed);
        assert_eq!(System::GitBash.typed(line), line);
        if !line.starts_with('(') {
            assert_eq!(identity(&run(&as_powershell(typed)).command), identity(&run(line).command));
        }
    }
    for (guess, own) in
        [("python3 -m pytest", "python -m pytest"), ("../gradlew test", "../gradlew.bat test")]
    {
        assert_eq!(System::Windows.with_own_program(guess, |_| true), own);
        assert_eq!(System::Unix.with_own_program(guess, |_| true), guess);
        assert_eq!(identity(own), identity(guess));
    }
    let kept = System::Windows.with_own_program("python3 -m pytest", |name| name == "python3");
    assert_eq!(kept, "python3 -m pytest");
}

#[test]
fn any_text_can_be_read() {
    let pieces = Vec::from_iter(
        "$env:É = ( ) { } $( @' '@ \n ' \" ` | & ; , > 2>&1 # <# if for do rm sls cd -Path é\\a.b cmd /c pwsh -c".split(' '),
    );
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let piece =
            |_| [pieces[random.usize(..pieces.len())], if random.bool() { " " } else { "" }];
        let line = as_powershell(&(0..8).flat_map(piece).collect::<String>());
        drop((identity(&line), destructive::find(&line), run(&line)));
        assert!(rerunnable(&line).is_none(), "{line}");
    }
}
